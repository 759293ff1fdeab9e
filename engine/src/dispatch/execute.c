/* One execution of a system: its hooks, its waves and its end. */
#include "dispatch/execute.h"

#include "commands/queue.h"
#include "dispatch/drive.h"
#include "dispatch/effects.h"
#include "dispatch/faults.h"
#include "dispatch/provisional.h"
#include "report/report.h"

#include <inttypes.h>

static void note_failure(weft_frame *frame, int failure) {
  weft_system *system = frame->system;
  bool has_units = frame->role == WEFT_ROLE_BODY && system->desc.kind != WEFT_SYSTEM_CALLBACK;
  weft_note_failure(system->schedule, system, failure, frame->per_thread->message,
                    frame->per_thread->traceback, has_units ? (int64_t)frame->context.index : -1);
}

WEFT_INLINE weft_frame *frame_for(weft_system *system, uint32_t thread) {
  weft_frame *frame = &system->scratch.lanes[thread].frame;
  frame->context.dt = system->schedule->state.dt;
  frame->context.amortized_dt = system->schedule->state.dt;
  frame->context.tick = system->schedule->state.tick;
  return frame;
}

static void set_role(weft_frame *frame, weft_role role) {
  const weft_system *system = frame->system;
  bool is_body = role == WEFT_ROLE_BODY;
  frame->role = role;
  frame->parallel = is_body && system->derived.parallel;
  frame->pulls = is_body && system->desc.pull;
  frame->no_entities = is_body && system->desc.kind == WEFT_SYSTEM_CHUNKED;
  frame->context.user =
      !is_body && system->desc.hook_user ? system->desc.hook_user : system->desc.user;
  frame->context.bound = system->scratch.bound;
}

static void add_busy(weft_system *system, uint32_t thread, uint64_t since) {
  uint64_t now = weft_clock_nanoseconds();
  system->scratch.lanes[thread].busy += now - since;
  if (system->world->runtime->timed) {
    system->world->runtime->per_thread[thread].busy += now - since;
    weft_trace_span(system->world, thread, system->desc.name, since, now);
  }
}

/* What an owner-thread body or hook is granted on the world itself. */
typedef struct owner_scope {
  const weft_rights *rights;
  uint32_t writer, open_iterators;
} owner_scope;

WEFT_INLINE owner_scope enter_owner(const weft_system *system) {
  weft_world *world = system->world;
  owner_scope outer = {world->access.rights, world->access.writer, world->access.open_iterators};
  world->access.rights = &system->derived.rights;
  world->access.writer = system->state.id;
  return outer;
}

WEFT_INLINE int leave_owner(weft_frame *frame, owner_scope outer, int failure) {
  weft_world *world = frame->context.world;
  world->access.rights = outer.rights;
  world->access.writer = outer.writer;
  if (WEFT_UNLIKELY(world->access.open_iterators > outer.open_iterators) && !failure) {
    weft_frame_reject(frame, WEFT_FAIL(WEFT_ERROR_STATE, "the body left a query iterator open"));
    return weft_frame_outcome(frame, 0);
  }
  return failure;
}

WEFT_INLINE void settle_watches(weft_frame *frame) {
  if (WEFT_UNLIKELY(frame->per_thread->watches.count > 0)) {
    weft_watch_settle(frame->context.world, &frame->per_thread->watches);
  }
}

static weft_status check_chunks(const weft_system *system, int64_t chunks) {
  if (chunks < -1 || chunks > WEFT_MAX_CHUNKS) {
    return WEFT_FAIL(chunks < 0 ? WEFT_ERROR_ARGUMENT : WEFT_ERROR_LIMIT,
                     "prepare returned %" PRId64 "; it must return 0 to skip, a chunk count up to "
                     "the limit of %d, or -1 for the static count",
                     chunks, WEFT_MAX_CHUNKS);
  }
  uint32_t count = chunks < 0 ? system->desc.chunks : (uint32_t)chunks;
  if (system->derived.record && count > 0 &&
      (!system->scratch.has_records || system->scratch.record_count < count)) {
    return WEFT_FAIL(WEFT_ERROR_STATE,
                     "prepare planned %u records for %u chunks; it must reset the plan with a "
                     "record for each, on every tick that dispatches",
                     system->scratch.has_records ? system->scratch.record_count : 0, count);
  }
  return WEFT_OK;
}

