/* What a command does. Every structural change to one entity goes through here: a public call's
 * at once, the world's queue when it drains, and a system's commands at playback.
 *
 * Invariants:
 * - The command's arguments were checked when it was made. Only its entities may have died
 *   since.
 * - It names real ids. Playback replaces provisional ones first.
 * - No iteration or observer is under way, so rows may move. Observers that the command triggers
 *   put their own changes in the world's queue, which the caller must then settle.
 *
 * It is inline so that a public call, which knows its command's code, pays for no dispatch. */
#ifndef WEFT_COMMANDS_INTERPRETER_H
#define WEFT_COMMANDS_INTERPRETER_H

#include "commands/command.h"
#include "storage/prefabs.h"
#include "storage/relations.h"

/* Whether the command names an entity that has died, so that it must be dropped. That is counted.
 */
WEFT_INLINE bool weft_command_is_skipped(weft_world *world, weft_command command) {
  bool needs_other = (command.code == WEFT_COMMAND_SET_PARENT && command.other) ||
                     command.code == WEFT_COMMAND_LINK || command.code == WEFT_COMMAND_CLONE;
  if (command.code == WEFT_COMMAND_SPAWN ||
      (weft_entity_exists(world, command.entity) &&
       (!needs_other || weft_entity_exists(world, command.other)))) {
    return false;
  }
  world->scratch.skipped_commands += command.code != WEFT_COMMAND_NOTIFY_SET;
  return true;
}

/* Makes the change. One that makes an entity puts its id in `*spawned`, which others leave alone.
 * If it fails, that holds a reserved id that is still to be given back, or 0. */
WEFT_INLINE weft_status weft_command_apply(weft_world *world, weft_command command,
                                           const weft_value *values, weft_entity *spawned) {
  WEFT_ASSERT(weft_rows_may_move(world));
  WEFT_ASSERT(weft_command_makes_entity(command) || weft_locate(world, command.entity));
  switch (command.code) {
  case WEFT_COMMAND_SPAWN:
    *spawned = command.entity;
    return command.other ? weft_spawn_tree_now(world, (weft_type)command.other, values,
                                               command.value_count, spawned)
                         : weft_spawn_now(world, values, command.value_count, spawned);
  case WEFT_COMMAND_CLONE:
    *spawned = command.entity;
    return weft_clone_now(world, command.other, spawned);
  case WEFT_COMMAND_DESTROY:
    if (WEFT_UNLIKELY(world->derived.observed || world->state.relations.count > 0 ||
                      weft_has_family(world, command.entity))) {
      return weft_destroy_now(world, command.entity);
    }
    weft_erase(world, command.entity);
    return WEFT_OK;
  case WEFT_COMMAND_SET:
    return weft_set_now(world, command.entity, values);
  case WEFT_COMMAND_REMOVE:
    return weft_remove_now(world, command.entity, (weft_type)command.other);
  case WEFT_COMMAND_SET_PARENT:
    return weft_set_parent_now(world, command.entity, command.other);
  case WEFT_COMMAND_LINK:
    return weft_link_now(world, command.entity, values, command.other);
  case WEFT_COMMAND_UNLINK:
    return weft_unlink_now(world, command.entity, values->type, command.other);
  case WEFT_COMMAND_ENABLE:
    return weft_set_enabled_now(world, command.entity, command.other != 0);
  default:
    WEFT_ASSERT(command.code == WEFT_COMMAND_NOTIFY_SET);
    if (weft_entity_has(world, command.entity, (weft_type)command.other)) {
      weft_notify(world, WEFT_NOTICE_SET, (weft_type)command.other, command.entity);
    }
    return WEFT_OK;
  }
}

#endif
