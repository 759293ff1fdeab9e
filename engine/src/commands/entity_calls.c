/* The public calls that change one entity. Each checks its arguments and submits a command. */
#include "commands/queue.h"

#include <inttypes.h>

weft_status weft_entity_spawn(weft_world *world, const weft_value *values, uint32_t value_count,
                              weft_entity *entity) {
  weft_entity made = 0;
  weft_status status = weft_require_free(world);
  status = status == WEFT_OK ? weft_check_values(world, values, value_count) : status;
  if (status == WEFT_OK) {
    weft_command command = {.code = WEFT_COMMAND_SPAWN, .value_count = (uint16_t)value_count};
    status = weft_command_offer(world, command, values, &made);
  }
  if (entity) {
    *entity = made;
  }
  return status;
}

weft_status weft_entity_destroy(weft_world *world, weft_entity entity) {
  WEFT_TRY(weft_require_existing(world, entity));
  weft_command command = {.code = WEFT_COMMAND_DESTROY, .entity = entity};
  return weft_command_submit(world, command, NULL, NULL);
}

weft_status weft_entity_set(weft_world *world, weft_entity entity, const weft_value *value) {
  WEFT_TRY(weft_require_existing(world, entity));
  WEFT_TRY(weft_check_values(world, value, 1));
  weft_command command = {.code = WEFT_COMMAND_SET, .value_count = 1, .entity = entity};
  return weft_command_offer(world, command, value, NULL);
}

weft_status weft_entity_remove(weft_world *world, weft_entity entity, weft_type type) {
  WEFT_TRY(weft_require_existing(world, entity));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_ARCHETYPE));
  weft_command command = {.code = WEFT_COMMAND_REMOVE, .entity = entity, .other = type};
  return weft_command_submit(world, command, NULL, NULL);
}

weft_status weft_entity_set_parent(weft_world *world, weft_entity entity, weft_entity parent) {
  WEFT_TRY(weft_require_existing(world, entity));
  if (parent) {
    WEFT_TRY(weft_require_existing(world, parent));
  }
  weft_command command = {.code = WEFT_COMMAND_SET_PARENT, .entity = entity, .other = parent};
  return weft_command_submit(world, command, NULL, NULL);
}

weft_status weft_entity_clone(weft_world *world, weft_entity entity, weft_entity *copy) {
  weft_entity made = 0;
  weft_status status = weft_require_existing(world, entity);
  if (status == WEFT_OK) {
    weft_command command = {.code = WEFT_COMMAND_CLONE, .other = entity};
    status = weft_command_submit(world, command, NULL, &made);
  }
  if (copy) {
    *copy = made;
  }
  return status;
}

weft_status weft_entity_link(weft_world *world, weft_entity entity, const weft_value *value,
                             weft_entity target) {
  WEFT_TRY(weft_require_existing(world, entity));
  WEFT_TRY(weft_check_link(world, value));
  if (!weft_entity_exists(world, target)) {
    weft_status status = weft_refuse_dead(target);
    return WEFT_FAIL(status, "entity %" PRIu64 " cannot get a link of %s to that target: %s",
                     entity, weft_name_of(world, value->type), weft_last_error());
  }
  weft_command command = {
      .code = WEFT_COMMAND_LINK, .value_count = 1, .entity = entity, .other = target};
  return weft_command_submit(world, command, value, NULL);
}

weft_status weft_entity_unlink(weft_world *world, weft_entity entity, weft_type relation,
                               weft_entity target) {
  weft_value value = {.type = relation};
  WEFT_TRY(weft_require_existing(world, entity));
  WEFT_TRY(weft_check_link(world, &value));
  weft_command command = {
      .code = WEFT_COMMAND_UNLINK, .value_count = 1, .entity = entity, .other = target};
  return weft_command_submit(world, command, &value, NULL);
}

weft_status weft_entity_set_enabled(weft_world *world, weft_entity entity, bool enabled) {
  WEFT_TRY(weft_require_existing(world, entity));
  weft_command command = {.code = WEFT_COMMAND_ENABLE, .entity = entity, .other = enabled};
  return weft_command_submit(world, command, NULL, NULL);
}
