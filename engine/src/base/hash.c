#include "base/hash.h"

uint64_t weft_hash_bytes(uint64_t hash, const void *data, size_t size) {
  const char *bytes = data;
  for (; size >= 8; size -= 8, bytes += 8) {
    uint64_t word;
    memcpy(&word, bytes, 8);
    hash = weft_hash_word(hash, word);
  }
  uint64_t tail = size;
  for (size_t i = 0; i < size; i++) {
    tail = tail << 8 | (unsigned char)bytes[i];
  }
  return weft_hash_word(hash, tail);
}
