/* A body's searches by distance.
 *
 * What other threads of the system may be writing decides how far a search can go:
 * - If that is nothing that it looks at, it is free.
 * - If it is a column of the query, each entity that is found must be within the checkerboard's
 *   reach.
 * - If it is the position, rows beyond the reach cannot even be tested. The search is confined: it
 *   looks at the whole reach, and fails if the circle touches a matching cell outside. */
#include "context/calls.h"
#include "query/nearest.h"

/* What a search keeps between calls, in the `state` of the user's struct. */
typedef struct search {
  weft_circle circle;
  weft_sweep sweep;
  const weft_query *query;
  const weft_frame *frame;
  uint64_t cluster_version;
  uint32_t unit;
  uint32_t cluster, row;   /* to go on from; `cluster` is an index, or 0 */
  weft_type reads, writes; /* of the query's types, one that is limited to the reach; or 0 */
  bool confined;
} search;

/* What a walk over whole clusters keeps. */
typedef struct cluster_search {
  search search;
  weft_matcher matcher;
} cluster_search;

_Static_assert(sizeof(search) <= sizeof((weft_hits){0}).state &&
                   sizeof(cluster_search) <= sizeof((weft_nearby){0}).state,
               "a search must fit its state");

/* Whether other threads may be writing the type. That is an error without a checkerboard. */
static weft_status check_contention(const weft_frame *frame, weft_type type, bool *contended) {
  const weft_frame *body = frame->unit_frame;
  *contended = frame->parallel && (weft_rights_on(body->rights, type) & WEFT_MAY_WRITE);
  if (WEFT_UNLIKELY(*contended && (body->loop || !frame->system->desc.checkerboard))) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s is parallel and writes %s, so it cannot search other entities' rows of "
                     "it; use a checkerboard, or write it in a second system",
                     weft_frame_title(frame), weft_name_of(frame->context.world, type));
  }
  return WEFT_OK;
}

static weft_status check_terms(const weft_frame *frame, search *s) {
  const weft_world *world = frame->context.world;
  WEFT_TRY(s->query->above ? weft_query_require_own_rows(world, s->query, "a search") : WEFT_OK);
  for (uint32_t i = 0; i < s->query->term_count; i++) {
    const weft_term *term = &s->query->terms[i];
    bool writing = term->access == WEFT_WRITE;
    bool contended;
    if (!weft_term_has_data(world, term)) {
      continue;
    }
    WEFT_TRY(weft_frame_require_right(frame, term->type, writing ? WEFT_MAY_WRITE : WEFT_MAY_READ));
    WEFT_TRY(weft_frame_require_objects(frame, term->type));
    WEFT_TRY(check_contention(frame, term->type, &contended));
    if (contended) {
      *(writing ? &s->writes : &s->reads) = term->type;
    }
  }
  return WEFT_OK;
}

static WEFT_NOINLINE weft_status confine(const weft_frame *body, search *s) {
  const weft_world *world = body->context.world;
  const weft_circle *circle = &s->circle;
  weft_area square = {circle->x - circle->radius, circle->y - circle->radius,
                      circle->x + circle->radius, circle->y + circle->radius};
  weft_matcher matcher = {0};
  weft_sweep_begin(world, &s->sweep, &square, false);
  for (const weft_cluster *cluster; (cluster = weft_sweep_next(world, &s->sweep)) != NULL;) {
    if (weft_matcher_test(&matcher, s->query, cluster->archetype)) {
      WEFT_TRY(weft_check_reach(body, cluster, world->state.grid.desc.position, false));
    }
  }
  weft_sweep_around(world, &s->sweep, body->entry->cluster->cell);
  return WEFT_OK;
}

/* All that the searches have in common. Only a confined one has its sweep afterwards. */
static weft_status open_search(weft_frame *frame, const weft_query *query, double x, double y,
                               double radius, search *s) {
  WEFT_TRY(weft_frame_check(frame));
  WEFT_TRY(weft_frame_require_entities(frame));
  weft_world *world = frame->context.world;
  if (!query || query->owned.world != world) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a search needs a query of this world");
  }
  WEFT_TRY(weft_circle_make(world, x, y, radius, &s->circle));
  weft_type position = world->state.grid.desc.position;
  WEFT_TRY(weft_frame_require_right(frame, position, WEFT_MAY_READ));
  WEFT_TRY(check_contention(frame, position, &s->confined));
  s->query = query;
  s->frame = frame;
  s->cluster_version = world->derived.cluster_version;
  s->unit = frame->context.index;
  s->cluster = s->row = s->reads = s->writes = 0;
  if (s->confined) {
    return confine(frame->unit_frame, s);
  }
  if (weft_needs_rebin(world) && !frame->has_surveyed) {
    weft_drift_survey(world);
    frame->has_surveyed =
        frame->rights && !(weft_rights_on(frame->rights, position) & WEFT_MAY_WRITE);
  }
  return WEFT_OK;
}

