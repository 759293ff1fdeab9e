/* Parallel loops. A loop has a calling frame, whose system takes its effects; between runs that
 * is the runtime's idle system. It runs in one of three ways:
 *
 * - As units, from a body that is not parallel or between runs. The items are shared among the
 *   threads, and each has its own place in the order of effects and its own random stream.
 * - Nested, inside a parallel body. All items run on the caller, as part of its unit.
 * - Detached, on a thread that is not the world's. All items run there, and cannot touch the
 *   world.
 *
 * Invariants:
 * - A loop's rights lie within its caller's, unless that is exclusive.
 * - The weft_loop is on the caller's stack, and the caller returns only when every helper has
 *   left it. */
#include "context/calls.h"
#include "dispatch/bookkeeping.h"
#include "dispatch/loop.h"
#include "report/report.h"
#include "schedule/scripted.h"

#include <stdio.h>

/* A thread's frames and tables for each depth of nesting. They stay in place, so that an expired
 * context still fails validation. */
struct weft_loop_store {
  weft_frame frames[WEFT_MAX_FOR_EACH_DEPTH];
  WEFT_ARRAY(uint8_t) rights[WEFT_MAX_FOR_EACH_DEPTH];
  weft_loop_clusters clusters[WEFT_MAX_FOR_EACH_DEPTH];
  weft_loop_batch batches[WEFT_MAX_FOR_EACH_DEPTH];
  weft_part parts[];
};

static bool open_store(weft_world *world, weft_per_thread *per_thread) {
  if (!per_thread->loops) {
    size_t size = sizeof *per_thread->loops + world->runtime->thread_count * sizeof(weft_part);
    per_thread->loops = weft_allocate_aligned(&world->memory, size, WEFT_CACHE_LINE);
    if (per_thread->loops) {
      memset(per_thread->loops, 0, size);
    }
  }
  return per_thread->loops != NULL;
}

void weft_loops_destroy(weft_world *world, weft_per_thread *per_thread) {
  for (size_t depth = 0; per_thread->loops && depth < WEFT_MAX_FOR_EACH_DEPTH; depth++) {
    WEFT_RELEASE_ARRAY(&world->memory, per_thread->loops->rights[depth]);
    WEFT_RELEASE_ARRAY(&world->memory, per_thread->loops->clusters[depth]);
    WEFT_RELEASE_ARRAY(&world->memory, per_thread->loops->batches[depth].watches);
  }
  weft_release_aligned(&world->memory, per_thread->loops);
}

static weft_status check_desc(const weft_for_each_desc *desc) {
  if (!desc || !desc->body) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "for_each needs a body");
  }
  WEFT_TRY(WEFT_CHECK_RESERVED_AFTER(desc, query, "weft_for_each_desc"));
  if (desc->count > WEFT_MAX_FOR_EACH_COUNT) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "a for_each of %u items is past the limit of %d",
                     desc->count, WEFT_MAX_FOR_EACH_COUNT);
  }
  if ((desc->reads.count && !desc->reads.items) || (desc->writes.count && !desc->writes.items)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the reads or writes of a for_each are NULL");
  }
  return WEFT_OK;
}

weft_status weft_loop_grant(weft_loop *loop, weft_types types, unsigned right) {
  weft_frame *caller = loop->caller;
  weft_world *world = caller->context.world;
  for (uint32_t i = 0; i < types.count; i++) {
    weft_type type = types.items[i];
    WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_ALL & ~(1U << WEFT_KIND_STRUCT)));
    weft_kind kind = world->state.types.items[type].kind;
    if (kind == WEFT_KIND_OBJECT || (kind == WEFT_KIND_RESOURCE && right == WEFT_MAY_WRITE)) {
      return WEFT_FAIL(WEFT_ERROR_ACCESS, "a for_each is parallel, so it cannot %s %s%s",
                       kind == WEFT_KIND_OBJECT ? "use the object" : "write the resource",
                       weft_name_of(world, type), kind == WEFT_KIND_OBJECT ? "" : "; use a buffer");
    }
    WEFT_TRY(weft_frame_require_right(caller, type, right));
    bool reads_event = kind == WEFT_KIND_EVENT && right == WEFT_MAY_READ;
    WEFT_TRY(reads_event ? weft_cursor_open(caller->system, type) : WEFT_OK);
    weft_rights_grant(world, &loop->rights, type, right);
  }
  return WEFT_OK;
}

