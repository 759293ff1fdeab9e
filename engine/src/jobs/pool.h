/* The worker pool. It knows jobs, and nothing of worlds.
 *
 * A task is a job without `work`: one thread takes it. Any other job is shared: threads attach,
 * claim from it until nothing is left, and detach. The last to detach runs `then`. Nobody waits for
 * a thread that has not attached, so the caller can always finish alone, and a sleeping worker
 * costs it one signal at most.
 *
 * With an executor a worker is no thread, but a number that one of the host's tasks holds from its
 * submission until it finds no more work.
 *
 * Some systems wake a thread on the core of its waker although others are free, and the two then
 * take turns for a whole tick. So a worker that finds itself on the owner's core moves away, and
 * is from then on kept off that core whenever it sleeps. A body may run on any core.
 *
 * The lists and `attached` are guarded by a spin lock, which also orders each job's writes before
 * its `then`. */
#ifndef WEFT_JOBS_POOL_H
#define WEFT_JOBS_POOL_H

#include "memory/memory.h"
#include "platform/float_mode.h"

#include <stdatomic.h>

typedef struct weft_job weft_job;
struct weft_job {
  /* Returns false if it left something unclaimed, which only the owner may do. */
  bool (*work)(weft_job *job, uint32_t thread);
  /* May return a task, or a job that it has just shared, for this thread to go on with. */
  weft_job *(*then)(weft_job *job, uint32_t thread);
  weft_job *next;
  uint32_t attached;
  bool listed;
  atomic_bool joined;
  weft_float_mode float_mode; /* of the thread that offered it; a worker takes it over */
};

typedef struct weft_pool_worker {
  weft_thread thread;
  struct weft_pool *pool;
  _Atomic uintptr_t id;  /* relaxed: a thread only looks for its own */
  atomic_bool is_held;   /* by a task of the executor's; it orders one holder before the next */
  _Atomic uint32_t core; /* where it was last seen awake; relaxed, since it is only a hint */
  bool has_met_owner;    /* on one core */
  bool is_asleep;        /* under the mutex. Meanwhile the owner may change `avoidance` */
  weft_avoidance avoidance;
} weft_pool_worker;

typedef struct weft_pool {
  _Alignas(WEFT_CACHE_LINE) atomic_bool locked;
  weft_job *tasks, *last_task, *shared;

  /* What idle threads poll. A sleeper counts itself and then looks for work; a waker offers work
   * and then looks for sleepers. Both sides are sequentially consistent, so one sees the other. */
  atomic_bool has_work;
  atomic_bool closing;
  _Atomic(weft_job *) owner_tasks; /* a stack */

  _Alignas(WEFT_CACHE_LINE) atomic_uint sleeping_workers;
  atomic_uint sleeping_waiters;
  uint32_t thread_count, started; /* both count the owner */
  uint32_t forks;                 /* weft_fork_count when the workers started */
  bool crowded;                   /* more threads than cores */
  weft_pool_worker *workers;      /* by thread. Of the owner's, only `core` is used */
  weft_executor executor;         /* zeros without one */
  const weft_owner *owner;        /* with an executor */
  weft_mutex mutex;
  weft_condition work_offered, progress_made;
} weft_pool;

/* The pool is zeroed. No thread starts yet. After a failure it must still be destroyed. */
weft_status weft_pool_init(weft_pool *pool, weft_memory *memory, uint32_t thread_count);
/* Before the start: the host's tasks take the place of threads. */
void weft_pool_use_executor(weft_pool *pool, weft_executor executor, const weft_owner *owner);
void weft_pool_destroy(weft_pool *pool, weft_memory *memory);
/* Starts the workers that are not running yet. Only the owner calls it. */
weft_status weft_pool_start(weft_pool *pool);
static inline bool weft_pool_is_running(const weft_pool *pool) {
  return pool->started == pool->thread_count && pool->forks == weft_fork_count();
}
/* The calling worker's index, or 0 if it is none of this pool's. */
uint32_t weft_pool_find_thread(weft_pool *pool);

void weft_pool_submit(weft_pool *pool, weft_job *task);
/* The owner takes these first, in any order. */
void weft_pool_submit_to_owner(weft_pool *pool, weft_job *task);
/* Attaches the caller, and invites as many more threads. */
void weft_pool_share(weft_pool *pool, weft_job *job, uint32_t helpers);
/* Shares a job without `then`. The caller must join it. */
void weft_pool_fork(weft_pool *pool, weft_job *job, uint32_t helpers);
/* Works on a forked job, and waits for those who attached. */
void weft_pool_join(weft_pool *pool, weft_job *job, uint32_t thread);
/* The owner runs `first`, if given, and then any job, until `done` is raised. */
void weft_pool_work_until(weft_pool *pool, weft_job *first, atomic_bool *done);
/* Raises a flag that a thread waits for. The flag may be gone as soon as it is raised. */
void weft_pool_raise(weft_pool *pool, atomic_bool *done);

static inline void weft_pool_fork_join(weft_pool *pool, weft_job *job, uint32_t helpers,
                                       uint32_t thread) {
  weft_pool_fork(pool, job, helpers);
  weft_pool_join(pool, job, thread);
}

static inline bool weft_pool_owner_is_wanted(weft_pool *pool) {
  /* Relaxed: a hint; taking the task synchronises. */
  return atomic_load_explicit(&pool->owner_tasks, memory_order_relaxed) != NULL;
}

#endif
