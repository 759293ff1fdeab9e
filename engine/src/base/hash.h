/* Bit mixing, for hashes and random streams. */
#ifndef WEFT_BASE_HASH_H
#define WEFT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define WEFT_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

/* A bijection with the constants of SplitMix64's output function. */
static inline uint64_t weft_mix(uint64_t x) {
  x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
  return x ^ (x >> 31);
}

static inline uint64_t weft_hash_word(uint64_t hash, uint64_t word) {
  return weft_mix((hash + WEFT_GOLDEN) ^ word);
}

uint64_t weft_hash_bytes(uint64_t hash, const void *data, size_t size);

static inline uint64_t weft_hash_string(uint64_t hash, const char *text) {
  return weft_hash_bytes(hash, text, strlen(text));
}

/* The next number of a stream, in [0, 1). */
static inline double weft_random_next(uint64_t *state) {
  *state += WEFT_GOLDEN;
  return (double)(int64_t)(weft_mix(*state) >> 11) * 0x1p-53;
}

#endif
