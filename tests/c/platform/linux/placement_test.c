/* Keeping sleeping workers off the owner's core. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>

#include "support/test.h"

#include "platform/platform.h"

enum { MOST_THREADS = 16 };

static cpu_set_t all;
static size_t first, second; /* two of those */

/* An earlier test may have failed while this thread was pinned. */
static void need_two_cores(void) {
  if (CPU_COUNT(&all) == 0) {
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  }
  assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
  if (weft_usable_cores() < 2) {
    skip();
  }
  for (first = 0; !CPU_ISSET(first, &all); first++) {
  }
  for (second = first + 1; !CPU_ISSET(second, &all); second++) {
  }
}

static cpu_set_t only(size_t core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  return cores;
}

static cpu_set_t all_but(size_t core) {
  cpu_set_t cores = all;
  CPU_CLR(core, &cores);
  return cores;
}

static void allow(pthread_t thread, cpu_set_t cores) {
  assert_int_equal(pthread_setaffinity_np(thread, sizeof cores, &cores), 0);
}

static bool has_cores(pthread_t thread, cpu_set_t wanted) {
  cpu_set_t cores;
  return pthread_getaffinity_np(thread, sizeof cores, &cores) == 0 && CPU_EQUAL(&cores, &wanted);
}

TEST(a_thread_avoids_one_core_at_a_time_and_gets_it_back) {
  need_two_cores();
  weft_avoidance avoidance = {0};
  weft_thread_avoid_core(NULL, &avoidance, (uint32_t)first + 1);
  assert_true(has_cores(pthread_self(), all_but(first)));
  assert_int_not_equal(weft_present_core(), first + 1);
  weft_thread_avoid_core(NULL, &avoidance, (uint32_t)second + 1);
  assert_true(has_cores(pthread_self(), all_but(second)));
  weft_thread_avoid_core(NULL, &avoidance, WEFT_NO_CORE);
  assert_true(has_cores(pthread_self(), all));
}

TEST(avoiding_a_core_keeps_what_the_host_has_set) {
  need_two_cores();
  weft_avoidance avoidance = {0};
  weft_thread_avoid_core(NULL, &avoidance, (uint32_t)second + 1);
  allow(pthread_self(), only(second));
  const size_t requests[] = {WEFT_NO_CORE, second + 1, first + 1, WEFT_NO_CORE};
  for (size_t i = 0; i < COUNT_OF(requests); i++) {
    weft_thread_avoid_core(NULL, &avoidance, (uint32_t)requests[i]);
    assert_true(has_cores(pthread_self(), only(second)));
  }
  assert_int_equal(weft_present_core(), second + 1);
}

static pthread_t threads[MOST_THREADS];
static bool had_all_cores[MOST_THREADS];

static int look_around(weft_context *context) {
  threads[context->thread_index] = pthread_self();
  had_all_cores[context->thread_index] = has_cores(pthread_self(), all);
  return meet_all_threads(context);
}

static void occupy_all_threads(void) {
  latch gate = 0;
  weft_for_each_desc desc = {weft_world_thread_count(world), look_around, &gate, .chunk = 1};
  assert_ok(weft_world_for_each(world, &desc));
}

static bool workers_avoid(void *core) {
  bool avoid = true;
  for (uint32_t i = 1; i < weft_world_thread_count(world); i++) {
    avoid &= has_cores(threads[i], all_but(*(size_t *)core));
  }
  return avoid;
}

TEST(workers_that_met_the_owner_sleep_off_its_core_and_work_on_any) {
  need_two_cores();
  uint32_t count = weft_usable_cores() < MOST_THREADS ? weft_usable_cores() : MOST_THREADS;
  use_threads((int32_t)count);
  occupy_all_threads();
  for (uint32_t i = 0; i < count; i++) {
    allow(threads[i], only(first));
  }
  /* After the first, the workers know where the owner is. */
  occupy_all_threads();
  occupy_all_threads();
  for (uint32_t i = 1; i < count; i++) {
    allow(threads[i], all);
  }
  for (int round = 0; round < 4; round++) {
    size_t core = round % 2 ? first : second;
    allow(pthread_self(), only(core));
    occupy_all_threads();
    for (uint32_t i = 1; round > 0 && i < count; i++) {
      assert_true(had_all_cores[i]);
    }
    await_condition(workers_avoid, &core);
  }
}

int main(void) {
  return run_all_tests();
}
