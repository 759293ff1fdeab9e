#include "jobs/pool.h"

#include "base/error.h"

/* Waking a sleeper takes about as long as this, so a shorter pause is cheaper to spin through. */
enum { SPIN_NANOSECONDS = 100000, SPINS_PER_LOOK = 32, POLITE_AFTER_NANOSECONDS = 20000 };

/* A job heads a struct with what its work needs, which is mostly within this. */
enum { JOB_BYTES = 6 * WEFT_CACHE_LINE };

static void lock(weft_pool *pool) {
  /* Acquire and release: the usual lock. The relaxed load only waits. */
  while (atomic_exchange_explicit(&pool->locked, true, memory_order_acquire)) {
    for (unsigned spins = 0; atomic_load_explicit(&pool->locked, memory_order_relaxed); spins++) {
      if (spins < 128) {
        weft_cpu_relax();
      } else {
        weft_thread_yield();
      }
    }
  }
}

static void unlock(weft_pool *pool) {
  bool has_work = pool->tasks || pool->shared;
  /* Relaxed: only the lock's holder writes it. */
  if (atomic_load_explicit(&pool->has_work, memory_order_relaxed) != has_work) {
    if (has_work) {
      atomic_store(&pool->has_work, true);
    } else {
      atomic_store_explicit(&pool->has_work, false, memory_order_relaxed);
    }
  }
  atomic_store_explicit(&pool->locked, false, memory_order_release);
}

static uint32_t core_of(weft_pool *pool, uint32_t thread) {
  return atomic_load_explicit(&pool->workers[thread].core, memory_order_relaxed);
}

static void set_core(weft_pool *pool, uint32_t thread, uint32_t core) {
  /* Loaded first, so that threads do not fight over the cache line. */
  if (core_of(pool, thread) != core) {
    atomic_store_explicit(&pool->workers[thread].core, core, memory_order_relaxed);
  }
}

static uint32_t note_core(weft_pool *pool, uint32_t thread) {
  uint32_t core = weft_present_core();
  set_core(pool, thread, core);
  return core;
}

/* The owner may have moved since they fell asleep. It holds the mutex. */
static void keep_sleepers_away(weft_pool *pool) {
  uint32_t core = note_core(pool, 0);
  for (uint32_t i = 1; i < pool->thread_count; i++) {
    weft_pool_worker *worker = &pool->workers[i];
    if (worker->is_asleep && worker->has_met_owner) {
      weft_thread_avoid_core(&worker->thread, &worker->avoidance, core);
    }
  }
}

static void submit_tasks(weft_pool *pool, uint32_t count);

static void wake(weft_pool *pool, uint32_t workers) {
  if (WEFT_UNLIKELY(pool->executor.submit != NULL)) {
    submit_tasks(pool, workers);
  }
  unsigned sleeping = workers > 0 ? atomic_load(&pool->sleeping_workers) : 0;
  bool waiters = atomic_load(&pool->sleeping_waiters) > 0;
  if (sleeping == 0 && !waiters) {
    return;
  }
  /* A sleeper holds the mutex from its last look until it waits, so after this it is waiting. */
  weft_mutex_lock(&pool->mutex);
  if (sleeping > 0 && weft_pool_find_thread(pool) == 0) {
    keep_sleepers_away(pool);
  }
  weft_mutex_unlock(&pool->mutex);
  if (sleeping > 0 && workers >= sleeping) {
    weft_condition_broadcast(&pool->work_offered);
  }
  for (uint32_t i = 0; workers < sleeping && i < workers; i++) {
    weft_condition_signal(&pool->work_offered);
  }
  if (waiters) {
    weft_condition_broadcast(&pool->progress_made);
  }
}

/* What ends a thread's wait: the flag and, if it may take them, any work or a task for the
 * owner. */
typedef struct wake_condition {
  atomic_bool *flag;
  bool work, owner_task;
} wake_condition;

static bool is_met(weft_pool *pool, wake_condition what) {
  return atomic_load(what.flag) || (what.work && atomic_load(&pool->has_work)) ||
         (what.owner_task && atomic_load(&pool->owner_tasks));
}

