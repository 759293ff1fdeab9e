/* Effects: the commands, events and reductions that bodies leave behind.
 *
 * Each thread appends to its own lane of the system, in segments that carry their unit's order.
 * Merging sorts the segments by that order, so no thread count shows in the result. */
#ifndef WEFT_SCHEDULE_EFFECTS_H
#define WEFT_SCHEDULE_EFFECTS_H

#include "schedule/frame.h"

typedef enum weft_effect { WEFT_COMMANDS, WEFT_EVENTS, WEFT_REDUCTIONS, WEFT_EFFECTS } weft_effect;

typedef struct weft_segment {
  weft_order order;
  size_t begin, end; /* `end` is set by the merge */
  uint32_t thread, tag;
} weft_segment;

typedef WEFT_ARRAY(weft_segment) weft_segments;

typedef struct weft_stream {
  weft_bytes bytes;
  weft_segments segments;
} weft_stream;

typedef struct weft_lane {
  _Alignas(WEFT_CACHE_LINE) weft_frame frame;
  uint64_t busy; /* nanoseconds in this execution, if it is measured */
  weft_stream streams[WEFT_EFFECTS];
} weft_lane;

/* Followed by the event. */
typedef struct weft_emission {
  weft_type type;
  uint32_t size;   /* of both */
  size_t resolver; /* one more than the offset of its WEFT_COMMAND_RESOLVE, or 0 */
} weft_emission;

/* The stream to append this unit's effect to, or NULL when out of memory. */
weft_bytes *weft_effect_stream(weft_frame *frame, weft_effect effect);
/* Leaves the segments in order in the system's `merged`. */
weft_status weft_effects_merge(weft_system *system, weft_effect effect);
void weft_effects_clear(weft_system *system, weft_effect effect);
/* Discards all of them. */
void weft_effects_drop(weft_system *system);
void weft_lane_release(weft_world *world, weft_lane *lane);

/* A provisional id is the flag, 21 bits of its unit's tag, and its number among the unit's spawns.
 */
enum { WEFT_SPAWN_BITS = 24, WEFT_TAG_MASK = (1 << 21) - 1 };

weft_status weft_events_publish(weft_system *system);
/* Applies the system's commands. Those after a failure are dropped. */
weft_status weft_commands_play(weft_system *system);

/* A system's place in an event queue. */
typedef struct weft_cursor {
  weft_type type;
  bool open; /* `window` is this execution's */
  uint64_t position;
  weft_events window;
  weft_scratch copy;
} weft_cursor;

/* Finds or adds the cursor; a new one is at the oldest event kept. NULL when out of memory. */
weft_cursor *weft_cursor_for(weft_system *system, weft_type type);
/* Fixes what this execution sees of the event. */
weft_status weft_cursor_open(weft_system *system, weft_type type);
void weft_cursors_close(weft_system *system, bool advance);

/* Checks the `reduce` option and lays out a unit's private copies. */
weft_status weft_reductions_build(weft_system *system);
void weft_reductions_begin(weft_system *system);
void *weft_reduction_copy(weft_frame *frame, weft_type resource);
weft_status weft_reductions_end(weft_system *system);

#endif
