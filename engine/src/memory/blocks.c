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

void weft_blocks_init(weft_blocks *blocks, weft_depot *depot) {
  blocks->depot = depot;
  blocks->next_pool = depot->pools;
  depot->pools = blocks;
}

static weft_slab *slab_of(const weft_blocks *blocks, const void *block) {
  weft_slab *slab = blocks->slabs.items;
  for (size_t count = blocks->slabs.count; count > 1; count -= count / 2) {
    slab += (uintptr_t)slab[count / 2].start <= (uintptr_t)block ? count / 2 : 0;
  }
  WEFT_ASSERT((uintptr_t)block - (uintptr_t)slab->start < slab->size);
  return slab;
}

/* A small slab is not worth a later tick's call to the allocator. */
static bool is_idle(const weft_slab *slab) {
  return slab->taken == 0 && !slab->recent && slab->size >= LARGEST_BLOCK;
}

static bool is_empty(const weft_slab *slab) {
  return slab->taken == 0;
}

typedef bool (*slab_test)(const weft_slab *slab);

/* Moves the slabs that pass the test to the depot's spares. */
static void give_up_slabs(weft_blocks *blocks, slab_test leaves) {
  bool any = false;
  for (size_t i = 0; i < blocks->slabs.count; i++) {
    any |= leaves(&blocks->slabs.items[i]);
  }
  if (!any) {
    return;
  }
  for (size_t index = 0; index < WEFT_BLOCK_CLASSES; index++) {
    void **free_blocks = blocks->classes[index].free.items;
    size_t kept = 0;
    for (size_t i = 0; i < blocks->classes[index].free.count; i++) {
      free_blocks[kept] = free_blocks[i];
      kept += !leaves(slab_of(blocks, free_blocks[i]));
    }
    blocks->classes[index].made -= blocks->classes[index].free.count - kept;
    blocks->classes[index].free.count = kept;
  }
  if (blocks->left > 0 && leaves(slab_of(blocks, blocks->next))) {
    blocks->left = 0;
  }
  weft_slabs *spares = &blocks->depot->spares;
  size_t kept = 0;
  for (size_t i = 0; i < blocks->slabs.count; i++) {
    weft_slab slab = blocks->slabs.items[i];
    if (leaves(&slab)) {
      blocks->total -= slab.size;
      spares->items[spares->count++] = slab;
    } else {
      blocks->slabs.items[kept++] = slab;
    }
  }
  blocks->slabs.count = kept;
}

static size_t distance(size_t a, size_t b) {
  return a > b ? a - b : b - a;
}

/* The spare that holds `least` bytes and is nearest to `wanted`. Its `start` is NULL without one.
 */
static weft_slab take_spare(weft_slabs *spares, size_t least, size_t wanted) {
  weft_slab *best = NULL;
  for (size_t i = 0; i < spares->count; i++) {
    weft_slab *spare = &spares->items[i];
    if (spare->size >= least &&
        (!best || distance(spare->size, wanted) < distance(best->size, wanted))) {
      best = spare;
    }
  }
  if (!best) {
    return (weft_slab){0};
  }
  weft_slab slab = *best;
  *best = spares->items[--spares->count];
  return slab;
}

static weft_slab find_slab(weft_memory *memory, weft_depot *depot, size_t least, size_t wanted) {
  weft_slab slab = take_spare(&depot->spares, least, wanted);
  for (weft_blocks *pool = depot->pools; pool && !slab.start; pool = pool->next_pool) {
    give_up_slabs(pool, is_empty);
    slab = take_spare(&depot->spares, least, wanted);
  }
  if (!slab.start && WEFT_RESERVE(memory, depot->spares, depot->slab_count + 1)) {
    slab.start =
        weft_allocate_aligned(memory, wanted, wanted >= WEFT_HUGE_PAGE ? WEFT_HUGE_PAGE : 0);
    slab.size = wanted;
    depot->slab_count += slab.start != NULL;
  }
  return slab;
}

