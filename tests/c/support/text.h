/* The notes: one text that bodies on any thread, and the engine's writers, append to. */
#ifndef WEFT_TEST_TEXT_H
#define WEFT_TEST_TEXT_H

#include "base/compiler.h"
#include "support/check.h"

/* Appends a word, after a space unless it is the first. */
void note(const char *format, ...) WEFT_PRINTF(1, 2);
/* A weft_write_fn. */
bool write_notes(void *user, const char *text, size_t length);
const char *notes(void);
void clear_notes(void);
uint32_t occurrences(const char *text, const char *word);
/* `count` copies of a piece in which each # stands for the copy's number. The caller frees it. */
char *repeated(const char *piece, uint32_t count);

/* The notes since the last check are exactly these. */
#define assert_notes(wanted) (assert_string_equal(notes(), wanted), clear_notes())

#endif
