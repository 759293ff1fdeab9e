/* The public calls that look at one entity and change no structure. */
#include "storage/changes.h"

bool weft_entity_alive(const weft_world *world, weft_entity entity) {
  return world && weft_locate(world, entity);
}

bool weft_entity_has(const weft_world *world, weft_entity entity, weft_type type) {
  weft_place place;
  return world && weft_find_place(world, entity, type, &place);
}

static weft_status no_result(void) {
  return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the place for the row is NULL");
}

static WEFT_NOINLINE weft_status get_checked(weft_world *world, weft_entity entity, weft_type type,
                                             const void **row) {
  WEFT_TRY(weft_require_reader(world));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_DATA));
  WEFT_TRY(row ? weft_require_reading(world, type) : no_result());
  *row = weft_find_value(world, entity, type);
  return WEFT_OK;
}

/* Random lookups overlap as far as the processor sees ahead, so the usual case is kept short. A
 * type that has a column with data is of the right kind, and needs no check of its own. */
weft_status weft_entity_get(weft_world *world, weft_entity entity, weft_type type,
                            const void **row) {
  if (WEFT_LIKELY(weft_is_owner(world)) && WEFT_LIKELY(world->access.mode == WEFT_MODE_FREE) &&
      WEFT_LIKELY(row)) {
    const void *found = weft_find_value(world, entity, type);
    if (WEFT_LIKELY(found) || weft_is_kind(world, type, WEFT_KINDS_DATA)) {
      *row = found;
      return WEFT_OK;
    }
  }
  return get_checked(world, entity, type, row);
}

weft_status weft_entity_get_many(weft_world *world, const weft_entity *entities, uint32_t count,
                                 weft_type type, const void **restrict rows) {
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_DATA));
  WEFT_TRY(weft_require_reading(world, type));
  if (count > 0 && (!entities || !rows)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the entities, or the places for their rows, are NULL");
  }
  weft_row_finder finder = weft_row_finder_for(world, type);
  for (uint32_t i = 0; i < count; i++) {
    const weft_slot *slot = weft_locate(world, entities[i]);
    rows[i] = WEFT_LIKELY(slot) ? weft_find_row(&finder, *slot) : NULL;
  }
  return WEFT_OK;
}

weft_status weft_entity_mut(weft_world *world, weft_entity entity, weft_type type, void **row) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(row ? weft_require_kind(world, type, WEFT_KINDS_DATA) : no_result());
  weft_place place;
  *row = NULL;
  if (weft_find_place(world, entity, type, &place)) {
    weft_open_rows(world, &world->state.watches, &place, type, 1, weft_owner_author(world));
    weft_mark_lent(world, place.cluster);
    *row = weft_place_data(&place, world->state.types.items[type].derived.size);
  }
  return WEFT_OK;
}