/* Slabs double, unless more is expected. Touching a huge page for the first time costs about as
 * much as a sixth of its small pages, so much that is expected gets whole ones. */
static size_t next_slab_size(const weft_blocks *blocks) {
  size_t lacking = blocks->expected - WEFT_MIN_OF(blocks->expected, blocks->total);
  lacking = lacking >= WEFT_HUGE_PAGE / 4 ? weft_align_up(lacking, WEFT_HUGE_PAGE) : lacking;
  return WEFT_MIN_OF(WEFT_MAX_OF(SMALLEST_SLAB + blocks->total, lacking), (size_t)LARGEST_SLAB);
}

static WEFT_NOINLINE bool add_slab(weft_memory *memory, weft_blocks *blocks, size_t size) {
  size_t room = WEFT_MAX_OF(size, next_slab_size(blocks));
  if (!WEFT_RESERVE_MORE(memory, blocks->slabs, 1)) {
    return false;
  }
  weft_slab slab = find_slab(memory, blocks->depot, size, room);
  if (!slab.start) {
    return false;
  }
  weft_slab *slabs = blocks->slabs.items;
  size_t at = blocks->slabs.count++;
  for (; at > 0 && (uintptr_t)slabs[at - 1].start > (uintptr_t)slab.start; at--) {
    slabs[at] = slabs[at - 1];
  }
  slabs[at] = slab;
  blocks->next = slab.start;
  blocks->left = slab.size;
  blocks->total += slab.size;
  return true;
}

void *weft_block_take(weft_memory *memory, weft_blocks *blocks, size_t size, size_t alignment) {
  if (!is_pooled(size, alignment)) {
    return weft_allocate_aligned(memory, size, alignment);
  }
  size_t index = class_of(&size);
  void *block;
  if (blocks->classes[index].free.count > 0) {
    block = blocks->classes[index].free.items[--blocks->classes[index].free.count];
  } else {
    if (!WEFT_RESERVE(memory, blocks->classes[index].free, blocks->classes[index].made + 1) ||
        (size > blocks->left && !add_slab(memory, blocks, size))) {
      return NULL;
    }
    blocks->classes[index].made++;
    block = blocks->next;
    blocks->next += size;
    blocks->left -= size;
  }
  slab_of(blocks, block)->taken++;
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
    weft_slab *slab = slab_of(blocks, block);
    slab->taken--;
    slab->recent = true;
  }
}

/* Frees those that are idle, and starts the next period for the others. */
static void age_slabs(weft_memory *memory, weft_depot *depot, weft_slabs *slabs) {
  size_t kept = 0;
  for (size_t i = 0; i < slabs->count; i++) {
    weft_slab slab = slabs->items[i];
    if (is_idle(&slab)) {
      weft_release_aligned(memory, slab.start);
      depot->slab_count--;
    } else {
      slab.recent = false;
      slabs->items[kept++] = slab;
    }
  }
  slabs->count = kept;
}

void weft_depot_trim(weft_memory *memory, weft_depot *depot) {
  for (weft_blocks *pool = depot->pools; pool; pool = pool->next_pool) {
    give_up_slabs(pool, is_idle);
    age_slabs(memory, depot, &pool->slabs);
  }
  age_slabs(memory, depot, &depot->spares);
}

static void release_slabs(weft_memory *memory, weft_slabs *slabs) {
  for (size_t i = 0; i < slabs->count; i++) {
    weft_release_aligned(memory, slabs->items[i].start);
  }
  WEFT_RELEASE_ARRAY(memory, *slabs);
}

void weft_depot_destroy(weft_memory *memory, weft_depot *depot) {
  for (weft_blocks *pool = depot->pools; pool; pool = pool->next_pool) {
    release_slabs(memory, &pool->slabs);
    for (size_t i = 0; i < WEFT_BLOCK_CLASSES; i++) {
      WEFT_RELEASE_ARRAY(memory, pool->classes[i].free);
    }
  }
  release_slabs(memory, &depot->spares);
}
