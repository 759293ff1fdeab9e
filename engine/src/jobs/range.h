/* A range of units that threads claim from. Each thread starts in a part of its own, so that it
 * meets the same data every tick, and moves on to the others' when that is empty. */
#ifndef WEFT_JOBS_RANGE_H
#define WEFT_JOBS_RANGE_H

#include "base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { WEFT_CLAIMS_PER_THREAD = 32 };

typedef struct weft_part {
  /* Relaxed: it only hands out numbers. The pool's lock orders the data. */
  _Alignas(WEFT_CACHE_LINE) _Atomic uint32_t next;
  uint32_t stop; /* both count claims */
} weft_part;

typedef struct weft_range {
  weft_part *parts; /* one for each thread */
  uint32_t part_count;
  uint32_t first, count, grain;
} weft_range;

/* The units in a claim, if each thread is to get about `claims` of them. */
static inline uint32_t weft_range_grain(uint32_t count, uint32_t threads, uint32_t claims) {
  uint64_t total = (uint64_t)threads * (claims ? claims : WEFT_CLAIMS_PER_THREAD);
  return (uint32_t)WEFT_MAX_OF((count + total - 1) / total, 1U);
}

/* Returns how many more threads than the caller could find a claim. */
static inline uint32_t weft_range_open(weft_range *range, uint32_t threads, uint32_t first,
                                       uint32_t count, uint32_t grain) {
  uint64_t claims = ((uint64_t)count + grain - 1) / grain;
  range->part_count = (uint32_t)WEFT_MAX_OF(WEFT_MIN_OF(claims, threads), 1U);
  range->first = first;
  range->count = count;
  range->grain = grain;
  for (uint32_t i = 0; i < range->part_count; i++) {
    uint32_t start = (uint32_t)(claims * i / range->part_count);
    atomic_store_explicit(&range->parts[i].next, start, memory_order_relaxed);
    range->parts[i].stop = (uint32_t)(claims * (i + 1) / range->part_count);
  }
  return range->part_count - 1;
}

/* `*emptied` counts the parts that this thread found empty, and starts at 0. */
static inline bool weft_range_claim(const weft_range *range, uint32_t thread, uint32_t *emptied,
                                    uint32_t *first, uint32_t *stop) {
  for (; *emptied < range->part_count; ++*emptied) {
    weft_part *part = &range->parts[(thread + *emptied) % range->part_count];
    if (atomic_load_explicit(&part->next, memory_order_relaxed) >= part->stop) {
      continue;
    }
    uint32_t claim = atomic_fetch_add_explicit(&part->next, 1, memory_order_relaxed);
    if (claim < part->stop) {
      uint32_t offset = claim * range->grain;
      *first = range->first + offset;
      *stop = *first + WEFT_MIN_OF(range->grain, range->count - offset);
      return true;
    }
  }
  return false;
}

#endif
