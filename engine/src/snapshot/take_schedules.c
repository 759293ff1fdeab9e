/* Taking a snapshot of where the schedules, their systems and the readers are. */
#include "snapshot/snapshot.h"
#include "storage/events.h"

static bool add_name(weft_snapshot *snapshot, const char *text, weft_saved_name *name) {
  return weft_saved_add_name(snapshot, text, strlen(text), name);
}

static bool take_system(weft_snapshot *snapshot, const weft_system *system) {
  weft_memory *memory = snapshot->memory;
  weft_saved_state *saved = &snapshot->state;
  const weft_system_state *state = &system->state;
  weft_saved_system to = {.id = state->id,
                          .ordered = weft_kind_is_ordered(system->desc.kind),
                          .disabled = state->disabled,
                          .started = state->started,
                          .executions = state->executions,
                          .cursors = {saved->cursors.count, state->cursors.count},
                          .visits = {saved->visits.count, state->visits.count},
                          .recent_dt = {saved->recent_dt.count, state->recent_dt.count}};
  for (size_t i = 0; i < state->cursors.count; i++) {
    const weft_cursor *cursor = &state->cursors.items[i];
    weft_saved_cursor kept = {.type = cursor->type, .position = cursor->position};
    if (!WEFT_PUSH(memory, saved->cursors, kept)) {
      return false;
    }
  }
  return add_name(snapshot, system->desc.name, &to.name) &&
         WEFT_APPEND(memory, saved->visits, state->visits.items, state->visits.count) &&
         WEFT_APPEND(memory, saved->recent_dt, state->recent_dt.items, state->recent_dt.count) &&
         WEFT_PUSH(memory, saved->systems, to);
}

static bool take_calls(weft_snapshot *snapshot, const weft_bytes *calls) {
  weft_saved_state *saved = &snapshot->state;
  for (size_t offset = 0; offset < calls->count;) {
    const weft_queued_call *call = (const weft_queued_call *)(calls->items + offset);
    weft_saved_call to = {.layout = call->follow_up->derived.record,
                          .value = saved->call_values.count};
    if (!add_name(snapshot, call->follow_up->desc.name, &to.follow_up) ||
        !WEFT_APPEND(snapshot->memory, saved->call_values, call + 1, call->size - sizeof *call) ||
        !WEFT_PUSH(snapshot->memory, saved->calls, to)) {
      return false;
    }
    weft_layout_retain(to.layout);
    offset += call->size;
  }
  return true;
}

static bool take_schedule(weft_snapshot *snapshot, const weft_schedule *schedule) {
  weft_memory *memory = snapshot->memory;
  weft_saved_state *saved = &snapshot->state;
  const weft_schedule_state *state = &schedule->state;
  const weft_program *program = &schedule->program;
  weft_saved_schedule to = {.tick = state->tick,
                            .sleep_clock = state->sleep_clock,
                            .dt = state->dt,
                            .startups = {saved->startups.count, state->finished_startups.count},
                            .calls.first = saved->calls.count,
                            .sleepers = {saved->sleepers.count, state->sleepers.count},
                            .systems.first = saved->systems.count};
  bool taken = take_calls(snapshot, &state->queued_calls) &&
               WEFT_APPEND(memory, saved->sleepers, state->sleepers.items, state->sleepers.count);
  for (size_t i = 0; taken && i < state->finished_startups.count; i++) {
    weft_saved_name name;
    taken = add_name(snapshot, state->finished_startups.items[i], &name) &&
            WEFT_PUSH(memory, saved->startups, name);
  }
  for (size_t i = 0; taken && i < program->systems.count; i++) {
    taken = take_system(snapshot, program->systems.items[i]);
  }
  taken = taken && (!program->tick_hook || take_system(snapshot, program->tick_hook));
  to.calls.count = saved->calls.count - to.calls.first;
  to.systems.count = saved->systems.count - to.systems.first;
  return taken && WEFT_PUSH(memory, saved->schedules, to);
}

/* The world lists them from the newest. */
static bool take_readers(const weft_world *world, weft_snapshot *snapshot) {
  weft_saved_state *saved = &snapshot->state;
  size_t count = 0;
  for (weft_owned *owned = world->owned; owned; owned = owned->next) {
    count += weft_reader_of(owned) != NULL;
  }
  if (!WEFT_RESERVE(snapshot->memory, saved->readers, count)) {
    return false;
  }
  saved->readers.count = count;
  for (weft_owned *owned = world->owned; owned && count > 0; owned = owned->next) {
    const weft_reader *reader = weft_reader_of(owned);
    if (reader) {
      saved->readers.items[--count] =
          (weft_saved_cursor){reader->type, reader->cursor, reader->serial};
    }
  }
  return true;
}

bool weft_take_schedules(weft_world *world, weft_snapshot *snapshot) {
  weft_saved_state *saved = &snapshot->state;
  const weft_runtime *runtime = world->runtime;
  weft_saved_forget_calls(snapshot);
  saved->schedules.count = saved->systems.count = saved->cursors.count = saved->visits.count = 0;
  saved->recent_dt.count = saved->sleepers.count = saved->startups.count = 0;
  bool taken = take_system(snapshot, runtime->idle_system) && take_readers(world, snapshot);
  for (size_t i = 0; taken && i < runtime->schedules.count; i++) {
    taken = take_schedule(snapshot, runtime->schedules.items[i]);
  }
  return taken;
}
