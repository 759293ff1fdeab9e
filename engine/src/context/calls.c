#include "context/calls.h"

#include "base/hash.h"
#include "dispatch/effects.h"
#include "dispatch/loop.h"
#include "schedule/schedule.h"

const char *weft_frame_title(const weft_frame *frame) {
  return frame->rights ? frame->rights->title : frame->system->derived.rights.title;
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
                         frame->system->derived.rights.title);
}

weft_status weft_frame_require_objects(const weft_frame *frame, weft_type type) {
  const weft_system *system = frame->system;
  bool is_hook = frame->role <= WEFT_ROLE_PREPARE;
  bool on_owner = system->derived.exclusive || system->desc.body_on_owner ||
                  (is_hook && system->derived.on_owner);
  if (frame->context.world->state.types.items[type].kind != WEFT_KIND_OBJECT ||
      (on_owner && !frame->parallel)) {
    return WEFT_OK;
  }
  return WEFT_FAIL(WEFT_ERROR_ACCESS,
                   "%s may run off the owner thread, so it cannot use the object %s; hand the work "
                   "to a follow-up",
                   weft_frame_title(frame), weft_name_of(frame->context.world, type));
}

static int call_fail(weft_context *context, const char *message, const char *traceback) {
  weft_frame *frame = (weft_frame *)context;
  if (!weft_frame_is_current(frame)) {
    return (int)weft_frame_refuse(frame);
  }
  weft_frame_keep_text(frame, message ? message : "the body failed", traceback);
  context->status = context->status ? context->status : WEFT_ERROR_FAULT;
  return (int)context->status;
}

/* NULL for NULL is how weft_context_calls_size learns that the table has a size. */
static const char *call_message(weft_context *context) {
  return context ? weft_last_error() : NULL;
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

static uint64_t *call_stream(weft_context *context) {
  weft_frame *frame = (weft_frame *)context;
  if (!weft_frame_is_current(frame)) {
    (void)weft_frame_refuse(frame);
    return NULL;
  }
  return &weft_frame_unit(frame)->random;
}

static double call_random(weft_context *context) {
  uint64_t *stream = call_stream(context);
  return stream ? weft_random_next(stream) : 0;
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
                                       .find = weft_call_find,
                                       .size = sizeof(weft_context_calls),
                                       .within = weft_call_within,
                                       .more_hits = weft_call_more_hits,
                                       .nearby = weft_call_nearby,
                                       .nearest = weft_call_nearest,
                                       .field = weft_call_field,
                                       .set_string = weft_call_set_string,
                                       .resize_list = weft_call_resize_list,
                                       .assign_field = weft_call_assign_field,
                                       .linked = weft_call_linked,
                                       .target = weft_call_target,
                                       .targets = weft_call_targets,
                                       .sources = weft_call_sources,
                                       .link_get = weft_call_link_get,
                                       .link_mut = weft_call_link_mut,
                                       .link = weft_call_link,
                                       .unlink = weft_call_unlink,
                                       .spawn_prefab = weft_call_spawn_prefab,
                                       .name = weft_call_name,
                                       .lookup = weft_call_lookup,
                                       .enabled = weft_call_enabled,
                                       .set_enabled = weft_call_set_enabled,
                                       .stream = call_stream};
