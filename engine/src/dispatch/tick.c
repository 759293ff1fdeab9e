/* A tick: startups, steps, and the playback between them. It begins at weft_schedule_run_with.
 *
 * Invariants:
 * - All of this file runs on the owner, while no body does. So it may change structure.
 * - No command outlives the phase that recorded it, and no effect outlives the tick.
 * - Once the run is stopping, no new body, playback or rebin starts. The tick still counts. */
#include "dispatch/effects.h"
#include "dispatch/execute.h"
#include "dispatch/faults.h"
#include "report/report.h"

#include <math.h>

enum { TIMED_EVERY = 64 };

/* A pass of the rebin, as a job for the pool. */
typedef struct shared_tasks {
  weft_job job;
  weft_world *world;
  weft_range range;
  weft_task_fn task;
} shared_tasks;

static bool run_tasks(weft_job *job, uint32_t thread) {
  shared_tasks *shared = (shared_tasks *)job;
  uint32_t emptied = 0;
  uint32_t first;
  uint32_t stop;
  while (weft_range_claim(&shared->range, thread, &emptied, &first, &stop)) {
    for (; first < stop; first++) {
      shared->task(shared->world, thread, first);
    }
  }
  return true;
}

static uint64_t start_timing(const weft_runtime *runtime) {
  return runtime->timed ? weft_clock_nanoseconds() : 0;
}

static void stop_timing(weft_world *world, const char *name, uint64_t began, uint64_t *total) {
  if (world->runtime->timed) {
    uint64_t now = weft_clock_nanoseconds();
    *total += now - began;
    weft_trace_span(world, 0, name, began, now);
  }
}

static void share_tasks(weft_world *world, uint32_t count, weft_task_fn task) {
  weft_runtime *runtime = world->runtime;
  weft_count_parallel(runtime, 1);
  uint32_t threads = runtime->thread_count;
  shared_tasks shared = {
      .job.work = run_tasks, .world = world, .range.parts = runtime->parts, .task = task};
  uint32_t helpers =
      weft_range_open(&shared.range, threads, 0, count, weft_range_grain(count, threads, 0));
  /* Where a worker cannot start, the owner does these alone. */
  if (helpers > 0 && weft_enlist_workers(runtime, 0) == WEFT_OK) {
    weft_pool_fork_join(&runtime->pool, &shared.job, helpers, 0);
  } else {
    run_tasks(&shared.job, 0);
  }
  weft_count_parallel(runtime, -1);
}

static void rebin(weft_schedule *schedule) {
  weft_world *world = schedule->world;
  weft_runtime *runtime = world->runtime;
  if (weft_needs_rebin(world) && !weft_is_stopping(runtime)) {
    uint64_t began = start_timing(runtime);
    weft_helpers helpers = {share_tasks, runtime->thread_count, runtime->share_always};
    weft_note_status(schedule, NULL, weft_rebin(world, &helpers));
    stop_timing(world, "rebin", began, &schedule->timing.rebin);
  }
}

static void call(weft_schedule *schedule, weft_system *system) {
  if (!weft_is_stopping(schedule->world->runtime)) {
    weft_note_status(schedule, system, weft_system_call(system));
    weft_probe_after(system, WEFT_AFTER_BODY);
  }
}

/* What the follow-ups defer meanwhile waits for the next playback. */
static void run_queued_calls(weft_schedule *schedule) {
  WEFT_ASSERT(schedule->scratch.running_calls.count == 0);
  weft_bytes round = schedule->state.queued_calls;
  schedule->state.queued_calls = schedule->scratch.running_calls;
  for (size_t offset = 0; offset < round.count;) {
    weft_queued_call *queued = (weft_queued_call *)(round.items + offset);
    weft_system *follow_up = queued->follow_up;
    offset += queued->size;
    if (follow_up->state.disabled) {
      follow_up->timing.counts.skips++;
    } else {
      follow_up->scratch.lanes[0].frame.context.record =
          follow_up->derived.record ? queued + 1 : NULL;
      call(schedule, follow_up);
    }
  }
  round.count = 0;
  schedule->scratch.running_calls = round;
}

