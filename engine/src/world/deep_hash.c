#include "world/deep_hash.h"

#include "base/hash.h"
#include "schedule/schedule.h"
#include "storage/events.h"

typedef struct hasher {
  const weft_world *world;
  uint64_t hash;
} hasher;

static void add(hasher *h, uint64_t word) {
  h->hash = weft_hash_word(h->hash, word);
}

static void add_pair(hasher *h, uint32_t first, uint32_t second) {
  add(h, (uint64_t)first << 32 | second);
}

/* For values without padding. */
static void add_bytes(hasher *h, const void *data, size_t size) {
  h->hash = weft_hash_bytes(h->hash, data, size);
}

static void add_name(hasher *h, const char *name) {
  h->hash = weft_hash_string(h->hash, name);
}

static void add_values(hasher *h, weft_type type, const void *values, size_t count) {
  const weft_declaration *declaration = &h->world->state.types.items[type];
  add(h, count);
  if (count > 0 && declaration->kind != WEFT_KIND_OBJECT) {
    h->hash = weft_layout_hash(declaration->form.layout, h->hash, values, count);
  }
}

/* For tables that grow on demand, where an item of zeros means the same as none. */
static void add_sparse(hasher *h, const void *items, size_t count, size_t size) {
  static const char zeros[sizeof(weft_family)];
  for (size_t i = 0; i < count; i++) {
    const char *item = (const char *)items + i * size;
    if (memcmp(item, zeros, size) != 0) {
      add(h, i);
      add_bytes(h, item, size);
    }
  }
  add(h, UINT64_MAX);
}

/* Ids count the systems that were ever made, those of failed reloads too, and are only compared
 * with each other. So a system goes by its name, and all that no longer exist are alike. */
static void add_writer(hasher *h, uint32_t id) {
  const weft_runtime *runtime = h->world->runtime;
  add_pair(h, id == 0, id == runtime->idle_system->state.id);
  for (size_t s = 0; id != 0 && s < runtime->schedules.count; s++) {
    const weft_program *program = &runtime->schedules.items[s]->program;
    for (size_t i = 0; i <= program->systems.count; i++) {
      const weft_system *system =
          i < program->systems.count ? program->systems.items[i] : program->tick_hook;
      if (system && system->state.id == id) {
        add(h, s);
        add_name(h, system->desc.name);
        return;
      }
    }
  }
}

static void add_ids(hasher *h) {
  const weft_world_state *state = &h->world->state;
  add_bytes(h, state->slots.items, state->slots.count * sizeof *state->slots.items);
  add_pair(h, state->free_slot, state->free_slots);
  add(h, state->entity_count);
  add_sparse(h, state->families.items, state->families.count, sizeof *state->families.items);
}

static void add_declarations(hasher *h) {
  for (weft_type type = 1; type < h->world->state.types.count; type++) {
    const weft_declaration *declaration = &h->world->state.types.items[type];
    const weft_declaration_state *state = &declaration->state;
    add_name(h, declaration->name);
    add(h, state->first);
    if (state->length > 0) {
      add_values(h, type, state->data + (size_t)state->offset * declaration->derived.size,
                 state->length);
    }
  }
  for (weft_owned *owned = h->world->owned; owned; owned = owned->next) {
    const weft_reader *reader = weft_reader_of(owned);
    if (reader) {
      add(h, reader->type);
      add(h, reader->cursor);
    }
  }
}

static void add_track(hasher *h, const weft_cluster *cluster) {
  const weft_track *track = &h->world->state.tracks.items[cluster->index];
  add(h, track->arrival);
  add(h, atomic_load_explicit(&track->active, memory_order_relaxed));
  for (uint32_t i = 0; i < cluster->archetype->column_count; i++) {
    add(h, track->stamps[i].latest);
    add(h, track->stamps[i].by_other);
    add_writer(h, track->stamps[i].writer);
  }
}

static void add_cluster(hasher *h, const weft_cluster *cluster) {
  const weft_world_state *state = &h->world->state;
  add_pair(h, cluster->index, cluster->cell);
  add_pair(h, cluster->count, cluster->capacity);
  add_bytes(h, &state->links.items[cluster->index], sizeof(weft_ring_link));
  add_pair(h, state->moved.items[cluster->index] != 0,
           cluster->cell == WEFT_NO_CELL ? 0 : weft_cell_ring(&state->grid, cluster->cell));
  add_bytes(h, weft_cluster_entities(cluster), cluster->count * sizeof(weft_entity));
  for (uint32_t i = 0; i < cluster->archetype->column_count; i++) {
    add_values(h, cluster->archetype->columns[i].type, cluster->columns[WEFT_COLUMN_DATA + i],
               cluster->count);
  }
  if (state->tracking) {
    add_track(h, cluster);
  }
}

static void add_storage(hasher *h) {
  const weft_world_state *state = &h->world->state;
  for (size_t i = 0; i < state->archetypes.count; i++) {
    const weft_archetype *archetype = state->archetypes.items[i];
    add_bytes(h, archetype->types, archetype->type_count * sizeof *archetype->types);
    add_pair(h, archetype->first_rows, archetype->most_rows);
    add_pair(h, archetype->ring, (uint32_t)archetype->clusters.count);
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      add_cluster(h, archetype->clusters.items[c]);
    }
  }
  for (uint32_t index = state->free_cluster; index; index = state->links.items[index].next) {
    add(h, index);
  }
  add(h, state->clusters.count);
}

