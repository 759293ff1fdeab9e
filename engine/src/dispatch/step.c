/* Running a step: in schedule order on the owner if it is short, or else as a DAG on the pool.
 *
 * In the DAG, whoever finishes a system's last predecessor starts it, and whoever leaves a wave
 * last opens the next. So no thread waits for another while there is work.
 *
 * Invariants:
 * - The world is shared for the whole step, so its structure stands still.
 * - Every system is made ready once and finished once, also in a run that is stopping, which
 *   passes through them without running them. That is how the owner knows that the step is over.
 * - A system that has owner-thread work is started only by the owner, and those start in
 *   schedule order. */
#include "dispatch/depths.h"
#include "dispatch/execute.h"
#include "dispatch/faults.h"
#include "dispatch/sharing.h"

/* What handing one system from thread to thread costs, roughly. */
enum { HANDOVER_NANOSECONDS = 500 };

static weft_job *start(weft_job *job, uint32_t thread);

/* Keeps the first system that this thread may run in `*mine`, and offers the others. */
static void make_ready(weft_system *system, uint32_t thread, weft_job **mine) {
  weft_runtime *runtime = system->world->runtime;
  system->scratch.job.work = NULL;
  system->scratch.job.then = start;
  if (system->derived.on_owner) {
    weft_pool_submit_to_owner(&runtime->pool, &system->scratch.job);
  } else if (!*mine) {
    *mine = &system->scratch.job;
  } else {
    weft_note_status(system->schedule, system,
                     weft_is_stopping(runtime) ? WEFT_OK : weft_enlist_workers(runtime, thread));
    weft_pool_submit(&runtime->pool, &system->scratch.job);
  }
}

static void release(weft_system *system, uint32_t thread, weft_job **mine) {
  unsigned waiting = atomic_fetch_sub_explicit(&system->scratch.waiting, 1, memory_order_acq_rel);
  WEFT_ASSERT(waiting > 0);
  if (waiting == 1) {
    make_ready(system, thread, mine);
  }
}

/* If work is waiting that only the owner can do, it gives `mine` to the pool and returns NULL,
 * so that this system need not wait for that work. Otherwise it returns `mine`. */
static weft_job *offer_if_wanted(weft_schedule *schedule, weft_job *mine) {
  weft_runtime *runtime = schedule->world->runtime;
  if (!mine || !weft_pool_owner_is_wanted(&runtime->pool)) {
    return mine;
  }
  make_ready(weft_system_of(mine), 0, &mine);
  return NULL;
}

/* A worker that ends a shared system normally goes on with the next. After a reload, a whole
 * chain of systems would so move to that worker and warm up there, all in one tick. So while the
 * next system is warming up, it goes back to the owner if it started there. */
static weft_job *return_if_warming(const weft_system *finished, weft_job *mine) {
  const weft_system *next = mine ? weft_system_of(mine) : NULL;
  if (!next || !weft_system_is_warming(next) ||
      !(next->timing.warm_up.has_begun ? next : finished)->timing.warm_up.began_on_owner) {
    return mine;
  }
  weft_pool_submit_to_owner(&finished->world->runtime->pool, mine);
  return NULL;
}

static weft_job *finish(weft_system *system, uint32_t thread) {
  weft_runtime *runtime = system->world->runtime;
  weft_job *mine = NULL;
  for (size_t i = 0; i < system->derived.successors.count; i++) {
    release(system->derived.successors.items[i], thread, &mine);
  }
  mine = thread == 0 ? offer_if_wanted(system->schedule, mine) : return_if_warming(system, mine);
  /* Acquire-release: the owner gets what every system wrote through the last of them. */
  if (atomic_fetch_sub_explicit(&runtime->unfinished, 1, memory_order_acq_rel) == 1) {
    weft_pool_raise(&runtime->pool, &runtime->step_done);
  }
  return mine;
}

static bool work(weft_job *job, uint32_t thread) {
  weft_system *system = weft_system_of(job);
  return weft_system_work(system, thread, &system->scratch.range, thread == 0);
}

static weft_job *run_waves(weft_system *system, uint32_t thread);

static weft_job *after_wave(weft_job *job, uint32_t thread) {
  weft_system *system = weft_system_of(job);
  system->scratch.wave++;
  return run_waves(system, thread);
}

