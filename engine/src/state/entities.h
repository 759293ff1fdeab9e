/* How entities are stored.
 *
 * Invariants, which weft_world_verify checks:
 * - A living entity's slot names the cluster and row that hold its id.
 * - No cluster is empty, except within a change.
 * - Each cluster is in one ring: its cell's or, without a cell, its archetype's. A ring is a
 *   circular list that holds the clusters with room before the full ones, so a search for room
 *   ends at the first full one.
 * - Structure changes only while no system runs, in an order that no thread count affects. That
 *   makes ids, cluster indices and row order deterministic. */
#ifndef WEFT_STATE_ENTITIES_H
#define WEFT_STATE_ENTITIES_H

#include "memory/memory.h"
#include "state/declaration.h"
#include "weft/weft.h"

#include <stdatomic.h>

/* An id is: provisional flag (1 bit), generation (18), index of its slot (27). Index 0 is never
 * used. */
enum { WEFT_INDEX_BITS = 27, WEFT_ROW_BITS = 14 };
#define WEFT_PROVISIONAL (UINT64_C(1) << 45)

static inline uint32_t weft_entity_index(weft_entity entity) {
  return (uint32_t)(entity & ((1U << WEFT_INDEX_BITS) - 1));
}

/* The stress build has tiny capacities, so that small tests reach every edge. */
#ifdef WEFT_STRESS
enum { WEFT_CLUSTER_ROWS = 8, WEFT_FIRST_ROWS = 2, WEFT_GENERATIONS = 4, WEFT_SLOTS = 65535 };
enum { WEFT_SHORT_RING = 2 };
#else
enum {
  WEFT_CLUSTER_ROWS = 1024,
  WEFT_FIRST_ROWS = 8,
  WEFT_GENERATIONS = (1 << 18) - 1, /* a slot that has used them all is retired */
  WEFT_SLOTS = WEFT_MAX_ENTITIES
};
enum { WEFT_SHORT_RING = 16 }; /* a search of more clusters than this uses storage/crowds.h */
#endif

/* What `cluster` holds in a slot without a living entity. */
#define WEFT_SLOT_FREE UINT32_C(0x80000000)     /* a flag, with the index of the next free slot */
#define WEFT_SLOT_RESERVED UINT32_C(0xffffffff) /* its id belongs to a spawn that is queued */
#define WEFT_SLOT_RETIRED UINT32_C(0xfffffffe)  /* never used again, so its old ids stay dead */

/* Where the entity with one index is. */
typedef struct weft_slot {
  uint32_t cluster;
  uint32_t place; /* the generation, above WEFT_ROW_BITS of row */
} weft_slot;

/* A cell is y << 16 | x. */
#define WEFT_NO_CELL UINT32_C(0xffffffff)

/* A column index is a position in a cluster's `columns`. The first holds NULL, for components that
 * the archetype lacks. The second holds the entity ids, and also stands for every tag, so that any
 * component is present exactly if its column is not NULL. Components with data follow. */
enum { WEFT_COLUMN_ABSENT, WEFT_COLUMN_ENTITIES, WEFT_COLUMN_DATA };

typedef struct weft_archetype weft_archetype;

/* This header fits one cache line for up to three components. */
typedef struct weft_cluster {
  weft_archetype *archetype;
  uint16_t count, capacity;
  uint32_t cell;
  uint32_t index;    /* in the world's table */
  uint32_t position; /* in the archetype's list */
  void *columns[];   /* by column index */
} weft_cluster;

typedef struct weft_column {
  weft_type type;
  uint32_t size, alignment;
} weft_column;

typedef struct weft_column_block {
  void *data;
  weft_column column;
  uint32_t capacity;
} weft_column_block;

/* Where adding or removing a type leads. */
typedef struct weft_archetype_edge {
  weft_type type;
  weft_archetype *to;
} weft_archetype_edge;

enum { WEFT_EDGES = 4 };

/* `types`, `ring`, `clusters` and the two row counts decide later ticks. The rest follows from
 * `types`, or is a cache. */
struct weft_archetype {
  uint32_t column_count, type_limit;
  weft_column *columns;           /* those with data */
  uint16_t *column_indices;       /* by type, below type_limit */
  uint32_t ring;                  /* the first of its clusters without a cell, or 0 */
  size_t row_size;                /* of its components */
  uint16_t first_rows, most_rows; /* a cluster's least and greatest capacity; a reload keeps them */
  bool gridded, managed, disabled;
  uint32_t type_count;
  weft_type *types;                      /* ascending */
  uint64_t key;                          /* the sum of its types' keys */
  weft_archetype_edge edges[WEFT_EDGES]; /* the last ones taken, by the remainder of their type */
  WEFT_ARRAY(weft_cluster *) clusters;
  size_t size; /* of this allocation */

  weft_cluster *spare;         /* see weft_spares_release */
  weft_archetype *next_keeper; /* in the world's list of those that may have one */
  bool is_keeper;              /* it is in that list */
};

typedef struct weft_row_range {
  weft_cluster *cluster;
  uint32_t first, count;
} weft_row_range;

/* A cluster's neighbours in its ring, as cluster indices. */
typedef struct weft_ring_link {
  uint32_t next, previous;
} weft_ring_link;

/* The children of an entity form a ring through `next` and `previous`. All are entity indices. */
typedef struct weft_family {
  uint32_t parent, first_child, next, previous;
} weft_family;

typedef struct weft_grid {
  weft_grid_desc desc; /* `position` is 0 without a grid */
  weft_field x, y;
  uint32_t **pages; /* the first cluster of each of 64 cells; NULL where all are empty */
  size_t page_count;
  uint8_t *tiers; /* four cells to a byte; NULL while all are 0 */
  bool replaced;  /* it took the place of another outside any load, so a restore can undo that */
} weft_grid;

typedef struct weft_tier_change {
  weft_cell_range range;
  uint32_t tier;
} weft_tier_change;

/* When a column last changed. A `changed` filter ignores its own system's writes, so this also has
 * the last change by anyone but `writer`. Times are readings of the world's clock. */
typedef struct weft_stamp {
  uint64_t latest, by_other;
  uint32_t writer; /* a system's id, or 0 for the owner outside any system */
} weft_stamp;

/* What change tracking knows of one cluster. */
typedef struct weft_track {
  uint64_t arrival;        /* the clock when an entity last came into it */
  _Atomic uint64_t active; /* the clock at the last change of any column, or arrival */
  weft_stamp *stamps;      /* one for each column with data */
} weft_track;

/* Who is writing and when, for change tracking. */
typedef struct weft_author {
  uint64_t stamp;
  uint32_t id;
} weft_author;

#endif
