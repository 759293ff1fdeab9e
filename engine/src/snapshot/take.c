/* Taking a snapshot of a world's data. take_schedules.c has the rest. */
#include "snapshot/copy.h"

/* A queue that has begun to drop events gets room to slide, as in the world. */
static bool reserve_values(weft_snapshot *snapshot, weft_saved_type *type,
                           const weft_declaration_state *from) {
  uint64_t wanted = from->first > 0 ? 2 * (uint64_t)from->length : from->length;
  if (wanted <= type->values.room) {
    return true;
  }
  uint64_t most = type->kind == WEFT_KIND_EVENT ? 2 * type->extent : WEFT_MAX_BUFFER_LENGTH;
  uint64_t room = WEFT_MAX_OF(wanted, WEFT_MIN_OF(2 * (uint64_t)type->values.room, most));
  weft_saved_forget_values(snapshot, type);
  char *data = room <= SIZE_MAX / type->size
                   ? weft_allocate_aligned(snapshot->memory, (size_t)room * type->size, 0)
                   : NULL;
  type->values = (weft_declaration_state){.data = data, .room = (uint32_t)room};
  type->owns_values = true;
  return data != NULL;
}

/* The owner may keep a pointer to a resource or a buffer for good, so those are always copied. */
static bool take_values(weft_snapshot *snapshot, weft_saved_type *type,
                        const weft_declaration *declaration) {
  static const weft_declaration_state none = {0};
  const weft_declaration_state *from = declaration->excluded ? &none : &declaration->state;
  type->excluded = declaration->excluded;
  type->extent = declaration->form.extent;
  if (snapshot->state.borrows) {
    type->values = *from;
    return true;
  }
  if (!reserve_values(snapshot, type, from)) {
    return false;
  }
  weft_copy_queue(snapshot->memory, type->layout, &type->values, from, type->agreed);
  type->agreed = type->kind == WEFT_KIND_EVENT ? weft_values_end(from) : 0;
  return true;
}

/* The names of the types that it has stay at the start of the text, and the others follow. */
static bool take_types(const weft_world *world, weft_snapshot *snapshot) {
  weft_saved_state *saved = &snapshot->state;
  if (!WEFT_EXTEND(snapshot->memory, saved->types, 1)) {
    return false;
  }
  weft_type last = (weft_type)saved->types.count - 1;
  saved->text.count =
      last ? saved->types.items[last].name + strlen(weft_saved_type_name(saved, last)) + 1 : 0;
  for (weft_type type = 1; type < world->state.types.count; type++) {
    const weft_declaration *declaration = &world->state.types.items[type];
    if (type > last) {
      weft_saved_type added = {.kind = declaration->kind};
      if (!weft_saved_add_name(snapshot, declaration->name, strlen(declaration->name),
                               &added.name)) {
        return false;
      }
      added.layout = weft_layout_retain(declaration->form.layout);
      if (!weft_saved_add_type(snapshot, added)) {
        return false;
      }
    }
    if (weft_kind_has_values(declaration->kind) &&
        !take_values(snapshot, &saved->types.items[type], declaration)) {
      return false;
    }
  }
  return true;
}

static bool take_ids(const weft_world *world, weft_snapshot *snapshot) {
  const weft_world_state *state = &world->state;
  weft_saved_state *saved = &snapshot->state;
  if (saved->borrows) {
    saved->slots.items = state->slots.items;
    saved->families.items = state->families.items;
  } else if (WEFT_RESERVE(snapshot->memory, saved->slots, state->slots.count) &&
             WEFT_RESERVE(snapshot->memory, saved->families, state->families.count) &&
             WEFT_RESERVE(snapshot->memory, saved->id_pages, weft_id_pages(state->slots.count))) {
    weft_copy_ids(WEFT_ID_TABLES(saved, saved->id_pages.items),
                  WEFT_ID_TABLES(state, world->history.id_pages.items));
  } else {
    return false;
  }
  saved->slots.count = state->slots.count;
  saved->families.count = state->families.count;
  saved->free_slot = state->free_slot;
  saved->free_slots = state->free_slots;
  saved->entity_count = state->entity_count;
  return true;
}

static size_t column_bytes(const weft_cluster *cluster, uint32_t column_index) {
  return (size_t)cluster->count * weft_column_at(cluster->archetype, column_index)->size;
}

