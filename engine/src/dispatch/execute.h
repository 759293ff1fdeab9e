/* Executing systems. */
#ifndef WEFT_DISPATCH_EXECUTE_H
#define WEFT_DISPATCH_EXECUTE_H

#include "schedule/schedule.h"

/* Brings the list of all clusters that match up to date. */
weft_status weft_plan_match(weft_system *system);
/* Chooses the clusters of this execution, and divides them into units and waves. */
weft_status weft_plan_make(weft_system *system);

/* Whether its rows are likely more than the processor's second-level cache holds. */
bool weft_plan_is_large(const weft_system *system);

/* Notes the visits of an execution that finished. */
void weft_plan_finish(weft_system *system);

/* Returns whether the body is to run. */
bool weft_run_hooks(weft_system *system, uint32_t thread);

/* Runs the hooks and plans the units. False if the system is skipped or failed; it has then ended.
 */
bool weft_system_begin(weft_system *system, uint32_t thread);

/* Runs a wave, or with `range` this thread's share of it. False if it yielded. */
bool weft_system_work(weft_system *system, uint32_t thread, const weft_range *range, bool yields);
void weft_system_end(weft_system *system, uint32_t thread);

/* Opens the present wave for claims, and returns how many threads could help. */
uint32_t weft_system_open_wave(weft_system *system);

/* Whole executions, one after another on the owner, with help for the waves where that pays. */
void weft_systems_execute(weft_system *const *systems, uint32_t count);

/* One call of an exclusive body that is outside the DAG, with the playback of its commands. */
weft_status weft_system_call(weft_system *system);

void weft_run_step(weft_schedule *schedule, weft_step *step);

/* The systems of a step of a schedule that `is_probed`. */
void weft_run_probed(weft_system *const *systems, uint32_t count);
WEFT_COLD void weft_call_probe(const weft_system *system, weft_probe_point point);

static inline void weft_probe_after(const weft_system *system, weft_probe_point point) {
  if (WEFT_UNLIKELY(system->schedule->probe.probe)) {
    weft_call_probe(system, point);
  }
}

/* Decides which clusters sleep through this tick. */
weft_status weft_dormancy_update(weft_schedule *schedule);

static inline bool weft_is_asleep(const weft_schedule *schedule, const weft_cluster *cluster) {
  return cluster->index < schedule->state.sleepers.count &&
         schedule->state.sleepers.items[cluster->index].asleep &&
         schedule->world->state.tracks.items[cluster->index].arrival < schedule->state.sleep_clock;
}

weft_status weft_run_observers(weft_world *world, weft_notice notice, weft_type type,
                               weft_entity entity);

#endif
