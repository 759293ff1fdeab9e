/* The world's data.
 *
 * Invariants, which weft_world_verify checks:
 * - A living entity's slot names the cluster and row that hold its id.
 * - No cluster is empty, except within a change.
 * - Each cluster is in one ring: its cell's or, without a cell, its archetype's. A ring holds the
 *   clusters with room before the full ones, so a search for room ends at the first full one.
 * - Structure changes only while no system runs, in an order that no thread count affects. That
 *   makes ids, cluster numbers and row order deterministic. */
#ifndef WEFT_STATE_WORLD_H
#define WEFT_STATE_WORLD_H

#include "base/error.h"
#include "base/hash.h"
#include "memory/blocks.h"
#include "memory/index.h"
#include "weft/weft.h"

#include <stdatomic.h>

/* An id is: provisional flag (1 bit), generation (18), index (27). Index 0 is never used. */
enum { WEFT_INDEX_BITS = 27, WEFT_ROW_BITS = 14 };
#define WEFT_PROVISIONAL (UINT64_C(1) << 45)

#ifdef WEFT_STRESS
enum { WEFT_CLUSTER_ROWS = 8, WEFT_FIRST_ROWS = 2, WEFT_GENERATIONS = 4, WEFT_SLOTS = 65535 };
#else
enum {
  WEFT_CLUSTER_ROWS = 1024,
  WEFT_FIRST_ROWS = 8,
  WEFT_GENERATIONS = (1 << 18) - 1, /* the last value marks a retired column_index */
  WEFT_SLOTS = WEFT_MAX_ENTITIES
};
#endif

/* `cluster` of a column_index that is not alive: this flag with the next free index, or one of the
 * two states below. */
#define WEFT_SLOT_FREE UINT32_C(0x80000000)
#define WEFT_SLOT_RESERVED UINT32_C(0xffffffff)
#define WEFT_SLOT_RETIRED UINT32_C(0xfffffffe)

typedef struct weft_slot {
  uint32_t cluster;
  uint32_t place; /* the generation, above WEFT_ROW_BITS of row */
} weft_slot;

/* A cell is y << 16 | x. */
#define WEFT_NO_CELL UINT32_C(0xffffffff)

/* A column_index is a position in a cluster's `columns`. A tag's is the entity column, so that
 * "present" is "not NULL" for every term. */
enum { WEFT_COLUMN_ABSENT, WEFT_COLUMN_ENTITIES, WEFT_COLUMN_DATA };

typedef struct weft_archetype weft_archetype;

