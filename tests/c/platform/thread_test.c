#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/platform.h"

#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef WEFT_NO_THREADS

static void set_flag(void *flag) {
  *(bool *)flag = true;
}

static void no_thread_starts(void **state) {
  (void)state;
  weft_thread thread;
  bool ran = false;
  assert_int_equal(weft_thread_start(&thread, 1, weft_worker_stack_size(1), set_flag, &ran),
                   WEFT_ERROR_PLATFORM);
  assert_non_null(strstr(weft_last_error(), "without threads"));
  assert_false(ran);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_thread_starts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

#ifdef __linux__
#include <pthread.h>
#include <signal.h>
#endif

enum { THREADS = 4, INCREMENTS = 20000 };

typedef struct meeting {
  weft_mutex mutex;
  weft_condition arrived;
  weft_condition released;
  uint32_t count;
  bool open;
  uintptr_t ids[THREADS];
  weft_thread threads[THREADS];
} meeting;

static void begin_meeting(meeting *shared, void (*entry)(void *)) {
  *shared = (meeting){0};
  weft_mutex_init(&shared->mutex);
  weft_condition_init(&shared->arrived);
  weft_condition_init(&shared->released);
  for (uint32_t i = 0; i < THREADS; i++) {
    assert_int_equal(
        weft_thread_start(&shared->threads[i], i + 1, weft_worker_stack_size(1), entry, shared),
        WEFT_OK);
  }
}

static void end_meeting(meeting *shared) {
  for (uint32_t i = 0; i < THREADS; i++) {
    weft_thread_join(&shared->threads[i]);
  }
  weft_condition_destroy(&shared->released);
  weft_condition_destroy(&shared->arrived);
  weft_mutex_destroy(&shared->mutex);
}

static void run_worker(uint32_t index, void (*entry)(void *), void *argument) {
  weft_thread thread;
  assert_int_equal(weft_thread_start(&thread, index, weft_worker_stack_size(1), entry, argument),
                   WEFT_OK);
  weft_thread_join(&thread);
}

static void increment(void *argument) {
  meeting *shared = argument;
  for (int i = 0; i < INCREMENTS; i++) {
    weft_mutex_lock(&shared->mutex);
    uint32_t seen = shared->count;
    if (i % 1000 == 0) {
      weft_thread_yield();
    }
    shared->count = seen + 1;
    weft_mutex_unlock(&shared->mutex);
  }
}

static void a_mutex_loses_no_update(void **state) {
  (void)state;
  meeting shared;
  begin_meeting(&shared, increment);
  end_meeting(&shared);
  assert_int_equal(shared.count, THREADS * INCREMENTS);
}

static void arrive_and_wait(void *argument) {
  meeting *shared = argument;
  weft_mutex_lock(&shared->mutex);
  shared->ids[shared->count++] = weft_thread_id();
  weft_condition_signal(&shared->arrived);
  while (!shared->open) {
    weft_condition_wait(&shared->released, &shared->mutex);
  }
  weft_mutex_unlock(&shared->mutex);
}

static void threads_that_wait_together_have_distinct_ids(void **state) {
  (void)state;
  meeting shared;
  begin_meeting(&shared, arrive_and_wait);
  weft_mutex_lock(&shared.mutex);
  while (shared.count < THREADS) {
    weft_condition_wait(&shared.arrived, &shared.mutex);
  }
  shared.open = true;
  weft_condition_broadcast(&shared.released);
  weft_mutex_unlock(&shared.mutex);
  end_meeting(&shared);

  for (int i = 0; i < THREADS; i++) {
    assert_int_not_equal(shared.ids[i], 0);
    assert_int_not_equal(shared.ids[i], weft_thread_id());
    for (int j = 0; j < i; j++) {
      assert_int_not_equal(shared.ids[i], shared.ids[j]);
    }
  }
}

enum { PAGE = 4096, DEEP_PAGES = 48 * 256 };

static void use_a_deep_stack(void *pages_seen) {
  volatile char pages[DEEP_PAGES][PAGE];
  for (int i = DEEP_PAGES - 1; i >= 0; i--) {
    pages[i][0] = 1;
    *(int *)pages_seen += pages[i][0];
  }
}

static void a_worker_can_use_48_megabytes_of_stack(void **state) {
  (void)state;
  int pages_seen = 0;
  run_worker(1, use_a_deep_stack, &pages_seen);
  assert_int_equal(pages_seen, DEEP_PAGES);
}

#ifdef __linux__

static void read_name(void *name) {
  pthread_getname_np(pthread_self(), name, 16);
}

static void a_worker_is_named_by_its_index(void **state) {
  (void)state;
  char name[16] = "";
  run_worker(12, read_name, name);
  assert_string_equal(name, "weft-12");
}

static void read_mask(void *mask) {
  pthread_sigmask(SIG_SETMASK, NULL, mask);
}

static void interrupts_are_left_to_the_host_but_faults_are_not(void **state) {
  (void)state;
  sigset_t before;
  sigset_t worker;
  sigset_t after;
  read_mask(&before);
  run_worker(1, read_mask, &worker);
  read_mask(&after);
  assert_true(sigismember(&worker, SIGINT));
  assert_true(sigismember(&worker, SIGTERM));
  assert_false(sigismember(&worker, SIGSEGV));
  assert_int_equal(sigismember(&after, SIGINT), sigismember(&before, SIGINT));
}

#endif

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mutex_loses_no_update),
      cmocka_unit_test(threads_that_wait_together_have_distinct_ids),
      cmocka_unit_test(a_worker_can_use_48_megabytes_of_stack),
#ifdef __linux__
      cmocka_unit_test(a_worker_is_named_by_its_index),
      cmocka_unit_test(interrupts_are_left_to_the_host_but_faults_are_not),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
