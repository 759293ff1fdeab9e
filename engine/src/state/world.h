/* A world's data, sorted by what a copy of the world would have to do with it.
 *
 * Here, in a declaration, a system and a schedule, three names always mean the same:
 * - `state` decides later ticks. Two worlds with the same program and equal state go on alike.
 *   Snapshots and the deep hash cover all of it, and snapshot/fields.c does not compile once a
 *   field is added that it has not been told of.
 * - `derived` can be worked out again from the state and the program.
 * - `scratch` holds nothing between runs but memory for the next use. */
#ifndef WEFT_STATE_WORLD_H
#define WEFT_STATE_WORLD_H

#include "base/error.h"
#include "memory/blocks.h"
#include "memory/index.h"
#include "state/links.h"
#include "state/names.h"

typedef enum weft_mode {
  WEFT_MODE_FREE,   /* between runs, or in an exclusive body */
  WEFT_MODE_SHARED, /* other threads may be reading */
  WEFT_MODE_STAGING
} weft_mode;

enum {
  WEFT_MAY_READ = 1,
  WEFT_MAY_WRITE = 2,
  WEFT_MAY_REDUCE = 4,
  WEFT_MAY_GET = 8 /* any entity's row, from any body of the system */
};

/* The declared access of a system or a for_each. */
typedef struct weft_rights {
  uint8_t *by_type; /* WEFT_MAY_ bits, for the types below `limit` */
  uint32_t limit;

  const char *title;      /* such as: system "move" */
  const char *write_term; /* see weft_body_traits; may be NULL */
  weft_author author;
} weft_rights;

/* Who may use the world at this moment. While it is idle and not staging, all but `owner` and
 * `held` is zero, unless it is released. */
typedef struct weft_world_access {
  weft_owner owner;
  bool held;            /* by a binding, which alone may close it */
  atomic_bool released; /* it has no owner, and any thread may read it */
  weft_mode mode;
  uint32_t deferring; /* open iterations and observers; while there are any, rows must not move */
  uint32_t open_iterators, open_spawns; /* the second counts calls of spawn_many */
  bool running;
  bool probing;              /* a probe is looking, between two parts of a run */
  uint32_t writer;           /* the id of the system that direct changes count as coming from */
  const weft_rights *rights; /* of the owner-thread body that is running, while shared */
} weft_world_access;

typedef struct weft_world_state {
  WEFT_ARRAY(weft_slot) slots;    /* by entity index */
  uint32_t free_slot, free_slots; /* the first of the free list, and its length */
  uint32_t entity_count;
  uint32_t free_cluster; /* the first unused cluster index, whose link names the next */
  WEFT_ARRAY(weft_declaration) types; /* by type; item 0 is unused */
  WEFT_ARRAY(weft_family) families;   /* by entity index, as far as any has a family */
  WEFT_ARRAY(weft_archetype *)
  archetypes; /* in the order of their making; a restore may free some */

  /* These four are by cluster index, from 1. An unused index has a NULL cluster. */
  WEFT_ARRAY(weft_cluster *) clusters;
  WEFT_ARRAY(weft_ring_link) links;
  WEFT_ARRAY(uint8_t) moved; /* its positions were handed out for writing since the last rebin */
  WEFT_ARRAY(weft_track) tracks; /* only while `tracking` */

  /* Whether a rebin is due. Relaxed: it is read only after the join with those who set it, or by a
   * system that conflicts with them. */
  atomic_bool any_moved;
  bool tracking;       /* from the time that a filter or dormancy first needed it */
  uint32_t system_ids; /* the highest that was given out */
  uint64_t clock;      /* orders changes and visits; it has nothing to do with time */
  weft_bytes watches;  /* rows that the owner got for writing, and that are not compared yet */

  weft_grid grid;
  WEFT_ARRAY(weft_tier_change) tier_changes; /* made during a run, for the next tick */
  uint64_t seed, random;

  WEFT_ARRAY(weft_links *) relations; /* in the order of their declaration */
  weft_entity_names names;
} weft_world_state;

/* The hash table of storage/crowds.h. Entry i holds both bucket i and the links of cluster i. */
typedef struct weft_crowd_entry {
  uint32_t bucket;         /* its first cluster, or 0 */
  uint32_t next, previous; /* `previous` is 0 unless the cluster is listed */
} weft_crowd_entry;

typedef struct weft_crowds {
  weft_crowd_entry *entries;
  size_t size; /* a power of two, or 0 */
} weft_crowds;

typedef struct weft_world_derived {
  bool observed;    /* some type has an observer */
  bool has_objects; /* some type is an object, or has been */
  bool watch_all;   /* some schedule has dormancy */
  /* Caches remember these, and are out of date once they differ. So they only ever go up. */
  uint64_t cluster_version; /* when a cluster comes or goes */
  uint64_t layout_version;  /* whenever the declared form of a type may have changed */
  uint64_t form_version;    /* whenever a recipe or any defaults may have changed */
  uint64_t family_version;  /* when an entity gets or leaves a parent */
  uint64_t sorts;           /* when the rows of a cluster are put in another order */
  uint64_t edits;           /* gives out the versions of links and names */
  weft_type disabled;       /* that tag, once it is declared */
  weft_index archetype_index, type_index;
  weft_crowds crowds;
} weft_world_derived;

/* The bits of a cluster's `moved` flag. Only whether it is 0 decides later ticks; the rest tells
 * a search what it must measure. */
enum {
  WEFT_MOVED = 1, /* its positions may have changed since they were measured */
  WEFT_MOVED_MEASURED = 2,
  WEFT_MOVED_LENT = 4 /* they may change at any time until the rebin */
};

