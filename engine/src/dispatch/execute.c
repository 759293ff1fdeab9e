/* The three ways to execute a system. bookkeeping.h has what they share.
 *
 * - In full: weft_system_begin, weft_system_work for each wave and thread, and weft_system_end.
 *   execute_fully does that on the owner, and step.c as a chain of jobs.
 * - Again: execute_again is the short way for a repeatable system whose clusters have not
 *   changed since its last execution. It must give the same result as the full way.
 * - As a call: weft_system_call is for startups, follow-ups, observers and the tick hook, which
 *   have no units and whose commands are played at once.
 *
 * Invariants:
 * - The beginning and the end each run on one thread, while no thread is in the body.
 * - A wave starts only when every thread has left the one before.
 * - A failure stops the run. Whatever ends while the run is stopping does not count as finished,
 *   and its effects are dropped. */
#include "dispatch/execute.h"

#include "commands/queue.h"
#include "dispatch/drive.h"
#include "dispatch/faults.h"
#include "dispatch/provisional.h"
#include "dispatch/regroup.h"
#include "dispatch/sharing.h"
#include "report/report.h"

static weft_status open_inputs(weft_system *system) {
  for (size_t i = 0; i < system->state.cursors.count; i++) {
    weft_type type = system->state.cursors.items[i].type;
    if (weft_rights_on(&system->derived.rights, type) & WEFT_MAY_READ) {
      WEFT_TRY(weft_cursor_open(system, type));
    }
  }
  weft_reductions_begin(system);
  if (system->desc.context) {
    system->scratch.bound = weft_find_binding(system->schedule, system->desc.context)->value;
  }
  system->scratch.has_records = false;
  return WEFT_OK;
}

static double rotate_dt(weft_system *system) {
  size_t count = system->desc.cell_amortize;
  double *recent = system->state.recent_dt.items;
  if (count == 0) {
    return system->schedule->state.dt;
  }
  recent[system->state.executions % count] = system->schedule->state.dt;
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    sum += recent[i];
  }
  return sum;
}

static void skip(weft_system *system) {
  weft_cursors_close(system, false);
  if (!weft_is_stopping(system->world->runtime)) {
    system->timing.counts.skips++;
    weft_execution_publish(system);
  }
  weft_effects_clear(system, WEFT_REDUCTIONS);
  if (system->scratch.measured) {
    weft_timing_end(system, false);
  }
}

static bool prepare(weft_system *system, uint32_t thread) {
  const weft_system_desc *desc = &system->desc;
  if (!weft_note_status(system->schedule, system, open_inputs(system))) {
    return false;
  }
  if (desc->kind != WEFT_SYSTEM_QUERY) {
    system->scratch.unit_count = desc->kind == WEFT_SYSTEM_CHUNKED ? desc->chunks : 1;
  }
  if ((desc->should_run || desc->prepare) && !weft_run_hooks(system, thread)) {
    return false;
  }
  system->scratch.amortized_dt = rotate_dt(system);
  if (desc->kind == WEFT_SYSTEM_QUERY) {
    return weft_note_status(system->schedule, system, weft_plan_make(system));
  }
  system->scratch.wave_count = 1;
  system->scratch.wave_starts[1] = system->scratch.unit_count;
  return true;
}

static bool must_open_rows(const weft_system *system) {
  const weft_world *world = system->world;
  const weft_query *query = &system->derived.query;
  bool must = query->written && (world->state.tracking || world->history.clusters.count > 0);
  for (uint32_t i = 0, written = query->written; written; i++, written >>= 1) {
    must |= (written & 1) && query->terms[i].type == world->state.grid.desc.position;
  }
  return must;
}

/* Decides what each batch needs besides the body. */
static void choose_duties(weft_system *system, uint32_t thread) {
  weft_system_scratch *scratch = &system->scratch;
  scratch->opens_rows = must_open_rows(system);
  scratch->narrows = system->derived.narrows;
  scratch->grouping = WEFT_GROUPING_WHOLE;
  if (system->derived.regroups) {
    weft_regroup_begin(system, thread);
  }
  bool prefetches = system->world->state.grid.desc.position && weft_plan_is_large(system);
  scratch->notes_writes = scratch->opens_rows || scratch->narrows || prefetches;
}

