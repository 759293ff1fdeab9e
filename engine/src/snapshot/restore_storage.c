/* Restoring ids, clusters and their rows, cells, tiers and stamps. A cluster of the world stays
 * where it is if it can hold the snapshot's of the same index, and then gets only what differs. */
#include "snapshot/restore.h"

static bool has_same_grid(const weft_restore *restore) {
  weft_grid_desc grid = restore->saved->grid;
  const weft_type_match *position = &restore->matches.items[grid.position];
  grid.position = position->type;
  return !position->converts && weft_grid_equal(&grid, &restore->world->state.grid.desc);
}

static bool keeps_tiers(const weft_restore *restore) {
  const weft_grid_desc *grid = &restore->world->state.grid.desc;
  const weft_saved_state *saved = restore->saved;
  return saved->tiers.count > 0 && saved->grid.columns == grid->columns &&
         saved->grid.rows == grid->rows;
}

/* Reading a save bounds the room that its clusters claim, but by the sizes of its own layouts. */
static uint32_t capacity_of(const weft_restore *restore, const weft_saved_cluster *cluster) {
  const weft_saved_archetype *archetype = weft_saved_archetype_of(restore->saved, cluster);
  for (size_t column = 0; !restore->same_world && column < archetype->columns.count; column++) {
    if (restore->matches.items[weft_saved_column_type(restore->saved, archetype, column)]
            .converts) {
      return cluster->count;
    }
  }
  return cluster->capacity;
}

static bool prepare_cluster(weft_restore *restore, uint32_t index) {
  weft_world *world = restore->world;
  const weft_world_state *state = &world->state;
  const weft_saved_cluster *saved = &restore->saved->clusters.items[index];
  weft_archetype *archetype = restore->targets.items[saved->archetype];
  uint32_t capacity = capacity_of(restore, saved);
  uint32_t cell = restore->regrids ? WEFT_NO_CELL : saved->cell;
  const weft_cluster *present = index < state->clusters.count ? state->clusters.items[index] : NULL;
  bool has_stamps = index < state->tracks.count && state->tracks.items[index].stamps;
  if (present && !restore->replaces_grid && present->archetype == archetype &&
      present->capacity == capacity && present->cell == cell &&
      has_stamps == restore->saved->tracking) {
    return true;
  }
  weft_spare_cluster *spare = &restore->spares.items[index];
  spare->is_new = true;
  spare->cluster = weft_cluster_allocate(world, archetype, capacity);
  if (!spare->cluster) {
    return false;
  }
  spare->cluster->index = index;
  spare->cluster->cell = cell;
  if (restore->saved->tracking) {
    spare->stamps = weft_block_take(&world->memory, &world->blocks, weft_stamps_size(archetype), 0);
  }
  return (spare->stamps || !restore->saved->tracking) &&
         (cell == WEFT_NO_CELL || weft_cell_open(world, cell));
}

static weft_status import_rows(weft_restore *restore, const weft_saved_cluster *cluster) {
  const weft_saved_state *saved = restore->saved;
  const weft_saved_archetype *archetype = weft_saved_archetype_of(saved, cluster);
  for (size_t column = 0; column < archetype->columns.count; column++) {
    weft_type type = weft_saved_column_type(saved, archetype, column);
    if (!restore->matches.items[type].imports) {
      continue;
    }
    if (!WEFT_EXTEND(&restore->world->memory, restore->imported, saved->columns.count)) {
      return WEFT_NO_MEMORY();
    }
    WEFT_TRY(weft_restore_import(restore, type, weft_saved_column(saved, cluster, column),
                                 cluster->count,
                                 &restore->imported.items[cluster->ids + 1 + column]));
  }
  return WEFT_OK;
}

weft_status weft_restore_prepare_storage(weft_restore *restore) {
  weft_memory *memory = &restore->world->memory;
  weft_world_state *state = &restore->world->state;
  const weft_saved_state *saved = restore->saved;
  size_t count = saved->cluster_count;
  restore->regrids = !has_same_grid(restore);
  if (keeps_tiers(restore) && !state->grid.tiers) {
    state->grid.tiers = weft_allocate_zeroed(memory, weft_tiers_size(&state->grid));
  }
  bool ready = (state->grid.tiers || !keeps_tiers(restore)) &&
               WEFT_RESERVE(memory, state->slots, saved->slots.count) &&
               WEFT_RESERVE(memory, state->families, saved->families.count) &&
               WEFT_RESERVE(memory, state->clusters, count) &&
               WEFT_RESERVE(memory, state->links, count) &&
               WEFT_RESERVE(memory, state->moved, count) &&
               (!saved->tracking || WEFT_RESERVE(memory, state->tracks, count)) &&
               WEFT_EXTEND(memory, restore->spares, WEFT_MAX_OF(count, state->clusters.count));
  for (size_t i = 0; ready && i < saved->listed.count; i++) {
    uint32_t index = saved->listed.items[i];
    ready = prepare_cluster(restore, index);
    if (ready && restore->world->heap.layouts.count > 0) {
      WEFT_TRY(import_rows(restore, &saved->clusters.items[index]));
    }
  }
  return ready ? WEFT_OK : WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for the restored entities");
}

