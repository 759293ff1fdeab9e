/* Queries, and the archetypes that they match. */
#ifndef WEFT_QUERY_QUERY_H
#define WEFT_QUERY_QUERY_H

#include "storage/cluster.h"

/* A match is padded to at least this many column indices, so that the batch of most queries is
 * filled with a fixed number of copies and no loop. */
enum { WEFT_TERM_GROUP = 4 };

/* A match, and the key that query/sorted.h orders it by. */
typedef struct weft_ranked {
  uint64_t key;
  weft_entity entity;
} weft_ranked;

typedef WEFT_ARRAY(weft_ranked) weft_ranking;

/* Only a restore frees archetypes, so the cache only needs to look at new ones. It belongs to one
 * thread at a time; the terms never change, and any thread may read them. */
struct weft_query {
  weft_owned owned;
  uint32_t term_count;
  uint32_t stride;    /* column indices per match */
  uint32_t written;   /* a bit for each term that writes data */
  uint32_t above;     /* a bit for each WEFT_UP term */
  bool sees_disabled; /* a term names that tag */
  uint32_t iterators; /* that are open on it */
  size_t seen;        /* how many of the world's archetypes have been tested */
  WEFT_ARRAY(weft_archetype *) matches;
  WEFT_ARRAY(uint16_t) column_indices;
  weft_term terms[WEFT_MAX_TERMS];
  weft_ranking ranking; /* a cache: the order of the last sorted iteration */
};

/* For a query that a system holds. */
weft_status weft_query_init(weft_world *world, weft_query *query, const weft_term *terms,
                            uint32_t term_count);
void weft_query_release(weft_world *world, weft_query *query);
/* The query that this handle is, or NULL if it is something else. */
weft_query *weft_query_of(weft_owned *owned);
/* Empties the cache, for when the archetypes are no longer those that it saw. */
static inline void weft_query_forget(weft_query *query) {
  query->seen = query->matches.count = query->column_indices.count = 0;
}
/* Brings the matches up to date. */
weft_status weft_query_refresh(weft_world *world, weft_query *query);
/* Tests an archetype without the cache, and fills `stride` column indices. */
bool weft_query_match(const weft_query *query, const weft_archetype *archetype,
                      uint16_t *column_indices);

/* Remembers the last archetype that matched a query, and the last that did not, for a walk that
 * meets clusters in no order of archetype. It starts zeroed. */
typedef struct weft_matcher {
  const weft_archetype *matched, *refused;
  uint16_t column_indices[WEFT_MAX_TERMS]; /* of `matched` */
} weft_matcher;

WEFT_INLINE bool weft_matcher_test(weft_matcher *matcher, const weft_query *query,
                                   const weft_archetype *archetype) {
  if (archetype != matcher->matched && archetype != matcher->refused) {
    uint16_t column_indices[WEFT_MAX_TERMS];
    if (weft_query_match(query, archetype, column_indices)) {
      memcpy(matcher->column_indices, column_indices, sizeof column_indices);
      matcher->matched = archetype;
    } else {
      matcher->refused = archetype;
    }
  }
  return archetype == matcher->matched;
}

/* Checks that the rights cover what the terms read and write. */
weft_status weft_query_check_rights(const weft_world *world, const weft_query *query,
                                    const weft_rights *rights);

static inline bool weft_term_has_data(const weft_world *world, const weft_term *term) {
  return term->access <= WEFT_WRITE && weft_is_kind(world, term->type, WEFT_KINDS_DATA);
}

/* The relation of the first WEFT_UP term, or 0 for the hierarchy. */
weft_type weft_query_first_relation(const weft_query *query);
/* How many pointers the columns of its WEFT_UP terms may need for one batch. */
size_t weft_query_room_above(const weft_query *query);
/* Fills the columns for some rows of a cluster, with `room` for those of WEFT_UP terms. */
void weft_query_fill_range(const weft_world *world, const weft_query *query,
                           const uint16_t *column_indices, weft_row_range rows, const void **room,
                           void **columns);
/* For the walks that hand out only the entities' own rows. `what` is for the message. */
weft_status weft_query_require_own_rows(const weft_world *world, const weft_query *query,
                                        const char *what);

WEFT_INLINE void weft_fill_columns(const weft_cluster *cluster, const uint16_t *column_indices,
                                   uint32_t stride, void **columns) {
  for (size_t i = 0; i < WEFT_TERM_GROUP; i++) {
    columns[i] = cluster->columns[column_indices[i]];
  }
  for (size_t i = WEFT_TERM_GROUP; WEFT_UNLIKELY(i < stride); i++) {
    columns[i] = cluster->columns[column_indices[i]];
  }
}

/* weft_open_rows for each column that the query writes. It returns whether one is the position. */
bool weft_query_open_rows(weft_world *world, const weft_query *query,
                          const uint16_t *column_indices, weft_row_range rows, weft_bytes *log,
                          weft_author author);

void weft_iterators_destroy(weft_world *world);

#endif
