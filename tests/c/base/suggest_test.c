#include "support/test.h"

#define ONLY(name) ((weft_names){&(name), 1})

static const char *nearest(const char *word, weft_names names) {
  const char *found = weft_nearest_name(word, names.items, names.count);
  return found != NULL ? found : "(none)";
}

TEST(a_slip_of_the_fingers_finds_the_name) {
  const char *const cases[][2] = {{"xx", "x"},
                                  {"X", "x"},
                                  {"hpp", "hp"},
                                  {"rnu", "run"},
                                  {"paralel", "parallel"},
                                  {"VELOCITY", "velocity"},
                                  {"velosty", "velocity"},
                                  {"neighbours", "neighbors"}};
  weft_names names = NAMES("x", "y", "hp", "run", "parallel", "velocity", "neighbors");
  for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
    assert_string_equal(nearest(cases[i][0], names), cases[i][1]);
  }
}

TEST(another_word_finds_none) {
  const char *const words[] = {"velocity", "z", "", "name", "position_of", "[", "Q"};
  for (uint32_t i = 0; i < COUNT_OF(words); i++) {
    assert_string_equal(nearest(words[i], NAMES("x", "y", "mass", "{", "rotation")), "(none)");
  }
}

TEST(longer_words_may_differ_by_more_edits_up_to_three) {
  const char *const cases[][3] = {{"abcd", "abc_", "ab__"},
                                  {"abcde", "abc__", "ab___"},
                                  {"abcdefg", "abcde__", "abcd___"},
                                  {"abcdefgh", "abcde___", "abcd____"},
                                  {"abcdefghijklmnop", "abcdefghijklm", "abcdefghijkl"}};
  for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
    assert_string_equal(nearest(cases[i][1], ONLY(cases[i][0])), cases[i][0]);
    assert_string_equal(nearest(cases[i][2], ONLY(cases[i][0])), "(none)");
  }
}

TEST(the_order_of_the_names_makes_no_difference) {
  assert_string_equal(nearest("count", NAMES("mount", "court", "amount")), "court");
  assert_string_equal(nearest("count", NAMES("amount", "court", "mount")), "court");
}

TEST(missing_and_overlong_words_find_none) {
  char word[WEFT_MAX_NAME_LENGTH + 2] = "";
  memset(word, 'a', WEFT_MAX_NAME_LENGTH + 1);
  assert_string_equal(nearest(word + 1, NAMES(word + 2)), word + 2);
  assert_string_equal(nearest(word, NAMES(word + 1)), "(none)");
  assert_string_equal(nearest(NULL, NAMES("run")), "(none)");
  assert_string_equal(nearest("rnu", NAMES(NULL, "run")), "run");
  assert_null(weft_nearest_name("run", NULL, 3));
}

static int find_misspelt(weft_context *context) {
  return weft_context_find(context, "helath") != 0;
}

TEST(the_messages_of_the_core_follow_the_same_rule) {
  ADD("move", .body = find_misspelt);
  assert_fails(weft_schedule_enable(schedule, "mvoe", true), WEFT_ERROR_ARGUMENT,
               "did you mean \"move\"?");
  assert_fails(weft_schedule_enable(schedule, "draw", true), WEFT_ERROR_ARGUMENT, "draw");
  assert_null(strstr(weft_last_error(), "did you mean"));
  assert_faults("move", WEFT_ERROR_ARGUMENT, "did you mean \"Health\"?");
}

int main(void) {
  return run_all_tests();
}
