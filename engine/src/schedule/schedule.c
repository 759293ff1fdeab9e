/* A schedule's lifetime, and its switches between runs. */
#include "schedule/schedule.h"

/* Each thread can fail once in a run. The owner can also fail in an observer and in the engine. */
enum { EXTRA_FAILURES = 4 };

weft_status weft_schedule_require_idle(const weft_schedule *schedule, const char *action) {
  return schedule ? weft_require_idle(schedule->world, action)
                  : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "cannot %s: the schedule is NULL", action);
}

weft_status weft_schedule_new(weft_world *world, weft_schedule **schedule) {
  weft_memory *memory = &world->memory;
  weft_runtime *runtime = world->runtime;
  weft_schedule *made = WEFT_RESERVE_MORE(memory, runtime->schedules, 1)
                            ? weft_allocate_zeroed(memory, sizeof *made)
                            : NULL;
  if (!made) {
    return WEFT_NO_MEMORY();
  }
  made->world = world;
  made->is_new = world->access.mode == WEFT_MODE_STAGING;
  weft_mutex_init(&made->lock);
  runtime->schedules.items[runtime->schedules.count++] = made;
  made->timing.busy =
      weft_allocate_zeroed(memory, runtime->thread_count * sizeof *made->timing.busy);
  if (!made->timing.busy ||
      !WEFT_RESERVE(memory, made->fault.failures, runtime->thread_count + EXTRA_FAILURES)) {
    weft_schedule_destroy(made);
    return WEFT_NO_MEMORY();
  }
  *schedule = made;
  return WEFT_OK;
}

weft_status weft_schedule_create(weft_world *world, weft_schedule **schedule) {
  WEFT_TRY(weft_require_idle(world, "create a schedule"));
  return schedule ? weft_schedule_new(world, schedule)
                  : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_schedule_create needs a result");
}

static void unlist(weft_schedule *schedule) {
  weft_runtime *runtime = schedule->world->runtime;
  size_t kept = 0;
  for (size_t i = 0; i < runtime->schedules.count; i++) {
    if (runtime->schedules.items[i] != schedule) {
      runtime->schedules.items[kept++] = runtime->schedules.items[i];
    }
  }
  runtime->schedules.count = kept;
}

void weft_clear_failures(weft_schedule *schedule) {
  for (size_t i = 0; i < schedule->fault.failures.count; i++) {
    weft_arena_release(&schedule->world->memory, &schedule->fault.failures.items[i].strings);
  }
  schedule->fault.failures.count = 0;
  schedule->fault.faulted = schedule->fault.cancelled = false;
}

void weft_schedule_destroy(weft_schedule *schedule) {
  WEFT_ASSERT(schedule->world->runtime->running != schedule);
  weft_world *world = schedule->world;
  weft_memory *memory = &world->memory;
  unlist(schedule);
  weft_program_destroy(world, &schedule->program);
  weft_system_destroy(schedule->sync_hook);
  weft_clear_failures(schedule);
  for (size_t i = 0; i < schedule->state.finished_startups.count; i++) {
    weft_release_string(memory, schedule->state.finished_startups.items[i]);
  }
  for (size_t i = 0; i < schedule->bindings.count; i++) {
    const weft_binding *binding = &schedule->bindings.items[i];
    weft_release_aligned(memory, binding->is_copy ? binding->value : NULL);
  }
  WEFT_RELEASE_ARRAY(memory, schedule->state.finished_startups);
  WEFT_RELEASE_ARRAY(memory, schedule->bindings);
  WEFT_RELEASE_ARRAY(memory, schedule->state.queued_calls);
  WEFT_RELEASE_ARRAY(memory, schedule->scratch.running_calls);
  WEFT_RELEASE_ARRAY(memory, schedule->state.sleepers);
  WEFT_RELEASE_ARRAY(memory, schedule->fault.failures);
  weft_release(memory, schedule->timing.busy,
               world->runtime->thread_count * sizeof *schedule->timing.busy);
  weft_mutex_destroy(&schedule->lock);
  weft_release(memory, schedule, sizeof *schedule);
}

weft_status weft_schedule_close(weft_schedule *schedule) {
  if (!schedule) {
    return WEFT_OK;
  }
  WEFT_TRY(weft_schedule_require_editable(schedule, "close a schedule"));
  if (schedule->replaces) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "a draft is not closed; it ends with its stage");
  }
  if (schedule->held) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "the schedule belongs to a host or another binding; close "
                                       "it through that, as with weft_host_unload");
  }
  weft_world *world = schedule->world;
  weft_schedule_destroy(schedule);
  weft_refresh_interests(world);
  return WEFT_OK;
}

weft_status weft_schedule_hold(weft_schedule *schedule, bool held) {
  if (!schedule) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_schedule_hold needs a schedule");
  }
  WEFT_TRY(weft_require_owner(schedule->world));
  schedule->held = held;
  return WEFT_OK;
}

weft_status weft_schedule_require_editable(const weft_schedule *schedule, const char *action) {
  WEFT_TRY(weft_schedule_require_idle(schedule, action));
  if (schedule->world->access.mode == WEFT_MODE_STAGING && !schedule->is_new) {
    return WEFT_FAIL(
        WEFT_ERROR_STATE,
        "cannot %s that existed before this load, since a failed load could not undo it", action);
  }
  return WEFT_OK;
}

