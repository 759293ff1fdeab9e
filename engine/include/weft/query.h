/* Cached queries. entity.h explains "reading". */
#ifndef WEFT_QUERY_H
#define WEFT_QUERY_H

#include "weft/entity.h"

WEFT_BEGIN_DECLS

typedef enum weft_access {
  WEFT_READ,
  WEFT_WRITE,
  WEFT_WITH,
  WEFT_WITHOUT,
  WEFT_ANY, /* at least one of the WEFT_ANY terms that share a `group` */
  /* Filters nothing. Its column has a `const void *` for each entity: the row that its parent has,
   * or with `relation` its first target; or NULL. */
  WEFT_UP
} weft_access;

/* Column i of a batch belongs to term i. It starts on a 64-byte boundary, except in an area and
 * in a `parent_first` system. A query skips disabled entities unless a term names their tag. */
typedef struct weft_term {
  weft_type type;
  weft_access access;
  bool optional; /* WEFT_READ and WEFT_WRITE only */
  uint8_t group;
  WEFT_ANONYMOUS union {
    uint16_t reserved;
    uint16_t relation; /* WEFT_UP only */
  };
} weft_term;

/* World coordinates, both ends included. */
typedef struct weft_area {
  double x0, y0, x1, y1;
} weft_area;

typedef struct weft_iterator weft_iterator;

/* Makes a query. The world frees it if the caller does not. Thread: owner. */
WEFT_API weft_status weft_query_create(weft_world *world, const weft_term *terms,
                                       uint32_t term_count, weft_query **query);
/* Frees a query, which no body may be using. Refused while it is being iterated. NULL is accepted.
 * Thread: owner. */
WEFT_API weft_status weft_query_close(weft_query *query);
/* Counts the matching entities. Thread: owner. */
WEFT_API weft_status weft_query_count(weft_query *query, uint32_t *count);
/* Whether the entity is alive and matches. False for a NULL query. Thread: owner, or any body. */
WEFT_API bool weft_query_has(const weft_query *query, weft_entity entity);
/* Copies the ids of the first matches, at most `capacity`, and says how many those were.
 * Thread: owner, reading. */
WEFT_API weft_status weft_query_list(weft_query *query, weft_entity *entities, uint32_t capacity,
                                     uint32_t *count);

/* weft_entity_set, weft_entity_remove and weft_entity_destroy for all matches, by whole clusters
 * where that is possible. If memory runs out, nothing changes, unless links were to end: then some
 * matches may be done. Thread: owner, changing. */
WEFT_API weft_status weft_query_set_all(weft_query *query, const weft_value *value);
WEFT_API weft_status weft_query_remove_all(weft_query *query, weft_type type);
WEFT_API weft_status weft_query_destroy_all(weft_query *query);

/* Starts to iterate all matches or, given an `area`, those whose grid position is inside it.
 * Structural changes wait until the last open iterator ends. The caller must end it.
 * Thread: owner, reading. */
WEFT_API weft_status weft_query_begin(weft_query *query, const weft_area *area,
                                      weft_iterator **iterator);
/* The same for the matches whose position is within `radius` of (x, y), edge included. On a grid
 * that wraps, distances are taken the shorter way round. Thread: owner, reading. */
WEFT_API weft_status weft_query_begin_within(weft_query *query, double x, double y, double radius,
                                             weft_iterator **iterator);
/* Finds the nearest of those that is not `except`, or gives 0 and an infinite distance. A tie goes
 * to the lower id. `distance` may be NULL. Thread: owner, reading. */
WEFT_API weft_status weft_query_nearest(weft_query *query, double x, double y, double radius,
                                        weft_entity except, weft_entity *entity, double *distance);
/* Starts to iterate all matches, one to a batch, in ascending order of a numeric field and then of
 * their ids. NaN, and matches without the component, come last. Thread: owner, reading. */
WEFT_API weft_status weft_query_begin_sorted(weft_query *query, weft_type type, const char *field,
                                             weft_iterator **iterator);
/* The next batch, never empty, or NULL. The iterator owns it until the next call. Thread: owner. */
WEFT_API const weft_batch *weft_iterator_next(weft_iterator *iterator);
/* Gives the iterator back, at any point. The last to end applies the queued changes, runs their
 * observers and returns their status. Thread: owner. */
WEFT_API weft_status weft_iterator_end(weft_iterator *iterator);

WEFT_END_DECLS
#endif
