/* Adding, overwriting and removing the components of one entity. */
#include "storage/relations.h"

#include <inttypes.h>

weft_status weft_refuse_dead(weft_entity entity) {
  return WEFT_FAIL(WEFT_ERROR_DEAD, "entity %" PRIu64 " is not alive%s", entity,
                   entity >> 45 == 1
                       ? "; it is a provisional id from a context's spawn, which only "
                         "that unit's commands, events, follow-ups and own rows resolve"
                       : "");
}

void weft_overwrite(weft_world *world, const weft_place *place, const weft_value *value) {
  const weft_declaration *type = &world->state.types.items[value->type];
  if (type->derived.size == 0 || !value->data) {
    return;
  }
  char *row = weft_place_data(place, type->derived.size);
  weft_mark_column(world, place->cluster, place->column_index);
  if (value->type == world->state.grid.desc.position) {
    weft_note_moved(world, place->cluster);
  }
  if (weft_is_watched(world, value->type) && weft_value_differs(type, row, value)) {
    weft_note_change(world, place->cluster, place->column_index, weft_owner_author(world));
  }
  weft_value_assign(world, type, row, value);
}

/* A cluster with room for the entity once `type` is added or removed. */
WEFT_INLINE weft_status find_target(weft_world *world, const weft_cluster *from,
                                    const weft_value *value, weft_cluster **to) {
  weft_archetype *archetype;
  WEFT_TRY(weft_archetype_toggle(world, from->archetype, value->type, &archetype));
  uint32_t cell = !archetype->gridded        ? WEFT_NO_CELL
                  : from->archetype->gridded ? from->cell
                                             : weft_cell_of_values(world, value, 1);
  *to = weft_cluster_for_row(world, archetype, cell);
  return *to ? WEFT_OK : WEFT_ERROR_MEMORY;
}

weft_status weft_room_for_toggle(weft_world *world, const weft_cluster *from, weft_type type,
                                 weft_cluster **to) {
  return find_target(world, from, &(weft_value){.type = type}, to);
}

weft_status weft_set_now(weft_world *world, weft_entity entity, const weft_value *value) {
  weft_place place = weft_place_of(world, entity, value->type);
  if (place.column_index != WEFT_COLUMN_ABSENT) {
    weft_overwrite(world, &(weft_place){place.cluster, place.row, place.column_index}, value);
  } else {
    const weft_declaration *type = &world->state.types.items[value->type];
    weft_cluster *to;
    WEFT_TRY(find_target(world, place.cluster, value, &to));
    if (type->derived.size > 0) {
      weft_place added = {to, to->count, to->archetype->column_indices[value->type]};
      weft_value_construct(type, weft_place_data(&added, type->derived.size), value);
    }
    weft_row_move_between(world, entity, place.cluster, place.row, to, true);
    if (world->derived.observed) {
      weft_notify(world, WEFT_NOTICE_ADD, value->type, entity);
    }
  }
  if (world->derived.observed) {
    weft_notify(world, WEFT_NOTICE_SET, value->type, entity);
  }
  return WEFT_OK;
}

weft_status weft_remove_now(weft_world *world, weft_entity entity, weft_type type) {
  weft_place place = weft_place_of(world, entity, type);
  if (place.column_index == WEFT_COLUMN_ABSENT) {
    return WEFT_OK;
  }
  /* Room comes first, so that observers never hear of a removal that then fails. */
  weft_cluster *to;
  WEFT_TRY(find_target(world, place.cluster, &(weft_value){.type = type}, &to));
  if (world->derived.observed) {
    weft_notify(world, WEFT_NOTICE_REMOVE, type, entity);
  }
  const weft_declaration *declaration = &world->state.types.items[type];
  weft_values_destroy(world, declaration, weft_place_data(&place, declaration->derived.size), 1);
  if (WEFT_UNLIKELY(declaration->kind == WEFT_KIND_RELATION)) {
    weft_unlink_quietly(world, entity, type, WEFT_SOURCE);
  }
  weft_row_move_between(world, entity, place.cluster, place.row, to, false);
  return WEFT_OK;
}
