/* The context calls that leave an effect for later. They check all that they can now, so that a
 * mistake is reported from the body that made it. */
#include "commands/queue.h"
#include "context/calls.h"
#include "dispatch/effects.h"
#include "dispatch/provisional.h"
#include "schedule/schedule.h"

WEFT_INLINE weft_status check_command(weft_frame *frame, const weft_value *values, uint32_t count) {
  WEFT_TRY(weft_frame_check(frame));
  if (frame->system->desc.kind == WEFT_SYSTEM_CHUNKED) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s is chunked, so it has no entity commands; hand the work to a follow-up",
                     frame->system->derived.rights.title);
  }
  WEFT_TRY(weft_check_values(frame->context.world, values, count));
  for (uint32_t i = 0; frame->context.world->derived.has_objects && i < count; i++) {
    WEFT_TRY(values[i].data ? weft_frame_require_objects(frame, values[i].type) : WEFT_OK);
  }
  return WEFT_OK;
}

WEFT_INLINE weft_status record(weft_frame *frame, weft_command command, const weft_value *values) {
  weft_bytes *stream = weft_effect_stream(frame, WEFT_COMMANDS);
  return stream ? weft_command_record_few(frame->context.world, stream, command, values)
                : WEFT_NO_MEMORY();
}

static weft_status spawn(weft_frame *frame, weft_command command, const weft_value *values,
                         uint32_t count, weft_entity *entity) {
  WEFT_TRY(check_command(frame, values, count));
  WEFT_TRY(command.code == WEFT_COMMAND_SPAWN
               ? weft_check_distinct(frame->context.world, values, count)
               : weft_check_prefab(frame->context.world, (weft_type)command.other, values, count));
  weft_unit *unit = weft_frame_unit(frame);
  if (unit->spawns == WEFT_MAX_UNIT_SPAWNS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%s spawns past the limit of %d entities in one unit",
                     weft_frame_title(frame), WEFT_MAX_UNIT_SPAWNS);
  }
  /* Hooks and the items of a for_each are units without rows. */
  if (WEFT_UNLIKELY(frame->system->derived.ref_terms) && unit->spawns == 0 &&
      frame->unit_frame->role == WEFT_ROLE_BODY && !weft_effect_stream(frame, WEFT_SPAWNERS)) {
    return WEFT_NO_MEMORY();
  }
  command.value_count = (uint16_t)count;
  WEFT_TRY(record(frame, command, values));
  *entity = weft_provisional_id(unit->tag, unit->spawns++);
  return WEFT_OK;
}

weft_entity weft_call_spawn(weft_context *context, const weft_value *values, uint32_t count) {
  weft_frame *frame = (weft_frame *)context;
  weft_entity entity = 0;
  weft_command command = {.code = WEFT_COMMAND_SPAWN};
  weft_frame_answer(frame, spawn(frame, command, values, count, &entity));
  return entity;
}

weft_entity weft_call_spawn_prefab(weft_context *context, weft_type prefab,
                                   const weft_value *values, uint32_t count) {
  weft_frame *frame = (weft_frame *)context;
  weft_entity entity = 0;
  weft_command command = {.code = WEFT_COMMAND_SPAWN_PREFAB, .other = prefab};
  weft_frame_answer(frame, spawn(frame, command, values, count, &entity));
  return entity;
}

WEFT_INLINE weft_status change(weft_context *context, weft_command command,
                               const weft_value *value) {
  weft_frame *frame = (weft_frame *)context;
  weft_status status = check_command(frame, value, command.value_count);
  if (status == WEFT_OK && command.code == WEFT_COMMAND_REMOVE) {
    status = weft_require_kind(context->world, (weft_type)command.other, WEFT_KINDS_ARCHETYPE);
  }
  return weft_frame_answer(frame, status == WEFT_OK ? record(frame, command, value) : status);
}

weft_status weft_call_destroy(weft_context *context, weft_entity entity) {
  return change(context, (weft_command){.code = WEFT_COMMAND_DESTROY, .entity = entity}, NULL);
}

weft_status weft_call_set(weft_context *context, weft_entity entity, const weft_value *value) {
  weft_command command = {.code = WEFT_COMMAND_SET, .value_count = 1, .entity = entity};
  return change(context, command, value);
}

weft_status weft_call_remove(weft_context *context, weft_entity entity, weft_type type) {
  weft_command command = {.code = WEFT_COMMAND_REMOVE, .entity = entity, .other = type};
  return change(context, command, NULL);
}

weft_status weft_call_set_parent(weft_context *context, weft_entity entity, weft_entity parent) {
  weft_command command = {.code = WEFT_COMMAND_SET_PARENT, .entity = entity, .other = parent};
  return change(context, command, NULL);
}

weft_status weft_call_set_enabled(weft_context *context, weft_entity entity, bool enabled) {
  weft_command command = {.code = WEFT_COMMAND_ENABLE, .entity = entity, .other = enabled};
  return change(context, command, NULL);
}

static weft_status change_link(weft_frame *frame, weft_command_code code, weft_entity entity,
                               const weft_value *value, weft_entity target) {
  WEFT_TRY(check_command(frame, NULL, 0));
  WEFT_TRY(weft_check_link(frame->context.world, value));
  if (code == WEFT_COMMAND_LINK && !target) {
    return WEFT_FAIL(WEFT_ERROR_DEAD, "%s makes a link of %s to 0, which is no entity; use unlink",
                     weft_frame_title(frame), weft_name_of(frame->context.world, value->type));
  }
  weft_command command = {
      .code = (uint16_t)code, .value_count = 1, .entity = entity, .other = target};
  return record(frame, command, value);
}

