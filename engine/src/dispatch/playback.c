/* Playback: handing a system's commands to the interpreter, with real ids in place of
 * provisional ones.
 *
 * Invariants:
 * - Commands are played by unit and then in the order given, whichever thread recorded them.
 * - A provisional id is resolved only for its own unit, and only once its spawn has been played.
 *   Any other stays as it is, and so is never alive.
 * - A unit that starts a for_each has segments before and after those of the items, which are
 *   units too. So there are two lists of spawned entities: the unit's, and the present item's. */
#include "commands/queue.h"
#include "dispatch/effects.h"
#include "dispatch/provisional.h"
#include "schedule/schedule.h"
#include "storage/events.h"

typedef struct player {
  weft_system *system;
  weft_world *world;
  const weft_segment *segment;
  weft_entities *spawned; /* by the segment's unit, so far */
  size_t next_row_ref;
  weft_value *values;
} player;

static weft_entity resolve(const player *p, weft_entity entity) {
  if (WEFT_LIKELY(entity < WEFT_PROVISIONAL)) {
    return entity;
  }
  uint32_t spawn = weft_provisional_spawn(entity, p->segment->tag);
  return spawn < p->spawned->count ? p->spawned->items[spawn] : entity;
}

static void resolve_ref(void *user, weft_ref *ref) {
  weft_entity provisional = weft_provisional_in(*ref);
  if (provisional) {
    *ref = (weft_ref)resolve(user, provisional);
  }
}

static weft_status resolve_value(player *p, const weft_layout *layout, const void *value) {
  if (value && p->spawned->count > 0 && weft_layout_has_refs(layout)) {
    WEFT_TRY(layout->owns_memory ? weft_heap_unshare_refs(p->world, layout, (void *)value)
                                 : WEFT_OK);
    weft_layout_visit_refs(layout, (void *)value, resolve_ref, p);
  }
  return WEFT_OK;
}

static weft_status resolve_row(player *p, const weft_row_ref *ref, uint32_t spawn) {
  weft_world *world = p->world;
  weft_place place;
  if (!weft_find_place(world, ref->entity, ref->type, &place)) {
    return WEFT_OK;
  }
  const weft_layout *layout = world->state.types.items[ref->type].form.layout;
  char *row = weft_place_data(&place, layout->size);
  weft_mark_column(world, place.cluster, place.column_index);
  if (ref->offset == WEFT_IN_LISTS) {
    WEFT_TRY(resolve_value(p, layout, row));
  } else {
    weft_ref *field = (weft_ref *)(row + ref->offset);
    if (weft_provisional_in(*field) != weft_provisional_id(p->segment->tag, spawn)) {
      return WEFT_OK;
    }
    *field = (weft_ref)p->spawned->items[spawn];
  }
  /* A system with a `changed` filter may have seen the provisional id, and must see this too. */
  if (weft_is_watched(world, ref->type)) {
    weft_note_change(world, place.cluster, place.column_index, weft_owner_author(world));
  }
  return WEFT_OK;
}

/* Rows get the id right after its spawn, so that the observers of later commands see it there. */
static WEFT_NOINLINE weft_status resolve_rows(player *p) {
  const weft_system_scratch *scratch = &p->system->scratch;
  uint32_t major = p->segment->order.major;
  uint32_t spawn = (uint32_t)p->spawned->count - 1;
  for (; p->next_row_ref < scratch->row_refs.count; p->next_row_ref++) {
    const weft_row_ref *ref = &scratch->row_refs.items[p->next_row_ref];
    if (ref->major > major || (ref->major == major && ref->spawn > spawn)) {
      break;
    }
    /* One of an earlier unit only looked like an id: that unit made no such spawn. */
    WEFT_TRY(ref->major == major ? resolve_row(p, ref, spawn) : WEFT_OK);
  }
  return WEFT_OK;
}

static weft_status spawn(player *p, weft_command command) {
  if (!WEFT_RESERVE_MORE(&p->world->memory, *p->spawned, 1)) {
    return WEFT_NO_MEMORY();
  }
  weft_entity entity = 0;
  weft_status status = WEFT_LIKELY(command.code == WEFT_COMMAND_SPAWN)
                           ? weft_command_submit(p->world, command, p->values, &entity)
                           : weft_prefab_submit(p->world, (weft_type)command.other, p->values,
                                                command.value_count, &entity);
  p->spawned->items[p->spawned->count++] = entity;
  /* If an observer failed, there is an entity all the same. */
  if (WEFT_UNLIKELY(p->system->scratch.row_refs.count > 0) && entity &&
      !p->segment->order.is_item) {
    weft_status resolved = resolve_rows(p);
    status = status == WEFT_OK ? resolved : status;
  }
  return status;
}

