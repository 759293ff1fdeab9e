#include "support/test.h"

static weft_type PING;

static void declare_ping(uint32_t capacity) {
  PING = DECLARE("Ping", .kind = WEFT_KIND_EVENT, .fields = "int n;", .capacity = capacity);
}

static int emit_ping(weft_context *context) {
  linger(context->index % 2 ? 0 : 2);
  return (int)weft_context_emit(context, PING,
                                &(int){10 * (int)context->tick + (int)context->index});
}

static int note_pings(weft_context *context) {
  weft_events events = {0};
  if (weft_context_events(context, PING, &events) == WEFT_OK && events.lost > 0) {
    note("lost%d", (int)events.lost);
  }
  for (uint32_t i = 0; i < events.count; i++) {
    note("%s%d", context->system, ((const int *)events.data)[i]);
  }
  return 0;
}

TEST(a_reader_sees_each_event_once_before_or_after_the_writer) {
  use_threads(4);
  declare_ping(0);
  ADD("a", .body = note_pings, .reads = TYPES(PING));
  ADD_CHUNKED("emit", .body = emit_ping, .chunks = 3, .writes = TYPES(PING));
  ADD("b", .body = note_pings, .reads = TYPES(PING));
  RUN(2);
  assert_notes("b0 b1 b2 a0 a1 a2 b10 b11 b12");
}

static int emit_and_note(weft_context *context) {
  return emit_ping(context) || note_pings(context);
}

TEST(every_body_of_a_run_gets_the_same_window_without_its_own_events) {
  declare_ping(0);
  ADD_CHUNKED("s", .body = emit_and_note, .chunks = 2, .reads = TYPES(PING), .writes = TYPES(PING));
  RUN(2);
  assert_notes("s0 s1 s0 s1");
}

TEST(a_skipped_or_disabled_reader_catches_up) {
  bool on = false;
  declare_ping(0);
  ADD("emit", .body = emit_ping, .writes = TYPES(PING));
  ADD("a", .body = note_pings, .reads = TYPES(PING), .should_run = run_if_set, .user = &on);
  ADD("b", .body = note_pings);
  assert_ok(weft_schedule_enable(schedule, "b", false));
  RUN(2);
  on = true;
  assert_ok(weft_schedule_enable(schedule, "b", true));
  RUN(1);
  assert_notes("a0 a10 a20 b0 b10 b20");
}

TEST(a_disabled_reader_costs_bounded_memory_and_learns_of_its_loss) {
  declare_ping(2);
  ADD("emit", .body = emit_ping, .writes = TYPES(PING));
  ADD("r", .body = note_pings, .reads = TYPES(PING));
  RUN(1);
  assert_ok(weft_schedule_enable(schedule, "r", false));
  RUN(100);
  size_t bytes = memory.bytes;
  RUN(400);
  assert_int_equal(memory.bytes, bytes);
  assert_ok(weft_schedule_enable(schedule, "r", true));
  RUN(2);
  assert_notes("r0 lost499 r5000 r5010 r5020");
  assert_int_equal(stats_of("r").lost_events, 499);
}

TEST(one_system_may_emit_more_than_the_capacity) {
  use_threads(3);
  declare_ping(2);
  ADD_CHUNKED("emit", .body = emit_ping, .chunks = 9, .writes = TYPES(PING));
  ADD("r", .body = note_pings, .reads = TYPES(PING));
  RUN(1);
  assert_notes("lost7 r7 r8");
}

TEST(a_system_added_later_starts_at_the_oldest_event_kept) {
  declare_ping(2);
  ADD("emit", .body = emit_ping, .writes = TYPES(PING));
  ADD("old", .body = note_pings, .reads = TYPES(PING));
  RUN(4);
  clear_notes();
  assert_ok(weft_schedule_enable(schedule, "emit", false));
  ADD("new", .body = note_pings, .reads = TYPES(PING));
  RUN(1);
  assert_notes("new20 new30");
}

TEST(events_pass_between_the_owner_and_several_schedules) {
  weft_schedule *draw;
  declare_ping(0);
  assert_ok(weft_schedule_create(world, &draw));
  assert_ok(weft_schedule_add(draw, SYSTEM("d", .body = note_pings, .reads = TYPES(PING))));
  ADD("emit", .body = emit_ping, .writes = TYPES(PING));
  RUN(2);
  assert_ok(weft_world_emit(world, PING, &(int){7}));
  assert_ok(weft_schedule_run(draw, DT));
  assert_ok(weft_schedule_close(draw));
  assert_notes("d0 d10 d7");
}

static int emit_directly_while_reading(weft_context *context) {
  note_pings(context);
  expect_ok(weft_world_emit(world, PING, &(int){(int)context->tick + 1}));
  return note_pings(context);
}

TEST(what_an_exclusive_reader_publishes_at_once_waits_for_its_next_run) {
  declare_ping(0);
  ADD("x", .body = emit_directly_while_reading);
  RUN(3);
  assert_notes("x1 x1 x2 x2");
}

int main(void) {
  return run_all_tests();
}
