/* Restoring schedules, systems and readers. One that the snapshot does not know starts anew. */
#include "snapshot/restore.h"

#include "base/hash.h"
#include "storage/events.h"

static const weft_saved_schedule *saved_schedule(const weft_restore *restore, size_t index) {
  static const weft_saved_schedule fresh = {0};
  return index < restore->saved->schedules.count ? &restore->saved->schedules.items[index] : &fresh;
}

/* The systems of a program, then its tick hook; NULL after those. */
static weft_system *system_at(const weft_program *program, size_t index) {
  return index < program->systems.count    ? program->systems.items[index]
         : index == program->systems.count ? program->tick_hook
                                           : NULL;
}

/* The search starts at the system's own place, where it mostly ends. */
static const weft_saved_system *find_system(const weft_saved_state *saved, weft_slice systems,
                                            const weft_system *system, size_t place) {
  for (size_t i = 0; i < systems.count; i++) {
    const weft_saved_system *found =
        &saved->systems.items[systems.first + (place + i) % systems.count];
    if (found->ordered == weft_kind_is_ordered(system->desc.kind) &&
        strcmp(weft_saved_text(saved, found->name), system->desc.name) == 0) {
      return found;
    }
  }
  return NULL;
}

uint32_t weft_restore_writer(const weft_restore *restore, uint32_t id) {
  uint32_t probe = 0;
  uint32_t found = id ? weft_index_next(&restore->writers, weft_mix(id), &probe) : 0;
  return found || !id ? found : UINT32_MAX; /* which no system has */
}

static bool prepare_system(weft_restore *restore, weft_system *system,
                           const weft_saved_system *saved) {
  weft_memory *memory = &restore->world->memory;
  weft_system_state *state = &system->state;
  if (!saved) {
    return true;
  }
  size_t recent = saved->recent_dt.count == system->desc.cell_amortize ? saved->recent_dt.count : 0;
  size_t cursors = WEFT_MIN_OF(saved->cursors.count, restore->world->state.types.count);
  if (!WEFT_RESERVE(memory, state->cursors, cursors) ||
      !WEFT_RESERVE(memory, state->visits, saved->visits.count) ||
      !WEFT_EXTEND(memory, state->recent_dt, recent) ||
      !weft_index_reserve(memory, &restore->writers)) {
    return false;
  }
  weft_index_insert(&restore->writers, weft_mix(saved->id), state->id);
  return true;
}

/* The snapshot's cursor for one of the world's events, or NULL. */
static const weft_saved_cursor *find_cursor(const weft_restore *restore, weft_slice cursors,
                                            weft_type type) {
  for (size_t i = 0; i < cursors.count; i++) {
    const weft_saved_cursor *cursor = &restore->saved->cursors.items[cursors.first + i];
    if (restore->matches.items[cursor->type].type == type) {
      return cursor;
    }
  }
  return NULL;
}

/* A cursor that is newer than the snapshot goes. The system's next read, or the next build, makes
 * it again at the oldest event that is kept by then. */
static void commit_cursors(const weft_restore *restore, weft_system *system, weft_slice cursors) {
  weft_system_state *state = &system->state;
  size_t kept = 0;
  for (size_t i = 0; i < state->cursors.count; i++) {
    if (find_cursor(restore, cursors, state->cursors.items[i].type)) {
      state->cursors.items[kept++] = state->cursors.items[i];
    } else {
      weft_release_aligned(&restore->world->memory, state->cursors.items[i].scratch.copy.room.data);
    }
  }
  if (kept < state->cursors.count && system->schedule) {
    system->schedule->program.built = false;
  }
  state->cursors.count = kept;
  for (size_t i = 0; i < cursors.count; i++) {
    const weft_saved_cursor *cursor = &restore->saved->cursors.items[cursors.first + i];
    weft_type type = restore->matches.items[cursor->type].type;
    if (type) {
      weft_cursor_for(system, type)->position = cursor->position; /* it has the room */
    }
  }
}

static void commit_system(const weft_restore *restore, weft_system *system,
                          const weft_saved_system *saved) {
  weft_system_state *state = &system->state;
  const weft_saved_system fresh = {.disabled = state->disabled};
  saved = saved ? saved : &fresh;
  uint64_t *cold_until = &system->timing.warm_up.cold_until;
  *cold_until =
      *cold_until > state->executions ? *cold_until - state->executions + saved->executions : 0;
  system->derived.key = weft_hash_string(restore->saved->seed, system->desc.name);
  state->disabled = saved->disabled;
  state->started = saved->started;
  state->executions = saved->executions;
  if (saved == &fresh && system->desc.skips_missed_events) {
    weft_cursors_skip(system);
  } else {
    commit_cursors(restore, system, saved->cursors);
  }
  state->visits.count = saved->visits.count;
  if (saved->visits.count > 0) {
    memcpy(state->visits.items, restore->saved->visits.items + saved->visits.first,
           saved->visits.count * sizeof *state->visits.items);
  }
  bool same_turns = saved->recent_dt.count == state->recent_dt.count;
  for (size_t i = 0; i < state->recent_dt.count; i++) {
    state->recent_dt.items[i] =
        same_turns ? restore->saved->recent_dt.items[saved->recent_dt.first + i] : 0;
  }
}