static void commit_ids(const weft_restore *restore) {
  weft_world_state *state = &restore->world->state;
  const weft_saved_state *saved = restore->saved;
  bool compares = restore->has_versions;
  weft_copy_ids(WEFT_ID_TABLES(state, compares ? restore->world->history.id_pages.items : NULL),
                WEFT_ID_TABLES(saved, compares ? saved->id_pages.items : NULL));
  state->slots.count = saved->slots.count;
  state->families.count = saved->families.count;
  state->free_slot = saved->free_slot;
  state->free_slots = saved->free_slots;
  state->entity_count = saved->entity_count;
}

/* Empties the rings of the cells, and trades the clusters that do not stay for the spares. */
static void swap_clusters(weft_restore *restore) {
  weft_world_state *state = &restore->world->state;
  const weft_saved_state *saved = restore->saved;
  for (size_t index = 1; index < restore->spares.count; index++) {
    weft_spare_cluster *spare = &restore->spares.items[index];
    weft_spare_cluster old = {
        .cluster = index < state->clusters.count ? state->clusters.items[index] : NULL,
        .stamps = index < state->tracks.count ? state->tracks.items[index].stamps : NULL,
        .is_new = spare->is_new};
    if (old.cluster && old.cluster->cell != WEFT_NO_CELL) {
      *weft_cell_ring_address(&state->grid, old.cluster->cell) = 0;
    }
    bool exists = index < saved->cluster_count;
    if (exists && saved->clusters.items[index].count > 0 && !spare->is_new) {
      continue;
    }
    if (exists) {
      state->clusters.items[index] = spare->cluster;
    }
    if (exists && saved->tracking) {
      state->tracks.items[index].stamps = spare->stamps;
    }
    *spare = old;
  }
  if (saved->tracking) {
    memset(state->tracks.items, 0, sizeof *state->tracks.items);
  }
  state->clusters.count = state->links.count = state->moved.count = saved->cluster_count;
  state->tracks.count = saved->tracking ? saved->cluster_count : 0;
  state->tracking = saved->tracking;
}

/* Takes over the snapshot's versions. Returns a bit for each of them that the world had already. */
static uint32_t swap_versions(const weft_restore *restore, const weft_saved_cluster *saved,
                              uint32_t index) {
  if (!restore->has_versions) {
    return 0;
  }
  weft_cluster_versions *known = &restore->world->history.clusters.items[index];
  uint32_t same = 0;
  for (uint32_t i = 0; i < WEFT_CLUSTER_VERSIONS; i++) {
    uint64_t version = atomic_load_explicit(&known->versions[i], memory_order_relaxed);
    same |= (uint32_t)(version == saved->versions[i]) << i;
    atomic_store_explicit(&known->versions[i], saved->versions[i], memory_order_relaxed);
  }
  known->count = saved->count;
  known->lent = 0;
  return (same & 1) && !restore->spares.items[index].is_new ? same : 0;
}

static void commit_rows(const weft_restore *restore, weft_cluster *cluster) {
  weft_world *world = restore->world;
  const weft_saved_state *saved = restore->saved;
  const weft_saved_cluster *from = &saved->clusters.items[cluster->index];
  const weft_saved_archetype *archetype = weft_saved_archetype_of(saved, from);
  uint32_t same = swap_versions(restore, from, cluster->index);
  uint32_t old_count = cluster->count;
  cluster->count = from->count;
  if (!same) {
    memcpy(weft_cluster_entities(cluster), weft_saved_ids(saved, from),
           from->count * sizeof(weft_entity));
  }
  for (size_t column = 0; column < archetype->columns.count; column++) {
    weft_type type = weft_saved_column_type(saved, archetype, column);
    const weft_type_match *match = &restore->matches.items[type];
    if (!match->type) {
      continue;
    }
    uint32_t column_index = weft_column_of(cluster->archetype, match->type);
    const char *values = match->imports ? restore->imported.items[from->ids + 1 + column].first
                                        : weft_saved_column(saved, from, column);
    const weft_form *form = &world->state.types.items[match->type].form;
    char *rows = cluster->columns[column_index];
    if (match->converts && !match->imports) {
      weft_layout_convert(saved->types.items[type].layout, values, form->layout, rows,
                          form->defaults, from->count);
    } else if (!(same >> weft_version_index(column_index) & 1)) {
      weft_heap_release(&world->memory, form->layout, rows, old_count);
      weft_heap_copy(form->layout, rows, values, from->count);
    }
    if (match->converts) {
      weft_note_arrival(world, cluster);
    }
    if (saved->tracking) {
      weft_stamp stamp = saved->stamps.items[from->ids + 1 + column];
      stamp.writer = weft_restore_writer(restore, stamp.writer);
      world->state.tracks.items[cluster->index].stamps[column_index - WEFT_COLUMN_DATA] = stamp;
    }
  }
}

