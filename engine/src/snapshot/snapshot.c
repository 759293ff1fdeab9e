/* A snapshot's lifetime, and the parts that taking and reading both add to it. */
#include "snapshot/snapshot.h"

#include "base/hash.h"

weft_snapshot *weft_snapshot_new(weft_allocator allocator) {
  allocator = weft_allocator_or_default(allocator);
  weft_snapshot *snapshot = allocator.reallocate(allocator.user, NULL, 0, sizeof *snapshot);
  if (snapshot) {
    memset(snapshot, 0, sizeof *snapshot);
    weft_memory_init(&snapshot->own, allocator);
    snapshot->memory = &snapshot->own;
    weft_blocks_init(&snapshot->state.pool, &snapshot->state.depot);
  }
  return snapshot;
}

static void count_objects(const weft_snapshot *snapshot, int32_t change) {
  const weft_world *world = snapshot->owned.world;
  for (size_t i = 0; world && i < snapshot->state.objects.count; i++) {
    const weft_object *object = &snapshot->state.objects.items[i];
    weft_count_handle(&world->state.types.items[object->type], &object->handle, change);
  }
}

static void detach(weft_owned *owned) {
  weft_snapshot *snapshot = (weft_snapshot *)owned;
  count_objects(snapshot, -1);
  weft_snapshot_release_memento(snapshot);
  owned->world = NULL;
  snapshot->memory = &snapshot->own;
}

void weft_snapshot_attach(weft_snapshot *snapshot, weft_world *world) {
  weft_owned_add(world, &snapshot->owned, detach);
  snapshot->memory = &world->memory;
}

weft_snapshot *weft_snapshot_of(weft_owned *owned) {
  return owned->destroy == detach ? (weft_snapshot *)owned : NULL;
}

void weft_saved_forget_objects(weft_snapshot *snapshot) {
  count_objects(snapshot, -1);
  snapshot->state.objects.count = 0;
  weft_snapshot_release_memento(snapshot);
  snapshot->memento.refusal = NULL;
}

void weft_saved_forget_calls(weft_snapshot *snapshot) {
  weft_saved_state *saved = &snapshot->state;
  while (saved->calls.count > 0) {
    weft_layout_drop(snapshot->memory, saved->calls.items[--saved->calls.count].layout);
  }
  saved->call_values.count = 0;
}

void weft_saved_forget_rows(weft_snapshot *snapshot, weft_saved_cluster *cluster) {
  if (cluster->held.count > 0) {
    memset(cluster->versions, 0, sizeof cluster->versions);
  }
  while (cluster->held.count > 0) {
    weft_release_held(snapshot->memory, &cluster->held.items[--cluster->held.count]);
  }
}

void weft_saved_forget_values(weft_snapshot *snapshot, weft_saved_type *type) {
  if (type->owns_values) {
    weft_heap_release(snapshot->memory, type->layout,
                      (char *)weft_values_start(&type->values, type->size), type->values.length);
    weft_release_aligned(snapshot->memory, type->values.data);
  }
}

static void release_storage(weft_snapshot *snapshot) {
  weft_memory *memory = snapshot->memory;
  weft_saved_state *saved = &snapshot->state;
  for (size_t i = 0; i < saved->clusters.count; i++) {
    weft_saved_cluster *cluster = &saved->clusters.items[i];
    weft_saved_forget_rows(snapshot, cluster);
    WEFT_RELEASE_ARRAY(memory, cluster->held);
    weft_block_give(memory, &saved->pool, cluster->block, cluster->block_size, 0);
  }
  if (!saved->borrows) {
    WEFT_RELEASE_ARRAY(memory, saved->slots);
    WEFT_RELEASE_ARRAY(memory, saved->families);
    weft_names_release(memory, &saved->names);
  }
  WEFT_RELEASE_ARRAY(memory, saved->id_pages);
  WEFT_RELEASE_ARRAY(memory, saved->archetypes);
  WEFT_RELEASE_ARRAY(memory, saved->type_lists);
  WEFT_RELEASE_ARRAY(memory, saved->clusters);
  WEFT_RELEASE_ARRAY(memory, saved->listed);
  WEFT_RELEASE_ARRAY(memory, saved->ringed);
  WEFT_RELEASE_ARRAY(memory, saved->free_clusters);
  WEFT_RELEASE_ARRAY(memory, saved->columns);
  WEFT_RELEASE_ARRAY(memory, saved->objects);
  WEFT_RELEASE_ARRAY(memory, saved->tiers);
  WEFT_RELEASE_ARRAY(memory, saved->stamps);
  WEFT_RELEASE_ARRAY(memory, saved->watches);
  weft_depot_destroy(memory, &saved->depot);
}