static size_t queued_size(const weft_system *follow_up) {
  const weft_layout *layout = follow_up->derived.record;
  return sizeof(weft_queued_call) + weft_align_up(layout ? layout->size : 0, sizeof(uint64_t));
}

/* Finds the call's follow-up, if it still exists, and prints what is dropped. */
static weft_status match_call(weft_restore *restore, const weft_schedule *schedule,
                              const weft_saved_call *call, weft_system **follow_up) {
  const char *name = weft_saved_text(restore->saved, call->follow_up);
  *follow_up = weft_find_system(&schedule->program.follow_ups, name);
  if (!*follow_up) {
    weft_print(&restore->report, "dropped a queued call of follow-up \"%s\"\n", name);
    return WEFT_OK;
  }
  const weft_layout *layout = (*follow_up)->derived.record;
  return layout && call->layout
             ? weft_layout_check_conversion(name, call->layout, layout, &restore->report)
             : WEFT_OK;
}

static weft_status prepare_calls(weft_restore *restore, weft_schedule *schedule, weft_slice calls) {
  size_t size = 0;
  for (size_t i = 0; i < calls.count; i++) {
    weft_system *follow_up;
    WEFT_TRY(
        match_call(restore, schedule, &restore->saved->calls.items[calls.first + i], &follow_up));
    size += follow_up ? queued_size(follow_up) : 0;
  }
  return WEFT_RESERVE(&restore->world->memory, schedule->state.queued_calls, size)
             ? WEFT_OK
             : WEFT_NO_MEMORY();
}

static void commit_calls(weft_restore *restore, weft_schedule *schedule, weft_slice calls) {
  weft_bytes *queue = &schedule->state.queued_calls;
  queue->count = 0;
  for (size_t i = 0; i < calls.count; i++) {
    const weft_saved_call *call = &restore->saved->calls.items[calls.first + i];
    weft_system *follow_up;
    (void)match_call(restore, schedule, call, &follow_up);
    if (!follow_up) {
      continue;
    }
    weft_queued_call *queued = memset(queue->items + queue->count, 0, queued_size(follow_up));
    *queued = (weft_queued_call){follow_up, queued_size(follow_up)};
    queue->count += queued->size;
    if (call->layout && follow_up->derived.record) {
      weft_layout_convert(call->layout, restore->saved->call_values.items + call->value,
                          follow_up->derived.record, queued + 1, NULL, 1);
    }
  }
}

static const char *startup_at(const weft_restore *restore, weft_slice startups, size_t index) {
  return weft_saved_text(restore->saved, restore->saved->startups.items[startups.first + index]);
}

/* How many of the first finished startups the schedule has already, as it mostly has all. */
static size_t common_startups(const weft_restore *restore, const weft_schedule *schedule,
                              weft_slice startups) {
  size_t count = 0;
  while (count < WEFT_MIN_OF(startups.count, schedule->state.finished_startups.count) &&
         strcmp(schedule->state.finished_startups.items[count],
                startup_at(restore, startups, count)) == 0) {
    count++;
  }
  return count;
}

static bool prepare_startups(weft_restore *restore, weft_schedule *schedule, weft_slice startups) {
  weft_memory *memory = &restore->world->memory;
  for (size_t i = common_startups(restore, schedule, startups); i < startups.count; i++) {
    const char *name = WEFT_RESERVE_MORE(memory, restore->startups, 1)
                           ? weft_copy_string(memory, startup_at(restore, startups, i))
                           : NULL;
    if (!name) {
      return false;
    }
    restore->startups.items[restore->startups.count++] = name;
  }
  return WEFT_RESERVE(memory, schedule->state.finished_startups, startups.count);
}

/* `*used` counts the restore's copies of names that earlier schedules took. */
static void commit_startups(weft_restore *restore, weft_schedule *schedule, weft_slice startups,
                            size_t *used) {
  const char **names = schedule->state.finished_startups.items;
  size_t common = common_startups(restore, schedule, startups);
  for (size_t i = common; i < schedule->state.finished_startups.count; i++) {
    weft_release_string(&restore->world->memory, names[i]);
  }
  for (size_t i = common; i < startups.count; i++) {
    names[i] = restore->startups.items[(*used)++];
  }
  schedule->state.finished_startups.count = startups.count;
  schedule->program.has_startups = true;
}

