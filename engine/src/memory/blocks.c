#include "memory/blocks.h"

#include "base/error.h"

enum { LARGEST_BLOCK = 256 << 10, SMALLEST_SLAB = 8 << 10, LARGEST_SLAB = 16 << 20 };

/* The stress build pools nothing, so that sanitizers and failing allocators see every block. */
static bool is_pooled(size_t size, size_t alignment) {
#ifdef WEFT_STRESS
  (void)size;
  (void)alignment;
  return false;
#else
  return size <= LARGEST_BLOCK && alignment <= WEFT_CACHE_LINE;
#endif
}

/* Whole cache lines up to 1 KB, then eight steps for each doubling. Rounds `size` up. */
static size_t class_of(size_t *size) {
  size_t step = WEFT_CACHE_LINE;
  size_t skipped = 0;
  while (*size > step * 16) {
    step *= 2;
    skipped += 8;
  }
  *size = weft_align_up(*size, step);
  return skipped + *size / step;
}

static bool add_slab(weft_memory *memory, weft_blocks *blocks, size_t size) {
  size_t room = WEFT_MAX_OF(size, WEFT_MIN_OF(SMALLEST_SLAB + blocks->total, (size_t)LARGEST_SLAB));
  if (!WEFT_RESERVE_MORE(memory, blocks->slabs, 1)) {
    return false;
  }
  char *slab = weft_allocate_aligned(memory, room, room >= WEFT_HUGE_PAGE ? WEFT_HUGE_PAGE : 0);
  if (!slab) {
    return false;
  }
  blocks->slabs.items[blocks->slabs.count++] = slab;
  blocks->next = slab;
  blocks->left = room;
  blocks->total += room;
  return true;
}

void *weft_block_take(weft_memory *memory, weft_blocks *blocks, size_t size, size_t alignment) {
  if (!is_pooled(size, alignment)) {
    return weft_allocate_aligned(memory, size, alignment);
  }
  size_t index = class_of(&size);
  if (blocks->classes[index].free.count > 0) {
    return blocks->classes[index].free.items[--blocks->classes[index].free.count];
  }
  if (!WEFT_RESERVE(memory, blocks->classes[index].free, blocks->classes[index].made + 1) ||
      (size > blocks->left && !add_slab(memory, blocks, size))) {
    return NULL;
  }
  blocks->classes[index].made++;
  void *block = blocks->next;
  blocks->next += size;
  blocks->left -= size;
  return block;
}

void weft_block_give(weft_memory *memory, weft_blocks *blocks, void *block, size_t size,
                     size_t alignment) {
  if (!is_pooled(size, alignment)) {
    weft_release_aligned(memory, block);
  } else if (block) {
    size_t index = class_of(&size);
    WEFT_ASSERT(blocks->classes[index].free.count < blocks->classes[index].made);
    blocks->classes[index].free.items[blocks->classes[index].free.count++] = block;
  }
}

void weft_blocks_destroy(weft_memory *memory, weft_blocks *blocks) {
  for (size_t i = 0; i < blocks->slabs.count; i++) {
    weft_release_aligned(memory, blocks->slabs.items[i]);
  }
  WEFT_RELEASE_ARRAY(memory, blocks->slabs);
  for (size_t i = 0; i < WEFT_BLOCK_CLASSES; i++) {
    WEFT_RELEASE_ARRAY(memory, blocks->classes[i].free);
  }
}
