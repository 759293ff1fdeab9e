/* Archetypes, their clusters, and the rows in those. state/entities.h has the invariants.
 *
 * The calls here restore those before they return, with two exceptions. weft_row_append,
 * weft_row_push and weft_row_pop leave the order of the ring, and the freeing of an empty cluster,
 * to their caller, so that several threads can use them in a rebin. And a new cluster is empty
 * until its caller adds a row. */
#ifndef WEFT_STORAGE_CLUSTER_H
#define WEFT_STORAGE_CLUSTER_H

#include "storage/cells.h"
#include "storage/changes.h"
#include "storage/lifecycle.h"

/* Finds or makes the archetype of validated values. Refuses a repeated type. */
weft_status weft_archetype_for(weft_world *world, const weft_value *values, uint32_t count,
                               weft_archetype **archetype);
weft_status weft_archetype_find_edge(weft_world *world, weft_archetype *from, weft_type type);

/* The archetype with `type` added if it is absent, or removed if it is present. */
WEFT_INLINE weft_status weft_archetype_toggle(weft_world *world, weft_archetype *from,
                                              weft_type type, weft_archetype **to) {
  const weft_archetype_edge *edge = &from->edges[type % WEFT_EDGES];
  WEFT_TRY(WEFT_LIKELY(edge->type == type) ? WEFT_OK : weft_archetype_find_edge(world, from, type));
  *to = edge->to;
  return WEFT_OK;
}

WEFT_COLD weft_status weft_refuse_repeat(const weft_world *world, weft_type type);
/* Frees one that has no cluster. The caller takes it out of the list and the index. */
void weft_archetype_free(weft_world *world, weft_archetype *archetype);
void weft_archetypes_destroy(weft_world *world);

static inline uint32_t weft_columns_end(const weft_archetype *archetype) {
  return WEFT_COLUMN_DATA + archetype->column_count;
}

/* Also for WEFT_COLUMN_ENTITIES. */
static inline const weft_column *weft_column_at(const weft_archetype *archetype,
                                                uint32_t column_index) {
  WEFT_ASSERT(column_index >= WEFT_COLUMN_ENTITIES && column_index < weft_columns_end(archetype));
  static const weft_column entities = {0, sizeof(weft_entity), _Alignof(weft_entity)};
  return column_index == WEFT_COLUMN_ENTITIES
             ? &entities
             : &archetype->columns[column_index - WEFT_COLUMN_DATA];
}

static inline weft_column_block weft_cluster_block(const weft_cluster *cluster,
                                                   uint32_t column_index) {
  return (weft_column_block){cluster->columns[column_index],
                             *weft_column_at(cluster->archetype, column_index), cluster->capacity};
}

/* Its `data` is NULL when out of memory. */
weft_column_block weft_column_take(weft_world *world, const weft_column *column, uint32_t capacity);
void weft_column_give(weft_world *world, weft_column_block block);
void weft_outgrown_release(weft_world *world);
/* An entity that gets several components passes through archetypes that are otherwise empty. So
 * each keeps the memory of one emptied cluster of the least capacity, its spare, for the next that
 * it makes. The world does not list a spare, so no result depends on it. This frees all of them,
 * which is done whenever a larger cluster needs memory, and at the end of each tick. */
void weft_spares_release(weft_world *world);
/* A hint that the world is about to hold that many rows of the archetype, so that their memory can
 * come in few large pieces. Hints add up until they are forgotten. */
void weft_columns_expect(weft_world *world, const weft_archetype *archetype, size_t rows);
void weft_columns_forget_hints(weft_world *world);

/* An empty cluster, or NULL. With a capacity of 0 it has no columns, and frees none. */
weft_cluster *weft_cluster_create(weft_world *world, weft_archetype *archetype, uint32_t cell,
                                  uint32_t capacity);

/* The parts of that, for a restore: the memory of a cluster that the world does not list, or NULL;
 * its release; and putting a listed one at the start of its ring, or if it is full at the end. */
weft_cluster *weft_cluster_allocate(weft_world *world, weft_archetype *archetype,
                                    uint32_t capacity);
void weft_cluster_free(weft_world *world, weft_cluster *cluster);
void weft_cluster_link(weft_world *world, const weft_cluster *cluster);