/* Plays the commands of the systems before that position, then the follow-ups. */
static void play_back(weft_schedule *schedule, uint32_t position) {
  WEFT_ASSERT(position >= schedule->scratch.played);
  weft_world *world = schedule->world;
  weft_runtime *runtime = world->runtime;
  bool has_commands = atomic_load_explicit(&runtime->has_commands, memory_order_relaxed);
  if (has_commands || schedule->state.queued_calls.count > 0) {
    uint64_t began = start_timing(runtime);
    atomic_store_explicit(&runtime->has_commands, false, memory_order_relaxed);
    for (uint32_t i = schedule->scratch.played; i < position && !weft_is_stopping(runtime); i++) {
      weft_system *system = schedule->program.order.items[i];
      weft_note_status(schedule, system, weft_commands_play(system));
      weft_probe_after(system, WEFT_AFTER_COMMANDS);
    }
    run_queued_calls(schedule);
    stop_timing(world, "playback", began, &schedule->timing.playback);
  }
  schedule->scratch.played = position;
}

static void settle_watches(weft_world *world) {
  if (world->state.watches.count > 0) {
    weft_watch_settle(world, &world->state.watches);
  }
}

/* Returns whether the startup is left for a later run, because it is switched off or the run is
 * stopping. One that was called is not called again, even if it failed. */
static bool run_startup(weft_schedule *schedule, weft_system *system) {
  weft_memory *memory = &schedule->world->memory;
  if (system->state.started || weft_startup_has_finished(schedule, system->desc.name)) {
    return false;
  }
  if (system->state.disabled || weft_is_stopping(schedule->world->runtime)) {
    return true;
  }
  const char *name = WEFT_RESERVE_MORE(memory, schedule->state.finished_startups, 1)
                         ? weft_copy_string(memory, system->desc.name)
                         : NULL;
  if (!name) {
    weft_note_status(schedule, system, WEFT_NO_MEMORY());
    return true;
  }
  system->state.started = true;
  if (weft_note_status(schedule, system, weft_system_call(system))) {
    schedule->state.finished_startups.items[schedule->state.finished_startups.count++] = name;
    weft_probe_after(system, WEFT_AFTER_BODY);
    play_back(schedule, 0);
    rebin(schedule);
  } else {
    weft_release_string(memory, name);
  }
  return false;
}

static void start_tick(weft_schedule *schedule) {
  weft_world *world = schedule->world;
  weft_program *program = &schedule->program;
  schedule->scratch.played = 0;
  rebin(schedule);
  if (program->has_startups) {
    program->has_startups = false;
    for (size_t i = 0; i < program->systems.count; i++) {
      if (program->systems.items[i]->desc.kind == WEFT_SYSTEM_STARTUP) {
        program->has_startups |= run_startup(schedule, program->systems.items[i]);
      }
    }
  }
  if (program->tick_hook) {
    call(schedule, program->tick_hook);
    rebin(schedule);
  }
  if (schedule->sync_hook) {
    call(schedule, schedule->sync_hook);
  }
  if (world->state.tier_changes.count > 0) {
    weft_tiers_apply(world);
  }
  if (program->dormancy.after > 0 && !weft_is_stopping(world->runtime)) {
    settle_watches(world);
    weft_note_status(schedule, NULL, weft_dormancy_update(schedule));
  }
}

static void run_steps(weft_schedule *schedule) {
  weft_program *program = &schedule->program;
  for (size_t i = 0; i < program->steps.count && !weft_is_stopping(schedule->world->runtime); i++) {
    weft_step *step = &program->steps.items[i];
    if (step->exclusive && schedule->scratch.played < step->first) {
      play_back(schedule, step->first);
    }
    settle_watches(schedule->world);
    if (step->count > 0) {
      weft_run_step(schedule, step);
    }
    if (step->ends_phase) {
      play_back(schedule, step->first + step->count);
      rebin(schedule);
    }
  }
}

