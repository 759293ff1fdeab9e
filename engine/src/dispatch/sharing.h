/* Whether work is long enough to be worth other threads' help. This is decided from measured
 * times, so it must never affect a result. */
#ifndef WEFT_DISPATCH_SHARING_H
#define WEFT_DISPATCH_SHARING_H

#include "dispatch/bookkeeping.h"

/* Work shorter than this is not worth another thread's time. */
enum { WEFT_WORTH_SHARING_NANOSECONDS = 25000 };

/* Remembers the higher of the last few costs, so that work that comes in bursts stays shared. */
static inline double weft_update_cost(double cost, double measured) {
  return WEFT_MAX_OF(measured, cost * 0.75);
}

/* A body with warm-up traits is slow on each thread that first runs it after a reload. If every
 * system went back to all threads in the first tick, that tick would pay for all of them. So
 * each waits for a number of executions that depends on its place in the order: at least two,
 * since one measurement alone does not count, and at most `warm_up_ticks`. */
static inline void weft_warm_up_start(weft_system *system) {
  uint32_t ticks = system->desc.traits.warm_up_ticks;
  uint32_t wait = ticks < 2 ? ticks : 2 + system->derived.position % (ticks - 1);
  system->timing.warm_up.wary_runs = system->timing.unit_cost >= 0 ? 2 * ticks : 0;
  system->timing.warm_up.last_cost = system->timing.unit_cost;
  system->timing.warm_up.cold_until = system->state.executions + wait;
}

static inline bool weft_system_is_warming(const weft_system *system) {
  return system->state.executions < system->timing.warm_up.cold_until;
}

/* Whether the execution that has begun has units for several threads. */
static inline bool weft_system_could_share(const weft_system *system) {
  return system->derived.parallel && system->world->runtime->thread_count > 1 &&
         (system->scratch.unit_count > 1 || system->scratch.grouping == WEFT_GROUPING_SPLIT);
}

/* Whether it is also long enough. One that has not been measured is. */
static inline bool weft_system_is_worth_sharing(const weft_system *system) {
  if (!weft_system_could_share(system)) {
    return false;
  }
  double cost = system->timing.unit_cost;
  double enough = (double)WEFT_WORTH_SHARING_NANOSECONDS * system->scratch.wave_count;
  if (weft_system_is_warming(system)) {
    enough = WEFT_MAX_OF(enough, system->desc.traits.warm_up_microseconds * 1e3);
  }
  return system->world->runtime->share_always || cost < 0 ||
         cost * system->scratch.unit_count > enough;
}

/* Splitting clusters has a price, and may start the workers. So it takes longer work, in so many
 * executions in a row that it is not the slow start of a script. */
enum { WEFT_WORTH_SPLITTING_NANOSECONDS = 100000, WEFT_HEAVY_RUNS = 8 };

static inline bool weft_system_is_heavy(const weft_system *system) {
  return system->timing.heavy_runs == WEFT_HEAVY_RUNS;
}

/* Takes the nanoseconds that all threads spent in an execution. */
static inline void weft_system_note_cost(weft_system *system, uint64_t busy) {
  weft_system_timing *timing = &system->timing;
  bool is_long =
      busy > WEFT_WORTH_SPLITTING_NANOSECONDS && system->world->runtime->thread_count > 1;
  timing->heavy_runs = is_long ? timing->heavy_runs + !weft_system_is_heavy(system) : 0;
  if (system->scratch.unit_count == 0) {
    return;
  }
  double measured = (double)busy / system->scratch.unit_count;
  double lasting = measured;
  if (timing->warm_up.wary_runs > 0) {
    timing->warm_up.wary_runs--;
    lasting = WEFT_MIN_OF(measured, timing->warm_up.last_cost);
    timing->warm_up.last_cost = measured;
  }
  timing->unit_cost = weft_update_cost(timing->unit_cost, lasting);
}

#endif