static weft_status derive_rights(weft_loop *loop) {
  const weft_frame *caller = loop->caller;
  const weft_for_each_desc *desc = loop->desc;
  weft_world *world = caller->context.world;
  bool inherits = !desc->reads.items && !desc->writes.items;
  loop->rights = (weft_rights){.title = "a for_each",
                               .write_term = desc->scripted ? WEFT_SCRIPTED_WRITE_TERM : NULL};
  /* An exclusive body may grant anything, but passes on only what its system declared. */
  const weft_rights *held = caller->rights ? caller->rights : &caller->system->derived.rights;
  struct weft_loop_store *store = caller->per_thread->loops;
  loop->rights.limit = inherits && !loop->query ? held->limit : (uint32_t)world->state.types.count;
  store->rights[loop->depth].count = 0;
  if (!WEFT_EXTEND(&world->memory, store->rights[loop->depth], (size_t)loop->rights.limit + 1)) {
    return WEFT_NO_MEMORY();
  }
  uint8_t *by_type = loop->rights.by_type = store->rights[loop->depth].items;
  if (inherits && caller->rights) {
    loop->rights.title = caller->rights->title;
    loop->rights.write_term =
        caller->rights->write_term ? caller->rights->write_term : loop->rights.write_term;
  }
  WEFT_TRY(weft_loop_grant(loop, desc->reads, WEFT_MAY_READ));
  WEFT_TRY(weft_loop_grant(loop, desc->writes, WEFT_MAY_WRITE));
  WEFT_TRY(loop->query ? weft_loop_list_clusters(loop, &store->clusters[loop->depth]) : WEFT_OK);
  for (weft_type type = 1; type < loop->rights.limit; type++) {
    unsigned outer = weft_rights_on(held, type);
    unsigned own = (inherits ? outer : 0) | by_type[type];
    bool gets = world->state.types.items[type].kind == WEFT_KIND_COMPONENT &&
                (own & WEFT_MAY_READ) && !(own & WEFT_MAY_WRITE) &&
                (!caller->parallel || (outer & WEFT_MAY_GET)) &&
                caller->system->desc.kind != WEFT_SYSTEM_CHUNKED;
    /* Private copies of reduced resources belong to a unit, so only a nested loop can reach them.
     */
    own &= caller->parallel ? ~0U : ~(unsigned)WEFT_MAY_REDUCE;
    by_type[type] = (uint8_t)((own & ~(unsigned)WEFT_MAY_GET) | (gets ? WEFT_MAY_GET : 0));
  }
  return WEFT_OK;
}

/* Keeps the failure of the lowest item. */
static void note_failure(weft_loop *loop, const weft_frame *frame) {
  /* Acquire and release: the usual lock. */
  while (atomic_exchange_explicit(&loop->locked, true, memory_order_acquire)) {
    weft_thread_yield();
  }
  if (!atomic_exchange_explicit(&loop->failed, true, memory_order_relaxed) ||
      frame->context.index < loop->failed_item) {
    const weft_per_thread *per_thread = frame->per_thread;
    loop->failed_item = frame->context.index;
    (void)snprintf(loop->message, sizeof loop->message, "%.1000s%s%.1000s", per_thread->message,
                   per_thread->traceback[0] ? "\n" : "", per_thread->traceback);
  }
  atomic_store_explicit(&loop->locked, false, memory_order_release);
}

/* Runs all items, or with `range` this thread's share. */
static void run_items(weft_loop *loop, weft_frame *frame, const weft_range *range) {
  frame->context.user = loop->context.user;
  frame->context.index_count = loop->context.index_count;
  frame->rights = &loop->rights;
  frame->loop = loop;
  frame->parallel = true;
  frame->pulls = loop->pulls;
  frame->range = range;
  frame->stop = range ? 0 : loop->context.index_count;
  weft_frame_enter(frame);
  int failure = weft_frame_drive(frame, loop->body);
  if (frame->loop_batch) {
    weft_loop_end_item(frame);
    failure = failure ? failure : weft_frame_outcome(frame, 0);
  }
  weft_frame_leave(frame);
  if (failure) {
    note_failure(loop, frame);
  }
}

