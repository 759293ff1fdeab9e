#include "snapshot/output.h"

/* Longer runs are not worth a copy into the buffer. Pieces stay in the cache after the checksum. */
enum { LONG_RUN = 4096, PIECE = 256 << 10 };

void weft_output_open(weft_output *out, weft_write_fn write, void *user) {
  memset(out, 0, offsetof(weft_output, buffer));
  out->write = write;
  out->user = user;
}

static void send(weft_output *out, const char *data, size_t size) {
  for (size_t done = 0; done < size && !out->failed; done += PIECE) {
    size_t piece = WEFT_MIN_OF(size - done, (size_t)PIECE);
    weft_checksum_add(&out->checksum, data + done, piece);
    out->failed = !out->write(out->user, data + done, piece);
  }
}

static void flush(weft_output *out) {
  send(out, out->buffer, out->waiting);
  out->waiting = 0;
}

static char *buffer_copy(weft_output *out, const void *data, size_t size) {
  if (size > sizeof out->buffer - out->waiting) {
    flush(out);
  }
  out->waiting += size;
  return memcpy(out->buffer + out->waiting - size, data, size);
}

void weft_put_bytes(weft_output *out, const void *data, size_t size) {
  out->size += size;
  if (!out->write || size == 0) {
    return;
  }
  if (size < LONG_RUN) {
    buffer_copy(out, data, size);
  } else {
    flush(out);
    send(out, data, size);
  }
}

void weft_put_padding(weft_output *out) {
  static const char zeros[sizeof(uint64_t)];
  weft_put_bytes(out, zeros, (size_t)((0 - out->size) % sizeof zeros));
}

void weft_put_name(weft_output *out, const char *name) {
  weft_put_u32(out, strlen(name));
  weft_put_bytes(out, name, strlen(name));
}

static void put_names(weft_output *out, const weft_layout *names) {
  weft_put_u32(out, names->name_count);
  for (uint32_t i = 0; i < names->name_count; i++) {
    weft_put_name(out, names->names[i]);
  }
}

void weft_put_layout(weft_output *out, const weft_layout *layout) {
  weft_put_u32(out,
               layout->hooks ? weft_hidden_offset(layout) + sizeof(weft_string) : layout->size);
  weft_put_u32(out, layout->hooks ? sizeof(uint64_t) : layout->alignment);
  weft_put_u32(out, layout->is_pointer ? WEFT_SAVED_POINTER : layout->bare);
  weft_field hidden = {WEFT_HIDDEN_FIELD, NULL, WEFT_STRING, .offset = weft_hidden_offset(layout)};
  uint32_t count = layout->field_count + (layout->hooks != NULL);
  weft_put_u32(out, count);
  for (uint32_t f = 0; f < count; f++) {
    const weft_field *field = f < layout->field_count ? &layout->fields[f] : &hidden;
    weft_put_name(out, field->name);
    weft_put_u32(out, field->scalar);
    weft_put_u32(out, field->offset);
    weft_put_u32(out, field->rank);
    weft_put_bytes(out, field->dimensions, field->rank * sizeof *field->dimensions);
    if (field->scalar == WEFT_ENUM) {
      put_names(out, field->nested);
    } else if (field->nested) {
      weft_put_layout(out, field->nested);
    }
  }
}

static void put_fixed_parts(weft_output *out, const weft_layout *layout, const char *values,
                            size_t count) {
  weft_put_padding(out);
  if (!out->write || !weft_layout_has_padding(layout)) {
    weft_put_bytes(out, values, count * layout->size);
    return;
  }
  out->size += count * layout->size;
  for (size_t done = 0; done < count;) {
    size_t some = WEFT_MIN_OF(count - done, sizeof out->buffer / layout->size);
    char *copy = buffer_copy(out, values + done * layout->size, some * layout->size);
    weft_values_clear_padding(layout, copy, some);
    done += some;
  }
}

static void put_contents(void *out, const weft_field *field, char *at) {
  weft_list list = weft_list_load(at);
  weft_put_u32(out, list.length);
  if (list.length > 0 && field->nested) {
    weft_put_values(out, field->nested, list.items, list.length);
  } else if (list.length > 0) {
    weft_put_bytes(out, list.items, (size_t)list.length + 1);
  }
}

static bool count_piece(void *size, const char *bytes, size_t length) {
  (void)bytes;
  *(uint64_t *)size += length;
  return true;
}

static bool put_piece(void *out, const char *bytes, size_t length) {
  weft_put_bytes(out, bytes, length);
  return true;
}

/* What the hook saves, as the contents of a string. Its length comes first, so it is asked twice.
 */
static bool put_hidden(weft_output *out, const weft_hooks *hooks, const char *value) {
  uint64_t size = 0;
  if (!hooks->save || !hooks->save(hooks->user, value, count_piece, &size) ||
      size > WEFT_MAX_FIELD_BYTES) {
    return false;
  }
  weft_put_u32(out, (size_t)size);
  uint64_t end = out->size + size;
  if (!out->write) {
    out->size = end;
  } else if (!hooks->save(hooks->user, value, put_piece, out) || out->size != end) {
    return false;
  }
  weft_put_bytes(out, "", size > 0);
  return true;
}

static void put_with_hooks(weft_output *out, const weft_layout *layout, const char *values,
                           size_t count) {
  static const char no_string[sizeof(weft_string)];
  weft_put_padding(out);
  for (size_t i = 0; i < count; i++) {
    out->size += layout->size;
    if (out->write) {
      char *copy = buffer_copy(out, values + i * layout->size, layout->size);
      weft_values_clear_padding(layout, copy, 1);
    }
    weft_put_padding(out);
    weft_put_bytes(out, no_string, sizeof no_string);
  }
  for (size_t i = 0; i < count && !out->failed; i++) {
    if (!put_hidden(out, layout->hooks, values + i * layout->size)) {
      out->failed = true;
      out->unsaved = layout;
    }
  }
}

void weft_put_values(weft_output *out, const weft_layout *layout, const char *values,
                     size_t count) {
  if (layout->hooks) {
    put_with_hooks(out, layout, values, count);
    return;
  }
  put_fixed_parts(out, layout, values, count);
  weft_heap_visit(layout, values, count, put_contents, out);
}

weft_status weft_output_close(weft_output *out) {
  if (out->unsaved && !out->unsaved->hooks->save) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "%s cannot be saved, since its hooks lack save and load",
                     out->unsaved->name);
  }
  if (out->unsaved) {
    return WEFT_FAIL(WEFT_ERROR_FAULT,
                     "the save hook of %s failed, wrote past the limit of %d bytes, or wrote "
                     "something else when it was asked again",
                     out->unsaved->name, WEFT_MAX_FIELD_BYTES);
  }
  flush(out);
  weft_put_u64(out, weft_checksum_finish(&out->checksum));
  flush(out);
  return out->failed
             ? WEFT_FAIL(WEFT_ERROR_PLATFORM, "the function that takes the save's bytes failed")
             : WEFT_OK;
}
