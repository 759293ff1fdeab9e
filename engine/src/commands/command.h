/* Commands as bytes: structural changes that are written down now and applied later. */
#ifndef WEFT_COMMANDS_COMMAND_H
#define WEFT_COMMANDS_COMMAND_H

#include "storage/entity.h"

typedef enum weft_command_code {
  /* These two make an entity. `entity` is an id that was reserved for it, or 0. */
  WEFT_COMMAND_SPAWN, /* `other` is a prefab whose children it gets, or 0 */
  WEFT_COMMAND_CLONE, /* `other` is the original */

  WEFT_COMMAND_DESTROY,
  WEFT_COMMAND_SET,
  WEFT_COMMAND_REMOVE,     /* `other` is the type */
  WEFT_COMMAND_SET_PARENT, /* `other` is the parent */
  WEFT_COMMAND_LINK,       /* `other` is the target, and the one value names the relation */
  WEFT_COMMAND_UNLINK,     /* likewise */
  WEFT_COMMAND_ENABLE,     /* `other` is 1, or 0 to disable */
  WEFT_COMMAND_NOTIFY_SET, /* tells observers of a set that did not have to wait; `other` is the
                              type */

  /* These change no entity. A system's playback deals with them, and the interpreter never sees
     them. */
  WEFT_COMMAND_RESOLVE_ROW,  /* the row of `entity` of the type `other` holds provisional ids */
  WEFT_COMMAND_SPAWN_PREFAB, /* `other` is the prefab, which the values lie over */
  WEFT_COMMAND_FOLLOW_UP,    /* `other` is its index; its value comes next */
  WEFT_COMMAND_RESOLVE_EVENT /* event number `entity` of the type `other` may hold provisional ids
                              */
} weft_command_code;

/* Followed by its values. */
typedef struct weft_command {
  uint32_t size;
  uint16_t code;
  uint16_t value_count;
  weft_entity entity;
  uint64_t other;
} weft_command;

static inline bool weft_command_makes_entity(weft_command command) {
  return command.code <= WEFT_COMMAND_CLONE;
}

/* Appends a command with room for `extra` bytes. NULL when out of memory. */
weft_command *weft_command_append(weft_world *world, weft_bytes *stream, weft_command command,
                                  size_t extra);
/* The bytes that these values take behind a command. */
size_t weft_values_size(const weft_world *world, const weft_value *values, uint32_t count);
/* Appends a command with imported copies of `command.value_count` values. */
weft_status weft_command_record(weft_world *world, weft_bytes *stream, weft_command command,
                                const weft_value *values);
/* Fills `values` with pointers into the command. */
void weft_command_values(weft_command *command, weft_value *values);
/* Ends the values of a command that was played or dropped. */
void weft_command_forget(weft_world *world, const weft_command *command);

/* Whether values that a caller made must be recorded, and so imported, before they are used. */
WEFT_INLINE bool weft_values_need_import(const weft_world *world, const weft_value *values,
                                         uint32_t count) {
  if (WEFT_LIKELY(world->heap.layouts.count == 0)) {
    return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    if (values[i].data && weft_needs_import(&world->state.types.items[values[i].type])) {
      return true;
    }
  }
  return false;
}

#endif
