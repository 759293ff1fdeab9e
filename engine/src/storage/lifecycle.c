#include "storage/lifecycle.h"

#include "storage/locate.h"

static void count_handles(const weft_declaration *type, const char *values, size_t count,
                          int32_t change) {
  for (size_t i = 0; type->count && i < count; i++) {
    weft_count_handle(type, values + i * sizeof(uint32_t), change);
  }
}

void weft_managed_copied(const weft_declaration *type, const void *values, size_t count) {
  count_handles(type, values, count, 1);
  weft_heap_share(type->form.layout, values, count);
}

void weft_managed_construct(const weft_declaration *type, char *to, const weft_value *value) {
  const weft_layout *layout = type->form.layout;
  if (!layout->hooks) {
    weft_value_compose(type, to, value);
    weft_managed_copied(type, to, 1);
  } else if (value->data && !value->mask) {
    weft_hooks_copy(layout, to, value->data, 1);
  } else {
    weft_hooks_construct(layout, to, 1);
    if (value->data) {
      weft_hooks_merge(layout, value, to);
    }
  }
}

void weft_managed_destroy(weft_world *world, const weft_declaration *type, void *values,
                          size_t count) {
  count_handles(type, values, count, -1);
  weft_heap_release(&world->memory, type->form.layout, values, count);
}

weft_status weft_managed_import(weft_world *world, const weft_declaration *type, char *to,
                                char *mask, const weft_value *value) {
  count_handles(type, to, 1, 1);
  return weft_heap_adopt_masked(world, type->form.layout, to, value->mask ? mask : NULL);
}

typedef struct assignment {
  weft_world *world;
  const char *stored;
  const weft_value *value;
} assignment;

static void release_replaced(void *user, const weft_field *field, char *at) {
  const assignment *a = user;
  if (!a->value->mask || ((const char *)a->value->mask)[at - a->stored]) {
    weft_heap_release_one(&a->world->memory, field, at);
  }
}

/* An imported value counts by itself, so its blocks outlast the old ones. What its mask leaves out
 * is empty. The new handle is counted first, so that one which stays is never without a copy. */
void weft_managed_assign(weft_world *world, const weft_declaration *type, char *to,
                         const weft_value *value) {
  if (type->form.layout->hooks && value->mask) {
    weft_hooks_merge(type->form.layout, value, to);
    return;
  }
  if (type->form.layout->hooks) {
    weft_hooks_destroy(type->form.layout, to, 1);
    weft_hooks_copy(type->form.layout, to, value->data, 1);
    return;
  }
  uint32_t old_handle = 0;
  if (type->count) {
    memcpy(&old_handle, to, sizeof old_handle);
  }
  weft_heap_share(type->form.layout, value->data, 1);
  weft_heap_visit(type->form.layout, to, 1, release_replaced, &(assignment){world, to, value});
  weft_value_merge(value, to, type->derived.size);
  weft_count_handle(type, to, 1);
  weft_count_handle(type, &old_handle, -1);
}

static bool bytes_differ(const char *stored, const char *data, const char *mask, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if ((!mask || mask[i]) && stored[i] != data[i]) {
      return true;
    }
  }
  return false;
}

static bool values_differ(const weft_layout *layout, const char *stored, const char *data,
                          const char *mask, size_t count);

static bool field_differs(const weft_field *field, const char *stored, const char *data,
                          const char *mask) {
  size_t size = (size_t)field->count * field->element_size;
  if (field->scalar == WEFT_STRUCT) {
    return values_differ(field->nested, stored, data, mask, field->count);
  }
  if (!weft_scalar_owns_memory(field->scalar)) {
    return bytes_differ(stored, data, mask, size);
  }
  for (size_t at = 0; at < size; at += sizeof(weft_list)) {
    weft_list a = weft_list_load(stored + at);
    weft_list b = mask && !mask[at] ? a : weft_list_load(data + at);
    if (a.length != b.length ||
        (a.items != b.items &&
         (field->nested ? values_differ(field->nested, a.items, b.items, NULL, a.length)
                        : bytes_differ(a.items, b.items, NULL, a.length)))) {
      return true;
    }
  }
  return false;
}

static bool values_differ(const weft_layout *layout, const char *stored, const char *data,
                          const char *mask, size_t count) {
  for (size_t i = 0; i < count; i++) {
    for (uint32_t f = 0; f < layout->field_count; f++) {
      size_t at = i * layout->size + layout->fields[f].offset;
      if (field_differs(&layout->fields[f], stored + at, data + at, mask ? mask + at : NULL)) {
        return true;
      }
    }
  }
  return false;
}

bool weft_value_differs(const weft_declaration *type, const char *stored, const weft_value *value) {
  const weft_layout *layout = type->form.layout;
  if (layout->hooks && !value->mask &&
      (!layout->hooks->save ||
       weft_hidden_hash(layout, stored) != weft_hidden_hash(layout, value->data))) {
    return true;
  }
  return type->form.layout->owns_memory
             ? values_differ(type->form.layout, stored, value->data, value->mask, 1)
             : bytes_differ(stored, value->data, value->mask, type->derived.size);
}

static char *rows_of(const weft_cluster *cluster, uint32_t column, uint32_t first) {
  return (char *)cluster->columns[WEFT_COLUMN_DATA + column] +
         (size_t)first * cluster->archetype->columns[column].size;
}

void weft_row_moved(const weft_world *world, const weft_cluster *to, uint32_t to_row,
                    const weft_cluster *from, uint32_t from_row) {
  for (uint32_t i = 0; world->heap.has_move_hooks && i < to->archetype->column_count; i++) {
    weft_type type = to->archetype->columns[i].type;
    uint32_t source = weft_column_of(from->archetype, type);
    if (source >= WEFT_COLUMN_DATA) {
      weft_values_moved(&world->state.types.items[type], rows_of(to, i, to_row),
                        rows_of(from, source - WEFT_COLUMN_DATA, from_row), 1);
    }
  }
}

void weft_rows_vacate(const weft_world *world, const weft_cluster *cluster, uint32_t first,
                      uint32_t count) {
  const weft_archetype *archetype = cluster->archetype;
  for (uint32_t i = 0; archetype->managed && count > 0 && i < archetype->column_count; i++) {
    weft_values_vacate(&world->state.types.items[archetype->columns[i].type],
                       rows_of(cluster, i, first), count);
  }
}

void weft_rows_destroy(weft_world *world, const weft_cluster *cluster, uint32_t first,
                       uint32_t count) {
  const weft_archetype *archetype = cluster->archetype;
  for (uint32_t i = 0; archetype->managed && count > 0 && i < archetype->column_count; i++) {
    weft_values_destroy(world, &world->state.types.items[archetype->columns[i].type],
                        rows_of(cluster, i, first), count);
  }
}
