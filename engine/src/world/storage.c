#include "world/storage.h"

#include "query/query.h"
#include "space/grid.h"

weft_status weft_storage_init(weft_world *world, uint64_t seed) {
  world->owner = weft_thread_id();
  world->seed = seed;
  world->random = weft_hash_word(seed, 0);
  world->clock = 1;
  weft_memory *memory = &world->memory;
  weft_slot unused = {WEFT_SLOT_RETIRED, 0};
  bool made = WEFT_PUSH(memory, world->slots, unused) && WEFT_EXTEND(memory, world->types, 1) &&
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
  WEFT_RELEASE_ARRAY(memory, world->slots);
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
