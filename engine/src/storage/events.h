/* Event queues. A queue keeps its latest `capacity` events whoever has read them, so what a world
 * holds does not depend on its readers. Events are numbered from 0, and a cursor is such a number.
 */
#ifndef WEFT_STORAGE_EVENTS_H
#define WEFT_STORAGE_EVENTS_H

#include "storage/lifecycle.h"
#include "storage/locate.h"

/* Events that were copied out of a queue. It starts zeroed. */
typedef struct weft_event_copy {
  weft_scratch room;
  weft_held_values held;
} weft_event_copy;

struct weft_reader {
  weft_owned owned;
  weft_type type;
  uint64_t cursor;
  uint64_t serial; /* how many of the world's readers were made before it */
  weft_event_copy copy;
};

/* The reader that this handle is, or NULL if it is something else. */
weft_reader *weft_reader_of(weft_owned *owned);

/* Imports `data`, or the defaults, at the end. It touches only that type's queue. */
weft_status weft_event_publish(weft_world *world, weft_type type, const void *data);
/* The event of that number, or NULL if it is no longer kept. */
void *weft_event_at(const weft_world *world, weft_type type, uint64_t number);

static inline uint64_t weft_events_end(const weft_world *world, weft_type type) {
  return world->state.types.items[type].state.first + world->state.types.items[type].state.length;
}

/* The events from `cursor` on, in place. */
weft_events weft_events_since(const weft_world *world, weft_type type, uint64_t cursor);
/* Moves the events into `copy`, for readers during whose loop the queue may change. */
weft_status weft_events_copy(weft_world *world, weft_type type, weft_events *events,
                             weft_event_copy *copy);

#endif
