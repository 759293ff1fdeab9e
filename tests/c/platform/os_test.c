#include "weft/os.h"

#include <math.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void the_clock_never_goes_back(void **state) {
  (void)state;
  double previous = weft_clock_seconds();
  for (int i = 0; i < 10000; i++) {
    double now = weft_clock_seconds();
    assert_true(now >= previous);
    previous = now;
  }
}

static void the_clock_advances_over_a_sleep(void **state) {
  (void)state;
  double before = weft_clock_seconds();
  weft_clock_sleep(0.002);
  assert_true(weft_clock_seconds() > before);
}

/* Converted to an unsigned count of nanoseconds, each of these would never end. */
static void a_sleep_without_a_positive_length_returns(void **state) {
  (void)state;
  const double lengths[] = {0, -1, -INFINITY, NAN};
  for (size_t i = 0; i < sizeof lengths / sizeof lengths[0]; i++) {
    double before = weft_clock_seconds();
    weft_clock_sleep(lengths[i]);
    assert_true(weft_clock_seconds() >= before);
  }
}

static void a_missing_library_is_named(void **state) {
  (void)state;
  weft_library *library = NULL;
  assert_int_equal(weft_library_open("./no-such-library", &library), WEFT_ERROR_PLATFORM);
  assert_non_null(strstr(weft_last_error(), "\"./no-such-library\""));
  assert_null(library);
}

#ifdef WEFT_TEST_PLUGIN
static void a_function_of_a_loaded_library_can_be_called(void **state) {
  (void)state;
  weft_library *library = NULL;
  weft_symbol symbol = NULL;
  assert_int_equal(weft_library_open(WEFT_TEST_PLUGIN, &library), WEFT_OK);
  assert_int_equal(weft_library_find(library, "plugin_triple", &symbol), WEFT_OK);
  assert_int_equal(((int (*)(int))symbol)(14), 42);
  weft_library_close(library);
}

static void a_missing_function_is_named(void **state) {
  (void)state;
  weft_library *library = NULL;
  weft_symbol symbol = NULL;
  assert_int_equal(weft_library_open(WEFT_TEST_PLUGIN, &library), WEFT_OK);
  assert_int_equal(weft_library_find(library, "plugin_halve", &symbol), WEFT_ERROR_PLATFORM);
  assert_non_null(strstr(weft_last_error(), "\"plugin_halve\""));
  assert_true(symbol == NULL);
  weft_library_close(library);
}

static void missing_arguments_are_refused(void **state) {
  (void)state;
  weft_library *library = NULL;
  weft_symbol symbol = NULL;
  assert_int_equal(weft_library_open(NULL, &library), WEFT_ERROR_ARGUMENT);
  assert_int_equal(weft_library_open("", &library), WEFT_ERROR_ARGUMENT);
  assert_int_equal(weft_library_open(WEFT_TEST_PLUGIN, NULL), WEFT_ERROR_ARGUMENT);
  assert_int_equal(weft_library_find(NULL, "plugin_triple", &symbol), WEFT_ERROR_ARGUMENT);
  weft_library_close(NULL);

  assert_int_equal(weft_library_open(WEFT_TEST_PLUGIN, &library), WEFT_OK);
  assert_int_equal(weft_library_find(library, NULL, &symbol), WEFT_ERROR_ARGUMENT);
  assert_int_equal(weft_library_find(library, "plugin_triple", NULL), WEFT_ERROR_ARGUMENT);
  weft_library_close(library);
}
#endif

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_clock_never_goes_back),
      cmocka_unit_test(the_clock_advances_over_a_sleep),
      cmocka_unit_test(a_sleep_without_a_positive_length_returns),
      cmocka_unit_test(a_missing_library_is_named),
#ifdef WEFT_TEST_PLUGIN
      cmocka_unit_test(a_function_of_a_loaded_library_can_be_called),
      cmocka_unit_test(a_missing_function_is_named),
      cmocka_unit_test(missing_arguments_are_refused),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
