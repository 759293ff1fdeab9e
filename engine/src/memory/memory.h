/* A world's memory: the host's allocator behind a lock, and growable arrays on top of it. */
#ifndef WEFT_MEMORY_MEMORY_H
#define WEFT_MEMORY_MEMORY_H

#include "base/compiler.h"
#include "platform/platform.h"
#include "weft/world.h"

#include <string.h>

typedef struct weft_memory {
  weft_allocator allocator;
  weft_mutex lock;      /* spares hosts a thread-safe allocator; a steady tick never takes it */
  _Atomic size_t bytes; /* relaxed: a statistic, which only the lock's holder writes */
} weft_memory;

/* The allocator itself, or the C library's in place of a zeroed one. */
weft_allocator weft_allocator_or_default(weft_allocator allocator);
void weft_memory_init(weft_memory *memory, weft_allocator allocator);
void weft_memory_destroy(weft_memory *memory);

/* These return NULL on failure and set no message. A size of 0 is valid. */
void *weft_allocate(weft_memory *memory, size_t size);
void *weft_allocate_zeroed(weft_memory *memory, size_t size);
void weft_release(weft_memory *memory, const void *pointer, size_t size);
/* Aligned to at least a cache line. */
void *weft_allocate_aligned(weft_memory *memory, size_t size, size_t alignment);
void weft_release_aligned(weft_memory *memory, const void *pointer);
char *weft_copy_string(weft_memory *memory, const char *text);
void weft_release_string(weft_memory *memory, const char *text);

static inline size_t weft_align_up(size_t size, size_t alignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

/* memcpy, without the call for the sizes that most components have. */
WEFT_INLINE void weft_copy_small(void *to, const void *from, size_t size) {
  if (size == 8) {
    memcpy(to, from, 8);
  } else if (size == 4) {
    memcpy(to, from, 4);
  } else if (size > 8 && size <= 16) {
    memcpy(to, from, 8);
    memcpy((char *)to + size - 8, (const char *)from + size - 8, 8);
  } else {
    memcpy(to, from, size);
  }
}

/* Copies item `from_row` of one array to item `to_row` of another, or of the same. It makes no call
 * at any size, so a loop over columns keeps its variables in registers. */
WEFT_INLINE void weft_copy_item(void *to_items, size_t to_row, const void *from_items,
                                size_t from_row, uint32_t size) {
  if (size == 4) {
    memcpy((char *)to_items + to_row * 4, (const char *)from_items + from_row * 4, 4);
    return;
  }
  if (size == 8) {
    memcpy((char *)to_items + to_row * 8, (const char *)from_items + from_row * 8, 8);
    return;
  }
  char *to = (char *)to_items + to_row * size;
  const char *from = (const char *)from_items + from_row * size;
  if (size >= 16) {
    for (size_t at = 0; at < size - 16; at += 16) {
      memcpy(to + at, from + at, 16);
    }
    memcpy(to + size - 16, from + size - 16, 16);
  } else if (size > 8) {
    memcpy(to, from, 8);
    memcpy(to + size - 8, from + size - 8, 8);
  } else if (size > 4) {
    memcpy(to, from, 4);
    memcpy(to + size - 4, from + size - 4, 4);
  } else {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

static inline void weft_prefetch_bytes(const void *data, size_t size) {
  for (size_t offset = 0; offset < size; offset += WEFT_CACHE_LINE) {
    WEFT_PREFETCH((const char *)data + offset);
  }
}

/* Stores `count` copies of a value. */
void weft_fill(void *to, const void *value, size_t size, size_t count);

#define WEFT_ARRAY(type)                                                                           \
  struct {                                                                                         \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                          \
    size_t count, capacity;                                                                        \
  }

typedef WEFT_ARRAY(char) weft_bytes;

bool weft_array_grow(weft_memory *memory, void *items_address, size_t *capacity, size_t wanted,
                     size_t item_size);

/* Each is true on success, and leaves the array as it was on failure. */
#define WEFT_RESERVE(memory, array, wanted)                                                        \
  (WEFT_LIKELY((wanted) <= (array).capacity) ||                                                    \
   weft_array_grow(memory, &(array).items, &(array).capacity, wanted, sizeof *(array).items))
#define WEFT_RESERVE_MORE(memory, array, more) WEFT_RESERVE(memory, array, (array).count + (more))
#define WEFT_PUSH(memory, array, item)                                                             \
  (WEFT_RESERVE_MORE(memory, array, 1) && ((array).items[(array).count++] = (item), true))
/* Lengthens the array with zeroed items, unless it is that long already. */
#define WEFT_EXTEND(memory, array, wanted)                                                         \
  ((wanted) <= (array).count ||                                                                    \
   (WEFT_RESERVE(memory, array, wanted) &&                                                         \
    (memset((array).items + (array).count, 0, ((wanted) - (array).count) * sizeof *(array).items), \
     (array).count = (wanted), true)))
/* `to` has room. */
#define WEFT_COPY_ARRAY(to, from)                                                                  \
  (((to).count = (from).count) > 0                                                                 \
       ? (void)memcpy((to).items, (from).items, (from).count * sizeof *(to).items)                 \
       : (void)0)
#define WEFT_RELEASE_ARRAY(memory, array)                                                          \
  (weft_release(memory, (array).items, (array).capacity * sizeof *(array).items),                  \
   (array).items = NULL, (array).count = (array).capacity = 0)

/* Aligned storage whose contents need not survive growth. */
typedef struct weft_scratch {
  void *data;
  size_t size;
} weft_scratch;

bool weft_scratch_reserve(weft_memory *memory, weft_scratch *scratch, size_t size,
                          size_t alignment);

/* Allocations that are freed together. `failed` is sticky, so a caller checks once. */
typedef struct weft_arena {
  struct weft_arena_block *last;
  bool failed;
} weft_arena;

/* Copies `size` bytes, or zeroes them if `data` is NULL. */
void *weft_arena_copy(weft_memory *memory, weft_arena *arena, const void *data, size_t size);
/* NULL stays NULL. */
const char *weft_arena_string(weft_memory *memory, weft_arena *arena, const char *text);
void weft_arena_release(weft_memory *memory, weft_arena *arena);

#endif
