/* Restoring the list of archetypes. Queries visit them in the order of their making, so one that
 * was made after the snapshot must go, and take its place anew when it is next needed. */
#include "snapshot/restore.h"

/* Where the world lists the archetype. */
static size_t position_of(const weft_world *world, const weft_archetype *archetype) {
  uint32_t probe = 0;
  uint32_t found;
  do {
    found = weft_index_next(&world->derived.archetype_index, archetype->key, &probe);
  } while (world->state.archetypes.items[found - 1] != archetype);
  return found - 1;
}

static weft_status find_target(const weft_restore *restore, const weft_saved_archetype *archetype,
                               weft_archetype **target) {
  weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
  uint32_t count = 0;
  for (size_t i = 0; i < archetype->types.count; i++) {
    weft_type saved = restore->saved->type_lists.items[archetype->types.first + i];
    values[count] = (weft_value){.type = restore->matches.items[saved].type};
    count += values[count].type != 0;
  }
  return weft_archetype_for(restore->world, values, count, target);
}

/* Where types are dropped, several of the snapshot's archetypes can become one of the world's. */
static weft_status add_source(weft_restore *restore, const weft_saved_archetype *archetype,
                              weft_archetype *target) {
  weft_world *world = restore->world;
  weft_memory *memory = &world->memory;
  if (!WEFT_PUSH(memory, restore->targets, target) ||
      !WEFT_EXTEND(memory, restore->archetype_sources, world->state.archetypes.count)) {
    return WEFT_NO_MEMORY();
  }
  weft_archetype_source *source = &restore->archetype_sources.items[position_of(world, target)];
  if (!source->is_kept && !WEFT_PUSH(memory, restore->order, target)) {
    return WEFT_NO_MEMORY();
  }
  source->is_kept = true;
  source->first_rows = WEFT_MAX_OF(source->first_rows, archetype->first_rows);
  source->most_rows = WEFT_MAX_OF(source->most_rows, archetype->most_rows);
  source->clusters += archetype->clusters.count;
  return WEFT_RESERVE(memory, target->clusters, source->clusters) ? WEFT_OK : WEFT_NO_MEMORY();
}

static size_t rows_of(const weft_saved_state *saved, const weft_saved_archetype *archetype) {
  size_t rows = 0;
  for (size_t c = 0; c < archetype->clusters.count; c++) {
    rows += saved->clusters.items[saved->listed.items[archetype->clusters.first + c]].count;
  }
  return rows;
}

weft_status weft_restore_prepare_archetypes(weft_restore *restore) {
  weft_world *world = restore->world;
  if (!WEFT_EXTEND(&world->memory, restore->archetype_sources, world->state.archetypes.count)) {
    return WEFT_NO_MEMORY();
  }
  for (size_t i = 0; i < restore->saved->archetypes.count; i++) {
    const weft_saved_archetype *archetype = &restore->saved->archetypes.items[i];
    weft_archetype *target;
    WEFT_TRY(find_target(restore, archetype, &target));
    WEFT_TRY(add_source(restore, archetype, target));
    if (!restore->same_world) {
      weft_columns_expect(world, target, rows_of(restore->saved, archetype));
    }
  }
  return WEFT_OK;
}

void weft_restore_commit_archetypes(weft_restore *restore) {
  weft_world *world = restore->world;
  const weft_saved_state *saved = restore->saved;
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    weft_archetype *archetype = world->state.archetypes.items[i];
    const weft_archetype_source *source = &restore->archetype_sources.items[i];
    archetype->first_rows = source->first_rows;
    archetype->most_rows = source->most_rows;
    archetype->ring = 0;
    archetype->clusters.count = 0;
  }
  for (size_t i = 0; i < saved->listed.count; i++) {
    weft_cluster *cluster = world->state.clusters.items[saved->listed.items[i]];
    cluster->position = (uint32_t)cluster->archetype->clusters.count;
    cluster->archetype->clusters.items[cluster->archetype->clusters.count++] = cluster;
  }
}

static void index_archetypes(weft_world *world) {
  weft_index_clear(&world->derived.archetype_index);
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    weft_archetype *archetype = world->state.archetypes.items[i];
    memset(archetype->edges, 0, sizeof archetype->edges);
    weft_index_insert(&world->derived.archetype_index, archetype->key, (uint32_t)i + 1);
  }
}

static void forget_matches(const weft_world *world) {
  for (weft_owned *owned = world->owned; owned; owned = owned->next) {
    weft_query *query = weft_query_of(owned);
    if (query) {
      weft_query_forget(query);
    }
  }
  for (size_t s = 0; s < world->runtime->schedules.count; s++) {
    const weft_systems *systems = &world->runtime->schedules.items[s]->program.systems;
    for (size_t i = 0; i < systems->count; i++) {
      weft_query_forget(&systems->items[i]->derived.query);
    }
  }
}

static void put_in_order(weft_restore *restore) {
  weft_world *world = restore->world;
  size_t count = world->state.archetypes.count;
  size_t size = restore->order.count * sizeof *restore->order.items;
  if (count == restore->order.count &&
      (count == 0 || memcmp(world->state.archetypes.items, restore->order.items, size) == 0)) {
    return;
  }
  for (size_t i = 0; i < count; i++) {
    if (!restore->archetype_sources.items[i].is_kept) {
      weft_archetype_free(world, world->state.archetypes.items[i]);
    }
  }
  for (size_t i = 0; i < restore->order.count; i++) {
    world->state.archetypes.items[i] = restore->order.items[i];
  }
  world->state.archetypes.count = restore->order.count;
  index_archetypes(world);
  forget_matches(world);
}

void weft_restore_clean_archetypes(weft_restore *restore, bool committed) {
  weft_world *world = restore->world;
  weft_columns_forget_hints(world);
  if (committed) {
    put_in_order(restore);
  } else if (world->state.archetypes.count > restore->old_archetypes) {
    while (world->state.archetypes.count > restore->old_archetypes) {
      weft_archetype_free(world, world->state.archetypes.items[--world->state.archetypes.count]);
    }
    index_archetypes(world);
  }
  restore->targets.count = restore->order.count = restore->archetype_sources.count = 0;
}
