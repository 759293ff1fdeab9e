#include "storage/events.h"

/* A queue starts this large, or at its final size if that is less. Untouched pages cost nothing,
 * and a steady tick then never sees it grow. */
#ifdef WEFT_STRESS
enum { FIRST_QUEUE_BYTES = 1 };
#else
enum { FIRST_QUEUE_BYTES = 8 << 20 };
#endif

/* A queue is not a ring, since readers need its events in one piece. It has room for up to twice
 * its capacity, and the kept events slide along that. At the end they are moved back to the
 * start, which happens to each event at most once. */
static weft_status make_room(weft_world *world, weft_declaration *queue, char **outgrown) {
  size_t size = queue->derived.size;
  uint32_t most = queue->form.extent * 2;
  char *data = queue->state.data;
  if (queue->state.room < most && queue->state.length >= queue->state.room / 2) {
    uint32_t room = WEFT_MAX_OF(queue->state.room * 2, FIRST_QUEUE_BYTES / queue->derived.size + 1);
    room = WEFT_MIN_OF(room, most);
    data = weft_allocate_values(world, queue->form.layout, room);
    if (!data) {
      return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for the events of %s", queue->name);
    }
    queue->state.room = room;
    *outgrown = queue->state.data;
  }
  if (queue->state.length > 0) {
    memmove(data, queue->state.data + queue->state.offset * size, queue->state.length * size);
  }
  if (data == queue->state.data && queue->state.offset > 0) {
    weft_values_vacate(queue, data + queue->state.length * size, queue->state.offset);
  }
  queue->state.data = data;
  queue->state.offset = 0;
  return WEFT_OK;
}

weft_status weft_event_publish(weft_world *world, weft_type type, const void *data) {
  weft_declaration *queue = &world->state.types.items[type];
  char *outgrown = NULL;
  if (queue->state.offset + queue->state.length == queue->state.room) {
    WEFT_TRY(make_room(world, queue, &outgrown));
  }
  WEFT_ASSERT(queue->state.offset + queue->state.length < queue->state.room);
  char *oldest = queue->state.data + (size_t)queue->state.offset * queue->derived.size;
  weft_value value = {.data = data ? data : queue->form.defaults};
  weft_status status = weft_value_import(
      world, queue, oldest + (size_t)queue->state.length * queue->derived.size, NULL, &value);
  if (outgrown) {
    weft_release_aligned(&world->memory, outgrown);
  }
  WEFT_TRY(status);
  if (queue->state.length < queue->form.extent) {
    queue->state.length++;
  } else {
    weft_values_destroy(world, queue, oldest, 1);
    queue->state.offset++;
    queue->state.first++;
  }
  return WEFT_OK;
}

void *weft_event_at(const weft_world *world, weft_type type, uint64_t number) {
  const weft_declaration *queue = &world->state.types.items[type];
  return number >= queue->state.first && number - queue->state.first < queue->state.length
             ? queue->state.data +
                   (size_t)(queue->state.offset + number - queue->state.first) * queue->derived.size
             : NULL;
}

weft_events weft_events_since(const weft_world *world, weft_type type, uint64_t cursor) {
  WEFT_ASSERT(cursor <= weft_events_end(world, type));
  uint64_t first = WEFT_MAX_OF(cursor, world->state.types.items[type].state.first);
  return (weft_events){weft_event_at(world, type, first),
                       (uint32_t)(weft_events_end(world, type) - first), first - cursor};
}

weft_status weft_events_copy(weft_world *world, weft_type type, weft_events *events,
                             weft_event_copy *copy) {
  const weft_declaration *queue = &world->state.types.items[type];
  const weft_layout *layout = queue->form.layout;
  size_t size = (size_t)events->count * layout->size;
  weft_release_held(&world->memory, &copy->held);
  if (size > 0) {
    if (!weft_scratch_reserve(&world->memory, &copy->room, size, layout->alignment)) {
      return WEFT_NO_MEMORY();
    }
    weft_values_copy(queue, copy->room.data, events->data, events->count);
    events->data = copy->room.data;
    copy->held = weft_hold_values(layout, copy->room.data, events->count);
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
  weft_release_held(&owned->world->memory, &reader->copy.held);
  weft_release_aligned(&owned->world->memory, reader->copy.room.data);
  weft_release(&owned->world->memory, reader, sizeof *reader);
}

weft_reader *weft_reader_of(weft_owned *owned) {
  return owned->destroy == destroy_reader ? (weft_reader *)owned : NULL;
}

weft_status weft_reader_create(weft_world *world, weft_type event, weft_reader **reader) {
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(weft_require_kind(world, event, WEFT_KINDS_EVENT));
  WEFT_TRY(world->access.mode == WEFT_MODE_SHARED ? weft_require_reading(world, event) : WEFT_OK);
  if (!reader) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_reader_create needs a result");
  }
  *reader = weft_allocate(&world->memory, sizeof **reader);
  if (!*reader) {
    return WEFT_NO_MEMORY();
  }
  **reader = (weft_reader){.type = event,
                           .cursor = world->state.types.items[event].state.first,
                           .serial = world->history.readers++};
  weft_owned_add(world, &(*reader)->owned, destroy_reader);
  return WEFT_OK;
}

weft_status weft_reader_read(weft_reader *reader, weft_events *events) {
  if (!reader || !events) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_reader_read needs a reader and a result");
  }
  weft_world *world = reader->owned.world;
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(world->access.mode == WEFT_MODE_STAGING ? weft_refuse(world)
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
