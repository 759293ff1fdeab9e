#include "commands/queue.h"

#include <inttypes.h>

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
  WEFT_ASSERT(world->access.deferring > 0);
  if (!WEFT_EXTEND(&world->memory, world->scratch.awaited,
                   weft_entity_index(command.entity) / 64 + 1)) {
    return WEFT_NO_MEMORY();
  }
  WEFT_TRY(weft_command_record(world, &world->scratch.deferred, command, values));
  mark(world, &command, true);
  return WEFT_OK;
}

weft_status weft_queue_reserve(weft_world *world, uint32_t count, const weft_value *value) {
  uint64_t size =
      (uint64_t)count * (sizeof(weft_command) + weft_values_size(world, value, !!value));
  return size == (size_t)size &&
                 WEFT_RESERVE_MORE(&world->memory, world->scratch.deferred, (size_t)size) &&
                 WEFT_EXTEND(&world->memory, world->scratch.awaited,
                             world->state.slots.count / 64 + 1)
             ? WEFT_OK
             : WEFT_NO_MEMORY();
}

weft_status weft_queue_spawn(weft_world *world, weft_command command, const weft_value *values,
                             weft_entity *entity) {
  WEFT_TRY(weft_check_distinct(world, values, command.value_count));
  WEFT_TRY(weft_ids_reserve(world, 1));
  uint32_t index = world->state.free_slot;
  command.entity = index ? weft_entity_at(world, index) : world->state.slots.count;
  WEFT_TRY(weft_queue_command(world, command, values));
  *entity = weft_id_take(world);
  WEFT_ASSERT(*entity == command.entity);
  return WEFT_OK;
}

weft_status weft_queue_set(weft_world *world, weft_entity entity, const weft_value *value) {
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

/* An observer may come here again, and then finds no room to reuse. */
weft_status weft_command_import(weft_world *world, weft_command command, const weft_value *values,
                                weft_entity *spawned) {
  weft_bytes room = world->scratch.imported;
  world->scratch.imported = (weft_bytes){0};
  weft_status status = weft_command_record(world, &room, command, values);
  if (status == WEFT_OK) {
    weft_value imported[WEFT_MAX_ENTITY_COMPONENTS];
    weft_entity unused;
    weft_command_values(command_at(&room, 0), imported);
    status = weft_command_submit(world, command, imported, spawned ? spawned : &unused);
    weft_command_forget(world, command_at(&room, 0));
  }
  WEFT_RELEASE_ARRAY(&world->memory, world->scratch.imported);
  room.count = 0;
  world->scratch.imported = room;
  return status;
}

static void drop(weft_world *world, const weft_command *command) {
  weft_command_forget(world, command);
  if (weft_command_makes_entity(*command)) {
    weft_id_give(world, command->entity);
  }
}

void weft_queue_truncate(weft_world *world, size_t offset) {
  weft_bytes *queue = &world->scratch.deferred;
  for (size_t at = offset; at < queue->count; at += command_at(queue, at)->size) {
    const weft_command *command = command_at(queue, at);
    mark(world, command, false);
    drop(world, command);
  }
  queue->count = offset;
  mark_all(world, queue, true);
}

static void play(weft_world *world, const weft_command *command, const weft_value *values) {
  weft_entity spawned = 0;
  weft_status status = weft_command_apply(world, *command, values, &spawned);
  if (status != WEFT_OK && spawned) {
    weft_id_give(world, spawned);
  }
  weft_fail_late(world, status);
}

/* Plays what is queued now. What observers queue meanwhile is the next round. Once that is over
 * `most` bytes, the rest of this one is dropped, and the result is false. */
static bool play_round(weft_world *world, uint64_t most) {
  WEFT_ASSERT(world->scratch.draining.count == 0);
  weft_bytes round = world->scratch.deferred;
  world->scratch.deferred = world->scratch.draining;
  weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
  size_t offset = 0;
  for (; offset < round.count && world->scratch.deferred.count <= most;
       offset += command_at(&round, offset)->size) {
    weft_command *command = command_at(&round, offset);
    if (weft_command_is_skipped(world, *command)) {
      drop(world, command);
      continue;
    }
    weft_command_values(command, values);
    play(world, command, values);
    weft_command_forget(world, command);
  }
  bool is_complete = offset == round.count;
  for (; offset < round.count; offset += command_at(&round, offset)->size) {
    drop(world, command_at(&round, offset));
  }
  mark_all(world, &round, false);
  mark_all(world, &world->scratch.deferred, true);
  round.count = 0;
  world->scratch.draining = round;
  return is_complete;
}

static WEFT_COLD void stop_observers(weft_world *world, uint64_t limit, const char *unit) {
  weft_queue_truncate(world, 0);
  weft_fail_late(world, WEFT_FAIL(WEFT_ERROR_LIMIT,
                                  "observers kept triggering each other, past the limit of %" PRIu64
                                  " %s; their last changes were dropped",
                                  limit, unit));
}

weft_status weft_drain(weft_world *world, weft_status status) {
  WEFT_ASSERT(world->access.deferring == 0);
  weft_fail_late(world, status);
  uint64_t most = (uint64_t)world->scratch.deferred.count * WEFT_MAX_OBSERVER_GROWTH;
  most = WEFT_MAX_OF(most, (uint64_t)WEFT_MAX_OBSERVER_BYTES);
  for (int depth = 0; world->scratch.deferred.count > 0; depth++) {
    if (depth == WEFT_MAX_OBSERVER_DEPTH) {
      stop_observers(world, WEFT_MAX_OBSERVER_DEPTH, "rounds");
    } else if (!play_round(world, most)) {
      stop_observers(world, most, "bytes of changes in one round");
    }
  }
  status = world->scratch.late_status;
  world->scratch.late_status = WEFT_OK;
  return status == WEFT_OK ? WEFT_OK : WEFT_FAIL(status, "%s", world->late_message);
}
