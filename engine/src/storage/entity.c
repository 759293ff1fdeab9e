/* The calls on one entity and its components. */
#include "storage/commands.h"

#include <inttypes.h>

weft_status weft_refuse_dead(weft_entity entity) {
  return WEFT_FAIL(WEFT_ERROR_DEAD, "entity %" PRIu64 " is not alive%s", entity,
                   entity >> 45 == 1
                       ? "; it is a provisional id from a context's spawn, which only "
                         "that unit's commands, events and follow-ups resolve"
                       : "");
}

static inline weft_status require_existing(const weft_world *world, weft_entity entity) {
  WEFT_TRY(weft_require_free(world));
  return WEFT_LIKELY(weft_entity_exists(world, entity)) ? WEFT_OK : weft_refuse_dead(entity);
}

weft_status weft_entity_destroy(weft_world *world, weft_entity entity) {
  WEFT_TRY(require_existing(world, entity));
  if (world->deferring > 0) {
    return weft_defer(world, (weft_command){.code = WEFT_COMMAND_DESTROY, .entity = entity}, NULL);
  }
  if (WEFT_LIKELY(!world->observed && !weft_has_family(world, entity))) {
    weft_erase(world, entity);
    return WEFT_OK;
  }
  weft_destroy_now(world, entity);
  return weft_settle(world, WEFT_OK);
}

static void overwrite(weft_world *world, const weft_place *place, const weft_value *value) {
  const weft_declaration *type = &world->types.items[value->type];
  if (type->size == 0 || !value->data) {
    return;
  }
  char *row = weft_place_data(place, type->size);
  if (value->type == world->grid.desc.position) {
    weft_note_moved(world, place->cluster);
  }
  if (weft_is_watched(world, value->type) && weft_value_differs(value, row, type->size)) {
    weft_note_change(world, place->cluster, place->slot, weft_owner_author(world));
  }
  uint32_t old_slot = 0;
  if (type->count) {
    memcpy(&old_slot, row, sizeof old_slot);
  }
  if (value->data != row) {
    weft_value_merge(value, row, type->size);
  }
  weft_count_object(type, row, 1);
  weft_count_object(type, &old_slot, -1);
}

/* A cluster with room for the entity once `type` is added or removed. */
static weft_status find_target(weft_world *world, const weft_cluster *from, const weft_value *value,
                               weft_cluster **to) {
  weft_archetype *archetype;
  WEFT_TRY(weft_archetype_toggle(world, from->archetype, value->type, &archetype));
  uint32_t cell = !archetype->gridded        ? WEFT_NO_CELL
                  : from->archetype->gridded ? from->cell
                                             : weft_cell_of_values(world, value, 1);
  *to = weft_cluster_for_row(world, archetype, cell);
  return *to ? WEFT_OK : WEFT_ERROR_MEMORY;
}

weft_status weft_set_now(weft_world *world, weft_entity entity, const weft_value *value) {
  weft_place place = weft_place_of(world, entity, value->type);
  if (place.slot != WEFT_SLOT_ABSENT) {
    overwrite(world, &place, value);
  } else {
    const weft_declaration *type = &world->types.items[value->type];
    weft_cluster *to;
    WEFT_TRY(find_target(world, place.cluster, value, &to));
    if (type->size > 0) {
      weft_place added = {to, to->count, weft_slot_of(to->archetype, value->type)};
      weft_value_store(type, value, weft_place_data(&added, type->size));
      weft_count_object(type, weft_place_data(&added, type->size), 1);
    }
    weft_row_move(world, place.cluster, place.row, to);
    if (world->observed) {
      weft_notify(world, WEFT_NOTICE_ADD, value->type, entity);
    }
  }
  if (world->observed) {
    weft_notify(world, WEFT_NOTICE_SET, value->type, entity);
  }
  return WEFT_OK;
}

