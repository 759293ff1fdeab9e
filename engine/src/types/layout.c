#include "types/layout.h"

#include "base/error.h"
#include "base/hash.h"
#include "types/heap.h"
#include "types/hooks.h"

#include <math.h>

/* One allocation: this, the fields, the list of an enum's names, then the text of all names. */
typedef struct shared_layout {
  weft_layout layout;
  size_t size;
  uint32_t references, depth;
  bool has_refs;
  weft_hooks hooks;
  weft_field fields[];
} shared_layout;

static shared_layout *shared(const weft_layout *layout) {
  return (shared_layout *)layout;
}

static uint64_t hash_field(uint64_t hash, const weft_field *field) {
  hash = weft_hash_string(hash, field->name);
  hash = weft_hash_word(hash, (uint64_t)field->scalar << 32 | field->offset);
  hash = weft_hash_bytes(hash, field->dimensions, field->rank * sizeof *field->dimensions);
  return weft_hash_word(hash, field->nested ? field->nested->signature : 0);
}

static size_t allocation_size(const weft_layout *shape) {
  size_t size = sizeof(shared_layout) + (shape->name ? strlen(shape->name) + 1 : 0);
  for (uint32_t i = 0; i < shape->field_count; i++) {
    size += sizeof(weft_field) + strlen(shape->fields[i].name) + 1;
  }
  for (uint32_t i = 0; i < shape->name_count; i++) {
    size += sizeof(char *) + strlen(shape->names[i]) + 1;
  }
  return size;
}

static const char *append_name(char **text, const char *name) {
  size_t size = strlen(name) + 1;
  *text += size;
  return memcpy(*text - size, name, size);
}

const weft_layout *weft_layout_create(weft_memory *memory, const weft_layout *shape) {
  size_t size = allocation_size(shape);
  shared_layout *made = weft_allocate(memory, size);
  if (!made) {
    return NULL;
  }
  *made = (shared_layout){.layout = *shape, .size = size, .references = 1, .depth = 1};
  made->layout.fields = made->fields;
  uint64_t signature = weft_hash_word(shape->bare + 2U * shape->is_pointer,
                                      (uint64_t)shape->size << 32 | shape->alignment);
  const char **names = (const char **)(made->fields + shape->field_count);
  char *text = (char *)(names + shape->name_count);
  made->layout.name = shape->name ? append_name(&text, shape->name) : NULL;
  made->layout.names = shape->name_count > 0 ? names : NULL;
  made->layout.owns_memory = shape->hooks != NULL;
  if (shape->hooks) {
    made->hooks = *shape->hooks;
    made->layout.hooks = &made->hooks;
    made->layout.is_partial = true;
  }
  for (uint32_t i = 0; i < shape->name_count; i++) {
    names[i] = append_name(&text, shape->names[i]);
    signature = weft_hash_string(signature, names[i]);
  }
  for (uint32_t i = 0; i < shape->field_count; i++) {
    weft_field *field = &made->fields[i];
    *field = shape->fields[i];
    field->name = append_name(&text, field->name);
    made->layout.owns_memory |= weft_scalar_owns_memory(field->scalar);
    made->has_refs |= field->scalar == WEFT_REF;
    if (field->nested) {
      weft_layout_retain(field->nested);
      made->layout.owns_memory |= field->nested->owns_memory;
      made->has_refs |= shared(field->nested)->has_refs;
      made->depth = WEFT_MAX_OF(made->depth, shared(field->nested)->depth + 1);
    }
    signature = hash_field(signature, field);
  }
  made->layout.signature = signature;
  return &made->layout;
}

const weft_layout *weft_layout_retain(const weft_layout *layout) {
  if (layout) {
    shared(layout)->references++;
  }
  return layout;
}

