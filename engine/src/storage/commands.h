/* Commands as bytes, and the world's own queue of them, which holds the structural changes made
 * inside an iteration or an observer. */
#ifndef WEFT_STORAGE_COMMANDS_H
#define WEFT_STORAGE_COMMANDS_H

#include "storage/entity.h"

typedef enum weft_operation_code {
  WEFT_COMMAND_SPAWN,
  WEFT_COMMAND_DESTROY,
  WEFT_COMMAND_SET,
  WEFT_COMMAND_REMOVE,     /* `other` is the type */
  WEFT_COMMAND_SET_PARENT, /* `other` is the parent */
  WEFT_COMMAND_NOTIFY_SET, /* `other` is the type that was set at once */
  WEFT_COMMAND_DEFER,      /* `other` is the follow-up; its value comes next */
  WEFT_COMMAND_RESOLVE     /* in event number `entity` of the type `other` */
} weft_operation_code;

/* Followed by its values. */
typedef struct weft_command {
  uint32_t size;
  uint16_t code;
  uint16_t value_count;
  weft_entity entity;
  uint64_t other;
} weft_command;

/* Appends a command with room for `extra` bytes. NULL when out of memory. */
weft_command *weft_command_append(weft_world *world, weft_bytes *stream, weft_command command,
                                  size_t extra);
/* Appends a command with copies of `command.value_count` values, and counts their objects. */
weft_status weft_command_record(weft_world *world, weft_bytes *stream, weft_command command,
                                const weft_value *values);
/* Fills `values` with pointers into the command. */
void weft_command_values(weft_command *command, weft_value *values);
/* Uncounts the objects of a command that was played or dropped. */
void weft_command_forget(const weft_world *world, const weft_command *command);

/* Queues a change until the outermost iteration or observer ends. */
weft_status weft_defer(weft_world *world, weft_command command, const weft_value *values);
weft_status weft_defer_spawn(weft_world *world, const weft_value *values, uint32_t count,
                             weft_entity *entity);
/* Drops the queued changes from that offset on. */
void weft_deferred_truncate(weft_world *world, size_t offset);
/* Keeps a failure, with this thread's message, unless an earlier one waits. */
void weft_fail_late(weft_world *world, weft_status status);
weft_status weft_drain(weft_world *world, weft_status status);

static inline bool weft_is_awaited(const weft_world *world, weft_entity entity) {
  uint32_t index = weft_entity_index(entity);
  return index / 64 < world->awaited.count && (world->awaited.items[index / 64] >> index % 64 & 1);
}

/* Ends a public call that gave `status`: applies what waits, and reports what failed meanwhile. */
static inline weft_status weft_settle(weft_world *world, weft_status status) {
  bool waiting = world->deferred.count > 0 || world->late_status != WEFT_OK;
  return WEFT_UNLIKELY(waiting) && world->deferring == 0 ? weft_drain(world, status) : status;
}

#endif
