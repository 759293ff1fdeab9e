/* Staging and its commit: the core's half of a load or reload.
 *
 * Invariants:
 * - Until the commit, the running schedules and the world's data are as they were. New forms
 *   wait in their declarations, and new systems in a draft.
 * - All that can fail happens in `prepare`, on drafts and copies. From the first swap on,
 *   nothing may fail.
 * - What is made in a stage is newer than all else of its kind, so an abort finds it at the end
 *   of the types and at the start of the owned handles. */
#include "dispatch/execute.h"
#include "dispatch/sharing.h"
#include "report/report.h"
#include "world/migrate.h"

static weft_status require_staging(const weft_world *world, const char *action) {
  WEFT_TRY(weft_require_idle(world, action));
  return world->access.mode == WEFT_MODE_STAGING
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_STATE, "cannot %s, since none has begun", action);
}

weft_status weft_stage_begin(weft_world *world) {
  WEFT_TRY(weft_require_idle(world, "load or reload"));
  if (world->access.mode == WEFT_MODE_STAGING) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "cannot load or reload while another load is under way");
  }
  world->access.mode = WEFT_MODE_STAGING;
  world->staging.number++;
  world->staging.layout_version = world->derived.layout_version;
  world->staging.first_type = world->state.types.count;
  return WEFT_OK;
}

static weft_schedule *draft_of(const weft_schedule *schedule) {
  const weft_runtime *runtime = schedule->world->runtime;
  for (size_t i = 0; i < runtime->schedules.count; i++) {
    if (runtime->schedules.items[i]->replaces == schedule) {
      return runtime->schedules.items[i];
    }
  }
  return NULL;
}

/* Gives the draft what the host added to the schedule outside staging, which a reload must not
 * lose. */
static weft_status carry_host_parts(weft_schedule *draft, const weft_program *old) {
  for (size_t i = 0; i < old->systems.count; i++) {
    const weft_system *system = old->systems.items[i];
    WEFT_TRY(system->staged ? WEFT_OK : weft_program_add(draft, &system->desc, false));
  }
  if (!old->dormancy.staged) {
    draft->program.dormancy = old->dormancy;
  }
  const weft_system *hook = old->tick_hook;
  WEFT_TRY(hook && !hook->staged
               ? weft_program_set_hook(draft, hook->desc.body, hook->desc.user, false)
               : WEFT_OK);
  return old->phases_staged ? WEFT_OK : weft_program_set_phases(draft, old->phases, false);
}

weft_status weft_stage_replace(weft_schedule *schedule, weft_schedule **draft) {
  if (!schedule || !draft) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_stage_replace needs a schedule and a result");
  }
  WEFT_TRY(require_staging(schedule->world, "add a draft to the stage"));
  if (schedule->is_new || draft_of(schedule)) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "the schedule is new in this stage, or already has a draft");
  }
  weft_schedule *made;
  WEFT_TRY(weft_schedule_new(schedule->world, &made));
  made->replaces = schedule;
  weft_status status = carry_host_parts(made, &schedule->program);
  if (status == WEFT_OK) {
    *draft = made;
  } else {
    weft_schedule_destroy(made);
  }
  return status;
}

typedef struct dependent {
  const weft_system *system;
  const char *why;
} dependent;

static weft_status refuse_change(void *user, weft_type type, unsigned rights) {
  (void)rights;
  const dependent *who = user;
  const weft_world *world = who->system->world;
  if (weft_is_kind(world, type, WEFT_KINDS_ALL) && weft_layout_will_change(world, type)) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT, "the layout of %s cannot change: %s depends on it, and %s",
                     weft_name_of(world, type), who->system->derived.rights.title, who->why);
  }
  return WEFT_OK;
}

static weft_status check_dependent(const weft_system *system, const char *why) {
  dependent who = {system, why};
  WEFT_TRY(refuse_change(&who, system->desc.observed, 0));
  return weft_system_each_access(system, refuse_change, &who);
}

/* Compiled code that runs on after the reload still has the old layouts. */
static weft_status check_native(const weft_system *system, const weft_program *old) {
  for (size_t i = 0; !system->desc.traits.follows_layouts && i < old->systems.count; i++) {
    const weft_system *former = old->systems.items[i];
    if (former->desc.body != system->desc.body) {
      continue;
    }
    if (strcmp(former->desc.name, system->desc.name) == 0 &&
        !weft_layout_equal(former->derived.record, system->derived.record)) {
      return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                       "the record of %s cannot change, since its body is native",
                       system->derived.rights.title);
    }
    WEFT_TRY(check_dependent(system, "its body is native"));
  }
  return WEFT_OK;
}