static void take_part(weft_loop *loop, uint32_t thread, const weft_range *range) {
  const weft_context *caller = &loop->context;
  weft_world *world = caller->world;
  weft_runtime *runtime = world->runtime;
  bool helps = thread != caller->thread_index;
  uint64_t began = helps && runtime->timed ? weft_clock_nanoseconds() : 0;
  weft_frame *frame = &runtime->per_thread[thread].loops->frames[loop->depth];
  weft_frame_init(frame, world, thread);
  frame->context.dt = caller->dt;
  frame->context.amortized_dt = caller->amortized_dt;
  frame->context.tick = caller->tick;
  frame->context.bound = caller->bound;
  frame->context.system = caller->system;
  frame->system = loop->system;
  frame->no_entities = loop->no_entities;
  frame->role = loop->nested ? WEFT_ROLE_NESTED : WEFT_ROLE_ITEM;
  frame->unit_frame = loop->nested ? loop->caller->unit_frame : frame;
  if (loop->query) {
    frame->loop_batch = &runtime->per_thread[thread].loops->batches[loop->depth];
    frame->loop_batch->matcher.matched = frame->loop_batch->matcher.refused = NULL;
  }
  run_items(loop, frame, range);
  if (began) {
    uint64_t now = weft_clock_nanoseconds();
    frame->per_thread->busy += now - began;
    weft_trace_span(world, thread, caller->system, began, now);
  }
}

static bool help(weft_job *job, uint32_t thread) {
  weft_loop *loop = (weft_loop *)job;
  weft_world *world = loop->context.world;
  WEFT_PREFETCH(&loop->range.parts[thread % loop->range.part_count]);
  /* A helper without memory leaves the items to the others; the caller has its store. */
  if (open_store(world, &world->runtime->per_thread[thread])) {
    take_part(loop, thread, &loop->range);
  }
  return true;
}

static weft_status share(weft_loop *loop) {
  const weft_for_each_desc *desc = loop->desc;
  weft_world *world = loop->caller->context.world;
  weft_runtime *runtime = world->runtime;
  uint32_t thread = loop->caller->context.thread_index;
  uint32_t threads = runtime->thread_count;
  uint32_t helpers = 0;
  uint32_t count = loop->context.index_count;
  if (threads > 1 && count >= desc->minimum) {
    loop->range.parts = loop->caller->per_thread->loops->parts;
    helpers = weft_range_open(&loop->range, threads, 0, count,
                              desc->chunk ? desc->chunk : weft_range_grain(count, threads, 0));
  }
  if (helpers == 0) {
    take_part(loop, thread, NULL);
    return WEFT_OK;
  }
  WEFT_TRY(weft_enlist_workers(runtime, thread));
  loop->job.work = help;
  weft_pool_fork_join(&runtime->pool, &loop->job, helpers, thread);
  return WEFT_OK;
}

/* The items are units of their own, and the world is shared while they run. */
static weft_status run_as_units(weft_loop *loop) {
  weft_frame *caller = loop->caller;
  weft_world *world = caller->context.world;
  weft_unit *unit = weft_frame_unit(caller);
  loop->order = (weft_order){unit->order.minor + 1, unit->order.major, true};
  unit->order.minor += loop->context.index_count + UINT64_C(1);
  if (caller->context.thread_index != 0) {
    return share(loop);
  }
  const weft_rights *rights = world->access.rights;
  bool exclusive = !caller->rights;
  world->access.rights = NULL;
  if (exclusive) {
    world->access.mode = WEFT_MODE_SHARED;
  }
  weft_status status = share(loop);
  if (exclusive) {
    world->access.mode = WEFT_MODE_FREE;
  }
  world->access.rights = rights;
  return status;
}

static weft_status conclude(weft_loop *loop) {
  if (!atomic_load_explicit(&loop->failed, memory_order_relaxed)) {
    return WEFT_OK;
  }
  return WEFT_FAIL(WEFT_ERROR_FAULT, "item %u of a for_each failed: %s", loop->failed_item,
                   loop->message);
}

static weft_status depth_after(const weft_frame *caller, uint32_t *depth) {
  *depth = caller && caller->loop ? caller->loop->depth + 1 : 0;
  return *depth < WEFT_MAX_FOR_EACH_DEPTH
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_LIMIT, "for_each loops nest past the limit of %d",
                         WEFT_MAX_FOR_EACH_DEPTH);
}