static int call_hooks(weft_frame *frame, bool *run) {
  weft_system *system = frame->system;
  const weft_system_desc *desc = &system->desc;
  int failure = 0;
  if (desc->should_run) {
    set_role(frame, WEFT_ROLE_SHOULD_RUN);
    failure = weft_frame_outcome(frame, desc->should_run(&frame->context, run));
  }
  if (failure || !*run || !desc->prepare || weft_is_stopping(system->world->runtime)) {
    return failure;
  }
  int64_t chunks = -1;
  set_role(frame, WEFT_ROLE_PREPARE);
  int result = desc->prepare(&frame->context, &chunks);
  if (result == 0 && weft_frame_answer(frame, check_chunks(system, chunks)) == WEFT_OK) {
    system->scratch.unit_count = chunks < 0 ? desc->chunks : (uint32_t)chunks;
    *run = chunks != 0;
  }
  return weft_frame_outcome(frame, result);
}

/* Returns whether the body is to run. */
static bool run_hooks(weft_system *system, uint32_t thread) {
  weft_frame *frame = frame_for(system, thread);
  weft_context *context = &frame->context;
  context->batch.count = context->index = 0;
  context->index_count = system->desc.chunks;
  context->color = 0;
  context->cell_x = context->cell_y = -1;
  context->record = NULL;
  frame->cell = WEFT_NO_CELL;
  frame->entry = NULL;
  bool run = true;
  weft_frame_enter(frame);
  int failure;
  if (system->derived.on_owner) {
    owner_scope outer = enter_owner(system);
    failure = leave_owner(frame, outer, call_hooks(frame, &run));
  } else {
    failure = call_hooks(frame, &run);
  }
  settle_watches(frame);
  weft_frame_leave(frame);
  if (failure) {
    note_failure(frame, failure);
  }
  return run && !failure;
}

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

static void publish(weft_system *system) {
  unsigned effects = atomic_load_explicit(&system->scratch.effects, memory_order_relaxed);
  if (effects & 1 << WEFT_SPAWNERS) {
    weft_note_status(system->schedule, system, weft_row_refs_find(system));
  }
  if (effects & 1 << WEFT_EVENTS) {
    weft_note_status(system->schedule, system, weft_events_publish(system));
  }
  if (effects & 1 << WEFT_COMMANDS) {
    atomic_store_explicit(&system->world->runtime->has_commands, true, memory_order_relaxed);
  }
}

static void end_timing(weft_system *system, bool ran) {
  weft_runtime *runtime = system->world->runtime;
  uint64_t busy = 0;
  for (uint32_t i = 0; i < runtime->thread_count; i++) {
    busy += system->scratch.lanes[i].busy;
    system->scratch.lanes[i].busy = 0;
  }

  if (ran && system->timing.warm_up.is_cold) {
    system->timing.warm_up.is_cold = false; /* that time was mostly the compiler's */
  } else if (ran && system->scratch.unit_count > 0) {
    system->timing.unit_cost =
        weft_update_cost(system->timing.unit_cost, (double)busy / system->scratch.unit_count);
  }
  if (runtime->timed) {
    system->timing.counts.nanoseconds += weft_clock_nanoseconds() - system->scratch.began;
    system->timing.counts.busy_nanoseconds += busy;
    system->timing.counts.timed_runs++;
  }
}

