/* A system: what was declared, what the build derived from it, and the state of its execution.
 *
 * An execution is weft_system_begin on one thread, then its waves, then weft_system_end on one
 * thread. A wave is a colour; other systems have one. */
#ifndef WEFT_SCHEDULE_SYSTEM_H
#define WEFT_SCHEDULE_SYSTEM_H

#include "base/sort.h"
#include "runtime/lane.h"

enum { WEFT_MOST_COLORS = 9 };

typedef WEFT_ARRAY(weft_entry) weft_entries;

/* The clusters of a query system, cached until one comes or goes. */
typedef struct weft_plan {
  uint64_t version; /* the world's cluster_version plus 1; 0 if it must be made anew */
  const weft_entry *entries;
  const uint32_t *starts; /* each unit's first entry, and the end; NULL if units are entries */
  weft_entries matched;   /* with a checkerboard: by colour and cell, whose key `unit` holds */
  weft_entries chosen;
  WEFT_ARRAY(uint32_t) start_storage;
  WEFT_ARRAY(weft_keyed) keys;
} weft_plan;

/* A system's place in an event queue. */
typedef struct weft_cursor {
  weft_type type;
  bool open; /* `window` is this execution's */
  uint64_t position;
  weft_events window;
  weft_scratch copy;
} weft_cursor;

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

/* What survives a reload, if the system keeps its name. */
typedef struct weft_history {
  uint32_t id;
  bool disabled;
  uint64_t executions;
  double unit_cost; /* nanoseconds; negative until measured */
  weft_counts counts;
  WEFT_ARRAY(weft_cursor) cursors;
  WEFT_ARRAY(uint64_t) visits;  /* the stamp of the last one, by cluster index */
  WEFT_ARRAY(double) recent_dt; /* of a rotation */
} weft_history;

struct weft_system {
  weft_lane *lanes; /* by thread */
  weft_world *world;
  weft_schedule *schedule;
  bool exclusive, parallel, on_owner;
  bool sleeps, filtered; /* by dormancy; by that or any other filter */
  bool repeatable;   /* shared, with no hooks, filters, colours, cursors, reductions or context */
  bool notes_writes; /* the world has a grid or tracks changes, so writes must be noted */
  atomic_uchar effects; /* a bit for each weft_effect; relaxed, and read after the join */
  /* The world's cluster_version plus 1, while the next execution can repeat the last; else 0. */
  uint64_t repeat_version;
  uint32_t unit_count, wave_count, wave;
  uint32_t wave_starts[WEFT_MOST_COLORS + 1];
  weft_rights rights;
  weft_plan plan;
  weft_history history;
  weft_system_desc desc; /* pointing into the arena */
  weft_query query;

  /* This execution. */
  double amortized_dt;
  uint32_t turn; /* of its rotation */
  void *bound;
  bool measured;
  uint64_t began;
  weft_job job;
  weft_range range;
  atomic_uint waiting; /* acquire-release: the last predecessor hands over what all of them wrote */
  const weft_layout *record;
  weft_scratch records;
  uint32_t record_count;
  bool has_records;
  WEFT_ARRAY(weft_reducer) reducers;
  weft_bytes identity; /* a unit's copies as they start, and later the merged result */
  weft_segments merged, merge_space;
  WEFT_ARRAY(weft_entity) spawned[2]; /* by the unit, and the for_each item, being played */

  /* From the build. */
  uint32_t phase, step;
  uint32_t declared, position; /* its places in the declaration order and the schedule order */
  uint32_t predecessor_count;
  WEFT_ARRAY(weft_system *) successors;
  weft_system *next_on_owner;
  double path_seconds;
  weft_system *path_previous;
  bool critical;

  uint64_t cold_until; /* the execution from which it is shared as usual */
  bool is_cold;        /* reloaded, and not measured since */
  bool has_begun;      /* in a DAG */
  bool began_on_owner; /* the latest time; while it warms, the first */
  bool started;        /* a startup */
  bool staged;         /* it came from staging, so a reload replaces it */
  uint64_t key;
  weft_arena arena;
};

static inline weft_system *weft_system_of(weft_job *job) {
  return (weft_system *)((char *)job - offsetof(weft_system, job));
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

/* Checks the `reduce` option and lays out a unit's private copies. */
weft_status weft_reductions_build(weft_system *system);

/* The reducer of the field at `offset` of a resource or, for UINT32_MAX, its first; or NULL. */
const weft_reducer *weft_find_reducer(const weft_system *system, weft_type resource,
                                      uint32_t offset);

static inline weft_notice weft_notice_of(const weft_system *observer) {
  return (weft_notice)(observer->desc.kind - WEFT_SYSTEM_ON_ADD);
}

#endif
