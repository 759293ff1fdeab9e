/* What a snapshot holds: a world's state with names in place of pointers.
 *
 * Invariants:
 * - A snapshot is sound, whether it was taken or read: a restore checks only how it fits the world.
 * - It is empty, with no types, or complete.
 * - It is attached to the world that it was taken from until that closes. Only then do its versions
 *   and its objects' handles mean anything.
 * - One that was taken shares the world's strings and lists, and one that was read has borrowed
 *   ones that point into its bytes.
 * - Its parts lie in flat arrays, which are emptied and filled again without allocating. */
#ifndef WEFT_SNAPSHOT_SNAPSHOT_H
#define WEFT_SNAPSHOT_SNAPSHOT_H

#include "schedule/schedule.h"

/* Consecutive items of one of the snapshot's arrays. */
typedef struct weft_slice {
  size_t first, count;
} weft_slice;

/* A place in the snapshot's `text`. */
typedef size_t weft_saved_name;

typedef struct weft_saved_type {
  weft_saved_name name;
  weft_kind kind;
  bool excluded;
  bool owns_values;
  const weft_layout *layout;
  uint32_t size, extent;
  weft_declaration_state values;
  uint64_t agreed;   /* the events below this number are as in the world that it is attached to */
  weft_links *links; /* of a relation */
} weft_saved_type;

typedef struct weft_saved_archetype {
  weft_slice types, columns; /* in `type_lists`; the second has those with data */
  weft_slice clusters;       /* in `listed` */
  uint16_t first_rows, most_rows;
} weft_saved_archetype;

typedef struct weft_saved_cluster {
  uint16_t count, capacity; /* `count` is 0 at an unused index */
  uint32_t archetype, cell;
  bool moved;
  size_t ids; /* the place of its ids in `columns`, which its other columns follow */
  uint64_t arrival, active;
  uint64_t versions[WEFT_CLUSTER_VERSIONS];
  char *block; /* that holds its columns, if it was copied from a world */
  size_t block_size;
  WEFT_ARRAY(weft_held_values) held; /* by column with data, if any of those may own memory */
} weft_saved_cluster;

/* Of a system or a reader. */
typedef struct weft_saved_cursor {
  weft_type type;
  uint64_t position;
  uint64_t serial; /* a reader's */
} weft_saved_cursor;

typedef struct weft_saved_system {
  weft_saved_name name;
  uint32_t id;
  bool ordered, disabled, started;
  uint64_t executions;
  weft_slice cursors, visits, recent_dt;
} weft_saved_system;

typedef struct weft_saved_call {
  weft_saved_name follow_up;
  const weft_layout *layout; /* NULL without a value */
  size_t value;              /* its place in `call_values` */
} weft_saved_call;

typedef struct weft_saved_schedule {
  uint64_t tick, sleep_clock;
  double dt;
  weft_slice startups, calls, sleepers, systems;
} weft_saved_schedule;

typedef struct weft_saved_section {
  weft_section section; /* pointing into the other two */
  char name[WEFT_MAX_NAME_LENGTH + 1];
  weft_bytes bytes;
} weft_saved_section;

typedef struct weft_saved_state {
  bool mid_tick; /* it was taken in a probe */
  uint64_t seed, random;
  weft_bytes text;
  WEFT_ARRAY(weft_saved_type) types; /* by type; item 0 is unused */
  weft_index type_index;

  WEFT_ARRAY(weft_slot) slots;
  WEFT_ARRAY(weft_family) families;
  weft_entity_names names;
  WEFT_ARRAY(uint64_t) id_pages; /* their versions */
  uint32_t free_slot, free_slots, entity_count;

  WEFT_ARRAY(weft_saved_archetype) archetypes;
  WEFT_ARRAY(weft_type) type_lists;
  WEFT_ARRAY(weft_saved_cluster)
  clusters; /* by cluster index; any past `cluster_count` are spare */
  size_t cluster_count;
  WEFT_ARRAY(uint32_t) listed;        /* cluster indices, by archetype */
  WEFT_ARRAY(uint32_t) ringed;        /* the same, ring by ring */
  WEFT_ARRAY(uint32_t) free_clusters; /* the unused ones, from the next to be taken */
  WEFT_ARRAY(char *) columns;
  WEFT_ARRAY(weft_object) objects;

  weft_grid_desc grid;
  bool grid_replaced;
  weft_bytes tiers; /* none if all are 0 */
  bool any_moved;

  bool tracking;
  uint64_t clock;
  WEFT_ARRAY(weft_stamp) stamps; /* one beside each of `columns`, if `tracking` */
  weft_bytes watches;

  WEFT_ARRAY(weft_saved_schedule) schedules;
  WEFT_ARRAY(weft_saved_system) systems; /* the first is the runtime's idle system */
  WEFT_ARRAY(weft_saved_cursor) cursors;
  WEFT_ARRAY(weft_saved_cursor) readers; /* from the oldest */
  WEFT_ARRAY(uint64_t) visits;
  WEFT_ARRAY(double) recent_dt;
  WEFT_ARRAY(weft_sleeper) sleepers;
  WEFT_ARRAY(weft_saved_name) startups;
  WEFT_ARRAY(weft_saved_call) calls;
  weft_bytes call_values;

  WEFT_ARRAY(weft_saved_section) sections; /* any past `section_count` are spare */
  size_t section_count;

  /* Where the values lie: in the pool, in the bytes that were read, or still in the world. */
  weft_depot depot;
  weft_blocks pool;
  weft_bytes file;
  bool borrows;
} weft_saved_state;

