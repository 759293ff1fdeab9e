/* What a world needs to run systems: the pool, each thread's state, and the present run. */
#ifndef WEFT_RUNTIME_RUNTIME_H
#define WEFT_RUNTIME_RUNTIME_H

#include "jobs/pool.h"
#include "jobs/range.h"
#include "query/query.h"

typedef struct weft_frame weft_frame;
typedef struct weft_system weft_system;

enum { WEFT_TRACEBACK_SIZE = 8192 };

typedef struct weft_span {
  const char *name;
  uint64_t begin, end;
} weft_span;

/* What one thread needs to run bodies. Only that thread writes it during a run. */
typedef struct weft_per_thread {
  /* The context that may be used now. Stored with release and loaded with acquire by
   * weft_world_running; the thread's own checks are relaxed. */
  _Alignas(WEFT_CACHE_LINE) _Atomic(weft_frame *) frame;
  _Atomic uintptr_t thread;      /* its id; relaxed, since each thread compares it with its own */
  weft_bytes watches;            /* the log of storage/changes.h */
  void *columns[WEFT_MAX_TERMS]; /* of the present batch */
  weft_scratch joined;           /* the copied rows of a batch of several clusters */
  struct weft_loop_store *loops; /* made at its first for_each */
  uint64_t busy;                 /* nanoseconds, in this tick if it is timed */
  WEFT_ARRAY(weft_span) spans;
  bool lost_spans;
  char message[WEFT_MESSAGE_SIZE]; /* of the failing body */
  char traceback[WEFT_TRACEBACK_SIZE];
} weft_per_thread;

/* What weft_world_assist shares. */
typedef struct weft_assist {
  weft_job job;
  weft_assist_fn task;
  void *user;
  uint32_t count; /* 0 once it has ended */
  uint32_t forks; /* weft_fork_count when it began */
  _Atomic uint32_t next;
} weft_assist;

typedef struct weft_runtime {
  /* Read by every thread between units, and hardly ever written. Relaxed: the join orders what
   * stopping bodies wrote. */
  atomic_bool stopping;
  const _Atomic int32_t *token; /* never NULL */
  weft_schedule *running;
  bool timed, tracing, share_always;
  uint32_t thread_count;
  weft_per_thread *per_thread;
  weft_cluster *no_cluster; /* the empty batch of a colour without cells */

  const weft_context_calls *calls; /* the table that every context points to */
  weft_pool pool;
  _Alignas(WEFT_CACHE_LINE) atomic_uint unfinished; /* systems of the present step */
  atomic_bool step_done;
  atomic_bool has_commands; /* relaxed: the owner reads it after the step */

  _Alignas(WEFT_CACHE_LINE) weft_part *parts; /* of the range that a rebin is shared through */
  WEFT_ARRAY(weft_schedule *) schedules;
  weft_system *idle_system; /* has the effects, count and cursors of for_each between runs */

  _Atomic int32_t no_token; /* what `token` points to in a run without one */
  bool has_switches;        /* some system has a switch that waits for the end of the run */
  weft_printer trace;
  uint64_t trace_start;
  weft_assist assist;
} weft_runtime;

static inline bool weft_is_stopping(weft_runtime *runtime) {
  return (int)atomic_load_explicit(&runtime->stopping, memory_order_relaxed) |
         (atomic_load_explicit(runtime->token, memory_order_relaxed) != 0);
}

/* Makes sure that the workers run, before `thread` offers them work. */
static inline weft_status weft_enlist_workers(weft_runtime *runtime, uint32_t thread) {
  return thread != 0 || weft_pool_is_running(&runtime->pool) ? WEFT_OK
                                                             : weft_pool_start(&runtime->pool);
}

/* Drops the items that no thread has begun, and waits for the others. */
void weft_assist_end(weft_runtime *runtime);

#endif
