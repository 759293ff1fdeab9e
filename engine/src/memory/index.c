#include "memory/index.h"

#include "base/error.h"

bool weft_index_reserve(weft_memory *memory, weft_index *index) {
  if ((index->count + 1) * 2 <= index->capacity) {
    return true;
  }
  weft_index grown = {.capacity = index->capacity ? index->capacity * 2 : 16};
  grown.buckets = weft_allocate_zeroed(memory, grown.capacity * sizeof *grown.buckets);
  if (!grown.buckets) {
    return false;
  }
  for (uint32_t i = 0; i < index->capacity; i++) {
    if (index->buckets[i].value) {
      weft_index_insert(&grown, index->buckets[i].hash, index->buckets[i].value);
    }
  }
  weft_index_destroy(memory, index);
  *index = grown;
  return true;
}

void weft_index_insert(weft_index *index, uint64_t hash, uint32_t value) {
  WEFT_ASSERT(value != 0 && index->count < index->capacity);
  uint64_t at = hash;
  while (index->buckets[at & (index->capacity - 1)].value) {
    at++;
  }
  index->buckets[at & (index->capacity - 1)] = (weft_bucket){hash, value};
  index->count++;
}

void weft_index_clear(weft_index *index) {
  if (index->capacity > 0) {
    memset(index->buckets, 0, index->capacity * sizeof *index->buckets);
  }
  index->count = 0;
}

void weft_index_destroy(weft_memory *memory, weft_index *index) {
  weft_release(memory, index->buckets, index->capacity * sizeof *index->buckets);
  *index = (weft_index){0};
}
