/* The hash of a world. Declarations count by name, and only through the data that they hold. */
#include "base/hash.h"
#include "storage/events.h"
#include "world/deep_hash.h"

static uint64_t hash_cluster(const weft_world *world, uint64_t hash, const weft_cluster *cluster) {
  const weft_archetype *archetype = cluster->archetype;
  hash =
      weft_hash_bytes(hash, weft_cluster_entities(cluster), cluster->count * sizeof(weft_entity));
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    const weft_declaration *type = &world->state.types.items[archetype->columns[i].type];
    if (type->kind != WEFT_KIND_OBJECT) {
      hash = weft_layout_hash(type->form.layout, hash, cluster->columns[WEFT_COLUMN_DATA + i],
                              cluster->count);
    }
  }
  return hash;
}

static uint64_t hash_archetype(const weft_world *world, const weft_archetype *archetype) {
  uint64_t hash = 0;
  for (uint32_t i = 0; i < archetype->type_count; i++) {
    hash = weft_hash_string(hash, weft_name_of(world, archetype->types[i]));
  }
  for (size_t i = 0; i < archetype->clusters.count; i++) {
    hash = hash_cluster(world, hash, archetype->clusters.items[i]);
  }
  return hash;
}

static uint64_t hash_families(const weft_world *world, uint64_t hash) {
  for (size_t index = 1; index < world->state.families.count; index++) {
    const weft_family *family = &world->state.families.items[index];
    if (family->parent || family->first_child) {
      hash = weft_hash_bytes(weft_hash_word(hash, index), family, sizeof *family);
    }
  }
  return hash;
}

static uint64_t hash_list(const weft_links *links, const weft_layout *layout, uint64_t hash,
                          uint32_t index, weft_end end) {
  const weft_link_list *list = weft_links_list(links, index, end);
  if (list->count > 0) {
    hash = weft_hash_word(weft_hash_word(hash, (uint64_t)index << 1 | end), list->count);
  }
  for (uint32_t place = list->first; place < list->stop; place++) {
    weft_entity other = links->cells.items[list->block + place];
    hash = other ? weft_hash_word(hash, other) : hash;
    if (other && layout && end == WEFT_SOURCE) {
      uint32_t record = weft_links_between(links, index, end, other);
      hash = weft_layout_hash(layout, hash, weft_link_fields(links, layout, record), 1);
    }
  }
  return hash;
}

uint64_t weft_hash_links_and_names(const weft_world *world, uint64_t hash) {
  for (size_t i = 0; i < world->state.relations.count; i++) {
    const weft_links *links = world->state.relations.items[i];
    const weft_declaration *relation = &world->state.types.items[links->type];
    hash = links->totals.count > 0 ? weft_hash_string(hash, relation->name) : hash;
    for (uint32_t index = 1; index < weft_links_index_limit(links); index++) {
      hash = hash_list(links, relation->form.layout, hash, index, WEFT_SOURCE);
      hash = hash_list(links, relation->form.layout, hash, index, WEFT_TARGET);
    }
  }
  for (size_t index = 1; index < world->state.names.records.count; index++) {
    const char *name = weft_names_get(&world->state.names, index);
    hash = name ? weft_hash_string(weft_hash_word(hash, index), name) : hash;
  }
  return hash;
}

weft_status weft_world_hash(weft_world *world, uint64_t *hash) {
  WEFT_TRY(weft_is_released(world) ? WEFT_OK : weft_require_free(world));
  if (!hash) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_world_hash needs a result");
  }
  uint64_t sum = weft_hash_links_and_names(world, hash_families(world, world->state.entity_count));
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    if (world->state.archetypes.items[i]->clusters.count > 0) {
      sum = weft_hash_word(sum, hash_archetype(world, world->state.archetypes.items[i]));
    }
  }
  for (size_t i = 1; i < world->state.types.count; i++) {
    const weft_declaration *type = &world->state.types.items[i];
    if (type->state.length > 0) {
      sum =
          weft_hash_word(weft_hash_string(sum, type->name), type->state.first + type->state.length);
      sum = weft_layout_hash(type->form.layout, sum,
                             type->state.data + (size_t)type->state.offset * type->derived.size,
                             type->state.length);
    }
  }
  *hash = weft_mix(sum + WEFT_GOLDEN);
  return WEFT_OK;
}