/* The same for a search that hands out rows. */
static weft_status open_walk(weft_frame *frame, const weft_query *query, double x, double y,
                             double radius, search *s) {
  WEFT_TRY(open_search(frame, query, x, y, radius, s));
  if (!s->confined) {
    const weft_world *world = frame->context.world;
    weft_area bounds = weft_circle_bounds(&world->state.grid.desc, &s->circle);
    weft_sweep_begin(world, &s->sweep, &bounds, true);
  }
  return check_terms(frame, s);
}

static weft_status check_resumed(weft_frame *frame, const search *s) {
  WEFT_TRY(weft_frame_check(frame));
  if (s->frame != frame || s->unit != frame->context.index ||
      s->cluster_version != frame->context.world->derived.cluster_version) {
    return WEFT_FAIL(WEFT_ERROR_EXPIRED, "a search goes on in another unit than its first, or "
                                         "after a direct change to the world");
  }
  return WEFT_OK;
}

WEFT_INLINE weft_cluster *next_match(const weft_frame *frame, search *s, weft_matcher *matcher) {
  weft_cluster *cluster;
  do {
    cluster = weft_sweep_next(frame->context.world, &s->sweep);
  } while (cluster && !(weft_matcher_test(matcher, s->query, cluster->archetype) &&
                        (!s->confined || weft_is_in_reach(frame->unit_frame, cluster, false))));
  return cluster;
}

/* To be called before rows are handed out. */
WEFT_INLINE weft_status open_rows(weft_frame *frame, const search *s, const weft_matcher *matcher,
                                  weft_row_range rows) {
  if (WEFT_UNLIKELY(s->reads | s->writes)) {
    WEFT_TRY(weft_check_reach(frame->unit_frame, rows.cluster, s->writes ? s->writes : s->reads,
                              s->writes != 0));
  }
  if (s->query->written &&
      weft_query_open_rows(frame->context.world, s->query, matcher->column_indices, rows,
                           weft_frame_log(frame), frame->system->derived.rights.author)) {
    weft_frame_hold(frame, rows.cluster);
  }
  return WEFT_OK;
}

/* Tests rows from `first` up to `stop`, and adds the offsets of the hits. Each row is written, and
 * kept only if it is a hit, since a branch here would be taken at random. */
WEFT_INLINE uint32_t test_rows(const weft_world *world, const weft_circle *circle,
                               const weft_cluster *cluster, uint32_t first, uint32_t stop,
                               weft_hits *hits, uint16_t *rows) {
  const weft_grid *grid = &world->state.grid;
  const weft_field x = grid->x, y = grid->y;
  const weft_circle local = *circle;
  size_t size;
  const char *positions = weft_cluster_positions(world, cluster, &size);
  bool floats = x.scalar == WEFT_FLOAT && y.scalar == WEFT_FLOAT;
  uint32_t count = hits->count;
  for (uint32_t row = first; row < stop; row++) {
    const char *position = positions + row * size;
    weft_offset offset = WEFT_LIKELY(floats)
                             ? weft_circle_offset(&local, *(const float *)(position + x.offset),
                                                  *(const float *)(position + y.offset))
                             : weft_circle_offset_of(circle, grid, position);
    hits->dx[count] = offset.x;
    hits->dy[count] = offset.y;
    rows[count] = (uint16_t)row;
    count += weft_circle_holds(&local, offset);
  }
  return count;
}

static weft_status fill_hits(weft_frame *frame, search *s, weft_hits *hits) {
  const weft_world *world = frame->context.world;
  uint32_t terms = s->query->term_count;
  uint32_t room = terms * WEFT_HITS <= WEFT_HIT_ROWS ? WEFT_HITS : WEFT_HIT_ROWS / terms;
  uint16_t rows[WEFT_HITS] = {0};
  weft_matcher matcher = {0};
  weft_cluster *cluster = s->cluster ? world->state.clusters.items[s->cluster] : NULL;
  if (cluster) {
    weft_matcher_test(&matcher, s->query, cluster->archetype);
  }
  while (hits->count < room) {
    if (!cluster || s->row >= cluster->count) {
      s->row = 0;
      cluster = next_match(frame, s, &matcher);
      if (!cluster) {
        return WEFT_OK;
      }
    }
    uint32_t stop = WEFT_MIN_OF((uint32_t)cluster->count, s->row + room - hits->count);
    uint32_t count = test_rows(world, &s->circle, cluster, s->row, stop, hits, rows);
    s->row = stop;
    for (uint32_t hit = hits->count; hit < count; hit++) {
      WEFT_TRY(open_rows(frame, s, &matcher, (weft_row_range){cluster, rows[hit], 1}));
      hits->entities[hit] = weft_cluster_entities(cluster)[rows[hit]];
      for (uint32_t i = 0; i < terms; i++) {
        char *column = cluster->columns[matcher.column_indices[i]];
        size_t size = world->state.types.items[s->query->terms[i].type].derived.size;
        hits->rows[hit * terms + i] = column ? column + rows[hit] * size : NULL;
      }
    }
    hits->count = count;
  }
  s->cluster = cluster ? cluster->index : 0;
  hits->is_last = false;
  return WEFT_OK;
}

