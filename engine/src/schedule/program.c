/* Declaring what a schedule runs, and building it. */
#include "schedule/schedule.h"

#include <stdio.h>

static bool is_staging(const weft_schedule *schedule) {
  return schedule->world->access.mode == WEFT_MODE_STAGING;
}

weft_system *weft_find_system(const weft_systems *systems, const char *name) {
  for (size_t i = 0; i < systems->count; i++) {
    if (strcmp(systems->items[i]->desc.name, name) == 0) {
      return systems->items[i];
    }
  }
  return NULL;
}

/* The list has room. */
static void insert(weft_systems *list, weft_system *system) {
  size_t at = list->count++;
  for (; system->staged && at > 0 && !list->items[at - 1]->staged; at--) {
    list->items[at] = list->items[at - 1];
  }
  list->items[at] = system;
}

weft_status weft_program_add(weft_schedule *schedule, const weft_system_desc *desc, bool staged) {
  weft_program *program = &schedule->program;
  weft_memory *memory = &schedule->world->memory;
  bool is_observer = weft_kind_is_observer(desc->kind);
  weft_systems *kin = is_observer                           ? &program->observers
                      : desc->kind == WEFT_SYSTEM_FOLLOW_UP ? &program->follow_ups
                                                            : NULL;
  if (!WEFT_RESERVE_MORE(memory, program->systems, 1) ||
      (kin && !WEFT_RESERVE_MORE(memory, *kin, 1))) {
    return WEFT_NO_MEMORY();
  }
  weft_system *system;
  WEFT_TRY(weft_system_create(schedule->world, schedule, desc, &system));
  weft_status status = is_observer ? weft_system_build(system) : WEFT_OK;
  if (status != WEFT_OK) {
    weft_system_destroy(system);
    return status;
  }
  system->staged = staged;
  insert(&program->systems, system);
  if (kin) {
    insert(kin, system);
  }
  program->built = false;
  if (is_observer) {
    weft_refresh_interests(schedule->world);
  }
  return WEFT_OK;
}

static bool lacks_names(weft_names names) {
  bool lacks = names.count > 0 && !names.items;
  for (uint32_t i = 0; !lacks && i < names.count; i++) {
    lacks = !names.items[i];
  }
  return lacks;
}

#define LACKS_ITEMS(list) ((list).count > 0 && !(list).items)

static weft_status check_desc(const weft_schedule *schedule, const weft_system_desc *desc) {
  if (!desc || (unsigned)desc->kind > WEFT_SYSTEM_ON_REMOVE) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_schedule_add needs a descriptor with a known kind");
  }
  WEFT_TRY(WEFT_CHECK_RESERVED_AFTER(desc, batch_size, "weft_system_desc"));
  WEFT_TRY(!desc->name && weft_kind_is_observer(desc->kind)
               ? weft_require_kind(schedule->world, desc->observed, WEFT_KINDS_ARCHETYPE)
               : weft_check_name(desc->name, "system"));
  if (lacks_names(desc->after) || lacks_names(desc->before) || LACKS_ITEMS(desc->reads) ||
      LACKS_ITEMS(desc->writes) || LACKS_ITEMS(desc->changed) || LACKS_ITEMS(desc->query) ||
      LACKS_ITEMS(desc->reduce)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a list of system \"%s\" is NULL, or holds a NULL name",
                     desc->name ? desc->name : "");
  }
  if (schedule->program.systems.count == WEFT_MAX_SYSTEMS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the schedule is at the limit of %d systems",
                     WEFT_MAX_SYSTEMS);
  }
  return WEFT_OK;
}

/* "on add Health", and "on add Health #2" for the next. */
static void name_observer(const weft_schedule *schedule, const weft_system_desc *desc, char *name,
                          size_t size) {
  static const char *const verbs[] = {"add", "set", "remove"};
  int length = snprintf(name, size, "on %s %s", verbs[desc->kind - WEFT_SYSTEM_ON_ADD],
                        weft_name_of(schedule->world, desc->observed));
  for (unsigned number = 2; weft_find_system(&schedule->program.observers, name); number++) {
    (void)snprintf(name + length, size - (size_t)length, " #%u", number);
  }
}