static void open_loop(weft_loop *loop, weft_frame *caller, const weft_for_each_desc *desc) {
  memset(loop, 0, offsetof(weft_loop, message));
  loop->desc = desc;
  loop->caller = caller;
  loop->body = desc->body;
  loop->pulls = desc->pull;
  loop->query = desc->query;
  if (caller && caller->system) {
    loop->context = caller->context;
    loop->system = caller->system;
    loop->nested = caller->parallel;
    loop->no_entities = caller->system->desc.kind == WEFT_SYSTEM_CHUNKED;
  }
  loop->context.user = desc->user;
  loop->context.index_count = desc->count;
}

/* It shares nothing with the world but its seed, and needs no memory of it. */
static WEFT_NOINLINE weft_status run_detached(weft_world *world, weft_frame *caller,
                                              const weft_for_each_desc *desc) {
  if (desc->query) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "a for_each on a thread that is not the world's has no "
                                        "access to the world, so it cannot have a query");
  }
  weft_loop loop;
  open_loop(&loop, caller, desc);
  WEFT_TRY(depth_after(caller, &loop.depth));
  loop.rights.title = "a for_each";
  weft_per_thread per_thread;
  memset(&per_thread, 0, sizeof per_thread);
  weft_frame frame;
  weft_frame_init(&frame, world, 0);
  frame.per_thread = &per_thread;
  frame.context.batch.columns = per_thread.columns;
  frame.context.system = "for_each";
  frame.role = WEFT_ROLE_DETACHED;
  run_items(&loop, &frame, NULL);
  return conclude(&loop);
}

static weft_status run_loop(weft_frame *caller, const weft_for_each_desc *desc) {
  weft_world *world = caller->context.world;
  if (caller->role == WEFT_ROLE_DETACHED) {
    return run_detached(world, caller, desc);
  }
  weft_loop loop;
  open_loop(&loop, caller, desc);
  WEFT_TRY(depth_after(caller, &loop.depth));
  WEFT_TRY(open_store(world, caller->per_thread) ? derive_rights(&loop) : WEFT_NO_MEMORY());
  if (caller->parallel) {
    take_part(&loop, caller->context.thread_index, NULL);
  } else {
    weft_count_parallel(world->runtime, 1);
    weft_status status = run_as_units(&loop);
    weft_count_parallel(world->runtime, -1);
    WEFT_TRY(status);
  }
  WEFT_TRY(conclude(&loop));
  return weft_is_stopping(world->runtime)
             ? WEFT_FAIL(WEFT_ERROR_CANCELLED,
                         "a for_each was cut short, since the run is stopping")
             : WEFT_OK;
}

weft_status weft_call_for_each(weft_context *context, const weft_for_each_desc *desc) {
  weft_frame *frame = (weft_frame *)context;
  weft_status status = weft_frame_is_current(frame) ? check_desc(desc) : weft_frame_refuse(frame);
  return weft_frame_answer(frame, status == WEFT_OK ? run_loop(frame, desc) : status);
}

static weft_status run_between_runs(weft_world *world, const weft_for_each_desc *desc) {
  WEFT_TRY(weft_require_free(world));
  weft_runtime *runtime = world->runtime;
  weft_system *idle_system = runtime->idle_system;
  weft_frame *frame = &idle_system->scratch.lanes[0].frame;
  bool running = world->access.running;
  world->access.running = true; /* which refuses control calls from the items */
  frame->unit.serial = 0;
  weft_status status = run_loop(frame, desc);
  world->access.running = running;
  return weft_execution_end_call(idle_system, status);
}

weft_status weft_world_for_each(weft_world *world, const weft_for_each_desc *desc) {
  WEFT_TRY(world ? check_desc(desc) : weft_refuse(world));
  weft_runtime *runtime = world->runtime;
  uint32_t thread = weft_is_owner(world) ? 0 : weft_pool_find_thread(&runtime->pool);
  if (thread == 0 && !weft_is_owner(world)) {
    return run_detached(world, NULL, desc);
  }
  weft_frame *caller =
      atomic_load_explicit(&runtime->per_thread[thread].frame, memory_order_relaxed);
  return caller ? run_loop(caller, desc) : run_between_runs(world, desc);
}