/* One cache line for up to three components. */
typedef struct weft_cluster {
  weft_archetype *archetype;
  uint16_t count, capacity;
  uint32_t cell;
  uint32_t index;    /* in the world's table */
  uint32_t position; /* in the archetype's list */
  void *columns[];   /* by column_index */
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

/* Columns come from pools by their type. So one component of consecutive clusters is one long run
 * of memory, which a processor reads three times as fast as a run for each cluster. */
enum { WEFT_COLUMN_POOLS = 16 };

struct weft_archetype {
  uint32_t column_count, type_limit;
  weft_column *columns;
  uint16_t *column_indices; /* by type, below type_limit */
  uint32_t ring;            /* of the clusters without a cell */
  size_t row_size;          /* of its components */
  uint16_t first_rows, most_rows;
  bool gridded, has_objects;
  uint32_t type_count;
  weft_type *types; /* ascending */
  uint64_t key;     /* the sum of its types' keys */
  weft_type edge_type;
  weft_archetype *edge; /* where the last added or removed `edge_type` led */
  WEFT_ARRAY(weft_cluster *) clusters;
  size_t size;
};

typedef struct weft_row_range {
  weft_cluster *cluster;
  uint32_t first, count;
} weft_row_range;

typedef struct weft_ring_link {
  uint32_t next, previous;
} weft_ring_link;

/* What a declaration says, and a reload can change. */
typedef struct weft_form {
  const weft_layout *layout;
  void *defaults;
  uint32_t extent; /* a buffer's declared length; an event's capacity */
} weft_form;

typedef enum weft_notice { WEFT_NOTICE_ADD, WEFT_NOTICE_SET, WEFT_NOTICE_REMOVE } weft_notice;

typedef struct weft_declaration {
  weft_kind kind;
  uint32_t size;
  uint64_t key;
  weft_form form;
  uint8_t observed; /* a bit for each weft_notice */
  bool watched, pinned, has_refs;
  bool is_staged, staged_pin;
  weft_form staged;
  char *name;
  weft_count_fn count;
  void *user;
  /* A resource has one element and a buffer `length`. An event queue keeps `length` events, from
   * element `offset` of `room`; the oldest has the sequence number `first`. */
  char *data;
  uint32_t length, offset, room;
  uint64_t first;
} weft_declaration;

typedef struct weft_grid {
  weft_grid_desc desc; /* `position` is 0 without a grid */
  weft_field x, y;
  uint32_t **pages; /* the rings of 64 cells each; NULL where all are empty */
  size_t page_count;
  uint8_t *tiers; /* four cells to a byte; NULL while all are 0 */
} weft_grid;

typedef struct weft_tier_change {
  weft_cell_range range;
  uint32_t tier;
} weft_tier_change;

/* The children of an entity form a ring through `next` and `previous`. All are entity indices. */
typedef struct weft_family {
  uint32_t parent, first_child, next, previous;
} weft_family;

/* When a column last changed, and when it last did through anyone but that writer. */
typedef struct weft_stamp {
  uint64_t latest, by_other;
  uint32_t writer;
} weft_stamp;

typedef struct weft_track {
  uint64_t arrival;
  _Atomic uint64_t active; /* the clock at the last change of any column, or arrival */
  weft_stamp *stamps;      /* by column */
} weft_track;

/* Who is writing, for change tracking. */
typedef struct weft_author {
  uint64_t stamp;
  uint32_t id;
} weft_author;

enum {
  WEFT_MAY_READ = 1,
  WEFT_MAY_WRITE = 2,
  WEFT_MAY_REDUCE = 4,
  WEFT_MAY_GET = 8 /* any entity's row, from any body of the system */
};

/* The declared access of a system or a for_each. */
typedef struct weft_rights {
  uint8_t *by_type;
  uint32_t limit;
  bool scripted;
  const char *title; /* such as: system "move" */
  weft_author author;
} weft_rights;

typedef enum weft_mode {
  WEFT_MODE_FREE,   /* between runs, or in an exclusive body */
  WEFT_MODE_SHARED, /* other threads may be reading */
  WEFT_MODE_STAGING
} weft_mode;

/* Links the queries and readers that the world frees when it closes or aborts a stage. */
typedef struct weft_owned {
  struct weft_owned *next, **link;
  weft_world *world;
  void (*destroy)(struct weft_owned *owned);
  uint64_t stage; /* the one that it was made in, or 0 */
} weft_owned;

struct weft_world {
  uintptr_t owner;
  weft_mode mode;
  uint32_t deferring; /* open iterations and observers */
  bool running;
  bool observed; /* some type is */
  bool tracking; /* once a filter or dormancy needed it */
  bool watch_all;
  /* Relaxed: it is read only after the join with those who set it, or by a system that conflicts
   * with them. */
  atomic_bool any_moved;

  WEFT_ARRAY(weft_slot) slots;
  uint32_t free_slot, free_slots, entity_count;
  WEFT_ARRAY(weft_declaration) types; /* by type; item 0 is unused */
  WEFT_ARRAY(weft_family) families;   /* by entity index, as far as any has a family */

  /* By cluster index, from 1. A free index has a NULL cluster, and its link names the next. */
  WEFT_ARRAY(weft_cluster *) clusters;
  WEFT_ARRAY(weft_ring_link) links;
  WEFT_ARRAY(uint8_t) moved; /* its positions were accessed mutably since the last rebin */
  WEFT_ARRAY(weft_track) tracks;
  uint32_t free_cluster;
  /* The columns that a cluster left last. The values of a spawn or a set may be rows of the very
   * cluster that grows for them, so these are kept until the next one grows. */
  WEFT_ARRAY(weft_column_block) outgrown;
  uint64_t cluster_version; /* counts the times that a cluster came or went */

  WEFT_ARRAY(weft_archetype *) archetypes;
  weft_index archetype_index, type_index;
  weft_grid grid;
  WEFT_ARRAY(weft_tier_change) tier_changes;
  struct weft_rebin *rebin;

  WEFT_ARRAY(weft_row_range) spawned; /* by the present spawn_many; a nested one is deferred */
  weft_bytes deferred, draining;
  WEFT_ARRAY(uint64_t) awaited; /* a bit for each entity index that a deferred command names */
  uint64_t skipped_commands;
  weft_status (*observe)(weft_world *world, weft_notice notice, weft_type type, weft_entity entity);
  weft_status late_status; /* the first failure of an observer or a deferred command */

  uint64_t clock;            /* orders changes and visits */
  uint32_t writer;           /* the id of the system that direct changes count as coming from */
  weft_bytes watches;        /* rows that the owner got for writing */
  const weft_rights *rights; /* of the owner-thread body that is running, while shared */

  uint64_t stage;          /* counts the stages */
  uint64_t layout_version; /* changes whenever the declared form of a type may have */
  size_t unstaged_types;
  weft_grid_desc staged_grid;

  weft_owned *owned;
  weft_iterator *iterators;
  uint32_t open_iterators;
  uint64_t seed, random;
  struct weft_runtime *runtime;
  weft_memory memory;
  weft_blocks headers; /* on their own, so that they lie densely */
  weft_blocks blocks;  /* for all else but columns */
  weft_blocks column_pools[WEFT_COLUMN_POOLS];
  char late_message[WEFT_MESSAGE_SIZE];
};

#endif
