/* Finding things in a world, and who may touch it when. */
#ifndef WEFT_STORAGE_WORLD_H
#define WEFT_STORAGE_WORLD_H

#include "storage/state.h"

/* The world is zeroed, but for `memory`. After a failure it must still be destroyed. */
weft_status weft_storage_init(weft_world *world, uint64_t seed);
void weft_storage_destroy(weft_world *world);
void weft_owned_add(weft_world *world, weft_owned *owned, void (*destroy)(weft_owned *));
void weft_owned_destroy(weft_owned *owned);

/* Explains why the world is missing, another thread's or not free. */
WEFT_COLD weft_status weft_refuse(const weft_world *world);
/* Explains the missing right, and how to declare it. */
WEFT_COLD weft_status weft_refuse_access(const weft_world *world, const weft_rights *rights,
                                         weft_type type, unsigned right);

static inline bool weft_is_owner(const weft_world *world) {
  return world && world->owner == weft_thread_id();
}

static inline weft_status weft_require_owner(const weft_world *world) {
  if (WEFT_LIKELY(weft_is_owner(world))) {
    return WEFT_OK;
  }
  (void)weft_refuse(world);
  return world ? WEFT_ERROR_THREAD : WEFT_ERROR_ARGUMENT;
}

/* For calls that change data. */
static inline weft_status weft_require_free(const weft_world *world) {
  WEFT_TRY(weft_require_owner(world));
  return WEFT_LIKELY(world->mode == WEFT_MODE_FREE) ? WEFT_OK : weft_refuse(world);
}

/* For control calls: no run, iteration or observer is under way. `action` is for the message. */
weft_status weft_require_idle(const weft_world *world, const char *action);
/* For the owner thread's use of a valid type while the world is not free. */
weft_status weft_require_right(const weft_world *world, weft_type type, unsigned right);

static inline weft_status weft_require_reading(const weft_world *world, weft_type type) {
  return WEFT_LIKELY(world->mode == WEFT_MODE_FREE)
             ? WEFT_OK
             : weft_require_right(world, type, WEFT_MAY_READ);
}

static inline unsigned weft_rights_on(const weft_rights *rights, weft_type type) {
  return type < rights->limit ? rights->by_type[type] : 0;
}

/* Sets of kinds. */
enum {
  WEFT_KINDS_DATA = 1 << WEFT_KIND_COMPONENT | 1 << WEFT_KIND_OBJECT,
  WEFT_KINDS_COMPONENT = WEFT_KINDS_DATA | 1 << WEFT_KIND_TAG,
  WEFT_KINDS_BUFFER = 1 << WEFT_KIND_BUFFER,
  WEFT_KINDS_SHARED = 1 << WEFT_KIND_RESOURCE | WEFT_KINDS_BUFFER,
  WEFT_KINDS_EVENT = 1 << WEFT_KIND_EVENT,
  WEFT_KINDS_ALL = (1 << (WEFT_KIND_CONTEXT + 1)) - 1
};

const char *weft_kind_name(weft_kind kind);
WEFT_COLD void weft_explain_kind(const weft_world *world, weft_type type, unsigned kinds);

static inline bool weft_is_kind(const weft_world *world, weft_type type, unsigned kinds) {
  return type != 0 && type < world->types.count && (kinds >> world->types.items[type].kind & 1);
}

static inline weft_status weft_require_kind(const weft_world *world, weft_type type,
                                            unsigned kinds) {
  if (WEFT_LIKELY(weft_is_kind(world, type, kinds))) {
    return WEFT_OK;
  }
  weft_explain_kind(world, type, kinds);
  return WEFT_ERROR_ARGUMENT;
}

static inline const char *weft_name_of(const weft_world *world, weft_type type) {
  return world->types.items[type].name;
}

/* The form that holds once the present stage, if any, is committed. */
static inline const weft_form *weft_declared_form(const weft_world *world, weft_type type) {
  const weft_declaration *declaration = &world->types.items[type];
  return declaration->is_staged ? &declaration->staged : &declaration->form;
}

static inline bool weft_layout_will_change(const weft_world *world, weft_type type) {
  return !weft_layout_equal(world->types.items[type].form.layout,
                            weft_declared_form(world, type)->layout);
}

/* Aligned room for that many values, or NULL. Freed with weft_release_aligned. */
static inline void *weft_allocate_values(weft_world *world, const weft_layout *layout,
                                         size_t count) {
  return count > SIZE_MAX / layout->size
             ? NULL
             : weft_allocate_aligned(&world->memory, count * layout->size, layout->alignment);
}

void weft_form_destroy(weft_world *world, weft_form *form);
/* Frees the declarations from type `count` on. */
void weft_types_truncate(weft_world *world, size_t count);

static inline uint32_t weft_entity_index(weft_entity entity) {
  return (uint32_t)(entity & ((1U << WEFT_INDEX_BITS) - 1));
}

static inline uint32_t weft_record_row(const weft_record *record) {
  return record->place & ((1U << WEFT_ROW_BITS) - 1);
}

static inline weft_entity weft_entity_at(const weft_world *world, uint32_t index) {
  return (uint64_t)(world->records.items[index].place >> WEFT_ROW_BITS) << WEFT_INDEX_BITS | index;
}

/* The record of a living entity, or NULL. A provisional id fails as a generation out of range. */
WEFT_INLINE weft_record *weft_locate(const weft_world *world, weft_entity entity) {
  uint32_t index = weft_entity_index(entity);
  if (index >= world->records.count) {
    return NULL;
  }
  weft_record *record = &world->records.items[index];
  bool alive = record->place >> WEFT_ROW_BITS == entity >> WEFT_INDEX_BITS &&
               record->cluster < WEFT_SLOT_FREE;
  return alive ? record : NULL;
}

static inline uint32_t weft_slot_of(const weft_archetype *archetype, weft_type type) {
  return type < archetype->slot_limit ? archetype->slots[type] : WEFT_SLOT_ABSENT;
}

static inline weft_entity *weft_cluster_entities(const weft_cluster *cluster) {
  return cluster->columns[WEFT_SLOT_ENTITIES];
}

/* Where an entity keeps a component. */
typedef struct weft_place {
  weft_cluster *cluster;
  uint32_t row, slot;
} weft_place;

/* For an entity that is known to be alive. */
WEFT_INLINE weft_place weft_place_of(const weft_world *world, weft_entity entity, weft_type type) {
  const weft_record *record = &world->records.items[weft_entity_index(entity)];
  weft_cluster *cluster = world->clusters.items[record->cluster];
  return (weft_place){cluster, weft_record_row(record), weft_slot_of(cluster->archetype, type)};
}

/* False if the entity is dead or lacks the component. */
WEFT_INLINE bool weft_find_place(const weft_world *world, weft_entity entity, weft_type type,
                                 weft_place *place) {
  if (!weft_locate(world, entity)) {
    return false;
  }
  *place = weft_place_of(world, entity, type);
  return place->slot != WEFT_SLOT_ABSENT;
}

static inline char *weft_place_data(const weft_place *place, size_t size) {
  return (char *)place->cluster->columns[place->slot] + place->row * size;
}

#endif
