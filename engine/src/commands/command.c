#include "commands/command.h"

/* Followed by `size` bytes of data, then as many of mask if it has one, each padded to a word. */
typedef struct stored_value {
  weft_type type;
  uint32_t size : 31;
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
  return (stored_value){value->type, size & 0x7fffffff, value->mask && (size > 0 || !value->data)};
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
      char *data = (char *)(stored + 1);
      weft_status status = weft_value_import(world, &world->state.types.items[stored->type], data,
                                             data + padded(stored->size), &values[i]);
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
    const char *data = (const char *)(stored + 1);
    values[i] = (weft_value){stored->type, stored->size ? data : NULL,
                             stored->has_mask ? data + padded(stored->size) : NULL};
  }
}

void weft_command_forget(weft_world *world, const weft_command *command) {
  const stored_value *stored = (const stored_value *)(command + 1);
  for (uint32_t i = 0; i < command->value_count; i++, stored = next_value(stored)) {
    if (stored->size > 0) {
      weft_values_destroy(world, &world->state.types.items[stored->type], (void *)(stored + 1), 1);
    }
  }
}
