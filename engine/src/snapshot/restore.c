/* The order of a restore. restore.h has its invariants. */
#include "snapshot/restore.h"

static void destroy(weft_owned *owned) {
  weft_restore *restore = (weft_restore *)owned;
  weft_memory *memory = &owned->world->memory;
  WEFT_RELEASE_ARRAY(memory, restore->matches);
  WEFT_RELEASE_ARRAY(memory, restore->sources);
  WEFT_RELEASE_ARRAY(memory, restore->targets);
  WEFT_RELEASE_ARRAY(memory, restore->order);
  WEFT_RELEASE_ARRAY(memory, restore->archetype_sources);
  WEFT_RELEASE_ARRAY(memory, restore->spares);
  WEFT_RELEASE_ARRAY(memory, restore->imported);
  WEFT_RELEASE_ARRAY(memory, restore->startups);
  weft_index_destroy(memory, &restore->writers);
  weft_release(memory, restore, sizeof *restore);
}

static weft_restore *restore_of(weft_world *world) {
  weft_restore **restore = &world->history.restore;
  if (!*restore && (*restore = weft_allocate_zeroed(&world->memory, sizeof **restore))) {
    weft_owned_add(world, &(*restore)->owned, destroy);
    (*restore)->world = world;
  }
  return *restore;
}

/* The world's declaration of an object's type, or NULL if that is dropped. */
static const weft_declaration *declaration_of(const weft_restore *restore,
                                              const weft_object *object) {
  weft_type type = restore->matches.items[object->type].type;
  return type ? &restore->world->state.types.items[type] : NULL;
}

static bool has_new_handle(const weft_restore *restore, size_t object) {
  return restore->desc.handles && restore->desc.handles[object] != WEFT_SAME_HANDLE;
}

static weft_status check_objects(const weft_restore *restore) {
  for (size_t i = 0; !restore->same_world && i < restore->saved->objects.count; i++) {
    const weft_declaration *type = declaration_of(restore, &restore->saved->objects.items[i]);
    if (type && type->count && !has_new_handle(restore, i)) {
      return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                       "the snapshot's handles of %s are another world's; give the restore this "
                       "world's, as `handles`",
                       type->name);
    }
  }
  return WEFT_OK;
}

/* The new ones come first, so that a handle that stays is never without a copy. */
static void count_objects(const weft_restore *restore) {
  weft_world *world = restore->world;
  for (size_t i = 0; i < restore->saved->objects.count; i++) {
    const weft_object *object = &restore->saved->objects.items[i];
    const weft_declaration *type = declaration_of(restore, object);
    if (type) {
      weft_count_handle(
          type, has_new_handle(restore, i) ? &restore->desc.handles[i] : &object->handle, 1);
    }
  }
  for (size_t a = 0; a < world->state.archetypes.count; a++) {
    const weft_archetype *archetype = world->state.archetypes.items[a];
    for (uint32_t i = 0; archetype->managed && i < archetype->column_count; i++) {
      const weft_declaration *type = &world->state.types.items[archetype->columns[i].type];
      for (size_t c = 0; type->kind == WEFT_KIND_OBJECT && c < archetype->clusters.count; c++) {
        const weft_cluster *cluster = archetype->clusters.items[c];
        weft_values_destroy(world, type, cluster->columns[WEFT_COLUMN_DATA + i], cluster->count);
      }
    }
  }
}

static void store_handles(const weft_restore *restore) {
  for (size_t i = 0; restore->desc.handles && i < restore->saved->objects.count; i++) {
    const weft_object *object = &restore->saved->objects.items[i];
    weft_type type = restore->matches.items[object->type].type;
    if (type && has_new_handle(restore, i)) {
      weft_place place = weft_place_of(restore->world, object->entity, type);
      weft_mark_column(restore->world, place.cluster, place.column_index);
      memcpy(weft_place_data(&place, sizeof(uint32_t)), &restore->desc.handles[i],
             sizeof(uint32_t));
    }
  }
}

/* A row that was converted counts as changed anyway, and one with a new handle must not. */
static void commit_watches(const weft_restore *restore) {
  const weft_saved_state *saved = restore->saved;
  weft_bytes *log = &restore->world->state.watches;
  log->count = 0;
  for (size_t offset = 0; offset < saved->watches.count;) {
    const weft_watch *watch = (const weft_watch *)(saved->watches.items + offset);
    const weft_type_match *match = &restore->matches.items[watch->type];
    bool may_have_new_handle =
        restore->desc.handles && saved->types.items[watch->type].kind == WEFT_KIND_OBJECT;
    size_t size = weft_watch_size(watch);
    if (match->type && !match->converts && !may_have_new_handle) {
      weft_watch *copy = memcpy(log->items + log->count, watch, size);
      copy->type = match->type;
      copy->author.id = weft_restore_writer(restore, watch->author.id);
      log->count += size;
    }
    offset += size;
  }
}

