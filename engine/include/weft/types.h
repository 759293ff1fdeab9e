/* Declarations, and reflection on their layouts. */
#ifndef WEFT_TYPES_H
#define WEFT_TYPES_H

#include "weft/base.h"
#include "weft/limits.h"

WEFT_BEGIN_DECLS

typedef enum weft_kind {
  WEFT_KIND_COMPONENT,
  WEFT_KIND_TAG,
  WEFT_KIND_OBJECT, /* a component whose value is a uint32_t handle that a binding counts */
  WEFT_KIND_RESOURCE,
  WEFT_KIND_BUFFER,
  WEFT_KIND_EVENT,
  WEFT_KIND_CONTEXT,
  WEFT_KIND_STRUCT,   /* only a type for the fields of others */
  WEFT_KIND_RELATION, /* relation.h declares these */
  WEFT_KIND_PREFAB    /* and prefab.h these */
} weft_kind;

typedef enum weft_scalar {
  WEFT_INT8,
  WEFT_UINT8,
  WEFT_INT16,
  WEFT_UINT16,
  WEFT_INT32,
  WEFT_UINT32,
  WEFT_INT64,
  WEFT_UINT64,
  WEFT_FLOAT,
  WEFT_DOUBLE,
  WEFT_BOOL,
  WEFT_CHAR,
  WEFT_REF,
  WEFT_STRUCT, /* the field's `nested` has the layout */
  WEFT_ENUM,   /* an int32_t; the field's `nested` has the names */
  WEFT_STRING, /* a weft_string */
  WEFT_LIST    /* a weft_list; the field's `nested` is the layout of an element */
} weft_scalar;

typedef struct weft_layout weft_layout;

typedef struct weft_field {
  const char *name;
  const weft_layout *nested;
  weft_scalar scalar;
  uint32_t offset;
  uint32_t element_size;
  uint32_t count; /* the product of the dimensions; 1 if it is no array */
  uint32_t rank;  /* 0 if it is no array */
  uint32_t dimensions[WEFT_MAX_ARRAY_RANK];
} weft_field;

/* For a component whose values are more than their bytes, such as a C++ class. Hooks get `user`,
 * run on any of the world's threads, also several at once, and must not call Weft. `to` is always
 * memory that holds no value. The first four cannot fail.
 *
 * Such a type has no `defaults`, and no string or list of Weft's. A weft_value of it without a mask
 * points to a value that Weft copies; one with a mask gives only the bytes of some members. */
typedef struct weft_hooks {
  void (*construct)(void *user, void *to); /* default: zeros */
  void (*copy)(void *user, void *to, const void *from);
  /* Makes `to` of `from`, which thereby ends and is not destroyed. Default: its bytes are copied.
   */
  void (*move)(void *user, void *to, void *from);
  void (*destroy)(void *user, void *value);
  /* Passes what the members leave out to `write`, the same bytes for equal values. Saves, hashes
   * and `changed` filters use them. Without these two, a world that has such a value cannot be
   * saved. */
  bool (*save)(void *user, const void *value, weft_write_fn write, void *sink);
  /* Takes those bytes into a constructed value that has its members. False refuses the save. */
  bool (*load)(void *user, void *value, const char *bytes, size_t size);
  void *user;
  uint64_t reserved[4];
} weft_hooks;

/* Immutable. Only Weft makes these. */
struct weft_layout {
  uint32_t size;
  uint32_t alignment;
  uint32_t field_count; /* 0 for an opaque type */
  bool bare;            /* a lone element type such as "float": one field, named "value" */
  uint64_t signature;   /* a hash of names, types and offsets, the same in every world */
  const weft_field *fields;
  const char *name;         /* of the declaration whose field list it is, or NULL */
  const char *const *names; /* of an enum, which has no fields, by their values from 0 */
  uint32_t name_count;
  bool owns_memory;        /* it has a string or a list at some depth (see fields.h), or hooks */
  bool is_pointer;         /* opaque, and neither hashed nor saved */
  bool is_partial;         /* it is from `members`, so the bytes between its fields may be in use */
  const weft_hooks *hooks; /* or NULL */
};

/* Called as stored copies of an object handle come and go, in rows and in queued commands. It runs
 * on the owner thread and must not call Weft. Handle 0 is the default, and is not counted. */
typedef void (*weft_count_fn)(void *user, uint32_t handle, int32_t change);

/* One field of a struct that is described by offsets. */
typedef struct weft_member {
  const char *name;
  const char *type; /* such as "float[4][4]" or "void *"; NULL for opaque bytes */
  uint32_t offset;
  uint32_t size;
} weft_member;

typedef struct weft_type_desc {
  const char *name;
  weft_kind kind;
  const char *fields;   /* C member syntax; a buffer or struct may be a lone type; NULL: opaque */
  uint32_t size;        /* with `fields`, checked against them; without, the opaque type's */
  uint32_t alignment;   /* likewise */
  const void *defaults; /* one value; default: zeros */
  uint32_t length;      /* buffers: elements at first */
  uint32_t capacity;    /* events: how many are kept; default 65,536 */
  bool reloadable;     /* a reload may change the layout, unless it is also declared without this */
  weft_count_fn count; /* objects */
  void *user;          /* for `count` */
  WEFT_ANONYMOUS union {
    uint64_t reserved[4];
    WEFT_ANONYMOUS struct {
      /* In place of `fields`, with `size` and `alignment`. What they leave out is copied with the
       * value, but like padding it is neither hashed nor saved. */
      const weft_member *members;
      size_t member_count;
      const weft_hooks *hooks;
    };
  };
} weft_type_desc;

