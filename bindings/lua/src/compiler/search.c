/* The services behind ctx:within and ctx:nearest. */
#include <math.h>
#include <string.h>

#include "services.h"

typedef weft_lua_reach reach;

enum { ROWS_AT_ONCE = 32 };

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

/* One axis of the box, with room for rounding errors. */
typedef struct span {
  double centre, half, turn;
} span;

/* What the shorter way round takes off the way to a coordinate. */
static inline double turns_to(span along, double coordinate) {
  double offset = coordinate - along.centre;
  return fabs(offset) > along.turn / 2 ? along.turn * floor(offset / along.turn + 0.5) : 0;
}

/* How far a coordinate is outside the span. */
static inline double distance_to(span along, double coordinate) {
  double outside = fabs(coordinate - along.centre - turns_to(along, coordinate)) - along.half;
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

/* Each row is listed, and counted only if it is near, since a branch would be taken at random. */
static size_t find_near(const weft_nearby *walk, const span *spans, double radius, size_t first,
                        uint16_t *rows) {
  const weft_field x = *walk->axes[0];
  const weft_field y = *walk->axes[1];
  const span across = spans[0];
  const span down = spans[1];
  const char *position = (const char *)walk->positions + first * walk->position_size;
  size_t stop = walk->batch.count - first < ROWS_AT_ONCE ? walk->batch.count : first + ROWS_AT_ONCE;
  size_t found = 0;
  for (size_t row = first; row < stop; row++, position += walk->position_size) {
    double dx = distance_to(across, coordinate_of(&x, position));
    double dy = distance_to(down, coordinate_of(&y, position));
    rows[found] = (uint16_t)row;
    found += !(dx * dx + dy * dy > radius * radius);
  }
  return found;
}

static bool add_candidates(weft_lua_site *site, const weft_nearby *walk, const span *spans,
                           double radius, size_t first) {
  if (!is_known(walk->axes[0]) || !is_known(walk->axes[1])) {
    return false;
  }
  uint16_t rows[ROWS_AT_ONCE] = {0};
  size_t found = find_near(walk, spans, radius, first, rows);
  size_t size = sizeof(weft_lua_candidate) + site->columns * sizeof(uint64_t);
  char *next = weft_lua_extend(&site->list, found * size);
  const uint32_t *sizes = site->room;
  for (size_t item = 0; next != NULL && item < found; item++, next += size) {
    size_t row = rows[item];
    const char *position = (const char *)walk->positions + row * walk->position_size;
    double x = coordinate_of(walk->axes[0], position);
    double y = coordinate_of(walk->axes[1], position);
    *(weft_lua_candidate *)next = (weft_lua_candidate){
        x, y, turns_to(spans[0], x), turns_to(spans[1], y), walk->batch.entities[row]};
    const char **addresses = (const char **)(next + sizeof(weft_lua_candidate));
    for (uint32_t i = 0; i < site->columns; i++) {
      const char *column = walk->batch.columns[i];
      addresses[i] = column != NULL ? column + row * sizes[i] : NULL;
    }
  }
  return next != NULL;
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
      for (size_t first = 0; first < walk.batch.count; first += ROWS_AT_ONCE) {
        if (!add_candidates(site, &walk, spans, all.radius, first)) {
          return false;
        }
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
