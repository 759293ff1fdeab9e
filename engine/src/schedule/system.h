/* A system: what was declared, what the build derived from it, and the state of its execution.
 *
 * An execution is weft_system_begin on one thread, then its waves, then weft_system_end on one
 * thread. A wave is a colour or a depth; other systems have one. */
#ifndef WEFT_SCHEDULE_SYSTEM_H
#define WEFT_SCHEDULE_SYSTEM_H

#include "base/sort.h"
#include "runtime/lane.h"
#include "storage/events.h"

enum { WEFT_MOST_COLORS = 9 };

typedef WEFT_ARRAY(weft_entry) weft_entries;
typedef WEFT_ARRAY(weft_entity) weft_entities;

/* Consecutive rows of one depth, in one of a plan's `matched`. */
typedef struct weft_run {
  uint32_t depth, matched;
  uint16_t first, count;
} weft_run;

/* What a `parent_first` system adds to its plan. dispatch/depths.h explains it. */
typedef struct weft_depths {
  uint64_t plan_version, version; /* of the plan, and of the hierarchy or links, for `runs` */
  uint64_t sorts;                 /* the world's, when `is_checked` was set */
  bool is_sorted, is_checked;
  WEFT_ARRAY(weft_run) runs;
  const weft_keyed *order;       /* of the runs by depth; it lies in `keys` */
  weft_entities ids;             /* of each matched cluster, after their count */
  WEFT_ARRAY(uint32_t) by_index; /* depths from 1; all 0 between uses */
  WEFT_ARRAY(uint32_t) found;    /* the indices that have one there */
  WEFT_ARRAY(weft_keyed) keys;
  weft_bytes column;
  WEFT_ARRAY(bool) is_chosen;
  weft_entries entries;
  WEFT_ARRAY(uint32_t) waves;
} weft_depths;

/* The clusters of a query system, cached until one comes or goes. */
typedef struct weft_plan {
  uint64_t version;          /* the world's cluster_version plus 1; 0 if it must be made anew */
  const weft_entry *entries; /* to visit: `matched`, or `chosen` if there are filters or colours */
  const uint32_t *starts;    /* each unit's first entry, and the end; NULL if units are entries */
  weft_entries matched;      /* with a checkerboard: by colour and cell, whose key `unit` holds */
  weft_entries chosen;       /* those that pass the filters in this execution */
  WEFT_ARRAY(uint32_t) start_storage;
  WEFT_ARRAY(weft_keyed) keys;
  weft_depths depths;
  /* While `entries` are the `pieces` of clusters. dispatch/regroup.h explains them. */
  weft_entries pieces;
  const weft_entry *whole;
  uint32_t whole_count;
  weft_bytes watches; /* the log of storage/changes.h, for all threads */
  weft_bytes undo;    /* the written columns as they were before a split */
} weft_plan;

/* What the batches of an execution are. */
typedef enum weft_grouping {
  WEFT_GROUPING_WHOLE,
  WEFT_GROUPING_JOINED,
  WEFT_GROUPING_CUT, /* by its `batch_size` */
  WEFT_GROUPING_SPLIT
} weft_grouping;

/* The first entry of a unit; for the unit after the last, the end. */
static inline uint32_t weft_plan_start(const weft_plan *plan, uint32_t unit) {
  return plan->starts ? plan->starts[unit] : unit;
}

/* What one execution sees of an event queue. */
typedef struct weft_cursor_scratch {
  bool open; /* `window` is the present execution's */
  weft_events window;
  weft_event_copy copy; /* cleared when the execution ends */
} weft_cursor_scratch;

/* A system's place in an event queue. */
typedef struct weft_cursor {
  weft_type type;
  uint64_t position; /* the sequence number of the first event that it has not seen */
  weft_cursor_scratch scratch;
} weft_cursor;

#define WEFT_IN_LISTS UINT32_MAX

