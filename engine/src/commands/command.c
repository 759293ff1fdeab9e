#include "commands/command.h"

/* A mask without data is kept, since that leaves a component out of a prefab. */
static weft_stored_value describe(const weft_world *world, const weft_value *value) {
  const weft_layout *layout = world->state.types.items[value->type].form.layout;
  uint32_t size = value->data && layout ? layout->size : 0;
  bool is_boxed = size > 0 && layout->hooks && !value->mask;
  return (weft_stored_value){value->type, (is_boxed ? sizeof(void *) : size) & 0x3fffffff, is_boxed,
                             value->mask && (size > 0 || !value->data)};
}

static weft_status import(weft_world *world, weft_stored_value *stored, const weft_value *value) {
  const weft_declaration *type = &world->state.types.items[stored->type];
  char *data = (char *)(stored + 1);
  if (WEFT_LIKELY(!stored->is_boxed)) {
    return weft_value_import(world, type, data, data + weft_padded(stored->size), value);
  }
  *(void **)data = weft_box_create(&world->memory, type->form.layout, value->data);
  return *(void **)data ? WEFT_OK : WEFT_NO_MEMORY();
}

size_t weft_values_size(const weft_world *world, const weft_value *values, uint32_t count) {
  size_t size = 0;
  for (uint32_t i = 0; i < count; i++) {
    weft_stored_value stored = describe(world, &values[i]);
    size += sizeof stored + (weft_padded(stored.size) << stored.has_mask);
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
  weft_stored_value *stored = (weft_stored_value *)(appended + 1);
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
    stored = (weft_stored_value *)weft_next_stored(stored);
  }
  return WEFT_OK;
}

void weft_command_forget(weft_world *world, const weft_command *command) {
  const weft_stored_value *stored = (const weft_stored_value *)(command + 1);
  for (uint32_t i = 0; i < command->value_count; i++, stored = weft_next_stored(stored)) {
    const weft_declaration *type = &world->state.types.items[stored->type];
    if (WEFT_UNLIKELY(stored->is_boxed)) {
      weft_box_free(&world->memory, type->form.layout, weft_stored_data(stored));
    } else if (stored->size > 0 && !weft_has_hooks(type)) {
      weft_values_destroy(world, type, (void *)(stored + 1), 1);
    }
  }
}
