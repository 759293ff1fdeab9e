#include "types/scanner.h"

#include <stdarg.h>
#include <stdio.h>

/* Those of C, and of the FFI's dialect. */
static const char keywords[] =
    " asm auto bool break case char complex const continue default do double else enum extern"
    " float for goto if inline int long register restrict return short signed sizeof static struct"
    " switch typedef union unsigned void volatile while ";

weft_scanner weft_scanner_open(const char *name, const char *text) {
  return (weft_scanner){name, text, text + strlen(text), text, .rest = text};
}

weft_scanner weft_scanner_open_list(const char *name, const char *text) {
  static const char marker[] = "/*\036";
  const char *first = strstr(text, marker);
  const char *end = first ? strstr(first + 2, "*/") : NULL;
  if (!end) {
    return weft_scanner_open(name, text);
  }
  first += strlen(marker);
  return (weft_scanner){name, first, end, first, first, .unexpanded = text};
}

weft_status weft_scanner_fail(const weft_scanner *s, weft_status status, const char *format, ...) {
  char reason[WEFT_MESSAGE_SIZE / 2];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  unsigned line = 1;
  unsigned column = 1;
  for (const char *c = s->first; c < s->start; c++) {
    line += *c == '\n';
    column = *c == '\n' ? 1 : column + 1;
  }
  return WEFT_FAIL(status, "the fields%s%s, line %u, column %u: %s", s->name ? " of " : "",
                   s->name ? s->name : "", line, column, reason);
}

weft_status weft_scanner_expected(const weft_scanner *s, const char *what) {
  return s->kind == WEFT_TOKEN_END
             ? weft_scanner_fail(s, WEFT_ERROR_SCHEMA, "expected %s, but the text ends", what)
             : weft_scanner_fail(s, WEFT_ERROR_SCHEMA, "expected %s, but found \"%s\"", what,
                                 s->token);
}

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

static weft_status skip_blanks(weft_scanner *s) {
  for (;;) {
    s->rest += strspn(s->rest, " \t\r\n\f\v");
    s->start = s->rest;
    if (strncmp(s->rest, "//", 2) == 0) {
      s->rest += strcspn(s->rest, "\n");
    } else if (strncmp(s->rest, "/*", 2) == 0) {
      const char *end = strstr(s->rest + 2, "*/");
      if (!end) {
        return weft_scanner_fail(s, WEFT_ERROR_SCHEMA, "this comment is never closed");
      }
      s->rest = end + 2;
    } else {
      return WEFT_OK;
    }
  }
}

weft_status weft_scanner_advance(weft_scanner *s) {
  WEFT_TRY(skip_blanks(s));
  unsigned char first = s->rest < s->end ? (unsigned char)*s->rest : 0;
  if (is_word_character((char)first)) {
    s->kind = is_digit(*s->rest) ? WEFT_TOKEN_NUMBER : WEFT_TOKEN_WORD;
    while (is_word_character(*s->rest)) {
      s->rest++;
    }
  } else if (first != 0 && (first < ' ' || first > '~')) {
    return weft_scanner_fail(s, WEFT_ERROR_SCHEMA, "unexpected byte 0x%02x; names are ASCII",
                             first);
  } else {
    s->kind = first ? WEFT_TOKEN_SIGN : WEFT_TOKEN_END;
    s->rest += first != 0;
  }
  size_t length = (size_t)(s->rest - s->start);
  if (length > WEFT_MAX_NAME_LENGTH) {
    return weft_scanner_fail(s, WEFT_ERROR_LIMIT, "a name is past the limit of %d bytes",
                             WEFT_MAX_NAME_LENGTH);
  }
  memcpy(s->token, s->start, length);
  s->token[length] = '\0';
  return WEFT_OK;
}

bool weft_scanner_at_keyword(const weft_scanner *s) {
  char spaced[WEFT_MAX_NAME_LENGTH + 3];
  (void)snprintf(spaced, sizeof spaced, " %s ", s->token);
  bool reserved =
      s->token[0] == '_' && (s->token[1] == '_' || (s->token[1] >= 'A' && s->token[1] <= 'Z'));
  return reserved || strstr(keywords, spaced);
}

weft_status weft_scanner_skip(weft_scanner *s, const char *sign) {
  const char quoted[] = {'"', *sign, '"', '\0'};
  return weft_scanner_at(s, sign) ? weft_scanner_advance(s) : weft_scanner_expected(s, quoted);
}

static weft_status check_range(const weft_scanner *s, int64_t value) {
  return value >= INT32_MIN && value <= INT32_MAX
             ? WEFT_OK
             : weft_scanner_fail(s, WEFT_ERROR_LIMIT, "this is past the limit of %d bytes",
                                 WEFT_MAX_TYPE_SIZE);
}

/* A decimal, octal or hexadecimal literal, as in C. */
static weft_status scan_literal(weft_scanner *s, int64_t *value) {
  static const char digits[] = "0123456789abcdef";
  const char *c = s->token;
  bool hexadecimal = c[0] == '0' && (c[1] == 'x' || c[1] == 'X');
  uint32_t base = hexadecimal ? 16 : c[0] == '0' ? 8 : 10;
  *value = 0;
  for (c += hexadecimal ? 2 : 0; c[strspn(c, "uUlL")] != '\0'; c++) {
    const char *digit = memchr(digits, *c | 0x20, base);
    if (!digit) {
      return weft_scanner_expected(s, "an array length");
    }
    *value = *value * base + (digit - digits);
    WEFT_TRY(check_range(s, *value));
  }
  return weft_scanner_advance(s);
}

enum { SHIFTS, SUMS, PRODUCTS, OPERANDS, MOST_PARENTHESES = 16 };

static weft_status apply(const weft_scanner *s, char sign, int64_t *left, int64_t right) {
  if ((sign == '/' && right == 0) || (sign == '<' && (right < 0 || right > 30))) {
    return weft_scanner_fail(s, WEFT_ERROR_SCHEMA, "this expression has no value");
  }
  *left = sign == '+'   ? *left + right
          : sign == '-' ? *left - right
          : sign == '*' ? *left * right
          : sign == '/' ? *left / right
                        : *left * (INT64_C(1) << right);
  return check_range(s, *left);
}

static weft_status scan_expression(weft_scanner *s, int level, int depth, int64_t *value) {
  static const char *const signs[] = {"<", "+-", "*/"};
  if (level == OPERANDS && s->kind == WEFT_TOKEN_NUMBER) {
    return scan_literal(s, value);
  }
  if (level == OPERANDS) {
    WEFT_TRY(weft_scanner_at(s, "(") && depth < MOST_PARENTHESES
                 ? weft_scanner_advance(s)
                 : weft_scanner_expected(s, "an array length, in numbers or macros"));
    WEFT_TRY(scan_expression(s, SHIFTS, depth + 1, value));
    return weft_scanner_skip(s, ")");
  }
  WEFT_TRY(scan_expression(s, level + 1, depth, value));
  while (s->kind == WEFT_TOKEN_SIGN && strchr(signs[level], s->token[0])) {
    char sign = s->token[0];
    int64_t right = 0;
    WEFT_TRY(weft_scanner_advance(s));
    WEFT_TRY(level == SHIFTS ? weft_scanner_skip(s, "<") : WEFT_OK);
    WEFT_TRY(scan_expression(s, level + 1, depth, &right));
    WEFT_TRY(apply(s, sign, value, right));
  }
  return WEFT_OK;
}

weft_status weft_scanner_constant(weft_scanner *s, int64_t *value) {
  *value = 0;
  return scan_expression(s, SHIFTS, 0, value);
}