/* Whether another of the pool's threads may be waiting for this one's core. An owner that has
 * slept may be about to wake on any. */
static bool may_share_core(weft_pool *pool, uint32_t thread) {
  uint32_t core = note_core(pool, thread);
  for (uint32_t i = 0; i < pool->thread_count; i++) {
    if (i != thread && core_of(pool, i) == core) {
      return true;
    }
  }
  return core_of(pool, 0) == WEFT_NO_CORE;
}

static bool spin_for(weft_pool *pool, uint32_t thread, wake_condition what) {
  uint64_t start = 0;
  for (;;) {
    for (int i = 0; i < SPINS_PER_LOOK; i++) {
      if (is_met(pool, what)) {
        return true;
      }
      weft_cpu_relax();
    }
    uint64_t now = weft_clock_nanoseconds();
    start = start ? start : now;
    if (now - start > SPIN_NANOSECONDS) {
      return false;
    }
    /* Without need it does not yield, since another program may then keep the core for
     * milliseconds, in which no wake-up can get it back. */
    if (pool->crowded || (now - start > POLITE_AFTER_NANOSECONDS && may_share_core(pool, thread))) {
      weft_thread_yield();
    }
  }
}

/* The caller holds the mutex. */
static void sleep_until(weft_pool *pool, uint32_t thread, wake_condition what,
                        atomic_uint *sleepers, weft_condition *signal) {
  set_core(pool, thread, WEFT_NO_CORE);
  atomic_fetch_add(sleepers, 1);
  while (!is_met(pool, what)) {
    weft_condition_wait(signal, &pool->mutex);
  }
  atomic_fetch_sub(sleepers, 1);
  note_core(pool, thread);
}

static void wait_for(weft_pool *pool, uint32_t thread, wake_condition what) {
  if (!spin_for(pool, thread, what)) {
    weft_mutex_lock(&pool->mutex);
    sleep_until(pool, thread, what, &pool->sleeping_waiters, &pool->progress_made);
    weft_mutex_unlock(&pool->mutex);
  }
}

static void wait_for_work(weft_pool *pool, uint32_t thread) {
  wake_condition what = {&pool->closing, true, false};
  if (spin_for(pool, thread, what)) {
    return;
  }
  weft_pool_worker *worker = &pool->workers[thread];
  if (worker->has_met_owner) {
    weft_thread_avoid_core(NULL, &worker->avoidance, core_of(pool, 0));
  }
  weft_mutex_lock(&pool->mutex);
  worker->is_asleep = true;
  sleep_until(pool, thread, what, &pool->sleeping_workers, &pool->work_offered);
  worker->is_asleep = false;
  weft_mutex_unlock(&pool->mutex);
}

/* For a worker that is about to look for work. Afterwards it may run on any of its cores. */
static void leave_owners_core(weft_pool *pool, uint32_t thread) {
  weft_pool_worker *worker = &pool->workers[thread];
  uint32_t core = note_core(pool, thread);
  if (core == core_of(pool, 0) && core != WEFT_NO_CORE && !pool->crowded) {
    worker->has_met_owner = true;
    weft_thread_avoid_core(NULL, &worker->avoidance, core);
  }
  if (worker->avoidance.core != WEFT_NO_CORE) {
    weft_thread_avoid_core(NULL, &worker->avoidance, WEFT_NO_CORE);
  }
}

/* Tasks come first: they start systems, which makes more work. */
static weft_job *take(weft_pool *pool) {
  lock(pool);
  weft_job *job = pool->tasks;
  if (job) {
    pool->tasks = job->next;
  } else if (pool->shared) {
    job = pool->shared;
    weft_prefetch_bytes(job, JOB_BYTES);
    job->attached++;
  }
  unlock(pool);
  return job;
}

/* Returns whether this thread was the last in a job with nothing left. */
static bool work_on(weft_pool *pool, weft_job *job, uint32_t thread) {
  bool exhausted = job->work(job, thread);
  lock(pool);
  WEFT_ASSERT(job->attached > 0 && (exhausted || thread == 0));
  if (exhausted && job->listed) {
    weft_job **link = &pool->shared;
    while (*link != job) {
      link = &(*link)->next;
    }
    *link = job->next;
    job->listed = false;
  }
  bool last = --job->attached == 0 && !job->listed;
  unlock(pool);
  return last;
}

