/* The owner's iteration of a query, over all matches or over those in an area or a circle. */
#include "commands/queue.h"
#include "query/sorted.h"
#include "space/circle.h"
#include "space/sweep.h"

typedef enum scope { ALL_MATCHES, IN_AREA, IN_CIRCLE, SORTED } scope;

struct weft_iterator {
  weft_batch batch;
  weft_world *world;
  weft_query *query; /* NULL once it has ended */
  weft_iterator *next_free;
  weft_author author;
  weft_bytes watches;
  size_t match, position;

  bool holds; /* the positions of its batch, for writing */

  /* For an area or a circle: the clusters that may reach into it, and the row to go on from. */
  scope scope;
  weft_area area;
  weft_circle circle;
  weft_sweep sweep;
  weft_matcher matcher;
  weft_cluster *cluster;
  uint32_t row;

  weft_ranking ranking; /* the query's, which it has borrowed */

  void *columns[WEFT_MAX_TERMS];
  WEFT_ARRAY(const void *) rows_above;
};

static weft_status check_area(const weft_world *world, const weft_area *area) {
  if (!world->state.grid.desc.position) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "an area needs a grid, and the world has none");
  }
  if (isnan(area->x0) || isnan(area->y0) || isnan(area->x1) || isnan(area->y1)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a corner of the area is NaN");
  }
  return weft_require_reading(world, world->state.grid.desc.position);
}

static weft_status check_begin(const weft_query *query, const void *result) {
  if (!query || !result) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "an iteration needs a query and a result");
  }
  const weft_world *world = query->owned.world;
  WEFT_TRY(weft_require_reader(world));
  if (world->access.mode != WEFT_MODE_FREE) {
    WEFT_TRY(world->access.mode == WEFT_MODE_SHARED && world->access.rights
                 ? weft_query_check_rights(world, query, world->access.rights)
                 : weft_refuse(world));
  }
  return WEFT_OK;
}

