/* The context calls that look at links, names and whether an entity is enabled. All of those are
 * structure, which stands still while bodies run together. Only a link's fields need rights. */
#include "context/calls.h"
#include "storage/relations.h"

static weft_status check_relation(weft_frame *frame, weft_type relation) {
  WEFT_TRY(weft_frame_check_entities(frame));
  return weft_require_kind(frame->context.world, relation, WEFT_KINDS_RELATION);
}

static bool sees_links(weft_context *context, weft_type relation) {
  weft_frame *frame = (weft_frame *)context;
  return weft_frame_answer(frame, check_relation(frame, relation)) == WEFT_OK;
}

bool weft_call_linked(weft_context *context, weft_entity entity, weft_type relation,
                      weft_entity target) {
  return sees_links(context, relation) &&
         weft_entity_linked(context->world, entity, relation, target);
}

weft_entity weft_call_target(weft_context *context, weft_entity entity, weft_type relation) {
  return sees_links(context, relation) ? weft_entity_target(context->world, entity, relation) : 0;
}

uint32_t weft_call_targets(weft_context *context, weft_entity entity, weft_type relation,
                           weft_entity previous, weft_entity *targets, uint32_t capacity) {
  return sees_links(context, relation)
             ? weft_entity_targets(context->world, entity, relation, previous, targets, capacity)
             : 0;
}

uint32_t weft_call_sources(weft_context *context, weft_entity target, weft_type relation,
                           weft_entity previous, weft_entity *sources, uint32_t capacity) {
  return sees_links(context, relation)
             ? weft_entity_sources(context->world, target, relation, previous, sources, capacity)
             : 0;
}

static weft_status check_fields(weft_frame *frame, weft_type relation, unsigned right) {
  WEFT_TRY(weft_frame_check_entities(frame));
  const weft_world *world = frame->context.world;
  WEFT_TRY(weft_require_link_fields(world, relation));
  WEFT_TRY(weft_frame_require_right(frame, relation, right));
  if (frame->parallel && (weft_rights_on(frame->unit_frame->rights, relation) & WEFT_MAY_WRITE)) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s is parallel, so it cannot have %s in its writes; put that in its reads, "
                     "and change a link's fields with a link command",
                     weft_frame_title(frame), weft_name_of(world, relation));
  }
  return WEFT_OK;
}

static void *find_fields(weft_context *context, weft_entity entity, weft_type relation,
                         weft_entity target, unsigned right) {
  weft_frame *frame = (weft_frame *)context;
  return weft_frame_answer(frame, check_fields(frame, relation, right)) == WEFT_OK
             ? weft_find_link_fields(context->world, entity, relation, target)
             : NULL;
}

const void *weft_call_link_get(weft_context *context, weft_entity entity, weft_type relation,
                               weft_entity target) {
  return find_fields(context, entity, relation, target, WEFT_MAY_READ);
}

void *weft_call_link_mut(weft_context *context, weft_entity entity, weft_type relation,
                         weft_entity target) {
  return find_fields(context, entity, relation, target, WEFT_MAY_WRITE);
}

const char *weft_call_name(weft_context *context, weft_entity entity) {
  return weft_sees_entities(context) ? weft_entity_name(context->world, entity) : NULL;
}

weft_entity weft_call_lookup(weft_context *context, const char *name) {
  return weft_sees_entities(context) ? weft_entity_lookup(context->world, name) : 0;
}

bool weft_call_enabled(weft_context *context, weft_entity entity) {
  return weft_sees_entities(context) && weft_entity_enabled(context->world, entity);
}