/* Overwriting moves no row, so it need not wait, unless it would overtake a queued command. */
static weft_status defer_set(weft_world *world, weft_entity entity, const weft_value *value) {
  weft_command command = {.code = WEFT_COMMAND_SET, .value_count = 1, .entity = entity};
  weft_place place;
  if (weft_is_awaited(world, entity) || !weft_find_place(world, entity, value->type, &place)) {
    return weft_defer(world, command, value);
  }
  if (world->types.items[value->type].observed >> WEFT_NOTICE_SET & 1) {
    command =
        (weft_command){.code = WEFT_COMMAND_NOTIFY_SET, .entity = entity, .other = value->type};
    WEFT_TRY(weft_defer(world, command, NULL));
  }
  overwrite(world, &place, value);
  return WEFT_OK;
}

weft_status weft_entity_set(weft_world *world, weft_entity entity, const weft_value *value) {
  WEFT_TRY(require_existing(world, entity));
  WEFT_TRY(weft_check_values(world, value, 1));
  return world->deferring > 0 ? defer_set(world, entity, value)
                              : weft_settle(world, weft_set_now(world, entity, value));
}

weft_status weft_remove_now(weft_world *world, weft_entity entity, weft_type type) {
  weft_place place = weft_place_of(world, entity, type);
  if (place.slot == WEFT_SLOT_ABSENT) {
    return WEFT_OK;
  }
  /* Room comes first, so that observers never hear of a removal that then fails. */
  weft_cluster *to;
  WEFT_TRY(find_target(world, place.cluster, &(weft_value){.type = type}, &to));
  if (world->observed) {
    weft_notify(world, WEFT_NOTICE_REMOVE, type, entity);
  }
  const weft_declaration *declaration = &world->types.items[type];
  weft_count_object(declaration, weft_place_data(&place, declaration->size), -1);
  weft_row_move(world, place.cluster, place.row, to);
  return WEFT_OK;
}

weft_status weft_entity_remove(weft_world *world, weft_entity entity, weft_type type) {
  WEFT_TRY(require_existing(world, entity));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_COMPONENT));
  weft_command command = {.code = WEFT_COMMAND_REMOVE, .entity = entity, .other = type};
  return world->deferring > 0 ? weft_defer(world, command, NULL)
                              : weft_settle(world, weft_remove_now(world, entity, type));
}

weft_status weft_entity_set_parent(weft_world *world, weft_entity entity, weft_entity parent) {
  WEFT_TRY(require_existing(world, entity));
  WEFT_TRY(parent ? require_existing(world, parent) : WEFT_OK);
  weft_command command = {.code = WEFT_COMMAND_SET_PARENT, .entity = entity, .other = parent};
  return world->deferring > 0 ? weft_defer(world, command, NULL)
                              : weft_set_parent_now(world, entity, parent);
}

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

WEFT_INLINE weft_status find_row(const weft_world *world, weft_entity entity, weft_type type,
                                 const void **row) {
  weft_place place;
  *row = weft_find_place(world, entity, type, &place)
             ? weft_place_data(&place, world->types.items[type].size)
             : NULL;
  return WEFT_OK;
}

static WEFT_NOINLINE weft_status get_checked(weft_world *world, weft_entity entity, weft_type type,
                                             const void **row) {
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_DATA));
  WEFT_TRY(row ? weft_require_reading(world, type) : no_result());
  return find_row(world, entity, type, row);
}

/* Random lookups overlap as far as the processor sees ahead, so the usual case makes no call. */
weft_status weft_entity_get(weft_world *world, weft_entity entity, weft_type type,
                            const void **row) {
  return WEFT_LIKELY(weft_is_owner(world) && world->mode == WEFT_MODE_FREE && row &&
                     weft_is_kind(world, type, WEFT_KINDS_DATA))
             ? find_row(world, entity, type, row)
             : get_checked(world, entity, type, row);
}

weft_status weft_entity_mut(weft_world *world, weft_entity entity, weft_type type, void **row) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(row ? weft_require_kind(world, type, WEFT_KINDS_DATA) : no_result());
  weft_place place;
  *row = NULL;
  if (weft_find_place(world, entity, type, &place)) {
    weft_open_rows(world, &world->watches, &place, type, 1, weft_owner_author(world));
    *row = weft_place_data(&place, world->types.items[type].size);
  }
  return WEFT_OK;
}
