/* The life of a stored value: how it is made, copied, assigned, moved and ended.
 *
 * For a plain type all of these are copies of bytes, or nothing. A type is managed if more is
 * needed: an object's handles are counted by its binding, strings and lists own memory
 * (types/heap.h), and a host's type may have hooks (types/hooks.h). Rows, resources, buffers,
 * events and commands all come through here. Migrations and snapshots have values whose layout is
 * not the declared one, so they use the same steps by layout, from types/heap.h. A new kind of
 * managed type extends those steps and lifecycle.c.
 *
 * Invariants:
 * - Each stored value is made once, and ended once. Moving it does neither.
 * - Only weft_value_import can fail, and only it takes a value that a caller made. So a managed
 *   value is imported, mostly by recording a command, before anything changes.
 * - The source of a copy is not in a cluster that grows meanwhile: its rows move away. */
#ifndef WEFT_STORAGE_LIFECYCLE_H
#define WEFT_STORAGE_LIFECYCLE_H

#include "types/heap.h"

/* Reports a stored copy of a handle that came or went, if its type is an object. */
static inline void weft_count_handle(const weft_declaration *type, const void *value,
                                     int32_t change) {
  if (type->count) {
    uint32_t handle;
    memcpy(&handle, value, sizeof handle);
    if (handle) {
      type->count(type->user, handle, change);
    }
  }
}

/* The parts of the calls below that only a managed type needs. */
void weft_managed_copied(const weft_declaration *type, const void *values, size_t count);
void weft_managed_construct(const weft_declaration *type, char *to, const weft_value *value);
void weft_managed_assign(weft_world *world, const weft_declaration *type, char *to,
                         const weft_value *value);
void weft_managed_destroy(weft_world *world, const weft_declaration *type, void *values,
                          size_t count);

static inline bool weft_has_hooks(const weft_declaration *type) {
  return WEFT_UNLIKELY(type->derived.managed) && type->form.layout->hooks;
}

/* Whether a caller's value of the type must be imported before it is used. */
static inline bool weft_needs_import(const weft_declaration *type) {
  return type->derived.managed && type->kind != WEFT_KIND_OBJECT;
}

/* Makes a value at `to` from a caller's, whose `data` is not NULL. If that has a mask, `mask` gets
 * a copy which covers each string or list wholly or not at all. A failure leaves nothing to end. */
weft_status weft_managed_import(weft_world *world, const weft_declaration *type, char *to,
                                char *mask, const weft_value *value);
WEFT_INLINE weft_status weft_value_import(weft_world *world, const weft_declaration *type, char *to,
                                          char *mask, const weft_value *value) {
  size_t size = type->form.layout->size;
  weft_copy_small(to, value->data, size);
  if (mask && value->mask) {
    weft_copy_small(mask, value->mask, size);
  }
  return WEFT_UNLIKELY(type->derived.managed) ? weft_managed_import(world, type, to, mask, value)
                                              : WEFT_OK;
}

/* Writes the bytes of the value over those at `to`. */
WEFT_INLINE void weft_value_merge(const weft_value *value, char *to, size_t size) {
  if (value->data && !value->mask) {
    weft_copy_small(to, value->data, size);
    return;
  }
  const char *mask = value->mask;
  for (size_t i = 0; value->data && i < size; i++) {
    if (mask[i]) {
      to[i] = ((const char *)value->data)[i];
    }
  }
}

/* The bytes of the value over the type's defaults. They are no stored value, and need no end. */
WEFT_INLINE void weft_value_compose(const weft_declaration *type, char *to,
                                    const weft_value *value) {
  if (!value->data || value->mask) {
    weft_copy_small(to, type->form.defaults, type->derived.size);
  }
  weft_value_merge(value, to, type->derived.size);
}

/* Makes a value at `to` from that one over the type's defaults. */
WEFT_INLINE void weft_value_construct(const weft_declaration *type, char *to,
                                      const weft_value *value) {
  if (WEFT_UNLIKELY(type->derived.managed)) {
    weft_managed_construct(type, to, value);
  } else {
    weft_value_compose(type, to, value);
  }
}

/* Makes copies of `count` values at `to`. It and the next are for a type without hooks. */
static inline void weft_values_copy(const weft_declaration *type, void *to, const void *from,
                                    size_t count) {
  weft_copy_small(to, from, count * type->derived.size);
  if (WEFT_UNLIKELY(type->derived.managed)) {
    weft_managed_copied(type, to, count);
  }
}

/* Makes `count` copies of one value at `to`. */
static inline void weft_values_fill(const weft_declaration *type, void *to, const void *value,
                                    size_t count) {
  weft_fill(to, value, type->derived.size, count);
  if (WEFT_UNLIKELY(type->derived.managed)) {
    weft_managed_copied(type, to, count);
  }
}

/* Writes the value, whose `data` is not NULL, over a stored one. */
WEFT_INLINE void weft_value_assign(weft_world *world, const weft_declaration *type, char *to,
                                   const weft_value *value) {
  if (value->data == to) {
    return;
  }
  if (WEFT_UNLIKELY(type->derived.managed)) {
    weft_managed_assign(world, type, to, value);
  } else {
    weft_value_merge(value, to, type->derived.size);
  }
}

/* Whether that would change what a game can read. */
bool weft_value_differs(const weft_declaration *type, const char *stored, const weft_value *value);

/* Completes a move of values whose bytes have been copied, and are still at `from`. */
static inline void weft_values_moved(const weft_declaration *type, void *to, void *from,
                                     size_t count) {
  if (weft_has_hooks(type)) {
    weft_hooks_moved(type->form.layout, to, from, count);
  }
}

/* For the place of values whose bytes have been moved to another. */
static inline void weft_values_vacate(const weft_declaration *type, void *values, size_t count) {
  if (WEFT_UNLIKELY(type->derived.managed)) {
    weft_heap_vacate(type->form.layout, values, count);
  }
}

static inline void weft_values_destroy(weft_world *world, const weft_declaration *type,
                                       void *values, size_t count) {
  if (WEFT_UNLIKELY(type->derived.managed)) {
    weft_managed_destroy(world, type, values, count);
  }
}

/* weft_values_moved for the columns that both clusters have, of one row. */
void weft_row_moved(const weft_world *world, const weft_cluster *to, uint32_t to_row,
                    const weft_cluster *from, uint32_t from_row);

/* Vacating and destroying for all columns of some rows. */
void weft_rows_vacate(const weft_world *world, const weft_cluster *cluster, uint32_t first,
                      uint32_t count);
void weft_rows_destroy(weft_world *world, const weft_cluster *cluster, uint32_t first,
                       uint32_t count);

#endif
