/* A system: what was declared, what the build derived from it, and the state of its execution.
 *
 * An execution is weft_system_begin on one thread, then its waves, then weft_system_end on one
 * thread. A wave is a colour; other systems have one. */
#ifndef WEFT_SCHEDULE_SYSTEM_H
#define WEFT_SCHEDULE_SYSTEM_H

#include "base/sort.h"
#include "schedule/effects.h"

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
  bool plain;   /* shared, with no hooks, filters, colours, cursors, reductions or context */
  bool careful; /* the world has a grid or tracks changes, so writes must be noted */
  atomic_uchar effects; /* a bit for each weft_effect; relaxed, and read after the join */
  /* The world's cluster_version plus 1, while the next execution can repeat the last; else 0. */
  uint64_t warm_version;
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
/* How many entities it has visited, on all threads. */
uint64_t weft_system_entities(const weft_system *system);
/* Checks the options and derives the rights. */
weft_status weft_system_build(weft_system *system);
/* Puts the system's source and title before this thread's message. */
weft_status weft_system_blame(const weft_system *system, weft_status status);

/* Calls `visit` with each type that the descriptor names, and stops at a failure. */
typedef weft_status (*weft_access_fn)(void *user, weft_type type, unsigned rights);
weft_status weft_system_each_access(const weft_system *system, weft_access_fn visit, void *user);
/* Adds to a table of rights, which has room for the type. */
void weft_rights_grant(const weft_world *world, weft_rights *rights, weft_type type, unsigned bits);

/* Chooses the clusters of this execution, and divides them into units and waves. */
weft_status weft_plan_make(weft_system *system);
/* Notes the visits of an execution that finished. */
void weft_plan_finish(weft_system *system);
void weft_plan_release(weft_system *system);

/* Runs the hooks and plans the units. False if the system is skipped or failed; it has then ended.
 */
bool weft_system_begin(weft_system *system, uint32_t thread);
/* Runs a wave, or with `range` this thread's share of it. False if it yielded. */
bool weft_system_work(weft_system *system, uint32_t thread, const weft_range *range, bool yields);
void weft_system_end(weft_system *system);
/* Whether the execution that has begun is long enough to share. */
bool weft_system_is_worth_sharing(const weft_system *system);
/* Opens the present wave for claims, and returns how many threads could help. */
uint32_t weft_system_open_wave(weft_system *system);
/* Whole executions, one after another on the owner, with help for the waves where that pays. */
void weft_systems_execute(weft_system *const *systems, uint32_t count);
/* One call of an exclusive body that is outside the DAG, with the playback of its commands. */
weft_status weft_system_call(weft_system *system);

/* Work shorter than this is not worth another thread's time. */
enum { WEFT_WORTH_SHARING_NANOSECONDS = 25000 };
/* A reloaded script's body must be compiled again on each thread that runs it, which takes longer
 * than a short system does. So those are shared again a few at a time, over this many ticks. */
enum { WEFT_WORTH_WARMING_NANOSECONDS = 1000000, WEFT_WARMING_TICKS = 16 };

static inline bool weft_system_is_warming(const weft_system *system) {
  return system->history.executions < system->cold_until;
}

/* Remembers the higher of the last few costs, so that work that comes in bursts stays shared. */
static inline double weft_update_cost(double cost, double measured) {
  return WEFT_MAX_OF(measured, cost * 0.75);
}

#endif