/* The block has room for the cluster's capacity, so it grows only when the cluster does. */
static bool reserve_block(weft_snapshot *snapshot, weft_saved_cluster *to,
                          const weft_cluster *cluster) {
  const weft_archetype *archetype = cluster->archetype;
  size_t size = cluster->capacity * (sizeof(weft_entity) + archetype->row_size) +
                archetype->column_count * sizeof(uint64_t);
  for (uint32_t i = 0; archetype->managed && i < archetype->column_count; i++) {
    size += archetype->columns[i].alignment;
  }
  if (size > to->block_size) {
    weft_saved_forget_rows(snapshot, to);
    weft_block_give(snapshot->memory, &snapshot->state.pool, to->block, to->block_size, 0);
    to->block = weft_block_take(snapshot->memory, &snapshot->state.pool, size, 0);
    to->block_size = size;
    memset(to->versions, 0, sizeof to->versions);
  }
  return to->block != NULL;
}

static void copy_column(weft_snapshot *snapshot, const weft_cluster *cluster, uint32_t column_index,
                        weft_saved_cluster *to, char *place) {
  if (!cluster->archetype->managed || column_index < WEFT_COLUMN_DATA) {
    memcpy(place, cluster->columns[column_index], column_bytes(cluster, column_index));
    return;
  }
  weft_held_values *held = &to->held.items[column_index - WEFT_COLUMN_DATA];
  weft_type type = weft_column_at(cluster->archetype, column_index)->type;
  const weft_layout *layout = snapshot->state.types.items[type].layout;
  weft_release_held(snapshot->memory, held);
  weft_heap_copy(layout, place, cluster->columns[column_index], cluster->count);
  *held = weft_hold_values(layout, place, cluster->count);
}

/* Where a column lies in the block follows from the count, which the version of the ids covers. */
static bool copy_columns(const weft_world *world, weft_snapshot *snapshot,
                         const weft_cluster *cluster, weft_saved_cluster *to, char **columns) {
  const _Atomic uint64_t *present = world->history.clusters.items[cluster->index].versions;
  uint64_t versions[WEFT_CLUSTER_VERSIONS];
  for (size_t i = 0; i < WEFT_CLUSTER_VERSIONS; i++) {
    versions[i] = atomic_load_explicit(&present[i], memory_order_relaxed);
  }
  if (versions[0] != to->versions[0]) {
    weft_saved_forget_rows(snapshot, to);
  }
  const weft_archetype *archetype = cluster->archetype;
  if (archetype->managed && !WEFT_EXTEND(snapshot->memory, to->held, archetype->column_count)) {
    return false;
  }
  char *place = to->block;
  for (uint32_t column_index = WEFT_COLUMN_ENTITIES;
       column_index < weft_columns_end(cluster->archetype); column_index++) {
    uint32_t version = weft_version_index(column_index);
    size_t size = column_bytes(cluster, column_index);
    if (archetype->managed) { /* hooks get aligned values */
      place += (0 - (uintptr_t)place) % weft_column_at(archetype, column_index)->alignment;
    }
    if (versions[0] != to->versions[0] || versions[version] != to->versions[version]) {
      copy_column(snapshot, cluster, column_index, to, place);
    }
    *columns++ = place;
    place += weft_align_up(size, sizeof(uint64_t));
  }
  memcpy(to->versions, versions, sizeof versions);
  return true;
}

static bool take_cluster(const weft_world *world, weft_snapshot *snapshot,
                         const weft_cluster *cluster) {
  weft_saved_state *saved = &snapshot->state;
  weft_saved_cluster *to = &saved->clusters.items[cluster->index];
  size_t columns = 1 + (size_t)cluster->archetype->column_count;
  to->count = cluster->count;
  to->capacity = cluster->capacity;
  to->archetype = (uint32_t)saved->archetypes.count - 1;
  to->cell = cluster->cell;
  to->moved = world->state.moved.items[cluster->index];
  to->ids = saved->columns.count;
  if (!WEFT_PUSH(snapshot->memory, saved->listed, cluster->index) ||
      !WEFT_RESERVE_MORE(snapshot->memory, saved->columns, columns) ||
      (!saved->borrows && !reserve_block(snapshot, to, cluster))) {
    return false;
  }
  saved->columns.count += columns;
  if (saved->borrows) {
    memcpy(&saved->columns.items[to->ids], &cluster->columns[WEFT_COLUMN_ENTITIES],
           columns * sizeof(char *));
  } else if (!copy_columns(world, snapshot, cluster, to, &saved->columns.items[to->ids])) {
    return false;
  }
  return !saved->tracking ||
         (WEFT_PUSH(snapshot->memory, saved->stamps, (weft_stamp){0}) &&
          WEFT_APPEND(snapshot->memory, saved->stamps,
                      world->state.tracks.items[cluster->index].stamps, columns - 1));
}

