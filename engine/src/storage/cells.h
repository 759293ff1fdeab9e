/* Cells as storage sees them: which one a position is in, its ring of clusters, and its tier. */
#ifndef WEFT_STORAGE_CELLS_H
#define WEFT_STORAGE_CELLS_H

#include "storage/locate.h"

enum { WEFT_PAGE_CELLS = 64, WEFT_PAGE_SIZE = WEFT_PAGE_CELLS * sizeof(uint32_t) };

static inline uint32_t weft_cell(uint32_t x, uint32_t y) {
  return y << 16 | x;
}
static inline uint32_t weft_cell_x(uint32_t cell) {
  return cell & 0xffff;
}
static inline uint32_t weft_cell_y(uint32_t cell) {
  return cell >> 16;
}
static inline uint32_t weft_cell_number(const weft_grid *grid, uint32_t cell) {
  WEFT_ASSERT(weft_cell_x(cell) < grid->desc.columns && weft_cell_y(cell) < grid->desc.rows);
  return weft_cell_y(cell) * grid->desc.columns + weft_cell_x(cell);
}

/* The index of the cell's first cluster, or 0. */
static inline uint32_t weft_cell_ring(const weft_grid *grid, uint32_t cell) {
  uint32_t number = weft_cell_number(grid, cell);
  const uint32_t *page = grid->pages[number / WEFT_PAGE_CELLS];
  return page ? page[number % WEFT_PAGE_CELLS] : 0;
}

/* The cell must be open. */
static inline uint32_t *weft_cell_ring_address(const weft_grid *grid, uint32_t cell) {
  uint32_t number = weft_cell_number(grid, cell);
  return &grid->pages[number / WEFT_PAGE_CELLS][number % WEFT_PAGE_CELLS];
}

/* Makes sure that the cell's page exists. */
bool weft_cell_open(weft_world *world, uint32_t cell);
/* Frees the cell's page if all of it is empty. */
void weft_cell_close(weft_world *world, uint32_t cell);

static inline size_t weft_tiers_size(const weft_grid *grid) {
  return grid->page_count * WEFT_PAGE_CELLS / 4;
}

static inline uint32_t weft_cell_tier(const weft_grid *grid, uint32_t cell) {
  if (!grid->tiers || cell == WEFT_NO_CELL) {
    return 0;
  }
  uint32_t number = weft_cell_number(grid, cell);
  return grid->tiers[number / 4] >> (number % 4 * 2) & 3U;
}

/* How many whole cells a coordinate is from the origin, before wrapping or clamping. Infinite and
 * huge ones give plus or minus WEFT_FAR_CELL. */
#define WEFT_FAR_CELL (INT64_C(1) << 60)
int64_t weft_grid_steps(const weft_grid_desc *grid, double coordinate, double origin);
/* The column or row, of `extent`, that is so many steps from the origin. */
uint32_t weft_grid_fold(const weft_grid_desc *grid, int64_t steps, uint32_t extent);
/* Takes any values; weft_cell_at is quicker for the usual ones. */
uint32_t weft_cell_anywhere(const weft_grid_desc *grid, double x, double y);

/* The column or row that is `cells` from the origin, which is less than one extent outside. */
WEFT_INLINE uint32_t weft_grid_fold_near(bool wrap, double cells, int32_t extent) {
  int32_t steps = (int32_t)cells;
  steps -= (double)steps > cells;
  if (!wrap) {
    steps = WEFT_MIN_OF(steps, extent - 1);
    return (uint32_t)WEFT_MAX_OF(steps, 0);
  }
  return (uint32_t)(steps + extent * ((steps < 0) - (steps >= extent)));
}

WEFT_INLINE uint32_t weft_cell_at(const weft_grid_desc *grid, double x, double y) {
  int32_t columns = (int32_t)grid->columns;
  int32_t rows = (int32_t)grid->rows;
  double across = (x - grid->origin_x) / grid->cell_size;
  double down = (y - grid->origin_y) / grid->cell_size;
  if (WEFT_LIKELY(across >= -columns && across < 2 * columns && down >= -rows && down < 2 * rows)) {
    return weft_cell(weft_grid_fold_near(grid->wrap, across, columns),
                     weft_grid_fold_near(grid->wrap, down, rows));
  }
  return weft_cell_anywhere(grid, x, y);
}

static inline double weft_grid_load(const weft_field *field, const char *position) {
  if (field->scalar == WEFT_FLOAT) {
    float value;
    memcpy(&value, position + field->offset, sizeof value);
    return value;
  }
  return weft_scalar_load(field->scalar, position + field->offset);
}

/* The cell of a value of the position component. */
WEFT_INLINE uint32_t weft_cell_of_value(const weft_grid *grid, const char *position) {
  return weft_cell_at(&grid->desc, weft_grid_load(&grid->x, position),
                      weft_grid_load(&grid->y, position));
}

#endif
