/* The stream of bytes that a save is written to. Failure is sticky, so a caller checks once. */
#ifndef WEFT_SNAPSHOT_OUTPUT_H
#define WEFT_SNAPSHOT_OUTPUT_H

#include "snapshot/format.h"
#include "snapshot/snapshot.h"

typedef struct weft_output {
  weft_write_fn write; /* NULL to count the bytes only */
  void *user;
  bool failed;
  const weft_layout *unsaved; /* with hooks that are the cause of that; or NULL */
  uint64_t size;              /* so far, with what waits in the buffer */
  weft_checksum checksum;
  size_t waiting;
  char buffer[WEFT_MAX_TYPE_SIZE];
} weft_output;

void weft_output_open(weft_output *out, weft_write_fn write, void *user);
/* Ends it with the checksum. */
weft_status weft_output_close(weft_output *out);

void weft_put_bytes(weft_output *out, const void *data, size_t size);
/* Zeros up to a multiple of 8 bytes. */
void weft_put_padding(weft_output *out);
void weft_put_name(weft_output *out, const char *name);
void weft_put_layout(weft_output *out, const weft_layout *layout);
/* With padding before them and none inside, and then what their strings and lists hold. */
void weft_put_values(weft_output *out, const weft_layout *layout, const char *values, size_t count);

static inline void weft_put_u32(weft_output *out, size_t number) {
  WEFT_ASSERT(number == (uint32_t)number);
  weft_put_bytes(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static inline void weft_put_u64(weft_output *out, uint64_t number) {
  weft_put_bytes(out, &number, sizeof number);
}

static inline void weft_put_f64(weft_output *out, double number) {
  weft_put_bytes(out, &number, sizeof number);
}

/* Each encodes a chunk. It is called twice, and must give the same bytes. */
void weft_encode_types(weft_output *out, const weft_saved_state *saved);
void weft_encode_grid(weft_output *out, const weft_saved_state *saved);
void weft_encode_entities(weft_output *out, const weft_saved_state *saved);
void weft_encode_children(weft_output *out, const weft_saved_state *saved);
void weft_encode_links(weft_output *out, const weft_saved_state *saved);
void weft_encode_names(weft_output *out, const weft_saved_state *saved);
void weft_encode_values(weft_output *out, const weft_saved_state *saved);
void weft_encode_progress(weft_output *out, const weft_saved_state *saved);
void weft_encode_sections(weft_output *out, const weft_saved_state *saved);
void weft_encode_books(weft_output *out, const weft_saved_state *saved);

#endif
