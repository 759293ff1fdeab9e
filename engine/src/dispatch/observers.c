/* Calling the observers of a change, in the order of their schedules and then of their
 * declaration. */
#include "dispatch/execute.h"

weft_status weft_run_observers(weft_world *world, weft_notice notice, weft_type type,
                               weft_entity entity) {
  WEFT_ASSERT(world->access.deferring > 0);
  weft_runtime *runtime = world->runtime;
  for (size_t s = 0; s < runtime->schedules.count; s++) {
    const weft_systems *observers = &runtime->schedules.items[s]->program.observers;
    for (size_t i = 0; i < observers->count; i++) {
      weft_system *observer = observers->items[i];
      if (observer->desc.observed != type || weft_notice_of(observer) != notice ||
          observer->state.disabled) {
        continue;
      }
      /* A failure stops new work, but a change that a cancelled run still makes is observed. */
      if (atomic_load_explicit(&runtime->stopping, memory_order_relaxed)) {
        return WEFT_OK;
      }
      weft_batch *batch = &observer->scratch.lanes[0].frame.context.batch;
      batch->count = 1;
      batch->entities = &entity;
      WEFT_TRY(weft_system_call(observer));
    }
  }
  return WEFT_OK;
}