static void run(weft_pool *pool, weft_job *job, uint32_t thread) {
  note_core(pool, thread);
  while (job && (!job->work || work_on(pool, job, thread))) {
    if (!job->then) {
      weft_pool_raise(pool, &job->joined);
      return;
    }
    job = job->then(job, thread);
  }
}

/* Returns whether there was a job. */
static bool help(weft_pool *pool, uint32_t thread) {
  weft_job *job = take(pool);
  if (job) {
    weft_adopt_float_mode(job->float_mode);
    run(pool, job, thread);
  }
  return job != NULL;
}

static void worker_main(void *argument) {
  weft_pool_worker *worker = argument;
  weft_pool *pool = worker->pool;
  uint32_t thread = (uint32_t)(worker - pool->workers);
  atomic_store_explicit(&worker->id, weft_thread_id(), memory_order_relaxed);
  while (!atomic_load(&pool->closing)) {
    leave_owners_core(pool, thread);
    help(pool, thread);
    wait_for_work(pool, thread);
  }
}

/* An executor may run a task inside `submit`, or inside a body that waits for the host's own jobs.
 * That thread has a number already, and goes on with the work under that. */
static void task_main(void *argument) {
  weft_pool_worker *worker = argument;
  weft_pool *pool = worker->pool;
  uint32_t thread = (uint32_t)(worker - pool->workers);
  if (weft_owner_is_caller(pool->owner) || weft_pool_find_thread(pool) != 0) {
    atomic_store(&worker->is_held, false);
    return;
  }
  weft_float_mode hosts_mode = weft_get_float_mode();
  /* As with a sleeper: it lets go and then looks for work, which was offered before the look for a
   * free worker. */
  do {
    atomic_store_explicit(&worker->id, weft_thread_id(), memory_order_relaxed);
    while (help(pool, thread)) {
    }
    atomic_store_explicit(&worker->id, 0, memory_order_relaxed);
    set_core(pool, thread, WEFT_NO_CORE);
    atomic_store(&worker->is_held, false);
  } while (atomic_load(&pool->has_work) && !atomic_exchange(&worker->is_held, true));
  weft_adopt_float_mode(hosts_mode);
}

static void submit_tasks(weft_pool *pool, uint32_t count) {
  for (uint32_t i = 1; i < pool->started && count > 0; i++) {
    weft_pool_worker *worker = &pool->workers[i];
    if (atomic_load(&worker->is_held) || atomic_exchange(&worker->is_held, true)) {
      continue;
    }
    if (!pool->executor.submit(pool->executor.user, task_main, worker)) {
      atomic_store(&worker->is_held, false);
      return;
    }
    count--;
  }
}

/* Leaves a pool with no work and no worker, whatever state its locks were in. */
static void start_afresh(weft_pool *pool) {
  *pool = (weft_pool){.thread_count = pool->thread_count,
                      .started = 1,
                      .forks = weft_fork_count(),
                      .crowded = pool->crowded,
                      .workers = pool->workers,
                      .executor = pool->executor,
                      .owner = pool->owner};
  weft_mutex_init(&pool->mutex);
  weft_condition_init(&pool->work_offered);
  weft_condition_init(&pool->progress_made);
  if (pool->workers) {
    memset(pool->workers, 0, pool->thread_count * sizeof *pool->workers);
  }
}

/* A forked child has the workers' structs and the locks that they held, but not their threads. */
static void forget_parents_workers(weft_pool *pool) {
  if (pool->forks != weft_fork_count()) {
    start_afresh(pool);
  }
}

weft_status weft_pool_init(weft_pool *pool, weft_memory *memory, uint32_t thread_count) {
  pool->thread_count = thread_count;
  pool->workers = weft_allocate_aligned(memory, thread_count * sizeof *pool->workers, 0);
  pool->crowded = thread_count > 1 && thread_count > weft_usable_cores();
  start_afresh(pool);
  return pool->workers ? WEFT_OK : WEFT_NO_MEMORY();
}

