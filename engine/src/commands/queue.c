#include "commands/queue.h"

static weft_command *command_at(const weft_bytes *stream, size_t offset) {
  return (weft_command *)(stream->items + offset);
}

static void mark(weft_world *world, const weft_command *command, bool awaited) {
  uint32_t index = weft_entity_index(command->entity);
  uint64_t bit = UINT64_C(1) << index % 64;
  if (command->code != WEFT_COMMAND_NOTIFY_SET) {
    uint64_t *word = &world->scratch.awaited.items[index / 64];
    *word = awaited ? *word | bit : *word & ~bit;
  }
}

static void mark_all(weft_world *world, const weft_bytes *stream, bool awaited) {
  for (size_t offset = 0; offset < stream->count; offset += command_at(stream, offset)->size) {
    mark(world, command_at(stream, offset), awaited);
  }
}

weft_status weft_queue_command(weft_world *world, weft_command command, const weft_value *values) {
  if (!WEFT_EXTEND(&world->memory, world->scratch.awaited,
                   weft_entity_index(command.entity) / 64 + 1)) {
    return WEFT_NO_MEMORY();
  }
  WEFT_TRY(weft_command_record(world, &world->scratch.deferred, command, values));
  mark(world, &command, true);
  return WEFT_OK;
}

weft_status weft_queue_spawn(weft_world *world, const weft_value *values, uint32_t count,
                             weft_entity *entity) {
  WEFT_TRY(weft_check_distinct(world, values, count));
  WEFT_TRY(weft_ids_reserve(world, 1));
  uint32_t index = world->state.free_slot;
  weft_command command = {.code = WEFT_COMMAND_SPAWN,
                          .value_count = (uint16_t)count,
                          .entity =
                              index ? weft_entity_at(world, index) : world->state.slots.count};
  WEFT_TRY(weft_queue_command(world, command, values));
  *entity = weft_id_take(world);
  return WEFT_OK;
}

void weft_queue_truncate(weft_world *world, size_t offset) {
  weft_bytes *queue = &world->scratch.deferred;
  for (size_t at = offset; at < queue->count; at += command_at(queue, at)->size) {
    const weft_command *command = command_at(queue, at);
    mark(world, command, false);
    weft_command_forget(world, command);
    if (command->code == WEFT_COMMAND_SPAWN) {
      weft_id_give(world, command->entity);
    }
  }
  queue->count = offset;
  mark_all(world, queue, true);
}

static weft_status play(weft_world *world, const weft_command *command, const weft_value *values) {
  weft_entity entity = command->entity;
  if (command->code == WEFT_COMMAND_SPAWN) {
    weft_status status = weft_spawn_now(world, values, command->value_count, &entity);
    if (status != WEFT_OK) {
      weft_id_give(world, entity);
    }
    return status;
  }
  bool orphaned = command->code == WEFT_COMMAND_SET_PARENT && command->other &&
                  !weft_locate(world, command->other);
  if (!weft_locate(world, entity) || orphaned) {
    world->scratch.skipped_commands += command->code != WEFT_COMMAND_NOTIFY_SET;
    return WEFT_OK;
  }
  switch (command->code) {
  case WEFT_COMMAND_DESTROY:
    weft_destroy_now(world, entity);
    return WEFT_OK;
  case WEFT_COMMAND_SET:
    return weft_set_now(world, entity, values);
  case WEFT_COMMAND_REMOVE:
    return weft_remove_now(world, entity, (weft_type)command->other);
  case WEFT_COMMAND_SET_PARENT:
    return weft_set_parent_now(world, entity, command->other);
  default:
    if (weft_entity_has(world, entity, (weft_type)command->other)) {
      weft_notify(world, WEFT_NOTICE_SET, (weft_type)command->other, entity);
    }
    return WEFT_OK;
  }
}

/* Plays what is queued now. What observers queue meanwhile is the next round. */
static void play_round(weft_world *world) {
  weft_bytes round = world->scratch.deferred;
  world->scratch.deferred = world->scratch.draining;
  weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
  for (size_t offset = 0; offset < round.count; offset += command_at(&round, offset)->size) {
    weft_command *command = command_at(&round, offset);
    weft_command_values(command, values);
    weft_fail_late(world, play(world, command, values));
    weft_command_forget(world, command);
  }
  mark_all(world, &round, false);
  mark_all(world, &world->scratch.deferred, true);
  round.count = 0;
  world->scratch.draining = round;
}

weft_status weft_drain(weft_world *world, weft_status status) {
  weft_fail_late(world, status);
  for (int depth = 0; world->scratch.deferred.count > 0; depth++) {
    if (depth < WEFT_MAX_OBSERVER_DEPTH) {
      play_round(world);
    } else {
      weft_queue_truncate(world, 0);
      weft_fail_late(world, WEFT_FAIL(WEFT_ERROR_LIMIT,
                                      "observers kept triggering each other, past the limit of %d "
                                      "rounds; their last changes were dropped",
                                      WEFT_MAX_OBSERVER_DEPTH));
    }
  }
  status = world->scratch.late_status;
  world->scratch.late_status = WEFT_OK;
  return status == WEFT_OK ? WEFT_OK : WEFT_FAIL(status, "%s", world->late_message);
}
