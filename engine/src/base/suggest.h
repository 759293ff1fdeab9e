/* "Did you mean": the known name that a mistyped one was probably meant to be. weft_nearest_name
 * has the rule. */
#ifndef WEFT_BASE_SUGGEST_H
#define WEFT_BASE_SUGGEST_H

#include "weft/base.h"

/* It starts zeroed but for `wanted`. */
typedef struct weft_suggestion {
  const char *wanted;
  const char *nearest; /* so far; NULL if none was near */
  size_t distance;
  char text[160]; /* `; did you mean "x"?`, or empty */
} weft_suggestion;

/* Offers one known name, which must outlive the next offer. */
void weft_suggest(weft_suggestion *suggestion, const char *known);

#endif
