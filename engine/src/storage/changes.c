#include "storage/changes.h"

#include "types/heap.h"

/* Bounds the log of an owner that writes for long without running a schedule. */
enum { LARGEST_LOG = 64 << 20 };
/* The owner's views ask for their row at each write, so a long list is not hashed for each. */
enum { HEAVIEST_OWNERS_ROW = 4096 };

bool weft_track_open(weft_world *world, const weft_cluster *cluster) {
  weft_track *track = &world->state.tracks.items[cluster->index];
  if (!track->stamps) {
    track->stamps =
        weft_block_take(&world->memory, &world->blocks, weft_stamps_size(cluster->archetype), 0);
  }
  if (!track->stamps) {
    return false;
  }
  memset(track->stamps, 0, weft_stamps_size(cluster->archetype));
  track->arrival = world->state.clock;
  atomic_store_explicit(&track->active, world->state.clock,
                        memory_order_relaxed); /* no run is on */
  return true;
}

void weft_track_close(weft_world *world, const weft_cluster *cluster) {
  if (cluster->index < world->state.tracks.count) {
    weft_track *track = &world->state.tracks.items[cluster->index];
    weft_block_give(&world->memory, &world->blocks, track->stamps,
                    weft_stamps_size(cluster->archetype), 0);
    track->stamps = NULL;
  }
}

weft_status weft_tracking_start(weft_world *world) {
  if (world->state.tracking) {
    return WEFT_OK;
  }
  if (!WEFT_EXTEND(&world->memory, world->state.tracks, world->state.clusters.count)) {
    return WEFT_NO_MEMORY();
  }
  for (size_t i = 1; i < world->state.clusters.count; i++) {
    if (world->state.clusters.items[i] && !weft_track_open(world, world->state.clusters.items[i])) {
      return WEFT_NO_MEMORY();
    }
  }
  world->state.tracking = true;
  world->derived.cluster_version++; /* what was planned without tracking is out of date */
  return WEFT_OK;
}

static weft_stamp *stamp_of(const weft_world *world, const weft_cluster *cluster,
                            uint32_t column_index) {
  WEFT_ASSERT(world->state.tracking && column_index >= WEFT_COLUMN_DATA);
  return &world->state.tracks.items[cluster->index].stamps[column_index - WEFT_COLUMN_DATA];
}

void weft_note_change(weft_world *world, const weft_cluster *cluster, uint32_t column_index,
                      weft_author author) {
  weft_stamp *stamp = stamp_of(world, cluster, column_index);
  if (stamp->writer != author.id) {
    stamp->by_other = stamp->latest;
    stamp->writer = author.id;
  }
  stamp->latest = WEFT_MAX_OF(stamp->latest, author.stamp);
  /* Relaxed: systems that run together store the same value, and it is read between runs. */
  atomic_store_explicit(&world->state.tracks.items[cluster->index].active, world->state.clock,
                        memory_order_relaxed);
}

void weft_hold_positions(weft_world *world, const void *holder, const weft_cluster *cluster) {
  weft_drift *drift = &world->scratch.drift;
  if ((drift->holder && drift->holder != holder) || drift->held_count == WEFT_HELD_CLUSTERS) {
    weft_lend_positions(world, cluster);
    return;
  }
  for (uint32_t i = 0; i < drift->held_count; i++) {
    if (drift->held[i] == cluster->index) {
      return;
    }
  }
  drift->holder = holder;
  drift->held[drift->held_count++] = cluster->index;
}

void weft_release_positions(weft_world *world, const void *holder) {
  weft_drift *drift = &world->scratch.drift;
  if (drift->holder == holder) {
    while (drift->held_count > 0) {
      world->state.moved.items[drift->held[--drift->held_count]] |= WEFT_MOVED;
    }
    drift->holder = NULL;
  }
}

void weft_watch_rows(weft_world *world, weft_bytes *log, const weft_place *place, uint32_t rows,
                     weft_author author) {
  const weft_cluster *cluster = place->cluster;
  const weft_column *column = &cluster->archetype->columns[place->column_index - WEFT_COLUMN_DATA];
  weft_watch entry = {weft_cluster_entities(cluster)[place->row], author, column->type,
                      rows * column->size};
  const weft_layout *layout = world->state.types.items[column->type].form.layout;
  const void *data = weft_place_data(place, column->size);
  bool is_heavy = false;
  weft_digest digest;
  if (WEFT_UNLIKELY(layout->owns_memory)) {
    is_heavy = log == &world->state.watches && weft_heap_weight(layout, data) > HEAVIEST_OWNERS_ROW;
    is_heavy |= layout->hooks && !layout->hooks->save; /* there is no telling */
    digest = (weft_digest){is_heavy ? 0 : weft_layout_hash(layout, 0, data, rows), rows};
    data = &digest;
    entry.size = sizeof digest;
  }
  size_t size = weft_watch_size(&entry);
  if (is_heavy || log->count > LARGEST_LOG || !WEFT_RESERVE_MORE(&world->memory, *log, size)) {
    weft_note_change(world, cluster, place->column_index, author);
    return;
  }
  memcpy(log->items + log->count, &entry, sizeof entry);
  weft_copy_small(log->items + log->count + sizeof entry, data, entry.size);
  log->count += size;
}

static bool has_changed(const weft_world *world, const weft_watch *entry, const weft_place *place) {
  const weft_layout *layout = world->state.types.items[entry->type].form.layout;
  const char *rows = weft_place_data(place, layout->size);
  if (WEFT_LIKELY(!layout->owns_memory)) {
    return memcmp(entry + 1, rows, entry->size) != 0;
  }
  const weft_digest *digest = (const weft_digest *)(entry + 1);
  return digest->hash != weft_layout_hash(layout, 0, rows, (size_t)digest->rows);
}

void weft_watch_settle(weft_world *world, weft_bytes *log) {
  for (size_t offset = 0; offset < log->count;) {
    const weft_watch *entry = (const weft_watch *)(log->items + offset);
    weft_place place;
    if (weft_find_place(world, entry->entity, entry->type, &place) &&
        has_changed(world, entry, &place)) {
      weft_note_change(world, place.cluster, place.column_index, entry->author);
    }
    offset += weft_watch_size(entry);
  }
  log->count = 0;
}

bool weft_changed_since(const weft_world *world, const weft_cluster *cluster, weft_types types,
                        uint32_t reader, uint64_t since) {
  if (world->state.tracks.items[cluster->index].arrival > since) {
    return true;
  }
  for (uint32_t i = 0; i < types.count; i++) {
    uint32_t column_index = weft_column_of(cluster->archetype, types.items[i]);
    if (column_index >= WEFT_COLUMN_DATA) {
      const weft_stamp *stamp = stamp_of(world, cluster, column_index);
      if ((stamp->writer == reader ? stamp->by_other : stamp->latest) > since) {
        return true;
      }
    }
  }
  return false;
}
