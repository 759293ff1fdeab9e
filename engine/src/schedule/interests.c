/* What the schedules want to hear of: the types that they observe, and those that they watch. */
#include "schedule/schedule.h"

static void add_interests(weft_world *world, const weft_program *program) {
  for (size_t i = 0; i < program->observers.count; i++) {
    const weft_system *observer = program->observers.items[i];
    world->state.types.items[observer->desc.observed].derived.observed |=
        (uint8_t)(1U << weft_notice_of(observer));
    world->derived.observed = true;
  }
  world->derived.watch_all |= program->dormancy.after > 0;
  for (size_t i = 0; i < program->systems.count; i++) {
    weft_types changed = program->systems.items[i]->desc.changed;
    for (uint32_t c = 0; c < changed.count; c++) {
      if (weft_is_kind(world, changed.items[c], WEFT_KINDS_DATA)) {
        world->state.types.items[changed.items[c]].derived.watched = true;
      }
    }
  }
}

void weft_refresh_interests(weft_world *world) {
  world->derived.observed = world->derived.watch_all = false;
  for (size_t i = 1; i < world->state.types.count; i++) {
    world->state.types.items[i].derived.observed = 0;
    world->state.types.items[i].derived.watched = false;
  }
  for (size_t i = 0; i < world->runtime->schedules.count; i++) {
    const weft_schedule *schedule = world->runtime->schedules.items[i];
    if (!schedule->is_new) {
      add_interests(world, &schedule->program);
    }
  }
}