static bool take_archetype(const weft_world *world, weft_snapshot *snapshot,
                           const weft_archetype *archetype) {
  if (!weft_saved_add_archetype(snapshot, archetype->types, archetype->type_count)) {
    return false;
  }
  weft_saved_archetype *to =
      &snapshot->state.archetypes.items[snapshot->state.archetypes.count - 1];
  to->first_rows = archetype->first_rows;
  to->most_rows = archetype->most_rows;
  to->clusters.count = archetype->clusters.count;
  for (size_t i = 0; i < archetype->clusters.count; i++) {
    if (!take_cluster(world, snapshot, archetype->clusters.items[i])) {
      return false;
    }
  }
  return true;
}

/* Both lists have room for every index. */
static void take_indices(const weft_world *world, weft_saved_state *saved) {
  const weft_world_state *state = &world->state;
  for (uint32_t index = 1; index < state->clusters.count; index++) {
    const weft_cluster *cluster = state->clusters.items[index];
    weft_saved_cluster *to = &saved->clusters.items[index];
    if (state->tracking) {
      /* Dormancy reads these at unused indices too. */
      to->arrival = state->tracks.items[index].arrival;
      to->active = atomic_load_explicit(&state->tracks.items[index].active, memory_order_relaxed);
    }
    if (!cluster) {
      to->count = 0;
      continue;
    }
    uint32_t head = cluster->cell == WEFT_NO_CELL ? cluster->archetype->ring
                                                  : weft_cell_ring(&state->grid, cluster->cell);
    for (uint32_t at = head == index ? head : 0; at; at = weft_ring_next(world, head, at)) {
      saved->ringed.items[saved->ringed.count++] = at;
    }
  }
  for (uint32_t index = state->free_cluster; index; index = state->links.items[index].next) {
    saved->free_clusters.items[saved->free_clusters.count++] = index;
  }
}

static bool take_clusters(const weft_world *world, weft_snapshot *snapshot) {
  weft_memory *memory = snapshot->memory;
  weft_saved_state *saved = &snapshot->state;
  size_t count = saved->cluster_count = world->state.clusters.count;
  saved->archetypes.count = saved->type_lists.count = saved->columns.count = 0;
  saved->listed.count = saved->ringed.count = saved->free_clusters.count = 0;
  saved->stamps.count = 0;
  if (!WEFT_EXTEND(memory, saved->clusters, count) || !WEFT_RESERVE(memory, saved->ringed, count) ||
      !WEFT_RESERVE(memory, saved->free_clusters, count)) {
    return false;
  }
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    if (!take_archetype(world, snapshot, world->state.archetypes.items[i])) {
      return false;
    }
  }
  take_indices(world, saved);
  for (size_t index = 1; world->heap.layouts.count > 0 && index < saved->clusters.count; index++) {
    if (index >= count || !world->state.clusters.items[index]) {
      weft_saved_forget_rows(snapshot, &saved->clusters.items[index]);
    }
  }
  return true;
}

static bool take_state(weft_world *world, weft_snapshot *snapshot) {
  const weft_world_state *state = &world->state;
  weft_saved_state *saved = &snapshot->state;
  WEFT_ASSERT(world->access.probing || state->tier_changes.count == 0);
  weft_saved_forget_objects(snapshot);
  snapshot->layout_version = world->derived.layout_version;
  saved->mid_tick = world->access.probing;
  saved->seed = state->seed;
  saved->random = state->random;
  saved->grid = state->grid.desc;
  saved->grid_replaced = state->grid.replaced;
  saved->any_moved = weft_needs_rebin(world);
  saved->tracking = state->tracking;
  saved->clock = state->clock;
  saved->tiers.count = saved->watches.count = saved->section_count = 0;
  size_t tiers = state->grid.tiers ? weft_tier_bytes(&saved->grid) : 0;
  return take_types(world, snapshot) && take_ids(world, snapshot) &&
         take_clusters(world, snapshot) && weft_take_links(world, snapshot) &&
         WEFT_APPEND(snapshot->memory, saved->tiers, state->grid.tiers, tiers) &&
         WEFT_APPEND(snapshot->memory, saved->watches, state->watches.items,
                     state->watches.count) &&
         weft_take_schedules(world, snapshot) && weft_saved_list_objects(snapshot);
}

