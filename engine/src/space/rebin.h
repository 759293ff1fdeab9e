/* Rebinning: moving entities to the cells of their positions, in three passes.
 *
 * 1. Scan, in parallel by cluster: take the rows that left their cell out, into the thread's
 * list. Such a row is a mover.
 * 2. Place, in parallel by target cell: append each mover to a cluster that has a spare row.
 * 3. Finish, on the owner: the movers that need a new or larger cluster, and the order of the
 * rings.
 *
 * Invariants:
 * - From pass 1 until its placing, a mover is in no cluster and its slot is out of date. No body
 *   or observer runs meanwhile.
 * - Passes 1 and 2 make, free, grow and reorder no cluster, so threads share no structure that
 *   changes.
 * - Passes 2 and 3 take the movers in the order of their old clusters, and one thread fills each
 *   cell, so the result is the same however the work is shared.
 * - Without memory no entity is lost. It stays in a wrong cell, flagged for the next rebin. */
#ifndef WEFT_SPACE_REBIN_H
#define WEFT_SPACE_REBIN_H

#include "space/grid.h"
#include "storage/cluster.h"

/* A row that was taken out of its cluster, followed by its components. With an `entity` of 0 it
 * is instead a note for pass 3: the cluster whose index is in `cell` is no longer full, or has
 * become sparse. */
typedef struct weft_mover {
  weft_entity entity;
  weft_archetype *archetype;
  uint32_t cell;
  uint32_t size;
  bool was_full, unplaced;
} weft_mover;

/* Clusters with consecutive indices, and where their movers are. */
typedef struct weft_group {
  uint32_t first_cluster, stop_cluster, thread;
  uint32_t lowest_cell, highest_cell; /* that any of them goes to */
  size_t begin, end;
  atomic_bool unfinished; /* relaxed: pass 3 reads it after the join */
} weft_group;

/* A placer is one thread's share of pass 2. The cells are divided, by their numbers, into bands.
 * The scan counts the movers into each band, and each placer gets consecutive bands with about
 * as many in all. */
enum { WEFT_BANDS = 64, WEFT_MOST_PLACERS = 8 };

typedef struct weft_mover_list {
  _Alignas(WEFT_CACHE_LINE) weft_bytes bytes;
  size_t count;
  bool failed;
  uint32_t arrivals[WEFT_BANDS];
} weft_mover_list;

struct weft_rebin {
  WEFT_ARRAY(weft_group) groups;
  uint32_t list_count;
  uint32_t band_shift;
  uint32_t first_cells[WEFT_MOST_PLACERS + 1]; /* of each placer */
  weft_mover_list lists[];
};

WEFT_INLINE void weft_prefetch_row(const weft_cluster *cluster, size_t row) {
  const weft_archetype *archetype = cluster->archetype;
  WEFT_PREFETCH(weft_cluster_entities(cluster) + row);
  for (uint32_t i = 0, count = archetype->column_count; i < count; i++) {
    WEFT_PREFETCH((char *)cluster->columns[WEFT_COLUMN_DATA + i] +
                  row * archetype->columns[i].size);
  }
}

/* Pass 1, for the group of that number. */
void weft_rebin_scan(weft_world *world, uint32_t thread, uint32_t number);

#endif
