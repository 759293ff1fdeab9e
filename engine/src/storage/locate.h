/* Finding an entity's cluster, row and columns from its id. */
#ifndef WEFT_STORAGE_LOCATE_H
#define WEFT_STORAGE_LOCATE_H

#include "types/rights.h"

static inline uint32_t weft_slot_row(const weft_slot *slot) {
  return slot->place & ((1U << WEFT_ROW_BITS) - 1);
}

static inline weft_entity weft_entity_at(const weft_world *world, uint32_t index) {
  return (uint64_t)(world->state.slots.items[index].place >> WEFT_ROW_BITS) << WEFT_INDEX_BITS |
         index;
}

/* The slot of a living entity, or NULL. A provisional id fails as a generation out of range. */
WEFT_INLINE weft_slot *weft_locate(const weft_world *world, weft_entity entity) {
  uint32_t index = weft_entity_index(entity);
  if (index >= world->state.slots.count) {
    return NULL;
  }
  weft_slot *slot = &world->state.slots.items[index];
  bool alive =
      slot->place >> WEFT_ROW_BITS == entity >> WEFT_INDEX_BITS && slot->cluster < WEFT_SLOT_FREE;
  return alive ? slot : NULL;
}

static inline uint32_t weft_column_of(const weft_archetype *archetype, weft_type type) {
  return type < archetype->type_limit ? archetype->column_indices[type] : WEFT_COLUMN_ABSENT;
}

static inline weft_entity *weft_cluster_entities(const weft_cluster *cluster) {
  return cluster->columns[WEFT_COLUMN_ENTITIES];
}

/* Where an entity keeps a component. */
typedef struct weft_place {
  weft_cluster *cluster;
  uint32_t row, column_index;
} weft_place;

/* For an entity that is known to be alive. */
WEFT_INLINE weft_place weft_place_of(const weft_world *world, weft_entity entity, weft_type type) {
  WEFT_ASSERT(world->state.slots.items[weft_entity_index(entity)].cluster < WEFT_SLOT_FREE);
  const weft_slot *slot = &world->state.slots.items[weft_entity_index(entity)];
  weft_cluster *cluster = world->state.clusters.items[slot->cluster];
  return (weft_place){cluster, weft_slot_row(slot), weft_column_of(cluster->archetype, type)};
}

/* False if the entity is dead or lacks the component. */
WEFT_INLINE bool weft_find_place(const weft_world *world, weft_entity entity, weft_type type,
                                 weft_place *place) {
  if (!weft_locate(world, entity)) {
    return false;
  }
  *place = weft_place_of(world, entity, type);
  return place->column_index != WEFT_COLUMN_ABSENT;
}

static inline char *weft_place_data(const weft_place *place, size_t size) {
  return (char *)place->cluster->columns[place->column_index] + place->row * size;
}

/* NULL if the entity is dead or has no data of that type, which may be any number. It is
 * weft_locate and weft_find_place in as few instructions as possible. */
WEFT_INLINE const void *weft_find_value(const weft_world *world, weft_entity entity,
                                        weft_type type) {
  size_t index = weft_entity_index(entity);
  if (WEFT_UNLIKELY(index >= world->state.slots.count)) {
    return NULL;
  }
  weft_slot slot = world->state.slots.items[index];
  /* Equal generations cancel, and leave only the row. */
  uint64_t row = slot.place ^ (entity >> WEFT_INDEX_BITS << WEFT_ROW_BITS);
  if (WEFT_UNLIKELY(row >= 1U << WEFT_ROW_BITS) || WEFT_UNLIKELY(slot.cluster >= WEFT_SLOT_FREE)) {
    return NULL;
  }
  const weft_cluster *cluster = world->state.clusters.items[slot.cluster];
  const weft_archetype *archetype = cluster->archetype;
  if (WEFT_UNLIKELY(type >= archetype->type_limit)) {
    return NULL;
  }
  size_t column_index = archetype->column_indices[type];
  if (WEFT_UNLIKELY(column_index < WEFT_COLUMN_DATA)) {
    return NULL;
  }
  return (const char *)cluster->columns[column_index] +
         (size_t)row * archetype->columns[column_index - WEFT_COLUMN_DATA].size;
}

/* Finds the rows of one component for many entities. */
typedef struct weft_row_finder {
  weft_cluster *const *clusters;
  weft_type type;
  size_t size;
  const weft_archetype *archetype; /* of the last one */
  uint32_t column_index;
} weft_row_finder;

static inline weft_row_finder weft_row_finder_for(const weft_world *world, weft_type type) {
  return (weft_row_finder){world->state.clusters.items, type,
                           .size = world->state.types.items[type].derived.size};
}

/* For the slot of a living entity. NULL if that lacks the component. */
WEFT_INLINE const void *weft_find_row(weft_row_finder *finder, weft_slot slot) {
  const weft_cluster *cluster = finder->clusters[slot.cluster];
  if (WEFT_UNLIKELY(cluster->archetype != finder->archetype)) {
    finder->archetype = cluster->archetype;
    finder->column_index = weft_column_of(cluster->archetype, finder->type);
  }
  const char *column = cluster->columns[finder->column_index];
  return WEFT_LIKELY(column) ? column + weft_slot_row(&slot) * finder->size : NULL;
}

#endif
