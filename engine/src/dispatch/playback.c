/* Applying a system's commands, and turning its provisional ids into real ones. */
#include "commands/command.h"
#include "dispatch/effects.h"
#include "schedule/schedule.h"
#include "storage/events.h"

typedef struct player {
  weft_system *system;
  const weft_segment *segment;
  weft_value *values;
} player;

/* An id of another unit's stays as it is, and so is never alive. */
static weft_entity resolve(const player *p, weft_entity entity) {
  size_t number = entity & ((1U << WEFT_SPAWN_BITS) - 1);
  bool is_item = p->segment->order.is_item;
  bool is_own =
      entity >> WEFT_SPAWN_BITS == (WEFT_PROVISIONAL >> WEFT_SPAWN_BITS | p->segment->tag);
  return is_own && number < p->system->scratch.spawned[is_item].count
             ? p->system->scratch.spawned[is_item].items[number]
             : entity;
}

static void resolve_ref(void *user, weft_ref *ref) {
  if (*ref >= (double)WEFT_PROVISIONAL && *ref < 2.0 * (double)WEFT_PROVISIONAL) {
    *ref = (double)resolve(user, (weft_entity)*ref);
  }
}

static void resolve_value(player *p, const weft_layout *layout, const void *value) {
  if (value && p->system->scratch.spawned[p->segment->order.is_item].count > 0 &&
      weft_layout_has_refs(layout)) {
    weft_layout_visit_refs(layout, (void *)value, resolve_ref, p);
  }
}

static weft_status spawn(player *p, const weft_command *command) {
  weft_system *system = p->system;
  bool is_item = p->segment->order.is_item;
  if (!WEFT_RESERVE_MORE(&system->world->memory, system->scratch.spawned[is_item], 1)) {
    return WEFT_NO_MEMORY();
  }
  weft_entity *entity =
      &system->scratch.spawned[is_item].items[system->scratch.spawned[is_item].count++];
  return weft_entity_spawn(system->world, p->values, command->value_count, entity);
}

static weft_status queue_follow_up(player *p, weft_command *command) {
  weft_schedule *schedule = p->system->schedule;
  weft_queued_call queued = {schedule->program.follow_ups.items[command->other],
                             sizeof queued + command->size - sizeof *command};
  if (!WEFT_RESERVE_MORE(&schedule->world->memory, schedule->state.queued_calls, queued.size)) {
    return WEFT_NO_MEMORY();
  }
  resolve_value(p, queued.follow_up->derived.record, command + 1);
  char *stored = schedule->state.queued_calls.items + schedule->state.queued_calls.count;
  memcpy(stored, &queued, sizeof queued);
  memcpy(stored + sizeof queued, command + 1, queued.size - sizeof queued);
  schedule->state.queued_calls.count += queued.size;
  return WEFT_OK;
}

static weft_status change(player *p, const weft_command *command) {
  weft_world *world = p->system->world;
  weft_entity entity = resolve(p, command->entity);
  weft_entity parent = command->code == WEFT_COMMAND_SET_PARENT ? resolve(p, command->other) : 0;
  if (!weft_entity_exists(world, entity) || (parent && !weft_entity_exists(world, parent))) {
    p->system->timing.counts.skipped_commands++;
    return WEFT_OK;
  }
  switch (command->code) {
  case WEFT_COMMAND_DESTROY:
    return weft_entity_destroy(world, entity);
  case WEFT_COMMAND_SET:
    return weft_entity_set(world, entity, p->values);
  case WEFT_COMMAND_REMOVE:
    return weft_entity_remove(world, entity, (weft_type)command->other);
  default:
    return weft_entity_set_parent(world, entity, parent);
  }
}

static weft_status play(player *p, weft_command *command) {
  weft_world *world = p->system->world;
  weft_command_values(command, p->values);
  for (uint32_t i = 0; i < command->value_count; i++) {
    resolve_value(p, world->state.types.items[p->values[i].type].form.layout, p->values[i].data);
  }
  switch (command->code) {
  case WEFT_COMMAND_SPAWN:
    return spawn(p, command);
  case WEFT_COMMAND_FOLLOW_UP:
    return queue_follow_up(p, command);
  case WEFT_COMMAND_RESOLVE_EVENT:
    resolve_value(p, world->state.types.items[command->other].form.layout,
                  weft_event_at(world, (weft_type)command->other, command->entity));
    return WEFT_OK;
  default:
    return change(p, command);
  }
}

static weft_status play_segments(weft_system *system) {
  WEFT_TRY(weft_effects_merge(system, WEFT_COMMANDS));
  weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
  player p = {system, NULL, values};
  for (size_t i = 0; i < system->scratch.merged.count; i++) {
    const weft_segment *segment = &system->scratch.merged.items[i];
    if (!p.segment || p.segment->order.major != segment->order.major) {
      system->scratch.spawned[false].count = 0;
    }
    system->scratch.spawned[true].count = 0;
    p.segment = segment;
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
  weft_effects_clear(system, WEFT_COMMANDS);
  return status;
}