weft_status weft_schedule_add(weft_schedule *schedule, const weft_system_desc *desc) {
  WEFT_TRY(weft_schedule_require_editable(schedule, "add a system to a schedule"));
  WEFT_TRY(check_desc(schedule, desc));
  weft_system_desc named = *desc;
  char name[WEFT_MAX_NAME_LENGTH + 32];
  if (!named.name) {
    name_observer(schedule, desc, name, sizeof name);
    named.name = name;
  }
  return weft_program_add(schedule, &named, is_staging(schedule));
}

static void take_out(weft_systems *list, const weft_system *system) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    list->items[kept] = list->items[i];
    kept += list->items[i] != system;
  }
  list->count = kept;
}

static void drop_calls_of(weft_bytes *calls, const weft_system *follow_up) {
  size_t kept = 0;
  for (size_t offset = 0; offset < calls->count;) {
    weft_queued_call call = *(weft_queued_call *)(calls->items + offset);
    if (call.follow_up != follow_up) {
      memmove(calls->items + kept, calls->items + offset, call.size);
      kept += call.size;
    }
    offset += call.size;
  }
  calls->count = kept;
}

weft_status weft_find_own_system(const weft_schedule *schedule, const char *name,
                                 weft_system **found) {
  const weft_program *program = &schedule->program;
  weft_system *system = NULL;
  for (size_t i = 0; name && i < program->systems.count; i++) {
    if (strcmp(program->systems.items[i]->desc.name, name) == 0) {
      system = program->systems.items[i];
    }
  }
  if (!system) {
    return weft_refuse_unknown_system(schedule, name);
  }
  if (system->staged && !is_staging(schedule)) {
    return WEFT_FAIL(WEFT_ERROR_STATE,
                     "%s came from a script; take it out there and reload, or switch it off",
                     system->derived.rights.title);
  }
  *found = system;
  return WEFT_OK;
}

weft_status weft_schedule_remove(weft_schedule *schedule, const char *name) {
  WEFT_TRY(weft_schedule_require_editable(schedule, "remove a system from a schedule"));
  weft_program *program = &schedule->program;
  weft_system *system = NULL;
  WEFT_TRY(weft_find_own_system(schedule, name, &system));
  take_out(&program->systems, system);
  take_out(&program->observers, system);
  take_out(&program->follow_ups, system);
  drop_calls_of(&schedule->state.queued_calls, system);
  program->order.count = program->steps.count = program->edges.count = 0;
  program->built = false;
  weft_system_destroy(system);
  weft_refresh_interests(schedule->world);
  return WEFT_OK;
}

static void release_phases(weft_memory *memory, weft_program *program) {
  weft_arena_release(memory, &program->phase_names);
  program->phases = (weft_names){0};
}

weft_status weft_program_set_phases(weft_schedule *schedule, weft_names phases, bool staged) {
  weft_memory *memory = &schedule->world->memory;
  weft_arena arena = {0};
  const char **names = weft_arena_copy(memory, &arena, NULL, phases.count * sizeof *names);
  for (uint32_t i = 0; names && i < phases.count; i++) {
    names[i] = weft_arena_string(memory, &arena, phases.items[i]);
  }
  if (arena.failed) {
    weft_arena_release(memory, &arena);
    return WEFT_NO_MEMORY();
  }
  weft_program *program = &schedule->program;
  release_phases(memory, program);
  program->phases = (weft_names){names, phases.count};
  program->phase_names = arena;
  program->phases_staged = staged;
  program->built = false;
  return WEFT_OK;
}

weft_status weft_schedule_phases(weft_schedule *schedule, const char *const *names,
                                 uint32_t count) {
  WEFT_TRY(weft_schedule_require_editable(schedule, "name the phases of a schedule"));
  if (count > WEFT_MAX_PHASES) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%u phases are past the limit of %d", count,
                     WEFT_MAX_PHASES);
  }
  if (!names || count == 0) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a schedule needs at least one phase");
  }
  for (uint32_t i = 0; i < count; i++) {
    WEFT_TRY(weft_check_name(names[i], "phase"));
    for (uint32_t earlier = 0; earlier < i; earlier++) {
      if (strcmp(names[earlier], names[i]) == 0) {
        return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the phase \"%s\" is a duplicate", names[i]);
      }
    }
  }
  return weft_program_set_phases(schedule, (weft_names){names, count}, is_staging(schedule));
}