struct weft_snapshot {
  weft_owned owned;        /* its `world` is NULL unless it is attached */
  uint64_t layout_version; /* of that world, when it was taken */
  weft_memory *memory;     /* that world's, so that one lock guards the allocator; or `own` */
  weft_memory own;
  weft_memento memento; /* its `refusal` is NULL, or points to the next */
  char refusal[WEFT_MESSAGE_SIZE];
  weft_saved_state state;
};

/* An empty snapshot, or NULL. */
weft_snapshot *weft_snapshot_new(weft_allocator allocator);
void weft_snapshot_attach(weft_snapshot *snapshot, weft_world *world);
/* The snapshot that this handle is, or NULL if it is something else. */
weft_snapshot *weft_snapshot_of(weft_owned *owned);
/* Frees all that it holds, and leaves it empty. */
void weft_snapshot_clear(weft_snapshot *snapshot);
/* Lets go of the handle of its memento. The refusal stays. */
void weft_snapshot_release_memento(weft_snapshot *snapshot);
/* Refuses one whose memento has values that cannot leave its world. */
weft_status weft_snapshot_require_portable(const weft_snapshot *snapshot);
/* Refuses one that is NULL or empty. */
weft_status weft_snapshot_require(const weft_snapshot *snapshot);

/* Each is false when out of memory. */
bool weft_saved_add_name(weft_snapshot *snapshot, const char *text, size_t length,
                         weft_saved_name *name);
/* Takes over the reference to the layout, also if it fails. */
bool weft_saved_add_type(weft_snapshot *snapshot, weft_saved_type type);
/* `types` is ascending. Its clusters are to be added to `listed` next. */
bool weft_saved_add_archetype(weft_snapshot *snapshot, const weft_type *types, uint32_t count);
/* Lists the rows that hold objects, and counts them if it is attached. The list is empty. */
bool weft_saved_list_objects(weft_snapshot *snapshot);
void weft_saved_forget_objects(weft_snapshot *snapshot);
/* These release the strings and lists of copied values, which must then be copied anew. */
void weft_saved_forget_rows(weft_snapshot *snapshot, weft_saved_cluster *cluster);
void weft_saved_forget_values(weft_snapshot *snapshot, weft_saved_type *type);
void weft_saved_forget_calls(weft_snapshot *snapshot);

/* The type of that name, or 0. */
weft_type weft_saved_find_type(const weft_saved_state *saved, const char *name);
/* The cluster and row of a living entity, or NULL. */
const weft_saved_cluster *weft_saved_locate(const weft_saved_state *saved, weft_entity entity,
                                            uint32_t *row);
/* Zeros for an entity that is dead. */
const weft_family *weft_saved_family(const weft_saved_state *saved, weft_entity entity);
/* The place of a type in one of the `type_lists`, or the list's count if it is not there. */
size_t weft_saved_search(const weft_saved_state *saved, weft_slice list, weft_type type);

/* Copies the links and the names, once it has the types. False when out of memory. */
bool weft_take_links(const weft_world *world, weft_snapshot *snapshot);
/* Copies the schedules, their systems and the readers. False when out of memory. */
bool weft_take_schedules(weft_world *world, weft_snapshot *snapshot);
/* Fills a new snapshot with pointers into the world, so it must be closed before that changes. */
weft_status weft_snapshot_borrow(weft_world *world, weft_snapshot **snapshot);

static inline const char *weft_saved_text(const weft_saved_state *saved, weft_saved_name name) {
  return saved->text.items + name;
}

static inline const char *weft_saved_type_name(const weft_saved_state *saved, weft_type type) {
  return weft_saved_text(saved, saved->types.items[type].name);
}

/* Whether values of the kind belong to no entity. */
static inline bool weft_kind_has_values(weft_kind kind) {
  return (WEFT_KINDS_SHARED | WEFT_KINDS_EVENT) >> kind & 1;
}

static inline const char *weft_values_start(const weft_declaration_state *values, size_t size) {
  return values->length > 0 ? values->data + (size_t)values->offset * size : NULL;
}

static inline uint64_t weft_values_end(const weft_declaration_state *values) {
  return values->first + values->length;
}

static inline const weft_saved_archetype *
weft_saved_archetype_of(const weft_saved_state *saved, const weft_saved_cluster *cluster) {
  return &saved->archetypes.items[cluster->archetype];
}

/* The type of an archetype's column, counting those with data from 0. */
static inline weft_type weft_saved_column_type(const weft_saved_state *saved,
                                               const weft_saved_archetype *archetype,
                                               size_t column) {
  return saved->type_lists.items[archetype->columns.first + column];
}

static inline char *weft_saved_column(const weft_saved_state *saved,
                                      const weft_saved_cluster *cluster, size_t column) {
  return saved->columns.items[cluster->ids + 1 + column];
}

static inline const weft_entity *weft_saved_ids(const weft_saved_state *saved,
                                                const weft_saved_cluster *cluster) {
  return (const weft_entity *)saved->columns.items[cluster->ids];
}

static inline weft_entity weft_saved_entity_at(const weft_saved_state *saved, uint32_t index) {
  return (uint64_t)(saved->slots.items[index].place >> WEFT_ROW_BITS) << WEFT_INDEX_BITS | index;
}

/* The bytes that hold the tiers of a grid's cells. */
static inline size_t weft_tier_bytes(const weft_grid_desc *grid) {
  return ((size_t)grid->columns * grid->rows + 3) / 4;
}

/* Appends `length` items, from anywhere but the array itself. False when out of memory. */
#define WEFT_APPEND(memory, array, from, length)                                                   \
  ((length) == 0 ||                                                                                \
   (WEFT_RESERVE_MORE(memory, array, length) &&                                                    \
    (memcpy((array).items + (array).count, from, (length) * sizeof *(array).items),                \
     (array).count += (length), true)))

#endif