typedef struct weft_type_info {
  const char *name;
  weft_kind kind;
  const weft_layout *layout; /* NULL for a tag, a prefab, and a relation without fields */
  const void *defaults;
  WEFT_ANONYMOUS union {
    uint64_t reserved[4];
    weft_count_fn count; /* of an object: it tells a binding whether the handles are its own */
  };
} weft_type_info;

#define WEFT_QUOTE(...) #__VA_ARGS__

/* Defines a struct together with its field list:
 *   WEFT_STRUCT_DEFINE(Position, float x, y;);
 *   weft_type_desc desc = WEFT_STRUCT_TYPE(Position, WEFT_KIND_COMPONENT);
 * Its text ends in a marked comment that has the list again, with its macros expanded. */
#define WEFT_STRUCT_DEFINE(name, ...)                                                              \
  typedef struct name {                                                                            \
    __VA_ARGS__                                                                                    \
  } name;                                                                                          \
  static inline const char *weft_fields_of_##name(void) {                                          \
    return #__VA_ARGS__ "/*\036" WEFT_QUOTE(__VA_ARGS__) "*/";                                     \
  }                                                                                                \
  struct name
#define WEFT_STRUCT_TYPE(type, type_kind)                                                          \
  weft_struct_type(#type, type_kind, weft_fields_of_##type(), sizeof(type), WEFT_ALIGNOF(type))
/* The same as designated initializers, which C and C++20 can follow with others. */
#define WEFT_STRUCT_DESC(type, type_kind)                                                          \
  .name = #type, .kind = (type_kind), .fields = weft_fields_of_##type(), .size = sizeof(type),     \
  .alignment = WEFT_ALIGNOF(type)

/* Items of `members`, as in WEFT_MEMBER(Body, float[4][4], transform). */
#define WEFT_MEMBER(owner, type, name)                                                             \
  { #name, WEFT_QUOTE(type), offsetof(owner, name), sizeof(((owner *)0)->name) }
#define WEFT_OPAQUE_MEMBER(owner, name)                                                            \
  { #name, NULL, offsetof(owner, name), sizeof(((owner *)0)->name) }

/* In a library of weft.native, states the layouts that it was compiled for, as descriptors:
 *   WEFT_EXPECT_TYPES(WEFT_STRUCT_TYPE(Position, WEFT_KIND_COMPONENT));
 * A load or reload that gives one of those names another layout is then refused. */
#define WEFT_EXPECT_TYPES(...)                                                                     \
  WEFT_EXPORT bool weft_expected_type(uint32_t index, weft_type_desc *desc);                       \
  WEFT_EXPORT bool weft_expected_type(uint32_t index, weft_type_desc *desc) {                      \
    const weft_type_desc all[] = {__VA_ARGS__};                                                    \
    if (index < sizeof all / sizeof all[0]) {                                                      \
      *desc = all[index];                                                                          \
    }                                                                                              \
    return index < sizeof all / sizeof all[0];                                                     \
  }                                                                                                \
  struct weft_type_desc

#ifndef WEFT_NO_INLINE
static inline weft_type_desc weft_struct_type(const char *name, weft_kind kind, const char *fields,
                                              uint32_t size, uint32_t alignment) {
  static weft_type_desc empty;
  weft_type_desc desc = empty;
  desc.name = name;
  desc.kind = kind;
  desc.fields = fields;
  desc.size = size;
  desc.alignment = alignment;
  return desc;
}
#endif

/* Declares a name. Declaring it again with the same kind and layout gives the same type, which
 * lasts as long as the world. Thread: owner, idle or in an exclusive body. */
WEFT_API weft_status weft_type_declare(weft_world *world, const weft_type_desc *desc,
                                       weft_type *type);
/* WEFT_ERROR_LAYOUT if the name is declared, or staged, with another kind or other fields than the
 * descriptor has. It declares nothing. Thread: owner. */
WEFT_API weft_status weft_type_check(weft_world *world, const weft_type_desc *desc);
/* The type of that name, or 0. Thread: owner, or any body. */
WEFT_API weft_type weft_type_find(const weft_world *world, const char *name);
/* Types are numbered from 1 to this, in declaration order. Thread: owner, or any body. */
WEFT_API uint32_t weft_type_count(const weft_world *world);
/* Describes a type; while declarations are staged, as it was staged. The world owns what `info`
 * points to, until the type is declared again. Thread: owner, or any body. */
WEFT_API weft_status weft_type_describe(const weft_world *world, weft_type type,
                                        weft_type_info *info);
/* Parses a field list or a lone type without declaring anything. The caller releases the layout
 * before it closes the world. Thread: owner. */
WEFT_API weft_status weft_layout_parse(weft_world *world, const char *fields,
                                       const weft_layout **layout);
/* Releases a layout from weft_layout_parse. NULL is accepted. Thread: owner. */
WEFT_API void weft_layout_release(weft_world *world, const weft_layout *layout);

WEFT_END_DECLS
#endif
