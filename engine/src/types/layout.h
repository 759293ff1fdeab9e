/* Layouts: shared, immutable descriptions of a struct, and what can be done with one. */
#ifndef WEFT_TYPES_LAYOUT_H
#define WEFT_TYPES_LAYOUT_H

#include "base/text.h"
#include "memory/memory.h"
#include "weft/fields.h"

/* Copies the fields and all names. `shape` has everything but `signature` and `owns_memory`. The
 * result has one reference, and holds one to each nested layout. */
const weft_layout *weft_layout_create(weft_memory *memory, const weft_layout *shape);
const weft_layout *weft_layout_retain(const weft_layout *layout);
void weft_layout_drop(weft_memory *memory, const weft_layout *layout);

uint32_t weft_layout_depth(const weft_layout *layout);
bool weft_layout_has_refs(const weft_layout *layout);
/* Either may be NULL. The names of their declarations make no difference. */
bool weft_layout_equal(const weft_layout *a, const weft_layout *b);
bool weft_field_equal(const weft_field *a, const weft_field *b);
const weft_field *weft_layout_field(const weft_layout *layout, const char *name);
/* The value of an enum's name, or its `name_count` if it has no such name. */
uint32_t weft_enum_value(const weft_layout *names, const char *name);
/* The name of the value at `from`, or NULL if C code stored one that has none. */
const char *weft_enum_name(const weft_layout *names, const void *from);

/* Skips padding, treats all NaNs alike, and takes strings and lists by what they hold. */
uint64_t weft_layout_hash(const weft_layout *layout, uint64_t hash, const void *values,
                          size_t count);
/* Calls `visit` with each weft_ref of an aligned value. It may change those in lists only after
 * weft_heap_unshare_refs. */
void weft_layout_visit_refs(const weft_layout *layout, void *value,
                            void (*visit)(void *user, weft_ref *ref), void *user);

/* Parses a field list, or with `allow_bare` also a lone type. `name` may be NULL. */
weft_status weft_schema_parse(weft_world *world, const char *name, const char *text,
                              bool allow_bare, const weft_layout **layout);

/* The same for the `fields` or the `members` of a descriptor, whose options are valid. */
weft_status weft_schema_of_type(weft_world *world, const weft_type_desc *desc,
                                const weft_layout **layout);

/* Refuses a layout that owns memory, by the name of that field. `what` is such as "a context". */
weft_status weft_require_plain(const weft_layout *layout, const char *what);

static inline bool weft_scalar_is_number(weft_scalar scalar) {
  return scalar <= WEFT_DOUBLE;
}
static inline bool weft_scalar_is_integer(weft_scalar scalar) {
  return scalar <= WEFT_UINT64;
}
static inline bool weft_scalar_is_signed(weft_scalar scalar) {
  return scalar == WEFT_INT8 || scalar == WEFT_INT16 || scalar == WEFT_INT32 ||
         scalar == WEFT_INT64 || scalar == WEFT_CHAR;
}
static inline bool weft_scalar_owns_memory(weft_scalar scalar) {
  return scalar == WEFT_STRING || scalar == WEFT_LIST;
}
double weft_scalar_load(weft_scalar scalar, const void *from);
/* An integer of `size` bytes, sign-extended if it is signed, and back. */
uint64_t weft_integer_load(weft_scalar scalar, size_t size, const void *from);
void weft_integer_store(size_t size, void *to, uint64_t value);

/* Whether values can go from one layout to the other by field name. Prints the dropped fields. */
weft_status weft_layout_check_conversion(const char *name, const weft_layout *from,
                                         const weft_layout *to, weft_printer *report);
/* Makes values of the world's from those of any. They start from `defaults`, or from zeros if that
 * is NULL. Numbers saturate. After a failure they can only be released. */
weft_status weft_values_convert(weft_world *world, const weft_layout *from, const void *old_values,
                                const weft_layout *to, void *new_values, const void *defaults,
                                size_t count);
/* The same where `to` owns no memory, which cannot fail. */
void weft_layout_convert(const weft_layout *from, const void *old_values, const weft_layout *to,
                         void *new_values, const void *defaults, size_t count);
/* Marks, in a zeroed mask for `to`, the fields that have any byte in one for `from`. A NULL
 * `old_mask` has all. The layouts are convertible. */
void weft_layout_convert_mask(const weft_layout *from, const char *old_mask, const weft_layout *to,
                              char *new_mask);

#endif
