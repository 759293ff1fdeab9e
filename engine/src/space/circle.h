/* Distances on the grid. On one that wraps, they are taken the shorter way round. */
#ifndef WEFT_SPACE_CIRCLE_H
#define WEFT_SPACE_CIRCLE_H

#include "storage/cells.h"

#include <math.h>

typedef struct weft_circle {
  double x, y, radius;
  double width, height; /* of one turn of the grid; infinite if it does not wrap */
} weft_circle;

/* Checks a user's arguments. */
static inline weft_status weft_circle_make(const weft_world *world, double x, double y,
                                           double radius, weft_circle *circle) {
  const weft_grid_desc *grid = &world->state.grid.desc;
  *circle = (weft_circle){x, y, radius, grid->wrap ? grid->columns * grid->cell_size : INFINITY,
                          grid->wrap ? grid->rows * grid->cell_size : INFINITY};
  if (WEFT_UNLIKELY(!grid->position)) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "a search by distance needs a grid, and the world has none");
  }
  if (WEFT_UNLIKELY(isnan(radius))) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the radius of a search is NaN; it must be at least 0");
  }
  if (WEFT_UNLIKELY(radius < 0)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "the radius of a search is negative (%g); it must be at least 0", radius);
  }
  if (WEFT_UNLIKELY(!isfinite(x) || !isfinite(y))) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the centre of a search is %s; x and y must be finite",
                     isnan(x) || isnan(y) ? "NaN" : "infinite");
  }
  return WEFT_OK;
}

/* A square around it, with room for the rounding errors of distances and of cells. */
static inline weft_area weft_circle_bounds(const weft_grid_desc *grid, const weft_circle *circle) {
  double scale = fabs(circle->x) + fabs(circle->y) + circle->radius;
  double reach = circle->radius + scale * 0x1p-40 + grid->cell_size * 0x1p-16;
  return (weft_area){circle->x - reach, circle->y - reach, circle->x + reach, circle->y + reach};
}

/* Takes whole turns off a difference of coordinates. */
WEFT_INLINE double weft_shorter_way(double offset, double turn) {
  return WEFT_UNLIKELY(fabs(offset) > turn / 2) ? offset - turn * floor(offset / turn + 0.5)
                                                : offset;
}

/* The way from the centre to a position, and the square of its length. */
typedef struct weft_offset {
  double x, y, squared;
} weft_offset;

WEFT_INLINE weft_offset weft_circle_offset(const weft_circle *circle, double x, double y) {
  double across = weft_shorter_way(x - circle->x, circle->width);
  double down = weft_shorter_way(y - circle->y, circle->height);
  return (weft_offset){across, down, across * across + down * down};
}

/* The same for a value of the position component. */
WEFT_INLINE weft_offset weft_circle_offset_of(const weft_circle *circle, const weft_grid *grid,
                                              const char *position) {
  return weft_circle_offset(circle, weft_grid_load(&grid->x, position),
                            weft_grid_load(&grid->y, position));
}

WEFT_INLINE bool weft_circle_holds(const weft_circle *circle, weft_offset offset) {
  return offset.squared <= circle->radius * circle->radius;
}

/* The column of positions of a cluster that has them, and the size of one. */
WEFT_INLINE const char *weft_cluster_positions(const weft_world *world, const weft_cluster *cluster,
                                               size_t *size) {
  weft_type position = world->state.grid.desc.position;
  *size = world->state.types.items[position].derived.size;
  return cluster->columns[weft_column_of(cluster->archetype, position)];
}

#endif