/* The hooks may read all and change nothing, since a save's rows are still the world's own. */
static weft_status call_hooks(weft_world *world, weft_snapshot *snapshot) {
  if (world->history.hooks.count == 0) {
    return WEFT_OK;
  }
  uint8_t by_type[WEFT_MAX_TYPES + 1];
  weft_rights rights = {memset(by_type, WEFT_MAY_READ | WEFT_MAY_GET, world->state.types.count),
                        (uint32_t)world->state.types.count, .title = "a snapshot's hook"};
  weft_world_access access = world->access;
  world->access.mode = WEFT_MODE_SHARED;
  world->access.running = true;
  world->access.rights = &rights;
  weft_status status = WEFT_OK;
  for (size_t i = 0; status == WEFT_OK && i < world->history.hooks.count; i++) {
    const weft_snapshot_hooks *hooks = &world->history.hooks.items[i];
    status = hooks->on_snapshot ? hooks->on_snapshot(hooks->user, snapshot) : WEFT_OK;
  }
  world->access.mode = access.mode;
  world->access.running = access.running;
  world->access.rights = access.rights;
  return status;
}

static weft_status fill(weft_world *world, weft_snapshot *snapshot) {
  if ((!snapshot->state.borrows && !weft_versions_settle(world)) || !take_state(world, snapshot)) {
    return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for a snapshot");
  }
  return call_hooks(world, snapshot);
}

static weft_status take_new(weft_world *world, bool borrows, weft_snapshot **snapshot) {
  weft_snapshot *made = weft_snapshot_new(world->memory.allocator);
  if (!made) {
    return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for a snapshot");
  }
  made->state.borrows = borrows;
  if (!borrows) {
    weft_snapshot_attach(made, world);
  }
  weft_status status = fill(world, made);
  if (status == WEFT_OK) {
    *snapshot = made;
  } else {
    (void)weft_snapshot_close(made);
  }
  return status;
}

weft_status weft_snapshot_borrow(weft_world *world, weft_snapshot **snapshot) {
  WEFT_TRY(weft_require_idle(world, "save the world"));
  WEFT_TRY(weft_require_free(world));
  return take_new(world, true, snapshot);
}

/* Empties a snapshot that came from elsewhere, and makes it this world's. */
static weft_status adopt(weft_world *world, weft_snapshot *snapshot) {
  const weft_allocator *its = &snapshot->own.allocator;
  const weft_allocator *ours = &world->memory.allocator;
  if (snapshot->owned.world || its->reallocate != ours->reallocate || its->user != ours->user) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "the snapshot to overwrite belongs to another %s; take a new one",
                     snapshot->owned.world ? "open world" : "allocator");
  }
  weft_snapshot_clear(snapshot);
  weft_snapshot_attach(snapshot, world);
  return WEFT_OK;
}

weft_status weft_world_snapshot(weft_world *world, weft_snapshot **snapshot) {
  WEFT_TRY(weft_require_owner(world));
  if (!world->access.probing || world->access.deferring > 0) {
    WEFT_TRY(weft_require_idle(world, "take a snapshot"));
  }
  WEFT_TRY(weft_require_free(world));
  if (!snapshot) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_world_snapshot needs a result");
  }
  weft_snapshot *old = *snapshot;
  if (!old) {
    return take_new(world, false, snapshot);
  }
  if (old->owned.world != world) {
    WEFT_TRY(adopt(world, old));
  } else if (old->layout_version != world->derived.layout_version) {
    weft_snapshot_clear(old);
  }
  weft_status status = fill(world, old);
  if (status != WEFT_OK) {
    weft_snapshot_clear(old);
  }
  return status;
}
