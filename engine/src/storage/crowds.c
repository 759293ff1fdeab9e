#include "storage/crowds.h"

#include "base/hash.h"
#include "storage/cluster.h"

#define FIRST_IN_BUCKET UINT32_MAX

static uint32_t *bucket_of(const weft_crowds *crowds, const weft_archetype *archetype,
                           uint32_t cell) {
  return &crowds->entries[weft_hash_word(archetype->key, cell) & (crowds->size - 1)].bucket;
}

static bool is_listed(const weft_crowds *crowds, uint32_t index) {
  return index < crowds->size && crowds->entries[index].previous != 0;
}

void weft_crowds_forget(weft_world *world) {
  weft_crowds *crowds = &world->derived.crowds;
  weft_release(&world->memory, crowds->entries, crowds->size * sizeof *crowds->entries);
  *crowds = (weft_crowds){0};
}

/* A table that is too small is replaced by an empty one, which fills again as cells are searched.
 */
static bool cover_all_clusters(weft_world *world) {
  weft_crowds *crowds = &world->derived.crowds;
  size_t size = WEFT_MAX_OF(crowds->size, (size_t)1);
  while (size < world->state.clusters.count) {
    size *= 2;
  }
  if (size > crowds->size) {
    weft_crowds_forget(world);
    crowds->entries = weft_allocate_zeroed(&world->memory, size * sizeof *crowds->entries);
    crowds->size = crowds->entries ? size : 0;
  }
  return crowds->size > 0;
}

static void list(weft_crowds *crowds, const weft_cluster *cluster) {
  uint32_t *bucket = bucket_of(crowds, cluster->archetype, cluster->cell);
  crowds->entries[cluster->index].next = *bucket;
  crowds->entries[cluster->index].previous = FIRST_IN_BUCKET;
  if (*bucket) {
    crowds->entries[*bucket].previous = cluster->index;
  }
  *bucket = cluster->index;
}

void weft_crowd_remove(weft_world *world, const weft_cluster *cluster) {
  weft_crowds *crowds = &world->derived.crowds;
  if (!is_listed(crowds, cluster->index)) {
    return;
  }
  weft_crowd_entry *entry = &crowds->entries[cluster->index];
  *(entry->previous == FIRST_IN_BUCKET ? bucket_of(crowds, cluster->archetype, cluster->cell)
                                       : &crowds->entries[entry->previous].next) = entry->next;
  if (entry->next) {
    crowds->entries[entry->next].previous = entry->previous;
  }
  entry->previous = 0;
}

/* Lists the clusters with room that are not listed yet, from the last to the first. */
static void list_ring(weft_world *world, uint32_t head) {
  weft_crowds *crowds = &world->derived.crowds;
  uint32_t count = 0;
  uint32_t last = 0;
  for (uint32_t index = head; index && !is_listed(crowds, index) &&
                              !weft_cluster_is_full(world->state.clusters.items[index]);
       index = weft_ring_next(world, head, index)) {
    last = index;
    count++;
  }
  for (; count > 0; count--, last = world->state.links.items[last].previous) {
    list(crowds, world->state.clusters.items[last]);
  }
}

weft_cluster *weft_crowd_find(weft_world *world, const weft_archetype *archetype, uint32_t cell) {
  if (!cover_all_clusters(world)) {
    return weft_ring_search(world, archetype, cell, UINT32_MAX, NULL);
  }
  const weft_crowds *crowds = &world->derived.crowds;
  list_ring(world, weft_cell_ring(&world->state.grid, cell));
  for (uint32_t index = *bucket_of(crowds, archetype, cell); index;
       index = crowds->entries[index].next) {
    weft_cluster *cluster = world->state.clusters.items[index];
    if (cluster->archetype == archetype && cluster->cell == cell) {
      WEFT_ASSERT(!weft_cluster_is_full(cluster));
      return cluster;
    }
  }
  return NULL;
}
