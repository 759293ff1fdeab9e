/* Making many entities at once, or none of them.
 *
 * Invariants:
 * - The new rows are the last of their clusters until the call is sure to succeed, so a failure
 *   takes them back without moving any other.
 * - Structural changes from inside `init` are queued, and are dropped if the call fails.
 * - Observers hear of the entities only once all of them exist. */
#include "commands/queue.h"
#include "space/nursery.h"

typedef struct bulk {
  weft_world *world;
  uint32_t count, value_count;
  weft_type prefab; /* whose children each gets, or 0 */
  const weft_value *given;
  weft_bytes imported; /* a command with the given values, if they need that */
  weft_init_fn init;
  void *user;
  char *row; /* the bytes of the values over their defaults, each aligned */
  size_t row_size, row_alignment;
  weft_value *values; /* pointing into `row` */
  void **columns;
  weft_archetype *archetype;
  weft_nursery nursery; /* used if `init` decides the cells */
  weft_entity *ids;     /* for children and observers */
} bulk;

static size_t ids_size(const bulk *b) {
  return ((size_t)b->count + 1) * sizeof *b->ids;
}

static void compose_row(bulk *b) {
  for (uint32_t i = 0; i < b->value_count; i++) {
    if (b->values[i].data) {
      weft_value_compose(&b->world->state.types.items[b->values[i].type], (char *)b->values[i].data,
                         &b->given[i]);
    }
  }
}

static weft_status prepare_row(bulk *b) {
  size_t lists = b->value_count * (2 * sizeof *b->values + sizeof *b->columns);
  size_t size = lists;
  size_t alignment = 1;
  for (uint32_t i = 0; i < b->value_count; i++) {
    const weft_layout *layout = b->world->state.types.items[b->given[i].type].form.layout;
    size += layout ? layout->size + layout->alignment : 0;
    alignment = WEFT_MAX_OF(alignment, layout ? layout->alignment : 1);
  }
  b->row = weft_block_take(&b->world->memory, &b->world->blocks, size + 1, alignment);
  b->row_size = size + 1;
  b->row_alignment = alignment;
  if (!b->row) {
    return WEFT_NO_MEMORY();
  }
  b->values = (weft_value *)b->row;
  b->columns = (void **)(b->values + 2 * (size_t)b->value_count);
  if (weft_values_need_import(b->world, b->given, b->value_count)) {
    weft_command command = {.value_count = (uint16_t)b->value_count};
    WEFT_TRY(weft_command_record(b->world, &b->imported, command, b->given));
    weft_command_values((weft_command *)b->imported.items, b->values + b->value_count);
    b->given = b->values + b->value_count;
  }
  size_t offset = lists;
  for (uint32_t i = 0; i < b->value_count; i++) {
    const weft_layout *layout = b->world->state.types.items[b->given[i].type].form.layout;
    b->values[i] = (weft_value){.type = b->given[i].type};
    if (layout) {
      offset = weft_align_up(offset, layout->alignment);
      b->values[i].data = b->row + offset;
      offset += layout->size;
    }
  }
  compose_row(b);
  return WEFT_OK;
}

static weft_status call_init(const bulk *b, uint32_t first, uint32_t count,
                             const weft_entity *entities) {
  weft_batch batch = {count, entities, b->columns};
  return b->init(b->user, first, &batch) == 0
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_FAULT, "the init function failed, so nothing was spawned");
}

/* Not inline, so that its array is not on the stack under each of many nested calls. */
static WEFT_NOINLINE void move_row_to_queue(const bulk *b, size_t offset) {
  weft_value queued[WEFT_MAX_ENTITY_COMPONENTS];
  weft_command_values((weft_command *)(b->world->scratch.deferred.items + offset), queued);
  for (uint32_t i = 0; i < b->value_count; i++) {
    const weft_declaration *type = &b->world->state.types.items[queued[i].type];
    if (queued[i].data && type->kind != WEFT_KIND_OBJECT) {
      weft_values_destroy(b->world, type, (void *)queued[i].data, 1);
      memcpy((void *)queued[i].data, b->values[i].data, type->derived.size);
      weft_values_moved(type, (void *)queued[i].data, (void *)b->values[i].data, 1);
      weft_values_vacate(type, (void *)b->values[i].data, 1);
    }
  }
}

/* `init` changes the scratch row, which holds stored values meanwhile, but for objects. They then
 * replace those of the queued spawn, which a failure drops. */
