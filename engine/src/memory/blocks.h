/* Cache-line-aligned blocks, carved from slabs and recycled by size class. Clusters come and go
 * every tick; this keeps that away from the allocator and packs small ones without overhead.
 *
 * A world's pools share a depot. A pool that needs a slab first takes one that any pool has
 * emptied, and a large slab that stays empty goes back to the allocator. For one thread at a time.
 */
#ifndef WEFT_MEMORY_BLOCKS_H
#define WEFT_MEMORY_BLOCKS_H

#include "memory/memory.h"

enum { WEFT_BLOCK_CLASSES = 81, WEFT_IDLE_SLAB_TICKS = 256 };

typedef struct weft_slab {
  char *start;
  size_t size;
  size_t taken; /* blocks */
  bool recent;  /* a block came back since the depot last looked */
} weft_slab;

typedef WEFT_ARRAY(weft_slab) weft_slabs;

typedef struct weft_depot {
  struct weft_blocks *pools;
  weft_slabs spares; /* with room for all `slab_count`, so that adding one cannot fail */
  size_t slab_count;
  uint32_t ticks;
} weft_depot;

typedef struct weft_blocks {
  weft_depot *depot;
  struct weft_blocks *next_pool;
  weft_slabs slabs; /* by address */
  char *next;
  size_t left, total;
  size_t expected; /* a hint of what `total` is about to reach, or 0 */
  /* Kept apart from the blocks, so that a script's write through a stale row cannot break them. */
  struct {
    WEFT_ARRAY(void *) free;
    size_t made;
  } classes[WEFT_BLOCK_CLASSES];
} weft_blocks;

/* The pool is zeroed, as is the depot before its first. */
void weft_blocks_init(weft_blocks *blocks, weft_depot *depot);
void *weft_block_take(weft_memory *memory, weft_blocks *blocks, size_t size, size_t alignment);
/* Takes the same size and alignment. It cannot fail. */
void weft_block_give(weft_memory *memory, weft_blocks *blocks, void *block, size_t size,
                     size_t alignment);

/* Frees the large slabs that have been empty since the last call. */
void weft_depot_trim(weft_memory *memory, weft_depot *depot);
/* Frees it with all its pools. */
void weft_depot_destroy(weft_memory *memory, weft_depot *depot);

static inline void weft_depot_count_tick(weft_memory *memory, weft_depot *depot) {
  if (WEFT_UNLIKELY(++depot->ticks % WEFT_IDLE_SLAB_TICKS == 0)) {
    weft_depot_trim(memory, depot);
  }
}

#endif