bool weft_system_begin(weft_system *system, uint32_t thread) {
  WEFT_ASSERT(thread == 0 || !system->derived.on_owner);
  weft_runtime *runtime = system->world->runtime;
  if (weft_is_stopping(runtime)) {
    return false;
  }
  system->scratch.repeat_version = 0;
  weft_timing_begin(system);
  bool run = !system->state.disabled && prepare(system, thread);
  if (runtime->timed && (system->desc.should_run || system->desc.prepare)) {
    weft_timing_add(system, thread, system->scratch.began);
  }
  if (!run) {
    skip(system);
    return false;
  }
  system->scratch.wave = 0;
  if (runtime->timed && system->derived.parallel) {
    weft_count_parallel(runtime, 1);
  }
  choose_duties(system, thread);
  system->scratch.measured |= weft_system_could_share(system);
  return true;
}

/* The rows of an exclusive query system must stay where its plan has them, so its direct changes
 * are queued until its end. */
WEFT_INLINE void drive_on_owner(weft_frame *frame, bool holds_rows) {
  weft_world *world = frame->context.world;
  weft_stay stay = weft_stay_begin(frame, true);
  world->access.deferring += holds_rows;
  int failure = weft_frame_drive(frame, frame->system->desc.body);
  world->access.deferring -= holds_rows;
  weft_stay_end(frame, stay, failure);
}

bool weft_system_work(weft_system *system, uint32_t thread, const weft_range *range, bool yields) {
  WEFT_ASSERT(system->scratch.wave < system->scratch.wave_count);
  WEFT_ASSERT(!system->scratch.plan.entries ||
              system->scratch.plan.version == system->world->derived.cluster_version + 1);
  uint64_t began = system->scratch.measured ? weft_clock_nanoseconds() : 0;
  weft_frame *frame = weft_system_frame(system, thread);
  weft_frame_set_role(frame, WEFT_ROLE_BODY);
  frame->context.amortized_dt = system->scratch.amortized_dt;
  frame->context.index_count = system->scratch.unit_count;
  frame->context.color = system->desc.checkerboard ? (int32_t)system->scratch.wave : 0;
  frame->entries = system->desc.kind == WEFT_SYSTEM_QUERY ? system->scratch.plan.entries : NULL;
  frame->range = range;
  frame->emptied = frame->next = frame->stop = 0;
  frame->yields = yields;
  frame->yielded = false;
  frame->joins = system->scratch.grouping == WEFT_GROUPING_JOINED;
  if (!range) {
    const uint32_t *units = &system->scratch.wave_starts[system->scratch.wave];
    frame->next = weft_plan_start(&system->scratch.plan, units[0]);
    frame->stop = weft_plan_start(&system->scratch.plan, units[1]);
  }
  if (system->derived.exclusive || system->desc.body_on_owner) {
    drive_on_owner(frame, system->derived.exclusive && frame->entries);
  } else {
    weft_stay stay = weft_stay_begin(frame, false);
    int failure = weft_frame_drive(frame, system->desc.body);
    if (WEFT_UNLIKELY(failure) && system->scratch.grouping == WEFT_GROUPING_SPLIT) {
      atomic_store_explicit(&system->scratch.piece_failed, true, memory_order_relaxed);
      failure = 0;
    }
    weft_stay_end(frame, stay, failure);
  }
  if (system->scratch.measured) {
    weft_timing_add(system, thread, began);
  }
  return !frame->yielded;
}

void weft_system_end(weft_system *system, uint32_t thread) {
  if (system->scratch.grouping >= WEFT_GROUPING_CUT) {
    weft_regroup_end(system, thread);
  }
  if (system->world->runtime->timed && system->derived.parallel) {
    weft_count_parallel(system->world->runtime, -1);
  }
  /* A run that is stopping may have cut any system short, so none of them counts as finished. */
  bool finished = !weft_is_stopping(system->world->runtime);
  weft_cursors_close(system, finished);
  if (finished) {
    weft_execution_count(system);
    weft_plan_finish(system);
    weft_note_status(system->schedule, system, weft_reductions_end(system));
    weft_execution_publish(system);
  }
  if (system->derived.exclusive) {
    system->world->access.writer = system->state.id;
    weft_note_status(system->schedule, system, weft_settle(system->world, WEFT_OK));
    system->world->access.writer = 0;
  }
  if (system->scratch.measured) {
    weft_timing_end(system, true);
  }
}

