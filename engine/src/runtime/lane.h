/* A lane is one thread's part of one system: its frame, and the effects that it has recorded. */
#ifndef WEFT_RUNTIME_LANE_H
#define WEFT_RUNTIME_LANE_H

#include "runtime/frame.h"

typedef enum weft_effect {
  WEFT_COMMANDS,
  WEFT_EVENTS,
  WEFT_REDUCTIONS,
  WEFT_SPAWNERS, /* an empty segment for each unit whose rows may hold its provisional ids */
  WEFT_EFFECTS
} weft_effect;

/* The bytes of a stream that one unit recorded in one go. */
typedef struct weft_segment {
  weft_order order;
  size_t begin, end; /* `end` is set by the merge */
  uint32_t thread;
  uint32_t tag; /* of the unit's provisional ids */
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

#endif
