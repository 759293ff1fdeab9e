#include "support/executor.h"

#include "support/check.h"
#include "support/latch.h"

static executor_kind present_kind;
static atomic_uint submitted, finished;

uint32_t tasks_submitted(void) {
  return submitted;
}

uint32_t tasks_finished(void) {
  return finished;
}

#ifdef WEFT_NO_THREADS

static bool submit(void *user, weft_work_fn work, void *task) {
  (void)user, (void)work, (void)task;
  return expect(!"a world with one thread has no tasks");
}

static void wait_for_tasks(void *user) {
  (void)user;
}

#else

#include <pthread.h>

enum { MOST_THREADS = 16 };

typedef struct queued_task {
  weft_work_fn work;
  void *task;
} queued_task;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t threads[MOST_THREADS];
static queued_task stack[WEFT_MAX_THREADS];
static uint32_t thread_count, queued, offers;
static bool is_ending;

static void run_task(queued_task next) {
  next.work(next.task);
  /* Relaxed, so that the count hides no race. */
  atomic_fetch_add_explicit(&finished, 1, memory_order_relaxed);
}

static void *serve(void *argument) {
  pthread_mutex_lock(&mutex);
  while (queued > 0 || !is_ending) {
    if (queued == 0) {
      pthread_cond_wait(&changed, &mutex);
      continue;
    }
    queued_task next = stack[--queued];
    uint32_t delay = present_kind == EXECUTOR_LATE ? offers % 4 : 0;
    pthread_mutex_unlock(&mutex);
    linger(delay);
    run_task(next);
    pthread_mutex_lock(&mutex);
  }
  pthread_mutex_unlock(&mutex);
  return argument;
}

static bool submit(void *user, weft_work_fn work, void *task) {
  (void)user;
  if (present_kind == EXECUTOR_INLINE) {
    submitted++;
    run_task((queued_task){work, task});
    return true;
  }
  uint32_t wanted = present_kind == EXECUTOR_AT_THE_END   ? 0
                    : present_kind == EXECUTOR_ONE_THREAD ? 1
                                                          : MOST_THREADS;
  pthread_mutex_lock(&mutex);
  bool accepts = offers++ % 3 == 0 || present_kind != EXECUTOR_FULL;
  if (accepts && expect(queued < COUNT_OF(stack))) {
    submitted++;
    stack[queued++] = (queued_task){work, task};
    if (thread_count < wanted && !is_ending) {
      expect(pthread_create(&threads[thread_count++], NULL, serve, NULL) == 0);
    }
    pthread_cond_signal(&changed);
  }
  pthread_mutex_unlock(&mutex);
  return accepts;
}

static void wait_for_tasks(void *user) {
  pthread_mutex_lock(&mutex);
  is_ending = true;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&mutex);
  serve(user);
  while (thread_count > 0) {
    pthread_join(threads[--thread_count], NULL);
  }
  is_ending = false;
}

#endif

weft_executor test_executor(executor_kind kind) {
  present_kind = kind;
  submitted = finished = 0;
  return (weft_executor){submit, wait_for_tasks, NULL};
}
