/* The services behind ctx:within and ctx:nearest. */
#include <math.h>
#include <string.h>

#include "services.h"

#ifdef __GNUC__
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE static inline
#endif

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
static inline double distance_to(span along, double coordinate, double turns) {
  double outside = fabs(coordinate - along.centre - turns) - along.half;
  return (outside + fabs(outside)) / 2;
}

static inline double coordinate_of(const weft_field *field, const char *position, bool is_float) {
  const void *address = position + field->offset;
  return is_float || field->scalar == WEFT_FLOAT ? *(const float *)address
         : field->scalar == WEFT_DOUBLE          ? *(const double *)address
                                                 : (double)*(const int32_t *)address;
}

static bool is_known(const weft_field *field) {
  return field->scalar == WEFT_FLOAT || field->scalar == WEFT_DOUBLE || field->scalar == WEFT_INT32;
}

/* Each row is written, and kept only if it is near, since a branch would be taken at random. The
 * flags are constants where speed matters. Returns the list's new end. */
ALWAYS_INLINE char *list_rows(char *next, const weft_lua_site *site, const weft_nearby *walk,
                              const span *spans, double radius, bool is_float, bool wraps) {
  const weft_field x = *walk->axes[0];
  const weft_field y = *walk->axes[1];
  const span across = spans[0];
  const span down = spans[1];
  const weft_batch batch = walk->batch;
  const uint32_t *sizes = site->room;
  size_t columns = site->columns;
  size_t size = sizeof(weft_lua_candidate) + columns * sizeof(uint64_t);
  size_t stride = walk->position_size;
  const char *position = walk->positions;
  for (size_t row = 0; row < batch.count; row++, position += stride) {
    weft_lua_candidate *own = (weft_lua_candidate *)next;
    double at_x = coordinate_of(&x, position, is_float);
    double at_y = coordinate_of(&y, position, is_float);
    double turns_x = wraps ? turns_to(across, at_x) : 0;
    double turns_y = wraps ? turns_to(down, at_y) : 0;
    *own = (weft_lua_candidate){at_x, at_y, turns_x, turns_y, batch.entities[row]};
    const char **addresses = (const char **)(own + 1);
    for (size_t i = 0; i < columns; i++) {
      const char *column = batch.columns[i];
      addresses[i] = column != NULL ? column + row * sizes[i] : NULL;
    }
    double dx = distance_to(across, at_x, turns_x);
    double dy = distance_to(down, at_y, turns_y);
    next += size * !(dx * dx + dy * dy > radius * radius);
  }
  return next;
}

static bool add_candidates(weft_lua_site *site, const weft_nearby *walk, const span *spans,
                           double radius) {
  size_t size = sizeof(weft_lua_candidate) + site->columns * sizeof(uint64_t);
  char *next = weft_lua_extend(&site->list, walk->batch.count * size);
  if (next == NULL || !is_known(walk->axes[0]) || !is_known(walk->axes[1])) {
    return false;
  }
  if (walk->axes[0]->scalar != WEFT_FLOAT || walk->axes[1]->scalar != WEFT_FLOAT) {
    next = list_rows(next, site, walk, spans, radius, false, true);
  } else if (spans[0].turn < INFINITY) {
    next = list_rows(next, site, walk, spans, radius, true, true);
  } else {
    next = list_rows(next, site, walk, spans, radius, true, false);
  }
  site->list.size = (size_t)(next - site->list.data);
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