void weft_layout_drop(weft_memory *memory, const weft_layout *layout) {
  WEFT_ASSERT(!layout || shared(layout)->references > 0);
  if (!layout || --shared(layout)->references > 0) {
    return;
  }
  for (uint32_t i = 0; i < layout->field_count; i++) {
    weft_layout_drop(memory, layout->fields[i].nested);
  }
  weft_release(memory, layout, shared(layout)->size);
}

uint32_t weft_layout_depth(const weft_layout *layout) {
  return shared(layout)->depth;
}

bool weft_layout_has_refs(const weft_layout *layout) {
  return layout && shared(layout)->has_refs;
}

bool weft_field_equal(const weft_field *a, const weft_field *b) {
  return strcmp(a->name, b->name) == 0 && a->scalar == b->scalar && a->offset == b->offset &&
         a->rank == b->rank &&
         memcmp(a->dimensions, b->dimensions, a->rank * sizeof *a->dimensions) == 0 &&
         weft_layout_equal(a->nested, b->nested);
}

static bool hooks_equal(const weft_hooks *a, const weft_hooks *b) {
  return a && b ? a->construct == b->construct && a->copy == b->copy && a->move == b->move &&
                      a->destroy == b->destroy && a->save == b->save && a->load == b->load &&
                      a->user == b->user
                : a == b;
}

/* Equal signatures are not enough, since a layout from a file may be made to have any. */
bool weft_layout_equal(const weft_layout *a, const weft_layout *b) {
  if (a == b || !a || !b) {
    return a == b;
  }
  bool equal = a->signature == b->signature && a->size == b->size && a->bare == b->bare &&
               a->is_pointer == b->is_pointer && hooks_equal(a->hooks, b->hooks) &&
               a->field_count == b->field_count && a->name_count == b->name_count;
  for (uint32_t i = 0; equal && i < a->name_count; i++) {
    equal = strcmp(a->names[i], b->names[i]) == 0;
  }
  for (uint32_t i = 0; equal && i < a->field_count; i++) {
    equal = weft_field_equal(&a->fields[i], &b->fields[i]);
  }
  return equal;
}

const weft_field *weft_layout_field(const weft_layout *layout, const char *name) {
  for (uint32_t i = 0; layout && i < layout->field_count; i++) {
    if (strcmp(layout->fields[i].name, name) == 0) {
      return &layout->fields[i];
    }
  }
  return NULL;
}

uint32_t weft_enum_value(const weft_layout *names, const char *name) {
  uint32_t value = 0;
  while (value < names->name_count && strcmp(names->names[value], name) != 0) {
    value++;
  }
  return value;
}

const char *weft_enum_name(const weft_layout *names, const void *from) {
  uint32_t value;
  memcpy(&value, from, sizeof value);
  return value < names->name_count ? names->names[value] : NULL;
}

weft_status weft_require_plain(const weft_layout *layout, const char *what) {
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
    if (weft_scalar_owns_memory(field->scalar) || (field->nested && field->nested->owns_memory)) {
      return WEFT_FAIL(WEFT_ERROR_SCHEMA,
                       "the field \"%s\" of %s %s, which %s cannot have; use an array of a fixed "
                       "length, or keep it in a component, an event or another resource",
                       field->name, layout->name,
                       field->scalar == WEFT_STRING ? "is a string"
                       : field->scalar == WEFT_LIST ? "is a list"
                                                    : "holds a string or a list",
                       what);
    }
  }
  return WEFT_OK;
}

static uint64_t hash_contents(const weft_field *field, uint64_t hash, const char *data) {
  for (uint32_t i = 0; i < field->count; i++, data += field->element_size) {
    weft_list list = weft_list_load(data);
    hash = weft_hash_word(hash, list.length);
    if (list.length > 0) {
      hash = field->nested ? weft_layout_hash(field->nested, hash, list.items, list.length)
                           : weft_hash_bytes(hash, list.items, list.length);
    }
  }
  return hash;
}