static weft_status init_deferred(bulk *b, uint32_t number, weft_entity entity, size_t offset) {
  for (uint32_t i = 0; i < b->value_count; i++) {
    b->columns[i] = b->values[i].data ? (void *)b->values[i].data : &entity;
    const weft_declaration *type = &b->world->state.types.items[b->values[i].type];
    if (b->values[i].data && type->kind != WEFT_KIND_OBJECT) {
      weft_value_construct(type, b->columns[i], &b->given[i]);
    }
  }
  weft_status status = call_init(b, number, 1, &entity);
  move_row_to_queue(b, offset);
  compose_row(b);
  return status;
}

/* The row has only the bytes of values with hooks, and the queue needs them whole. */
static weft_status queue_row(bulk *b, weft_command command, weft_entity *entity) {
  const weft_declaration *types = b->world->state.types.items;
  for (uint32_t i = 0; i < b->value_count; i++) {
    if (weft_has_hooks(&types[b->values[i].type])) {
      weft_value_construct(&types[b->values[i].type], (char *)b->values[i].data, &b->given[i]);
    }
  }
  weft_status status = weft_queue_spawn(b->world, command, b->values, entity);
  for (uint32_t i = 0; i < b->value_count; i++) {
    if (weft_has_hooks(&types[b->values[i].type])) {
      weft_values_destroy(b->world, &types[b->values[i].type], (char *)b->values[i].data, 1);
    }
  }
  return status;
}

static weft_status spawn_deferred(bulk *b) {
  for (uint32_t number = 0; number < b->count; number++) {
    size_t offset = b->world->scratch.deferred.count;
    weft_entity entity;
    weft_command command = {
        .code = WEFT_COMMAND_SPAWN, .value_count = (uint16_t)b->value_count, .other = b->prefab};
    WEFT_TRY(queue_row(b, command, &entity));
    WEFT_TRY(b->init ? init_deferred(b, number, entity, offset) : WEFT_OK);
  }
  return WEFT_OK;
}

static void fill_range(const bulk *b, const weft_row_range *range) {
  weft_world *world = b->world;
  weft_cluster *cluster = range->cluster;
  for (uint32_t i = 0; i < range->count; i++) {
    weft_row_append(world, cluster, weft_id_take(world));
  }
  weft_note_arrival(world, cluster);
  if (weft_cluster_is_full(cluster)) {
    weft_cluster_reorder(world, cluster);
  }
  for (uint32_t i = 0; i < b->value_count; i++) {
    const weft_declaration *type = &world->state.types.items[b->values[i].type];
    char *column = cluster->columns[weft_column_of(b->archetype, b->values[i].type)];
    if (weft_has_hooks(type)) {
      for (size_t row = range->first; row < range->first + range->count; row++) {
        weft_value_construct(type, column + row * type->derived.size, &b->given[i]);
      }
    } else if (b->values[i].data) {
      weft_values_fill(type, column + (size_t)range->first * type->derived.size, b->values[i].data,
                       range->count);
    }
  }
  world->state.entity_count += range->count;
}

static weft_status add_rows(bulk *b) {
  weft_world *world = b->world;
  uint32_t cell = weft_cell_of_values(world, b->values, b->value_count);
  for (uint32_t done = 0; done < b->count;) {
    if (!WEFT_RESERVE_MORE(&world->memory, b->world->scratch.spawned, 1)) {
      return WEFT_NO_MEMORY();
    }
    weft_cluster *cluster =
        b->nursery.memory ? weft_nursery_grow(world, &b->nursery, b->count - done)
                          : weft_cluster_make_room(world, b->archetype, cell, b->count - done);
    if (!cluster) {
      return WEFT_ERROR_MEMORY;
    }
    weft_row_range *range = &b->world->scratch.spawned.items[b->world->scratch.spawned.count++];
    uint32_t room = (uint32_t)(cluster->capacity - cluster->count);
    *range = (weft_row_range){cluster, cluster->count, WEFT_MIN_OF(room, b->count - done)};
    fill_range(b, range);
    if (b->ids) {
      memcpy(b->ids + done, weft_cluster_entities(cluster) + range->first,
             range->count * sizeof(weft_entity));
    }
    done += range->count;
  }
  return WEFT_OK;
}

