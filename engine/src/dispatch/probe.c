/* Running a step one system at a time, for a probe that looks at the world in between. */
#include "dispatch/execute.h"

weft_status weft_schedule_probe(weft_schedule *schedule, const weft_probe_desc *desc) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "probe a schedule"));
  WEFT_TRY(desc ? WEFT_CHECK_RESERVED(desc, "weft_probe_desc") : WEFT_OK);
  schedule->is_probed = desc != NULL;
  schedule->probe = desc ? *desc : (weft_probe_desc){0};
  return WEFT_OK;
}

void weft_call_probe(const weft_system *system, weft_probe_point point) {
  const weft_probe_desc *desc = &system->schedule->probe;
  system->world->access.probing = true;
  desc->probe(desc->user, system->desc.name, point);
  system->world->access.probing = false;
}

static void execute_backwards(weft_system *system) {
  if (!weft_system_begin(system, 0)) {
    return;
  }
  weft_system_scratch *scratch = &system->scratch;
  for (; scratch->wave < scratch->wave_count; scratch->wave++) {
    const uint32_t *units = &scratch->wave_starts[scratch->wave];
    for (uint32_t unit = units[1]; unit-- > units[0];) {
      weft_range_open(&scratch->range, 1, unit, 1, 1);
      weft_system_work(system, 0, &scratch->range, false);
    }
  }
  weft_system_end(system, 0);
}

void weft_run_probed(weft_system *const *systems, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    weft_system *system = systems[i];
    weft_world *world = system->world;
    world->access.mode = system->derived.exclusive ? WEFT_MODE_FREE : WEFT_MODE_SHARED;
    if (system->schedule->probe.backwards && system->derived.parallel) {
      execute_backwards(system);
    } else {
      weft_systems_execute(&system, 1);
    }
    world->access.mode = WEFT_MODE_FREE;
    weft_probe_after(system, WEFT_AFTER_BODY);
  }
}
