#include "base/error.h"

#include "base/text.h"
#include "weft/limits.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Per thread, like errno: a call from the wrong thread must not write into the world. */
static _Thread_local char last_error[WEFT_MESSAGE_SIZE];

#define STATUS_ROW(name, text) {#name, text},
static const struct { const char *name, *text; } statuses[] = {WEFT_STATUS_TABLE(STATUS_ROW)};

static bool is_status(weft_status status) {
  return (size_t)status < sizeof statuses / sizeof *statuses;
}

int weft_version(void) {
  return WEFT_VERSION;
}

const char *weft_status_name(weft_status status) {
  return is_status(status) ? statuses[status].name : "WEFT_ERROR_UNKNOWN";
}

const char *weft_status_text(weft_status status) {
  return is_status(status) ? statuses[status].text : "an unknown status";
}

const char *weft_last_error(void) {
  return last_error;
}

weft_status weft_set_error(weft_status status, const char *message) {
  return WEFT_FAIL(status, "%s", message ? message : weft_status_text(status));
}

void weft_error_format(const char *format, ...) {
  char text[WEFT_MESSAGE_SIZE] = "";
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  weft_make_utf8(text);
  memcpy(last_error, text, strlen(text) + 1);
}

weft_status weft_check_reserved(const uint64_t *words, size_t size, const char *descriptor) {
  for (size_t i = 0; i < size / sizeof *words; i++) {
    if (words[i] != 0) {
      return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                       "the reserved words of a %s are not zero; zero the whole descriptor, or "
                       "link the release of Weft that it was written for",
                       descriptor);
    }
  }
  return WEFT_OK;
}

weft_status weft_check_name(const char *name, const char *what) {
  if (!name || !*name) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a %s needs a name", what);
  }
  if (strlen(name) > WEFT_MAX_NAME_LENGTH) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the %s name \"%.32s...\" is past the limit of %d bytes",
                     what, name, WEFT_MAX_NAME_LENGTH);
  }
  return WEFT_OK;
}