uint32_t weft_system_open_wave(weft_system *system) {
  uint32_t threads = system->world->runtime->thread_count;
  uint32_t first = system->scratch.wave_starts[system->scratch.wave];
  uint32_t count = system->scratch.wave_starts[system->scratch.wave + 1] - first;
  return weft_range_open(&system->scratch.range, threads, first, count,
                         weft_range_grain(count, threads, system->desc.chunks_per_worker));
}

static bool help(weft_job *job, uint32_t thread) {
  weft_system *system = weft_system_of(job);
  return weft_system_work(system, thread, &system->scratch.range, false);
}

static WEFT_NOINLINE void execute_fully(weft_system *system) {
  weft_runtime *runtime = system->world->runtime;
  if (!weft_system_begin(system, 0)) {
    return;
  }
  bool shared = weft_system_is_worth_sharing(system);
  for (; system->scratch.wave < system->scratch.wave_count; system->scratch.wave++) {
    uint32_t helpers = shared ? weft_system_open_wave(system) : 0;
    if (helpers == 0) {
      weft_system_work(system, 0, NULL, false);
    } else if (weft_note_status(system->schedule, system, weft_enlist_workers(runtime, 0))) {
      system->scratch.job.work = help;
      weft_pool_fork_join(&runtime->pool, &system->scratch.job, helpers, 0);
    }
  }
  weft_system_end(system, 0);
  bool reconsiders =
      system->derived.regroups && (system->scratch.reconsiders || system->timing.heavy_runs > 0);
  if (system->derived.repeatable && !weft_system_could_share(system) && !reconsiders) {
    system->scratch.repeat_version = system->world->derived.cluster_version + 1;
  }
}

/* The plan and the frame are as the last execution left them. */
WEFT_INLINE void execute_again(weft_system *system, weft_runtime *runtime) {
  WEFT_ASSERT(system->derived.repeatable && !system->state.disabled && !runtime->timed);
  weft_frame *frame = weft_system_frame(system, 0);
  frame->next = 0;
  frame->stop = system->scratch.unit_count;
  if (system->desc.body_on_owner) {
    drive_on_owner(frame, false);
  } else {
    weft_stay stay = weft_stay_begin(frame, false);
    weft_stay_end(frame, stay,
                  frame->entries && !frame->pulls
                      ? weft_frame_drive_entries(frame, system->desc.body)
                      : weft_frame_drive(frame, system->desc.body));
  }
  if (WEFT_LIKELY(!weft_is_stopping(runtime))) {
    weft_execution_count(system);
    if (WEFT_UNLIKELY(weft_has_effects(system))) {
      weft_execution_publish(system);
    }
  }
}

void weft_systems_execute(weft_system *const *systems, uint32_t count) {
  weft_world *world = systems[0]->world;
  weft_runtime *runtime = world->runtime;
  uint64_t version = runtime->timed ? UINT64_MAX : world->derived.cluster_version + 1;
  for (uint32_t i = 0; i < count; i++) {
    weft_system *system = systems[i];
    if (WEFT_LIKELY(system->scratch.repeat_version == version)) {
      execute_again(system, runtime);
    } else {
      execute_fully(system);
    }
  }
}

weft_status weft_system_call(weft_system *system) {
  WEFT_ASSERT(system->derived.exclusive && system->world->access.mode == WEFT_MODE_FREE);
  weft_timing_begin(system);
  system->derived.rights.author = (weft_author){system->world->state.clock, system->state.id};
  weft_frame *frame = weft_system_frame(system, 0);
  weft_stay stay = weft_stay_begin(frame, true);
  int failure = weft_frame_outcome(frame, system->desc.body(&frame->context));
  weft_status status = WEFT_OK;
  if (weft_stay_end(frame, stay, failure)) {
    status = WEFT_FAIL(WEFT_ERROR_FAULT, "%s failed: %s", system->derived.rights.title,
                       frame->per_thread->message);
  }
  if (system->scratch.measured) {
    weft_timing_add(system, 0, system->scratch.began);
    weft_timing_end(system, true);
  }
  return weft_execution_end_call(system, status);
}