static weft_status prepare(weft_restore *restore) {
  weft_world *world = restore->world;
  /* The engine declares that tag when it is first needed, which here is now. */
  WEFT_TRY(weft_saved_find_type(restore->saved, WEFT_DISABLED_NAME) ? weft_disabled_tag(world, NULL)
                                                                    : WEFT_OK);
  WEFT_TRY(weft_restore_match_types(restore));
  WEFT_TRY(check_objects(restore));
  if ((restore->has_versions && !weft_versions_settle(world)) ||
      !WEFT_RESERVE(&world->memory, world->state.watches, restore->saved->watches.count)) {
    return WEFT_NO_MEMORY();
  }
  WEFT_TRY(weft_restore_prepare_schedules(restore));
  WEFT_TRY(weft_restore_prepare_values(restore));
  WEFT_TRY(weft_restore_prepare_links(restore));
  WEFT_TRY(weft_restore_prepare_archetypes(restore));
  WEFT_TRY(weft_restore_prepare_grid(restore));
  return weft_restore_prepare_storage(restore);
}

static void commit(weft_restore *restore) {
  weft_world *world = restore->world;
  const weft_saved_state *saved = restore->saved;
  restore->report = (weft_printer){restore->desc.report, restore->desc.user, false};
  if (restore->desc.report) {
    (void)weft_restore_match_types(restore); /* it passed in silence, and has its memory */
  }
  world->state.seed = saved->seed;
  world->state.random = saved->random;
  world->state.clock = saved->clock;
  count_objects(restore);
  weft_restore_commit_values(restore);
  weft_restore_commit_schedules(restore);
  weft_restore_commit_grid(restore);
  weft_restore_commit_storage(restore);
  weft_restore_commit_links(restore);
  store_handles(restore);
  commit_watches(restore);
}

static weft_status put_back(weft_world *world, const weft_snapshot *snapshot,
                            const weft_restore_desc *desc) {
  weft_restore *restore = restore_of(world);
  if (!restore) {
    return WEFT_NO_MEMORY();
  }
  restore->saved = &snapshot->state;
  restore->desc = *desc;
  restore->report = (weft_printer){0};
  restore->same_world = snapshot->owned.world == world;
  restore->has_versions =
      restore->same_world && snapshot->layout_version == world->derived.layout_version;
  restore->old_archetypes = world->state.archetypes.count;
  weft_status status = prepare(restore);
  if (status == WEFT_OK) {
    commit(restore);
  }
  weft_restore_clean_storage(restore);
  weft_restore_clean_grid(restore, status == WEFT_OK);
  weft_restore_clean_archetypes(restore, status == WEFT_OK);
  weft_restore_clean_values(restore);
  weft_restore_clean_schedules(restore);
  if (status == WEFT_OK && restore->regrids && world->state.grid.desc.position) {
    /* If memory is short, the next run goes on with this, or reports it. */
    (void)weft_rebin(world, NULL);
  }
  return status;
}

/* The world counts as running, which refuses the calls that would disturb this one. */
static weft_status call_before(weft_world *world, const weft_snapshot *snapshot,
                               weft_restore_desc *desc) {
  weft_status status = WEFT_OK;
  world->access.running = true;
  for (size_t i = 0; status == WEFT_OK && i < world->history.hooks.count; i++) {
    const weft_snapshot_hooks *hooks = &world->history.hooks.items[i];
    status = hooks->before_restore ? hooks->before_restore(hooks->user, snapshot, desc) : WEFT_OK;
  }
  world->access.running = false;
  return status;
}

static weft_status call_after(weft_world *world, const weft_snapshot *snapshot) {
  weft_status first = WEFT_OK;
  char message[WEFT_MESSAGE_SIZE];
  for (size_t i = 0; i < world->history.hooks.count; i++) {
    const weft_snapshot_hooks *hooks = &world->history.hooks.items[i];
    weft_status status = hooks->on_restore ? hooks->on_restore(hooks->user, snapshot) : WEFT_OK;
    if (status != WEFT_OK && first == WEFT_OK) {
      first = status;
      memcpy(message, weft_last_error(), strlen(weft_last_error()) + 1);
    }
  }
  return first == WEFT_OK ? WEFT_OK : weft_set_error(first, message);
}

weft_status weft_world_restore(weft_world *world, const weft_snapshot *snapshot,
                               const weft_restore_desc *desc) {
  WEFT_TRY(weft_require_idle(world, "restore a snapshot"));
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_snapshot_require(snapshot));
  weft_restore_desc options = desc ? *desc : (weft_restore_desc){0};
  WEFT_TRY(WEFT_CHECK_RESERVED(&options, "weft_restore_desc"));
  if (snapshot->state.mid_tick) {
    return WEFT_FAIL(WEFT_ERROR_STATE,
                     "the snapshot was taken by a probe, in the middle of a tick, "
                     "so it can be compared but not restored");
  }
  WEFT_TRY(snapshot->owned.world == world ? WEFT_OK : weft_snapshot_require_portable(snapshot));
  WEFT_TRY(call_before(world, snapshot, &options));
  WEFT_TRY(put_back(world, snapshot, &options));
  return call_after(world, snapshot);
}
