/* Versions tell a snapshot which columns and ids are as it has them, so that it need not copy
 * those.
 *
 * The world's epoch goes up at each snapshot and restore. What may be about to change gets the
 * present epoch as its version, and a restore puts versions back along with the data.
 *
 * Invariants:
 * - After weft_versions_settle, two states of one world that give something the same version have
 *   the same bytes there.
 * - A world without snapshots has no versions, and neither has what is newer than the last settle.
 *   So a mark is one comparison there, and never allocates.
 * - Removing a row needs no mark: unless another arrives, the settle sees the smaller count. */
#ifndef WEFT_STORAGE_VERSIONS_H
#define WEFT_STORAGE_VERSIONS_H

#include "storage/locate.h"

/* Slots and families have one version for each page of this many entity indices. */
#ifdef WEFT_STRESS
enum { WEFT_ID_PAGE = 2 };
#else
enum { WEFT_ID_PAGE = 256 };
#endif

/* Which of a cluster's `versions` a column has. That of the ids also covers all the others. */
static inline uint32_t weft_version_index(uint32_t column_index) {
  return column_index < WEFT_COLUMN_DATA
             ? 0
             : 1 + (column_index - WEFT_COLUMN_DATA) % (WEFT_CLUSTER_VERSIONS - 1);
}

/* For WEFT_COLUMN_ENTITIES it marks the whole cluster. */
static inline void weft_mark_column(weft_world *world, const weft_cluster *cluster,
                                    uint32_t column_index) {
  if (WEFT_UNLIKELY(cluster->index < world->history.clusters.count)) {
    /* Relaxed: systems that run together store the same value, and it is read between runs. */
    atomic_store_explicit(
        &world->history.clusters.items[cluster->index].versions[weft_version_index(column_index)],
        world->history.epoch, memory_order_relaxed);
  }
}

/* For a row that the owner may keep, and write after a snapshot: it lasts until the next run. */
static inline void weft_mark_lent(weft_world *world, const weft_cluster *cluster) {
  if (WEFT_UNLIKELY(cluster->index < world->history.clusters.count) && !world->access.running) {
    world->history.clusters.items[cluster->index].lent = world->history.runs << 1 | 1;
  }
}

/* For the slot and family of an index. Those of a marked cluster's entities need none. */
static inline void weft_mark_id(weft_world *world, uint32_t index) {
  if (WEFT_UNLIKELY(index / WEFT_ID_PAGE < world->history.id_pages.count)) {
    world->history.id_pages.items[index / WEFT_ID_PAGE] = world->history.epoch;
  }
}

/* For an entity that is about to leave its parent, or has just got one. */
static inline void weft_mark_family(weft_world *world, uint32_t index) {
  if (WEFT_UNLIKELY(world->history.id_pages.count > 0)) {
    const weft_family *family = &world->state.families.items[index];
    weft_mark_id(world, index);
    weft_mark_id(world, family->parent);
    weft_mark_id(world, family->next);
    weft_mark_id(world, family->previous);
  }
}

static inline size_t weft_id_pages(size_t slots) {
  return (slots + WEFT_ID_PAGE - 1) / WEFT_ID_PAGE;
}

/* Gives everything its version, and starts the next epoch. False when out of memory. */
bool weft_versions_settle(weft_world *world);
/* Marks all that has a version. */
void weft_versions_mark_all(weft_world *world);

#endif
