/* Carries values from one layout to another, by field name. */
#include "types/heap.h"

#include <math.h>
#include <stdio.h>

/* Fields convert within a family, and not between them. */
static const char *family_of(const weft_field *field) {
  switch (field->scalar) {
  case WEFT_STRUCT:
    return "a struct";
  case WEFT_REF:
    return "a weft_ref";
  case WEFT_CHAR:
    return "a char";
  case WEFT_ENUM:
    return "an enum";
  case WEFT_STRING:
    return "a string";
  case WEFT_LIST:
    return "a list";
  default:
    return "a number";
  }
}

static weft_status check_field(const char *path, const weft_field *from, const weft_field *to,
                               weft_printer *report) {
  if (strcmp(family_of(from), family_of(to)) != 0 || from->rank != to->rank) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                     "%s cannot change from %s%s to %s%s%s; give the new field another name", path,
                     family_of(from), from->rank ? " array" : "", family_of(to),
                     to->rank ? " array" : "", from->rank && to->rank ? " of that shape" : "");
  }
  for (uint32_t d = 0; d < from->rank; d++) {
    if (to->dimensions[d] < from->dimensions[d]) {
      weft_print(report, "dropped the elements of %s from index %u on\n", path, to->dimensions[d]);
    }
  }
  if (from->scalar == WEFT_ENUM) {
    for (uint32_t i = 0; i < from->nested->name_count; i++) {
      if (weft_enum_value(to->nested, from->nested->names[i]) == to->nested->name_count) {
        weft_print(report, "dropped the name \"%s\" of %s; what had it takes the default\n",
                   from->nested->names[i], path);
      }
    }
    return WEFT_OK;
  }
  return from->nested ? weft_layout_check_conversion(path, from->nested, to->nested, report)
                      : WEFT_OK;
}

weft_status weft_layout_check_conversion(const char *name, const weft_layout *from,
                                         const weft_layout *to, weft_printer *report) {
  if (weft_layout_equal(from, to)) {
    return WEFT_OK;
  }
  if (!from || !to) { /* a relation gains or loses all its fields */
    if (from) {
      weft_print(report, "dropped the fields of %s\n", name);
    }
    return WEFT_OK;
  }
  if (from->hooks) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT, "%s has hooks, so it can change only by way of a save",
                     name);
  }
  bool loads = to->hooks && to->hooks->load && weft_hidden_field(from);
  if (from->field_count == 0 || (to->field_count == 0 && !loads) || from->bare != to->bare) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                     "%s cannot be converted by field name, because one of its two layouts has no "
                     "named fields; give the new one another name",
                     name);
  }
  for (uint32_t i = 0; i < from->field_count - loads; i++) {
    char path[WEFT_MESSAGE_SIZE / 2];
    (void)snprintf(path, sizeof path, "%s.%s", name, from->fields[i].name);
    const weft_field *kept = weft_layout_field(to, from->fields[i].name);
    if (kept) {
      WEFT_TRY(check_field(from->bare ? name : path, &from->fields[i], kept, report));
    } else {
      weft_print(report, "dropped the field %s\n", path);
    }
  }
  return WEFT_OK;
}

static uint64_t saturate(const weft_field *from, const void *value, const weft_field *to) {
  uint64_t most = UINT64_MAX >> (64 - to->element_size * 8 + weft_scalar_is_signed(to->scalar));
  int64_t least = weft_scalar_is_signed(to->scalar) ? -(int64_t)most - 1 : 0;
  if (weft_scalar_is_integer(from->scalar)) {
    uint64_t bits = weft_integer_load(from->scalar, from->element_size, value);
    if (weft_scalar_is_signed(from->scalar) && (int64_t)bits < 0) {
      return (uint64_t)WEFT_MAX_OF((int64_t)bits, least);
    }
    return WEFT_MIN_OF(bits, most);
  }
  double number = weft_scalar_load(from->scalar, value);
  if (isnan(number)) {
    return 0;
  }
  if (number < 0) {
    return (uint64_t)(number <= (double)least ? least : (int64_t)number);
  }
  return number >= (double)most ? most : (uint64_t)number;
}