static weft_job *run_waves(weft_system *system, uint32_t thread) {
  weft_runtime *runtime = system->world->runtime;
  for (; system->scratch.wave < system->scratch.wave_count && !weft_is_stopping(runtime);
       system->scratch.wave++) {
    uint32_t helpers = weft_system_is_worth_sharing(system) ? weft_system_open_wave(system) : 0;
    if (helpers == 0) {
      weft_system_work(system, thread, NULL, false);
    } else if (weft_note_status(system->schedule, system, weft_enlist_workers(runtime, thread))) {
      system->scratch.job.work = work;
      system->scratch.job.then = after_wave;
      weft_pool_share(&runtime->pool, &system->scratch.job, helpers);
      return &system->scratch.job;
    }
  }
  weft_system_end(system, thread);
  return finish(system, thread);
}

static weft_job *start(weft_job *job, uint32_t thread) {
  weft_system *system = weft_system_of(job);
  if (!system->timing.warm_up.has_begun || !weft_system_is_warming(system)) {
    system->timing.warm_up.has_begun = true;
    system->timing.warm_up.began_on_owner = thread == 0;
  }
  bool runs = weft_system_begin(system, thread);
  /* The next system with owner-thread work need not wait for this one's end. Only the owner can
   * take it, and the owner first does its own part of this one. */
  if (system->derived.next_on_owner) {
    weft_job *none = NULL;
    release(system->derived.next_on_owner, thread, &none);
  }
  return runs ? run_waves(system, thread) : finish(system, thread);
}

static void run_graph(weft_schedule *schedule, weft_system *const *systems, uint32_t count) {
  weft_runtime *runtime = schedule->world->runtime;
  /* Relaxed: offering the first system publishes these. */
  atomic_store_explicit(&runtime->unfinished, count, memory_order_relaxed);
  atomic_store_explicit(&runtime->step_done, false, memory_order_relaxed);
  for (uint32_t i = 0; i < count; i++) {
    atomic_store_explicit(&systems[i]->scratch.waiting, systems[i]->derived.predecessor_count,
                          memory_order_relaxed);
  }
  weft_job *mine = NULL;
  for (uint32_t i = 0; i < count; i++) {
    if (systems[i]->derived.predecessor_count == 0) {
      make_ready(systems[i], 0, &mine);
    }
  }
  weft_pool_work_until(&runtime->pool, offer_if_wanted(schedule, mine), &runtime->step_done);
}

static void run_shared(weft_schedule *schedule, weft_step *step, weft_system *const *systems) {
  weft_runtime *runtime = schedule->world->runtime;
  if (runtime->thread_count == 1 || step->count == 1) {
    weft_systems_execute(systems, step->count);
    return;
  }
  uint64_t began = weft_clock_nanoseconds();
  double overhead = WEFT_WORTH_SHARING_NANOSECONDS + (double)step->count * HANDOVER_NANOSECONDS;
  if (runtime->share_always || step->cost < 0 || step->cost > overhead) {
    run_graph(schedule, systems, step->count);
  } else {
    weft_systems_execute(systems, step->count);
  }
  step->cost = weft_update_cost(step->cost, (double)(weft_clock_nanoseconds() - began));
}

/* A cycle is left for the system's plan to report, since a hook may skip the system. */
static void sort_by_depth(weft_system *const *systems, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    weft_system *system = systems[i];
    if (system->desc.parent_first && !system->state.disabled &&
        weft_depths_sort(system) == WEFT_ERROR_MEMORY) {
      weft_note_status(system->schedule, system, WEFT_ERROR_MEMORY);
    }
  }
}

void weft_run_step(weft_schedule *schedule, weft_step *step) {
  WEFT_ASSERT(weft_is_owner(schedule->world) && schedule->world->access.mode == WEFT_MODE_FREE);
  weft_world *world = schedule->world;
  weft_system *const *systems = schedule->program.order.items + step->first;
  if (world->state.tracking) {
    for (uint32_t i = 0; i < step->count; i++) {
      systems[i]->derived.rights.author = (weft_author){++world->state.clock, systems[i]->state.id};
    }
    world->state.clock++;
  }
  if (WEFT_UNLIKELY(step->has_depths)) {
    sort_by_depth(systems, step->count);
  }
  if (WEFT_UNLIKELY(schedule->is_probed)) {
    weft_run_probed(systems, step->count);
    return;
  }
  if (step->exclusive) {
    weft_systems_execute(systems, 1);
    return;
  }
  world->access.mode = WEFT_MODE_SHARED;
  run_shared(schedule, step, systems);
  world->access.mode = WEFT_MODE_FREE;
}
