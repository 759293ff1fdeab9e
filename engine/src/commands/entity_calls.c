/* The public calls that change one entity. */
#include "commands/queue.h"

weft_status weft_entity_spawn(weft_world *world, const weft_value *values, uint32_t value_count,
                              weft_entity *entity) {
  weft_entity made = 0;
  weft_status status = weft_require_free(world);
  status = status == WEFT_OK ? weft_check_values(world, values, value_count) : status;
  if (status == WEFT_OK) {
    status = world->access.deferring > 0
                 ? weft_queue_spawn(world, values, value_count, &made)
                 : weft_settle(world, weft_spawn_now(world, values, value_count, &made));
  }
  if (entity) {
    *entity = made;
  }
  return status;
}

static inline weft_status require_existing(const weft_world *world, weft_entity entity) {
  WEFT_TRY(weft_require_free(world));
  return WEFT_LIKELY(weft_entity_exists(world, entity)) ? WEFT_OK : weft_refuse_dead(entity);
}

weft_status weft_entity_destroy(weft_world *world, weft_entity entity) {
  WEFT_TRY(require_existing(world, entity));
  if (world->access.deferring > 0) {
    return weft_queue_command(world, (weft_command){.code = WEFT_COMMAND_DESTROY, .entity = entity},
                              NULL);
  }
  if (WEFT_LIKELY(!world->derived.observed && !weft_has_family(world, entity))) {
    weft_erase(world, entity);
    return WEFT_OK;
  }
  weft_destroy_now(world, entity);
  return weft_settle(world, WEFT_OK);
}

/* Overwriting moves no row, so it need not wait, unless it would overtake a queued command. */
static weft_status defer_set(weft_world *world, weft_entity entity, const weft_value *value) {
  weft_command command = {.code = WEFT_COMMAND_SET, .value_count = 1, .entity = entity};
  weft_place place;
  if (weft_has_queued_command(world, entity) ||
      !weft_find_place(world, entity, value->type, &place)) {
    return weft_queue_command(world, command, value);
  }
  if (world->state.types.items[value->type].derived.observed >> WEFT_NOTICE_SET & 1) {
    command =
        (weft_command){.code = WEFT_COMMAND_NOTIFY_SET, .entity = entity, .other = value->type};
    WEFT_TRY(weft_queue_command(world, command, NULL));
  }
  weft_overwrite(world, &place, value);
  return WEFT_OK;
}

weft_status weft_entity_set(weft_world *world, weft_entity entity, const weft_value *value) {
  WEFT_TRY(require_existing(world, entity));
  WEFT_TRY(weft_check_values(world, value, 1));
  return world->access.deferring > 0 ? defer_set(world, entity, value)
                                     : weft_settle(world, weft_set_now(world, entity, value));
}

weft_status weft_entity_remove(weft_world *world, weft_entity entity, weft_type type) {
  WEFT_TRY(require_existing(world, entity));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_COMPONENT));
  weft_command command = {.code = WEFT_COMMAND_REMOVE, .entity = entity, .other = type};
  return world->access.deferring > 0 ? weft_queue_command(world, command, NULL)
                                     : weft_settle(world, weft_remove_now(world, entity, type));
}

weft_status weft_entity_set_parent(weft_world *world, weft_entity entity, weft_entity parent) {
  WEFT_TRY(require_existing(world, entity));
  WEFT_TRY(parent ? require_existing(world, parent) : WEFT_OK);
  weft_command command = {.code = WEFT_COMMAND_SET_PARENT, .entity = entity, .other = parent};
  return world->access.deferring > 0 ? weft_queue_command(world, command, NULL)
                                     : weft_set_parent_now(world, entity, parent);
}
