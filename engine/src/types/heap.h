/* The memory of strings and lists.
 *
 * Each has a block with a count of the fields that point to it. So a copy of a value is its bytes
 * and one more count, which cannot fail, and a block is copied only when a field that shares it is
 * to change. Nothing is looked up in a table, and threads meet only in the allocator.
 *
 * Invariants:
 * - A string or a list in a world's data, or in a snapshot that was taken, is zeros or is sealed:
 *   it points to a block of that world's, and is counted there.
 * - Any other is borrowed. It points to a caller's memory or into a save, and counts nowhere.
 * - A block that is shared never changes.
 * - No result depends on an address, on a count or on a capacity.
 *
 * The calls on values do nothing for a layout that owns no memory. Values need no alignment. */
#ifndef WEFT_TYPES_HEAP_H
#define WEFT_TYPES_HEAP_H

#include "state/world.h"
#include "types/hooks.h"

/* Gives a new world the mark by which it knows its own blocks. */
void weft_heap_open(weft_world *world);
/* Frees the layouts that were made to last, after all values. */
void weft_heap_close(weft_world *world);

/* Trades a reference to a layout that owns memory for one to an equal layout that lasts as long as
 * the world, so that code may keep pointers to its fields. It drops the reference if it fails. */
weft_status weft_layout_make_lasting(weft_world *world, const weft_layout **layout);

static inline weft_list weft_list_load(const void *from) {
  weft_list list;
  memcpy(&list, from, sizeof list);
  return list;
}

/* Calls `visit` with each string and list in the values themselves, and not with those in lists. */
typedef void (*weft_owner_fn)(void *user, const weft_field *field, char *at);
void weft_heap_visit(const weft_layout *layout, const void *values, size_t count,
                     weft_owner_fn visit, void *user);

/* Completes a copy of the bytes of a world's own values. */
void weft_heap_share(const weft_layout *layout, const void *values, size_t count);
/* Makes copies of those at `to`, also if they have hooks. */
void weft_heap_copy(const weft_layout *layout, void *to, const void *from, size_t count);
/* As weft_heap_share, for values from anywhere: what is not this world's is copied into it. After a
 * failure their strings and lists are empty. */
weft_status weft_heap_adopt(weft_world *world, const weft_layout *layout, void *values,
                            size_t count);
/* The same for one value. A `mask` is made to cover each string or list wholly or not at all. */
weft_status weft_heap_adopt_masked(weft_world *world, const weft_layout *layout, char *value,
                                   char *mask);
/* Ends values, also by their hook, and leaves their strings and lists empty. */
void weft_heap_release(weft_memory *memory, const weft_layout *layout, void *values, size_t count);
/* The same for one string or list of that field, as a weft_owner_fn with a weft_memory. */
void weft_heap_release_one(void *memory, const weft_field *field, char *at);
/* Empties the strings and lists of values whose bytes have moved elsewhere. A script may still
 * have such a row, and must find no pointer there that outlives its block. */
void weft_heap_vacate(const weft_layout *layout, void *values, size_t count);
/* Lets the weft_refs in a value's lists be changed, by copying those lists that are shared. */
weft_status weft_heap_unshare_refs(weft_world *world, const weft_layout *layout, void *value);

/* Values that whoever has this must release, whatever becomes of their type meanwhile. Zeros are
 * none, and so are values that own no memory. */
typedef struct weft_held_values {
  const weft_layout *layout;
  char *first;
  size_t count;
} weft_held_values;

static inline weft_held_values weft_hold_values(const weft_layout *layout, void *first,
                                                size_t count) {
  return (weft_held_values){layout->owns_memory ? layout : NULL, first, count};
}

static inline void weft_release_held(weft_memory *memory, weft_held_values *held) {
  if (WEFT_UNLIKELY(held->layout != NULL)) {
    weft_heap_release(memory, held->layout, held->first, held->count);
    *held = (weft_held_values){0};
  }
}

/* The bytes in a value's strings and lists, but not in those inside lists. */
size_t weft_heap_weight(const weft_layout *layout, const void *value);
/* Whether all strings and lists of the values, at any depth, are empty or this world's. */
bool weft_heap_is_sound(const weft_world *world, const weft_layout *layout, const void *values,
                        size_t count);

#endif
