#include "support/text.h"

#include "platform/platform.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char written[1 << 20];
static size_t written_length;
static atomic_flag writing = ATOMIC_FLAG_INIT;

static bool append(const char *text, size_t length, bool spaced) {
  while (atomic_flag_test_and_set(&writing)) {
    weft_thread_yield();
  }
  bool fits = expect(written_length + length + 2 <= sizeof written);
  if (fits) {
    if (spaced && written_length > 0) {
      written[written_length++] = ' ';
    }
    memcpy(written + written_length, text, length);
    written_length += length;
    written[written_length] = '\0';
  }
  atomic_flag_clear(&writing);
  return fits;
}

void note(const char *format, ...) {
  char word[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(word, sizeof word, format, arguments);
  va_end(arguments);
  append(word, strlen(word), true);
}

bool write_notes(void *user, const char *text, size_t length) {
  (void)user;
  return append(text, length, false);
}

const char *notes(void) {
  return written;
}

void clear_notes(void) {
  written_length = 0;
  written[0] = '\0';
}

uint32_t occurrences(const char *text, const char *word) {
  uint32_t count = 0;
  for (text = strstr(text, word); text != NULL; text = strstr(text + 1, word)) {
    count++;
  }
  return count;
}

char *repeated(const char *piece, uint32_t count) {
  enum { DIGITS = 10 };
  size_t size = (strlen(piece) + (size_t)occurrences(piece, "#") * DIGITS) * count + 1;
  char *text = calloc(size, 1);
  if (text == NULL) {
    abort();
  }
  size_t length = 0;
  for (unsigned i = 0; i < count; i++) {
    for (const char *letter = piece; *letter != '\0'; letter++) {
      if (*letter == '#') {
        length += (size_t)snprintf(text + length, size - length, "%u", i);
      } else {
        text[length++] = *letter;
      }
    }
  }
  return text;
}
