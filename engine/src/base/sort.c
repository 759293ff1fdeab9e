#include "base/sort.h"

weft_keyed *weft_sort_by_key(weft_keyed *items, size_t count) {
  weft_keyed *spare = items + count;
  uint32_t differing = 0;
  for (size_t i = 1; i < count; i++) {
    differing |= items[i].key ^ items[0].key;
  }
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    if ((differing >> shift & 0xff) == 0) {
      continue;
    }
    uint32_t starts[257] = {0};
    for (size_t i = 0; i < count; i++) {
      starts[(items[i].key >> shift & 0xff) + 1]++;
    }
    for (size_t digit = 1; digit < 256; digit++) {
      starts[digit] += starts[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
      spare[starts[items[i].key >> shift & 0xff]++] = items[i];
    }
    weft_keyed *sorted = spare;
    spare = items;
    items = sorted;
  }
  return items;
}
