/* The services behind ctx:within and ctx:nearest. */
#include <math.h>
#include <string.h>

#include "services.h"

/* A box around the centres of some lanes, and the greatest of their radii. */
typedef struct reach {
  double low[2], high[2], radius;
} reach;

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

/* One axis of the box, with room for rounding errors. */
typedef struct span {
  double centre, half, turn;
} span;

/* How far a coordinate is outside the span. `turns` is what the shorter way round takes off. */
static inline double distance_to(span along, double coordinate, double *turns) {
  double offset = coordinate - along.centre;
  *turns = fabs(offset) > along.turn / 2 ? along.turn * floor(offset / along.turn + 0.5) : 0;
  double outside = fabs(offset - *turns) - along.half;
  return (outside + fabs(outside)) / 2;
}

static inline double coordinate_of(const weft_field *field, const char *position) {
  const void *address = position + field->offset;
  return field->scalar == WEFT_FLOAT    ? *(const float *)address
         : field->scalar == WEFT_DOUBLE ? *(const double *)address
                                        : (double)*(const int32_t *)address;
}

static bool is_known(const weft_field *field) {
  return field->scalar == WEFT_FLOAT || field->scalar == WEFT_DOUBLE || field->scalar == WEFT_INT32;
}

/* Each row is written, and kept only if it is near, since a branch would be taken at random. */
static bool add_candidates(weft_lua_site *site, const weft_nearby *walk, const span *spans,
                           double radius) {
  size_t size = sizeof(weft_lua_candidate) + site->columns * sizeof(uint64_t);
  char *next = weft_lua_extend(&site->list, walk->batch.count * size);
  const weft_field x = *walk->axes[0], y = *walk->axes[1];
  if (next == NULL || !is_known(&x) || !is_known(&y)) {
    return false;
  }
  const span across = spans[0], down = spans[1];
  const uint32_t *sizes = site->room;
  for (size_t row = 0, count = walk->batch.count; row < count; row++) {
    const char *position = (const char *)walk->positions + row * walk->position_size;
    weft_lua_candidate own = {.x = coordinate_of(&x, position), .y = coordinate_of(&y, position)};
    double dx = distance_to(across, own.x, &own.turns_x);
    double dy = distance_to(down, own.y, &own.turns_y);
    own.entity = walk->batch.entities[row];
    memcpy(next, &own, sizeof own);
    for (uint32_t i = 0; i < site->columns; i++) {
      const char *column = walk->batch.columns[i];
      ((const char **)(next + sizeof own))[i] = column != NULL ? column + row * sizes[i] : NULL;
    }
    next += dx * dx + dy * dy > radius * radius ? 0 : size;
  }
  site->list.size = (size_t)(next - site->list.data);
  return true;
}

bool weft_lua_serve_within(weft_lua_kernel *kernel, weft_lua_site *site) {
  size_t size = sizeof(weft_lua_candidate) + site->columns * sizeof(uint64_t);
  weft_grid_desc grid = {0};
  if (!find_grid(kernel, site, &grid) || !weft_lua_start_list(kernel, site, size)) {
    return false;
  }
  double turns[2] = {grid.wrap ? grid.columns * grid.cell_size : INFINITY,
                     grid.wrap ? grid.rows * grid.cell_size : INFINITY};
  reach all;
  if (!cover_lanes(kernel, &grid, turns, &all)) {
    return false;
  }
  span spans[2] = {{0}};
  for (int axis = 0; all.radius >= 0 && axis < 2; axis++) {
    double half = (all.high[axis] - all.low[axis]) / 2;
    double error = (fabs(all.low[axis]) + half + all.radius) * 0x1p-30;
    spans[axis] = (span){all.low[axis] + half, half > 0 ? half + error : 0, turns[axis]};
  }
  if (all.radius >= 0) {
    weft_nearby walk = {.x = spans[0].centre, .y = spans[1].centre};
    walk.radius = all.radius + (spans[0].half > spans[1].half ? spans[0].half : spans[1].half);
    while (weft_context_nearby(kernel->context, site->target, &walk)) {
      if (!add_candidates(site, &walk, spans, all.radius)) {
        return false;
      }
    }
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
