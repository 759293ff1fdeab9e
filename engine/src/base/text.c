#include "base/text.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

size_t weft_character_length(const char *text) {
  static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)text;
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) {
    return bytes[0] < 0x80;
  }
  size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
  uint32_t code = bytes[0] & 0x7fU >> length;
  for (size_t i = 1; i < length; i++) {
    if (bytes[i] >> 6 != 2) {
      return 0;
    }
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= lowest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

void weft_make_utf8(char *text) {
  while (*text) {
    size_t length = weft_character_length(text);
    if (length == 0) {
      *text = '?';
    }
    text += length;
  }
}

static void put(weft_printer *printer, const char *text, size_t length) {
  if (printer->write && !printer->failed && length > 0) {
    printer->failed = !printer->write(printer->user, text, length);
  }
}

void weft_print(weft_printer *printer, const char *format, ...) {
  char text[WEFT_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  if (length > 0) {
    weft_make_utf8(text);
    put(printer, text, WEFT_MIN_OF((size_t)length, sizeof text - 1));
  }
}

void weft_print_escaped(weft_printer *printer, const char *text, bool json) {
  const char *plain = text;
  for (; *text; text++) {
    unsigned char c = (unsigned char)*text;
    size_t length = weft_character_length(text);
    if (length > 0 && c >= ' ' && c != '"' && c != '\\' && (json || c != '&')) {
      text += length - 1;
      continue;
    }
    put(printer, plain, (size_t)(text - plain));
    plain = text + 1;
    if (length == 0) {
      weft_print(printer, "\xef\xbf\xbd");
    } else if (c == '&') {
      weft_print(printer, "&amp;");
    } else if (c >= ' ') {
      weft_print(printer, "\\%c", c);
    } else if (json) {
      weft_print(printer, "\\u%04x", c);
    } else {
      weft_print(printer, c == '\n' ? "\\n" : " ");
    }
  }
  put(printer, plain, (size_t)(text - plain));
}

weft_status weft_printer_status(const weft_printer *printer) {
  return printer->failed ? WEFT_FAIL(WEFT_ERROR_PLATFORM, "the output could not be written")
                         : WEFT_OK;
}