/* After a failure the rest is skipped, and what is there can be released. */
typedef struct converter {
  weft_world *world; /* NULL if the new layout owns no memory */
  weft_status status;
} converter;

static void convert_fields(converter *c, const weft_layout *from, const char *old_values,
                           const weft_layout *to, char *new_values, size_t count);

static void convert_enum(const weft_layout *from, const char *old_value, const weft_layout *to,
                         char *new_value) {
  const char *name = weft_enum_name(from, old_value);
  uint32_t value = name ? weft_enum_value(to, name) : to->name_count;
  if (value < to->name_count) {
    memcpy(new_value, &value, sizeof value);
  }
}

static void convert_contents(converter *c, const weft_field *from, const char *old_value,
                             const weft_field *to, char *new_value) {
  if (c->status != WEFT_OK) {
    return;
  }
  if (weft_layout_equal(from->nested, to->nested)) {
    weft_field one = *to;
    one.count = 1;
    c->status = weft_field_assign(c->world, &one, new_value, old_value);
    return;
  }
  weft_list old = weft_list_load(old_value);
  void *items;
  weft_heap_release_one(&c->world->memory, to, new_value);
  c->status = weft_list_resize(c->world, (weft_list *)new_value, to, old.length, &items);
  if (c->status == WEFT_OK) {
    convert_fields(c, from->nested, old.items, to->nested, items, old.length);
  }
}

static void convert_element(converter *c, const weft_field *from, const char *old_value,
                            const weft_field *to, char *new_value) {
  if (from->scalar == WEFT_STRUCT && !to->nested->owns_memory &&
      (to->nested->field_count == 0 || to->nested->is_partial) &&
      weft_layout_equal(from->nested, to->nested)) {
    memcpy(new_value, old_value, to->element_size);
  } else if (from->scalar == WEFT_STRUCT) {
    convert_fields(c, from->nested, old_value, to->nested, new_value, 1);
  } else if (from->scalar == WEFT_ENUM) {
    convert_enum(from->nested, old_value, to->nested, new_value);
  } else if (weft_scalar_owns_memory(from->scalar)) {
    convert_contents(c, from, old_value, to, new_value);
  } else if (from->scalar == to->scalar) {
    weft_copy_small(new_value, old_value, to->element_size);
  } else if (to->scalar == WEFT_FLOAT) {
    *(float *)new_value = (float)weft_scalar_load(from->scalar, old_value);
  } else if (to->scalar == WEFT_DOUBLE) {
    *(double *)new_value = weft_scalar_load(from->scalar, old_value);
  } else if (to->scalar == WEFT_BOOL) {
    *(bool *)new_value = weft_scalar_load(from->scalar, old_value) != 0;
  } else {
    weft_integer_store(to->element_size, new_value, saturate(from, old_value, to));
  }
}

/* Keeps each element whose indices exist on both sides. */
static void convert_dimension(converter *c, const weft_field *from, const char *old_value,
                              size_t old_count, const weft_field *to, char *new_value,
                              size_t new_count, uint32_t dimension) {
  if (dimension == from->rank || dimension == WEFT_MAX_ARRAY_RANK) {
    convert_element(c, from, old_value, to, new_value);
    return;
  }
  old_count /= from->dimensions[dimension];
  new_count /= to->dimensions[dimension];
  for (size_t i = 0; i < WEFT_MIN_OF(from->dimensions[dimension], to->dimensions[dimension]); i++) {
    convert_dimension(c, from, old_value + i * old_count * from->element_size, old_count, to,
                      new_value + i * new_count * to->element_size, new_count, dimension + 1);
  }
}

