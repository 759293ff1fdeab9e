#include "snapshot/output.h"

/* Longer runs are not worth a copy into the buffer. Pieces stay in the cache for the checksum. */
enum { LONG_RUN = 4096, PIECE = 256 << 10 };

void weft_output_open(weft_output *out, weft_write_fn write, void *user) {
  memset(out, 0, offsetof(weft_output, buffer));
  out->write = write;
  out->user = user;
}

static void send(weft_output *out, const char *data, size_t size) {
  for (size_t done = 0; done < size && !out->failed; done += PIECE) {
    size_t piece = WEFT_MIN_OF(size - done, (size_t)PIECE);
    out->failed = !out->write(out->user, data + done, piece);
    weft_checksum_add(&out->checksum, data + done, piece);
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
  weft_put_u32(out, layout->size);
  weft_put_u32(out, layout->alignment);
  weft_put_u32(out, layout->bare);
  weft_put_u32(out, layout->field_count);
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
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

void weft_put_values(weft_output *out, const weft_layout *layout, const char *values,
                     size_t count) {
  put_fixed_parts(out, layout, values, count);
  weft_heap_visit(layout, values, count, put_contents, out);
}

weft_status weft_output_close(weft_output *out) {
  flush(out);
  weft_put_u64(out, weft_checksum_finish(&out->checksum));
  flush(out);
  return out->failed
             ? WEFT_FAIL(WEFT_ERROR_PLATFORM, "the function that takes the save's bytes failed")
             : WEFT_OK;
}
