/* A body's footprint: the cells around its own that it may read, or write. */
#include "context/calls.h"
#include "schedule/schedule.h"

/* The own cell, then the face neighbours, then the corners. */
static const int8_t offsets[9][2] = {{0, 0},   {-1, 0}, {1, 0},  {0, -1}, {0, 1},
                                     {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

/* The words of a walk's `state`. */
enum { NEXT_OFFSET, RING_HEAD, RING_NEXT, CHECKED_QUERY, CHECKED_ENTRY };

/* 0 if the system declared none. */
static uint32_t footprint_size(const weft_system_desc *desc) {
  if (!desc->checkerboard) {
    return desc->neighbors ? desc->neighbors + 1 : 0;
  }
  return desc->checkerboard == WEFT_CHECKERBOARD_READ_4 ||
                 desc->checkerboard == WEFT_CHECKERBOARD_WRITE_4
             ? 5
             : 9;
}

static bool writes_neighbors(const weft_system_desc *desc) {
  return desc->checkerboard >= WEFT_CHECKERBOARD_WRITE_4;
}

static bool step(uint32_t *index, int offset, uint32_t extent, bool wrap) {
  *index += (uint32_t)offset;
  if (*index < extent) {
    return true;
  }
  *index = offset < 0 ? extent - 1 : 0;
  return wrap;
}

static uint32_t neighbor_of(const weft_grid_desc *grid, uint32_t cell, size_t number) {
  uint32_t x = weft_cell_x(cell);
  uint32_t y = weft_cell_y(cell);
  return step(&x, offsets[number][0], grid->columns, grid->wrap) &&
                 step(&y, offsets[number][1], grid->rows, grid->wrap)
             ? weft_cell(x, y)
             : WEFT_NO_CELL;
}

static bool is_among_first(const weft_grid_desc *grid, uint32_t own, uint32_t cell, size_t count) {
  for (size_t number = 0; number < count; number++) {
    if (neighbor_of(grid, own, number) == cell) {
      return true;
    }
  }
  return false;
}

static uint32_t reach_size(const weft_system_desc *desc, bool writing) {
  return writing && !writes_neighbors(desc) ? 1 : footprint_size(desc);
}

bool weft_is_in_reach(const weft_frame *frame, const weft_cluster *cluster, bool writing) {
  const weft_cluster *own = frame->entry->cluster;
  return cluster == own ||
         (own->cell != WEFT_NO_CELL && cluster->cell != WEFT_NO_CELL &&
          is_among_first(&frame->context.world->state.grid.desc, own->cell, cluster->cell,
                         reach_size(&frame->system->desc, writing)));
}

weft_status weft_check_reach(const weft_frame *frame, const weft_cluster *cluster, weft_type type,
                             bool writing) {
  if (weft_is_in_reach(frame, cluster, writing)) {
    return WEFT_OK;
  }
  const weft_world *world = frame->context.world;
  const weft_cluster *own = frame->entry->cluster;
  uint32_t size = reach_size(&frame->system->desc, writing);
  const char *verb = writing ? "write" : "read";
  if (own->cell == WEFT_NO_CELL || cluster->cell == WEFT_NO_CELL) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s tries to %s %s outside its own cluster, and one of the two has no cell",
                     weft_frame_title(frame), verb, weft_name_of(world, type));
  }
  return WEFT_FAIL(WEFT_ERROR_ACCESS,
                   "%s tries to %s %s in cell (%u, %u) from cell (%u, %u), but its checkerboard "
                   "lets it %s only %s",
                   weft_frame_title(frame), verb, weft_name_of(world, type),
                   weft_cell_x(cluster->cell), weft_cell_y(cluster->cell), weft_cell_x(own->cell),
                   weft_cell_y(own->cell), verb,
                   size == 1   ? "its own cell; give the checkerboard write access"
                   : size == 5 ? "its own cell and the 4 face neighbors"
                               : "its own cell and the 8 neighbors");
}

