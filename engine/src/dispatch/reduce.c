/* Reductions. A unit that writes gets private copies of all the system's reduced resources, as one
 * segment of its lane. Merging them in unit order makes even float sums repeatable. */
#include "dispatch/effects.h"
#include "schedule/schedule.h"

#include <math.h>

static void store_float(weft_scalar scalar, void *to, double value) {
  if (scalar == WEFT_FLOAT) {
    *(float *)to = (float)value;
  } else {
    *(double *)to = value;
  }
}

static void store_identity(const weft_reducer *reducer, char *element) {
  const weft_field *field = &reducer->field;
  weft_operation operation = reducer->operation;
  if (!weft_scalar_is_integer(field->scalar)) {
    store_float(field->scalar, element,
                operation == WEFT_SUM   ? 0
                : operation == WEFT_MIN ? INFINITY
                                        : -INFINITY);
    return;
  }
  bool is_signed = weft_scalar_is_signed(field->scalar);
  uint64_t most = UINT64_MAX >> (64 - field->element_size * 8 + is_signed);
  uint64_t least = is_signed ? ~most : 0;
  weft_integer_store(field->element_size, element,
                     operation == WEFT_SUM   ? 0
                     : operation == WEFT_MIN ? most
                                             : least);
}

void weft_reductions_begin(weft_system *system) {
  for (size_t i = 0; i < system->derived.reducers.count; i++) {
    const weft_reducer *reducer = &system->derived.reducers.items[i];
    const weft_declaration *resource = &system->world->state.types.items[reducer->resource];
    char *copy = system->scratch.identity.items + reducer->copy_offset;
    if (reducer == weft_find_reducer(system, reducer->resource, UINT32_MAX)) {
      memcpy(copy, resource->state.data, resource->derived.size);
    }
    for (size_t e = 0; e < reducer->field.count; e++) {
      store_identity(reducer, copy + reducer->field.offset + e * reducer->field.element_size);
    }
  }
}

void *weft_reduction_copy(weft_frame *frame, weft_type resource) {
  WEFT_ASSERT(weft_find_reducer(frame->system, resource, UINT32_MAX));
  weft_system *system = frame->system;
  size_t size = system->scratch.identity.count;
  weft_bytes *bytes = weft_effect_stream(frame, WEFT_REDUCTIONS);
  if (!bytes) {
    return NULL;
  }
  const weft_segments *segments =
      &system->scratch.lanes[frame->context.thread_index].streams[WEFT_REDUCTIONS].segments;
  size_t begin = segments->items[segments->count - 1].begin;
  if (begin == bytes->count) {
    if (!WEFT_RESERVE_MORE(&system->world->memory, *bytes, size)) {
      return NULL;
    }
    memcpy(bytes->items + begin, system->scratch.identity.items, size);
    bytes->count += size;
  }
  return bytes->items + begin + weft_find_reducer(system, resource, UINT32_MAX)->copy_offset;
}

static void combine(const weft_reducer *reducer, char *total, const char *part) {
  const weft_field *field = &reducer->field;
  bool is_less;
  bool is_greater;
  if (weft_scalar_is_integer(field->scalar)) {
    uint64_t a = weft_integer_load(field->scalar, field->element_size, total);
    uint64_t b = weft_integer_load(field->scalar, field->element_size, part);
    if (reducer->operation == WEFT_SUM) {
      weft_integer_store(field->element_size, total, a + b);
      return;
    }
    is_less = weft_scalar_is_signed(field->scalar) ? (int64_t)b < (int64_t)a : b < a;
    is_greater = !is_less;
  } else {
    double a = weft_scalar_load(field->scalar, total);
    double b = weft_scalar_load(field->scalar, part);
    if (reducer->operation == WEFT_SUM) {
      store_float(field->scalar, total, a + b);
      return;
    }
    is_less = b < a;
    is_greater = b > a;
  }
  if (reducer->operation == WEFT_MIN ? is_less : is_greater) {
    weft_copy_small(total, part, field->element_size);
  }
}

weft_status weft_reductions_end(weft_system *system) {
  if (system->derived.reducers.count == 0) {
    return WEFT_OK;
  }
  WEFT_TRY(weft_effects_merge(system, WEFT_REDUCTIONS));
  for (size_t i = 0; i < system->derived.reducers.count; i++) {
    const weft_reducer *reducer = &system->derived.reducers.items[i];
    size_t first = reducer->copy_offset + reducer->field.offset;
    size_t size = (size_t)reducer->field.count * reducer->field.element_size;
    for (size_t s = 0; s < system->scratch.merged.count; s++) {
      const weft_segment *segment = &system->scratch.merged.items[s];
      const weft_bytes *bytes =
          &system->scratch.lanes[segment->thread].streams[WEFT_REDUCTIONS].bytes;
      for (size_t at = first; segment->begin < segment->end && at < first + size;
           at += reducer->field.element_size) {
        combine(reducer, system->scratch.identity.items + at, bytes->items + segment->begin + at);
      }
    }
    memcpy(system->world->state.types.items[reducer->resource].state.data + reducer->field.offset,
           system->scratch.identity.items + first, size);
  }
  weft_effects_clear(system, WEFT_REDUCTIONS);
  return WEFT_OK;
}
