/* The host's work for idle threads. */
#include "support/test.h"

static latch begun, released;
/* Plain, so that a race detector checks the join. */
static int calls[64];

static void start(int32_t threads) {
  begun = released = 0;
  memset(calls, 0, sizeof calls);
  need_threads(threads);
}

static void end_assist(void) {
  assert_ok(weft_world_assist(world, 0, NULL, NULL));
}

static void count_item(void *user, uint32_t item) {
  ((int *)user)[item]++;
  latch_arrive(&begun);
}

static void count_only(void *user, uint32_t item) {
  (void)item;
  latch_arrive(user);
}

static void end_late(void *user, uint32_t item) {
  latch_arrive(&begun);
  latch_await(&released, 1);
  linger(50);
  ((int *)user)[item]++;
}

TEST(each_item_is_taken_once_while_the_owner_goes_on_with_runs) {
  for (int32_t threads = 2; threads <= 16; threads *= 2) {
    latch chunks = 0;
    start(threads);
    ADD_CHUNKED("one", .body = count_calls, .user = &chunks, .chunks = 20);
    ADD_CHUNKED("two", .body = count_calls, .user = &chunks, .chunks = 20);
    assert_ok(weft_world_assist(world, COUNT_OF(calls), count_item, calls));
    RUN(5);
    latch_await(&begun, COUNT_OF(calls));
    end_assist();
    for (uint32_t i = 0; i < COUNT_OF(calls); i++) {
      assert_int_equal(calls[i], 1);
    }
    assert_int_equal(chunks, 200);
  }
}

TEST(a_run_does_not_wait_for_a_worker_that_is_in_an_item) {
  latch chunks = 0;
  start(2);
  ADD_CHUNKED("one", .body = count_calls, .user = &chunks, .chunks = 20);
  ADD_CHUNKED("two", .body = count_calls, .user = &chunks, .chunks = 20);
  assert_ok(weft_world_assist(world, 1, end_late, calls));
  latch_await(&begun, 1);
  RUN(2);
  assert_int_equal(chunks, 80);
  latch_arrive(&released);
}

TEST(another_call_and_closing_the_world_wait_for_the_items_that_began) {
  void (*const ends[])(void) = {end_assist, close_fixture};
  for (uint32_t i = 0; i < COUNT_OF(ends); i++) {
    start(3);
    assert_ok(weft_world_assist(world, 2, end_late, calls));
    latch_await(&begun, 2);
    latch_arrive(&released);
    ends[i]();
    assert_true(calls[0] == 1 && calls[1] == 1);
  }
}

TEST(another_call_and_closing_the_world_drop_the_rest) {
  void (*const ends[])(void) = {end_assist, close_fixture};
  for (uint32_t i = 0; i < COUNT_OF(ends); i++) {
    start(2);
    assert_ok(weft_world_assist(world, UINT32_MAX, count_only, &begun));
    latch_await(&begun, 1);
    ends[i]();
    assert_true(begun < UINT32_MAX);
  }
}

TEST(with_one_thread_no_item_begins) {
  latch items = 0;
  use_threads(1);
  assert_ok(weft_world_assist(world, 5, count_only, &items));
  RUN(1);
  end_assist();
  assert_int_equal(items, 0);
}

static int assist_from_a_body(weft_context *context) {
  expect_fails(weft_world_assist(world, 1, count_only, &begun), WEFT_ERROR_STATE, "during a run");
  return note_name(context);
}

TEST(it_needs_a_task_and_an_idle_world) {
  assert_fails(weft_world_assist(world, 1, NULL, NULL), WEFT_ERROR_ARGUMENT, "task");
  ADD("eager", .body = assist_from_a_body);
  RUN(1);
  assert_notes("eager");
}

int main(void) {
  return run_all_tests();
}
