/* Work that the workers do while the owner stages. */
#include "support/test.h"

#include "support/stage.h"

static latch begun, released;
/* Plain, so that a race detector checks the join. */
static int calls[64];

static void start(int32_t threads) {
  need_threads(threads);
  begun = released = 0;
  memset(calls, 0, sizeof calls);
  begin_reload();
}

static int total_calls(void) {
  int total = 0;
  for (uint32_t i = 0; i < COUNT_OF(calls); i++) {
    total += calls[i];
  }
  return total;
}

static void count_item(void *user, uint32_t item) {
  ((int *)user)[item]++;
  latch_arrive(&begun);
}

static void end_late(void *user, uint32_t item) {
  latch_arrive(&begun);
  latch_await(&released, 1);
  linger(50);
  ((int *)user)[item]++;
}

TEST(the_workers_take_each_item_once_while_the_owner_stages) {
  for (int32_t threads = 2; threads <= 16; threads *= 2) {
    start(threads);
    assert_ok(weft_stage_assist(world, COUNT_OF(calls), count_item, calls));
    ADD("new", .body = note_name);
    latch_await(&begun, COUNT_OF(calls));
    assert_ok(end_stage());
    for (uint32_t i = 0; i < COUNT_OF(calls); i++) {
      assert_int_equal(calls[i], 1);
    }
    RUN(1);
  }
  assert_notes("new new new new");
}

static void commit(void) {
  assert_ok(end_stage());
}

static void assist_with_nothing(void) {
  assert_ok(weft_stage_assist(world, 0, NULL, NULL));
}

TEST(a_commit_an_abort_and_another_call_wait_for_the_items_that_began) {
  void (*const ends[])(void) = {commit, abort_stage, assist_with_nothing};
  for (uint32_t i = 0; i < COUNT_OF(ends); i++) {
    start(3);
    assert_ok(weft_stage_assist(world, COUNT_OF(calls), end_late, calls));
    latch_await(&begun, 2);
    latch_arrive(&released);
    ends[i]();
    int total = total_calls();
    assert_true(calls[0] == 1 && calls[1] == 1);
    assert_int_equal(total, begun);
    if (ends[i] == assist_with_nothing) {
      abort_stage();
    }
    linger(50);
    assert_int_equal(total, begun);
  }
}

static void count_only(void *user, uint32_t item) {
  (void)item;
  latch_arrive(user);
}

TEST(a_commit_drops_the_items_that_have_not_begun) {
  start(2);
  assert_ok(weft_stage_assist(world, UINT32_MAX, count_only, &begun));
  latch_await(&begun, 1);
  assert_ok(end_stage());
  assert_true(begun < UINT32_MAX);
}

TEST(closing_a_world_that_is_staging_does_so_too) {
  weft_world *own;
  start(2);
  assert_ok(weft_world_create(&(weft_world_desc){.threads = 2}, &own));
  assert_ok(weft_stage_begin(own));
  assert_ok(weft_stage_assist(own, UINT32_MAX, count_only, &begun));
  latch_await(&begun, 1);
  assert_ok(weft_world_close(own));
  assert_true(begun < UINT32_MAX);
  abort_stage();
}

TEST(with_one_thread_no_item_begins) {
  memset(calls, 0, sizeof calls);
  use_threads(1);
  begin_reload();
  assert_ok(weft_stage_assist(world, COUNT_OF(calls), count_item, calls));
  assert_ok(end_stage());
  assert_int_equal(total_calls(), 0);
}

TEST(it_needs_a_stage_and_a_task) {
  assert_fails(weft_stage_assist(world, 1, count_item, calls), WEFT_ERROR_STATE, "stage");
  begin_reload();
  assert_fails(weft_stage_assist(world, 1, NULL, NULL), WEFT_ERROR_ARGUMENT, "task");
  abort_stage();
}

int main(void) {
  return run_all_tests();
}
