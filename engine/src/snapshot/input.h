/* Decoding the chunks of a save, whose bytes deserve no trust.
 *
 * Invariants:
 * - Nothing is allocated for a count before the bytes of that many items are known to be there. So
 *   time and memory are bounded by the size of the save.
 * - The first problem is kept. From then on every number is 0 and all bytes are NULL, so loops end,
 *   and the code between two checks need only be safe for zeros. */
#ifndef WEFT_SNAPSHOT_INPUT_H
#define WEFT_SNAPSHOT_INPUT_H

#include "snapshot/format.h"
#include "snapshot/snapshot.h"

/* Counters stay so far from overflow that no run can get them there. */
#define WEFT_LARGEST_COUNTER (UINT64_C(1) << 62)

typedef struct weft_input {
  struct weft_decoder *decoder;
  char *at, *end; /* equal from the start for a chunk that the save lacks */
} weft_input;

typedef struct weft_decoder {
  weft_snapshot *snapshot;
  weft_status status;
  const char *start; /* of the save */
  size_t lent;       /* its size, if the bytes are the caller's and must not be changed; or 0 */
  weft_input chunks[WEFT_CHUNKS];
  bool has_books;
  weft_grid grid;      /* without cells: for finding that of a position */
  uint64_t spare_room; /* bytes that clusters may still claim beyond their rows */
} weft_decoder;

static inline bool weft_input_ok(const weft_input *in) {
  return in->decoder->status == WEFT_OK;
}

/* Whether bytes are left, and all is well. */
static inline bool weft_input_has_more(const weft_input *in) {
  return in->at < in->end && weft_input_ok(in);
}

WEFT_COLD void weft_input_refuse(weft_input *in, weft_status status, const char *problem);

/* Each returns whether all is still well. */
static inline bool weft_expect(weft_input *in, bool holds, const char *problem) {
  if (!holds) {
    weft_input_refuse(in, WEFT_ERROR_FORMAT, problem);
  }
  return holds && weft_input_ok(in);
}

static inline bool weft_expect_memory(weft_input *in, bool got) {
  if (!got) {
    weft_input_refuse(in, WEFT_ERROR_MEMORY, NULL);
  }
  return got && weft_input_ok(in);
}

/* For a number that a later release may have given a meaning. `what` is such as "a kind of type".
 */
bool weft_expect_known(weft_input *in, bool is_known, const char *what);
/* Whether that many items can follow, if each has at least `size` bytes. */
bool weft_expect_room(weft_input *in, uint64_t count, size_t size);

char *weft_get_bytes(weft_input *in, uint64_t size);
void weft_skip_padding(weft_input *in);
uint32_t weft_get_u32(weft_input *in);
uint64_t weft_get_u64(weft_input *in);
uint32_t weft_get_at_most(weft_input *in, size_t most, const char *problem);
bool weft_get_flag(weft_input *in);
uint64_t weft_get_counter(weft_input *in);
double weft_get_finite(weft_input *in);
/* The number of items that follow, each of at least `size` bytes. */
uint32_t weft_get_count(weft_input *in, size_t size);
/* Copies a name into the snapshot's text. False if it failed. */
bool weft_get_name(weft_input *in, size_t longest, weft_saved_name *name);
/* One of the snapshot's types, which is of one of the kinds; or 0. */
weft_type weft_get_type(weft_input *in, unsigned kinds);
/* The index of one of its living entities; or 0. */
uint32_t weft_get_living_index(weft_input *in, const char *problem);
/* The caller gets a reference, unless it is NULL. */
const weft_layout *weft_get_layout(weft_input *in);
/* Made safe, with strings and lists that point into the save. They stay in place if they can. */
char *weft_get_values(weft_input *in, const weft_layout *layout, size_t count);

/* Each decodes a chunk, and is called only if all is well with those before it. */
void weft_decode_types(weft_input *in);
void weft_decode_grid(weft_input *in);
/* With the first part of the bookkeeping, which runs beside it. */
void weft_decode_entities(weft_input *in);
void weft_decode_children(weft_input *in);
void weft_decode_links(weft_input *in);
void weft_decode_names(weft_input *in);
void weft_decode_values(weft_input *in);
void weft_decode_progress(weft_input *in);
void weft_decode_sections(weft_input *in);
/* The rest of the bookkeeping. */
void weft_decode_books(weft_input *books);

#endif
