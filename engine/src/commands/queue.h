/* The world's own queue of commands. It holds the structural changes that are made inside an
 * iteration or an observer, while rows must not move.
 *
 * Invariants:
 * - The queue is empty whenever the world is idle: each call that can fill it ends with
 *   weft_settle.
 * - A queued spawn owns a reserved slot, which it either fills or gives back.
 * - An entity's `awaited` bit is set while a queued command names it, so that a later set of
 *   that entity waits its turn. */
#ifndef WEFT_COMMANDS_QUEUE_H
#define WEFT_COMMANDS_QUEUE_H

#include "commands/interpreter.h"

/* These keep a command until the outermost iteration or observer ends. */
weft_status weft_queue_command(weft_world *world, weft_command command, const weft_value *values);
/* The entity gets its id at once, but is not alive until then. */
weft_status weft_queue_spawn(weft_world *world, weft_command command, const weft_value *values,
                             weft_entity *entity);
/* Overwriting a component moves no row, so it is done at once, unless it would overtake a queued
 * command. Only its observers then wait. */
weft_status weft_queue_set(weft_world *world, weft_entity entity, const weft_value *value);

/* Makes room for `count` more commands on any entities, each with that value or, for NULL, none. */
weft_status weft_queue_reserve(weft_world *world, uint32_t count, const weft_value *value);
/* Drops the queued changes from that offset on. */
void weft_queue_truncate(weft_world *world, size_t offset);
/* Applies the queue, then what observers added to it meanwhile, and so on. Returns the first
 * failure, which is `status` if no observer failed before it. */
weft_status weft_drain(weft_world *world, weft_status status);

static inline bool weft_has_queued_command(const weft_world *world, weft_entity entity) {
  uint32_t index = weft_entity_index(entity);
  return index / 64 < world->scratch.awaited.count &&
         (world->scratch.awaited.items[index / 64] >> index % 64 & 1);
}

/* Ends a public call that gave `status`: applies what waits, and reports what failed meanwhile. */
static inline weft_status weft_settle(weft_world *world, weft_status status) {
  bool waiting = world->scratch.deferred.count > 0 || world->scratch.late_status != WEFT_OK;
  return WEFT_UNLIKELY(waiting) && world->access.deferring == 0 ? weft_drain(world, status)
                                                                : status;
}

/* Applies a command together with all that its observers do or, while rows must not move, queues
 * it. Its entities exist, and its values need no import. */
WEFT_INLINE weft_status weft_command_submit(weft_world *world, weft_command command,
                                            const weft_value *values, weft_entity *spawned) {
  if (WEFT_LIKELY(world->access.deferring == 0)) {
    return WEFT_LIKELY(!world->derived.observed)
               ? weft_command_apply(world, command, values, spawned)
               : weft_settle(world, weft_command_apply(world, command, values, spawned));
  }
  switch (command.code) {
  case WEFT_COMMAND_SPAWN:
  case WEFT_COMMAND_CLONE:
    return weft_queue_spawn(world, command, values, spawned);
  case WEFT_COMMAND_SET:
    return weft_queue_set(world, command.entity, values);
  default:
    /* Built anew, or the compiler stores the command on the stack before the usual case too. */
    return weft_queue_command(world,
                              (weft_command){.code = command.code,
                                             .value_count = command.value_count,
                                             .entity = command.entity,
                                             .other = command.other},
                              values);
  }
}

/* The same for values that do. */
weft_status weft_command_import(weft_world *world, weft_command command, const weft_value *values,
                                weft_entity *spawned);

/* The same for any values, such as a caller's or rows of the world. */
WEFT_INLINE weft_status weft_command_offer(weft_world *world, weft_command command,
                                           const weft_value *values, weft_entity *spawned) {
  if (WEFT_LIKELY(!weft_values_need_import(world, values, command.value_count))) {
    return weft_command_submit(world, command, values, spawned);
  }
  /* Built anew, for the same reason as above. */
  weft_command copy = {0, command.code, command.value_count, command.entity, command.other};
  return weft_command_import(world, copy, values, spawned);
}

/* Checks what a spawn of a prefab was given. It only reads the world. */
weft_status weft_check_prefab(const weft_world *world, weft_type prefab, const weft_value *values,
                              uint32_t count);
/* Submits such a spawn. */
weft_status weft_prefab_submit(weft_world *world, weft_type prefab, const weft_value *values,
                               uint32_t count, weft_entity *entity);
/* weft_entity_spawn_many of valid values. Each entity gets the children of `prefab`, unless 0. */
weft_status weft_spawn_many(weft_world *world, uint32_t count, weft_type prefab,
                            const weft_value *values, uint32_t value_count, weft_init_fn init,
                            void *user);

#endif
