/* Making and freeing a system. */
#include "schedule/system.h"

#include "base/hash.h"
#include "schedule/schedule.h"
#include "schedule/scripted.h"
#include "storage/events.h"

#include <stdio.h>

static const void *copy_list(weft_system *system, const void *items, size_t size) {
  return items ? weft_arena_copy(&system->world->memory, &system->arena, items, size) : NULL;
}

#define COPY_LIST(system, list)                                                                    \
  ((list).items = copy_list(system, (list).items, (list).count * sizeof *(list).items))

static void copy_string(weft_system *system, const char **text) {
  *text = weft_arena_string(&system->world->memory, &system->arena, *text);
}

static void copy_names(weft_system *system, weft_names *names) {
  COPY_LIST(system, *names);
  for (uint32_t i = 0; names->items && i < names->count; i++) {
    copy_string(system, (const char **)&names->items[i]);
  }
}

static const char *noun_of(weft_system_kind kind) {
  return kind == WEFT_SYSTEM_STARTUP     ? "startup"
         : kind == WEFT_SYSTEM_FOLLOW_UP ? "follow-up"
         : weft_kind_is_observer(kind)   ? "observer"
                                         : "system";
}

static void copy_desc(weft_system *system) {
  weft_system_desc *desc = &system->desc;
  copy_string(system, &desc->name);
  copy_string(system, &desc->phase);
  copy_string(system, &desc->record);
  copy_string(system, &desc->source);
  copy_string(system, &desc->traits.runs_in);
  copy_string(system, &desc->traits.write_term);
  copy_names(system, &desc->after);
  copy_names(system, &desc->before);
  COPY_LIST(system, desc->reads);
  COPY_LIST(system, desc->writes);
  COPY_LIST(system, desc->changed);
  COPY_LIST(system, desc->query);
  COPY_LIST(system, desc->reduce);
  for (uint32_t i = 0; desc->reduce.items && i < desc->reduce.count; i++) {
    copy_string(system, (const char **)&desc->reduce.items[i].field);
  }
}

static void classify(weft_system *system) {
  const weft_system_desc *desc = &system->desc;
  system->derived.exclusive =
      desc->exclusive || !weft_kind_is_ordered(desc->kind) ||
      (desc->kind == WEFT_SYSTEM_CALLBACK && !desc->reads.items && !desc->writes.items);
  system->derived.parallel = desc->parallel || desc->kind == WEFT_SYSTEM_CHUNKED;
  system->derived.on_owner = system->derived.exclusive || desc->body_on_owner ||
                             (desc->hooks_on_owner && (desc->should_run || desc->prepare));
}

static weft_status make_lanes(weft_system *system) {
  weft_world *world = system->world;
  uint32_t threads = world->runtime->thread_count;
  size_t size = threads * (sizeof(weft_lane) + sizeof(weft_part));
  system->scratch.lanes = weft_allocate_aligned(&world->memory, size, WEFT_CACHE_LINE);
  if (!system->scratch.lanes) {
    return WEFT_NO_MEMORY();
  }
  memset(system->scratch.lanes, 0, size);
  system->scratch.range.parts = (weft_part *)(system->scratch.lanes + threads);
  for (uint32_t thread = 0; thread < threads; thread++) {
    weft_frame *frame = &system->scratch.lanes[thread].frame;
    weft_frame_init(frame, world, thread);
    frame->system = system;
    frame->rights = system->derived.exclusive ? NULL : &system->derived.rights;
    frame->context.system = system->desc.name;
    frame->context.user = system->desc.user;
    frame->context.index_count = 1;
  }
  return WEFT_OK;
}

static weft_status fill(weft_system *system) {
  char title[WEFT_MESSAGE_SIZE / 4];
  (void)snprintf(title, sizeof title, "%s \"%s\"", noun_of(system->desc.kind), system->desc.name);
  system->derived.rights = (weft_rights){.title = title};
  copy_string(system, &system->derived.rights.title);
  weft_expand_scripted(&system->desc);
  copy_desc(system);
  system->derived.rights.write_term = system->desc.traits.write_term;
  if (system->arena.failed) {
    return WEFT_NO_MEMORY();
  }
  classify(system);
  system->derived.key = weft_hash_string(system->world->state.seed, system->desc.name);
  system->state.id = ++system->world->state.system_ids;
  system->timing.unit_cost = -1;
  system->scratch.wave_starts = system->scratch.color_starts;
  WEFT_TRY(make_lanes(system));
  WEFT_TRY(weft_cursors_provide(system));
  weft_cursors_skip(system);
  if (!system->desc.record) {
    return WEFT_OK;
  }
  WEFT_TRY(weft_schema_parse(system->world, system->derived.rights.title, system->desc.record,
                             false, &system->derived.record));
  return weft_require_plain(system->derived.record, "a record or the value of a follow-up");
}

weft_status weft_system_create(weft_world *world, weft_schedule *schedule,
                               const weft_system_desc *desc, weft_system **system) {
  weft_system *made = weft_allocate_zeroed(&world->memory, sizeof *made);
  if (!made) {
    return WEFT_NO_MEMORY();
  }
  made->world = world;
  made->schedule = schedule;
  made->desc = *desc;
  weft_status status = fill(made);
  if (status != WEFT_OK) {
    weft_system_destroy(made);
    made = NULL;
  }
  *system = made;
  return status;
}

static void release_lane(weft_world *world, weft_lane *lane) {
  for (weft_effect effect = 0; effect < WEFT_EFFECTS; effect++) {
    WEFT_RELEASE_ARRAY(&world->memory, lane->streams[effect].bytes);
    WEFT_RELEASE_ARRAY(&world->memory, lane->streams[effect].segments);
  }
}

