#include "snapshot/format.h"

#include "base/error.h"
#include "base/hash.h"
#include "memory/memory.h"
#include "types/layout.h"

weft_status weft_require_little_endian(void) {
  const uint16_t one = 1;
  return *(const char *)&one
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_PLATFORM, "saves need a little-endian processor");
}

enum { STRIPE = WEFT_CHECKSUM_LANES * sizeof(uint64_t), READ_AHEAD = 8192 };

/* Also past the end of a run of bytes, where the next run often lies. */
WEFT_INLINE void read_ahead(const char *at) {
  WEFT_PREFETCH((const void *)((uintptr_t)at + READ_AHEAD));
}

/* Only additions and shifts in independent lanes, which compilers turn into vector code. Callers
 * sum bytes before they copy them, so that this arithmetic fills the wait for memory. */
static void add_stripes(weft_checksum *checksum, const char *data, size_t count) {
  uint64_t sums[WEFT_CHECKSUM_LANES];
  uint64_t stirs[WEFT_CHECKSUM_LANES];
  memcpy(sums, checksum->sums, sizeof sums);
  memcpy(stirs, checksum->stirs, sizeof stirs);
  for (; count > 0; count--, data += STRIPE) {
    read_ahead(data);
    for (size_t lane = 0; lane < WEFT_CHECKSUM_LANES; lane++) {
      uint64_t word;
      memcpy(&word, data + lane * sizeof word, sizeof word);
      sums[lane] += word;
      stirs[lane] = (stirs[lane] ^ stirs[lane] >> 29) + sums[lane];
    }
  }
  memcpy(checksum->sums, sums, sizeof sums);
  memcpy(checksum->stirs, stirs, sizeof stirs);
}

void weft_checksum_add(weft_checksum *checksum, const void *data, size_t size) {
  const char *bytes = data;
  size_t waiting = checksum->size % STRIPE;
  checksum->size += size;
  if (waiting > 0) {
    size_t taken = WEFT_MIN_OF(size, STRIPE - waiting);
    memcpy(checksum->partial + waiting, bytes, taken);
    add_stripes(checksum, checksum->partial, (waiting + taken) / STRIPE);
    bytes += taken;
    size -= taken;
  }
  add_stripes(checksum, bytes, size / STRIPE);
  memcpy(checksum->partial, bytes + size - size % STRIPE, size % STRIPE);
}

uint64_t weft_checksum_finish(weft_checksum *checksum) {
  static const char zeros[STRIPE];
  uint64_t hash = checksum->size;
  weft_checksum_add(checksum, zeros, (STRIPE - checksum->size % STRIPE) % STRIPE);
  for (size_t lane = 0; lane < WEFT_CHECKSUM_LANES; lane++) {
    hash = weft_hash_word(weft_hash_word(hash, checksum->sums[lane]), checksum->stirs[lane]);
  }
  return hash;
}

uint64_t weft_checksum_of(const void *data, size_t size) {
  weft_checksum checksum = {0};
  weft_checksum_add(&checksum, data, size);
  return weft_checksum_finish(&checksum);
}

bool weft_layout_has_padding(const weft_layout *layout) {
  size_t used = 0;
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
    if (weft_scalar_owns_memory(field->scalar) ||
        (field->nested && weft_layout_has_padding(field->nested))) {
      return true;
    }
    used += (size_t)field->count * field->element_size;
  }
  return (layout->field_count > 0 || layout->is_pointer) && used < layout->size;
}

static void clear_gap(char *values, size_t count, size_t stride, size_t first, size_t stop) {
  for (size_t byte = first; byte < stop; byte++) {
    for (size_t i = 0; i < count; i++) {
      values[i * stride + byte] = 0;
    }
  }
}

