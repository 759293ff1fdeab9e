/* Messages and traces are UTF-8, whatever went into them. */
#include "support/test.h"

TEST(a_message_keeps_each_character_and_no_stray_byte) {
  const char *whole = "a \xc3\xa9 \xe2\x82\xac \xf0\x9f\x8e\xae \xf4\x8f\xbf\xbf";
  assert_fails(weft_set_error(WEFT_ERROR_SCRIPT, whole), WEFT_ERROR_SCRIPT, whole);
  weft_set_error(WEFT_ERROR_SCRIPT, "\xe9 \x80 \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82");
  assert_string_equal(weft_last_error(), "? ? ?? ??? ???? ??");
}

static int fail_with_user(weft_context *context) {
  return weft_context_fail(context, context->user, context->user);
}

static void assert_whole_euros(const char *text) {
  assert_true(occurrences(text, "\xe2\x82\xac") > 0);
  assert_int_equal(occurrences(text, "\xe2"), occurrences(text, "\xe2\x82\xac"));
}

TEST(a_long_message_is_not_cut_inside_a_character) {
  char *euros = repeated("\xe2\x82\xac", 4000);
  assert_fails(weft_schedule_add(schedule, SYSTEM(euros, .body = do_nothing)), WEFT_ERROR_LIMIT,
               "");
  assert_whole_euros(weft_last_error());
  ADD("rich", .body = fail_with_user, .user = euros);
  assert_int_equal(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT);
  assert_whole_euros(weft_last_error());
  assert_whole_euros(weft_schedule_failure(schedule, 0)->message);
  assert_whole_euros(weft_schedule_failure(schedule, 0)->traceback);
  free(euros);
}

TEST(a_name_that_is_not_utf8_leaves_the_trace_and_the_graph_valid) {
  ADD("caf\xe9 \xc3\xa9", .body = do_nothing);
  assert_ok(weft_trace_start(world, write_notes, NULL));
  RUN(1);
  assert_ok(weft_trace_stop(world));
  assert_mentions(notes(), "\"caf\xef\xbf\xbd \xc3\xa9\"");
  assert_ok(weft_schedule_write_graph(schedule, write_notes, NULL));
  assert_null(strchr(notes(), '\xe9'));
}

int main(void) {
  return run_all_tests();
}
