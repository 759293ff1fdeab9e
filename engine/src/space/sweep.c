#include "space/sweep.h"

/* A cluster with a row that has gone further than this many cells is listed, so that one teleport
 * does not widen every search. */
enum { NEAR_DRIFT = 3 };

static uint32_t cells_apart(uint32_t a, uint32_t b, uint32_t extent, bool wrap) {
  uint32_t direct = a > b ? a - b : b - a;
  return wrap ? WEFT_MIN_OF(direct, extent - direct) : direct;
}

/* The place of the first listed cell that is not below `cell`. */
static uint32_t find_far(const weft_drift *drift, uint32_t cell) {
  uint32_t low = 0;
  for (uint32_t high = drift->far_count; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (drift->far_cells[middle] < cell) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* False if the list is full. */
static bool list_far(weft_drift *drift, uint32_t cell) {
  uint32_t at = find_far(drift, cell);
  if (at < drift->far_count && drift->far_cells[at] == cell) {
    return true;
  }
  if (drift->far_count == WEFT_FAR_CELLS) {
    return false;
  }
  memmove(drift->far_cells + at + 1, drift->far_cells + at,
          (drift->far_count++ - at) * sizeof *drift->far_cells);
  drift->far_cells[at] = cell;
  return true;
}

static void measure(weft_world *world, const weft_cluster *cluster) {
  weft_drift *drift = &world->scratch.drift;
  const weft_grid *grid = &world->state.grid;
  if (cluster->cell == WEFT_NO_CELL) {
    if (!drift->has_loose) {
      drift->has_loose = true;
    }
    return;
  }
  size_t size = world->state.types.items[grid->desc.position].derived.size;
  const char *rows = cluster->columns[weft_column_of(cluster->archetype, grid->desc.position)];
  uint32_t furthest = 0;
  for (uint32_t row = 0; row < cluster->count; row++) {
    uint32_t cell = weft_cell_of_value(grid, rows + row * size);
    if (cell != cluster->cell) {
      uint32_t across = cells_apart(weft_cell_x(cell), weft_cell_x(cluster->cell),
                                    grid->desc.columns, grid->desc.wrap);
      uint32_t down = cells_apart(weft_cell_y(cell), weft_cell_y(cluster->cell), grid->desc.rows,
                                  grid->desc.wrap);
      furthest = WEFT_MAX_OF(furthest, WEFT_MAX_OF(across, down));
    }
  }
  if (furthest > drift->cells && (furthest <= NEAR_DRIFT || !list_far(drift, cluster->cell))) {
    drift->cells = furthest;
  }
}

static void measure_flagged(weft_world *world) {
  enum { BLOCK = 64 };
  uint8_t *moved = world->state.moved.items;
  size_t count = world->state.moved.count;
  for (size_t first = 0; first < count; first += BLOCK) {
    uint64_t any = first + BLOCK > count ? UINT64_MAX : 0;
    for (size_t offset = 0; first + BLOCK <= count && offset < BLOCK; offset += sizeof any) {
      uint64_t word;
      memcpy(&word, moved + first + offset, sizeof word);
      any |= word;
    }
    if (!(any & WEFT_MOVED * UINT64_C(0x0101010101010101))) {
      continue;
    }
    for (size_t index = first; index < WEFT_MIN_OF(first + BLOCK, count); index++) {
      if (moved[index] & WEFT_MOVED) {
        measure(world, world->state.clusters.items[index]);
        moved[index] = moved[index] & WEFT_MOVED_LENT ? moved[index] : WEFT_MOVED_MEASURED;
      }
    }
  }
}

void weft_drift_survey(weft_world *world) {
  weft_drift *drift = &world->scratch.drift;
  if (!weft_needs_rebin(world)) {
    return;
  }
  /* Acquire and release: the usual lock. */
  while (atomic_exchange_explicit(&drift->locked, true, memory_order_acquire)) {
    weft_thread_yield();
  }
  drift->has_marks = true;
  measure_flagged(world);
  for (uint32_t i = 0; i < drift->held_count; i++) {
    measure(world, world->state.clusters.items[drift->held[i]]);
  }
  atomic_store_explicit(&drift->locked, false, memory_order_release);
}

void weft_drift_reset(weft_world *world) {
  weft_drift *drift = &world->scratch.drift;
  WEFT_ASSERT(!drift->holder);
  for (size_t i = 0; drift->has_marks && i < world->state.moved.count; i++) {
    world->state.moved.items[i] = world->state.moved.items[i] != 0;
  }
  drift->cells = drift->far_count = 0;
  drift->has_marks = drift->has_loose = false;
}

static weft_axis_span span_of(const weft_grid_desc *grid, int64_t first, int64_t last,
                              uint32_t margin, uint32_t extent) {
  if (!grid->wrap) {
    uint32_t low = weft_grid_fold(grid, first, extent);
    uint32_t stop = weft_grid_fold(grid, last, extent) + 1 + margin;
    return (weft_axis_span){0, low > margin ? low - margin : 0, WEFT_MIN_OF(stop, extent)};
  }
  int64_t count = last - first + 1 + 2 * (int64_t)margin;
  if (count >= extent || first - margin <= -WEFT_FAR_CELL || last >= WEFT_FAR_CELL) {
    return (weft_axis_span){0, 0, extent};
  }
  uint32_t low = weft_grid_fold(grid, first - margin, extent);
  uint32_t stop = low + (uint32_t)count;
  return (weft_axis_span){stop > extent ? stop - extent : 0, low, WEFT_MIN_OF(stop, extent)};
}

void weft_sweep_begin(const weft_world *world, weft_sweep *sweep, const weft_area *area,
                      bool surveyed) {
  const weft_grid_desc *grid = &world->state.grid.desc;
  const weft_drift *drift = &world->scratch.drift;
  uint32_t margin = surveyed ? drift->cells : 0;
  *sweep = (weft_sweep){
      .xs = span_of(grid, weft_grid_steps(grid, area->x0, grid->origin_x),
                    weft_grid_steps(grid, area->x1, grid->origin_x), margin, grid->columns),
      .ys = span_of(grid, weft_grid_steps(grid, area->y0, grid->origin_y),
                    weft_grid_steps(grid, area->y1, grid->origin_y), margin, grid->rows),
      .loose = surveyed && drift->has_loose,
      .has_far = surveyed && drift->far_count > 0};
}

void weft_sweep_around(const weft_world *world, weft_sweep *sweep, uint32_t cell) {
  const weft_grid_desc *grid = &world->state.grid.desc;
  *sweep = (weft_sweep){.cell = WEFT_NO_CELL};
  if (cell != WEFT_NO_CELL) {
    sweep->xs = span_of(grid, weft_cell_x(cell), weft_cell_x(cell), 1, grid->columns);
    sweep->ys = span_of(grid, weft_cell_y(cell), weft_cell_y(cell), 1, grid->rows);
    sweep->cell = 0;
  }
}

/* The first index of the span that is not below `index`. It is at least `stop` if there is none. */
static uint32_t seek(const weft_axis_span *span, uint32_t index) {
  return index < span->wrapped_stop ? index : WEFT_MAX_OF(index, span->first);
}

/* The next cell of the spans that holds a cluster, or WEFT_NO_CELL. */
WEFT_INLINE uint32_t next_in_spans(const weft_grid *grid, const weft_sweep *sweep) {
  uint32_t y = seek(&sweep->ys, weft_cell_y(sweep->cell));
  uint32_t x = y == weft_cell_y(sweep->cell) ? weft_cell_x(sweep->cell) : 0;
  for (; y < sweep->ys.stop; y = seek(&sweep->ys, y + 1), x = 0) {
    for (x = seek(&sweep->xs, x); x < sweep->xs.stop; x = seek(&sweep->xs, x + 1)) {
      uint32_t number = y * grid->desc.columns + x;
      const uint32_t *page = grid->pages[number / WEFT_PAGE_CELLS];
      if (!page) {
        x += WEFT_PAGE_CELLS - 1 - number % WEFT_PAGE_CELLS;
      } else if (page[number % WEFT_PAGE_CELLS]) {
        return weft_cell(x, y);
      }
    }
  }
  return WEFT_NO_CELL;
}

/* The next listed cell that holds a cluster, if that comes before `cell`. A restore may have put
 * another grid under the list. */
static uint32_t next_far(const weft_world *world, const weft_sweep *sweep, uint32_t cell) {
  const weft_drift *drift = &world->scratch.drift;
  const weft_grid *grid = &world->state.grid;
  for (uint32_t i = find_far(drift, sweep->cell);
       i < drift->far_count && drift->far_cells[i] < cell; i++) {
    uint32_t listed = drift->far_cells[i];
    if (weft_cell_x(listed) < grid->desc.columns && weft_cell_y(listed) < grid->desc.rows &&
        weft_cell_ring(grid, listed)) {
      return listed;
    }
  }
  return cell;
}

/* Such clusters are left by a rebin that ran out of memory. */
static weft_cluster *next_loose(const weft_world *world, weft_sweep *sweep) {
  while (sweep->loose && sweep->loose < world->state.clusters.count) {
    uint32_t index = sweep->loose++;
    if (world->state.moved.items[index] &&
        world->state.clusters.items[index]->cell == WEFT_NO_CELL) {
      return world->state.clusters.items[index];
    }
  }
  return NULL;
}

weft_cluster *weft_sweep_advance(const weft_world *world, weft_sweep *sweep) {
  uint32_t cell = next_in_spans(&world->state.grid, sweep);
  if (WEFT_UNLIKELY(sweep->has_far)) {
    cell = next_far(world, sweep, cell);
  }
  if (cell == WEFT_NO_CELL) {
    sweep->cell = WEFT_NO_CELL;
    return next_loose(world, sweep);
  }
  sweep->cell = cell + 1;
  sweep->head = weft_cell_ring(&world->state.grid, cell);
  sweep->next = weft_ring_next(world, sweep->head, sweep->head);
  return world->state.clusters.items[sweep->head];
}
