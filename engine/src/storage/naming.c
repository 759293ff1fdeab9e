/* Naming entities. A name moves no row, so it is set at once, also inside an iteration. */
#include "storage/entity.h"

#include <inttypes.h>

void weft_forget_name(weft_world *world, uint32_t index) {
  if (weft_names_get(&world->state.names, index)) {
    world->state.names.version = ++world->derived.edits;
    weft_names_remove(&world->state.names, index);
  }
}

weft_status weft_entity_set_name(weft_world *world, weft_entity entity, const char *name) {
  WEFT_TRY(weft_require_existing(world, entity));
  if (!name) {
    weft_forget_name(world, weft_entity_index(entity));
    return WEFT_OK;
  }
  char text[WEFT_MAX_ENTITY_NAME_LENGTH + 1];
  size_t length = strlen(name);
  if (length == 0) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the name of an entity cannot be empty");
  }
  if (length >= sizeof text) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "a name of %zu bytes is past the limit of %d", length,
                     WEFT_MAX_ENTITY_NAME_LENGTH);
  }
  weft_entity owner = weft_entity_lookup(world, name);
  if (owner) {
    return owner == entity ? WEFT_OK
                           : WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                                       "entity %" PRIu64 " cannot be named \"%s\": entity %" PRIu64
                                       " has that name, and a name is unique",
                                       entity, name, owner);
  }
  world->state.names.version = ++world->derived.edits;
  return weft_names_set(&world->memory, &world->state.names, weft_entity_index(entity),
                        memcpy(text, name, length + 1))
             ? WEFT_OK
             : WEFT_NO_MEMORY();
}

const char *weft_entity_name(const weft_world *world, weft_entity entity) {
  return world && weft_entity_exists(world, entity)
             ? weft_names_get(&world->state.names, weft_entity_index(entity))
             : NULL;
}

weft_entity weft_entity_lookup(const weft_world *world, const char *name) {
  uint32_t index = world && name ? weft_names_find(&world->state.names, name) : 0;
  return index ? weft_entity_at(world, index) : 0;
}
