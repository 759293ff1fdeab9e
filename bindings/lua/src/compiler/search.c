/* The services behind ctx:within and ctx:nearest. */
#include <math.h>

#include "candidates.h"

typedef weft_lua_reach reach;

/* The grid's options, unless it has another position than the code was made for. */
static bool find_grid(const weft_lua_kernel *kernel, const weft_lua_site *site,
                      weft_grid_desc *grid) {
  return weft_grid_describe(kernel->context->world, grid) == WEFT_OK &&
         grid->position == site->type;
}

/* Lanes share a list if they are close. On a grid that wraps, they must also all take the same way
 * round to whatever they find. */
static bool can_share(const reach *both, const weft_grid_desc *grid, const double *turns) {
  for (int axis = 0; axis < 2; axis++) {
    double extent = both->high[axis] - both->low[axis];
    if (!(extent <= 2 * (both->radius + grid->cell_size)) ||
        (grid->wrap && !(extent / 2 + both->radius < turns[axis] * 0.49 &&
                         fabs(both->low[axis]) < turns[axis] * 0x1p20))) {
      return false;
    }
  }
  return true;
}

/* False if an argument is not valid. Without lanes, the radius is negative. */
static bool cover_lanes(weft_lua_kernel *kernel, const weft_grid_desc *grid, const double *turns,
                        reach *all) {
  const weft_lua_lanes *given = kernel->arguments;
  *all = (reach){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, -1};
  for (uint32_t lane = 0; lane < kernel->taken; lane++) {
    if (!weft_lua_has_lane(given[0].bits[0], lane)) {
      continue;
    }
    reach both = *all;
    double radius = given[3].numbers[lane];
    both.radius = radius > both.radius ? radius : both.radius;
    for (int axis = 0; axis < 2; axis++) {
      double centre = given[1 + axis].numbers[lane];
      if (!(radius >= 0) || !isfinite(centre)) {
        return false;
      }
      both.low[axis] = centre < both.low[axis] ? centre : both.low[axis];
      both.high[axis] = centre > both.high[axis] ? centre : both.high[axis];
    }
    bool is_same = both.low[0] == both.high[0] && both.low[1] == both.high[1];
    if (!is_same && !can_share(&both, grid, turns)) {
      weft_lua_cut(kernel, lane);
      break;
    }
    *all = both;
  }
  return true;
}

static bool contains(const reach *outer, const reach *inner) {
  return inner->radius <= outer->radius && inner->low[0] >= outer->low[0] &&
         inner->low[1] >= outer->low[1] && inner->high[0] <= outer->high[0] &&
         inner->high[1] <= outer->high[1];
}

/* The later rows of a cluster will mostly search from the same cell, and can then keep the list. */
static void widen_to_cells(reach *all, const weft_grid_desc *grid, const double *turns) {
  const double origin[2] = {grid->origin_x, grid->origin_y};
  reach wider = *all;
  for (int axis = 0; axis < 2; axis++) {
    double cells = floor((all->low[axis] - origin[axis]) / grid->cell_size);
    wider.low[axis] = origin[axis] + cells * grid->cell_size;
    wider.high[axis] = wider.low[axis] + grid->cell_size;
  }
  if (contains(&wider, all) && can_share(&wider, grid, turns)) {
    *all = wider;
  }
}

static weft_lua_span span_of(const reach *all, int axis, double turn) {
  double half = (all->high[axis] - all->low[axis]) / 2;
  double error = (fabs(all->low[axis]) + half + all->radius) * 0x1p-30;
  return (weft_lua_span){all->low[axis] + half, half > 0 ? half + error : 0, turn};
}

static bool list_candidates(weft_lua_kernel *kernel, weft_lua_site *site, const double *turns) {
  const reach *all = &site->reach;
  weft_lua_box box = {span_of(all, 0, turns[0]), span_of(all, 1, turns[1]), all->radius};
  weft_nearby walk = {.x = box.across.centre, .y = box.down.centre};
  walk.radius = all->radius + (box.across.half > box.down.half ? box.across.half : box.down.half);
  while (weft_context_nearby(kernel->context, site->target, &walk)) {
    if (!weft_lua_add_candidates(site, &box, &walk)) {
      return false;
    }
  }
  return true;
}

bool weft_lua_serve_within(weft_lua_kernel *kernel, weft_lua_site *site) {
  size_t size = sizeof(weft_lua_candidate) + site->columns * sizeof(uint64_t);
  weft_grid_desc grid = {0};
  if (!find_grid(kernel, site, &grid)) {
    return false;
  }
  double turns[2] = {grid.wrap ? grid.columns * grid.cell_size : INFINITY,
                     grid.wrap ? grid.rows * grid.cell_size : INFINITY};
  reach all;
  if (!cover_lanes(kernel, &grid, turns, &all)) {
    return false;
  }
  if (site->serial == kernel->serial && contains(&site->reach, &all)) {
    return weft_lua_give_items(kernel, site, site->data, site->length);
  }
  if (all.radius >= 0 && kernel->context->batch.count > kernel->lanes) {
    widen_to_cells(&all, &grid, turns);
  }
  if (!weft_lua_start_list(kernel, site, size)) {
    return false;
  }
  site->serial = kernel->serial;
  site->reach = all;
  if (all.radius >= 0 && !list_candidates(kernel, site, turns)) {
    return false;
  }
  /* A loop makes one round even over nothing, so the rows of that must be there to read. */
  for (uint32_t i = 0; site->list.size == 0 && i < site->columns; i++) {
    ((const void **)(site->list.data + sizeof(weft_lua_candidate)))[i] = kernel->blank;
  }
  return weft_lua_give_items(kernel, site, site->list.data, site->list.size / size);
}

bool weft_lua_serve_nearest(weft_lua_kernel *kernel, weft_lua_site *site) {
  const weft_lua_lanes *given = kernel->arguments;
  weft_grid_desc grid = {0};
  if (!find_grid(kernel, site, &grid)) {
    return false;
  }
  for (uint32_t lane = 0; lane < kernel->lanes; lane++) {
    if (weft_lua_has_lane(given[0].bits[0], lane)) {
      kernel->result.bits[lane] = weft_context_nearest(
          kernel->context, site->target, given[1].numbers[lane], given[2].numbers[lane],
          given[3].numbers[lane], given[4].bits[lane], (double *)site->room + lane);
    }
  }
  return kernel->context->status == WEFT_OK;
}
