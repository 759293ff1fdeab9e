/* All that a test of the core needs. A file lists its tests with TEST and ends with
 * `int main(void) { return run_all_tests(); }`. */
#ifndef WEFT_TEST_H
#define WEFT_TEST_H

#include "support/bodies.h"
#include "support/check.h"
#include "support/fixture.h"
#include "support/latch.h"
#include "support/random.h"
#include "support/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Tests register themselves, so that none can be left out of a list. Each gets a fresh fixture. */
#define TEST(name)                                                                                 \
  static void name(void **state);                                                                  \
  __attribute__((constructor)) static void register_##name(void) {                                 \
    register_test(#name, name, __LINE__);                                                          \
  }                                                                                                \
  static void name(__attribute__((unused)) void **state)

void register_test(const char *name, CMUnitTestFunction function, int line);
/* Runs the file's tests in order; WEFT_TEST_FILTER keeps those that match a pattern. */
int run_all_tests(void);

#endif