static void release_schedules(weft_memory *memory, weft_saved_state *saved) {
  WEFT_RELEASE_ARRAY(memory, saved->schedules);
  WEFT_RELEASE_ARRAY(memory, saved->systems);
  WEFT_RELEASE_ARRAY(memory, saved->cursors);
  WEFT_RELEASE_ARRAY(memory, saved->readers);
  WEFT_RELEASE_ARRAY(memory, saved->visits);
  WEFT_RELEASE_ARRAY(memory, saved->recent_dt);
  WEFT_RELEASE_ARRAY(memory, saved->sleepers);
  WEFT_RELEASE_ARRAY(memory, saved->startups);
  WEFT_RELEASE_ARRAY(memory, saved->calls);
  WEFT_RELEASE_ARRAY(memory, saved->call_values);
}

void weft_snapshot_clear(weft_snapshot *snapshot) {
  weft_memory *memory = snapshot->memory;
  weft_saved_state *saved = &snapshot->state;
  weft_saved_forget_objects(snapshot);
  weft_saved_forget_calls(snapshot);
  release_storage(snapshot);
  release_schedules(memory, saved);
  for (size_t i = 0; i < saved->types.count; i++) {
    weft_saved_type *type = &saved->types.items[i];
    weft_saved_forget_values(snapshot, type);
    weft_layout_drop(memory, type->layout);
    if (type->links && !saved->borrows) {
      weft_links_release(memory, type->links);
      weft_release(memory, type->links, sizeof *type->links);
    }
  }
  for (size_t i = 0; i < saved->sections.count; i++) {
    WEFT_RELEASE_ARRAY(memory, saved->sections.items[i].bytes);
  }
  WEFT_RELEASE_ARRAY(memory, saved->types);
  WEFT_RELEASE_ARRAY(memory, saved->sections);
  WEFT_RELEASE_ARRAY(memory, saved->text);
  WEFT_RELEASE_ARRAY(memory, saved->file);
  weft_index_destroy(memory, &saved->type_index);
  memset(saved, 0, sizeof *saved);
  weft_blocks_init(&saved->pool, &saved->depot);
}

/* A world whose last snapshot is gone stops marking, unless other threads may be doing so now. */
static void stop_marking_if_unused(weft_world *world) {
  for (weft_owned *owned = world->owned; owned; owned = owned->next) {
    if (weft_snapshot_of(owned)) {
      return;
    }
  }
  if (!world->access.running) {
    world->history.clusters.count = world->history.id_pages.count = 0;
  }
}

weft_status weft_snapshot_close(weft_snapshot *snapshot) {
  if (!snapshot) {
    return WEFT_OK;
  }
  weft_world *world = snapshot->owned.world;
  WEFT_TRY(world ? weft_require_owner(world) : WEFT_OK);
  weft_snapshot_clear(snapshot);
  weft_memory *memory = snapshot->memory;
  weft_allocator allocator = memory->allocator;
  weft_memory_destroy(&snapshot->own);
  if (world) {
    weft_owned_destroy(&snapshot->owned);
    stop_marking_if_unused(world);
    weft_release(memory, snapshot, sizeof *snapshot);
  } else {
    allocator.reallocate(allocator.user, snapshot, sizeof *snapshot, 0);
  }
  return WEFT_OK;
}