weft_status weft_schedule_dormancy(weft_schedule *schedule, uint32_t after, uint32_t heartbeat) {
  WEFT_TRY(weft_schedule_require_editable(schedule, "set the dormancy of a schedule"));
  if (after == 0) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "dormancy needs an after of at least 1 tick");
  }
  schedule->program.dormancy = (weft_dormancy){after, heartbeat, is_staging(schedule)};
  schedule->program.built = false;
  return WEFT_OK;
}

static weft_status replace_hook(weft_schedule *schedule, weft_system **place, weft_body_fn hook,
                                void *user, bool staged) {
  weft_system *system = NULL;
  if (hook) {
    weft_system_desc desc = {
        .name = "tick start", .kind = WEFT_SYSTEM_CALLBACK, .body = hook, .user = user};
    WEFT_TRY(weft_system_create(schedule->world, schedule, &desc, &system));
    system->staged = staged;
  }
  weft_system_destroy(*place);
  *place = system;
  return WEFT_OK;
}

weft_status weft_program_set_hook(weft_schedule *schedule, weft_body_fn hook, void *user,
                                  bool staged) {
  return replace_hook(schedule, &schedule->program.tick_hook, hook, user, staged);
}

weft_status weft_schedule_on_sync(weft_schedule *schedule, weft_body_fn hook, void *user) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "set the sync hook of a schedule"));
  schedule = schedule->replaces ? schedule->replaces : schedule;
  return replace_hook(schedule, &schedule->sync_hook, hook, user, false);
}

weft_status weft_schedule_on_tick(weft_schedule *schedule, weft_body_fn hook, void *user) {
  WEFT_TRY(weft_schedule_require_editable(schedule, "set the tick hook of a schedule"));
  return weft_program_set_hook(schedule, hook, user, is_staging(schedule));
}

/* Each thread gets its log now, since a worker may first take part long into a steady state. */
static weft_status start_tracking(weft_world *world) {
  enum { FIRST_LOG_BYTES = 32 << 10 };
  for (uint32_t thread = 0; thread < world->runtime->thread_count; thread++) {
    if (!WEFT_RESERVE(&world->memory, world->runtime->per_thread[thread].watches,
                      FIRST_LOG_BYTES)) {
      return WEFT_NO_MEMORY();
    }
  }
  return weft_tracking_start(world);
}

weft_status weft_schedule_build(weft_schedule *schedule) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "build a schedule"));
  weft_world *world = schedule->world;
  weft_program *program = &schedule->program;
  if (weft_schedule_is_built(schedule)) {
    return WEFT_OK;
  }
  program->built = program->has_contexts = false;
  bool needs_tracking = program->dormancy.after > 0;
  for (size_t i = 0; i < program->systems.count; i++) {
    weft_system *system = program->systems.items[i];
    WEFT_TRY(weft_system_build(system));
    needs_tracking |= system->desc.changed.count > 0;
    program->has_contexts |= system->desc.context != 0;
  }
  WEFT_TRY(weft_program_order(schedule));
  WEFT_TRY(weft_program_link(schedule));
  WEFT_TRY(needs_tracking ? start_tracking(world) : WEFT_OK);
  program->grid = *weft_declared_grid(world);
  program->layout_version = world->derived.layout_version;
  program->built = program->has_startups = schedule->was_built = true;
  weft_refresh_interests(world);
  return WEFT_OK;
}

void weft_program_destroy(weft_world *world, weft_program *program) {
  weft_memory *memory = &world->memory;
  for (size_t i = 0; i < program->systems.count; i++) {
    weft_system_destroy(program->systems.items[i]);
  }
  weft_system_destroy(program->tick_hook);
  release_phases(memory, program);
  WEFT_RELEASE_ARRAY(memory, program->systems);
  WEFT_RELEASE_ARRAY(memory, program->observers);
  WEFT_RELEASE_ARRAY(memory, program->follow_ups);
  WEFT_RELEASE_ARRAY(memory, program->order);
  WEFT_RELEASE_ARRAY(memory, program->steps);
  WEFT_RELEASE_ARRAY(memory, program->edges);
}