weft_status weft_call_link(weft_context *context, weft_entity entity, const weft_value *value,
                           weft_entity target) {
  weft_frame *frame = (weft_frame *)context;
  return weft_frame_answer(frame, change_link(frame, WEFT_COMMAND_LINK, entity, value, target));
}

weft_status weft_call_unlink(weft_context *context, weft_entity entity, weft_type relation,
                             weft_entity target) {
  weft_frame *frame = (weft_frame *)context;
  weft_value value = {.type = relation};
  return weft_frame_answer(frame, change_link(frame, WEFT_COMMAND_UNLINK, entity, &value, target));
}

static weft_status emit(weft_frame *frame, weft_type event, const void *data) {
  WEFT_TRY(weft_frame_check(frame));
  weft_world *world = frame->context.world;
  WEFT_TRY(weft_require_kind(world, event, WEFT_KINDS_EVENT));
  WEFT_TRY(weft_frame_require_right(frame, event, WEFT_MAY_WRITE));
  const weft_declaration *type = &world->state.types.items[event];
  weft_emission emission = {
      .type = event,
      .size = (uint32_t)(sizeof emission + weft_align_up(type->derived.size, sizeof(uint64_t)))};
  weft_bytes *stream = weft_effect_stream(frame, WEFT_EVENTS);
  if (!stream || !WEFT_RESERVE_MORE(&world->memory, *stream, emission.size)) {
    return WEFT_NO_MEMORY();
  }
  /* The event is published before its unit's spawns are played, so playback mends it later. */
  if (type->derived.has_refs && weft_frame_unit(frame)->spawns > 0) {
    const weft_lane *lane = &frame->system->scratch.lanes[frame->context.thread_index];
    /* It names no event until that is published, which it never is if the copy below fails. */
    weft_command resolver = {
        .code = WEFT_COMMAND_RESOLVE_EVENT, .entity = UINT64_MAX, .other = event};
    emission.resolver = lane->streams[WEFT_COMMANDS].bytes.count + 1;
    WEFT_TRY(record(frame, resolver, NULL));
  }
  memcpy(stream->items + stream->count, &emission, sizeof emission);
  WEFT_TRY(weft_value_import(world, type, stream->items + stream->count + sizeof emission, NULL,
                             &(weft_value){.data = data ? data : type->form.defaults}));
  stream->count += emission.size;
  return WEFT_OK;
}

weft_status weft_call_emit(weft_context *context, weft_type event, const void *data) {
  return weft_frame_answer((weft_frame *)context, emit((weft_frame *)context, event, data));
}

static weft_status find_follow_up(const weft_frame *frame, const char *name, size_t *index) {
  const weft_schedule *schedule = frame->system->schedule;
  size_t count = schedule ? schedule->program.follow_ups.count : 0;
  for (*index = 0; *index < count; ++*index) {
    if (strcmp(schedule->program.follow_ups.items[*index]->desc.name, name) == 0) {
      return WEFT_OK;
    }
  }
  weft_suggestion suggestion = {.wanted = name};
  for (size_t i = 0; i < count; i++) {
    weft_suggest(&suggestion, schedule->program.follow_ups.items[i]->desc.name);
  }
  return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s defers \"%s\", but %s%s", weft_frame_title(frame), name,
                   schedule ? "its schedule has no follow-up of that name"
                            : "between runs it belongs to no schedule",
                   suggestion.text);
}

static weft_status defer(weft_frame *frame, const char *name, const void *data) {
  WEFT_TRY(weft_frame_check(frame));
  size_t index;
  WEFT_TRY(find_follow_up(frame, name ? name : "", &index));
  const weft_layout *layout =
      frame->system->schedule->program.follow_ups.items[index]->derived.record;
  size_t size = layout ? layout->size : 0;
  weft_bytes *stream = weft_effect_stream(frame, WEFT_COMMANDS);
  weft_command command = {.code = WEFT_COMMAND_FOLLOW_UP, .other = index};
  weft_command *stored =
      stream ? weft_command_append(frame->context.world, stream, command, size) : NULL;
  if (!stored) {
    return WEFT_NO_MEMORY();
  }
  if (data) {
    memcpy(stored + 1, data, size);
  } else {
    memset(stored + 1, 0, size);
  }
  return WEFT_OK;
}

weft_status weft_call_defer(weft_context *context, const char *name, const void *data) {
  return weft_frame_answer((weft_frame *)context, defer((weft_frame *)context, name, data));
}

static weft_status find_layout(weft_frame *frame, const char *name, const weft_layout **layout) {
  WEFT_TRY(weft_frame_check(frame));
  if (!name) {
    *layout = frame->system->derived.record;
    return WEFT_OK;
  }
  size_t index;
  WEFT_TRY(find_follow_up(frame, name, &index));
  *layout = frame->system->schedule->program.follow_ups.items[index]->derived.record;
  return WEFT_OK;
}

const weft_layout *weft_call_layout(weft_context *context, const char *follow_up) {
  const weft_layout *layout = NULL;
  weft_frame_answer((weft_frame *)context, find_layout((weft_frame *)context, follow_up, &layout));
  return layout;
}