static uint64_t hash_elements(const weft_field *field, uint64_t hash, const char *data) {
  if (field->scalar == WEFT_STRUCT) {
    return weft_layout_hash(field->nested, hash, data, field->count);
  }
  if (weft_scalar_owns_memory(field->scalar)) {
    return hash_contents(field, hash, data);
  }
  bool floating =
      field->scalar == WEFT_FLOAT || field->scalar == WEFT_DOUBLE || field->scalar == WEFT_REF;
  for (uint32_t i = 0; i < field->count; i++, data += field->element_size) {
    bool is_nan = floating && isnan(weft_scalar_load(field->scalar, data));
    uint64_t bits = weft_integer_load(WEFT_UINT64, field->element_size, data);
    hash = weft_hash_word(hash, is_nan ? UINT64_MAX : bits);
  }
  return hash;
}

uint64_t weft_layout_hash(const weft_layout *layout, uint64_t hash, const void *values,
                          size_t count) {
  if (layout->field_count == 0 && !layout->hooks) {
    return layout->is_pointer ? hash : weft_hash_bytes(hash, values, count * layout->size);
  }
  for (size_t i = 0; i < count; i++) {
    const char *value = (const char *)values + i * layout->size;
    for (uint32_t f = 0; f < layout->field_count; f++) {
      hash = hash_elements(&layout->fields[f], hash, value + layout->fields[f].offset);
    }
    hash = layout->hooks ? weft_hash_word(hash, weft_hidden_hash(layout, value)) : hash;
  }
  return hash;
}

void weft_layout_visit_refs(const weft_layout *layout, void *value,
                            void (*visit)(void *user, weft_ref *ref), void *user) {
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
    if (field->scalar != WEFT_REF && !weft_layout_has_refs(field->nested)) {
      continue;
    }
    char *element = (char *)value + field->offset;
    for (uint32_t i = 0; i < field->count; i++, element += field->element_size) {
      if (field->scalar == WEFT_LIST) {
        weft_list list = weft_list_load(element);
        for (size_t item = 0; item < list.length; item++) {
          weft_layout_visit_refs(field->nested, (char *)list.items + item * field->nested->size,
                                 visit, user);
        }
      } else if (field->nested) {
        weft_layout_visit_refs(field->nested, element, visit, user);
      } else {
        visit(user, (weft_ref *)element);
      }
    }
  }
}

uint64_t weft_integer_load(weft_scalar scalar, size_t size, const void *from) {
  union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
  } bits = {.u64 = 0};
  weft_copy_small(&bits, from, WEFT_MIN_OF(size, sizeof bits));
  uint64_t value = size == 1 ? bits.u8 : size == 2 ? bits.u16 : size == 4 ? bits.u32 : bits.u64;
  uint64_t sign = weft_scalar_is_signed(scalar) ? UINT64_C(1) << (size * 8 - 1) : 0;
  return (value ^ sign) - sign;
}

void weft_integer_store(size_t size, void *to, uint64_t value) {
  if (size == 1) {
    *(uint8_t *)to = (uint8_t)value;
  } else if (size == 2) {
    *(uint16_t *)to = (uint16_t)value;
  } else if (size == 4) {
    *(uint32_t *)to = (uint32_t)value;
  } else {
    *(uint64_t *)to = value;
  }
}

double weft_scalar_load(weft_scalar scalar, const void *from) {
  if (scalar == WEFT_FLOAT) {
    float value;
    memcpy(&value, from, sizeof value);
    return value;
  }
  if (scalar == WEFT_DOUBLE || scalar == WEFT_REF) {
    double value;
    memcpy(&value, from, sizeof value);
    return value;
  }
  /* The integer scalars come in signed and unsigned pairs of doubling size. */
  size_t size = weft_scalar_is_integer(scalar) ? (size_t)1 << (scalar / 2) : 1;
  uint64_t bits = weft_integer_load(scalar, size, from);
  return weft_scalar_is_signed(scalar) ? (double)(int64_t)bits : (double)bits;
}