weft_status weft_snapshot_require(const weft_snapshot *snapshot) {
  if (!snapshot) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the snapshot is NULL");
  }
  return snapshot->state.types.count > 0
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_STATE,
                         "the snapshot is empty, since the last attempt to take it failed");
}

bool weft_saved_add_name(weft_snapshot *snapshot, const char *text, size_t length,
                         weft_saved_name *name) {
  weft_bytes *pool = &snapshot->state.text;
  *name = pool->count;
  return WEFT_APPEND(snapshot->memory, *pool, text, length) &&
         WEFT_PUSH(snapshot->memory, *pool, '\0');
}

bool weft_saved_add_type(weft_snapshot *snapshot, weft_saved_type type) {
  weft_saved_state *saved = &snapshot->state;
  type.size = weft_stored_size(type.kind, type.layout);
  if (!weft_index_reserve(snapshot->memory, &saved->type_index) ||
      !WEFT_PUSH(snapshot->memory, saved->types, type)) {
    weft_layout_drop(snapshot->memory, type.layout);
    return false;
  }
  weft_index_insert(&saved->type_index, weft_hash_string(0, weft_saved_text(saved, type.name)),
                    (uint32_t)saved->types.count - 1);
  return true;
}

weft_type weft_saved_find_type(const weft_saved_state *saved, const char *name) {
  uint64_t hash = weft_hash_string(0, name);
  uint32_t probe = 0;
  weft_type type;
  do {
    type = weft_index_next(&saved->type_index, hash, &probe);
  } while (type && strcmp(weft_saved_type_name(saved, type), name) != 0);
  return type;
}

bool weft_saved_add_archetype(weft_snapshot *snapshot, const weft_type *types, uint32_t count) {
  weft_saved_state *saved = &snapshot->state;
  size_t first = saved->type_lists.count;
  weft_saved_archetype archetype = {.types = {first, count},
                                    .columns.first = first + count,
                                    .clusters.first = saved->listed.count};
  /* One more, so that the list of an entity without components has an address too. */
  if (!WEFT_RESERVE_MORE(snapshot->memory, saved->type_lists, 2 * (size_t)count + 1)) {
    return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    saved->type_lists.items[first + i] = types[i];
    if (saved->types.items[types[i]].size > 0) {
      saved->type_lists.items[archetype.columns.first + archetype.columns.count++] = types[i];
    }
  }
  saved->type_lists.count += count + archetype.columns.count;
  return WEFT_PUSH(snapshot->memory, saved->archetypes, archetype);
}

static bool list_column(weft_snapshot *snapshot, const weft_saved_archetype *archetype,
                        size_t column) {
  weft_saved_state *saved = &snapshot->state;
  weft_type type = weft_saved_column_type(saved, archetype, column);
  for (size_t c = 0; c < archetype->clusters.count; c++) {
    const weft_saved_cluster *cluster =
        &saved->clusters.items[saved->listed.items[archetype->clusters.first + c]];
    const uint32_t *handles = (const uint32_t *)weft_saved_column(saved, cluster, column);
    for (uint32_t row = 0; row < cluster->count; row++) {
      weft_object object = {weft_saved_ids(saved, cluster)[row], type, handles[row]};
      if (object.handle && !WEFT_PUSH(snapshot->memory, saved->objects, object)) {
        return false;
      }
    }
  }
  return true;
}

bool weft_saved_list_objects(weft_snapshot *snapshot) {
  weft_saved_state *saved = &snapshot->state;
  WEFT_ASSERT(saved->objects.count == 0);
  for (size_t a = 0; a < saved->archetypes.count; a++) {
    const weft_saved_archetype *archetype = &saved->archetypes.items[a];
    for (size_t column = 0; column < archetype->columns.count; column++) {
      weft_kind kind = saved->types.items[weft_saved_column_type(saved, archetype, column)].kind;
      if (kind == WEFT_KIND_OBJECT && !list_column(snapshot, archetype, column)) {
        saved->objects.count = 0;
        return false;
      }
    }
  }
  count_objects(snapshot, 1);
  return true;
}
