/* Change tracking, for `changed` filters and dormancy, and the flags that drive rebinning.
 *
 * Rows that are handed out for writing are first copied to a log, if their column is watched.
 * Settling the log compares them and stamps the columns that differ. Stamps come from the world's
 * clock; systems that conflict get them in schedule order, so no thread count affects them. */
#ifndef WEFT_STORAGE_CHANGES_H
#define WEFT_STORAGE_CHANGES_H

#include "storage/locate.h"

/* Starts tracking, for good. Every cluster then counts as just arrived. */
weft_status weft_tracking_start(weft_world *world);
bool weft_track_open(weft_world *world, const weft_cluster *cluster);
void weft_track_close(weft_world *world, const weft_cluster *cluster);

/* Whoever is changing data on the owner thread, outside any context. */
static inline weft_author weft_owner_author(const weft_world *world) {
  return world->mode == WEFT_MODE_SHARED && world->rights
             ? world->rights->author
             : (weft_author){world->clock, world->writer};
}

static inline bool weft_is_watched(const weft_world *world, weft_type type) {
  return world->tracking && (world->watch_all || world->types.items[type].watched);
}

static inline void weft_note_arrival(weft_world *world, const weft_cluster *cluster) {
  if (WEFT_UNLIKELY(world->tracking)) {
    weft_track *track = &world->tracks.items[cluster->index];
    track->arrival = world->clock;
    /* Relaxed: dormancy reads it between runs. */
    atomic_store_explicit(&track->active, world->clock, memory_order_relaxed);
  }
}

static inline void weft_note_moved(weft_world *world, const weft_cluster *cluster) {
  world->moved.items[cluster->index] = 1;
  /* Loaded first, so that threads do not fight over the cache line. */
  if (!atomic_load_explicit(&world->any_moved, memory_order_relaxed)) {
    atomic_store_explicit(&world->any_moved, true, memory_order_relaxed);
  }
}

void weft_note_change(weft_world *world, const weft_cluster *cluster, uint32_t column_index,
                      weft_author author);
/* Logs `rows` rows. Where the log cannot take them, the column counts as changed. */
void weft_watch_rows(weft_world *world, weft_bytes *log, const weft_place *place, uint32_t rows,
                     weft_author author);
/* Compares and empties the log. */
void weft_watch_settle(weft_world *world, weft_bytes *log);

/* To be called before rows of a component with data are handed out for writing. */
static inline void weft_open_rows(weft_world *world, weft_bytes *log, const weft_place *place,
                                  weft_type type, uint32_t rows, weft_author author) {
  if (type == world->grid.desc.position) {
    weft_note_moved(world, place->cluster);
  }
  if (WEFT_UNLIKELY(weft_is_watched(world, type))) {
    weft_watch_rows(world, log, place, rows, author);
  }
}

/* Whether an entity arrived, or anyone but `reader` changed one of the types, after `since`. */
bool weft_changed_since(const weft_world *world, const weft_cluster *cluster, weft_types types,
                        uint32_t reader, uint64_t since);

#endif
