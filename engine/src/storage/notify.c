/* Telling observers of a change. They are reached through a function pointer, since they are
 * systems and so belong to a higher layer. */
#include "storage/entity.h"

#include <stdio.h>

void weft_fail_late(weft_world *world, weft_status status) {
  if (status != WEFT_OK && world->scratch.late_status == WEFT_OK) {
    world->scratch.late_status = status;
    (void)snprintf(world->late_message, sizeof world->late_message, "%s", weft_last_error());
  }
}

void weft_notify(weft_world *world, weft_notice notice, weft_type type, weft_entity entity) {
  if (world->state.types.items[type].derived.observed >> notice & 1) {
    world->access.deferring++;
    weft_fail_late(world, world->observe(world, notice, type, entity));
    world->access.deferring--;
  }
}

void weft_notify_all(weft_world *world, weft_notice notice, weft_entity entity) {
  const weft_slot *slot = &world->state.slots.items[weft_entity_index(entity)];
  const weft_archetype *archetype = world->state.clusters.items[slot->cluster]->archetype;
  for (uint32_t i = 0; i < archetype->type_count; i++) {
    weft_notify(world, notice, archetype->types[i], entity);
  }
}