static weft_status open_iterator(weft_query *query, scope kind, const weft_area *area,
                                 weft_iterator **iterator) {
  weft_world *world = query->owned.world;
  WEFT_TRY(query->written && weft_is_released(world) ? weft_refuse(world) : WEFT_OK);
  if (world->access.open_iterators == WEFT_MAX_ITERATIONS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "query iterations nest past the limit of %d",
                     WEFT_MAX_ITERATIONS);
  }
  WEFT_TRY(area ? WEFT_OK : weft_query_refresh(world, query));
  if (!world->scratch.iterators) {
    world->scratch.iterators = weft_allocate_zeroed(&world->memory, sizeof(weft_iterator));
  }
  weft_iterator *it = world->scratch.iterators;
  if (!it || !WEFT_RESERVE(&world->memory, it->rows_above, weft_query_room_above(query))) {
    return WEFT_NO_MEMORY();
  }
  it->world = world;
  it->match = it->position = 0;
  it->scope = kind;
  it->matcher.matched = it->matcher.refused = NULL;
  if (area) {
    it->area = *area;
    it->cluster = NULL;
    weft_drift_survey(world);
    if (area->x0 <= area->x1 && area->y0 <= area->y1) {
      weft_sweep_begin(world, &it->sweep, area, true);
    } else {
      weft_sweep_around(world, &it->sweep, WEFT_NO_CELL);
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

/* `area` is NULL for all matches. */
static weft_status begin(weft_query *query, scope kind, const weft_area *area,
                         weft_iterator **iterator) {
  weft_world *turn = weft_take_turn(query->owned.world);
  return weft_end_turn(turn, open_iterator(query, kind, area, iterator));
}

weft_status weft_query_begin(weft_query *query, const weft_area *area, weft_iterator **iterator) {
  WEFT_TRY(check_begin(query, iterator));
  WEFT_TRY(area ? check_area(query->owned.world, area) : WEFT_OK);
  return begin(query, area ? IN_AREA : ALL_MATCHES, area, iterator);
}

weft_status weft_query_begin_within(weft_query *query, double x, double y, double radius,
                                    weft_iterator **iterator) {
  WEFT_TRY(check_begin(query, iterator));
  const weft_world *world = query->owned.world;
  weft_circle circle;
  WEFT_TRY(weft_circle_make(world, x, y, radius, &circle));
  WEFT_TRY(weft_require_reading(world, world->state.grid.desc.position));
  weft_area bounds = weft_circle_bounds(&world->state.grid.desc, &circle);
  WEFT_TRY(begin(query, IN_CIRCLE, &bounds, iterator));
  (*iterator)->circle = circle;
  return WEFT_OK;
}

static weft_status begin_sorted(weft_query *query, weft_type type, const char *field,
                                weft_iterator **iterator) {
  WEFT_TRY(weft_rank_matches(query, type, field, &query->ranking));
  WEFT_TRY(begin(query, SORTED, NULL, iterator));
  (*iterator)->ranking = query->ranking;
  query->ranking = (weft_ranking){0};
  return WEFT_OK;
}

weft_status weft_query_begin_sorted(weft_query *query, weft_type type, const char *field,
                                    weft_iterator **iterator) {
  WEFT_TRY(check_begin(query, iterator));
  weft_world *turn = weft_take_turn(query->owned.world);
  return weft_end_turn(turn, begin_sorted(query, type, field, iterator));
}

weft_status weft_query_list(weft_query *query, weft_entity *entities, uint32_t capacity,
                            uint32_t *count) {
  WEFT_TRY(check_begin(query, entities || capacity == 0 ? count : NULL));
  weft_world *turn = weft_take_turn(query->owned.world);
  WEFT_TRY(weft_end_turn(turn, weft_query_refresh(query->owned.world, query)));
  *count = 0;
  for (size_t m = 0; m < query->matches.count && *count < capacity; m++) {
    const weft_archetype *archetype = query->matches.items[m];
    for (size_t c = 0; c < archetype->clusters.count && *count < capacity; c++) {
      const weft_cluster *cluster = archetype->clusters.items[c];
      uint32_t taken = WEFT_MIN_OF((uint32_t)cluster->count, capacity - *count);
      memcpy(entities + *count, weft_cluster_entities(cluster), taken * sizeof *entities);
      *count += taken;
    }
  }
  return WEFT_OK;
}

/* Ends the loan of the last batch. */
static void take_back(weft_iterator *it) {
  if (it->watches.count > 0) {
    weft_watch_settle(it->world, &it->watches);
  }
  if (it->holds) {
    weft_release_positions(it->world, it);
    it->holds = false;
  }
}

static const weft_batch *hand_out(weft_iterator *it, const uint16_t *column_indices,
                                  weft_row_range rows) {
  const weft_query *query = it->query;
  weft_query_fill_range(it->world, query, column_indices, rows, it->rows_above.items, it->columns);
  if (weft_query_open_rows(it->world, query, column_indices, rows, &it->watches, it->author)) {
    weft_hold_positions(it->world, it, rows.cluster);
    it->holds = true;
  }
  it->batch =
      (weft_batch){rows.count, weft_cluster_entities(rows.cluster) + rows.first, it->columns};
  return &it->batch;
}

WEFT_INLINE bool is_inside(const weft_iterator *it, const char *position) {
  double x = weft_grid_load(&it->world->state.grid.x, position);
  double y = weft_grid_load(&it->world->state.grid.y, position);
  if (it->scope == IN_CIRCLE) {
    return weft_circle_holds(&it->circle, weft_circle_offset(&it->circle, x, y));
  }
  return x >= it->area.x0 && x <= it->area.x1 && y >= it->area.y0 && y <= it->area.y1;
}

/* Each batch is a run of consecutive rows that are inside. */
static const weft_batch *next_in_area(weft_iterator *it) {
  for (;;) {
    weft_cluster *cluster = it->cluster;
    if (cluster) {
      size_t size;
      const char *rows = weft_cluster_positions(it->world, cluster, &size);
      uint32_t first = it->row;
      while (first < cluster->count && !is_inside(it, rows + first * size)) {
        first++;
      }
      if (first < cluster->count) {
        uint32_t stop = first + 1;
        while (stop < cluster->count && is_inside(it, rows + stop * size)) {
          stop++;
        }
        it->row = stop;
        return hand_out(it, it->matcher.column_indices,
                        (weft_row_range){cluster, first, stop - first});
      }
    }
    do {
      it->cluster = weft_sweep_next(it->world, &it->sweep);
    } while (it->cluster && !weft_matcher_test(&it->matcher, it->query, it->cluster->archetype));
    it->row = 0;
    if (!it->cluster) {
      return NULL;
    }
  }
}

static const weft_batch *next_sorted(weft_iterator *it) {
  if (it->position == it->ranking.count) {
    return NULL;
  }
  weft_place place = weft_place_of(it->world, it->ranking.items[it->position++].entity, 0);
  weft_matcher_test(&it->matcher, it->query, place.cluster->archetype);
  return hand_out(it, it->matcher.column_indices, (weft_row_range){place.cluster, place.row, 1});
}

const weft_batch *weft_iterator_next(weft_iterator *iterator) {
  weft_iterator *it = iterator;
  if (!it || !(weft_is_owner(it->world) || weft_is_released(it->world)) || !it->query) {
    return NULL;
  }
  take_back(it);
  if (it->scope != ALL_MATCHES) {
    return it->scope == SORTED ? next_sorted(it) : next_in_area(it);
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

static weft_status close_iterator(weft_iterator *iterator) {
  WEFT_TRY(weft_require_owner(iterator->world));
  if (!iterator->query) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "the iterator has already ended");
  }
  weft_world *world = iterator->world;
  WEFT_ASSERT(world->access.deferring > 0 && world->access.open_iterators > 0);
  take_back(iterator);
  if (iterator->scope == SORTED) {
    WEFT_RELEASE_ARRAY(&world->memory, iterator->query->ranking); /* a nested iteration's */
    iterator->query->ranking = iterator->ranking;
    iterator->ranking = (weft_ranking){0};
  }
  iterator->query->iterators--;
  iterator->query = NULL;
  iterator->next_free = world->scratch.iterators;
  world->scratch.iterators = iterator;
  world->access.open_iterators--;
  world->access.deferring--;
  return weft_settle(world, WEFT_OK);
}

weft_status weft_iterator_end(weft_iterator *iterator) {
  if (!iterator) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the iterator is NULL");
  }
  weft_world *turn = weft_take_turn(iterator->world);
  return weft_end_turn(turn, close_iterator(iterator));
}

void weft_iterators_destroy(weft_world *world) {
  while (world->scratch.iterators) {
    weft_iterator *it = world->scratch.iterators;
    world->scratch.iterators = it->next_free;
    WEFT_RELEASE_ARRAY(&world->memory, it->watches);
    WEFT_RELEASE_ARRAY(&world->memory, it->rows_above);
    weft_release(&world->memory, it, sizeof *it);
  }
}
