/* The spatial grid. entity.h explains "changing". */
#ifndef WEFT_GRID_H
#define WEFT_GRID_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

typedef struct weft_grid_desc {
  weft_type position; /* a component with numeric fields x and y */
  double cell_size;
  uint32_t columns;
  uint32_t rows;
  double origin_x; /* the corner of cell (0, 0) */
  double origin_y;
  bool wrap; /* positions outside wrap to a cell; otherwise they clamp to an edge cell */
  uint64_t reserved[4];
} weft_grid_desc;

/* Cells, both ends included. */
typedef struct weft_cell_range {
  int32_t x0, y0, x1, y1;
} weft_cell_range;

/* Declares the world's one grid and bins the present entities. Only a reload can change it.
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