static weft_status check_schedule(weft_schedule *schedule) {
  weft_world *world = schedule->world;
  const weft_systems *systems = &schedule->program.systems;
  bool stays = !schedule->is_new && !draft_of(schedule);
  for (size_t i = 0; i < systems->count; i++) {
    WEFT_TRY(stays ? check_dependent(systems->items[i], "its schedule is not reloaded") : WEFT_OK);
    WEFT_TRY(schedule->replaces ? check_native(systems->items[i], &schedule->replaces->program)
                                : WEFT_OK);
  }
  for (size_t i = 0; !schedule->is_new && i < schedule->bindings.count; i++) {
    const weft_binding *binding = &schedule->bindings.items[i];
    if ((stays || !binding->is_copy) && weft_layout_will_change(world, binding->type)) {
      return WEFT_FAIL(WEFT_ERROR_LAYOUT, "the layout of %s cannot change: it is bound %s",
                       weft_name_of(world, binding->type),
                       stays ? "on a schedule that is not reloaded" : "to a struct of the host's");
    }
  }
  /* Building now finds the errors that would otherwise break the next run: in a draft, and in a
   * schedule that stays but no longer suits a new grid. One that was never built may still be
   * incomplete. */
  bool must_build =
      schedule->replaces ? schedule->replaces->was_built : stays && schedule->program.built;
  return must_build ? weft_schedule_build(schedule) : WEFT_OK;
}

/* What was bound survives, over what the draft binds. */
static weft_status carry_bindings(weft_schedule *draft) {
  weft_world *world = draft->world;
  for (size_t i = 0; i < draft->replaces->bindings.count; i++) {
    weft_binding binding = draft->replaces->bindings.items[i];
    const weft_form *form = weft_declared_form(world, binding.type);
    const void *old = binding.value;
    if (!WEFT_RESERVE_MORE(&world->memory, draft->bindings, 1) ||
        (binding.is_copy && !(binding.value = weft_allocate_values(world, form->layout, 1)))) {
      return WEFT_NO_MEMORY();
    }
    if (binding.is_copy) {
      weft_layout_convert(world->state.types.items[binding.type].form.layout, old, form->layout,
                          binding.value, form->defaults, 1);
    }
    weft_put_binding(draft, binding);
  }
  for (size_t i = 0; draft->replaces->state.tick > 0 && i < draft->program.systems.count; i++) {
    const weft_system *system = draft->program.systems.items[i];
    if (system->desc.context && !weft_find_binding(draft, system->desc.context)) {
      return WEFT_FAIL(WEFT_ERROR_BUILD, "%s needs the context %s, which is not bound",
                       system->derived.rights.title, weft_name_of(world, system->desc.context));
    }
  }
  return WEFT_OK;
}

static weft_status carry_queued_calls(weft_schedule *draft, weft_printer *report) {
  const weft_bytes *old = &draft->replaces->state.queued_calls;
  draft->state.queued_calls.count = 0;
  for (size_t offset = 0; offset < old->count;) {
    const weft_queued_call *queued = (const weft_queued_call *)(old->items + offset);
    const weft_system *former = queued->follow_up;
    weft_system *follow_up = weft_find_system(&draft->program.follow_ups, former->desc.name);
    offset += queued->size;
    if (!follow_up) {
      weft_print(report, "dropped a queued call of %s\n", former->derived.rights.title);
      continue;
    }
    const weft_layout *layout = follow_up->derived.record;
    size_t size = sizeof *queued + weft_align_up(layout ? layout->size : 0, sizeof(uint64_t));
    if (!WEFT_EXTEND(&draft->world->memory, draft->state.queued_calls,
                     draft->state.queued_calls.count + size)) {
      return WEFT_NO_MEMORY();
    }
    weft_queued_call *carried = (weft_queued_call *)(draft->state.queued_calls.items +
                                                     draft->state.queued_calls.count - size);
    *carried = (weft_queued_call){follow_up, size};
    if (layout && former->derived.record) {
      WEFT_TRY(
          weft_layout_check_conversion(former->desc.name, former->derived.record, layout, report));
      weft_layout_convert(former->derived.record, queued + 1, layout, carried + 1, NULL, 1);
    }
  }
  return WEFT_OK;
}

