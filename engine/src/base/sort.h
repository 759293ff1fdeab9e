/* Sorting numbers by a key. */
#ifndef WEFT_BASE_SORT_H
#define WEFT_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef struct weft_keyed {
  uint32_t key, number;
} weft_keyed;

/* A stable radix sort. `items` has room for twice `count`; the half that is returned is sorted. */
weft_keyed *weft_sort_by_key(weft_keyed *items, size_t count);

#endif