/* A weft_ref in a unit's own rows that holds the provisional id of one of its spawns. */
typedef struct weft_row_ref {
  uint32_t major,
      spawn; /* the unit's place in the order of effects, and the number of the spawn in it */
  weft_entity entity;
  weft_type type;
  uint32_t offset; /* in the component, or WEFT_IN_LISTS */
} weft_row_ref;

typedef struct weft_reducer {
  weft_type resource;
  uint32_t copy_offset; /* of its resource, among a unit's copies */
  weft_field field;
  weft_operation operation;
} weft_reducer;

typedef struct weft_counts {
  uint64_t runs, skips, entities, units, skipped_commands, lost_events;
  uint64_t timed_runs, nanoseconds, busy_nanoseconds;
} weft_counts;

/* Decides later ticks. It survives a reload, if the system keeps its name. */
typedef struct weft_system_state {
  uint32_t id; /* what change stamps know it by; unique in the world */
  bool disabled;
  bool started; /* a startup that has been called, whatever came of it */
  uint64_t executions;
  WEFT_ARRAY(weft_cursor) cursors;
  WEFT_ARRAY(uint64_t) visits;  /* the clock at its last visit, by cluster index */
  WEFT_ARRAY(double) recent_dt; /* of the last `cell_amortize` executions */
} weft_system_state;

/* Follows from the descriptor, the other systems and the declarations. A build makes it anew. */
typedef struct weft_system_derived {
  bool exclusive, parallel, on_owner;
  bool sleeps;     /* dormancy applies to it */
  bool filtered;   /* by dormancy, tiers or changes, so it may visit other clusters each tick */
  bool repeatable; /* not exclusive, and without hooks, filters, colours, cursors, reductions or a
                      context */
  bool narrows;    /* its batches may be parts of clusters, or have rows from above */
  bool regroups;   /* it may have another weft_grouping than whole clusters */
  weft_rights rights;
  uint32_t ref_terms; /* a bit for each term that writes a component with a weft_ref */
  weft_query query;
  uint64_t key; /* of its random streams */
  const weft_layout *record;
  WEFT_ARRAY(weft_reducer) reducers;
  uint32_t phase, step;
  uint32_t declared, position; /* its places in the declaration order and the schedule order */
  uint32_t predecessor_count;
  WEFT_ARRAY(weft_system *) successors;
  weft_system *next_on_owner;
} weft_system_derived;

/* The present execution. Its plan and frames stay behind, as a cache for the next. */
typedef struct weft_system_scratch {
  weft_lane *lanes; /* by thread */
  /* The world's cluster_version plus 1, while the next execution can repeat the last; else 0. */
  uint64_t repeat_version;
  uint32_t unit_count;
  bool opens_rows;          /* a snapshot, the grid or change tracking must learn what it writes */
  bool narrows;             /* as derived, or its plan is split */
  bool notes_writes;        /* either of those, or it prefetches */
  bool joins_ids;           /* a joined batch has its `entities` */
  bool reconsiders;         /* its `grouping`, so the next execution does not repeat this one */
  atomic_bool piece_failed; /* in a split; relaxed, and read after the join */
  weft_grouping grouping;
  atomic_uchar
      effects; /* a bit for each weft_effect that it has; relaxed, and read after the join */
  uint32_t wave_count, wave;
  uint32_t *wave_starts;                       /* each wave's first unit, and the end */
  uint32_t color_starts[WEFT_MOST_COLORS + 1]; /* where those are, unless the waves are depths */
  weft_plan plan;
  double amortized_dt;
  uint32_t turn; /* which share of the cells `cell_amortize` lets it visit */
  void *bound;
  bool measured;
  uint64_t began;
  weft_job job;
  weft_range range;
  /* Its predecessors that have not finished. Acquire-release: the last hands over what all of them
   * wrote. */
  atomic_uint waiting;
  weft_scratch records;
  uint32_t record_count;
  bool has_records;
  bool has_switch, switches_on; /* a weft_schedule_enable that waits for the end of the run */
  weft_bytes identity; /* a unit's private copies as they start, and later the merged result */
  weft_segments merged, merge_space;
  weft_entities spawned[2];            /* by the unit, and the for_each item, being played */
  WEFT_ARRAY(weft_row_ref) row_refs;   /* in the order in which their spawns are played */
  WEFT_ARRAY(const void *) rows_above; /* the columns of WEFT_UP terms, for each thread */
} weft_system_scratch;

