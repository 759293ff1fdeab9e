#include "storage/cells.h"

#include <math.h>

int64_t weft_grid_steps(const weft_grid_desc *grid, double coordinate, double origin) {
  double cells = (coordinate - origin) / grid->cell_size;
  if (!(cells > (double)-WEFT_FAR_CELL && cells < (double)WEFT_FAR_CELL)) {
    return cells > 0 ? WEFT_FAR_CELL : -WEFT_FAR_CELL;
  }
  int64_t whole = (int64_t)cells;
  return whole - ((double)whole > cells);
}

uint32_t weft_grid_fold(const weft_grid_desc *grid, int64_t steps, uint32_t extent) {
  if (steps >= 0 && steps < extent) {
    return (uint32_t)steps;
  }
  if (!grid->wrap || steps == WEFT_FAR_CELL || steps == -WEFT_FAR_CELL) {
    return steps < 0 ? 0 : extent - 1;
  }
  int64_t rest = steps % extent;
  return (uint32_t)(rest < 0 ? rest + extent : rest);
}

uint32_t weft_cell_anywhere(const weft_grid_desc *grid, double x, double y) {
  if (isnan(x) || isnan(y)) {
    return weft_cell(0, 0);
  }
  return weft_cell(weft_grid_fold(grid, weft_grid_steps(grid, x, grid->origin_x), grid->columns),
                   weft_grid_fold(grid, weft_grid_steps(grid, y, grid->origin_y), grid->rows));
}

bool weft_cell_open(weft_world *world, uint32_t cell) {
  uint32_t **page =
      &world->state.grid.pages[weft_cell_number(&world->state.grid, cell) / WEFT_PAGE_CELLS];
  if (!*page) {
    *page = weft_block_take(&world->memory, &world->blocks, WEFT_PAGE_SIZE, 0);
    if (*page) {
      memset(*page, 0, WEFT_PAGE_SIZE);
    }
  }
  return *page != NULL;
}

void weft_cell_close(weft_world *world, uint32_t cell) {
  uint32_t **page =
      &world->state.grid.pages[weft_cell_number(&world->state.grid, cell) / WEFT_PAGE_CELLS];
  uint32_t occupied = 0;
  for (size_t i = 0; *page && i < WEFT_PAGE_CELLS; i++) {
    occupied |= (*page)[i];
  }
  if (!occupied) {
    weft_block_give(&world->memory, &world->blocks, *page, WEFT_PAGE_SIZE, 0);
    *page = NULL;
  }
}