static void convert_fields(converter *c, const weft_layout *from, const char *old_values,
                           const weft_layout *to, char *new_values, size_t count) {
  for (uint32_t f = 0; f < from->field_count; f++) {
    const weft_field *old_field = &from->fields[f];
    const weft_field *new_field = weft_layout_field(to, old_field->name);
    for (size_t i = 0; new_field && i < count; i++) {
      convert_dimension(c, old_field, old_values + i * from->size + old_field->offset,
                        old_field->count, new_field, new_values + i * to->size + new_field->offset,
                        new_field->count, 0);
    }
  }
}

static weft_status convert_with_hooks(const weft_layout *from, const void *old_values,
                                      const weft_layout *to, void *new_values, size_t count) {
  if (weft_layout_equal(from, to)) {
    weft_hooks_copy(to, new_values, old_values, count);
    return WEFT_OK;
  }
  weft_hooks_construct(to, new_values, count);
  convert_fields(&(converter){NULL, WEFT_OK}, from, old_values, to, new_values, count);
  return weft_hooks_load(from, old_values, to, new_values, count);
}

weft_status weft_values_convert(weft_world *world, const weft_layout *from, const void *old_values,
                                const weft_layout *to, void *new_values, const void *defaults,
                                size_t count) {
  if (count == 0) {
    return WEFT_OK;
  }
  if (to->hooks) {
    return convert_with_hooks(from, old_values, to, new_values, count);
  }
  if (weft_layout_equal(from, to)) {
    memcpy(new_values, old_values, count * to->size);
    return to->owns_memory ? weft_heap_adopt(world, to, new_values, count) : WEFT_OK;
  }
  if (defaults) {
    weft_fill(new_values, defaults, to->size, count);
    weft_heap_share(to, new_values, count);
  } else {
    memset(new_values, 0, count * to->size);
  }
  converter c = {world, WEFT_OK};
  if (from) {
    convert_fields(&c, from, old_values, to, new_values, count);
  }
  if (c.status != WEFT_OK) {
    weft_heap_release(&world->memory, to, new_values, count);
  }
  return c.status;
}

void weft_layout_convert(const weft_layout *from, const void *old_values, const weft_layout *to,
                         void *new_values, const void *defaults, size_t count) {
  WEFT_ASSERT(!to->owns_memory);
  (void)weft_values_convert(NULL, from, old_values, to, new_values, defaults, count);
}

/* The place, among the elements of `from`, of the one with the same indices as one of `to`; or
 * UINT32_MAX if it has none. */
static uint32_t former_element(const weft_field *from, const weft_field *to, uint32_t element) {
  uint32_t former = 0;
  for (uint32_t d = 0, stride = to->count; d < to->rank; d++) {
    stride /= to->dimensions[d];
    uint32_t index = element / stride % to->dimensions[d];
    if (index >= from->dimensions[d]) {
      return UINT32_MAX;
    }
    former = former * from->dimensions[d] + index;
  }
  return former;
}

static void convert_element_mask(const weft_field *from, const char *old_mask, const weft_field *to,
                                 char *new_mask) {
  if (from->scalar == WEFT_STRUCT) {
    weft_layout_convert_mask(from->nested, old_mask, to->nested, new_mask);
    return;
  }
  bool is_marked = !old_mask;
  for (uint32_t byte = 0; !is_marked && byte < from->element_size; byte++) {
    is_marked = old_mask[byte] != 0;
  }
  memset(new_mask, is_marked, to->element_size);
}

void weft_layout_convert_mask(const weft_layout *from, const char *old_mask, const weft_layout *to,
                              char *new_mask) {
  for (uint32_t f = 0; f < to->field_count; f++) {
    const weft_field *field = &to->fields[f];
    const weft_field *old = weft_layout_field(from, field->name);
    for (uint32_t i = 0; old && i < field->count; i++) {
      size_t former = former_element(old, field, i);
      if (former != UINT32_MAX) {
        convert_element_mask(old,
                             old_mask ? old_mask + old->offset + former * old->element_size : NULL,
                             field, new_mask + field->offset + (size_t)i * field->element_size);
      }
    }
  }
}