/* Keeps a body that a reload made slow on one thread for a while. See dispatch/sharing.h. */
typedef struct weft_warm_up {
  uint64_t cold_until; /* the execution from which it is shared as usual */
  /* For so many executions a higher cost counts only if it comes twice in a row, since any one of
   * them may have held a thread's warm-up. */
  uint32_t wary_runs;
  double last_cost;
  bool has_begun;      /* in a DAG */
  bool began_on_owner; /* the latest time; while it warms up, the first */
} weft_warm_up;

/* Counts and measured times. They choose which thread does what, and never affect a result. */
typedef struct weft_system_timing {
  weft_counts counts;
  double unit_cost;    /* nanoseconds; negative until measured */
  uint32_t heavy_runs; /* measured ones in a row. See dispatch/sharing.h */
  weft_warm_up warm_up;
  double path_seconds;        /* of the longest chain of systems that ends with it */
  weft_system *path_previous; /* in that chain, or in a cycle that is being reported */
  bool critical;
} weft_system_timing;

/* state/world.h explains the names of the parts. */
struct weft_system {
  weft_world *world;
  weft_schedule *schedule;
  weft_system_scratch scratch;
  weft_system_state state;
  weft_system_timing timing;
  weft_system_derived derived;

  /* What the program declared. */
  weft_system_desc desc; /* pointing into the arena */
  bool staged;           /* it came from staging, so a reload replaces it */
  weft_arena arena;
};

static inline weft_system *weft_system_of(weft_job *job) {
  return (weft_system *)((char *)job - offsetof(weft_system, scratch.job));
}

static inline bool weft_kind_is_observer(weft_system_kind kind) {
  return kind >= WEFT_SYSTEM_ON_ADD;
}

/* Those that are in the DAG. */
static inline bool weft_kind_is_ordered(weft_system_kind kind) {
  return kind <= WEFT_SYSTEM_CHUNKED;
}

/* Copies the descriptor, which has a name. `schedule` may be NULL. */
weft_status weft_system_create(weft_world *world, weft_schedule *schedule,
                               const weft_system_desc *desc, weft_system **system);
void weft_system_destroy(weft_system *system);
/* Checks the options and derives the rights. */
weft_status weft_system_build(weft_system *system);
/* Puts the system's source and title before this thread's message. */
weft_status weft_system_blame(const weft_system *system, weft_status status);

/* Calls `visit` with each type that the descriptor names, and stops at a failure. */
typedef weft_status (*weft_access_fn)(void *user, weft_type type, unsigned rights);
weft_status weft_system_each_access(const weft_system *system, weft_access_fn visit, void *user);

/* Finds or adds the cursor; a new one is at the oldest event kept. NULL when out of memory. */
weft_cursor *weft_cursor_for(weft_system *system, weft_type type);

/* For a system that skips missed events. The first makes a cursor for each event that it may read,
 * and the second moves them all past the events that there are. */
weft_status weft_cursors_provide(weft_system *system);
void weft_cursors_skip(weft_system *system);

/* Checks the `reduce` option and lays out a unit's private copies. */
weft_status weft_reductions_build(weft_system *system);

/* The reducer of the field at `offset` of a resource or, for UINT32_MAX, its first; or NULL. */
const weft_reducer *weft_find_reducer(const weft_system *system, weft_type resource,
                                      uint32_t offset);

static inline weft_notice weft_notice_of(const weft_system *observer) {
  return (weft_notice)(observer->desc.kind - WEFT_SYSTEM_ON_ADD);
}

#endif
