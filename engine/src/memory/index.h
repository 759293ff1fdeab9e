/* An index from 64-bit hashes to numbers, with open addressing. */
#ifndef WEFT_MEMORY_INDEX_H
#define WEFT_MEMORY_INDEX_H

#include "memory/memory.h"

typedef struct weft_bucket {
  uint64_t hash;
  uint32_t value; /* 0 in a free bucket */
} weft_bucket;

/* Several values may share a hash, so the caller compares each candidate with its key. */
typedef struct weft_index {
  weft_bucket *buckets;
  uint32_t count, capacity;
} weft_index;

/* The next value stored under `hash`, or 0. `*probe` starts at 0. */
static inline uint32_t weft_index_next(const weft_index *index, uint64_t hash, uint32_t *probe) {
  while (index->capacity > 0) {
    const weft_bucket *bucket = &index->buckets[(hash + (*probe)++) & (index->capacity - 1)];
    if (bucket->value == 0 || bucket->hash == hash) {
      return bucket->value;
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
