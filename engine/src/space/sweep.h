/* A walk over the clusters that may hold a position in a rectangle.
 *
 * An entity that has moved stays in its old cell until the next rebin. So that a search finds it
 * all the same, a survey measures how far such entities have drifted, and the walk looks that much
 * further out. The few that have jumped are found through a list of their old cells.
 *
 * Invariants:
 * - Clusters come by ascending cell and in the order of its ring, and then those without a cell.
 *   So neither the rectangle nor the survey affects the order of what is found.
 * - A survey changes the world's drift only if a position has changed since the last one. So
 *   threads that have each made one may read the drift without the lock. */
#ifndef WEFT_SPACE_SWEEP_H
#define WEFT_SPACE_SWEEP_H

#include "space/grid.h"
#include "storage/cluster.h"

/* Columns or rows: from `first` up to `stop` and, where it wraps, from 0 up to `wrapped_stop`. */
typedef struct weft_axis_span {
  uint32_t wrapped_stop, first, stop;
} weft_axis_span;

typedef struct weft_sweep {
  weft_axis_span xs, ys;
  uint32_t cell;       /* the next to look at, or WEFT_NO_CELL */
  uint32_t head, next; /* in the present cell's ring */
  uint32_t loose;      /* the next cluster index to try for one without a cell, or 0 */
  bool has_far;
} weft_sweep;

/* Brings the drift up to date. No other thread may be writing positions. */
void weft_drift_survey(weft_world *world);
/* Forgets the drift, and leaves each `moved` flag at 0 or 1. */
void weft_drift_reset(weft_world *world);

/* Starts on the cells that the area touches. With `surveyed` it allows for the drift. */
void weft_sweep_begin(const weft_world *world, weft_sweep *sweep, const weft_area *area,
                      bool surveyed);
/* Starts on a cell and the eight around it. */
void weft_sweep_around(const weft_world *world, weft_sweep *sweep, uint32_t cell);

/* Goes on to the next cell, and returns its first cluster. */
weft_cluster *weft_sweep_advance(const weft_world *world, weft_sweep *sweep);

/* The next cluster, which has the position, or NULL. */
WEFT_INLINE weft_cluster *weft_sweep_next(const weft_world *world, weft_sweep *sweep) {
  uint32_t index = sweep->next;
  if (!index) {
    return weft_sweep_advance(world, sweep);
  }
  sweep->next = weft_ring_next(world, sweep->head, index);
  return world->state.clusters.items[index];
}

#endif
