#include "storage/events.h"

/* A queue starts this large, or at its final size if that is less. Untouched pages cost nothing,
 * and a steady tick then never sees it grow. */
#ifdef WEFT_STRESS
enum { FIRST_QUEUE_BYTES = 1 };
#else
enum { FIRST_QUEUE_BYTES = 8 << 20 };
#endif

struct weft_reader {
  weft_owned owned;
  weft_type type;
  uint64_t cursor;
  weft_scratch copy;
};

/* The kept events slide through twice their room, so that they are always contiguous and each is
 * moved at most once. */
static weft_status make_room(weft_world *world, weft_declaration *queue, char **outgrown) {
  size_t size = queue->size;
  uint32_t most = queue->form.extent * 2;
  char *data = queue->data;
  if (queue->room < most && queue->length >= queue->room / 2) {
    uint32_t room = WEFT_MAX_OF(queue->room * 2, FIRST_QUEUE_BYTES / queue->size + 1);
    room = WEFT_MIN_OF(room, most);
    data = weft_allocate_values(world, queue->form.layout, room);
    if (!data) {
      return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for the events of %s", queue->name);
    }
    queue->room = room;
    *outgrown = queue->data;
  }
  if (queue->length > 0) {
    memmove(data, queue->data + queue->offset * size, queue->length * size);
  }
  queue->data = data;
  queue->offset = 0;
  return WEFT_OK;
}

weft_status weft_event_publish(weft_world *world, weft_type type, const void *data) {
  weft_declaration *queue = &world->types.items[type];
  char *outgrown = NULL;
  if (queue->offset + queue->length == queue->room) {
    WEFT_TRY(make_room(world, queue, &outgrown));
  }
  weft_copy_small(queue->data + (size_t)(queue->offset + queue->length) * queue->size,
                  data ? data : queue->form.defaults, queue->size);
  if (outgrown) {
    weft_release_aligned(&world->memory, outgrown);
  }
  if (queue->length < queue->form.extent) {
    queue->length++;
  } else {
    queue->offset++;
    queue->first++;
  }
  return WEFT_OK;
}

void *weft_event_at(const weft_world *world, weft_type type, uint64_t number) {
  const weft_declaration *queue = &world->types.items[type];
  return number >= queue->first && number - queue->first < queue->length
             ? queue->data + (size_t)(queue->offset + number - queue->first) * queue->size
             : NULL;
}

weft_events weft_events_since(const weft_world *world, weft_type type, uint64_t cursor) {
  uint64_t first = WEFT_MAX_OF(cursor, world->types.items[type].first);
  return (weft_events){weft_event_at(world, type, first),
                       (uint32_t)(weft_events_end(world, type) - first), first - cursor};
}

weft_status weft_events_copy(weft_world *world, weft_type type, weft_events *events,
                             weft_scratch *copy) {
  const weft_layout *layout = world->types.items[type].form.layout;
  size_t size = (size_t)events->count * layout->size;
  if (size > 0) {
    if (!weft_scratch_reserve(&world->memory, copy, size, layout->alignment)) {
      return WEFT_NO_MEMORY();
    }
    events->data = memcpy(copy->data, events->data, size);
  }
  return WEFT_OK;
}

weft_status weft_world_emit(weft_world *world, weft_type event, const void *data) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_require_kind(world, event, WEFT_KINDS_EVENT));
  return weft_event_publish(world, event, data);
}

static void destroy_reader(weft_owned *owned) {
  weft_reader *reader = (weft_reader *)owned;
  weft_release_aligned(&owned->world->memory, reader->copy.data);
  weft_release(&owned->world->memory, reader, sizeof *reader);
}

weft_status weft_reader_create(weft_world *world, weft_type event, weft_reader **reader) {
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(weft_require_kind(world, event, WEFT_KINDS_EVENT));
  WEFT_TRY(world->mode == WEFT_MODE_SHARED ? weft_require_reading(world, event) : WEFT_OK);
  if (!reader) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_reader_create needs a result");
  }
  *reader = weft_allocate(&world->memory, sizeof **reader);
  if (!*reader) {
    return WEFT_NO_MEMORY();
  }
  **reader = (weft_reader){.type = event, .cursor = world->types.items[event].first};
  weft_owned_add(world, &(*reader)->owned, destroy_reader);
  return WEFT_OK;
}

weft_status weft_reader_read(weft_reader *reader, weft_events *events) {
  if (!reader || !events) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_reader_read needs a reader and a result");
  }
  weft_world *world = reader->owned.world;
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(world->mode == WEFT_MODE_STAGING ? weft_refuse(world)
                                            : weft_require_reading(world, reader->type));
  *events = weft_events_since(world, reader->type, reader->cursor);
  WEFT_TRY(weft_events_copy(world, reader->type, events, &reader->copy));
  reader->cursor = weft_events_end(world, reader->type);
  return WEFT_OK;
}

weft_status weft_reader_close(weft_reader *reader) {
  if (reader) {
    WEFT_TRY(weft_require_owner(reader->owned.world));
    weft_owned_destroy(&reader->owned);
  }
  return WEFT_OK;
}