weft_binding *weft_find_binding(const weft_schedule *schedule, weft_type type) {
  for (size_t i = 0; i < schedule->bindings.count; i++) {
    if (schedule->bindings.items[i].type == type) {
      return &schedule->bindings.items[i];
    }
  }
  return NULL;
}

static weft_status check_binding(weft_schedule *schedule, weft_type type) {
  WEFT_TRY(weft_schedule_require_editable(schedule, "bind a context on a schedule"));
  WEFT_TRY(weft_require_kind(schedule->world, type, 1 << WEFT_KIND_CONTEXT));
  WEFT_TRY(weft_schedule_build(schedule));
  for (size_t i = 0; i < schedule->program.order.count; i++) {
    if (schedule->program.order.items[i]->desc.context == type) {
      return WEFT_RESERVE_MORE(&schedule->world->memory, schedule->bindings, 1) ? WEFT_OK
                                                                                : WEFT_NO_MEMORY();
    }
  }
  return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "no system of this schedule asks for the context %s",
                   weft_name_of(schedule->world, type));
}

void weft_put_binding(weft_schedule *schedule, weft_binding binding) {
  weft_binding *kept = weft_find_binding(schedule, binding.type);
  if (!kept) {
    kept = &schedule->bindings.items[schedule->bindings.count++];
  } else if (kept->is_copy) {
    weft_release_aligned(&schedule->world->memory, kept->value);
  }
  *kept = binding;
}

weft_status weft_schedule_bind(weft_schedule *schedule, weft_type context, void *value) {
  WEFT_TRY(check_binding(schedule, context));
  if (!value) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the context %s cannot be bound to NULL",
                     weft_name_of(schedule->world, context));
  }
  weft_put_binding(schedule, (weft_binding){context, value, false});
  return WEFT_OK;
}

weft_status weft_schedule_bind_copy(weft_schedule *schedule, weft_type context, const void *value) {
  WEFT_TRY(check_binding(schedule, context));
  const weft_form *form = weft_declared_form(schedule->world, context);
  void *copy = weft_allocate_values(schedule->world, form->layout, 1);
  if (!copy) {
    return WEFT_NO_MEMORY();
  }
  memcpy(copy, value ? value : form->defaults, form->layout->size);
  weft_put_binding(schedule, (weft_binding){context, copy, true});
  return WEFT_OK;
}

weft_status weft_refuse_unknown_system(const weft_schedule *schedule, const char *name) {
  const weft_systems *systems = &schedule->program.systems;
  weft_suggestion suggestion = {.wanted = name ? name : ""};
  for (size_t i = 0; i < systems->count; i++) {
    weft_suggest(&suggestion, systems->items[i]->desc.name);
  }
  return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the schedule has no system \"%s\"%s", suggestion.wanted,
                   suggestion.text);
}

static void switch_system(weft_system *system, bool on) {
  if (on && system->state.disabled) {
    weft_cursors_skip(system);
  }
  system->state.disabled = !on;
  system->scratch.repeat_version = 0;
}

static bool is_in_exclusive_body(const weft_world *world) {
  return weft_is_owner(world) && world->access.mode == WEFT_MODE_FREE &&
         atomic_load_explicit(&world->runtime->per_thread[0].frame, memory_order_relaxed);
}

weft_status weft_schedule_enable(weft_schedule *schedule, const char *name, bool on) {
  if (!schedule || !is_in_exclusive_body(schedule->world)) {
    bool is_shared = schedule && weft_is_owner(schedule->world) &&
                     schedule->world->access.mode == WEFT_MODE_SHARED;
    WEFT_TRY(is_shared ? WEFT_FAIL(WEFT_ERROR_STATE, "cannot switch a system during a run, except "
                                                     "from an exclusive body")
                       : weft_schedule_require_editable(schedule, "switch a system of a schedule"));
  }
  weft_system *system = name ? weft_find_system(&schedule->program.systems, name) : NULL;
  if (!system) {
    return weft_refuse_unknown_system(schedule, name);
  }
  WEFT_TRY(on ? weft_cursors_provide(system) : WEFT_OK);
  weft_runtime *runtime = schedule->world->runtime;
  if (runtime->running) {
    runtime->has_switches = system->scratch.has_switch = true;
    system->scratch.switches_on = on;
  } else {
    switch_system(system, on);
  }
  return WEFT_OK;
}

void weft_switches_apply(weft_runtime *runtime) {
  for (size_t s = 0; s < runtime->schedules.count; s++) {
    const weft_systems *systems = &runtime->schedules.items[s]->program.systems;
    for (size_t i = 0; i < systems->count; i++) {
      weft_system *system = systems->items[i];
      if (system->scratch.has_switch) {
        system->scratch.has_switch = false;
        switch_system(system, system->scratch.switches_on);
      }
    }
  }
  runtime->has_switches = false;
}

uint64_t weft_schedule_tick(const weft_schedule *schedule) {
  return !schedule ? 0 : schedule->replaces ? schedule->replaces->state.tick : schedule->state.tick;
}

bool weft_startup_has_finished(const weft_schedule *schedule, const char *startup) {
  for (size_t i = 0; i < schedule->state.finished_startups.count; i++) {
    if (strcmp(schedule->state.finished_startups.items[i], startup) == 0) {
      return true;
    }
  }
  return false;
}
