#include "storage/versions.h"

static void mark_columns(weft_cluster_versions *known, uint32_t first, uint64_t epoch) {
  for (uint32_t i = first; i < WEFT_CLUSTER_VERSIONS; i++) {
    atomic_store_explicit(&known->versions[i], epoch, memory_order_relaxed);
  }
}

static void settle_cluster(weft_world *world, const weft_cluster *cluster) {
  weft_history *history = &world->history;
  weft_cluster_versions *known = &history->clusters.items[cluster->index];
  if (known->lent) {
    mark_columns(known, 1, history->epoch);
    known->lent = known->lent == (history->runs << 1 | 1) ? known->lent : 0;
  }
  if (known->count != cluster->count ||
      atomic_load_explicit(&known->versions[0], memory_order_relaxed) == history->epoch) {
    known->count = cluster->count;
    mark_columns(known, 0, history->epoch);
    const weft_entity *entities = weft_cluster_entities(cluster);
    for (uint32_t row = 0; row < cluster->count; row++) {
      weft_mark_id(world, weft_entity_index(entities[row]));
    }
  }
}

bool weft_versions_settle(weft_world *world) {
  weft_history *history = &world->history;
  size_t pages = weft_id_pages(world->state.slots.count);
  size_t known = history->clusters.count;
  if (!WEFT_RESERVE(&world->memory, history->id_pages, pages) ||
      !WEFT_EXTEND(&world->memory, history->clusters, world->state.clusters.count)) {
    return false;
  }
  if (known == 0) {
    history->epoch++;                 /* no version is 0 */
    world->derived.cluster_version++; /* what was planned without marks is out of date */
  }
  while (history->id_pages.count < pages) {
    history->id_pages.items[history->id_pages.count++] = history->epoch;
  }
  for (size_t index = 1; index < world->state.clusters.count; index++) {
    if (index >= known) {
      /* Nothing noted whether the owner holds one of its rows. */
      history->clusters.items[index].lent = history->runs << 1 | 1;
    }
    if (world->state.clusters.items[index]) {
      settle_cluster(world, world->state.clusters.items[index]);
    }
  }
  history->epoch++;
  return true;
}

void weft_versions_mark_all(weft_world *world) {
  weft_history *history = &world->history;
  for (size_t i = 0; i < history->clusters.count; i++) {
    mark_columns(&history->clusters.items[i], 0, history->epoch);
  }
  for (size_t i = 0; i < history->id_pages.count; i++) {
    history->id_pages.items[i] = history->epoch;
  }
}
