/* Resources, buffers and events, as the owner uses them. entity.h explains "reading" and
 * "changing". */
#ifndef WEFT_DATA_H
#define WEFT_DATA_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

typedef struct weft_reader weft_reader;

/* Events in the order they were published. */
typedef struct weft_events {
  const void *data;
  uint32_t count;
  uint64_t lost; /* dropped unread since this reader's previous read */
} weft_events;

/* Gives a resource (length 1) or a buffer in place; `length` may be NULL. The world owns the data.
 * A reload may move it, and a resize or swap moves a buffer's. Thread: owner, reading. */
WEFT_API weft_status weft_world_read(weft_world *world, weft_type type, const void **data,
                                     uint32_t *length);
/* As weft_world_read, for writing. Thread: owner, changing. */
WEFT_API weft_status weft_world_write(weft_world *world, weft_type type, void **data,
                                      uint32_t *length);
/* Changes a buffer's length. The common part is kept and new elements take the defaults.
 * Thread: owner, changing. */
WEFT_API weft_status weft_world_resize(weft_world *world, weft_type buffer, uint32_t length);
/* Publishes a copy of `data` at once; NULL means the defaults. Thread: owner, changing. */
WEFT_API weft_status weft_world_emit(weft_world *world, weft_type event, const void *data);
/* Makes a cursor, at the oldest event kept. The world frees it if the caller does not.
 * Thread: owner. */
WEFT_API weft_status weft_reader_create(weft_world *world, weft_type event, weft_reader **reader);
/* Gives the events that this reader has not seen and moves past them. The reader owns the copy,
 * until its next read. Thread: owner, reading. */
WEFT_API weft_status weft_reader_read(weft_reader *reader, weft_events *events);
/* Frees a reader. NULL is accepted. Thread: owner. */
WEFT_API weft_status weft_reader_close(weft_reader *reader);

WEFT_END_DECLS
#endif
