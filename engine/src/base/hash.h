/* Bit mixing for hashes and random streams, and an index from hashes to numbers. */
#ifndef WEFT_BASE_HASH_H
#define WEFT_BASE_HASH_H

#include "base/memory.h"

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

typedef struct weft_index_slot {
  uint64_t hash;
  uint32_t value; /* 0 in a free slot */
} weft_index_slot;

/* Several values may share a hash, so the caller compares each candidate with its key. */
typedef struct weft_index {
  weft_index_slot *slots;
  uint32_t count, capacity;
} weft_index;

/* The next value stored under `hash`, or 0. `*probe` starts at 0. */
static inline uint32_t weft_index_next(const weft_index *index, uint64_t hash, uint32_t *probe) {
  while (index->capacity > 0) {
    const weft_index_slot *slot = &index->slots[(hash + (*probe)++) & (index->capacity - 1)];
    if (slot->value == 0 || slot->hash == hash) {
      return slot->value;
    }
  }
  return 0;
}

/* Makes room for one more insertion. */
bool weft_index_reserve(weft_memory *memory, weft_index *index);
void weft_index_insert(weft_index *index, uint64_t hash, uint32_t value);
void weft_index_clear(weft_index *index);
void weft_index_destroy(weft_memory *memory, weft_index *index);

#endif
