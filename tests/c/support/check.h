/* Checks on statuses and messages.
 *
 * An assert_ ends the test with a long jump, so it belongs on the test's thread and outside bodies.
 * An expect_ is safe anywhere: the test goes on, and fails at its end. */
#ifndef WEFT_TEST_CHECK_H
#define WEFT_TEST_CHECK_H

/* It comes first because cmocka defines `fail`, which is also the name of a context's call. */
#include "weft/weft.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

typedef struct check_site {
  const char *file;
  int line;
  bool fatal;
} check_site;

#define ASSERT_SITE ((check_site){__FILE__, __LINE__, true})
#define EXPECT_SITE ((check_site){__FILE__, __LINE__, false})
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

#define assert_ok(call) check_status(ASSERT_SITE, (call), WEFT_OK, NULL)
#define expect_ok(call) check_status(EXPECT_SITE, (call), WEFT_OK, NULL)
/* The call returns the status, and its message has each of the words. */
#define assert_fails(call, status, ...)                                                            \
  check_status(ASSERT_SITE, (call), status, WORDS(__VA_ARGS__))
#define expect_fails(call, status, ...)                                                            \
  check_status(EXPECT_SITE, (call), status, WORDS(__VA_ARGS__))
#define assert_mentions(text, ...) check_mentions(ASSERT_SITE, text, WORDS(__VA_ARGS__))
#define expect(condition) check_true(EXPECT_SITE, (condition), #condition)

bool check_status(check_site site, weft_status actual, weft_status wanted,
                  const char *const *words);
bool check_mentions(check_site site, const char *text, const char *const *words);
bool check_true(check_site site, bool condition, const char *text);
/* How many expectations failed since the last call. */
int take_missed_expectations(void);

#endif
