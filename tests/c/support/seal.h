/* Making a save pass its checksum again, after its bytes were changed. */
#ifndef WEFT_TEST_SEAL_H
#define WEFT_TEST_SEAL_H

#include "snapshot/format.h"

#include <string.h>

/* There is room for a header and a checksum. */
static inline void seal_save(char *bytes, size_t size) {
  uint64_t word = size;
  memcpy(bytes + offsetof(weft_save_header, size), &word, sizeof word);
  word = weft_checksum_of(bytes, size - sizeof word);
  memcpy(bytes + size - sizeof word, &word, sizeof word);
}

#endif
