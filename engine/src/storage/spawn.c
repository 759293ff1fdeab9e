/* Making one entity, on its own or as part of a tree. */
#include "storage/entity.h"

weft_status weft_check_distinct(const weft_world *world, const weft_value *values, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    for (uint32_t earlier = 0; earlier < i; earlier++) {
      if (values[earlier].type == values[i].type) {
        return weft_refuse_repeat(world, values[i].type);
      }
    }
  }
  return WEFT_OK;
}

weft_status weft_ids_reserve(weft_world *world, uint32_t count) {
  if (count <= world->state.free_slots) {
    return WEFT_OK;
  }
  uint64_t needed = (uint64_t)world->state.slots.count + count - world->state.free_slots;
  if (needed - 1 > WEFT_SLOTS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the world is out of entity ids; the limit is %d entities",
                     WEFT_SLOTS);
  }
  return WEFT_RESERVE(&world->memory, world->state.slots, (size_t)needed) ? WEFT_OK
                                                                          : WEFT_NO_MEMORY();
}

static double axis_of(const weft_declaration *type, const weft_value *value,
                      const weft_field *axis) {
  _Alignas(double) char bytes[sizeof(double)];
  size_t size = WEFT_MIN_OF(sizeof bytes, (size_t)(type->derived.size - axis->offset));
  memcpy(bytes, (const char *)type->form.defaults + axis->offset, size);
  if (value->data) {
    weft_value part = {0, (const char *)value->data + axis->offset,
                       (const char *)value->mask + axis->offset};
    weft_value_merge(&part, bytes, size);
  }
  return weft_scalar_load(axis->scalar, bytes);
}

uint32_t weft_cell_of_values(const weft_world *world, const weft_value *values, uint32_t count) {
  const weft_grid *grid = &world->state.grid;
  for (uint32_t i = 0; i < count; i++) {
    const weft_value *value = &values[i];
    if (value->type != grid->desc.position) {
      continue;
    }
    const weft_declaration *type = &world->state.types.items[value->type];
    return value->data && !value->mask ? weft_cell_of_value(grid, value->data)
                                       : weft_cell_at(&grid->desc, axis_of(type, value, &grid->x),
                                                      axis_of(type, value, &grid->y));
  }
  return WEFT_NO_CELL;
}

WEFT_INLINE void store_values(const weft_world *world, const weft_cluster *cluster, uint32_t row,
                              const weft_value *values, uint32_t count) {
  const uint16_t *column_indices = cluster->archetype->column_indices;
  for (uint32_t i = 0; i < count; i++) {
    const weft_declaration *type = &world->state.types.items[values[i].type];
    if (type->derived.size > 0) {
      char *column = cluster->columns[column_indices[values[i].type]];
      weft_value_construct(type, column + (size_t)row * type->derived.size, &values[i]);
    }
  }
}

WEFT_INLINE weft_status add_entity(weft_world *world, const weft_value *values, uint32_t count,
                                   weft_entity *entity) {
  WEFT_ASSERT(weft_rows_may_move(world));
  WEFT_ASSERT(!*entity ||
              world->state.slots.items[weft_entity_index(*entity)].cluster == WEFT_SLOT_RESERVED);
  weft_archetype *archetype;
  WEFT_TRY(weft_archetype_for(world, values, count, &archetype));
  WEFT_TRY(*entity ? WEFT_OK : weft_ids_reserve(world, 1));
  uint32_t cell = archetype->gridded ? weft_cell_of_values(world, values, count) : WEFT_NO_CELL;
  weft_cluster *cluster = weft_cluster_for_row(world, archetype, cell);
  if (!cluster) {
    return WEFT_ERROR_MEMORY;
  }
  *entity = *entity ? *entity : weft_id_take(world);
  uint32_t row = weft_row_add(world, cluster, *entity);
  store_values(world, cluster, row, values, count);
  world->state.entity_count++;
  return WEFT_OK;
}

weft_status weft_spawn_now(weft_world *world, const weft_value *values, uint32_t count,
                           weft_entity *entity) {
  WEFT_TRY(add_entity(world, values, count, entity));
  if (WEFT_UNLIKELY(world->derived.observed)) {
    weft_notify_all(world, WEFT_NOTICE_ADD, *entity);
  }
  return WEFT_OK;
}

weft_status weft_spawn_quietly(weft_world *world, const weft_value *values, uint32_t count,
                               uint32_t parent, weft_entity *entity) {
  WEFT_TRY(add_entity(world, values, count, entity));
  weft_status status =
      parent ? weft_set_parent_now(world, *entity, weft_entity_at(world, parent)) : WEFT_OK;
  return status == WEFT_OK ? WEFT_OK : weft_finish_tree(world, entity, status);
}

void weft_notify_tree(weft_world *world, weft_entity root) {
  uint32_t first = weft_entity_index(root);
  for (uint32_t index = first; index && world->derived.observed;
       index = weft_tree_next(world, first, index)) {
    weft_notify_all(world, WEFT_NOTICE_ADD, weft_entity_at(world, index));
  }
}

weft_status weft_finish_tree(weft_world *world, weft_entity *root, weft_status status) {
  if (status == WEFT_OK) {
    weft_notify_tree(world, *root);
  } else {
    weft_erase_tree(world, *root, false);
    *root = 0;
  }
  return status;
}
