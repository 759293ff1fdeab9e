/* Change tracking, for `changed` filters and dormancy, and the flags that drive rebinning.
 *
 * A body gets plain pointers, so the engine cannot see its writes. Instead, rows of a watched
 * component are copied to a log before they are handed out for writing. Settling the log
 * compares the copies with the rows, and stamps each column that differs with its writer and the
 * world's clock.
 *
 * Invariants:
 * - A thread's log is settled before that thread leaves the body, and the owner's before the
 *   next step starts.
 * - Systems that conflict get their stamps in schedule order, so no thread count affects them.
 * - Where the log cannot grow, the column counts as changed. So a change is never missed, unless
 *   strings or lists change into others with the same 64-bit hash. */
#ifndef WEFT_STORAGE_CHANGES_H
#define WEFT_STORAGE_CHANGES_H

#include "storage/versions.h"

/* An entry of a log, followed by the rows' old bytes. It names the first row by its entity,
 * since the owner's rows may move before they are compared. Where the type owns memory, which
 * changes in place, a weft_digest follows instead. */
typedef struct weft_watch {
  weft_entity entity;
  weft_author author;
  weft_type type;
  uint32_t size;
} weft_watch;

typedef struct weft_digest {
  uint64_t hash, rows;
} weft_digest;

static inline size_t weft_watch_size(const weft_watch *watch) {
  return sizeof *watch + weft_align_up(watch->size, sizeof(uint64_t));
}

static inline size_t weft_stamps_size(const weft_archetype *archetype) {
  return (archetype->column_count + 1) * sizeof(weft_stamp);
}

/* Starts tracking, for good. Every cluster then counts as just arrived. */
weft_status weft_tracking_start(weft_world *world);
bool weft_track_open(weft_world *world, const weft_cluster *cluster);
void weft_track_close(weft_world *world, const weft_cluster *cluster);

/* Whoever is changing data on the owner thread, outside any context. */
static inline weft_author weft_owner_author(const weft_world *world) {
  return world->access.mode == WEFT_MODE_SHARED && world->access.rights
             ? world->access.rights->author
             : (weft_author){world->state.clock, world->access.writer};
}

static inline bool weft_is_watched(const weft_world *world, weft_type type) {
  return world->state.tracking &&
         (world->derived.watch_all || world->state.types.items[type].derived.watched);
}

static inline void weft_note_arrival(weft_world *world, const weft_cluster *cluster) {
  weft_mark_column(world, cluster, WEFT_COLUMN_ENTITIES);
  if (WEFT_UNLIKELY(world->state.tracking)) {
    weft_track *track = &world->state.tracks.items[cluster->index];
    track->arrival = world->state.clock;
    /* Relaxed: dormancy reads it between runs. */
    atomic_store_explicit(&track->active, world->state.clock, memory_order_relaxed);
  }
}

static inline void weft_note_moved(weft_world *world, const weft_cluster *cluster) {
  world->state.moved.items[cluster->index] |= WEFT_MOVED;
  /* Loaded first, so that threads do not fight over the cache line. */
  if (!atomic_load_explicit(&world->state.any_moved, memory_order_relaxed)) {
    atomic_store_explicit(&world->state.any_moved, true, memory_order_relaxed);
  }
}

/* The next three tell searches which positions can change without further notice. They are for
 * clusters that are flagged, and for callers that no other thread shares the positions with. */
static inline void weft_lend_positions(weft_world *world, const weft_cluster *cluster) {
  world->state.moved.items[cluster->index] |= WEFT_MOVED_LENT;
  world->scratch.drift.has_marks = true;
}
/* The same, but only until the holder releases them. */
void weft_hold_positions(weft_world *world, const void *holder, const weft_cluster *cluster);
void weft_release_positions(weft_world *world, const void *holder);

void weft_note_change(weft_world *world, const weft_cluster *cluster, uint32_t column_index,
                      weft_author author);
/* Logs `rows` rows. Where the log cannot take them, the column counts as changed. */
void weft_watch_rows(weft_world *world, weft_bytes *log, const weft_place *place, uint32_t rows,
                     weft_author author);
/* Compares and empties the log. */
void weft_watch_settle(weft_world *world, weft_bytes *log);

/* To be called before rows of a component with data are handed out for writing. It returns
 * whether they are positions. */
static inline bool weft_open_rows(weft_world *world, weft_bytes *log, const weft_place *place,
                                  weft_type type, uint32_t rows, weft_author author) {
  weft_mark_column(world, place->cluster, place->column_index);
  bool moves = type == world->state.grid.desc.position;
  if (moves) {
    weft_note_moved(world, place->cluster);
    if (log == &world->state.watches) {
      weft_lend_positions(world, place->cluster);
    }
  }
  if (WEFT_UNLIKELY(weft_is_watched(world, type))) {
    weft_watch_rows(world, log, place, rows, author);
  }
  return moves;
}

/* Whether an entity arrived, or anyone but `reader` changed one of the types, after `since`. */
bool weft_changed_since(const weft_world *world, const weft_cluster *cluster, weft_types types,
                        uint32_t reader, uint64_t since);

#endif
