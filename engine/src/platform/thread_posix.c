/* The thread layer on POSIX threads. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/platform.h"

#if !defined(_WIN32) && !defined(WEFT_NO_THREADS)

#include "base/error.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(weft_mutex), "weft_mutex is too small");
_Static_assert(sizeof(pthread_cond_t) <= sizeof(weft_condition), "weft_condition is too small");
_Static_assert(sizeof(pthread_t) <= sizeof((weft_thread *)0)->storage, "weft_thread is too small");

static pthread_mutex_t *native_mutex(weft_mutex *mutex) {
  return (pthread_mutex_t *)(void *)mutex->storage;
}

static pthread_cond_t *native_condition(weft_condition *condition) {
  return (pthread_cond_t *)(void *)condition->storage;
}

static pthread_t *native_thread(weft_thread *thread) {
  return (pthread_t *)(void *)thread->storage;
}

/* The static initialisers cannot fail, unlike the functions. */
void weft_mutex_init(weft_mutex *mutex) {
  *native_mutex(mutex) = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void weft_mutex_destroy(weft_mutex *mutex) {
  pthread_mutex_destroy(native_mutex(mutex));
}

void weft_mutex_lock(weft_mutex *mutex) {
  pthread_mutex_lock(native_mutex(mutex));
}

void weft_mutex_unlock(weft_mutex *mutex) {
  pthread_mutex_unlock(native_mutex(mutex));
}

void weft_condition_init(weft_condition *condition) {
  *native_condition(condition) = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

void weft_condition_destroy(weft_condition *condition) {
  pthread_cond_destroy(native_condition(condition));
}

void weft_condition_wait(weft_condition *condition, weft_mutex *mutex) {
  pthread_cond_wait(native_condition(condition), native_mutex(mutex));
}

void weft_condition_signal(weft_condition *condition) {
  pthread_cond_signal(native_condition(condition));
}

void weft_condition_broadcast(weft_condition *condition) {
  pthread_cond_broadcast(native_condition(condition));
}

static void *thread_main(void *argument) {
  weft_thread *thread = argument;
  char name[16];
  snprintf(name, sizeof name, "weft-%u", (unsigned)thread->index);
#if defined(__linux__)
  pthread_setname_np(pthread_self(), name);
#elif defined(__APPLE__)
  pthread_setname_np(name);
#endif
  thread->entry(thread->argument);
  return NULL;
}

/* A thread inherits its creator's mask, so blocking around the creation leaves no moment in which
 * a signal could reach the worker. Faults stay open, or the host's crash handler would not run, and
 * so does the profiling timer. */
static int create_with_signals_blocked(weft_thread *thread, const pthread_attr_t *attributes) {
  static const int left_open[] = {SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
                                  SIGTRAP, SIGABRT, SIGSYS, SIGPROF};
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof left_open / sizeof left_open[0]; i++) {
    sigdelset(&blocked, left_open[i]);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  int error = pthread_create(native_thread(thread), attributes, thread_main, thread);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return error;
}

/* Only a child writes it, while that has one thread. */
static uint32_t forks;

static void count_fork(void) {
  forks++;
}

static void start_counting_forks(void) {
  pthread_atfork(NULL, NULL, count_fork);
}

weft_status weft_thread_start(weft_thread *thread, uint32_t index, size_t stack_size,
                              void (*entry)(void *), void *argument) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_counting_forks);
  thread->entry = entry;
  thread->argument = argument;
  thread->index = index;

  pthread_attr_t attributes;
  int error = pthread_attr_init(&attributes);
  if (error == 0) {
    error = pthread_attr_setstacksize(&attributes, stack_size);
    if (error == 0) {
      error = create_with_signals_blocked(thread, &attributes);
    }
    pthread_attr_destroy(&attributes);
  }
  if (error == EAGAIN || error == ENOMEM) {
    return WEFT_FAIL(WEFT_ERROR_PLATFORM,
                     "cannot start worker %u: the process is out of threads or address space; "
                     "ask for fewer threads",
                     (unsigned)index);
  }
  if (error != 0) {
    return WEFT_FAIL(WEFT_ERROR_PLATFORM, "cannot start worker %u: system error %d",
                     (unsigned)index, error);
  }
  return WEFT_OK;
}

void weft_thread_join(weft_thread *thread) {
  pthread_join(*native_thread(thread), NULL);
}

void weft_thread_yield(void) {
  sched_yield();
}

uint32_t weft_fork_count(void) {
  return forks;
}

#endif
