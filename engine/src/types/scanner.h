/* The tokens of a field list, and the constant expressions in it. */
#ifndef WEFT_TYPES_SCANNER_H
#define WEFT_TYPES_SCANNER_H

#include "base/error.h"
#include "weft/limits.h"

#include <string.h>

typedef enum weft_token_kind {
  WEFT_TOKEN_END,
  WEFT_TOKEN_WORD,
  WEFT_TOKEN_NUMBER,
  WEFT_TOKEN_SIGN
} weft_token_kind;

typedef struct weft_scanner {
  const char *name; /* for messages; may be NULL */
  const char *first, *end;
  const char *start, *rest; /* the present token, and what follows it */
  /* The list as it was written in WEFT_STRUCT_DEFINE, from after the last WEFT_LIST_OF that was
   * used. NULL for any other text. */
  const char *unexpanded;
  weft_token_kind kind;
  char token[WEFT_MAX_NAME_LENGTH + 1];
} weft_scanner;

/* It is before the first token. */
weft_scanner weft_scanner_open(const char *name, const char *text);
/* The same for a whole list. Of one from WEFT_STRUCT_DEFINE it reads the expanded copy. */
weft_scanner weft_scanner_open_list(const char *name, const char *text);
weft_status weft_scanner_advance(weft_scanner *s);
/* Passes a sign that must be there. */
weft_status weft_scanner_skip(weft_scanner *s, const char *sign);
/* Passes an integer expression of C, whose value and parts are within the range of int32_t. */
weft_status weft_scanner_constant(weft_scanner *s, int64_t *value);
bool weft_scanner_at_keyword(const weft_scanner *s);

static inline bool weft_scanner_at(const weft_scanner *s, const char *token) {
  return strcmp(s->token, token) == 0;
}

/* Both give the position of the present token. */
WEFT_PRINTF(3, 4)
weft_status weft_scanner_fail(const weft_scanner *s, weft_status status, const char *format, ...);
weft_status weft_scanner_expected(const weft_scanner *s, const char *what);

#endif