static inline bool weft_cluster_is_full(const weft_cluster *cluster) {
  return cluster->count == cluster->archetype->most_rows;
}

/* The cluster after `index` in the ring that starts at `head`, or 0 at its end. */
static inline uint32_t weft_ring_next(const weft_world *world, uint32_t head, uint32_t index) {
  uint32_t next = world->state.links.items[index].next;
  return next == head ? 0 : next;
}

/* The first cluster of the archetype in a cell, or without one, that is not full; or NULL. After
 * `most` clusters it stops, and sets `*gave_up` if that is given. */
WEFT_INLINE weft_cluster *weft_ring_search(const weft_world *world, const weft_archetype *archetype,
                                           uint32_t cell, uint32_t most, bool *gave_up) {
  uint32_t head = cell == WEFT_NO_CELL ? archetype->ring : weft_cell_ring(&world->state.grid, cell);
  for (uint32_t index = head; index; index = weft_ring_next(world, head, index)) {
    weft_cluster *cluster = world->state.clusters.items[index];
    if (weft_cluster_is_full(cluster)) {
      break;
    }
    if (cluster->archetype == archetype) {
      return cluster;
    }
    if (--most == 0) {
      if (gave_up) {
        *gave_up = true;
      }
      break;
    }
  }
  return NULL;
}

/* The quick search, which only reads. In a crowded cell it can miss what weft_cluster_make_room
 * finds. */
WEFT_INLINE weft_cluster *weft_cluster_with_room(const weft_world *world,
                                                 const weft_archetype *archetype, uint32_t cell) {
  return weft_ring_search(world, archetype, cell, WEFT_SHORT_RING, NULL);
}

/* The capacity of a new cluster for so many rows, or for as many as fit. */
uint32_t weft_capacity_for(const weft_archetype *archetype, uint64_t rows);
/* Grows a cluster for as many of `wanted` more rows as fit. False when out of memory. */
bool weft_cluster_reserve(weft_world *world, weft_cluster *cluster, uint32_t wanted);
/* Makes or grows a cluster so that it can take a row, and as many of `wanted` as fit. A new one is
 * empty, so the caller must then add a row. NULL, with a message, when out of memory. */
weft_cluster *weft_cluster_make_room(weft_world *world, weft_archetype *archetype, uint32_t cell,
                                     uint32_t wanted);
/* The same for one row without a cell, in an archetype whose ring is empty. */
weft_cluster *weft_cluster_create_first(weft_world *world, weft_archetype *archetype);

WEFT_INLINE weft_cluster *weft_cluster_for_row(weft_world *world, weft_archetype *archetype,
                                               uint32_t cell) {
  if (cell == WEFT_NO_CELL) {
    if (archetype->ring == 0) {
      return weft_cluster_create_first(world, archetype);
    }
    /* If any cluster of an archetype's own ring has room, the first has. */
    weft_cluster *first = world->state.clusters.items[archetype->ring];
    return WEFT_LIKELY(first->count < first->capacity)
               ? first
               : weft_cluster_make_room(world, archetype, cell, 1);
  }
  weft_cluster *cluster = weft_cluster_with_room(world, archetype, cell);
  return WEFT_LIKELY(cluster && cluster->count < cluster->capacity)
             ? cluster
             : weft_cluster_make_room(world, archetype, cell, 1);
}

/* Puts a cluster that became full, or stopped being so, at the right end of its ring. */
void weft_cluster_reorder(weft_world *world, weft_cluster *cluster);
/* Frees an empty cluster and shrinks a sparse one. */
void weft_cluster_trim(weft_world *world, weft_cluster *cluster);
/* Gives a cluster's place in the world to a header that has taken over its columns, and frees its
 * own. The heir's cell is open, and its archetype's list has room. */
void weft_cluster_replace(weft_world *world, weft_cluster *cluster, weft_cluster *heir);
/* Takes every cluster out of its cell. It needs no memory. */
void weft_clusters_leave_cells(weft_world *world);

static inline bool weft_cluster_is_sparse(const weft_cluster *cluster) {
  return cluster->count <= cluster->capacity / 8 &&
         (cluster->count == 0 || cluster->capacity > cluster->archetype->first_rows);
}

