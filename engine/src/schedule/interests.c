/* What the schedules want to hear of: the types that they observe, and those that they watch. */
#include "schedule/schedule.h"

static void add_interests(weft_world *world, const weft_program *program) {
  for (size_t i = 0; i < program->observers.count; i++) {
    const weft_system *observer = program->observers.items[i];
    world->types.items[observer->desc.observed].observed |=
        (uint8_t)(1U << weft_notice_of(observer));
    world->observed = true;
  }
  world->watch_all |= program->dormancy.after > 0;
  for (size_t i = 0; i < program->systems.count; i++) {
    weft_types changed = program->systems.items[i]->desc.changed;
    for (uint32_t c = 0; c < changed.count; c++) {
      if (weft_is_kind(world, changed.items[c], WEFT_KINDS_DATA)) {
        world->types.items[changed.items[c]].watched = true;
      }
    }
  }
}

void weft_refresh_interests(weft_world *world) {
  world->observed = world->watch_all = false;
  for (size_t i = 1; i < world->types.count; i++) {
    world->types.items[i].observed = 0;
    world->types.items[i].watched = false;
  }
  for (size_t i = 0; i < world->runtime->schedules.count; i++) {
    const weft_schedule *schedule = world->runtime->schedules.items[i];
    if (!schedule->is_new) {
      add_interests(world, &schedule->program);
    }
  }
}
