/* The context calls that read and write data in place. */
#include "context/calls.h"
#include "dispatch/effects.h"
#include "schedule/schedule.h"

static weft_status find_type(weft_frame *frame, const char *name, weft_type *type) {
  WEFT_TRY(weft_frame_check(frame));
  *type = weft_type_find(frame->context.world, name);
  if (*type) {
    return WEFT_OK;
  }
  weft_suggestion suggestion = {.wanted = name ? name : ""};
  weft_suggest_type(frame->context.world, &suggestion);
  return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s looks for \"%s\", which is not declared%s",
                   weft_frame_title(frame), suggestion.wanted, suggestion.text);
}

weft_type weft_call_find(weft_context *context, const char *name) {
  weft_type type = 0;
  weft_frame_answer((weft_frame *)context, find_type((weft_frame *)context, name, &type));
  return type;
}

static weft_status find_shared(weft_frame *frame, weft_type type, unsigned right, void **data,
                               uint32_t *length) {
  WEFT_TRY(weft_frame_check(frame));
  const weft_world *world = frame->context.world;
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_SHARED));
  const weft_declaration *shared = &world->state.types.items[type];
  const weft_rights *rights = frame->rights ? frame->rights : &frame->system->derived.rights;
  unsigned granted = weft_rights_on(rights, type);
  if (right == WEFT_MAY_WRITE && (granted & WEFT_MAY_REDUCE)) {
    *data = weft_reduction_copy(frame, type);
    WEFT_TRY(*data ? WEFT_OK : WEFT_NO_MEMORY());
  } else if (right == WEFT_MAY_WRITE && frame->parallel && shared->kind == WEFT_KIND_RESOURCE) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s is parallel, so it cannot write the resource %s; use reduce, or a buffer",
                     rights->title, shared->name);
  } else {
    WEFT_TRY(granted & right ? WEFT_OK : weft_frame_require_right(frame, type, right));
    *data = shared->state.data;
  }
  if (length) {
    *length = shared->state.length;
  }
  return WEFT_OK;
}

const void *weft_call_read(weft_context *context, weft_type type, uint32_t *length) {
  weft_frame *frame = (weft_frame *)context;
  void *data = NULL;
  weft_frame_answer(frame, find_shared(frame, type, WEFT_MAY_READ, &data, length));
  return data;
}

void *weft_call_write(weft_context *context, weft_type type, uint32_t *length) {
  weft_frame *frame = (weft_frame *)context;
  void *data = NULL;
  weft_frame_answer(frame, find_shared(frame, type, WEFT_MAY_WRITE, &data, length));
  return data;
}

static weft_status swap(weft_frame *frame, weft_type first, weft_type second) {
  WEFT_TRY(weft_frame_check(frame));
  weft_world *world = frame->context.world;
  WEFT_TRY(weft_require_kind(world, first, WEFT_KINDS_BUFFER));
  WEFT_TRY(weft_require_kind(world, second, WEFT_KINDS_BUFFER));
  if (frame->parallel) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s is parallel, so it cannot swap buffers; swap them in a hook or another "
                     "system",
                     weft_frame_title(frame));
  }
  WEFT_TRY(weft_frame_require_right(frame, first, WEFT_MAY_WRITE));
  WEFT_TRY(weft_frame_require_right(frame, second, WEFT_MAY_WRITE));
  weft_declaration *a = &world->state.types.items[first];
  weft_declaration *b = &world->state.types.items[second];
  if (!weft_layout_equal(a->form.layout, b->form.layout)) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT, "%s and %s have different elements, so they cannot swap",
                     a->name, b->name);
  }
  char *data = a->state.data;
  uint32_t length = a->state.length;
  a->state.data = b->state.data;
  a->state.length = b->state.length;
  b->state.data = data;
  b->state.length = length;
  return WEFT_OK;
}

weft_status weft_call_swap(weft_context *context, weft_type first, weft_type second) {
  return weft_frame_answer((weft_frame *)context, swap((weft_frame *)context, first, second));
}

weft_status weft_frame_check_entities(weft_frame *frame) {
  WEFT_TRY(weft_frame_check(frame));
  return weft_frame_require_entities(frame);
}

