/* Finding a cluster with room in a cell that holds many archetypes.
 *
 * A search walks the cell's ring. Where that would be long, the clusters are put in a hash table by
 * archetype and cell. The table is only a cache: a search gives the first match in ring order with
 * it or without, so weft_crowds_forget is right at any time. Code that rewrites rings without
 * linking and unlinking clusters must call that.
 *
 * Invariants:
 * - In a ring, every cluster with room that follows a listed one is listed too.
 * - Clusters of one ring lie in a bucket in the order of that ring. */
#ifndef WEFT_STORAGE_CROWDS_H
#define WEFT_STORAGE_CROWDS_H

#include "state/world.h"

/* The first cluster of the archetype in the cell that is not full, or NULL. Rings must be in order,
 * which they are not in the first passes of a rebin. */
weft_cluster *weft_crowd_find(weft_world *world, const weft_archetype *archetype, uint32_t cell);
/* For a cluster that leaves its place in its ring, whether it is listed or not. */
void weft_crowd_remove(weft_world *world, const weft_cluster *cluster);
void weft_crowds_forget(weft_world *world);

#endif
