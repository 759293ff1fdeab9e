#include "schedule/schedule.h"

#include <stdio.h>

void weft_frame_init(weft_frame *frame, weft_world *world, uint32_t thread) {
  *frame = (weft_frame){.context = {.thread_index = thread,
                                    .thread_count = world->runtime->thread_count,
                                    .cell_x = -1,
                                    .cell_y = -1,
                                    .world = world,
                                    .calls = &weft_calls},
                        .seat = &world->runtime->seats[thread],
                        .role = WEFT_ROLE_BODY,
                        .cell = WEFT_NO_CELL,
                        .unit_frame = frame};
  frame->context.batch.columns = frame->seat->columns;
}

const char *weft_frame_title(const weft_frame *frame) {
  return frame->rights ? frame->rights->title : frame->system->rights.title;
}

weft_status weft_frame_refuse(weft_frame *frame) {
  if (weft_frame_is_current(frame)) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "a for_each on a thread that is not the world's has no "
                                        "access to the world");
  }
  if (atomic_load_explicit(&frame->seat->frame, memory_order_relaxed) == frame) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "a context is used on another thread than its body's");
  }
  return WEFT_FAIL(WEFT_ERROR_EXPIRED, "a context is used outside its body; each body uses the one "
                                       "that it was given, until it returns");
}

static void keep_text(weft_frame *frame, const char *message, const char *traceback) {
  weft_seat *seat = frame->seat;
  (void)snprintf(seat->message, sizeof seat->message, "%s", message);
  (void)snprintf(seat->traceback, sizeof seat->traceback, "%s", traceback ? traceback : "");
  frame->has_message = true;
}

void weft_frame_reject(weft_frame *frame, weft_status status) {
  /* A context that is not this thread's now may be another's, and must not be written. */
  if (weft_frame_is_current(frame) && frame->context.status == WEFT_OK) {
    frame->context.status = status;
    keep_text(frame, weft_last_error(), NULL);
  }
}

int weft_frame_explain(weft_frame *frame, int result) {
  /* A body that cleared its status has dealt with that failure. */
  if (!frame->has_message || frame->context.status == WEFT_OK) {
    char message[64];
    (void)snprintf(message, sizeof message, "the %s returned status %d",
                   frame->role <= WEFT_ROLE_PREPARE ? "hook" : "body", result);
    keep_text(frame, message, NULL);
  }
  return result ? result : (int)frame->context.status;
}

weft_unit *weft_frame_unit(weft_frame *frame) {
  frame = frame->unit_frame;
  weft_unit *unit = &frame->unit;
  uint32_t major = frame->role <= WEFT_ROLE_PREPARE ? 0 : frame->context.index + 1;
  if (WEFT_LIKELY(unit->serial == major + UINT64_C(1))) {
    return unit;
  }
  *unit = (weft_unit){.serial = major + UINT64_C(1), .order = {.major = major}};
  if (frame->loop) {
    unit->order = frame->loop->order;
    unit->order.minor += frame->context.index;
  }
  const weft_system *system = frame->system;
  uint64_t key = system ? system->key : frame->context.world->seed;
  /* Only systems in the DAG run once a tick; the others also count their calls. */
  bool counted = system && !weft_kind_is_ordered(system->desc.kind);
  key = weft_hash_word(key, frame->context.tick + (counted ? system->history.executions << 32 : 0));
  unit->random = weft_hash_word(key + unit->order.major * WEFT_GOLDEN, unit->order.minor);
  unit->tag = (uint32_t)(key + unit->order.major + unit->order.minor * 1021) & WEFT_TAG_MASK;
  return unit;
}

weft_status weft_frame_require_right(const weft_frame *frame, weft_type type, unsigned right) {
  return WEFT_LIKELY(!frame->rights || (weft_rights_on(frame->rights, type) & right))
             ? WEFT_OK
             : weft_refuse_access(frame->context.world, frame->rights, type, right);
}

weft_status weft_frame_require_entities(const weft_frame *frame) {
  return WEFT_LIKELY(!frame->no_entities)
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_ACCESS,
                         "%s is chunked, so it has no access to entities; use a query system, or "
                         "hand the work to a follow-up",
                         frame->system->rights.title);
}

weft_status weft_frame_require_objects(const weft_frame *frame, weft_type type) {
  const weft_system *system = frame->system;
  bool is_hook = frame->role <= WEFT_ROLE_PREPARE;
  bool on_owner = system->exclusive || system->desc.body_on_owner || (is_hook && system->on_owner);
  if (frame->context.world->types.items[type].kind != WEFT_KIND_OBJECT ||
      (on_owner && !frame->parallel)) {
    return WEFT_OK;
  }
  return WEFT_FAIL(WEFT_ERROR_ACCESS,
                   "%s runs outside the owner VM, so it cannot use the object %s; hand the work to "
                   "a follow-up",
                   weft_frame_title(frame), weft_name_of(frame->context.world, type));
}

static int call_fail(weft_context *context, const char *message, const char *traceback) {
  weft_frame *frame = (weft_frame *)context;
  if (!weft_frame_is_current(frame)) {
    return (int)weft_frame_refuse(frame);
  }
  keep_text(frame, message ? message : "the body failed", traceback);
  context->status = context->status ? context->status : WEFT_ERROR_FAULT;
  return (int)context->status;
}

static const char *call_message(weft_context *context) {
  (void)context;
  return weft_last_error();
}

static bool call_cancelled(weft_context *context) {
  weft_frame *frame = (weft_frame *)context;
  if (!weft_frame_is_current(frame)) {
    (void)weft_frame_refuse(frame);
    return true;
  }
  return (frame->loop && atomic_load_explicit(&frame->loop->failed, memory_order_relaxed)) ||
         (frame->role != WEFT_ROLE_DETACHED && weft_is_stopping(context->world->runtime));
}

static double call_random(weft_context *context) {
  weft_frame *frame = (weft_frame *)context;
  if (!weft_frame_is_current(frame)) {
    (void)weft_frame_refuse(frame);
    return 0;
  }
  return weft_random_next(&weft_frame_unit(frame)->random);
}

const weft_context_calls weft_calls = {.next = weft_call_next,
                                       .fail = call_fail,
                                       .message = call_message,
                                       .cancelled = call_cancelled,
                                       .random = call_random,
                                       .read = weft_call_read,
                                       .write = weft_call_write,
                                       .swap = weft_call_swap,
                                       .get = weft_call_get,
                                       .mut = weft_call_mut,
                                       .has = weft_call_has,
                                       .alive = weft_call_alive,
                                       .parent = weft_call_parent,
                                       .next_child = weft_call_next_child,
                                       .neighbors = weft_call_neighbors,
                                       .spawn = weft_call_spawn,
                                       .destroy = weft_call_destroy,
                                       .set = weft_call_set,
                                       .remove = weft_call_remove,
                                       .set_parent = weft_call_set_parent,
                                       .emit = weft_call_emit,
                                       .events = weft_call_events,
                                       .defer = weft_call_defer,
                                       .plan = weft_call_plan,
                                       .for_each = weft_call_for_each,
                                       .layout = weft_call_layout,
                                       .find = weft_call_find};
