/* Adding a component to whole clusters, or removing one.
 *
 * A cluster mostly passes to its new archetype as it is: a new header takes over its index and its
 * columns, so no row is copied and no slot changes. Only where the two archetypes have clusters of
 * different sizes are the rows moved, into clusters that were made for them.
 *
 * The calls come in this order: prepare for each archetype, and then cancel, or commit and finish.
 * Between the last two, the `to` of each of the world's transfers holds the moved entities. */
#ifndef WEFT_STORAGE_TRANSFER_H
#define WEFT_STORAGE_TRANSFER_H

#include "storage/entity.h"

/* Takes the memory for all clusters of an archetype. `value` is NULL for a removal. */
weft_status weft_transfers_prepare(weft_world *world, weft_archetype *from, weft_type type,
                                   const weft_value *value);
void weft_transfers_cancel(weft_world *world);
void weft_transfers_commit(weft_world *world, weft_type type, const weft_value *value);
/* Joins small clusters with those that were there before, as far as memory allows. */
void weft_transfers_finish(weft_world *world);

/* Destroys the entities of a cluster, which have no parent or child, without observers. */
void weft_cluster_erase(weft_world *world, weft_cluster *cluster);

#endif
