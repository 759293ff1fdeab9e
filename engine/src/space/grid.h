/* Declaring and replacing the grid, tiers, and keeping entities in the cells of their positions. */
#ifndef WEFT_SPACE_GRID_H
#define WEFT_SPACE_GRID_H

#include "storage/cells.h"

void weft_tiers_apply(weft_world *world);

/* The grid that holds once the present stage, if any, is committed. */
static inline const weft_grid_desc *weft_declared_grid(const weft_world *world) {
  return world->staging.grid.position ? &world->staging.grid : &world->state.grid.desc;
}

/* The name of the position's field for axis 0 or 1. */
static inline const char *weft_axis_name(const weft_grid_desc *desc, size_t axis) {
  return desc->axes[axis][0] ? desc->axes[axis] : axis == 0 ? "x" : "y";
}

bool weft_grid_equal(const weft_grid_desc *a, const weft_grid_desc *b);

/* Makes an empty grid over the declared form of the position. */
weft_status weft_grid_create(weft_world *world, const weft_grid_desc *desc, weft_grid *grid);

/* Puts the grid in place of the world's, and empties it. The next rebin fills its cells. */
void weft_grid_install(weft_world *world, weft_grid *grid);
/* Tells each archetype whether it has the position of the present grid. */
void weft_archetypes_note_grid(weft_world *world);
void weft_grid_destroy(weft_world *world, weft_grid *grid);

/* Lets a rebin use other threads: `run` calls `task` for each number below `count`. */
typedef void (*weft_task_fn)(weft_world *world, uint32_t thread, uint32_t number);

typedef struct weft_helpers {
  void (*run)(weft_world *world, uint32_t count, weft_task_fn task);
  uint32_t threads;
  bool always; /* also for little work */
} weft_helpers;

static inline bool weft_needs_rebin(weft_world *world) {
  return atomic_load_explicit(&world->state.any_moved, memory_order_relaxed);
}

/* Moves entities to the cells of their positions; `helpers` may be NULL. When out of memory it
 * leaves some in other cells, to be tried again. */
weft_status weft_rebin(weft_world *world, const weft_helpers *helpers);
void weft_rebin_destroy(weft_world *world);

#endif