static void commit_clusters(const weft_restore *restore) {
  weft_world_state *state = &restore->world->state;
  const weft_saved_state *saved = restore->saved;
  bool any_moved = saved->any_moved && !restore->regrids;
  for (size_t index = 1; index < saved->cluster_count; index++) {
    const weft_saved_cluster *from = &saved->clusters.items[index];
    weft_cluster *cluster = state->clusters.items[index];
    if (saved->tracking) {
      state->tracks.items[index].arrival = from->arrival;
      atomic_store_explicit(&state->tracks.items[index].active, from->active, memory_order_relaxed);
    }
    bool moved = cluster && cluster->archetype->gridded && (from->moved || restore->regrids);
    state->moved.items[index] = moved;
    any_moved |= moved;
    if (cluster) {
      commit_rows(restore, cluster);
    }
  }
  atomic_store_explicit(&state->any_moved, any_moved, memory_order_relaxed);
}

/* A full cluster is linked at the end of its ring and any other at the start. So this gives the
 * snapshot's rings, and sound ones also where cells or archetypes have changed. */
static void commit_links(const weft_restore *restore) {
  weft_world *world = restore->world;
  weft_world_state *state = &world->state;
  const weft_saved_state *saved = restore->saved;
  weft_crowds *crowds = &world->derived.crowds;
  if (crowds->size > 0) {
    memset(crowds->entries, 0, crowds->size * sizeof *crowds->entries);
  }
  for (size_t i = 0; i < saved->ringed.count; i++) {
    const weft_cluster *cluster = state->clusters.items[saved->ringed.items[i]];
    if (weft_cluster_is_full(cluster)) {
      weft_cluster_link(world, cluster);
    }
  }
  for (size_t i = saved->ringed.count; i-- > 0;) {
    const weft_cluster *cluster = state->clusters.items[saved->ringed.items[i]];
    if (!weft_cluster_is_full(cluster)) {
      weft_cluster_link(world, cluster);
    }
  }
  state->free_cluster = 0;
  for (size_t i = saved->free_clusters.count; i-- > 0;) {
    state->links.items[saved->free_clusters.items[i]] = (weft_ring_link){state->free_cluster, 0};
    state->free_cluster = saved->free_clusters.items[i];
  }
}

void weft_restore_commit_storage(weft_restore *restore) {
  weft_world *world = restore->world;
  weft_grid *grid = &world->state.grid;
  commit_ids(restore);
  swap_clusters(restore);
  weft_restore_commit_archetypes(restore);
  commit_clusters(restore);
  commit_links(restore);
  if (keeps_tiers(restore)) {
    memcpy(grid->tiers, restore->saved->tiers.items, restore->saved->tiers.count);
  } else if (grid->tiers) {
    memset(grid->tiers, 0, weft_tiers_size(grid));
  }
  world->state.tier_changes.count = 0;
  if (!restore->has_versions) {
    weft_versions_mark_all(world);
  }
  world->derived.cluster_version++;
}

/* Its objects were counted out already, with all the others. */
static void release_rows(weft_world *world, const weft_cluster *cluster) {
  const weft_archetype *archetype = cluster->archetype;
  for (uint32_t i = 0; archetype->managed && i < archetype->column_count; i++) {
    weft_heap_release(&world->memory,
                      world->state.types.items[archetype->columns[i].type].form.layout,
                      cluster->columns[WEFT_COLUMN_DATA + i], cluster->count);
  }
}

void weft_restore_clean_storage(weft_restore *restore) {
  weft_world *world = restore->world;
  while (restore->imported.count > 0) {
    weft_restore_free_import(restore, &restore->imported.items[--restore->imported.count]);
  }
  for (size_t index = 1; index < restore->spares.count; index++) {
    const weft_spare_cluster *spare = &restore->spares.items[index];
    if (!spare->cluster) {
      continue;
    }
    if (spare->cluster->cell != WEFT_NO_CELL) {
      weft_cell_close(world, spare->cluster->cell);
    }
    weft_block_give(&world->memory, &world->blocks, spare->stamps,
                    weft_stamps_size(spare->cluster->archetype), 0);
    release_rows(world, spare->cluster);
    weft_cluster_free(world, spare->cluster);
  }
  restore->spares.count = 0;
}
