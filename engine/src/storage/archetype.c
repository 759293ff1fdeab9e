/* Finding and making archetypes. Each type has a random key and an archetype's key is their sum,
 * so a set of types is looked up without sorting it, and adding or removing one is a single
 * addition. Keys can collide, so each hit is compared with what was asked for. */
#include "storage/cluster.h"

#include <stdlib.h>

enum { CLUSTER_BYTES = 128 << 10, FIRST_BYTES = 512 };

static int compare_types(const void *a, const void *b) {
  weft_type first = *(const weft_type *)a;
  weft_type second = *(const weft_type *)b;
  return (first > second) - (first < second);
}

static uint16_t rows_within(size_t bytes, size_t row_size, uint16_t most) {
  while (most > 1 && most * row_size > bytes) {
    most /= 2;
  }
  return most;
}

static void describe_columns(const weft_world *world, weft_archetype *archetype) {
  for (uint32_t i = 0; i < archetype->type_count; i++) {
    weft_type type = archetype->types[i];
    const weft_declaration *declaration = &world->state.types.items[type];
    archetype->key += declaration->derived.key;
    archetype->gridded |= type == world->state.grid.desc.position;
    archetype->managed |= declaration->derived.managed;
    archetype->disabled |= type == world->derived.disabled;
    archetype->column_indices[type] = WEFT_COLUMN_ENTITIES;
    if (declaration->derived.size > 0) {
      archetype->column_indices[type] = (uint16_t)(WEFT_COLUMN_DATA + archetype->column_count);
      archetype->columns[archetype->column_count++] =
          (weft_column){type, declaration->derived.size, declaration->form.layout->alignment};
      archetype->row_size += declaration->derived.size;
    }
  }
  size_t row_size = sizeof(weft_entity) + archetype->row_size;
  archetype->most_rows = rows_within(CLUSTER_BYTES, row_size, WEFT_CLUSTER_ROWS);
  archetype->first_rows = rows_within(FIRST_BYTES, row_size, WEFT_FIRST_ROWS);
}

/* `types` is ascending. */
static weft_status create(weft_world *world, const weft_type *types, uint32_t count,
                          weft_archetype **result) {
  weft_memory *memory = &world->memory;
  uint32_t type_limit = count > 0 ? types[count - 1] + 1 : 0;
  size_t size = sizeof(weft_archetype) + count * (sizeof(weft_column) + sizeof(weft_type)) +
                type_limit * sizeof(uint16_t);
  if (!WEFT_RESERVE_MORE(memory, world->state.archetypes, 1) ||
      !weft_index_reserve(memory, &world->derived.archetype_index)) {
    return WEFT_NO_MEMORY();
  }
  weft_archetype *archetype = weft_allocate_zeroed(memory, size);
  if (!archetype) {
    return WEFT_NO_MEMORY();
  }
  archetype->size = size;
  archetype->columns = (weft_column *)(archetype + 1);
  archetype->types = memcpy(archetype->columns + count, types, count * sizeof *types);
  archetype->type_count = count;
  archetype->column_indices = (uint16_t *)(archetype->types + count);
  archetype->type_limit = type_limit;
  describe_columns(world, archetype);
  world->state.archetypes.items[world->state.archetypes.count++] = archetype;
  weft_index_insert(&world->derived.archetype_index, archetype->key,
                    (uint32_t)world->state.archetypes.count);
  *result = archetype;
  return WEFT_OK;
}

static weft_status find_or_create(weft_world *world, weft_type *types, uint32_t count,
                                  weft_archetype **result) {
  qsort(types, count, sizeof *types, compare_types);
  uint64_t key = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (i > 0 && types[i] == types[i - 1]) {
      return weft_refuse_repeat(world, types[i]);
    }
    key += world->state.types.items[types[i]].derived.key;
  }
  uint32_t probe = 0;
  for (uint32_t found; (found = weft_index_next(&world->derived.archetype_index, key, &probe));) {
    *result = world->state.archetypes.items[found - 1];
    if ((*result)->type_count == count &&
        memcmp((*result)->types, types, count * sizeof *types) == 0) {
      return WEFT_OK;
    }
  }
  return create(world, types, count, result);
}