void weft_values_clear_padding(const weft_layout *layout, char *values, size_t count) {
  size_t end = 0;
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
    if (weft_scalar_owns_memory(field->scalar)) {
      continue;
    }
    clear_gap(values, count, layout->size, end, field->offset);
    end = field->offset + (size_t)field->count * field->element_size;
    bool is_padded = field->nested && weft_layout_has_padding(field->nested);
    for (size_t i = 0; is_padded && i < count; i++) {
      weft_values_clear_padding(field->nested, values + i * layout->size + field->offset,
                                field->count);
    }
  }
  clear_gap(values, count, layout->size, end, layout->size);
}

#define FLOAT_EXPONENT UINT32_C(0x7f800000)
#define DOUBLE_EXPONENT UINT64_C(0x7ff0000000000000)

/* A NaN of either size has these bits set in its highest word. */
WEFT_INLINE uint32_t look_for_nan(const char *values, size_t size) {
  uint32_t found = 0;
  for (size_t i = 0; i < size / sizeof found; i++) {
    uint32_t word;
    memcpy(&word, values + i * sizeof word, sizeof word);
    found |= (word & FLOAT_EXPONENT) + 0x00800000;
  }
  return found;
}

/* A quick look at all words. */
static bool may_hold_nan(const char *values, size_t size) {
  uint32_t found = 0;
  for (; size >= STRIPE; size -= STRIPE, values += STRIPE) {
    read_ahead(values);
    found |= look_for_nan(values, STRIPE);
  }
  return (found | look_for_nan(values, size)) >> 31;
}

static void make_element_safe(const weft_field *field, char *element) {
  weft_scalar scalar = field->scalar;
  if (scalar == WEFT_ENUM) {
    memset(element, 0, weft_enum_name(field->nested, element) ? 0 : field->element_size);
    return;
  }
  if (scalar == WEFT_BOOL) {
    *element = (char)(*element != 0);
    return;
  }
  size_t size = scalar == WEFT_FLOAT ? sizeof(float) : sizeof(double);
  uint64_t exponent = scalar == WEFT_FLOAT ? FLOAT_EXPONENT : DOUBLE_EXPONENT;
  uint64_t sign = UINT64_C(1) << (size * 8 - 1);
  uint64_t bits = 0;
  weft_copy_small(&bits, element, size);
  if ((bits & ~sign) > exponent) {
    bits = (bits & sign) | exponent | exponent >> 1;
    weft_copy_small(element, &bits, size);
  }
}

static void make_fields_safe(const weft_layout *layout, char *values, size_t count, bool nans) {
  if (layout->is_pointer) {
    memset(values, 0, count * layout->size);
  }
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
    bool floating =
        field->scalar == WEFT_FLOAT || field->scalar == WEFT_DOUBLE || field->scalar == WEFT_REF;
    if (field->scalar != WEFT_STRUCT && field->scalar != WEFT_ENUM && field->scalar != WEFT_BOOL &&
        !(floating && nans)) {
      continue;
    }
    for (size_t i = 0; i < count; i++) {
      char *elements = values + i * layout->size + field->offset;
      if (field->scalar == WEFT_STRUCT) {
        make_fields_safe(field->nested, elements, field->count, nans);
        continue;
      }
      for (size_t e = 0; e < field->count; e++) {
        make_element_safe(field, elements + e * field->element_size);
      }
    }
  }
}

void weft_values_make_safe(const weft_layout *layout, char *values, size_t count) {
  make_fields_safe(layout, values, count, may_hold_nan(values, count * layout->size));
}

static bool has_forbidden_patterns(const weft_layout *layout) {
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
    if (field->scalar == WEFT_ENUM || field->scalar == WEFT_BOOL ||
        (field->scalar == WEFT_STRUCT && has_forbidden_patterns(field->nested))) {
      return true;
    }
  }
  return layout->is_pointer;
}

bool weft_values_may_be_unsafe(const weft_layout *layout, const char *values, size_t count) {
  return has_forbidden_patterns(layout) || may_hold_nan(values, count * layout->size);
}
