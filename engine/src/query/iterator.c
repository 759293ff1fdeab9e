/* The owner's iteration of a query, over all matches or over an area. */
#include "commands/queue.h"
#include "query/query.h"
#include "space/grid.h"

#include <math.h>

struct weft_iterator {
  weft_batch batch;
  weft_world *world;
  weft_query *query; /* NULL once it has ended */
  weft_iterator *next_free;
  weft_author author;
  weft_bytes watches;
  size_t match, position;

  /* For an area: the clusters that may reach into it, and the row to go on from. */
  bool has_area;
  weft_area area;
  WEFT_ARRAY(weft_cluster *) candidates;
  uint32_t row;

  uint16_t column_indices[WEFT_MAX_TERMS];
  void *columns[WEFT_MAX_TERMS];
};

/* Columns or rows; on a wrapping grid they go round from `first`. */
typedef struct span {
  uint32_t first, count;
} span;

static span span_of(const weft_grid_desc *grid, double low, double high, double origin,
                    uint32_t extent) {
  int64_t first = weft_grid_steps(grid, low, origin);
  int64_t last = weft_grid_steps(grid, high, origin);
  uint32_t folded = weft_grid_fold(grid, first, extent);
  if (!grid->wrap) {
    return (span){folded, weft_grid_fold(grid, last, extent) - folded + 1};
  }
  bool all = last - first >= extent || first == -WEFT_FAR_CELL || last == WEFT_FAR_CELL;
  return all ? (span){0, extent} : (span){folded, (uint32_t)(last - first) + 1};
}

static bool in_span(span range, uint32_t index, uint32_t extent) {
  return (index + extent - range.first) % extent < range.count;
}

static bool add_cell(weft_iterator *it, uint32_t cell) {
  weft_world *world = it->world;
  uint32_t head = weft_cell_ring(&world->state.grid, cell);
  for (uint32_t index = head; index; index = weft_ring_next(world, head, index)) {
    if (!world->state.moved.items[index] &&
        !WEFT_PUSH(&world->memory, it->candidates, world->state.clusters.items[index])) {
      return false;
    }
  }
  return true;
}

/* Walks the cells of the area, or all clusters if those are fewer. A cluster that waits for a rebin
 * may hold any position, so it is always a candidate. */
static bool find_candidates(weft_iterator *it) {
  weft_world *world = it->world;
  const weft_grid_desc *grid = &world->state.grid.desc;
  span xs = span_of(grid, it->area.x0, it->area.x1, grid->origin_x, grid->columns);
  span ys = span_of(grid, it->area.y0, it->area.y1, grid->origin_y, grid->rows);
  bool by_cells = (uint64_t)xs.count * ys.count <= world->state.clusters.count;
  bool found = true;
  for (uint32_t y = 0; by_cells && y < ys.count; y++) {
    for (uint32_t x = 0; x < xs.count; x++) {
      found &= add_cell(it, weft_cell((xs.first + x) % grid->columns, (ys.first + y) % grid->rows));
    }
  }
  size_t count = !by_cells || weft_needs_rebin(world) ? world->state.clusters.count : 0;
  for (size_t index = 1; index < count; index++) {
    weft_cluster *cluster = world->state.clusters.items[index];
    if (world->state.moved.items[index] ||
        (!by_cells && cluster && cluster->cell != WEFT_NO_CELL &&
         in_span(xs, weft_cell_x(cluster->cell), grid->columns) &&
         in_span(ys, weft_cell_y(cluster->cell), grid->rows))) {
      found &= WEFT_PUSH(&world->memory, it->candidates, cluster);
    }
  }
  return found;
}

static weft_status check_area(const weft_world *world, const weft_area *area) {
  if (!world->state.grid.desc.position) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "an area needs a grid, and the world has none");
  }
  if (isnan(area->x0) || isnan(area->y0) || isnan(area->x1) || isnan(area->y1)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a corner of the area is NaN");
  }
  return weft_require_reading(world, world->state.grid.desc.position);
}

static weft_status check_begin(weft_world *world, const weft_query *query, const weft_area *area) {
  WEFT_TRY(weft_require_owner(world));
  if (world->access.mode != WEFT_MODE_FREE) {
    WEFT_TRY(world->access.mode == WEFT_MODE_SHARED && world->access.rights
                 ? weft_query_check_rights(world, query, world->access.rights)
                 : weft_refuse(world));
  }
  if (world->access.open_iterators == WEFT_MAX_ITERATIONS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "query iterations nest past the limit of %d",
                     WEFT_MAX_ITERATIONS);
  }
  return area ? check_area(world, area) : WEFT_OK;
}