#define SWAP(a, b)                                                                                 \
  do {                                                                                             \
    char kept[sizeof(a)];                                                                          \
    memcpy(kept, &(a), sizeof kept);                                                               \
    (a) = (b);                                                                                     \
    memcpy(&(b), kept, sizeof kept);                                                               \
  } while (0)

/* Takes over the state and timing of the system of the same name. It cannot fail, since
 * reserve_state has given the new system a cursor for each of the former's. */
static void inherit(weft_system *system, weft_system *former) {
  weft_system_state *now = &system->state;
  weft_system_state *then = &former->state;
  now->id = then->id;
  now->disabled |= then->disabled;
  now->executions = then->executions;
  system->timing.unit_cost = former->timing.unit_cost;
  system->timing.heavy_runs = former->timing.heavy_runs;
  weft_warm_up_start(system);
  system->timing.counts = former->timing.counts;
  system->timing.counts.entities = weft_system_entities(former);
  SWAP(now->visits, then->visits);
  if (system->desc.cell_amortize == former->desc.cell_amortize &&
      now->recent_dt.count == then->recent_dt.count) {
    SWAP(now->recent_dt, then->recent_dt);
  }
  for (size_t i = 0; i < then->cursors.count; i++) {
    for (size_t c = 0; c < now->cursors.count; c++) {
      if (now->cursors.items[c].type == then->cursors.items[i].type) {
        now->cursors.items[c].position = then->cursors.items[i].position;
      }
    }
  }
  /* A startup of the host's is not new code, so one that failed is not tried again. */
  system->state.started = former->state.started && !system->staged;
}

static weft_system *former_of(const weft_system *system) {
  const weft_systems *old = &system->schedule->replaces->program.systems;
  weft_system *former = weft_find_system(old, system->desc.name);
  return former &&
                 weft_kind_is_ordered(former->desc.kind) == weft_kind_is_ordered(system->desc.kind)
             ? former
             : NULL;
}

/* Makes the room that `inherit` needs. */
static weft_status reserve_state(weft_system *system, const weft_system *former) {
  for (size_t i = 0; former && i < former->state.cursors.count; i++) {
    WEFT_TRY(weft_cursor_for(system, former->state.cursors.items[i].type) ? WEFT_OK
                                                                          : WEFT_NO_MEMORY());
  }
  return WEFT_EXTEND(&system->world->memory, system->state.recent_dt,
                     WEFT_MIN_OF((size_t)system->desc.cell_amortize, (size_t)WEFT_MAX_AMORTIZE))
             ? WEFT_OK
             : WEFT_NO_MEMORY();
}

/* `system` is the last of the list, if it is there at all. */
static void trade_places(weft_systems *list, weft_system *system, weft_system *former) {
  for (size_t i = 0; i + 1 < list->count; i++) {
    if (list->items[i] == former) {
      list->items[i] = system;
      list->items[list->count - 1] = former;
    }
  }
}

static void pass_calls_on(weft_bytes *calls, weft_system *system, const weft_system *former) {
  for (size_t offset = 0; offset < calls->count;) {
    weft_queued_call *call = (weft_queued_call *)(calls->items + offset);
    call->follow_up = call->follow_up == former ? system : call->follow_up;
    offset += call->size;
  }
}

/* A reload of one system. Both have the name for a moment, and whichever is then last goes. */
weft_status weft_schedule_replace(weft_schedule *schedule, const weft_system_desc *desc) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "replace a system"));
  if (schedule->world->access.mode == WEFT_MODE_STAGING) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "cannot replace a system while a load is under way");
  }
  weft_system *former = NULL;
  WEFT_TRY(weft_find_own_system(schedule, desc ? desc->name : NULL, &former));
  if (!desc || desc->kind != former->desc.kind) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s is of another kind; remove it, and add the new one",
                     former->derived.rights.title);
  }
  WEFT_TRY(weft_schedule_add(schedule, desc));
  weft_program *program = &schedule->program;
  weft_system *system = program->systems.items[program->systems.count - 1];
  weft_status status = weft_system_build(system);
  status = status == WEFT_OK ? reserve_state(system, former) : status;
  if (status == WEFT_OK) {
    inherit(system, former);
    trade_places(&program->systems, system, former);
    trade_places(&program->observers, system, former);
    trade_places(&program->follow_ups, system, former);
    if (weft_layout_equal(system->derived.record, former->derived.record)) {
      pass_calls_on(&schedule->state.queued_calls, system, former);
    }
  }
  (void)weft_schedule_remove(schedule, system->desc.name);
  return status;
}

