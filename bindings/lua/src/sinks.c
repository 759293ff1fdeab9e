/* Work for moments when Lua must not run: callbacks of the core, which only take notes, and steps
 * that no finalizer may interrupt. */
#include <stdlib.h>
#include <string.h>

#include "shared.h"

void weft_lua_count_object(void *user, uint32_t slot, int32_t change) {
  weft_lua_objects *objects = user;
  if (slot >= objects->capacity) {
    return; /* C code has stored a number of its own, which Lua reads as nil */
  }
  weft_lua_object *object = &objects->items[slot];
  object->count += change;
  if (object->count == 0 && !object->listed) {
    object->listed = true;
    object->next = objects->unused;
    objects->unused = slot;
  }
}

uint32_t weft_lua_next_unused(weft_lua_objects *objects) {
  while (objects->unused != 0) {
    uint32_t slot = objects->unused;
    weft_lua_object *object = &objects->items[slot];
    objects->unused = object->next;
    object->listed = false;
    if (object->count == 0) {
      return slot;
    }
  }
  return 0;
}

weft_status weft_lua_copy_events(weft_reader *reader, uint32_t size, weft_lua_events *copy) {
  weft_events events = {0};
  weft_status status = weft_reader_read(reader, &events);
  size_t length = (size_t)events.count * size;
  *copy = (weft_lua_events){.length = (double)length, .lost = (double)events.lost};
  if (length == 0) {
    return status;
  }
  copy->data = malloc(length);
  if (copy->data == NULL) {
    return weft_set_error(WEFT_ERROR_MEMORY, NULL);
  }
  memcpy(copy->data, events.data, length);
  return WEFT_OK;
}

void weft_lua_free_events(weft_lua_events *copy) {
  free(copy->data);
}

bool weft_lua_text_write(void *user, const char *text, size_t length) {
  weft_lua_text *self = user;
  if (length == 0) {
    return true;
  }
  if (length > self->capacity - self->length) {
    size_t capacity = 2 * (self->length + length);
    char *data = realloc(self->data, capacity);
    if (data == NULL) {
      return false;
    }
    self->data = data;
    self->capacity = capacity;
  }
  memcpy(self->data + self->length, text, length);
  self->length += length;
  return true;
}

void weft_lua_text_free(weft_lua_text *text) {
  free(text->data);
  *text = (weft_lua_text){0};
}