weft_status weft_refuse_repeat(const weft_world *world, weft_type type) {
  return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s is given twice", weft_name_of(world, type));
}

static WEFT_NOINLINE weft_status from_values(weft_world *world, const weft_value *values,
                                             uint32_t count, weft_archetype **archetype) {
  weft_type types[WEFT_MAX_ENTITY_COMPONENTS];
  for (uint32_t i = 0; i < count; i++) {
    types[i] = values[i].type;
  }
  return find_or_create(world, types, count, archetype);
}

weft_status weft_archetype_for(weft_world *world, const weft_value *values, uint32_t count,
                               weft_archetype **archetype) {
  uint64_t key = 0;
  for (uint32_t i = 0; i < count; i++) {
    key += world->state.types.items[values[i].type].derived.key;
  }
  uint32_t probe = 0;
  uint32_t found = weft_index_next(&world->derived.archetype_index, key, &probe);
  if (found) {
    *archetype = world->state.archetypes.items[found - 1];
    bool same = (*archetype)->type_count == count;
    for (uint32_t i = 0; i < count; i++) {
      same &= weft_column_of(*archetype, values[i].type) != WEFT_COLUMN_ABSENT;
    }
    if (WEFT_LIKELY(same)) {
      return WEFT_OK;
    }
  }
  return from_values(world, values, count, archetype);
}

static WEFT_NOINLINE weft_status from_neighbor(weft_world *world, const weft_archetype *from,
                                               weft_type type, weft_archetype **to) {
  weft_type types[WEFT_MAX_ENTITY_COMPONENTS];
  uint32_t count = 0;
  for (uint32_t i = 0; i < from->type_count; i++) {
    if (from->types[i] != type) {
      types[count++] = from->types[i];
    }
  }
  if (count == WEFT_MAX_ENTITY_COMPONENTS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%s is past the limit of %d components on one entity",
                     weft_name_of(world, type), WEFT_MAX_ENTITY_COMPONENTS);
  }
  if (count == from->type_count) {
    types[count++] = type;
  }
  return find_or_create(world, types, count, to);
}

static bool is_neighbor(const weft_archetype *smaller, const weft_archetype *larger,
                        weft_type type) {
  bool same = larger->type_count == smaller->type_count + 1 && weft_column_of(larger, type) &&
              !weft_column_of(smaller, type);
  for (uint32_t i = 0; same && i < smaller->type_count; i++) {
    same = weft_column_of(larger, smaller->types[i]) != WEFT_COLUMN_ABSENT;
  }
  return same;
}

weft_status weft_archetype_find_edge(weft_world *world, weft_archetype *from, weft_type type) {
  bool adding = weft_column_of(from, type) == WEFT_COLUMN_ABSENT;
  uint64_t key = world->state.types.items[type].derived.key;
  uint32_t probe = 0;
  uint32_t found = weft_index_next(&world->derived.archetype_index,
                                   adding ? from->key + key : from->key - key, &probe);
  weft_archetype *to = found ? world->state.archetypes.items[found - 1] : NULL;
  if (!to || !(adding ? is_neighbor(from, to, type) : is_neighbor(to, from, type))) {
    WEFT_TRY(from_neighbor(world, from, type, &to));
  }
  from->edges[type % WEFT_EDGES] = (weft_archetype_edge){type, to};
  return WEFT_OK;
}

void weft_archetype_free(weft_world *world, weft_archetype *archetype) {
  weft_spares_release(world);
  WEFT_RELEASE_ARRAY(&world->memory, archetype->clusters);
  weft_release(&world->memory, archetype, archetype->size);
}

void weft_archetypes_destroy(weft_world *world) {
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    weft_archetype *archetype = world->state.archetypes.items[i];
    while (archetype->clusters.count > 0) {
      weft_cluster *cluster = archetype->clusters.items[archetype->clusters.count - 1];
      weft_rows_destroy(world, cluster, 0, cluster->count);
      cluster->count = 0;
      weft_cluster_trim(world, cluster);
    }
    weft_archetype_free(world, archetype);
  }
  WEFT_RELEASE_ARRAY(&world->memory, world->state.archetypes);
  weft_index_destroy(&world->memory, &world->derived.archetype_index);
}
