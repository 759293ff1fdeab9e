#include "snapshot/input.h"

#include <math.h>

void weft_input_refuse(weft_input *in, weft_status status, const char *problem) {
  if (weft_input_ok(in)) {
    in->decoder->status = problem ? WEFT_FAIL(status, "the save is damaged: %s", problem)
                                  : WEFT_FAIL(status, "out of memory while reading a save");
  }
}

bool weft_expect_known(weft_input *in, bool is_known, const char *what) {
  if (!is_known && weft_input_ok(in)) {
    in->decoder->status = WEFT_FAIL(WEFT_ERROR_FORMAT,
                                    "the save is newer than this engine: it has %s that this "
                                    "release lacks; open it with a later one",
                                    what);
  }
  return weft_input_ok(in);
}

bool weft_expect_room(weft_input *in, uint64_t count, size_t size) {
  return weft_expect(in, count <= (size_t)(in->end - in->at) / size,
                     "it claims more than it holds");
}

char *weft_get_bytes(weft_input *in, uint64_t size) {
  if (!weft_expect_room(in, size, 1)) {
    return NULL;
  }
  in->at += size;
  return in->at - size;
}

void weft_skip_padding(weft_input *in) {
  size_t offset = (size_t)(in->at - in->decoder->start);
  weft_get_bytes(in, weft_align_up(offset, sizeof(uint64_t)) - offset);
}

static uint64_t get_number(weft_input *in, size_t size) {
  uint64_t number = 0;
  const char *bytes = weft_get_bytes(in, size);
  if (bytes) {
    weft_copy_small(&number, bytes, size);
  }
  return number;
}

uint32_t weft_get_u32(weft_input *in) {
  return (uint32_t)get_number(in, sizeof(uint32_t));
}

uint64_t weft_get_u64(weft_input *in) {
  return get_number(in, sizeof(uint64_t));
}

uint32_t weft_get_at_most(weft_input *in, size_t most, const char *problem) {
  uint32_t number = weft_get_u32(in);
  return weft_expect(in, number <= most, problem) ? number : 0;
}

bool weft_get_flag(weft_input *in) {
  return weft_get_at_most(in, 1, "a flag is neither 0 nor 1");
}

uint64_t weft_get_counter(weft_input *in) {
  uint64_t number = weft_get_u64(in);
  return weft_expect(in, number < WEFT_LARGEST_COUNTER, "a counter is too high") ? number : 0;
}

double weft_get_finite(weft_input *in) {
  uint64_t bits = weft_get_u64(in);
  double number;
  memcpy(&number, &bits, sizeof number);
  return weft_expect(in, isfinite(number), "a time or a distance is not finite") ? number : 0;
}

uint32_t weft_get_count(weft_input *in, size_t size) {
  uint32_t count = weft_get_u32(in);
  return weft_expect_room(in, count, size) ? count : 0;
}

bool weft_get_name(weft_input *in, size_t longest, weft_saved_name *name) {
  uint32_t length = weft_get_at_most(in, longest, "a name is too long");
  const char *text = weft_get_bytes(in, length);
  return text &&
         weft_expect(in, length > 0 && !memchr(text, 0, length),
                     "a name is empty or holds a NUL") &&
         weft_expect_memory(in, weft_saved_add_name(in->decoder->snapshot, text, length, name));
}

weft_type weft_get_type(weft_input *in, unsigned kinds) {
  const weft_saved_state *saved = &in->decoder->snapshot->state;
  weft_type type = weft_get_u32(in);
  bool fits = type > 0 && type < saved->types.count && (kinds >> saved->types.items[type].kind & 1);
  return weft_expect(in, fits, "a type is unknown, or of the wrong kind") ? type : 0;
}

static void get_contents(void *in, const weft_field *field, char *at) {
  size_t size = field->nested ? field->nested->size : 1;
  weft_list list = {.length = weft_get_at_most(in, WEFT_MAX_FIELD_BYTES / size,
                                               "a string or a list is past the limit")};
  if (list.length > 0 && field->nested) {
    list.items = weft_get_values(in, field->nested, list.length);
  } else if (list.length > 0) {
    const char *text = weft_get_bytes(in, (uint64_t)list.length + 1);
    list.items = text && weft_expect(in, !text[list.length], "a string has no end") ? text : NULL;
  }
  list.length = list.items ? list.length : 0;
  memcpy(at, &list, sizeof list);
}

/* Lent bytes are copied, to the same offset in the snapshot's `file`. NULL if that failed. */
static char *make_writable(weft_input *in, char *bytes, size_t size) {
  const weft_decoder *decoder = in->decoder;
  weft_bytes *file = &decoder->snapshot->state.file;
  if (decoder->lent == 0) {
    return bytes;
  }
  return weft_expect_memory(in, WEFT_RESERVE(decoder->snapshot->memory, *file, decoder->lent))
             ? memcpy(file->items + (bytes - decoder->start), bytes, size)
             : NULL;
}

char *weft_get_values(weft_input *in, const weft_layout *layout, size_t count) {
  weft_skip_padding(in);
  char *values = weft_get_bytes(in, (uint64_t)count * layout->size);
  if (!values || (!layout->owns_memory && !weft_values_may_be_unsafe(layout, values, count))) {
    return values;
  }
  values = make_writable(in, values, count * layout->size);
  if (values) {
    weft_values_make_safe(layout, values, count);
    weft_heap_visit(layout, values, count, get_contents, in);
  }
  return values;
}
