/* Formatted output to a weft_write_fn. */
#ifndef WEFT_BASE_TEXT_H
#define WEFT_BASE_TEXT_H

#include "base/compiler.h"
#include "weft/base.h"

/* `failed` is sticky, so a caller checks once. A NULL `write` discards the text. */
typedef struct weft_printer {
  weft_write_fn write;
  void *user;
  bool failed;
} weft_printer;

/* The length of the UTF-8 character at `text`, or 0 if the bytes there are none. */
size_t weft_character_length(const char *text);
/* Replaces each byte that is part of no UTF-8 character by a question mark. A message may quote any
 * bytes, or be cut inside a character, and what shows it may accept only UTF-8. */
void weft_make_utf8(char *text);

/* At most WEFT_MESSAGE_SIZE bytes, in one write. */
void weft_print(weft_printer *printer, const char *format, ...) WEFT_PRINTF(2, 3);
/* For the inside of a quoted JSON string, or of a DOT one. Stray bytes become U+FFFD. */
void weft_print_escaped(weft_printer *printer, const char *text, bool json);
weft_status weft_printer_status(const weft_printer *printer);

#endif
