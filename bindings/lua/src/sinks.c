/* Callbacks that the core calls at moments when Lua must not run. They only take notes. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared.h"

void weft_lua_count_object(void *user, uint32_t slot, int32_t change) {
  weft_lua_objects *objects = user;
  weft_lua_object *object = &objects->items[slot];
  object->count += change;
  if (object->count == 0 && !object->listed) {
    object->listed = true;
    object->next = objects->unused;
    objects->unused = slot;
  }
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

void *weft_lua_file_open(const char *path) {
  FILE *file = fopen(path, "wb");
  if (file == NULL) {
    weft_set_error(WEFT_ERROR_PLATFORM, strerror(errno));
  }
  return file;
}

bool weft_lua_file_write(void *user, const char *text, size_t length) {
  return fwrite(text, 1, length, user) == length;
}

bool weft_lua_file_close(void *file) {
  return fclose(file) == 0;
}