static weft_status check_bound(const weft_schedule *schedule) {
  for (size_t i = 0; i < schedule->program.order.count; i++) {
    const weft_system *system = schedule->program.order.items[i];
    if (system->desc.context && !weft_find_binding(schedule, system->desc.context)) {
      return WEFT_FAIL(WEFT_ERROR_BUILD,
                       "%s needs the context %s, which is not bound; bind it before the first run",
                       system->derived.rights.title,
                       weft_name_of(schedule->world, system->desc.context));
    }
  }
  return WEFT_OK;
}

static weft_status check_run(weft_schedule *schedule, const weft_run_desc *desc) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "start a run"));
  WEFT_TRY(weft_require_free(schedule->world));
  if (!desc) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_schedule_run_with needs a descriptor");
  }
  WEFT_TRY(WEFT_CHECK_RESERVED(desc, "weft_run_desc"));
  if (!isfinite(desc->dt)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "dt is %g; it must be a finite number", desc->dt);
  }
  if (schedule->fault.faulted) {
    return WEFT_FAIL(WEFT_ERROR_FAULTED,
                     "the schedule is faulted, since its last run %s; reset it "
                     "before the next",
                     schedule->fault.cancelled ? "was cancelled" : "failed");
  }
  WEFT_TRY(weft_schedule_is_built(schedule) ? WEFT_OK : weft_schedule_build(schedule));
  return schedule->program.has_contexts ? check_bound(schedule) : WEFT_OK;
}

static void end_timing(weft_schedule *schedule, uint64_t began) {
  weft_runtime *runtime = schedule->world->runtime;
  stop_timing(schedule->world, "tick", began, &schedule->timing.total);
  schedule->timing.ticks++;
  for (uint32_t i = 0; i < runtime->thread_count; i++) {
    schedule->timing.busy[i] += runtime->per_thread[i].busy;
    runtime->per_thread[i].busy = 0;
  }
  runtime->timed = false;
  weft_trace_flush(schedule->world);
}

/* Ends a run that failed or was cancelled: drops what it has not applied, and marks the schedule
 * as faulted. */
static weft_status abandon(weft_schedule *schedule, bool cancelled) {
  weft_runtime *runtime = schedule->world->runtime;
  for (size_t i = 0; i < schedule->program.order.count; i++) {
    weft_effects_drop(schedule->program.order.items[i]);
  }
  schedule->state.queued_calls.count = 0;
  atomic_store_explicit(&runtime->has_commands, false, memory_order_relaxed);
  atomic_store_explicit(&runtime->stopping, false, memory_order_relaxed);
  return weft_conclude_fault(schedule, cancelled);
}

weft_status weft_schedule_run_with(weft_schedule *schedule, const weft_run_desc *desc) {
  WEFT_TRY(check_run(schedule, desc));
  weft_world *world = schedule->world;
  weft_runtime *runtime = world->runtime;
  world->access.running = true;
  world->history.runs++;
  runtime->running = schedule;
  runtime->token = desc->token ? (const _Atomic int32_t *)&desc->token->state : &runtime->no_token;
  runtime->timed =
      schedule->timing.measure_all || runtime->tracing || schedule->state.tick % TIMED_EVERY == 0;
  schedule->state.dt = desc->dt;
  uint64_t began = start_timing(runtime);

  start_tick(schedule);
  run_steps(schedule);

  if (world->state.tier_changes.count > 0) {
    weft_tiers_apply(world);
  }
  if (runtime->has_switches) {
    weft_switches_apply(runtime);
  }
  if (runtime->timed) {
    end_timing(schedule, began);
  }
  bool cancelled = weft_token_cancelled(desc->token);
  runtime->token = &runtime->no_token;
  runtime->running = NULL;
  world->access.running = false;
  schedule->state.tick++;
  /* These could pin the slabs of an unloaded level. */
  if (world->scratch.outgrown.count > 0 || world->scratch.keepers) {
    weft_outgrown_release(world);
    weft_spares_release(world);
  }
  weft_depot_count_tick(&world->memory, &world->depot);
  return cancelled || weft_is_stopping(runtime) ? abandon(schedule, cancelled) : WEFT_OK;
}

weft_status weft_schedule_run(weft_schedule *schedule, double dt) {
  return weft_schedule_run_with(schedule, &(weft_run_desc){.dt = dt});
}
