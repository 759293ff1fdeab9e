/* Fields that own memory: strings and lists.
 *
 * Read them in place, and change them only through the calls here or those of a context. A value
 * that is given to Weft, as in a spawn, a set, an event or the defaults, may point anywhere, and
 * Weft copies what it points to. Copies within a world share their memory until one of them is
 * changed, and the last to go frees it.
 *
 * So never assign a string or a list in the world's data with `=`, nor a struct that has one; use
 * weft_field_assign. A copy that the caller makes with `=` lasts until the original is changed. */
#ifndef WEFT_FIELDS_H
#define WEFT_FIELDS_H

#include "weft/types.h"

WEFT_BEGIN_DECLS

/* Zeros are the empty string. */
typedef struct weft_string {
  const char *text; /* any bytes; in the world's data a NUL follows, or it is NULL if empty */
  uint32_t length;
  uint32_t seal; /* 0 in one that the caller makes */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t unused;
#endif
} weft_string;

/* Zeros are the empty list. */
typedef struct weft_list {
  const void *items;
  uint32_t length;
  uint32_t seal; /* 0 in one that the caller makes */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t unused;
#endif
} weft_list;

/* For bindings, which can tell the world's own strings and lists from stray bytes by this: their
 * `seal` is the low 32 bits of their address, exclusive-or WEFT_SEAL. */
enum { WEFT_SEAL = 0x5eed1e55 };

/* `float path[];` in a struct that C also defines: WEFT_LIST_OF(float) path; */
#define WEFT_LIST_OF(element) weft_list

/* The field of a type at a path such as "items" or "items.name", which leads through structs and
 * lists; NULL, with a message, if there is none. If the type has a string or a list, the field
 * lasts as long as the world, and otherwise as its layout. Thread: owner, or any body. */
WEFT_API const weft_field *weft_type_field(const weft_world *world, weft_type type,
                                           const char *path);

/* These three change data of the world's that the caller got for writing.
 * Thread: owner, or any body. */

/* Stores a copy of `length` bytes. */
WEFT_API weft_status weft_string_set(weft_world *world, weft_string *string, const char *text,
                                     size_t length);
/* Gives a list of that field a length, which may be the one that it has; new elements are zeros.
 * `*items`, unless `items` is NULL, may then be written until the list is next resized or copied.
 * Growing by one element at a time takes constant time on average. */
WEFT_API weft_status weft_list_resize(weft_world *world, weft_list *list, const weft_field *field,
                                      uint32_t length, void **items);
/* Stores a copy of `from`, a whole value of that field, at `to`. The two may overlap. */
WEFT_API weft_status weft_field_assign(weft_world *world, const weft_field *field, void *to,
                                       const void *from);

#ifndef WEFT_NO_INLINE
/* A string to give to Weft, which points to the caller's terminated text. */
static inline weft_string weft_text(const char *text) {
  static weft_string empty;
  weft_string string = empty;
  string.text = text;
  while (text != NULL && text[string.length] != '\0' && string.length < UINT32_MAX) {
    string.length++;
  }
  return string;
}

/* A list to give to Weft, which points to the caller's elements. */
static inline weft_list weft_items(const void *items, uint32_t length) {
  static weft_list empty;
  weft_list list = empty;
  list.items = items;
  list.length = length;
  return list;
}
#endif

WEFT_END_DECLS
#endif
