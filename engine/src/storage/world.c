#include "storage/world.h"

#include "storage/cluster.h"
#include "storage/grid.h"
#include "storage/query.h"

weft_status weft_storage_init(weft_world *world, uint64_t seed) {
  world->owner = weft_thread_id();
  world->seed = seed;
  world->random = weft_hash_word(seed, 0);
  world->clock = 1;
  weft_memory *memory = &world->memory;
  weft_record unused = {WEFT_SLOT_RETIRED, 0};
  bool made = WEFT_PUSH(memory, world->records, unused) && WEFT_EXTEND(memory, world->types, 1) &&
              WEFT_EXTEND(memory, world->clusters, 1) && WEFT_EXTEND(memory, world->links, 1) &&
              WEFT_EXTEND(memory, world->moved, 1);
  return made ? WEFT_OK : WEFT_NO_MEMORY();
}

void weft_storage_destroy(weft_world *world) {
  weft_memory *memory = &world->memory;
  while (world->owned) {
    weft_owned_destroy(world->owned);
  }
  weft_iterators_destroy(world);
  weft_archetypes_destroy(world);
  weft_outgrown_release(world);
  weft_grid_destroy(world, &world->grid);
  weft_rebin_destroy(world);
  weft_types_truncate(world, 1);
  weft_index_destroy(memory, &world->type_index);
  WEFT_RELEASE_ARRAY(memory, world->records);
  WEFT_RELEASE_ARRAY(memory, world->types);
  WEFT_RELEASE_ARRAY(memory, world->families);
  WEFT_RELEASE_ARRAY(memory, world->clusters);
  WEFT_RELEASE_ARRAY(memory, world->links);
  WEFT_RELEASE_ARRAY(memory, world->moved);
  WEFT_RELEASE_ARRAY(memory, world->tracks);
  WEFT_RELEASE_ARRAY(memory, world->tier_changes);
  WEFT_RELEASE_ARRAY(memory, world->spawned);
  WEFT_RELEASE_ARRAY(memory, world->deferred);
  WEFT_RELEASE_ARRAY(memory, world->draining);
  WEFT_RELEASE_ARRAY(memory, world->awaited);
  WEFT_RELEASE_ARRAY(memory, world->watches);
  weft_blocks_destroy(memory, &world->headers);
  weft_blocks_destroy(memory, &world->blocks);
  WEFT_RELEASE_ARRAY(memory, world->outgrown);
  for (size_t i = 0; i < WEFT_COLUMN_POOLS; i++) {
    weft_blocks_destroy(memory, &world->column_pools[i]);
  }
}

void weft_owned_add(weft_world *world, weft_owned *owned, void (*destroy)(weft_owned *)) {
  uint64_t stage = world->mode == WEFT_MODE_STAGING ? world->stage : 0;
  *owned = (weft_owned){world->owned, &world->owned, world, destroy, stage};
  if (owned->next) {
    owned->next->link = &owned->next;
  }
  world->owned = owned;
}

void weft_owned_destroy(weft_owned *owned) {
  *owned->link = owned->next;
  if (owned->next) {
    owned->next->link = owned->link;
  }
  owned->destroy(owned);
}

weft_status weft_refuse(const weft_world *world) {
  if (!world) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the world is NULL");
  }
  if (!weft_is_owner(world)) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "only the world's owner thread, which created it, may make "
                                        "this call; a body on another thread uses its context");
  }
  if (world->mode == WEFT_MODE_STAGING) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "loading only stages declarations, so the world's data is "
                                       "out of reach here; move this into a startup system");
  }
  return WEFT_FAIL(WEFT_ERROR_STATE,
                   "%s may not make this call on the world while other bodies can be running; use "
                   "its context, or make the system exclusive",
                   world->rights ? world->rights->title : "a body");
}

weft_status weft_refuse_access(const weft_world *world, const weft_rights *rights, weft_type type,
                               unsigned right) {
  const char *name = weft_name_of(world, type);
  weft_kind kind = world->types.items[type].kind;
  if (right == WEFT_MAY_READ) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s reads %s, which it did not declare; add %s to its reads", rights->title,
                     name, name);
  }
  bool as_term = rights->scripted && kind == WEFT_KIND_COMPONENT;
  return WEFT_FAIL(WEFT_ERROR_ACCESS, "%s %s %s, which it %s; add %s to its writes%s%s%s",
                   rights->title, kind == WEFT_KIND_EVENT ? "emits" : "writes", name,
                   weft_rights_on(rights, type) ? "only reads" : "did not declare", name,
                   as_term ? ", or use weft.mut(" : "", as_term ? name : "",
                   as_term ? ") in its query" : "");
}

weft_status weft_require_idle(const weft_world *world, const char *action) {
  WEFT_TRY(weft_require_owner(world));
  if (world->running || world->deferring > 0) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "cannot %s %s", action,
                     world->running ? "during a run" : "inside a query iteration or an observer");
  }
  return WEFT_OK;
}

weft_status weft_require_right(const weft_world *world, weft_type type, unsigned right) {
  if (world->mode == WEFT_MODE_STAGING) {
    bool readable = right == WEFT_MAY_READ && !weft_layout_will_change(world, type);
    return readable ? WEFT_OK : weft_refuse(world);
  }
  if (!world->rights) {
    return weft_refuse(world);
  }
  return weft_rights_on(world->rights, type) & right
             ? WEFT_OK
             : weft_refuse_access(world, world->rights, type, right);
}

uint32_t weft_world_entity_count(const weft_world *world) {
  return world ? world->entity_count : 0;
}

weft_status weft_world_random(weft_world *world, double *value) {
  WEFT_TRY(weft_require_free(world));
  if (!value) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_world_random needs a result");
  }
  *value = weft_random_next(&world->random);
  return WEFT_OK;
}
