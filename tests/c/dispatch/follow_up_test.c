#include "support/test.h"

#define FOLLOW_UP(name, function, ...)                                                             \
  ADD(name, .kind = WEFT_SYSTEM_FOLLOW_UP, .body = (function), __VA_ARGS__)

static int defer_index(weft_context *context) {
  linger(context->index % 2 ? 0 : 2);
  return (int)weft_context_defer(context, "act", &(int){(int)context->index});
}

static int note_value(weft_context *context) {
  expect(context->thread_index == 0);
  note("%d", *(const int *)context->record);
  return (int)weft_entity_spawn(world, VALUES(POINTS(1)), NULL);
}

TEST(follow_ups_run_exclusively_in_unit_order) {
  use_threads(4);
  ADD_CHUNKED("decide", .body = defer_index, .chunks = 5);
  FOLLOW_UP("act", note_value, .record = "int n;");
  RUN(1);
  assert_notes("0 1 2 3 4");
  assert_int_equal(COUNT(WITH(HEALTH)), 5);
}

static int defer_named(weft_context *context) {
  return (int)weft_context_defer(context, context->user, NULL);
}

static int note_marked(weft_context *context) {
  note("%d:%u", *(const int *)context->record, (unsigned)COUNT(WITH(MARKED)));
  return 0;
}

TEST(a_follow_up_runs_after_all_commands_of_the_playback_and_has_zeros_by_default) {
  ADD("decide", .body = defer_named, .user = "act", .reads = NO_TYPES);
  ADD("spawn", .body = spawn_marked, .reads = NO_TYPES);
  FOLLOW_UP("act", note_marked, .record = "int n;");
  RUN(1);
  assert_notes("0:1");
}

static int note_and_defer(weft_context *context) {
  return note_name(context) || defer_named(context);
}

TEST(what_a_follow_up_defers_waits_for_the_next_playback) {
  PHASES("first", "second");
  ADD("start", .body = defer_named, .user = "one", .reads = NO_TYPES);
  ADD("between", .body = note_name, .reads = NO_TYPES, .phase = "second");
  FOLLOW_UP("one", note_and_defer, .user = "two");
  FOLLOW_UP("two", note_and_defer, .user = "three");
  FOLLOW_UP("three", note_name, .user = NULL);
  RUN(1);
  assert_notes("one between two");
  assert_ok(weft_schedule_enable(schedule, "start", false));
  RUN(1);
  assert_int_equal(occurrences(notes(), "three"), 1);
}

TEST(a_follow_up_that_defers_itself_does_not_stall_the_tick) {
  ADD("start", .kind = WEFT_SYSTEM_STARTUP, .body = defer_named, .user = "again");
  FOLLOW_UP("again", note_and_defer, .user = "again");
  RUN(10);
  assert_in_range(occurrences(notes(), "again"), 9, 30);
}

TEST(deferring_what_is_no_follow_up_is_a_fault) {
  char name[] = "decide";
  ADD("decide", .body = defer_named, .user = name);
  assert_faults("decide", WEFT_ERROR_ARGUMENT, "follow-up", "decide");
  memcpy(name, "nobody", sizeof name);
  assert_faults("decide", WEFT_ERROR_ARGUMENT, "follow-up", "nobody");
}

TEST(a_follow_up_that_fails_drops_the_rest) {
  ADD_CHUNKED("decide", .body = defer_named, .user = "break", .chunks = 2);
  ADD("later", .body = defer_named, .user = "act", .reads = NO_TYPES);
  FOLLOW_UP("break", break_down, .user = NULL);
  FOLLOW_UP("act", note_name, .user = NULL);
  assert_faults("break", BODY_FAILED, "broken");
  assert_ok(weft_schedule_enable(schedule, "decide", false));
  RUN(1);
  assert_notes("act");
}

TEST(a_bad_field_list_is_refused_by_name) {
  weft_status status = weft_schedule_add(schedule, SYSTEM("act", .kind = WEFT_SYSTEM_FOLLOW_UP,
                                                          .body = note_name, .record = "int *n"));
  assert_int_not_equal(status != WEFT_OK ? status : weft_schedule_build(schedule), WEFT_OK);
  assert_mentions(weft_last_error(), "act", "pointer");
}

TEST(a_disabled_follow_up_drops_its_calls) {
  ADD("decide", .body = defer_named, .user = "act", .reads = NO_TYPES);
  FOLLOW_UP("act", note_name, .user = NULL);
  assert_ok(weft_schedule_enable(schedule, "act", false));
  RUN(2);
  assert_ok(weft_schedule_enable(schedule, "act", true));
  RUN(1);
  assert_notes("act");
}

static int note_layouts(weft_context *context) {
  expect(weft_context_layout(context, NULL) == NULL);
  note("%s", weft_context_layout(context, "act")->fields[0].name);
  expect(weft_context_layout(context, "acts") == NULL);
  return 0;
}

TEST(a_body_can_ask_for_the_layout_of_a_follow_up) {
  ADD("ask", .body = note_layouts);
  FOLLOW_UP("act", note_name, .record = "int amount;");
  assert_faults("ask", WEFT_ERROR_ARGUMENT, "\"acts\"", "\"act\"");
  assert_notes("amount");
}

int main(void) {
  return run_all_tests();
}
