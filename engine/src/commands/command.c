#include "commands/command.h"

/* Followed by `size` bytes of data, then as many of mask if it has one, each padded to a word. The
 * data of a whole value with hooks is a pointer to its box. */
typedef struct stored_value {
  weft_type type;
  uint32_t size : 30;
  uint32_t is_boxed : 1;
  uint32_t has_mask : 1;
} stored_value;

static size_t padded(size_t size) {
  return weft_align_up(size, sizeof(uint64_t));
}

static const stored_value *next_value(const stored_value *stored) {
  return (const stored_value *)((const char *)(stored + 1) +
                                (padded(stored->size) << stored->has_mask));
}

weft_command *weft_command_append(weft_world *world, weft_bytes *stream, weft_command command,
                                  size_t extra) {
  command.size = (uint32_t)(sizeof command + padded(extra));
  if (!WEFT_RESERVE_MORE(&world->memory, *stream, command.size)) {
    return NULL;
  }
  weft_command *stored = (weft_command *)(stream->items + stream->count);
  *stored = command;
  stream->count += command.size;
  return stored;
}

/* A mask without data is kept, since that leaves a component out of a prefab. */
static stored_value describe(const weft_world *world, const weft_value *value) {
  const weft_layout *layout = world->state.types.items[value->type].form.layout;
  uint32_t size = value->data && layout ? layout->size : 0;
  bool is_boxed = size > 0 && layout->hooks && !value->mask;
  return (stored_value){value->type, (is_boxed ? sizeof(void *) : size) & 0x3fffffff, is_boxed,
                        value->mask && (size > 0 || !value->data)};
}

static weft_status import(weft_world *world, stored_value *stored, const weft_value *value) {
  const weft_declaration *type = &world->state.types.items[stored->type];
  char *data = (char *)(stored + 1);
  if (WEFT_LIKELY(!stored->is_boxed)) {
    return weft_value_import(world, type, data, data + padded(stored->size), value);
  }
  *(void **)data = weft_box_create(&world->memory, type->form.layout, value->data);
  return *(void **)data ? WEFT_OK : WEFT_NO_MEMORY();
}

static const char *data_of(const stored_value *stored) {
  return WEFT_UNLIKELY(stored->is_boxed) ? *(char *const *)(stored + 1)
                                         : (const char *)(stored + 1);
}

size_t weft_values_size(const weft_world *world, const weft_value *values, uint32_t count) {
  size_t size = 0;
  for (uint32_t i = 0; i < count; i++) {
    stored_value stored = describe(world, &values[i]);
    size += sizeof stored + (padded(stored.size) << stored.has_mask);
  }
  return size;
}

weft_status weft_command_record(weft_world *world, weft_bytes *stream, weft_command command,
                                const weft_value *values) {
  weft_command *appended = weft_command_append(
      world, stream, command, weft_values_size(world, values, command.value_count));
  if (!appended) {
    return WEFT_NO_MEMORY();
  }
  stored_value *stored = (stored_value *)(appended + 1);
  for (uint32_t i = 0; i < command.value_count; i++) {
    *stored = describe(world, &values[i]);
    if (values[i].data && stored->size > 0) {
      weft_status status = import(world, stored, &values[i]);
      if (WEFT_UNLIKELY(status != WEFT_OK)) {
        appended->value_count = (uint16_t)i;
        weft_command_forget(world, appended);
        stream->count -= appended->size;
        return status;
      }
    }
    stored = (stored_value *)next_value(stored);
  }
  return WEFT_OK;
}

void weft_command_values(weft_command *command, weft_value *values) {
  const stored_value *stored = (const stored_value *)(command + 1);
  for (uint32_t i = 0; i < command->value_count; i++, stored = next_value(stored)) {
    const char *data = data_of(stored);
    values[i] = (weft_value){stored->type, stored->size ? data : NULL,
                             stored->has_mask ? data + padded(stored->size) : NULL};
  }
}

void weft_command_forget(weft_world *world, const weft_command *command) {
  const stored_value *stored = (const stored_value *)(command + 1);
  for (uint32_t i = 0; i < command->value_count; i++, stored = next_value(stored)) {
    const weft_declaration *type = &world->state.types.items[stored->type];
    if (WEFT_UNLIKELY(stored->is_boxed)) {
      weft_box_free(&world->memory, type->form.layout, data_of(stored));
    } else if (stored->size > 0 && !weft_has_hooks(type)) {
      weft_values_destroy(world, type, (void *)(stored + 1), 1);
    }
  }
}