static weft_status init_rows(bulk *b) {
  weft_world *world = b->world;
  weft_status status = WEFT_OK;
  uint32_t done = 0;
  world->access.deferring++;
  for (size_t r = 0; r < b->world->scratch.spawned.count && status == WEFT_OK; r++) {
    weft_row_range range = b->world->scratch.spawned.items[r];
    for (uint32_t i = 0; i < b->value_count; i++) {
      weft_place place = {range.cluster, range.first,
                          weft_column_of(b->archetype, b->values[i].type)};
      b->columns[i] =
          weft_place_data(&place, world->state.types.items[b->values[i].type].derived.size);
    }
    status = call_init(b, done, range.count, weft_cluster_entities(range.cluster) + range.first);
    done += range.count;
  }
  world->access.deferring--;
  return status;
}

/* The new rows are the last of their clusters, so removing them backwards moves no other. */
static void remove_rows(const bulk *b) {
  for (size_t r = b->world->scratch.spawned.count; r-- > 0;) {
    weft_row_range range = b->world->scratch.spawned.items[r];
    for (uint32_t row = range.first + range.count; row-- > range.first;) {
      weft_erase(b->world, weft_cluster_entities(range.cluster)[row]);
    }
  }
}

/* The rows that a failure takes back are all newer than any other, as in remove_rows. */
static weft_status add_children(const bulk *b) {
  weft_status status = WEFT_OK;
  for (uint32_t i = 0; status == WEFT_OK && i < b->count; i++) {
    status = weft_spawn_children(b->world, b->prefab, b->ids[i]);
  }
  for (uint32_t i = b->count; status != WEFT_OK && i-- > 0;) {
    weft_erase_tree(b->world, b->ids[i], false);
  }
  return status;
}

static weft_status spawn_rows(bulk *b) {
  WEFT_ASSERT(weft_rows_may_move(b->world));
  weft_world *world = b->world;
  WEFT_TRY(weft_archetype_for(world, b->values, b->value_count, &b->archetype));
  if (world->derived.observed || b->prefab) {
    b->ids = weft_block_take(&world->memory, &world->blocks, ids_size(b), 0);
    if (!b->ids) {
      return WEFT_NO_MEMORY();
    }
  }
  world->scratch.spawned.count = 0;
  if (b->init && b->archetype->gridded) {
    WEFT_TRY(weft_nursery_open(world, &b->nursery, b->archetype, b->count));
  }
  weft_status status = add_rows(b);
  if (status == WEFT_OK && b->init) {
    status = init_rows(b);
  }
  if (b->nursery.memory) {
    status = status == WEFT_OK ? weft_nursery_bin(world, &b->nursery) : status;
    weft_nursery_close(world, &b->nursery, status == WEFT_OK);
  } else if (status != WEFT_OK) {
    remove_rows(b);
  }
  WEFT_TRY(status);
  WEFT_TRY(b->prefab ? add_children(b) : WEFT_OK);
  for (uint32_t i = 0; b->ids && world->derived.observed && i < b->count; i++) {
    weft_notify_tree(world, b->ids[i]);
  }
  return WEFT_OK;
}

weft_status weft_spawn_many(weft_world *world, uint32_t count, weft_type prefab,
                            const weft_value *values, uint32_t value_count, weft_init_fn init,
                            void *user) {
  if (world->access.open_spawns == WEFT_MAX_SPAWN_DEPTH) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT,
                     "calls of spawn_many inside one another are past the limit of %d; use a loop",
                     WEFT_MAX_SPAWN_DEPTH);
  }
  WEFT_TRY(weft_ids_reserve(world, count));
  bulk b = {.world = world,
            .count = count,
            .value_count = value_count,
            .prefab = prefab,
            .given = values,
            .init = init,
            .user = user};
  size_t queued = world->scratch.deferred.count;
  weft_status status = prepare_row(&b);
  if (status == WEFT_OK) {
    world->access.open_spawns++;
    status = world->access.deferring > 0 ? spawn_deferred(&b) : spawn_rows(&b);
    world->access.open_spawns--;
  }
  if (status != WEFT_OK) {
    weft_queue_truncate(world, queued);
  }
  if (b.imported.count > 0) {
    weft_command_forget(world, (weft_command *)b.imported.items);
  }
  WEFT_RELEASE_ARRAY(&world->memory, b.imported);
  weft_block_give(&world->memory, &world->blocks, b.row, b.row_size, b.row_alignment);
  weft_block_give(&world->memory, &world->blocks, b.ids, ids_size(&b), 0);
  return weft_settle(world, status);
}

weft_status weft_entity_spawn_many(weft_world *world, uint32_t count, const weft_value *values,
                                   uint32_t value_count, weft_init_fn init, void *user) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_check_values(world, values, value_count));
  WEFT_TRY(weft_check_distinct(world, values, value_count));
  return weft_spawn_many(world, count, 0, values, value_count, init, user);
}