static void skip(weft_system *system) {
  weft_cursors_close(system, false);
  if (!weft_is_stopping(system->world->runtime)) {
    system->timing.counts.skips++;
    publish(system);
  }
  weft_effects_clear(system, WEFT_REDUCTIONS);
  if (system->scratch.measured) {
    end_timing(system, false);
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
  if ((desc->should_run || desc->prepare) && !run_hooks(system, thread)) {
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

bool weft_system_begin(weft_system *system, uint32_t thread) {
  weft_runtime *runtime = system->world->runtime;
  if (weft_is_stopping(runtime)) {
    return false;
  }
  system->scratch.measured = runtime->timed;
  system->scratch.repeat_version = 0;
  system->scratch.began = runtime->timed ? weft_clock_nanoseconds() : 0;
  bool run = !system->state.disabled && prepare(system, thread);
  if (runtime->timed && (system->desc.should_run || system->desc.prepare)) {
    add_busy(system, thread, system->scratch.began);
  }
  if (!run) {
    skip(system);
    return false;
  }
  system->scratch.wave = 0;
  if (runtime->timed && system->derived.parallel) {
    weft_count_parallel(runtime, 1);
  }
  system->scratch.measured |=
      system->derived.parallel && system->scratch.unit_count > 1 && runtime->thread_count > 1;
  system->scratch.notes_writes =
      system->world->state.tracking || system->world->state.grid.desc.position;
  return true;
}

static int drive_on_owner(weft_frame *frame) {
  weft_system *system = frame->system;
  weft_world *world = system->world;
  /* The rows of an exclusive query system must stay where its plan has them. */
  bool holds_rows = system->derived.exclusive && frame->entries;
  owner_scope outer = enter_owner(system);
  world->access.deferring += holds_rows;
  int failure = leave_owner(frame, outer, weft_frame_drive(frame, system->desc.body));
  world->access.deferring -= holds_rows;
  return failure;
}

bool weft_system_work(weft_system *system, uint32_t thread, const weft_range *range, bool yields) {
  uint64_t began = system->scratch.measured ? weft_clock_nanoseconds() : 0;
  weft_frame *frame = frame_for(system, thread);
  set_role(frame, WEFT_ROLE_BODY);
  frame->context.amortized_dt = system->scratch.amortized_dt;
  frame->context.index_count = system->scratch.unit_count;
  frame->context.color = (int32_t)system->scratch.wave;
  frame->entries = system->desc.kind == WEFT_SYSTEM_QUERY ? system->scratch.plan.entries : NULL;
  frame->range = range;
  frame->emptied = frame->next = frame->stop = 0;
  frame->yields = yields;
  frame->yielded = false;
  if (!range) {
    const uint32_t *starts = frame->entries ? system->scratch.plan.starts : NULL;
    uint32_t first = system->scratch.wave_starts[system->scratch.wave];
    uint32_t stop = system->scratch.wave_starts[system->scratch.wave + 1];
    frame->next = starts ? starts[first] : first;
    frame->stop = starts ? starts[stop] : stop;
  }
  weft_frame_enter(frame);
  int failure = system->derived.exclusive || system->desc.body_on_owner
                    ? drive_on_owner(frame)
                    : weft_frame_drive(frame, system->desc.body);
  settle_watches(frame);
  weft_frame_leave(frame);
  if (failure) {
    note_failure(frame, failure);
  }
  if (system->scratch.measured) {
    add_busy(system, thread, began);
  }
  return !frame->yielded;
}

void weft_system_end(weft_system *system) {

  if (system->world->runtime->timed && system->derived.parallel) {
    weft_count_parallel(system->world->runtime, -1);
  }
  /* A run that is stopping may have cut any system short, so none of them counts as finished. */
  bool finished = !weft_is_stopping(system->world->runtime);
  weft_cursors_close(system, finished);
  if (finished) {
    system->state.executions++;
    system->timing.counts.runs++;
    system->timing.counts.units += system->scratch.unit_count;
    weft_plan_finish(system);
    weft_note_status(system->schedule, system, weft_reductions_end(system));
    publish(system);
  }
  if (system->derived.exclusive) {
    system->world->access.writer = system->state.id;
    weft_note_status(system->schedule, system, weft_settle(system->world, WEFT_OK));
    system->world->access.writer = 0;
  }
  if (system->scratch.measured) {
    end_timing(system, true);
  }
}

bool weft_system_is_worth_sharing(const weft_system *system) {
  const weft_runtime *runtime = system->world->runtime;
  double cost = system->timing.unit_cost;
  double enough = weft_system_is_warming(system)
                      ? WEFT_WORTH_WARMING_NANOSECONDS
                      : (double)WEFT_WORTH_SHARING_NANOSECONDS * system->scratch.wave_count;
  return system->derived.parallel && runtime->thread_count > 1 &&
         (runtime->share_always || cost < 0 || cost * system->scratch.unit_count > enough);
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
  weft_system_end(system);
  bool may_share =
      system->derived.parallel && system->scratch.unit_count > 1 && runtime->thread_count > 1;
  if (system->derived.repeatable && !may_share) {
    system->scratch.repeat_version = system->world->derived.cluster_version + 1;
  }
}

/* The same as execute_fully, for a repeatable system whose plan and frame are as the last execution
 * left them. */
WEFT_INLINE void execute_again(weft_system *system, weft_runtime *runtime) {
  weft_frame *frame = frame_for(system, 0);
  frame->next = 0;
  frame->stop = system->scratch.unit_count;
  weft_frame_enter(frame);
  int failure = system->desc.body_on_owner ? drive_on_owner(frame)
                : frame->entries && !frame->pulls
                    ? weft_frame_drive_entries(frame, system->desc.body)
                    : weft_frame_drive(frame, system->desc.body);
  settle_watches(frame);
  weft_frame_leave(frame);
  if (WEFT_UNLIKELY(failure)) {
    note_failure(frame, failure);
  } else if (WEFT_LIKELY(!weft_is_stopping(runtime))) {
    system->state.executions++;
    system->timing.counts.runs++;
    system->timing.counts.units += system->scratch.unit_count;
    if (WEFT_UNLIKELY(atomic_load_explicit(&system->scratch.effects, memory_order_relaxed))) {
      publish(system);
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
  weft_world *world = system->world;
  weft_runtime *runtime = world->runtime;
  weft_schedule *running = runtime->running;
  uint64_t began = runtime->timed ? weft_clock_nanoseconds() : 0;
  weft_frame *frame = frame_for(system, 0);
  system->derived.rights.author = (weft_author){world->state.clock, system->state.id};
  weft_frame_enter(frame);
  owner_scope outer = enter_owner(system);
  int failure = weft_frame_outcome(frame, system->desc.body(&frame->context));
  failure = leave_owner(frame, outer, failure);
  weft_frame_leave(frame);
  weft_cursors_close(system, !failure);
  system->state.executions++;
  system->timing.counts.runs++;
  if (runtime->timed) {
    system->timing.counts.nanoseconds += weft_clock_nanoseconds() - began;
    system->timing.counts.busy_nanoseconds = system->timing.counts.nanoseconds;
    system->timing.counts.timed_runs++;
    /* An observer's time is already part of the body or playback that caused it. */
    if (!weft_kind_is_observer(system->desc.kind)) {
      add_busy(system, 0, began);
    }
  }
  weft_status status = WEFT_OK;
  if (failure) {
    const weft_per_thread *per_thread = frame->per_thread;
    if (running) {
      weft_note_failure(running, system, failure, per_thread->message, per_thread->traceback, -1);
    }
    status = WEFT_FAIL(WEFT_ERROR_FAULT, "%s failed: %s", system->derived.rights.title,
                       per_thread->message);
  } else if (atomic_load_explicit(&system->scratch.effects, memory_order_relaxed) &&
             !weft_is_stopping(runtime)) {
    status = weft_events_publish(system);
    status = status == WEFT_OK ? weft_commands_play(system) : status;
  }
  weft_effects_drop(system);
  return status;
}
