/* Cache-line-aligned blocks, carved from slabs and recycled by size class. Clusters come and go
 * every tick; this keeps that away from the allocator and packs small ones without overhead.
 * Slabs are kept until the pool is destroyed. For one thread at a time. */
#ifndef WEFT_MEMORY_BLOCKS_H
#define WEFT_MEMORY_BLOCKS_H

#include "memory/memory.h"

enum { WEFT_BLOCK_CLASSES = 81 };

typedef struct weft_blocks {
  WEFT_ARRAY(void *) slabs;
  char *next;
  size_t left, total;
  /* Kept apart from the blocks, so that a script's write through a stale row cannot break them. */
  struct {
    WEFT_ARRAY(void *) free;
    size_t made;
  } classes[WEFT_BLOCK_CLASSES];
} weft_blocks;

void *weft_block_take(weft_memory *memory, weft_blocks *blocks, size_t size, size_t alignment);
/* Takes the same size and alignment. It cannot fail. */
void weft_block_give(weft_memory *memory, weft_blocks *blocks, void *block, size_t size,
                     size_t alignment);
void weft_blocks_destroy(weft_memory *memory, weft_blocks *blocks);

#endif
