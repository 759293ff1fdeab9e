#include "base/text.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
  put(printer, text, length < 0 ? 0 : WEFT_MIN_OF((size_t)length, sizeof text - 1));
}

void weft_print_escaped(weft_printer *printer, const char *text, bool json) {
  const char *plain = text;
  for (; *text; text++) {
    unsigned char c = (unsigned char)*text;
    if (c >= ' ' && c != '"' && c != '\\' && (json || c != '&')) {
      continue;
    }
    put(printer, plain, (size_t)(text - plain));
    plain = text + 1;
    if (c == '&') {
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
