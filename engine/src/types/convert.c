/* Carries values from one layout to another, by field name. */
#include "base/error.h"
#include "types/layout.h"

#include <math.h>
#include <stdio.h>

/* Fields convert within a family, and not between them. */
static const char *family_of(const weft_field *field) {
  switch (field->scalar) {
  case WEFT_STRUCT:
    return "struct";
  case WEFT_REF:
    return "weft_ref";
  case WEFT_CHAR:
    return "char";
  default:
    return "number";
  }
}

static weft_status check_field(const char *path, const weft_field *from, const weft_field *to,
                               weft_printer *report) {
  if (strcmp(family_of(from), family_of(to)) != 0 || from->rank != to->rank) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                     "%s cannot change from a %s%s to a %s%s%s; give the new field another name",
                     path, family_of(from), from->rank ? " array" : "", family_of(to),
                     to->rank ? " array" : "", from->rank && to->rank ? " of that shape" : "");
  }
  for (uint32_t d = 0; d < from->rank; d++) {
    if (to->dimensions[d] < from->dimensions[d]) {
      weft_print(report, "dropped the elements of %s from index %u on\n", path, to->dimensions[d]);
    }
  }
  return from->nested ? weft_layout_check_conversion(path, from->nested, to->nested, report)
                      : WEFT_OK;
}

weft_status weft_layout_check_conversion(const char *name, const weft_layout *from,
                                         const weft_layout *to, weft_printer *report) {
  if (weft_layout_equal(from, to)) {
    return WEFT_OK;
  }
  if (from->field_count == 0 || to->field_count == 0 || from->bare != to->bare) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                     "%s cannot be converted by field name, because one of its two layouts has no "
                     "named fields; give the new one another name",
                     name);
  }
  for (uint32_t i = 0; i < from->field_count; i++) {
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

static void convert_fields(const weft_layout *from, const char *old_values, const weft_layout *to,
                           char *new_values, size_t count);

static void convert_element(const weft_field *from, const char *old_value, const weft_field *to,
                            char *new_value) {
  if (from->nested) {
    convert_fields(from->nested, old_value, to->nested, new_value, 1);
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
static void convert_dimension(const weft_field *from, const char *old_value, size_t old_count,
                              const weft_field *to, char *new_value, size_t new_count,
                              uint32_t dimension) {
  if (dimension == from->rank || dimension == WEFT_MAX_ARRAY_RANK) {
    convert_element(from, old_value, to, new_value);
    return;
  }
  old_count /= from->dimensions[dimension];
  new_count /= to->dimensions[dimension];
  for (size_t i = 0; i < WEFT_MIN_OF(from->dimensions[dimension], to->dimensions[dimension]); i++) {
    convert_dimension(from, old_value + i * old_count * from->element_size, old_count, to,
                      new_value + i * new_count * to->element_size, new_count, dimension + 1);
  }
}

static void convert_fields(const weft_layout *from, const char *old_values, const weft_layout *to,
                           char *new_values, size_t count) {
  for (uint32_t f = 0; f < from->field_count; f++) {
    const weft_field *old_field = &from->fields[f];
    const weft_field *new_field = weft_layout_field(to, old_field->name);
    for (size_t i = 0; new_field && i < count; i++) {
      convert_dimension(old_field, old_values + i * from->size + old_field->offset,
                        old_field->count, new_field, new_values + i * to->size + new_field->offset,
                        new_field->count, 0);
    }
  }
}

void weft_layout_convert(const weft_layout *from, const void *old_values, const weft_layout *to,
                         void *new_values, const void *defaults, size_t count) {
  if (count == 0) {
    return;
  }
  if (weft_layout_equal(from, to)) {
    memcpy(new_values, old_values, count * to->size);
    return;
  }
  if (defaults) {
    weft_fill(new_values, defaults, to->size, count);
  } else {
    memset(new_values, 0, count * to->size);
  }
  convert_fields(from, old_values, to, new_values, count);
}
