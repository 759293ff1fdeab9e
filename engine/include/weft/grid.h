/* The spatial grid. entity.h explains "changing". */
#ifndef WEFT_GRID_H
#define WEFT_GRID_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

enum { WEFT_MAX_AXIS_LENGTH = 11 };

typedef struct weft_grid_desc {
  weft_type position; /* a component with two numeric fields, the axes */
  double cell_size;
  uint32_t columns;
  uint32_t rows;
  double origin_x; /* the corner of cell (0, 0) */
  double origin_y;
  bool wrap; /* positions outside wrap to a cell; otherwise they clamp to an edge cell */
  WEFT_ANONYMOUS union {
    uint64_t reserved[4];
    char axes[2][WEFT_MAX_AXIS_LENGTH + 1]; /* the names of those fields; default: x and y */
  };
} weft_grid_desc;

/* Cells, both ends included. */
typedef struct weft_cell_range {
  int32_t x0, y0, x1, y1;
} weft_cell_range;

/* Declares the world's one grid and bins the present entities. It replaces any earlier grid, whose
 * tiers stay if the columns and rows do. One load cannot declare two different grids.
 * Thread: owner, between runs. */
WEFT_API weft_status weft_grid_declare(weft_world *world, const weft_grid_desc *desc);
/* The cell that a position belongs to. Thread: owner, or any body. */
WEFT_API weft_status weft_grid_cell_of(const weft_world *world, double x, double y, int32_t *cell_x,
                                       int32_t *cell_y);
/* Gives cells a tier, 0 to 3, from the next tick on. The range is clipped; NULL means all cells.
 * Thread: owner, changing. */
WEFT_API weft_status weft_grid_set_tier(weft_world *world, uint32_t tier,
                                        const weft_cell_range *range);

WEFT_END_DECLS
#endif
