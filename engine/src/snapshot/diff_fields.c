#include "snapshot/diff.h"

#include <math.h>
#include <stdio.h>

/* A field, or the part of an array that its first indices select. `field` is NULL if absent. */
typedef struct part {
  const weft_field *field;
  const char *data;
  uint32_t count; /* of its elements */
} part;

void weft_report_difference(weft_comparison *comparison, weft_difference_kind kind,
                            const char *field, weft_difference_side before,
                            weft_difference_side after) {
  weft_difference difference = comparison->at;
  difference.kind = kind;
  difference.field = field;
  difference.before = before;
  difference.after = after;
  comparison->stopped = comparison->stopped || !comparison->visit(comparison->user, &difference);
}

static bool have_same_bytes(weft_difference_side a, weft_difference_side b) {
  return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static bool have_same_text(weft_difference_side a, weft_difference_side b) {
  weft_difference_side longer = a.size > b.size ? a : b;
  uint32_t shared = WEFT_MIN_OF(a.size, b.size);
  bool same = memcmp(a.data, b.data, shared) == 0;
  for (uint32_t i = shared; same && i < longer.size; i++) {
    same = ((const char *)longer.data)[i] == '\0';
  }
  return same;
}

static bool is_numeric(weft_scalar scalar) {
  return scalar < WEFT_STRUCT && scalar != WEFT_CHAR;
}

static bool are_alike(weft_scalar a, weft_scalar b) {
  return a == b || (is_numeric(a) && is_numeric(b));
}

/* Numbers of one type are compared by their bits, as the hash does, and others by their values. */
static bool are_equal(weft_difference_side a, weft_difference_side b) {
  if (!a.data || !b.data || !are_alike(a.scalar, b.scalar)) {
    return false;
  }
  if (a.scalar == WEFT_CHAR) {
    return have_same_text(a, b);
  }
  if (a.scalar >= WEFT_STRUCT) {
    return have_same_bytes(a, b);
  }
  double first = weft_scalar_load(a.scalar, a.data);
  double second = weft_scalar_load(b.scalar, b.data);
  return (isnan(first) && isnan(second)) ||
         (a.scalar == b.scalar ? have_same_bytes(a, b) : first == second);
}

static void compare_sides(weft_comparison *comparison, size_t length, weft_difference_side before,
                          weft_difference_side after) {
  if (!are_equal(before, after)) {
    comparison->path[length] = '\0';
    weft_report_difference(comparison, WEFT_DIFFERENT_VALUE, length > 0 ? comparison->path : NULL,
                           before, after);
  }
}

static weft_difference_side side_of(part whole) {
  if (!whole.field) {
    return (weft_difference_side){0};
  }
  weft_scalar scalar = whole.field->scalar;
  if (scalar == WEFT_STRING) {
    weft_list text = weft_list_load(whole.data);
    return (weft_difference_side){text.length > 0 ? text.items : "", text.length, scalar};
  }
  const char *name = scalar == WEFT_ENUM ? weft_enum_name(whole.field->nested, whole.data) : NULL;
  return name ? (weft_difference_side){name, (uint32_t)strlen(name), scalar}
              : (weft_difference_side){whole.data, whole.count * whole.field->element_size,
                                       scalar == WEFT_ENUM ? WEFT_INT32 : scalar};
}

static uint32_t length_of(part array, uint32_t dimension) {
  return array.field ? array.field->dimensions[dimension] : 0;
}

static part element_of(part array, uint32_t dimension, uint32_t index) {
  if (!array.field || index >= length_of(array, dimension)) {
    return (part){0};
  }
  uint32_t count = array.count / array.field->dimensions[dimension];
  return (part){array.field, array.data + (size_t)index * count * array.field->element_size, count};
}

static void compare_structs(weft_comparison *comparison, size_t length, weft_typed_value before,
                            weft_typed_value after);

static weft_typed_value item_of(part whole, weft_list list, size_t index) {
  return whole.field && index < list.length
             ? (weft_typed_value){whole.field->nested,
                                  (const char *)list.items + index * whole.field->nested->size}
             : (weft_typed_value){0};
}

static void compare_lists(weft_comparison *comparison, size_t length, part before, part after) {
  weft_list old = before.field ? weft_list_load(before.data) : (weft_list){0};
  weft_list now = after.field ? weft_list_load(after.data) : (weft_list){0};
  uint64_t counts[] = {old.length, now.length};
  if (old.length != now.length || !before.field || !after.field) {
    comparison->path[length] = '\0';
    weft_report_difference(
        comparison, WEFT_DIFFERENT_LENGTH, length > 0 ? comparison->path : NULL,
        (weft_difference_side){before.field ? &counts[0] : NULL, sizeof *counts, WEFT_UINT64},
        (weft_difference_side){after.field ? &counts[1] : NULL, sizeof *counts, WEFT_UINT64});
  }
  for (uint32_t i = 0; i < WEFT_MAX_OF(old.length, now.length) && !comparison->stopped; i++) {
    int added = snprintf(comparison->path + length, sizeof comparison->path - length, "[%u]", i);
    compare_structs(comparison, length + (size_t)added, item_of(before, old, i),
                    item_of(after, now, i));
  }
}

/* `length` is that of the path so far. The two are of one shape, apart from their lengths. */
static void compare_parts(weft_comparison *comparison, size_t length, part before, part after,
                          uint32_t dimension) {
  const weft_field *field = before.field ? before.field : after.field;
  WEFT_ASSERT(field);
  if (field->scalar == WEFT_LIST && dimension == field->rank) {
    compare_lists(comparison, length, before, after);
  } else if (field->scalar == WEFT_STRUCT && dimension == field->rank) {
    compare_structs(comparison, length,
                    (weft_typed_value){before.field ? before.field->nested : NULL, before.data},
                    (weft_typed_value){after.field ? after.field->nested : NULL, after.data});
  } else if (dimension + (field->scalar == WEFT_CHAR) >= field->rank) {
    compare_sides(comparison, length, side_of(before), side_of(after));
  } else {
    uint32_t count = WEFT_MAX_OF(length_of(before, dimension), length_of(after, dimension));
    for (uint32_t i = 0; i < count && !comparison->stopped; i++) {
      int added = snprintf(comparison->path + length, sizeof comparison->path - length, "[%u]", i);
      compare_parts(comparison, length + (size_t)added, element_of(before, dimension, i),
                    element_of(after, dimension, i), dimension + 1);
    }
  }
}

static part part_of(weft_typed_value value, const weft_field *field) {
  return field ? (part){field, value.data + field->offset, field->count} : (part){0};
}

/* The field of that name, if it is so much alike that the two can be compared. */
static const weft_field *counterpart(const weft_layout *layout, const weft_field *field) {
  const weft_field *other = weft_layout_field(layout, field->name);
  return other && other->rank == field->rank && are_alike(other->scalar, field->scalar) ? other
                                                                                        : NULL;
}

static void compare_field(weft_comparison *comparison, size_t length, const char *name, part before,
                          part after) {
  length += (size_t)snprintf(comparison->path + length, sizeof comparison->path - length, "%s%s",
                             length > 0 && *name ? "." : "", name);
  compare_parts(comparison, length, before, after, 0);
}

static weft_difference_side opaque_side(weft_typed_value value) {
  return value.layout && value.layout->field_count == 0 && !value.layout->is_pointer &&
                 !value.layout->hooks
             ? (weft_difference_side){value.data, value.layout->size, WEFT_STRUCT}
             : (weft_difference_side){0};
}

/* What hooks save is shown as its hash. */
static void compare_hidden(weft_comparison *comparison, weft_typed_value before,
                           weft_typed_value after) {
  uint64_t old = before.layout ? weft_hidden_hash(before.layout, before.data) : 0;
  uint64_t now = after.layout ? weft_hidden_hash(after.layout, after.data) : 0;
  if (old != now) {
    weft_report_difference(comparison, WEFT_DIFFERENT_VALUE, WEFT_HIDDEN_FIELD,
                           (weft_difference_side){old ? &old : NULL, sizeof old, WEFT_UINT64},
                           (weft_difference_side){now ? &now : NULL, sizeof now, WEFT_UINT64});
  }
}

static uint32_t count_members(const weft_layout *layout) {
  return layout->field_count - (weft_hidden_field(layout) != NULL);
}

static void compare_structs(weft_comparison *comparison, size_t length, weft_typed_value before,
                            weft_typed_value after) {
  if (opaque_side(before).data || opaque_side(after).data) {
    compare_sides(comparison, length, opaque_side(before), opaque_side(after));
  }
  for (uint32_t f = 0; before.layout && f < count_members(before.layout); f++) {
    const weft_field *field = &before.layout->fields[f];
    compare_field(comparison, length, before.layout->bare ? "" : field->name,
                  part_of(before, field), part_of(after, counterpart(after.layout, field)));
  }
  for (uint32_t f = 0; after.layout && f < count_members(after.layout); f++) {
    const weft_field *field = &after.layout->fields[f];
    if (!counterpart(before.layout, field)) {
      compare_field(comparison, length, after.layout->bare ? "" : field->name, (part){0},
                    part_of(after, field));
    }
  }
}

void weft_compare_values(weft_comparison *comparison, weft_typed_value before,
                         weft_typed_value after) {
  bool is_same = before.layout && after.layout &&
                 before.layout->signature == after.layout->signature &&
                 before.layout->size == after.layout->size &&
                 memcmp(before.data, after.data, before.layout->size) == 0;
  if (!is_same) {
    compare_structs(comparison, 0, before, after);
    compare_hidden(comparison, before, after);
  }
}