static void release_depths(weft_memory *memory, weft_depths *depths) {
  WEFT_RELEASE_ARRAY(memory, depths->runs);
  WEFT_RELEASE_ARRAY(memory, depths->ids);
  WEFT_RELEASE_ARRAY(memory, depths->by_index);
  WEFT_RELEASE_ARRAY(memory, depths->found);
  WEFT_RELEASE_ARRAY(memory, depths->keys);
  WEFT_RELEASE_ARRAY(memory, depths->column);
  WEFT_RELEASE_ARRAY(memory, depths->is_chosen);
  WEFT_RELEASE_ARRAY(memory, depths->entries);
  WEFT_RELEASE_ARRAY(memory, depths->waves);
}

static void release_plan(weft_system *system) {
  weft_memory *memory = &system->world->memory;
  WEFT_RELEASE_ARRAY(memory, system->scratch.plan.matched);
  WEFT_RELEASE_ARRAY(memory, system->scratch.plan.chosen);
  WEFT_RELEASE_ARRAY(memory, system->scratch.plan.start_storage);
  WEFT_RELEASE_ARRAY(memory, system->scratch.plan.keys);
  WEFT_RELEASE_ARRAY(memory, system->scratch.plan.pieces);
  WEFT_RELEASE_ARRAY(memory, system->scratch.plan.watches);
  WEFT_RELEASE_ARRAY(memory, system->scratch.plan.undo);
  WEFT_RELEASE_ARRAY(memory, system->scratch.rows_above);
  release_depths(memory, &system->scratch.plan.depths);
  system->scratch.plan = (weft_plan){0};
}

void weft_system_destroy(weft_system *system) {
  if (!system) {
    return;
  }
  weft_world *world = system->world;
  weft_memory *memory = &world->memory;
  for (uint32_t t = 0; system->scratch.lanes && t < world->runtime->thread_count; t++) {
    release_lane(world, &system->scratch.lanes[t]);
  }
  for (size_t i = 0; i < system->state.cursors.count; i++) {
    weft_release_aligned(memory, system->state.cursors.items[i].scratch.copy.room.data);
  }
  weft_release_aligned(memory, system->scratch.lanes);
  weft_release_aligned(memory, system->scratch.records.data);
  weft_release(memory, system->derived.rights.by_type, system->derived.rights.limit);
  weft_layout_drop(memory, system->derived.record);
  weft_query_release(world, &system->derived.query);
  release_plan(system);
  WEFT_RELEASE_ARRAY(memory, system->state.cursors);
  WEFT_RELEASE_ARRAY(memory, system->state.visits);
  WEFT_RELEASE_ARRAY(memory, system->state.recent_dt);
  WEFT_RELEASE_ARRAY(memory, system->derived.reducers);
  WEFT_RELEASE_ARRAY(memory, system->scratch.identity);
  WEFT_RELEASE_ARRAY(memory, system->scratch.merged);
  WEFT_RELEASE_ARRAY(memory, system->scratch.merge_space);
  WEFT_RELEASE_ARRAY(memory, system->scratch.spawned[0]);
  WEFT_RELEASE_ARRAY(memory, system->scratch.spawned[1]);
  WEFT_RELEASE_ARRAY(memory, system->scratch.row_refs);
  WEFT_RELEASE_ARRAY(memory, system->derived.successors);
  weft_arena_release(memory, &system->arena);
  weft_release(memory, system, sizeof *system);
}

weft_status weft_system_blame(const weft_system *system, weft_status status) {
  if (status == WEFT_OK || status == WEFT_ERROR_MEMORY) {
    return status;
  }
  const char *source = system->desc.source;
  return WEFT_FAIL(status == WEFT_ERROR_LIMIT ? status : WEFT_ERROR_BUILD, "%s%s%s: %s",
                   source ? source : "", source ? ": " : "", system->derived.rights.title,
                   weft_last_error());
}

static bool may_read(const weft_system *system, weft_type type) {
  for (uint32_t i = 0; system->desc.reads.items && i < system->desc.reads.count; i++) {
    if (system->desc.reads.items[i] == type) {
      return true;
    }
  }
  return system->derived.exclusive;
}

weft_status weft_cursors_provide(weft_system *system) {
  const weft_world *world = system->world;
  for (weft_type type = 1; system->desc.skips_missed_events && type < world->state.types.count;
       type++) {
    if (world->state.types.items[type].kind == WEFT_KIND_EVENT && may_read(system, type) &&
        !weft_cursor_for(system, type)) {
      return WEFT_NO_MEMORY();
    }
  }
  return WEFT_OK;
}

void weft_cursors_skip(weft_system *system) {
  for (size_t i = 0; system->desc.skips_missed_events && i < system->state.cursors.count; i++) {
    weft_cursor *cursor = &system->state.cursors.items[i];
    cursor->position = weft_events_end(system->world, cursor->type);
  }
}

weft_cursor *weft_cursor_for(weft_system *system, weft_type type) {
  weft_system_state *state = &system->state;
  for (size_t i = 0; i < state->cursors.count; i++) {
    if (state->cursors.items[i].type == type) {
      return &state->cursors.items[i];
    }
  }
  weft_cursor cursor = {.type = type,
                        .position = system->world->state.types.items[type].state.first};
  return WEFT_PUSH(&system->world->memory, state->cursors, cursor)
             ? &state->cursors.items[state->cursors.count - 1]
             : NULL;
}