static void add_grid(hasher *h) {
  const weft_world_state *state = &h->world->state;
  const weft_grid *grid = &state->grid;
  const double geometry[] = {grid->desc.cell_size, grid->desc.origin_x, grid->desc.origin_y};
  add_bytes(h, geometry, sizeof geometry);
  add_pair(h, grid->desc.columns, grid->desc.rows);
  add_pair(h, grid->desc.position, grid->desc.wrap);
  add_pair(h, grid->x.offset, grid->y.offset);
  add(h, grid->replaced);
  add(h, atomic_load_explicit(&state->any_moved, memory_order_relaxed));
  add_sparse(h, grid->tiers, grid->tiers ? weft_tiers_size(grid) : 0, 1);
  add_bytes(h, state->tier_changes.items,
            state->tier_changes.count * sizeof *state->tier_changes.items);
}

static void add_tracking(hasher *h) {
  const weft_world_state *state = &h->world->state;
  add(h, state->tracking);
  add(h, state->clock);
  for (size_t offset = 0; offset < state->watches.count;) {
    const weft_watch *watch = (const weft_watch *)(state->watches.items + offset);
    add(h, watch->entity);
    add(h, watch->type);
    add(h, watch->author.stamp);
    add_writer(h, watch->author.id);
    const weft_layout *layout = state->types.items[watch->type].form.layout;
    if (layout->owns_memory) {
      add_bytes(h, watch + 1, sizeof(weft_digest));
    } else {
      add_values(h, watch->type, watch + 1, watch->size / layout->size);
    }
    offset += weft_watch_size(watch);
  }
}

static void add_system(hasher *h, const weft_system *system) {
  const weft_system_state *state = &system->state;
  add_name(h, system->desc.name);
  add(h, state->disabled);
  add(h, state->executions);
  uint64_t cursors = 0; /* a sum, since their order means nothing */
  for (size_t i = 0; i < state->cursors.count; i++) {
    cursors +=
        weft_hash_word(weft_mix(state->cursors.items[i].type), state->cursors.items[i].position);
  }
  add(h, cursors);
  add_sparse(h, state->visits.items, state->visits.count, sizeof *state->visits.items);
  add_sparse(h, state->recent_dt.items, state->recent_dt.count, sizeof *state->recent_dt.items);
  /* A reload clears `started` in a startup that has finished, which is not called either way. */
  add(h, state->started || (system->desc.kind == WEFT_SYSTEM_STARTUP && system->schedule &&
                            weft_startup_has_finished(system->schedule, system->desc.name)));
}

static void add_queued_calls(hasher *h, const weft_bytes *calls) {
  for (size_t offset = 0; offset < calls->count;) {
    const weft_queued_call *call = (const weft_queued_call *)(calls->items + offset);
    add_name(h, call->follow_up->desc.name);
    if (call->follow_up->derived.record) {
      h->hash = weft_layout_hash(call->follow_up->derived.record, h->hash, call + 1, 1);
    }
    offset += call->size;
  }
}

static void add_schedule(hasher *h, const weft_schedule *schedule) {
  const weft_schedule_state *state = &schedule->state;
  add(h, state->tick);
  add_bytes(h, &state->dt, sizeof state->dt);
  add_queued_calls(h, &state->queued_calls);
  for (size_t i = 0; i < state->finished_startups.count; i++) {
    add_name(h, state->finished_startups.items[i]);
  }
  add(h, state->sleep_clock);
  /* The sleeper of an unused cluster index starts anew with the next cluster there. */
  for (size_t index = 1; index < state->sleepers.count; index++) {
    const weft_sleeper *sleeper = &state->sleepers.items[index];
    if (h->world->state.clusters.items[index]) {
      add(h, sleeper->woke);
      add_pair(h, sleeper->quiet_ticks, sleeper->asleep);
    }
  }
  for (size_t i = 0; i < schedule->program.systems.count; i++) {
    add_system(h, schedule->program.systems.items[i]);
  }
  if (schedule->program.tick_hook) {
    add_system(h, schedule->program.tick_hook);
  }
}

weft_status weft_world_deep_hash(weft_world *world, uint64_t *hash) {
  WEFT_TRY(weft_require_idle(world, "hash the whole state"));
  WEFT_TRY(weft_require_free(world));
  hasher h = {world, 0};
  add(&h, world->state.seed);
  add(&h, world->state.random);
  add_ids(&h);
  h.hash = weft_hash_links_and_names(world, h.hash);
  add_declarations(&h);
  add_storage(&h);
  add_grid(&h);
  add_tracking(&h);
  add_system(&h, world->runtime->idle_system);
  for (size_t i = 0; i < world->runtime->schedules.count; i++) {
    add_schedule(&h, world->runtime->schedules.items[i]);
  }
  *hash = h.hash;
  return WEFT_OK;
}