WEFT_INLINE void weft_slot_set(weft_world *world, weft_entity entity, const weft_cluster *cluster,
                               uint32_t row) {
  WEFT_ASSERT(weft_cluster_entities(cluster)[row] == entity);
  uint32_t generation = (uint32_t)(entity >> WEFT_INDEX_BITS);
  world->state.slots.items[weft_entity_index(entity)] =
      (weft_slot){cluster->index, generation << WEFT_ROW_BITS | row};
}

/* Gives the entity the next row, which must exist. It leaves the ring to the caller, and also
 * weft_note_arrival, which many rows can share. */
WEFT_INLINE uint32_t weft_row_append(weft_world *world, weft_cluster *cluster, weft_entity entity) {
  WEFT_ASSERT(cluster->count < cluster->capacity);
  uint32_t row = cluster->count++;
  weft_cluster_entities(cluster)[row] = entity;
  weft_slot_set(world, entity, cluster, row);
  return row;
}

/* The same, with the arrival noted. */
WEFT_INLINE uint32_t weft_row_push(weft_world *world, weft_cluster *cluster, weft_entity entity) {
  uint32_t row = weft_row_append(world, cluster, entity);
  weft_note_arrival(world, cluster);
  return row;
}

WEFT_INLINE uint32_t weft_row_add(weft_world *world, weft_cluster *cluster, weft_entity entity) {
  uint32_t row = weft_row_push(world, cluster, entity);
  if (WEFT_UNLIKELY(weft_cluster_is_full(cluster))) {
    weft_cluster_reorder(world, cluster);
  }
  return row;
}

/* Copies the bytes of a row's components over those of another. */
void weft_row_fill(const weft_cluster *cluster, size_t row, size_t source);
/* The same between two clusters. In the first `to` may lack columns, and in the second `from`. */
void weft_row_copy_narrow(const weft_cluster *to, size_t to_row, const weft_cluster *from,
                          size_t from_row);
void weft_row_copy_wide(const weft_cluster *to, size_t to_row, const weft_cluster *from,
                        size_t from_row);

/* Fills the row, whose values have ended or moved, with the last one. It leaves the ring and the
 * trimming to the caller. */
WEFT_INLINE void weft_row_pop(weft_world *world, weft_cluster *cluster, uint32_t row) {
  WEFT_ASSERT(row < cluster->count);
  uint32_t last = --cluster->count;
  if (row != last) {
    weft_entity *entities = weft_cluster_entities(cluster);
    entities[row] = entities[last];
    weft_slot_set(world, entities[row], cluster, row);
    weft_row_fill(cluster, row, last);
  }
  if (WEFT_UNLIKELY(cluster->archetype->managed)) {
    if (row != last) {
      weft_row_moved(world, cluster, row, cluster, last);
    }
    weft_rows_vacate(world, cluster, last, 1);
  }
}

/* The cluster may be gone afterwards. */
WEFT_INLINE void weft_row_remove(weft_world *world, weft_cluster *cluster, uint32_t row) {
  weft_row_pop(world, cluster, row);
  if (WEFT_UNLIKELY(cluster->count + 1 == cluster->archetype->most_rows)) {
    weft_cluster_reorder(world, cluster);
  }
  if (WEFT_UNLIKELY(weft_cluster_is_sparse(cluster))) {
    weft_cluster_trim(world, cluster);
  }
}

/* Moves an entity, with the components that both have, to another cluster that has room. One of
 * the two has all the columns of the other. Returns its new row. */
uint32_t weft_row_move(weft_world *world, weft_cluster *from, uint32_t row, weft_cluster *to);

/* The same, for a caller who knows the entity, and whether it is `to` that has all columns. */
WEFT_INLINE uint32_t weft_row_move_between(weft_world *world, weft_entity entity,
                                           weft_cluster *from, uint32_t row, weft_cluster *to,
                                           bool widens) {
  WEFT_ASSERT(from != to && weft_cluster_entities(from)[row] == entity);
  uint32_t new_row = weft_row_add(world, to, entity);
  (widens ? weft_row_copy_wide : weft_row_copy_narrow)(to, new_row, from, row);
  if (WEFT_UNLIKELY(to->archetype->managed)) {
    weft_row_moved(world, to, new_row, from, row);
  }
  if (to->archetype->gridded && world->state.moved.items[from->index]) {
    world->state.moved.items[to->index] |= WEFT_MOVED;
  }
  weft_row_remove(world, from, row);
  return new_row;
}

#endif
