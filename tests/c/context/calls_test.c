/* A native library can tell which calls the core that runs it has. */
#include "support/test.h"

/* The table as the header of some later release has it. */
typedef struct later_calls {
  weft_context_calls known;
  void (*added)(weft_context *);
} later_calls;

static int look_at_the_table(weft_context *context) {
  expect(weft_context_calls_size(context) == sizeof(weft_context_calls));
  expect(WEFT_CONTEXT_HAS(context, next));
  expect(WEFT_CONTEXT_HAS(context, find));
  expect(offsetof(later_calls, added) >= weft_context_calls_size(context));
  expect(weft_context_message(context) != NULL);
  return note_name(context);
}

TEST(this_core_has_all_calls_of_its_header_and_no_later_one) {
  ADD("look", .body = look_at_the_table);
  RUN(1);
  assert_notes("look");
}

static const char *released_message(weft_context *context) {
  (void)context;
  return "";
}

TEST(the_table_of_the_first_release_is_not_read_past_its_end) {
  weft_context_calls calls = {.message = released_message, .size = SIZE_MAX};
  weft_context context = {.calls = &calls};
  assert_int_equal(weft_context_calls_size(&context), 27 * sizeof calls.find);
  assert_true(WEFT_CONTEXT_HAS(&context, find));
  assert_false(WEFT_CONTEXT_HAS(&context, size));
}

TEST(a_context_that_is_not_valid_has_no_calls) {
  assert_false(WEFT_CONTEXT_HAS(NULL, next));
  assert_false(WEFT_CONTEXT_HAS(&(weft_context){0}, next));
}

int main(void) {
  return run_all_tests();
}
