/* A lost wake-up hangs these. */
#include "support/test.h"

#include "platform/platform.h"

static weft_token token;
static latch calls;

static int interrupt_now_and_then(weft_context *context) {
  if (context->index == 1 && context->tick % 97 == 0) {
    weft_token_cancel(&token);
  }
  return context->index == 2 && context->tick % 89 == 0;
}

static int share_items(weft_context *context) {
  return (int)weft_context_for_each(context, &(weft_for_each_desc){3, do_nothing, .chunk = 1});
}

TEST(many_short_runs_on_16_threads_never_hang) {
  need_threads(16);
  ADD_CHUNKED("wide", .body = count_calls, .user = &calls, .chunks = 4, .writes = TYPES(FRONT));
  ADD("owner", .body = share_items, .reads = TYPES(FRONT), .body_on_owner = true);
  ADD_CHUNKED("flaky", .body = interrupt_now_and_then, .chunks = 3, .reads = TYPES(FRONT));
  for (uint32_t tick = 0; tick < 100000; tick++) {
    token = (weft_token){0};
    weft_status status = weft_schedule_run_with(schedule, &(weft_run_desc){DT, .token = &token});
    assert_int_equal(status != WEFT_OK, tick % 97 == 0 || tick % 89 == 0);
    assert_ok(weft_schedule_reset(schedule));
  }
  assert_int_equal(calls, 4 * 100000);
}

static void wake_at_any_moment(uint64_t seed) {
  dice source = {seed};
  latch gate;
  need_threads(3);
  ADD_CHUNKED("everyone", .body = meet_all_threads, .user = &gate, .chunks = 3);
  for (int tick = 0; tick < 20; tick++) {
    gate = 0;
    RUN(1);
    assert_int_equal(gate, 3);
    for (uint32_t spins = below(&source, 1u << below(&source, 16)); spins > 0; spins--) {
      weft_cpu_relax();
    }
  }
}

TEST(workers_wake_and_close_at_any_point_on_their_way_to_sleep) {
  for_seeds(20, wake_at_any_moment);
}

int main(void) {
  return run_all_tests();
}