#ifdef WEFT_STRESS
enum { WEFT_FAR_CELLS = 4, WEFT_HELD_CLUSTERS = 2 };
#else
enum { WEFT_FAR_CELLS = 256, WEFT_HELD_CLUSTERS = 64 };
#endif

/* How far entities have moved from their cells since the last rebin. See space/sweep.h. */
typedef struct weft_drift {
  uint32_t cells; /* the furthest, but for those in `far_cells` */
  uint32_t far_count;
  bool has_loose; /* some cluster with positions has no cell */
  bool has_marks; /* some `moved` flag may be above 1 */
  atomic_bool locked;
  const void *holder; /* the frame or iterator that can write the positions of `held` now */
  uint32_t held_count;
  uint32_t held[WEFT_HELD_CLUSTERS];  /* cluster indices */
  uint32_t far_cells[WEFT_FAR_CELLS]; /* ascending */
} weft_drift;

/* Rows on their way to another archetype. See storage/transfer.h. */
typedef struct weft_transfer {
  weft_cluster *from, *to;
  uint32_t rows;
  bool copies;             /* `to` is a cluster of its own, and not the new header of `from` */
  weft_column_block added; /* for a header, as is the next */
  weft_stamp *stamps;
} weft_transfer;

/* An entity that a destroy will take along: with its own descendants, or as one of another's. */
typedef struct weft_doomed {
  uint32_t index;
  bool is_root;
} weft_doomed;

typedef struct weft_world_scratch {
  weft_bytes deferred,
      draining;        /* the queue of commands, and the round of it that is being applied */
  weft_bytes imported; /* for a command that is recorded only to import its values */
  WEFT_ARRAY(uint64_t) awaited; /* a bit for each entity index that a queued command names */
  uint64_t skipped_commands;    /* only its growth during a playback is used */
  weft_status late_status;      /* the first failure of an observer or a queued command */
  /* The columns that a cluster left last. The values of a spawn or a set may be rows of the very
   * cluster that grows for them, so these are kept until the next one grows or the tick ends. */
  WEFT_ARRAY(weft_column_block) outgrown;
  weft_archetype *keepers;            /* the first of those that may have a spare cluster */
  WEFT_ARRAY(weft_row_range) spawned; /* by the present spawn_many; a nested one is queued */
  WEFT_ARRAY(weft_doomed) doomed;
  WEFT_ARRAY(uint64_t) is_doomed; /* a bit for each entity index */
  struct weft_rebin *rebin;
  weft_iterator *iterators; /* those that have ended, for reuse */
  weft_drift drift;
  WEFT_ARRAY(weft_transfer) transfers; /* of a change to all the matches of a query */
} weft_world_scratch;

/* The load or reload that is under way, or was last. */
typedef struct weft_staging {
  uint64_t number;
  uint64_t layout_version; /* when it began */
  size_t first_type;       /* the types from here on are new in it */
  weft_grid_desc grid;     /* `position` is 0 unless it declared one */
} weft_staging;

enum { WEFT_CLUSTER_VERSIONS = 7 }; /* so that a cluster's fill one cache line */

/* storage/versions.h explains these. */
typedef struct weft_cluster_versions {
  _Atomic uint64_t versions[WEFT_CLUSTER_VERSIONS];
  uint32_t count; /* of its rows, at the last settle */
  uint32_t lent;  /* 0, or twice the `runs` at which the owner got a row to keep, plus 1 */
} weft_cluster_versions;

/* What a world keeps for its snapshots. It never affects a result. */
typedef struct weft_history {
  WEFT_ARRAY(weft_cluster_versions) clusters; /* by cluster index */
  WEFT_ARRAY(uint64_t) id_pages;
  uint64_t epoch;
  uint32_t runs;    /* that have started; it may wrap */
  uint64_t readers; /* that were ever made */
  WEFT_ARRAY(weft_snapshot_hooks) hooks;
  struct weft_restore *restore; /* memory for the next one; it is among the `owned` */
} weft_history;

/* What a world keeps for its strings and lists. It never affects a result. */
typedef struct weft_heap {
  uint64_t mark;                           /* which its blocks bear, and no other world's */
  WEFT_ARRAY(const weft_layout *) layouts; /* all that own memory, which last for good */
  weft_index layout_index;
  bool has_move_hooks; /* one of them has */
} weft_heap;

/* Links the queries, readers and snapshots that the world frees when it closes or aborts a stage.
 */
typedef struct weft_owned {
  struct weft_owned *next, **link;
  weft_world *world;
  void (*destroy)(struct weft_owned *owned);
  uint64_t stage; /* the number of the one that it was made in, or 0 */
} weft_owned;

/* Columns come from pools by their type. So one component of consecutive clusters is one long run
 * of memory, which a processor reads three times as fast as a run for each cluster. */
enum { WEFT_COLUMN_POOLS = 16 };

struct weft_world {
  weft_world_access access;
  weft_world_state state;
  weft_world_derived derived;
  weft_world_scratch scratch;
  weft_staging staging;
  weft_history history;
  weft_heap heap;

  /* What higher layers attach. The cursors of readers, and the runtime's systems and schedules,
   * hold the rest of the state. */
  weft_owned *owned;
  struct weft_runtime *runtime;
  weft_status (*observe)(weft_world *world, weft_notice notice, weft_type type, weft_entity entity);

  weft_memory memory;
  weft_depot depot;
  weft_blocks headers; /* of clusters; on their own, so that they lie densely */
  weft_blocks blocks;  /* for all else but columns */
  weft_blocks column_pools[WEFT_COLUMN_POOLS];
  char late_message[WEFT_MESSAGE_SIZE]; /* of `scratch.late_status` */
};

#endif