static bool give_hits(weft_frame *frame, weft_status status, search *s, weft_hits *hits) {
  hits->count = 0;
  hits->is_last = true;
  if (weft_frame_answer(frame, status == WEFT_OK ? fill_hits(frame, s, hits) : status) != WEFT_OK) {
    hits->count = 0;
  } else if (!hits->is_last) {
    memcpy(hits->state, s, sizeof *s);
  }
  return hits->count > 0;
}

static WEFT_COLD bool refuse_null(weft_frame *frame) {
  weft_frame_reject(frame, WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the place for a search is NULL"));
  return false;
}

bool weft_call_within(weft_context *context, const weft_query *query, double x, double y,
                      double radius, weft_hits *hits) {
  weft_frame *frame = (weft_frame *)context;
  search s;
  return hits ? give_hits(frame, open_walk(frame, query, x, y, radius, &s), &s, hits)
              : refuse_null(frame);
}

bool weft_call_more_hits(weft_context *context, weft_hits *hits) {
  weft_frame *frame = (weft_frame *)context;
  if (!hits) {
    return refuse_null(frame);
  }
  if (hits->is_last) {
    hits->count = 0;
    return false;
  }
  search s;
  memcpy(&s, hits->state, sizeof s);
  return give_hits(frame, check_resumed(frame, &s), &s, hits);
}

static weft_status next_nearby(weft_frame *frame, const weft_query *query, weft_nearby *walk) {
  /* It is used in place, since copying it would take as long as all else here. */
  cluster_search *state = (cluster_search *)(void *)walk->state;
  search *s = &state->search;
  weft_matcher *matcher = &state->matcher;
  if (s->frame) {
    WEFT_TRY(check_resumed(frame, s));
  } else {
    search opened;
    WEFT_TRY(open_walk(frame, query, walk->x, walk->y, walk->radius, &opened));
    *s = opened;
  }
  if (s->query != query) {
    return WEFT_FAIL(WEFT_ERROR_EXPIRED, "a search goes on with another query than its first");
  }
  weft_cluster *cluster = next_match(frame, s, matcher);
  if (cluster) {
    const weft_world *world = frame->context.world;
    WEFT_TRY(open_rows(frame, s, matcher, (weft_row_range){cluster, 0, cluster->count}));
    weft_fill_columns(cluster, matcher->column_indices, query->stride, walk->columns);
    walk->positions = weft_cluster_positions(world, cluster, &walk->position_size);
    walk->axes[0] = &world->state.grid.x;
    walk->axes[1] = &world->state.grid.y;
    walk->batch = (weft_batch){cluster->count, weft_cluster_entities(cluster), walk->columns};
  }
  return WEFT_OK;
}

bool weft_call_nearby(weft_context *context, const weft_query *query, weft_nearby *walk) {
  weft_frame *frame = (weft_frame *)context;
  if (!walk) {
    return refuse_null(frame);
  }
  walk->batch.count = 0;
  weft_frame_answer(frame, next_nearby(frame, query, walk));
  return walk->batch.count > 0;
}

weft_entity weft_call_nearest(weft_context *context, const weft_query *query, double x, double y,
                              double radius, weft_entity except, double *distance) {
  weft_frame *frame = (weft_frame *)context;
  weft_nearest nearest = {.except = except};
  search s;
  if (weft_frame_answer(frame, open_search(frame, query, x, y, radius, &s)) == WEFT_OK) {
    nearest.circle = s.circle;
    if (s.confined) {
      weft_matcher matcher = {0};
      for (const weft_cluster *cluster; (cluster = next_match(frame, &s, &matcher)) != NULL;) {
        weft_nearest_try(context->world, &nearest, cluster);
      }
    } else {
      weft_nearest_find(context->world, query, &nearest);
    }
  }
  return weft_nearest_result(&nearest, distance);
}
