#include "query/nearest.h"

void weft_nearest_try(const weft_world *world, weft_nearest *nearest, const weft_cluster *cluster) {
  size_t size;
  const char *positions = weft_cluster_positions(world, cluster, &size);
  const weft_circle circle = nearest->circle;
  double best = nearest->entity ? nearest->squared : circle.radius * circle.radius;
  for (uint32_t row = 0; row < cluster->count; row++) {
    double squared =
        weft_circle_offset_of(&circle, &world->state.grid, positions + row * size).squared;
    if (squared <= best) {
      weft_entity entity = weft_cluster_entities(cluster)[row];
      if (entity != nearest->except &&
          (squared < best || !nearest->entity || entity < nearest->entity)) {
        nearest->entity = entity;
        nearest->squared = best = squared;
      }
    }
  }
}

static bool covers_grid(const weft_grid_desc *grid, const weft_sweep *sweep) {
  return sweep->xs.stop - sweep->xs.first == grid->columns &&
         sweep->ys.stop - sweep->ys.first == grid->rows;
}

void weft_nearest_find(const weft_world *world, const weft_query *query, weft_nearest *nearest) {
  const weft_grid_desc *grid = &world->state.grid.desc;
  weft_circle part = nearest->circle;
  part.radius = WEFT_MIN_OF(part.radius, grid->cell_size);
  weft_matcher matcher = {0};
  for (;;) {
    weft_sweep sweep;
    weft_area bounds = weft_circle_bounds(grid, &part);
    weft_sweep_begin(world, &sweep, &bounds, true);
    for (const weft_cluster *cluster; (cluster = weft_sweep_next(world, &sweep)) != NULL;) {
      if (weft_matcher_test(&matcher, query, cluster->archetype)) {
        weft_nearest_try(world, nearest, cluster);
      }
    }
    /* Nothing further out than the best so far can win. */
    double enough = nearest->entity ? sqrt(nearest->squared) : nearest->circle.radius;
    if (part.radius >= enough || covers_grid(grid, &sweep)) {
      return;
    }
    part.radius = WEFT_MIN_OF(part.radius * 3, enough);
  }
}

weft_status weft_query_nearest(weft_query *query, double x, double y, double radius,
                               weft_entity except, weft_entity *entity, double *distance) {
  if (!query || !entity) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_query_nearest needs a query and a result");
  }
  weft_world *world = query->owned.world;
  weft_nearest nearest = {.except = except};
  WEFT_TRY(weft_require_reader(world));
  WEFT_TRY(world->access.mode == WEFT_MODE_STAGING ? weft_refuse(world) : WEFT_OK);
  WEFT_TRY(weft_circle_make(world, x, y, radius, &nearest.circle));
  WEFT_TRY(weft_require_reading(world, world->state.grid.desc.position));
  weft_drift_survey(world);
  weft_nearest_find(world, query, &nearest);
  *entity = weft_nearest_result(&nearest, distance);
  return WEFT_OK;
}
