#include "support/test.h"

TEST(the_library_has_the_version_of_its_headers) {
  assert_int_equal(weft_version(), WEFT_VERSION);
}

TEST(every_status_has_its_name_and_text) {
#define CHECK_STATUS(name, text)                                                                   \
  assert_string_equal(weft_status_name(name), #name);                                              \
  assert_string_equal(weft_status_text(name), text);
  WEFT_STATUS_TABLE(CHECK_STATUS)
}

TEST(an_unknown_status_still_has_a_name_and_text) {
  assert_true(strlen(weft_status_name((weft_status)-1)) > 0);
  assert_true(strlen(weft_status_text((weft_status)9999)) > 0);
}

TEST(a_layer_can_set_the_message_even_from_itself) {
  assert_fails(weft_set_error(WEFT_ERROR_SCRIPT, "100% %s broken"), WEFT_ERROR_SCRIPT, "100% %s");
  weft_set_error(WEFT_ERROR_SCRIPT, weft_last_error() + 5);
  assert_string_equal(weft_last_error(), "%s broken");
}

TEST(an_overlong_message_is_cut) {
  char *message = repeated("word ", 100000);
  weft_set_error(WEFT_ERROR_SCRIPT, message);
  assert_in_range(strlen(weft_last_error()), 256, 65536);
  assert_memory_equal(weft_last_error(), message, 256);
  free(message);
}

TEST(a_call_that_succeeds_keeps_the_message) {
  weft_set_error(WEFT_ERROR_SCRIPT, "earlier");
  SPAWN(POINTS(1));
  assert_string_equal(weft_last_error(), "earlier");
}

static void set_other_message(void *user) {
  (void)user;
  expect(weft_last_error()[0] == '\0');
  weft_set_error(WEFT_ERROR_SCRIPT, "theirs");
}

TEST(each_thread_has_its_own_message) {
  need_threads(2);
  weft_set_error(WEFT_ERROR_SCRIPT, "ours");
  on_another_thread(set_other_message, NULL);
  assert_string_equal(weft_last_error(), "ours");
}

int main(void) {
  return run_all_tests();
}
