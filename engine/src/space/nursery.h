/* Where a bulk spawn keeps its entities until `init` has given them positions: clusters without a
 * cell, in borrowed memory. They are then placed in the order of their cells, so that each new
 * cluster is made once, at its size, and lies in memory next to its neighbours. */
#ifndef WEFT_SPACE_NURSERY_H
#define WEFT_SPACE_NURSERY_H

#include "storage/entity.h"

/* It starts zeroed. Its clusters are those of the world's `spawned`. */
typedef struct weft_nursery {
  weft_archetype *archetype;
  uint32_t count;
  char *memory;
  size_t size, alignment, used;
} weft_nursery;

weft_status weft_nursery_open(weft_world *world, weft_nursery *nursery, weft_archetype *archetype,
                              uint32_t count);
/* An empty cluster for as many of the `left` entities as fit. NULL when out of memory. */
weft_cluster *weft_nursery_grow(weft_world *world, weft_nursery *nursery, uint32_t left);
/* Moves all the entities to their cells, or none. */
weft_status weft_nursery_bin(weft_world *world, const weft_nursery *nursery);
/* Frees the clusters and, unless they were `binned`, the entities in them. */
void weft_nursery_close(weft_world *world, weft_nursery *nursery, bool binned);

#endif