static weft_status prepare_draft(weft_schedule *draft, weft_printer *report) {
  for (size_t i = 0; i < draft->program.systems.count; i++) {
    weft_system *system = draft->program.systems.items[i];
    WEFT_TRY(reserve_state(system, former_of(system)));
  }
  WEFT_TRY(carry_bindings(draft));
  return carry_queued_calls(draft, report);
}

static void swap_in(weft_schedule *draft) {
  WEFT_ASSERT(draft->replaces && !draft->replaces->replaces);
  weft_schedule *schedule = draft->replaces;
  weft_program *program = &draft->program;
  for (size_t i = 0; i < program->systems.count; i++) {
    weft_system *system = program->systems.items[i];
    weft_system *former = former_of(system);
    if (former) {
      inherit(system, former);
    }
    system->schedule = schedule;
  }
  if (program->tick_hook) {
    program->tick_hook->schedule = schedule;
  }
  if (program->dormancy.after == 0) {
    schedule->state.sleep_clock =
        0; /* changes go unseen from now on, so a later dormancy starts anew */
  }
  SWAP(schedule->program, draft->program);
  SWAP(schedule->state.queued_calls, draft->state.queued_calls);
  SWAP(schedule->bindings, draft->bindings);
  weft_schedule_destroy(draft);
}

static weft_status prepare(weft_world *world, weft_migration *migration) {
  const weft_runtime *runtime = world->runtime;
  weft_printer silence = {0};
  WEFT_TRY(weft_migration_check(world, &silence));
  for (size_t i = 0; i < runtime->schedules.count; i++) {
    WEFT_TRY(check_schedule(runtime->schedules.items[i]));
  }
  for (size_t i = 0; i < runtime->schedules.count; i++) {
    weft_schedule *schedule = runtime->schedules.items[i];
    WEFT_TRY(schedule->replaces ? prepare_draft(schedule, &silence) : WEFT_OK);
  }
  return weft_migration_prepare(world, migration);
}

weft_status weft_stage_commit(weft_world *world, weft_write_fn report, void *user) {
  WEFT_TRY(require_staging(world, "commit a stage"));
  weft_runtime *runtime = world->runtime;
  weft_migration migration = {0};
  weft_status status = prepare(world, &migration);
  if (status == WEFT_OK) {
    /* The two calls that report what is dropped were silent in `prepare`, where the commit could
     * still fail. They run again here, and cannot fail: they passed there, and have their memory.
     */
    weft_printer printer = {report, user, false};
    (void)weft_migration_check(world, &printer);
    for (size_t i = runtime->schedules.count; i-- > 0;) {
      weft_schedule *schedule = runtime->schedules.items[i];
      schedule->is_new = false;
      if (schedule->replaces) {
        (void)carry_queued_calls(schedule, &printer);
        swap_in(schedule);
      }
    }
    weft_migration_apply(world, &migration);
    weft_refresh_interests(world);
  }
  weft_migration_destroy(world, &migration);
  return status;
}

weft_status weft_stage_abort(weft_world *world) {
  WEFT_TRY(require_staging(world, "abort a stage"));
  weft_runtime *runtime = world->runtime;
  for (size_t i = runtime->schedules.count; i-- > 0;) {
    if (runtime->schedules.items[i]->is_new) {
      weft_schedule_destroy(runtime->schedules.items[i]);
    }
  }
  while (world->owned && world->owned->stage == world->staging.number) {
    weft_owned_destroy(world->owned);
  }
  world->derived.layout_version += world->derived.layout_version != world->staging.layout_version ||
                                   world->state.types.count != world->staging.first_type;
  weft_unstage(world);
  weft_types_truncate(world, world->staging.first_type);
  weft_refresh_interests(world);
  return WEFT_OK;
}
