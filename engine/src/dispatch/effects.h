/* Effects: the commands, events and reductions that bodies leave behind.
 *
 * Each thread appends to its own lane of the system, in segments that carry their unit's order.
 * Merging sorts the segments by that order, so no thread count shows in the result.
 *
 * Invariants:
 * - A lane is written only by its thread, and read only after every thread has left the system.
 * - No two segments of one kind of effect have the same order.
 * - A bit of the system's `effects` is set whenever any lane has a segment of that kind. */
#ifndef WEFT_DISPATCH_EFFECTS_H
#define WEFT_DISPATCH_EFFECTS_H

#include "schedule/system.h"

/* An emitted event in a stream, followed by its value. */
typedef struct weft_emission {
  weft_type type;
  uint32_t size; /* of both */
  /* If the event may hold provisional ids, 1 more than the offset of the command that will resolve
   * them, which learns the event's number when it is published. Otherwise 0. */
  size_t resolver;
} weft_emission;

WEFT_INLINE bool weft_has_effects(weft_system *system) {
  return atomic_load_explicit(&system->scratch.effects, memory_order_relaxed) != 0;
}

/* The state of the present unit. */
weft_unit *weft_frame_unit(weft_frame *frame);

/* The `major` of the order of the frame's present unit. */
static inline uint32_t weft_frame_major(const weft_frame *frame) {
  return frame->role <= WEFT_ROLE_PREPARE ? 0 : frame->context.index + 1;
}

/* The part of the next that starts a segment, if the unit needs a new one. */
weft_bytes *weft_effect_open(weft_frame *frame, weft_effect effect);

/* The stream to append this unit's effect to, or NULL when out of memory. */
WEFT_INLINE weft_bytes *weft_effect_stream(weft_frame *frame, weft_effect effect) {
  const weft_unit *unit = &frame->unit_frame->unit;
  weft_stream *stream = &frame->system->scratch.lanes[frame->context.thread_index].streams[effect];
  if (WEFT_LIKELY(stream->segments.count > 0 &&
                  unit->serial == weft_frame_major(frame->unit_frame) + UINT64_C(1))) {
    const weft_order *last = &stream->segments.items[stream->segments.count - 1].order;
    if (WEFT_LIKELY(last->major == unit->order.major && last->minor == unit->order.minor)) {
      return &stream->bytes;
    }
  }
  return weft_effect_open(frame, effect);
}

/* Leaves the segments in order in the system's `merged`. */
weft_status weft_effects_merge(weft_system *system, weft_effect effect);
void weft_effects_clear(weft_system *system, weft_effect effect);
/* Discards all of them. */
void weft_effects_drop(weft_system *system);

weft_status weft_events_publish(weft_system *system);
/* Applies the system's commands. Those after a failure are dropped. */
weft_status weft_commands_play(weft_system *system);

/* Fixes what this execution sees of the event. */
weft_status weft_cursor_open(weft_system *system, weft_type type);
void weft_cursors_close(weft_system *system, bool advance);

void weft_reductions_begin(weft_system *system);
void *weft_reduction_copy(weft_frame *frame, weft_type resource);
weft_status weft_reductions_end(weft_system *system);

#endif
