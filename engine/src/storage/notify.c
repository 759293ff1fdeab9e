/* Telling observers of a change. They are reached through a function pointer, since they are
 * systems and so belong to a higher layer. */
#include "storage/entity.h"

#include <stdio.h>

void weft_fail_late(weft_world *world, weft_status status) {
  if (status != WEFT_OK && world->late_status == WEFT_OK) {
    world->late_status = status;
    (void)snprintf(world->late_message, sizeof world->late_message, "%s", weft_last_error());
  }
}

void weft_notify(weft_world *world, weft_notice notice, weft_type type, weft_entity entity) {
  if (world->types.items[type].observed >> notice & 1) {
    world->deferring++;
    weft_fail_late(world, world->observe(world, notice, type, entity));
    world->deferring--;
  }
}

void weft_notify_all(weft_world *world, weft_notice notice, weft_entity entity) {
  const weft_slot *slot = &world->slots.items[weft_entity_index(entity)];
  const weft_archetype *archetype = world->clusters.items[slot->cluster]->archetype;
  for (uint32_t i = 0; i < archetype->type_count; i++) {
    weft_notify(world, notice, archetype->types[i], entity);
  }
}