static weft_status check_terms(const weft_frame *frame, const weft_query *query) {
  const weft_system *system = frame->system;
  const weft_world *world = system->world;
  WEFT_TRY(weft_query_require_own_rows(world, query, "a walk over neighbors"));
  WEFT_TRY(frame->rights ? weft_query_check_rights(world, query, frame->rights) : WEFT_OK);
  for (uint32_t i = 0; system->derived.parallel && i < query->term_count; i++) {
    const weft_term *term = &query->terms[i];
    if (term->access > WEFT_WRITE ||
        !(weft_rights_on(&system->derived.rights, term->type) & WEFT_MAY_WRITE)) {
      continue;
    }
    if (!system->desc.checkerboard) {
      return WEFT_FAIL(WEFT_ERROR_ACCESS,
                       "%s writes %s, so it cannot reach it in neighbors without colours; use "
                       "checkerboard in place of neighbors",
                       weft_frame_title(frame), weft_name_of(world, term->type));
    }
    if (term->access == WEFT_WRITE && !writes_neighbors(&system->desc)) {
      return WEFT_FAIL(WEFT_ERROR_ACCESS,
                       "%s tries to write %s in neighbors, which its checkerboard only lets it "
                       "read; give the checkerboard write access",
                       weft_frame_title(frame), weft_name_of(world, term->type));
    }
  }
  return WEFT_OK;
}

static weft_status check_walk(weft_frame *frame, const weft_query *query, weft_neighbors *walk) {
  WEFT_TRY(weft_frame_check(frame));
  const weft_entry *entry = frame->unit_frame->entry;
  if (!query || !walk || query->owned.world != frame->context.world) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "neighbors needs a walk, and a query of this world");
  }
  if (!entry || footprint_size(&frame->system->desc) == 0) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s cannot use neighbors here; only the body of a query system with the "
                     "checkerboard or neighbors option can",
                     weft_frame_title(frame));
  }
  if (walk->state[CHECKED_QUERY] == 0) {
    WEFT_TRY(check_terms(frame, query));
    walk->state[CHECKED_QUERY] = (uintptr_t)query;
    walk->state[CHECKED_ENTRY] = (uintptr_t)entry;
  }
  if (walk->state[CHECKED_QUERY] != (uintptr_t)query ||
      walk->state[CHECKED_ENTRY] != (uintptr_t)entry) {
    return WEFT_FAIL(WEFT_ERROR_EXPIRED,
                     "a walk over neighbors is used with another batch or query than its first");
  }
  return WEFT_OK;
}

/* A body without a cell has only its own cluster around it. */
static weft_cluster *next_cluster(const weft_frame *body, uint64_t *state) {
  const weft_world *world = body->context.world;
  const weft_grid_desc *grid = &world->state.grid.desc;
  weft_cluster *own = body->entry->cluster;
  if (own->cell == WEFT_NO_CELL) {
    return state[NEXT_OFFSET]++ == 0 && own->count > 0 ? own : NULL;
  }
  while (state[RING_NEXT] == 0) {
    if (state[NEXT_OFFSET] >= footprint_size(&body->system->desc)) {
      return NULL;
    }
    size_t number = (size_t)state[NEXT_OFFSET]++;
    uint32_t cell = neighbor_of(grid, own->cell, number);
    /* On a narrow wrapping grid, two offsets lead to one cell. */
    bool repeats = grid->wrap && (grid->columns < 3 || grid->rows < 3) &&
                   is_among_first(grid, own->cell, cell, number);
    if (cell != WEFT_NO_CELL && !repeats) {
      state[RING_HEAD] = state[RING_NEXT] = weft_cell_ring(&world->state.grid, cell);
    }
  }
  uint32_t index = (uint32_t)state[RING_NEXT];
  state[RING_NEXT] = weft_ring_next(world, (uint32_t)state[RING_HEAD], index);
  return world->state.clusters.items[index];
}

bool weft_call_neighbors(weft_context *context, const weft_query *query, weft_neighbors *walk) {
  weft_frame *frame = (weft_frame *)context;
  if (weft_frame_answer(frame, check_walk(frame, query, walk)) != WEFT_OK) {
    return false;
  }
  uint16_t column_indices[WEFT_MAX_TERMS];
  weft_cluster *cluster;
  do {
    cluster = next_cluster(frame->unit_frame, walk->state);
  } while (cluster && !weft_query_match(query, cluster->archetype, column_indices));
  if (!cluster) {
    return false;
  }
  weft_fill_columns(cluster, column_indices, query->stride, walk->columns);
  walk->batch = (weft_batch){cluster->count, weft_cluster_entities(cluster), walk->columns};
  bool has_cell = cluster->cell != WEFT_NO_CELL;
  walk->cell_x = has_cell ? (int32_t)weft_cell_x(cluster->cell) : -1;
  walk->cell_y = has_cell ? (int32_t)weft_cell_y(cluster->cell) : -1;
  if (query->written &&
      weft_query_open_rows(context->world, query, column_indices,
                           (weft_row_range){cluster, 0, cluster->count},
                           &frame->per_thread->watches, frame->system->derived.rights.author)) {
    weft_frame_hold(frame, cluster);
  }
  return true;
}
