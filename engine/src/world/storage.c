#include "world/storage.h"

#include "base/hash.h"
#include "query/query.h"
#include "space/grid.h"
#include "storage/crowds.h"
#include "types/heap.h"

weft_status weft_storage_init(weft_world *world, uint64_t seed) {
  world->state.seed = seed;
  world->state.random = weft_hash_word(seed, 0);
  world->state.clock = 1;
  weft_memory *memory = &world->memory;
  weft_heap_open(world);
  weft_blocks_init(&world->headers, &world->depot);
  weft_blocks_init(&world->blocks, &world->depot);
  for (size_t i = 0; i < WEFT_COLUMN_POOLS; i++) {
    weft_blocks_init(&world->column_pools[i], &world->depot);
  }
  weft_slot unused = {WEFT_SLOT_RETIRED, 0};
  bool made =
      WEFT_PUSH(memory, world->state.slots, unused) && WEFT_EXTEND(memory, world->state.types, 1) &&
      WEFT_EXTEND(memory, world->state.clusters, 1) && WEFT_EXTEND(memory, world->state.links, 1) &&
      WEFT_EXTEND(memory, world->state.moved, 1);
  return made ? WEFT_OK : WEFT_NO_MEMORY();
}

void weft_storage_destroy(weft_world *world) {
  WEFT_ASSERT(world->access.deferring == 0 && world->scratch.deferred.count == 0);
  weft_memory *memory = &world->memory;
  while (world->owned) {
    weft_owned_destroy(world->owned);
  }
  weft_iterators_destroy(world);
  weft_crowds_forget(world);
  weft_archetypes_destroy(world);
  weft_outgrown_release(world);
  weft_grid_destroy(world, &world->state.grid);
  weft_rebin_destroy(world);
  weft_types_truncate(world, 1);
  weft_heap_close(world);
  weft_index_destroy(memory, &world->derived.type_index);
  WEFT_RELEASE_ARRAY(memory, world->state.slots);
  WEFT_RELEASE_ARRAY(memory, world->state.types);
  WEFT_RELEASE_ARRAY(memory, world->state.families);
  WEFT_RELEASE_ARRAY(memory, world->state.relations);
  weft_names_release(memory, &world->state.names);
  WEFT_RELEASE_ARRAY(memory, world->scratch.doomed);
  WEFT_RELEASE_ARRAY(memory, world->scratch.is_doomed);
  WEFT_RELEASE_ARRAY(memory, world->state.clusters);
  WEFT_RELEASE_ARRAY(memory, world->state.links);
  WEFT_RELEASE_ARRAY(memory, world->state.moved);
  WEFT_RELEASE_ARRAY(memory, world->state.tracks);
  WEFT_RELEASE_ARRAY(memory, world->state.tier_changes);
  WEFT_RELEASE_ARRAY(memory, world->scratch.spawned);
  WEFT_RELEASE_ARRAY(memory, world->scratch.transfers);
  WEFT_RELEASE_ARRAY(memory, world->scratch.deferred);
  WEFT_RELEASE_ARRAY(memory, world->scratch.draining);
  WEFT_RELEASE_ARRAY(memory, world->scratch.imported);
  WEFT_RELEASE_ARRAY(memory, world->scratch.awaited);
  WEFT_RELEASE_ARRAY(memory, world->state.watches);
  WEFT_RELEASE_ARRAY(memory, world->history.clusters);
  WEFT_RELEASE_ARRAY(memory, world->history.id_pages);
  WEFT_RELEASE_ARRAY(memory, world->history.hooks);
  WEFT_RELEASE_ARRAY(memory, world->scratch.outgrown);
  weft_depot_destroy(memory, &world->depot);
}
