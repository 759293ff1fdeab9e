/* What the fuzzers share. */
#ifndef WEFT_FUZZ_REQUIRE_H
#define WEFT_FUZZ_REQUIRE_H

#include "weft/weft.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool condition, const char *text) {
  if (!condition) {
    fprintf(stderr, "not true: %s (%s)\n", text, weft_last_error());
    abort();
  }
}

#endif