static weft_status find_row(weft_frame *frame, weft_entity entity, weft_type type, bool writing,
                            void **row) {
  WEFT_TRY(weft_frame_check_entities(frame));
  weft_world *world = frame->context.world;
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_DATA));
  WEFT_TRY(weft_frame_require_right(frame, type, writing ? WEFT_MAY_WRITE : WEFT_MAY_READ));
  WEFT_TRY(weft_frame_require_objects(frame, type));
  const weft_frame *body = frame->unit_frame;
  bool contended = frame->parallel && (weft_rights_on(body->rights, type) & WEFT_MAY_WRITE);
  if (contended && (body->loop || !frame->system->desc.checkerboard)) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s is parallel and writes %s, so it cannot reach other entities' rows of it; "
                     "use a checkerboard, a set command or a second component",
                     weft_frame_title(frame), weft_name_of(world, type));
  }
  weft_place place;
  if (!weft_find_place(world, entity, type, &place)) {
    return WEFT_OK;
  }
  WEFT_TRY(contended ? weft_check_reach(body, place.cluster, type, writing) : WEFT_OK);
  if (writing && weft_open_rows(world, weft_frame_log(frame), &place, type, 1,
                                frame->system->derived.rights.author)) {
    weft_frame_hold(frame, place.cluster);
  }
  *row = weft_place_data(&place, world->state.types.items[type].derived.size);
  return WEFT_OK;
}

static WEFT_NOINLINE void *get_checked(weft_frame *frame, weft_entity entity, weft_type type,
                                       bool writing) {
  void *row = NULL;
  weft_frame_answer(frame, find_row(frame, entity, type, writing, &row));
  return row;
}

const void *weft_call_get(weft_context *context, weft_entity entity, weft_type type) {
  weft_frame *frame = (weft_frame *)context;
  if (WEFT_UNLIKELY(!weft_frame_is_current(frame) || !frame->rights ||
                    !(weft_rights_on(frame->rights, type) & WEFT_MAY_GET))) {
    return get_checked(frame, entity, type, false);
  }
  return weft_find_value(context->world, entity, type);
}

void *weft_call_mut(weft_context *context, weft_entity entity, weft_type type) {
  return get_checked((weft_frame *)context, entity, type, true);
}

bool weft_sees_entities(weft_context *context) {
  return weft_frame_answer((weft_frame *)context,
                           weft_frame_check_entities((weft_frame *)context)) == WEFT_OK;
}

bool weft_call_has(weft_context *context, weft_entity entity, weft_type type) {
  return weft_sees_entities(context) &&
         weft_frame_answer((weft_frame *)context,
                           weft_require_kind(context->world, type, WEFT_KINDS_ARCHETYPE)) ==
             WEFT_OK &&
         weft_entity_has(context->world, entity, type);
}

bool weft_call_alive(weft_context *context, weft_entity entity) {
  return weft_sees_entities(context) && weft_locate(context->world, entity);
}

weft_entity weft_call_parent(weft_context *context, weft_entity entity) {
  return weft_sees_entities(context) ? weft_entity_parent(context->world, entity) : 0;
}

weft_entity weft_call_next_child(weft_context *context, weft_entity entity, weft_entity previous) {
  return weft_sees_entities(context) ? weft_entity_next_child(context->world, entity, previous) : 0;
}

static weft_status find_events(weft_frame *frame, weft_type event, weft_events *events) {
  WEFT_TRY(weft_frame_check(frame));
  WEFT_TRY(weft_require_kind(frame->context.world, event, WEFT_KINDS_EVENT));
  WEFT_TRY(weft_frame_require_right(frame, event, WEFT_MAY_READ));
  if (!events) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the place for the events is NULL");
  }
  /* Any but an exclusive body finds it open already, so threads only read here. */
  WEFT_TRY(weft_cursor_open(frame->system, event));
  *events = weft_cursor_for(frame->system, event)->scratch.window;
  return WEFT_OK;
}

weft_status weft_call_events(weft_context *context, weft_type event, weft_events *events) {
  if (events) {
    *events = (weft_events){0};
  }
  return weft_frame_answer((weft_frame *)context,
                           find_events((weft_frame *)context, event, events));
}

static weft_status reset_plan(weft_frame *frame, uint32_t count) {
  WEFT_TRY(weft_frame_check(frame));
  weft_system *system = frame->system;
  if (frame->role != WEFT_ROLE_PREPARE || !system->derived.record) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "%s cannot plan records %s", weft_frame_title(frame),
                     frame->role == WEFT_ROLE_PREPARE ? "without the record option"
                                                      : "outside prepare");
  }
  if (count > WEFT_MAX_CHUNKS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%u records are past the limit of %d chunks", count,
                     WEFT_MAX_CHUNKS);
  }
  uint64_t size = (uint64_t)count * system->derived.record->size;
  if (size != (size_t)size ||
      !weft_scratch_reserve(&system->world->memory, &system->scratch.records, (size_t)size, 0)) {
    return WEFT_NO_MEMORY();
  }
  memset(system->scratch.records.data, 0, (size_t)size);
  system->scratch.record_count = count;
  system->scratch.has_records = true;
  return WEFT_OK;
}

void *weft_call_plan(weft_context *context, uint32_t count) {
  weft_frame *frame = (weft_frame *)context;
  return weft_frame_answer(frame, reset_plan(frame, count)) == WEFT_OK
             ? frame->system->scratch.records.data
             : NULL;
}
