/* Restoring the grid itself. One that the game replaced between ticks is state, and goes back with
 * the rest. Any other belongs to the program, so that a save outlives a change of it. */
#include "snapshot/restore.h"
#include "space/grid.h"

static void trade_grids(weft_restore *restore) {
  weft_grid other = restore->grid;
  restore->grid = restore->world->state.grid;
  restore->world->state.grid = other;
}

weft_status weft_restore_prepare_grid(weft_restore *restore) {
  weft_world *world = restore->world;
  weft_grid_desc desc = restore->saved->grid;
  desc.position = restore->matches.items[desc.position].type;
  restore->replaces_grid = false;
  if (!(restore->saved->grid_replaced || world->state.grid.replaced) || !desc.position ||
      weft_grid_equal(&desc, &world->state.grid.desc)) {
    return WEFT_OK;
  }
  weft_status status = weft_grid_create(world, &desc, &restore->grid);
  if (status != WEFT_OK) {
    /* Unless memory is short, the position no longer has the fields that this grid needs. */
    return status == WEFT_ERROR_MEMORY ? status : WEFT_OK;
  }
  restore->replaces_grid = true;
  trade_grids(restore);
  return WEFT_OK;
}

void weft_restore_commit_grid(weft_restore *restore) {
  weft_world *world = restore->world;
  if (restore->replaces_grid) {
    trade_grids(restore);
    weft_clusters_leave_cells(world);
    trade_grids(restore);
    weft_archetypes_note_grid(world);
  }
  world->state.grid.replaced = restore->saved->grid_replaced;
}

void weft_restore_clean_grid(weft_restore *restore, bool committed) {
  if (restore->replaces_grid) {
    if (!committed) {
      trade_grids(restore);
    }
    weft_grid_destroy(restore->world, &restore->grid);
    restore->replaces_grid = false;
  }
}
