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

bool weft_index_reserve(weft_memory *memory, weft_index *index) {
  if ((index->count + 1) * 2 <= index->capacity) {
    return true;
  }
  weft_index grown = {.capacity = index->capacity ? index->capacity * 2 : 16};
  grown.slots = weft_allocate_zeroed(memory, grown.capacity * sizeof *grown.slots);
  if (!grown.slots) {
    return false;
  }
  for (uint32_t i = 0; i < index->capacity; i++) {
    if (index->slots[i].value) {
      weft_index_insert(&grown, index->slots[i].hash, index->slots[i].value);
    }
  }
  weft_index_destroy(memory, index);
  *index = grown;
  return true;
}

void weft_index_insert(weft_index *index, uint64_t hash, uint32_t value) {
  uint64_t at = hash;
  while (index->slots[at & (index->capacity - 1)].value) {
    at++;
  }
  index->slots[at & (index->capacity - 1)] = (weft_index_slot){hash, value};
  index->count++;
}

void weft_index_clear(weft_index *index) {
  if (index->capacity > 0) {
    memset(index->slots, 0, index->capacity * sizeof *index->slots);
  }
  index->count = 0;
}

void weft_index_destroy(weft_memory *memory, weft_index *index) {
  weft_release(memory, index->slots, index->capacity * sizeof *index->slots);
  *index = (weft_index){0};
}
