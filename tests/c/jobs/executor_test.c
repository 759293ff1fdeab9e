#include "support/test.h"

#include "support/executor.h"

#include <fenv.h>

static latch meeting;
static atomic_uint calls, threads_seen;

static void use_executor(executor_kind kind, int32_t threads) {
  need_threads(2);
  close_fixture();
  open_fixture((weft_world_desc){threads, true, .executor = test_executor(kind)});
  meeting = calls = threads_seen = 0;
}

static int count_call(weft_context *context) {
  calls++;
  threads_seen |= 1U << context->thread_index;
  return 0;
}

static int meet_the_others(weft_context *context) {
  latch_meet(&meeting, 4);
  return count_call(context);
}

TEST(bodies_run_at_once_on_the_hosts_threads_each_under_its_own_index) {
  use_executor(EXECUTOR_THREADS, 4);
  ADD_CHUNKED(.name = "meet", .chunks = 4, .body = meet_the_others);
  for (int tick = 0; tick < 20; tick++) {
    meeting = threads_seen = 0;
    RUN(1);
    assert_int_equal(threads_seen, 15);
  }
  assert_true(tasks_submitted() >= 3);
}

TEST(a_run_needs_no_task_to_begin_and_closing_waits_for_all) {
  use_executor(EXECUTOR_AT_THE_END, 8);
  ADD_CHUNKED(.name = "count", .chunks = 64, .body = count_call);
  RUN(10);
  assert_int_equal(calls, 640);
  assert_int_equal(tasks_submitted(), 7);
  assert_int_equal(tasks_finished(), 0);
  use_threads(1);
  assert_int_equal(tasks_finished(), 7);
}

TEST(a_task_on_the_owners_thread_leaves_the_work_to_the_owner) {
  use_executor(EXECUTOR_INLINE, 4);
  ADD_CHUNKED(.name = "count", .chunks = 64, .body = count_call);
  RUN(2);
  assert_int_equal(calls, 128);
  assert_int_equal(threads_seen, 1);
  assert_true(tasks_finished() > 0);
}

static int fail_on_a_task(weft_context *context) {
  latch_meet(&meeting, 2);
  return context->thread_index != 0 ? weft_context_fail(context, "no fuel", NULL) : 0;
}

TEST(a_failure_in_a_task_faults_the_run) {
  use_executor(EXECUTOR_ONE_THREAD, 2);
  ADD_CHUNKED(.name = "burn", .chunks = 2, .body = fail_on_a_task);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "no fuel");
}

#if defined(FE_UPWARD) && (defined(__x86_64__) || defined(__aarch64__))
static atomic_uint rounded_up, hosts_rounding;

static int note_rounding(weft_context *context) {
  volatile double one = 1, tiny = 1e-30;
  volatile long double wide_one = 1, wide_tiny = 1e-60L;
  rounded_up += one + tiny > one && wide_one + wide_tiny > wide_one;
  return meet_the_others(context);
}

static int look_at_rounding(void) {
  meeting = rounded_up = 0;
  RUN(1);
  return (int)rounded_up;
}

static void follow_the_owners_rounding(void) {
  ADD_CHUNKED(.name = "round", .chunks = 4, .body = note_rounding);
  assert_int_equal(look_at_rounding(), 0);
  fesetround(FE_UPWARD);
  int upward = look_at_rounding();
  fesetround(FE_TONEAREST);
  assert_int_equal(upward, 4);
  assert_int_equal(look_at_rounding(), 0);
}

TEST(workers_round_as_the_owner_does_at_the_time) {
  need_threads(2);
  use_threads(4);
  follow_the_owners_rounding();
}

static void (*wefts_tasks[4])(void *);
static void *wefts_arguments[4];
static atomic_uint wrapped;
static weft_executor inner;

static void run_rounding_down(void *slot) {
  size_t index = (size_t)((void **)slot - wefts_arguments);
  fesetround(FE_DOWNWARD);
  wefts_tasks[index](wefts_arguments[index]);
  hosts_rounding += fegetround() == FE_DOWNWARD;
}

static bool submit_rounding_down(void *user, void (*task)(void *), void *argument) {
  unsigned index = wrapped++;
  if (index >= 3) {
    return false;
  }
  wefts_tasks[index] = task;
  wefts_arguments[index] = argument;
  return inner.submit(user, run_rounding_down, &wefts_arguments[index]);
}

TEST(a_task_rounds_as_the_owner_does_and_then_as_the_host_did) {
  need_threads(2);
  close_fixture();
  weft_executor executor = inner = test_executor(EXECUTOR_THREADS);
  executor.submit = submit_rounding_down;
  open_fixture((weft_world_desc){4, true, .executor = executor});
  ADD_CHUNKED(.name = "round", .chunks = 4, .body = note_rounding);
  fesetround(FE_UPWARD);
  int upward = look_at_rounding();
  fesetround(FE_TONEAREST);
  use_threads(1);
  assert_int_equal(upward, 4);
  assert_int_equal(hosts_rounding, 3);
}
#endif

TEST(half_an_executor_is_refused) {
  weft_world *other;
  weft_world_desc desc = {.executor = test_executor(EXECUTOR_INLINE)};
  desc.executor.wait = NULL;
  assert_fails(weft_world_create(&desc, &other), WEFT_ERROR_ARGUMENT, "submit and wait");
}

int main(void) {
  return run_all_tests();
}