void weft_pool_use_executor(weft_pool *pool, weft_executor executor, const weft_owner *owner) {
  pool->executor = executor;
  pool->owner = owner;
}

static void end_workers(weft_pool *pool) {
  if (pool->executor.submit) {
    pool->executor.wait(pool->executor.user);
    return;
  }
  atomic_store(&pool->closing, true);
  wake(pool, pool->thread_count);
  for (uint32_t i = 1; i < pool->started; i++) {
    weft_thread_join(&pool->workers[i].thread);
  }
}

void weft_pool_destroy(weft_pool *pool, weft_memory *memory) {
  forget_parents_workers(pool);
  if (pool->started > 1) {
    end_workers(pool);
  }
  weft_release_aligned(memory, pool->workers);
  weft_condition_destroy(&pool->progress_made);
  weft_condition_destroy(&pool->work_offered);
  weft_mutex_destroy(&pool->mutex);
}

weft_status weft_pool_start(weft_pool *pool) {
  forget_parents_workers(pool);
  for (; pool->started < pool->thread_count; pool->started++) {
    weft_pool_worker *worker = &pool->workers[pool->started];
    worker->pool = pool;
    if (pool->executor.submit) {
      continue;
    }
    size_t stack_size = weft_worker_stack_size(pool->thread_count - 1);
    WEFT_TRY(weft_thread_start(&worker->thread, pool->started, stack_size, worker_main, worker));
  }
  return WEFT_OK;
}

uint32_t weft_pool_find_thread(weft_pool *pool) {
  for (uint32_t i = 1; i < pool->thread_count; i++) {
    if (atomic_load_explicit(&pool->workers[i].id, memory_order_relaxed) == weft_thread_id()) {
      return i;
    }
  }
  return 0;
}

void weft_pool_submit(weft_pool *pool, weft_job *task) {
  task->next = NULL;
  task->float_mode = weft_get_float_mode();
  lock(pool);
  *(pool->tasks ? &pool->last_task->next : &pool->tasks) = task;
  pool->last_task = task;
  unlock(pool);
  wake(pool, 1);
}

void weft_pool_submit_to_owner(weft_pool *pool, weft_job *task) {
  /* Relaxed: the exchange checks it. */
  task->next = atomic_load_explicit(&pool->owner_tasks, memory_order_relaxed);
  while (!atomic_compare_exchange_weak(&pool->owner_tasks, &task->next, task)) {
  }
  wake(pool, 0);
}

/* No other thread takes any, so the head that it sees stays in the list. */
static weft_job *take_for_owner(weft_pool *pool) {
  weft_job *task = atomic_load(&pool->owner_tasks);
  while (task && !atomic_compare_exchange_weak(&pool->owner_tasks, &task, task->next)) {
  }
  return task;
}

void weft_pool_share(weft_pool *pool, weft_job *job, uint32_t helpers) {
  job->next = NULL;
  job->attached = 1;
  job->listed = true;
  job->float_mode = weft_get_float_mode();
  lock(pool);
  weft_job **link = &pool->shared;
  while (*link) {
    link = &(*link)->next;
  }
  *link = job;
  unlock(pool);
  wake(pool, helpers);
}

void weft_pool_fork(weft_pool *pool, weft_job *job, uint32_t helpers) {
  job->then = NULL;
  atomic_store_explicit(&job->joined, false, memory_order_relaxed); /* sharing publishes it */
  weft_pool_share(pool, job, helpers);
}

void weft_pool_join(weft_pool *pool, weft_job *job, uint32_t thread) {
  note_core(pool, thread);
  if (!work_on(pool, job, thread)) {
    wait_for(pool, thread, (wake_condition){&job->joined, false, false});
  }
}

void weft_pool_work_until(weft_pool *pool, weft_job *first, atomic_bool *done) {
  run(pool, first, 0);
  for (;;) {
    wait_for(pool, 0, (wake_condition){done, true, true});
    if (atomic_load(done)) {
      return;
    }
    weft_job *task = take_for_owner(pool);
    run(pool, task ? task : take(pool), 0);
  }
}

void weft_pool_raise(weft_pool *pool, atomic_bool *done) {
  atomic_store(done, true);
  wake(pool, 0);
}
