#include "support/check.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MAX_REPORTS = 10 };

static atomic_int missed;

static bool miss(check_site site, const char *first, const char *second, const char *third) {
  if (atomic_fetch_add(&missed, 1) < MAX_REPORTS || site.fatal) {
    fprintf(stderr, "%s:%d: %s %s: %s\n", site.file, site.line, first, second, third);
  }
  if (site.fatal) {
    atomic_store(&missed, 0);
    _fail(site.file, site.line);
  }
  return false;
}

bool check_status(check_site site, weft_status actual, weft_status wanted,
                  const char *const *words) {
  if (actual != wanted) {
    return miss(site, "unexpected", weft_status_name(actual),
                actual == WEFT_OK ? "the call succeeded" : weft_last_error());
  }
  return words == NULL || check_mentions(site, weft_last_error(), words);
}

bool check_mentions(check_site site, const char *text, const char *const *words) {
  for (; *words != NULL; words++) {
    if (text[0] == '\0' || strstr(text, *words) == NULL) {
      return miss(site, "the text lacks", *words, text);
    }
  }
  return true;
}

bool check_true(check_site site, bool condition, const char *text) {
  return condition || miss(site, "not", "true", text);
}

int take_missed_expectations(void) {
  return atomic_exchange(&missed, 0);
}
