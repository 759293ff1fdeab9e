/* Failing with a message. */
#ifndef WEFT_BASE_ERROR_H
#define WEFT_BASE_ERROR_H

#include "base/compiler.h"
#include "weft/base.h"

#include <assert.h>

enum { WEFT_MESSAGE_SIZE = 2048 };

/* Sets this thread's message. The arguments may include the present one. */
WEFT_COLD void weft_error_format(const char *format, ...) WEFT_PRINTF(1, 2);

/* A macro, so that analysers see which status comes back. */
#define WEFT_FAIL(status, ...) (weft_error_format(__VA_ARGS__), (weft_status)(status))
#define WEFT_NO_MEMORY() WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory")

#define WEFT_TRY(call)                                                                             \
  do {                                                                                             \
    weft_status tried = (call);                                                                    \
    if (WEFT_UNLIKELY(tried != WEFT_OK)) {                                                         \
      return tried;                                                                                \
    }                                                                                              \
  } while (0)

/* Refuses a descriptor that uses options of a later release. */
weft_status weft_check_reserved(const uint64_t *words, size_t size, const char *descriptor);
#define WEFT_CHECK_RESERVED(desc, name)                                                            \
  weft_check_reserved((desc)->reserved, sizeof(desc)->reserved, name)

/* The same where options, of which `option` is the last, have taken the first reserved words. */
#define WEFT_WORDS_UP_TO(desc, option)                                                             \
  ((size_t)((const char *)(&(desc)->option + 1) - (const char *)(desc)->reserved + 7) / 8)
#define WEFT_CHECK_RESERVED_AFTER(desc, option, name)                                              \
  weft_check_reserved((desc)->reserved + WEFT_WORDS_UP_TO(desc, option),                           \
                      sizeof(desc)->reserved - 8 * WEFT_WORDS_UP_TO(desc, option), name)

/* Refuses a missing, empty or overlong name of a `what`. */
weft_status weft_check_name(const char *name, const char *what);

/* States an invariant of the engine's own. Release builds leave it out, so a caller's mistake is
 * never checked with it: that gets a status. */
#define WEFT_ASSERT(condition) assert(condition)

#endif