static weft_status queue_follow_up(player *p, weft_command *command) {
  weft_schedule *schedule = p->system->schedule;
  weft_queued_call queued = {schedule->program.follow_ups.items[command->other],
                             sizeof queued + command->size - sizeof *command};
  if (!WEFT_RESERVE_MORE(&schedule->world->memory, schedule->state.queued_calls, queued.size)) {
    return WEFT_NO_MEMORY();
  }
  WEFT_TRY(resolve_value(p, queued.follow_up->derived.record, command + 1));
  char *stored = schedule->state.queued_calls.items + schedule->state.queued_calls.count;
  memcpy(stored, &queued, sizeof queued);
  memcpy(stored + sizeof queued, command + 1, queued.size - sizeof queued);
  schedule->state.queued_calls.count += queued.size;
  return WEFT_OK;
}

/* Where `code` is a constant, this has only the steps of that kind of command. */
WEFT_INLINE weft_status change(player *p, const weft_command *stored, uint16_t code) {
  weft_command command = {0, code, stored->value_count, stored->entity, stored->other};
  command.entity = resolve(p, command.entity);
  if (command.code >= WEFT_COMMAND_SET_PARENT && command.code <= WEFT_COMMAND_UNLINK) {
    command.other = resolve(p, command.other);
  }
  weft_entity unused;
  return weft_command_is_skipped(p->world, command)
             ? WEFT_OK
             : weft_command_submit(p->world, command, p->values, &unused);
}

static weft_status play(player *p, weft_command *command) {
  weft_world *world = p->world;
  weft_command_values(command, p->values);
  for (uint32_t i = 0; p->spawned->count > 0 && i < command->value_count; i++) {
    WEFT_TRY(resolve_value(p, world->state.types.items[p->values[i].type].form.layout,
                           p->values[i].data));
  }
  if (command->code == WEFT_COMMAND_SET) {
    return change(p, command, WEFT_COMMAND_SET);
  }
  if (command->code == WEFT_COMMAND_REMOVE) {
    return change(p, command, WEFT_COMMAND_REMOVE);
  }
  switch (command->code) {
  case WEFT_COMMAND_SPAWN:
  case WEFT_COMMAND_SPAWN_PREFAB:
    return spawn(p, *command);
  case WEFT_COMMAND_FOLLOW_UP:
    return queue_follow_up(p, command);
  case WEFT_COMMAND_RESOLVE_ROW:
    return resolve_row(p,
                       &(weft_row_ref){.entity = command->entity,
                                       .type = (weft_type)command->other,
                                       .offset = WEFT_IN_LISTS},
                       0);
  case WEFT_COMMAND_RESOLVE_EVENT:
    return resolve_value(p, world->state.types.items[command->other].form.layout,
                         weft_event_at(world, (weft_type)command->other, command->entity));
  default:
    return change(p, command, command->code);
  }
}

static weft_status play_segments(weft_system *system) {
  WEFT_ASSERT(weft_is_owner(system->world) && system->world->access.mode == WEFT_MODE_FREE);
  WEFT_TRY(weft_effects_merge(system, WEFT_COMMANDS));
  weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
  player p = {.system = system, .world = system->world, .values = values};
  for (size_t i = 0; i < system->scratch.merged.count; i++) {
    const weft_segment *segment = &system->scratch.merged.items[i];
    if (!p.segment || p.segment->order.major != segment->order.major) {
      system->scratch.spawned[false].count = 0;
    }
    system->scratch.spawned[true].count = 0;
    p.segment = segment;
    p.spawned = &system->scratch.spawned[segment->order.is_item];
    char *bytes = system->scratch.lanes[segment->thread].streams[WEFT_COMMANDS].bytes.items;
    for (size_t offset = segment->begin; offset < segment->end;) {
      weft_command *command = (weft_command *)(bytes + offset);
      WEFT_TRY(play(&p, command));
      offset += command->size;
    }
  }
  return WEFT_OK;
}

weft_status weft_commands_play(weft_system *system) {
  if (!(atomic_load_explicit(&system->scratch.effects, memory_order_relaxed) &
        1 << WEFT_COMMANDS)) {
    return WEFT_OK;
  }
  weft_world *world = system->world;
  uint32_t outer_writer = world->access.writer;
  uint64_t skipped = world->scratch.skipped_commands;
  world->access.writer = system->state.id;
  weft_status status = play_segments(system);
  world->access.writer = outer_writer;
  system->timing.counts.skipped_commands += world->scratch.skipped_commands - skipped;
  world->scratch.skipped_commands =
      skipped; /* an observer's are not also those of the playback around it */
  weft_effects_clear(system, WEFT_COMMANDS);
  return status;
}
