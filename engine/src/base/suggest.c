#include "base/suggest.h"

#include "base/compiler.h"
#include "weft/limits.h"

#include <stdio.h>
#include <string.h>

enum { MOST_EDITS = 3, TOO_FAR = MOST_EDITS + 1 };

/* Not tolower, which follows the host's locale. */
static bool same_letter(char a, char b) {
  return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* The fewest edits that turn one word into the other. Row i of the table has those from the first i
 * bytes of `a` to each beginning of `b`; only the last three rows are kept. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length) {
  uint8_t rows[3][WEFT_MAX_NAME_LENGTH + 1] = {{0}};
  for (size_t j = 0; j <= b_length; j++) {
    rows[0][j] = (uint8_t)j;
  }
  for (size_t i = 1; i <= a_length; i++) {
    uint8_t *row = rows[i % 3];
    const uint8_t *above = rows[(i + 2) % 3];
    const uint8_t *two_above = rows[(i + 1) % 3];
    row[0] = (uint8_t)i;
    for (size_t j = 1; j <= b_length; j++) {
      int edits = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
      edits = WEFT_MIN_OF(edits, WEFT_MIN_OF(above[j], row[j - 1]) + 1);
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        edits = WEFT_MIN_OF(edits, two_above[j - 2] + 1);
      }
      row[j] = (uint8_t)edits;
    }
  }
  return rows[a_length % 3][b_length];
}

static size_t distance_if_near(const char *wanted, const char *known) {
  size_t a = strlen(wanted);
  size_t b = strlen(known);
  size_t longer = WEFT_MAX_OF(a, b);
  size_t allowed = WEFT_MIN_OF((longer + 1) / 3, (size_t)MOST_EDITS);
  if (longer > WEFT_MAX_NAME_LENGTH || longer - WEFT_MIN_OF(a, b) > allowed) {
    return TOO_FAR;
  }
  size_t edits = count_edits(wanted, a, known, b);
  return edits <= allowed ? edits : TOO_FAR;
}

/* Keeps `known` if it is the nearest so far, and returns whether it is. */
static bool consider(weft_suggestion *best, const char *known) {
  size_t distance = distance_if_near(best->wanted, known);
  bool is_better =
      distance != TOO_FAR && (!best->nearest || distance < best->distance ||
                              (distance == best->distance && strcmp(known, best->nearest) < 0));
  if (is_better) {
    best->nearest = known;
    best->distance = distance;
  }
  return is_better;
}

void weft_suggest(weft_suggestion *suggestion, const char *known) {
  if (consider(suggestion, known)) {
    (void)snprintf(suggestion->text, sizeof suggestion->text, "; did you mean \"%s\"?", known);
  }
}

const char *weft_nearest_name(const char *word, const char *const *names, uint32_t count) {
  weft_suggestion best = {.wanted = word};
  for (uint32_t i = 0; word && names && i < count; i++) {
    if (names[i]) {
      consider(&best, names[i]);
    }
  }
  return best.nearest;
}
