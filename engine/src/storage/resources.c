/* Resources and buffers, as the owner uses them. */
#include "storage/lifecycle.h"
#include "storage/locate.h"

static weft_status hand_out(const weft_world *world, weft_type type, void **data,
                            uint32_t *length) {
  if (!data) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the place for the data is NULL");
  }
  *data = world->state.types.items[type].state.data;
  if (length) {
    *length = world->state.types.items[type].state.length;
  }
  return WEFT_OK;
}

weft_status weft_world_read(weft_world *world, weft_type type, const void **data,
                            uint32_t *length) {
  WEFT_TRY(weft_require_reader(world));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_SHARED));
  WEFT_TRY(weft_require_reading(world, type));
  return hand_out(world, type, (void **)data, length);
}

weft_status weft_world_write(weft_world *world, weft_type type, void **data, uint32_t *length) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_SHARED));
  return hand_out(world, type, data, length);
}

weft_status weft_world_resize(weft_world *world, weft_type buffer, uint32_t length) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_require_kind(world, buffer, WEFT_KINDS_BUFFER));
  weft_declaration *type = &world->state.types.items[buffer];
  if (length > WEFT_MAX_BUFFER_LENGTH) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the length %u of %s is past the limit of %d", length,
                     type->name, WEFT_MAX_BUFFER_LENGTH);
  }
  if (length == type->state.length) {
    return WEFT_OK;
  }
  char *data = weft_allocate_values(world, type->form.layout, length);
  if (!data) {
    return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for %u elements of %s", length, type->name);
  }
  size_t kept = WEFT_MIN_OF(length, type->state.length);
  memcpy(data, type->state.data, kept * type->derived.size);
  weft_values_vacate(type, type->state.data, kept);
  weft_values_fill(type, data + kept * type->derived.size, type->form.defaults, length - kept);
  weft_values_destroy(world, type, type->state.data + kept * type->derived.size,
                      type->state.length - kept);
  weft_release_aligned(&world->memory, type->state.data);
  type->state.data = data;
  type->state.length = length;
  return WEFT_OK;
}
