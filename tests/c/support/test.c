#include "support/test.h"

enum { MAX_TESTS = 128 };

static struct CMUnitTest tests[MAX_TESTS];
static int lines[MAX_TESTS];
static size_t test_count;

static int set_up(void **state) {
  (void)state;
  take_missed_expectations();
  clear_notes();
  open_fixture((weft_world_desc){0});
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  if (running_seed != 0) {
    fprintf(stderr, "failed with WEFT_TEST_SEED=%u\n", (unsigned)running_seed);
    running_seed = 0;
  }
  close_fixture();
  return take_missed_expectations() == 0 ? 0 : -1;
}

void register_test(const char *name, CMUnitTestFunction function, int line) {
  if (test_count == MAX_TESTS) {
    abort();
  }
  /* Constructors run in no promised order. */
  size_t slot = test_count++;
  for (; slot > 0 && lines[slot - 1] > line; slot--) {
    tests[slot] = tests[slot - 1];
    lines[slot] = lines[slot - 1];
  }
  tests[slot] = (struct CMUnitTest){name, function, set_up, tear_down, NULL};
  lines[slot] = line;
}

int run_all_tests(void) {
  const char *filter = getenv("WEFT_TEST_FILTER");
  if (filter != NULL) {
    cmocka_set_test_filter(filter);
  }
  return _cmocka_run_group_tests("tests", tests, test_count, NULL, NULL) == 0 ? 0 : 1;
}
