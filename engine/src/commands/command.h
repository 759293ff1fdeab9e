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

/* Followed by `size` bytes of data, then as many of mask if it has one, each padded to a word. The
 * data of a whole value with hooks is a pointer to its box. */
typedef struct weft_stored_value {
  weft_type type;
  uint32_t size : 30;
  uint32_t is_boxed : 1;
  uint32_t has_mask : 1;
} weft_stored_value;

static inline size_t weft_padded(size_t size) {
  return weft_align_up(size, sizeof(uint64_t));
}

static inline const weft_stored_value *weft_next_stored(const weft_stored_value *stored) {
  return (const weft_stored_value *)((const char *)(stored + 1) +
                                     (weft_padded(stored->size) << stored->has_mask));
}

static inline const char *weft_stored_data(const weft_stored_value *stored) {
  return WEFT_UNLIKELY(stored->is_boxed) ? *(char *const *)(stored + 1)
                                         : (const char *)(stored + 1);
}

/* Appends a command with room for `extra` bytes. NULL when out of memory. */
WEFT_INLINE weft_command *weft_command_append(weft_world *world, weft_bytes *stream,
                                              weft_command command, size_t extra) {
  command.size = (uint32_t)(sizeof command + weft_padded(extra));
  if (!WEFT_RESERVE_MORE(&world->memory, *stream, command.size)) {
    return NULL;
  }
  weft_command *stored = (weft_command *)(stream->items + stream->count);
  stream->count += command.size;
  *stored = command;
  return stored;
}

/* The bytes that these values take behind a command. */
size_t weft_values_size(const weft_world *world, const weft_value *values, uint32_t count);
/* Appends a command with imported copies of `command.value_count` values. */
weft_status weft_command_record(weft_world *world, weft_bytes *stream, weft_command command,
                                const weft_value *values);

/* The same, without a call for no value, or for one that is whole and plain. */
WEFT_INLINE weft_status weft_command_record_few(weft_world *world, weft_bytes *stream,
                                                weft_command command, const weft_value *value) {
  if (command.value_count == 0) {
    return weft_command_append(world, stream, command, 0) ? WEFT_OK : WEFT_NO_MEMORY();
  }
  const weft_declaration *type = &world->state.types.items[value->type];
  if (command.value_count > 1 || value->mask || type->derived.managed ||
      type->kind == WEFT_KIND_RELATION) {
    /* Built anew, or the compiler stores the command on the stack before the usual case too. */
    weft_command copy = {0, command.code, command.value_count, command.entity, command.other};
    return weft_command_record(world, stream, copy, value);
  }
  uint32_t size = value->data ? type->derived.size : 0;
  weft_command *appended =
      weft_command_append(world, stream, command, sizeof(weft_stored_value) + size);
  if (!appended) {
    return WEFT_NO_MEMORY();
  }
  weft_stored_value *stored = (weft_stored_value *)(appended + 1);
  *stored = (weft_stored_value){.type = value->type, .size = size & 0x3fffffff};
  if (size > 0) {
    weft_copy_small(stored + 1, value->data, size);
  }
  return WEFT_OK;
}

/* Fills `values` with pointers into the command. */
WEFT_INLINE void weft_command_values(weft_command *command, weft_value *values) {
  const weft_stored_value *stored = (const weft_stored_value *)(command + 1);
  for (uint32_t left = command->value_count; left > 0; left--, stored = weft_next_stored(stored)) {
    const char *data = weft_stored_data(stored);
    *values++ = (weft_value){stored->type, stored->size ? data : NULL,
                             stored->has_mask ? data + weft_padded(stored->size) : NULL};
  }
}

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
