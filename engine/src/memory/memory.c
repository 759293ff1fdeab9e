#include "memory/memory.h"

#include <stdlib.h>

static void *system_reallocate(void *user, void *pointer, size_t old_size, size_t new_size) {
  (void)user;
  (void)old_size;
  if (new_size == 0) {
    free(pointer);
    return NULL;
  }
  pointer = realloc(pointer, new_size);
  if (pointer && new_size >= WEFT_HUGE_PAGE) {
    weft_ask_for_huge_pages(pointer, new_size);
  }
  return pointer;
}

weft_allocator weft_allocator_or_default(weft_allocator allocator) {
  return allocator.reallocate ? allocator : (weft_allocator){system_reallocate, NULL};
}

void weft_memory_init(weft_memory *memory, weft_allocator allocator) {
  memory->allocator = weft_allocator_or_default(allocator);
  weft_mutex_init(&memory->lock);
}

void weft_memory_destroy(weft_memory *memory) {
  weft_mutex_destroy(&memory->lock);
}

static void *reallocate(weft_memory *memory, void *pointer, size_t old_size, size_t new_size) {
  weft_mutex_lock(&memory->lock);
  void *result = memory->allocator.reallocate(memory->allocator.user, pointer, old_size, new_size);
  if (result || new_size == 0) {
    size_t bytes = atomic_load_explicit(&memory->bytes, memory_order_relaxed);
    atomic_store_explicit(&memory->bytes, bytes - old_size + new_size, memory_order_relaxed);
  }
  weft_mutex_unlock(&memory->lock);
  return result;
}

void *weft_allocate(weft_memory *memory, size_t size) {
  return reallocate(memory, NULL, 0, size ? size : 1);
}

void *weft_allocate_zeroed(weft_memory *memory, size_t size) {
  void *pointer = weft_allocate(memory, size);
  return pointer ? memset(pointer, 0, size) : NULL;
}

void weft_release(weft_memory *memory, const void *pointer, size_t size) {
  if (pointer) {
    reallocate(memory, (void *)pointer, size ? size : 1, 0);
  }
}

/* Stands just before an aligned block. */
typedef struct aligned_header {
  void *base;
  size_t size;
} aligned_header;

void *weft_allocate_aligned(weft_memory *memory, size_t size, size_t alignment) {
  alignment = WEFT_MAX_OF(alignment, (size_t)WEFT_CACHE_LINE);
  size_t total = size + alignment + sizeof(aligned_header);
  char *base = total > size ? weft_allocate(memory, total) : NULL;
  if (!base) {
    return NULL;
  }
  size_t address = (size_t)(uintptr_t)base;
  char *block = base + (weft_align_up(address + sizeof(aligned_header), alignment) - address);
  ((aligned_header *)block)[-1] = (aligned_header){base, total};
  return block;
}

void weft_release_aligned(weft_memory *memory, const void *pointer) {
  if (pointer) {
    aligned_header header = ((const aligned_header *)pointer)[-1];
    weft_release(memory, header.base, header.size);
  }
}

char *weft_copy_string(weft_memory *memory, const char *text) {
  size_t size = strlen(text) + 1;
  char *copy = weft_allocate(memory, size);
  return copy ? memcpy(copy, text, size) : NULL;
}

void weft_release_string(weft_memory *memory, const char *text) {
  if (text) {
    weft_release(memory, text, strlen(text) + 1);
  }
}

void weft_fill(void *to, const void *value, size_t size, size_t count) {
  if (count == 0) {
    return;
  }
  memcpy(to, value, size);
  for (size_t done = 1; done < count;) {
    size_t step = WEFT_MIN_OF(done, count - done);
    memcpy((char *)to + done * size, to, step * size);
    done += step;
  }
}

bool weft_array_grow(weft_memory *memory, void *items_address, size_t *capacity, size_t wanted,
                     size_t item_size) {
  if (wanted > SIZE_MAX / 2 / item_size) {
    return false;
  }
  size_t grown = WEFT_MAX_OF(wanted, *capacity * 2);
#ifndef WEFT_STRESS
  grown = WEFT_MAX_OF(grown, WEFT_CACHE_LINE / item_size);
#endif
  void *items;
  memcpy(&items, items_address, sizeof items);
  items = reallocate(memory, items, *capacity * item_size, grown * item_size);
  if (!items) {
    return false;
  }
  memcpy(items_address, &items, sizeof items);
  *capacity = grown;
  return true;
}

bool weft_scratch_reserve(weft_memory *memory, weft_scratch *scratch, size_t size,
                          size_t alignment) {
  if (scratch->data && size <= scratch->size) {
    return true;
  }
  size = WEFT_MAX_OF(size, scratch->size * 2);
  void *data = weft_allocate_aligned(memory, size, alignment);
  if (!data) {
    return false;
  }
  weft_release_aligned(memory, scratch->data);
  *scratch = (weft_scratch){data, size};
  return true;
}

struct weft_arena_block {
  struct weft_arena_block *previous;
  size_t size, used;
  uint64_t data[];
};

void *weft_arena_copy(weft_memory *memory, weft_arena *arena, const void *data, size_t size) {
  size_t padded = weft_align_up(size, sizeof(uint64_t));
  struct weft_arena_block *block = arena->last;
  if (!block || padded > block->size - block->used) {
    size_t room = WEFT_MAX_OF(padded, (size_t)256);
    block = weft_allocate(memory, sizeof *block + room);
    if (!block) {
      arena->failed = true;
      return NULL;
    }
    *block = (struct weft_arena_block){arena->last, room, 0};
    arena->last = block;
  }
  char *copy = (char *)block->data + block->used;
  block->used += padded;
  return data ? memcpy(copy, data, size) : memset(copy, 0, size);
}

const char *weft_arena_string(weft_memory *memory, weft_arena *arena, const char *text) {
  return text ? weft_arena_copy(memory, arena, text, strlen(text) + 1) : NULL;
}

void weft_arena_release(weft_memory *memory, weft_arena *arena) {
  while (arena->last) {
    struct weft_arena_block *block = arena->last;
    arena->last = block->previous;
    weft_release(memory, block, sizeof *block + block->size);
  }
  arena->failed = false;
}
