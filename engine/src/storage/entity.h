/* Structural changes, below the checks and the deferral of the public calls. The arguments are
 * valid, the values imported (storage/lifecycle.h) and the entities alive. Observers run inside,
 * and leave their changes to weft_settle. */
#ifndef WEFT_STORAGE_ENTITY_H
#define WEFT_STORAGE_ENTITY_H

#include "storage/cluster.h"

WEFT_COLD weft_status weft_refuse_dead(weft_entity entity);

/* Checks what a spawn or a set was given. It only reads the world. */
WEFT_INLINE weft_status weft_check_values(const weft_world *world, const weft_value *values,
                                          uint32_t count) {
  if (WEFT_UNLIKELY(!values && count > 0)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the values are NULL");
  }
  if (WEFT_UNLIKELY(count > WEFT_MAX_ENTITY_COMPONENTS)) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%u components are past the limit of %d on one entity",
                     count, WEFT_MAX_ENTITY_COMPONENTS);
  }
  for (uint32_t i = 0; i < count; i++) {
    WEFT_TRY(weft_require_kind(world, values[i].type, WEFT_KINDS_COMPONENT));
  }
  return WEFT_OK;
}

/* The same for what a link or an unlink was given. */
static inline weft_status weft_check_link(const weft_world *world, const weft_value *value) {
  WEFT_TRY(value ? WEFT_OK : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the value of a link is NULL"));
  return weft_require_kind(world, value->type, WEFT_KINDS_RELATION);
}

/* For spawns that are queued; finding the archetype checks the others. */
weft_status weft_check_distinct(const weft_world *world, const weft_value *values, uint32_t count);

/* Makes sure that `count` more ids can be taken. */
weft_status weft_ids_reserve(weft_world *world, uint32_t count);

WEFT_INLINE weft_entity weft_id_take(weft_world *world) {
  WEFT_ASSERT(world->state.free_slot || world->state.slots.count < world->state.slots.capacity);
  uint32_t index = world->state.free_slot;
  if (index) {
    world->state.free_slot = world->state.slots.items[index].cluster & ~WEFT_SLOT_FREE;
    world->state.free_slots--;
    world->state.slots.items[index].cluster = WEFT_SLOT_RESERVED;
    return weft_entity_at(world, index);
  }
  world->state.slots.items[world->state.slots.count] = (weft_slot){WEFT_SLOT_RESERVED, 0};
  return world->state.slots.count++;
}

void weft_forget_name(weft_world *world, uint32_t index);

WEFT_INLINE void weft_id_give(weft_world *world, weft_entity entity) {
  WEFT_ASSERT(weft_entity_at(world, weft_entity_index(entity)) == entity);
  uint32_t index = weft_entity_index(entity);
  uint32_t generation = (uint32_t)(entity >> WEFT_INDEX_BITS) + 1;
  weft_slot *slot = &world->state.slots.items[index];
  weft_mark_id(world, index);
  if (WEFT_UNLIKELY(index < world->state.names.records.count)) {
    weft_forget_name(world, index);
  }
  if (WEFT_UNLIKELY(generation == WEFT_GENERATIONS)) {
    *slot = (weft_slot){WEFT_SLOT_RETIRED, 0};
    return;
  }
  *slot = (weft_slot){WEFT_SLOT_FREE | world->state.free_slot, generation << WEFT_ROW_BITS};
  world->state.free_slot = index;
  world->state.free_slots++;
}

/* Alive, or about to be by a deferred spawn. */
static inline bool weft_entity_exists(const weft_world *world, weft_entity entity) {
  uint32_t index = weft_entity_index(entity);
  return weft_locate(world, entity) ||
         (index < world->state.slots.count && weft_entity_at(world, index) == entity &&
          world->state.slots.items[index].cluster == WEFT_SLOT_RESERVED);
}

/* The first check of a public call that changes an entity. */
static inline weft_status weft_require_existing(const weft_world *world, weft_entity entity) {
  WEFT_TRY(weft_require_free(world));
  return WEFT_LIKELY(weft_entity_exists(world, entity)) ? WEFT_OK : weft_refuse_dead(entity);
}

/* The cell that an entity with these values starts in. */
uint32_t weft_cell_of_values(const weft_world *world, const weft_value *values, uint32_t count);

/* `*entity` is an id that was taken for this, or 0 to take one. */
weft_status weft_spawn_now(weft_world *world, const weft_value *values, uint32_t count,
                           weft_entity *entity);
weft_status weft_clone_now(weft_world *world, weft_entity entity, weft_entity *copy);
weft_status weft_destroy_now(weft_world *world, weft_entity entity);
weft_status weft_set_enabled_now(weft_world *world, weft_entity entity, bool enabled);
weft_status weft_set_now(weft_world *world, weft_entity entity, const weft_value *value);
weft_status weft_remove_now(weft_world *world, weft_entity entity, weft_type type);
weft_status weft_set_parent_now(weft_world *world, weft_entity entity, weft_entity parent);

/* A tree is made in silence, entity by entity. `parent` is the index of one, or 0. */
weft_status weft_spawn_quietly(weft_world *world, const weft_value *values, uint32_t count,
                               uint32_t parent, weft_entity *entity);
/* Then observers hear of all of it; or, if its making gave a failure, it goes and `*root` is 0. */
weft_status weft_finish_tree(weft_world *world, weft_entity *root, weft_status status);
void weft_notify_tree(weft_world *world, weft_entity root);
/* Removes a tree with its links. It cannot fail, and leaves the archetypes of their sources. */
void weft_erase_tree(weft_world *world, weft_entity entity, bool notifies);

/* A cluster with room for an entity of `from` once a type without a column is added. */
weft_status weft_room_for_toggle(weft_world *world, const weft_cluster *from, weft_type type,
                                 weft_cluster **to);

void weft_family_detach(weft_world *world, uint32_t index);
/* Makes the entity with that index, which has no parent, the last child of another. */
void weft_family_attach(weft_family *families, uint32_t index, uint32_t parent);
/* The entity after `index` in a depth-first walk of the tree under `root`, or 0 at its end. */
uint32_t weft_family_next(const weft_family *families, uint32_t root, uint32_t index);

/* The same in a world, for any root. */
static inline uint32_t weft_tree_next(const weft_world *world, uint32_t root, uint32_t index) {
  return root < world->state.families.count
             ? weft_family_next(world->state.families.items, root, index)
             : 0;
}

/* Writes a value over a component that the entity has, without observers. */
void weft_overwrite(weft_world *world, const weft_place *place, const weft_value *value);

static inline bool weft_has_family(const weft_world *world, weft_entity entity) {
  uint32_t index = weft_entity_index(entity);
  return index < world->state.families.count && (world->state.families.items[index].parent |
                                                 world->state.families.items[index].first_child);
}

/* Removes an entity that has no parent, child or link, without observers. */
WEFT_INLINE void weft_erase(weft_world *world, weft_entity entity) {
  WEFT_ASSERT(weft_locate(world, entity) && !weft_has_family(world, entity));
  const weft_slot *slot = &world->state.slots.items[weft_entity_index(entity)];
  weft_cluster *cluster = world->state.clusters.items[slot->cluster];
  uint32_t row = weft_slot_row(slot);
  if (WEFT_UNLIKELY(cluster->archetype->managed)) {
    weft_rows_destroy(world, cluster, row, 1);
  }
  weft_row_remove(world, cluster, row);
  weft_id_give(world, entity);
  world->state.entity_count--;
}

/* Runs the type's observers, if it has any. A failure is kept for weft_settle. */
void weft_notify(weft_world *world, weft_notice notice, weft_type type, weft_entity entity);
/* The same for each component of the entity, in component order. */
void weft_notify_all(weft_world *world, weft_notice notice, weft_entity entity);

/* Keeps a failure, with this thread's message, for weft_settle to report once the change that is
 * under way is complete. Only the first is kept. */
void weft_fail_late(weft_world *world, weft_status status);

#endif