weft_status weft_query_begin(weft_query *query, const weft_area *area, weft_iterator **iterator) {
  if (!query || !iterator) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_query_begin needs a query and a result");
  }
  weft_world *world = query->owned.world;
  WEFT_TRY(check_begin(world, query, area));
  WEFT_TRY(weft_query_refresh(world, query));
  if (!world->scratch.iterators) {
    world->scratch.iterators = weft_allocate_zeroed(&world->memory, sizeof(weft_iterator));
  }
  weft_iterator *it = world->scratch.iterators;
  if (!it) {
    return WEFT_NO_MEMORY();
  }
  it->world = world;
  it->match = it->position = it->candidates.count = 0;
  it->row = 0;
  it->has_area = area != NULL;
  if (area) {
    it->area = *area;
    if (area->x0 <= area->x1 && area->y0 <= area->y1 && !find_candidates(it)) {
      return WEFT_NO_MEMORY();
    }
  }
  it->query = query;
  it->author = weft_owner_author(world);
  world->scratch.iterators = it->next_free;
  world->access.open_iterators++;
  world->access.deferring++;
  query->iterators++;
  *iterator = it;
  return WEFT_OK;
}

static const weft_batch *hand_out(weft_iterator *it, const uint16_t *column_indices,
                                  weft_row_range rows) {
  const weft_query *query = it->query;
  weft_fill_columns(rows.cluster, column_indices, query->stride, it->columns);
  for (uint32_t i = 0; rows.first > 0 && i < query->term_count; i++) {
    if (it->columns[i]) {
      size_t size = it->world->state.types.items[query->terms[i].type].derived.size;
      it->columns[i] = (char *)it->columns[i] + rows.first * size;
    }
  }
  weft_query_open_rows(it->world, query, column_indices, rows, &it->watches, it->author);
  it->batch =
      (weft_batch){rows.count, weft_cluster_entities(rows.cluster) + rows.first, it->columns};
  return &it->batch;
}

static bool is_inside(const weft_iterator *it, const char *position) {
  double x = weft_grid_load(&it->world->state.grid.x, position);
  double y = weft_grid_load(&it->world->state.grid.y, position);
  return x >= it->area.x0 && x <= it->area.x1 && y >= it->area.y0 && y <= it->area.y1;
}

/* Each batch is a run of consecutive rows that are inside. */
static const weft_batch *next_in_area(weft_iterator *it) {
  weft_type position = it->world->state.grid.desc.position;
  size_t size = it->world->state.types.items[position].derived.size;
  for (; it->position < it->candidates.count; it->position++, it->row = 0) {
    weft_cluster *cluster = it->candidates.items[it->position];
    if (it->row == 0 && !weft_query_match(it->query, cluster->archetype, it->column_indices)) {
      continue;
    }
    const char *rows = cluster->columns[weft_column_of(cluster->archetype, position)];
    while (it->row < cluster->count && !is_inside(it, rows + it->row * size)) {
      it->row++;
    }
    uint32_t first = it->row;
    while (it->row < cluster->count && is_inside(it, rows + it->row * size)) {
      it->row++;
    }
    if (it->row > first) {
      return hand_out(it, it->column_indices, (weft_row_range){cluster, first, it->row - first});
    }
  }
  return NULL;
}

const weft_batch *weft_iterator_next(weft_iterator *iterator) {
  weft_iterator *it = iterator;
  if (!it || !weft_is_owner(it->world) || !it->query) {
    return NULL;
  }
  if (it->watches.count > 0) {
    weft_watch_settle(it->world, &it->watches);
  }
  if (it->has_area) {
    return next_in_area(it);
  }
  const weft_query *query = it->query;
  for (; it->match < query->matches.count; it->match++, it->position = 0) {
    const weft_archetype *archetype = query->matches.items[it->match];
    while (it->position < archetype->clusters.count) {
      weft_cluster *cluster = archetype->clusters.items[it->position++];
      if (cluster->count > 0) {
        return hand_out(it, query->column_indices.items + it->match * query->stride,
                        (weft_row_range){cluster, 0, cluster->count});
      }
    }
  }
  return NULL;
}

weft_status weft_iterator_end(weft_iterator *iterator) {
  if (!iterator) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the iterator is NULL");
  }
  WEFT_TRY(weft_require_owner(iterator->world));
  if (!iterator->query) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "the iterator has already ended");
  }
  weft_world *world = iterator->world;
  WEFT_ASSERT(world->access.deferring > 0 && world->access.open_iterators > 0);
  weft_watch_settle(world, &iterator->watches);
  iterator->query->iterators--;
  iterator->query = NULL;
  iterator->next_free = world->scratch.iterators;
  world->scratch.iterators = iterator;
  world->access.open_iterators--;
  world->access.deferring--;
  return weft_settle(world, WEFT_OK);
}

void weft_iterators_destroy(weft_world *world) {
  while (world->scratch.iterators) {
    weft_iterator *it = world->scratch.iterators;
    world->scratch.iterators = it->next_free;
    WEFT_RELEASE_ARRAY(&world->memory, it->watches);
    WEFT_RELEASE_ARRAY(&world->memory, it->candidates);
    weft_release(&world->memory, it, sizeof *it);
  }
}