weft_status weft_restore_prepare_schedules(weft_restore *restore) {
  const weft_runtime *runtime = restore->world->runtime;
  weft_index_clear(&restore->writers);
  bool ready = prepare_system(restore, runtime->idle_system, &restore->saved->systems.items[0]);
  for (size_t s = 0; ready && s < runtime->schedules.count; s++) {
    weft_schedule *schedule = runtime->schedules.items[s];
    const weft_saved_schedule *saved = saved_schedule(restore, s);
    WEFT_TRY(prepare_calls(restore, schedule, saved->calls));
    ready = prepare_startups(restore, schedule, saved->startups) &&
            WEFT_RESERVE(&restore->world->memory, schedule->state.sleepers, saved->sleepers.count);
    weft_system *system;
    for (size_t i = 0; ready && (system = system_at(&schedule->program, i)); i++) {
      ready =
          prepare_system(restore, system, find_system(restore->saved, saved->systems, system, i));
    }
  }
  return ready ? WEFT_OK : WEFT_NO_MEMORY();
}

static void commit_schedule(weft_restore *restore, weft_schedule *schedule,
                            const weft_saved_schedule *saved) {
  weft_schedule_state *state = &schedule->state;
  state->tick = saved->tick;
  state->dt = saved->dt;
  state->sleep_clock = schedule->program.dormancy.after > 0 ? saved->sleep_clock : 0;
  state->sleepers.count = saved->sleepers.count;
  if (saved->sleepers.count > 0) {
    memcpy(state->sleepers.items, restore->saved->sleepers.items + saved->sleepers.first,
           saved->sleepers.count * sizeof *state->sleepers.items);
  }
  commit_calls(restore, schedule, saved->calls);
  weft_system *system;
  for (size_t i = 0; (system = system_at(&schedule->program, i)); i++) {
    commit_system(restore, system, find_system(restore->saved, saved->systems, system, i));
  }
  if (restore->world->state.tracking && !restore->saved->tracking) {
    schedule->program.built = false; /* the next build starts tracking again, if it needs that */
  }
  weft_clear_failures(schedule);
}

/* In its own world a reader is known by its serial. In any other, the readers of an event match in
 * the order of their making, and this one has `older` before it. */
static const weft_saved_cursor *find_reader(const weft_restore *restore, const weft_reader *reader,
                                            uint32_t older) {
  for (size_t i = 0; i < restore->saved->readers.count; i++) {
    const weft_saved_cursor *saved = &restore->saved->readers.items[i];
    if (restore->matches.items[saved->type].type == reader->type &&
        (restore->same_world ? saved->serial == reader->serial : older-- == 0)) {
      return saved;
    }
  }
  return NULL;
}

/* A reader that is newer than a snapshot of its world keeps its place, as far as events are left.
 */
static void commit_readers(const weft_restore *restore) {
  const weft_world *world = restore->world;
  for (weft_owned *owned = world->owned; owned; owned = owned->next) {
    const weft_reader *reader = weft_reader_of(owned);
    if (reader) {
      restore->sources.items[reader->type].readers++;
    }
  }
  for (weft_owned *owned = world->owned; owned; owned = owned->next) {
    weft_reader *reader = weft_reader_of(owned);
    if (!reader) {
      continue;
    }
    const weft_declaration_state *queue = &world->state.types.items[reader->type].state;
    const weft_saved_cursor *saved =
        find_reader(restore, reader, --restore->sources.items[reader->type].readers);
    reader->cursor = saved                 ? saved->position
                     : restore->same_world ? WEFT_MIN_OF(reader->cursor, weft_values_end(queue))
                                           : queue->first;
  }
}

void weft_restore_commit_schedules(weft_restore *restore) {
  weft_world *world = restore->world;
  const weft_runtime *runtime = world->runtime;
  size_t used = 0;
  commit_system(restore, runtime->idle_system, &restore->saved->systems.items[0]);
  for (size_t s = 0; s < runtime->schedules.count; s++) {
    const weft_saved_schedule *saved = saved_schedule(restore, s);
    commit_schedule(restore, runtime->schedules.items[s], saved);
    commit_startups(restore, runtime->schedules.items[s], saved->startups, &used);
  }
  restore->startups.count = 0;
  for (size_t s = runtime->schedules.count; s < restore->saved->schedules.count; s++) {
    weft_print(&restore->report, "dropped the state of schedule %zu, which this world lacks\n",
               s + 1);
  }
  commit_readers(restore);
  if (!restore->same_world) {
    /* A schedule that is not built yet must not miss what the owner writes before its first run. */
    weft_refresh_interests(world);
  }
}

void weft_restore_clean_schedules(weft_restore *restore) {
  while (restore->startups.count > 0) {
    weft_release_string(&restore->world->memory,
                        restore->startups.items[--restore->startups.count]);
  }
}
