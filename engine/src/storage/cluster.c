#include "storage/cluster.h"

#include "storage/crowds.h"

static weft_blocks *pool_of(weft_world *world, const weft_column *column) {
  return &world->column_pools[column->type ? 1 + column->type % (WEFT_COLUMN_POOLS - 1) : 0];
}

static size_t column_size(const weft_column *column, uint32_t capacity) {
  return weft_align_up((size_t)capacity * column->size, WEFT_CACHE_LINE);
}

weft_column_block weft_column_take(weft_world *world, const weft_column *column,
                                   uint32_t capacity) {
  return (weft_column_block){weft_block_take(&world->memory, pool_of(world, column),
                                             column_size(column, capacity), column->alignment),
                             *column, capacity};
}

void weft_column_give(weft_world *world, weft_column_block block) {
  weft_block_give(&world->memory, pool_of(world, &block.column), block.data,
                  column_size(&block.column, block.capacity), block.column.alignment);
}

void weft_columns_expect(weft_world *world, const weft_archetype *archetype, size_t rows) {
  for (uint32_t index = WEFT_COLUMN_ENTITIES; index < weft_columns_end(archetype); index++) {
    const weft_column *column = weft_column_at(archetype, index);
    pool_of(world, column)->expected += rows * column->size;
  }
}

void weft_columns_forget_hints(weft_world *world) {
  for (size_t i = 0; i < WEFT_COLUMN_POOLS; i++) {
    world->column_pools[i].expected = 0;
  }
}

void weft_outgrown_release(weft_world *world) {
  while (world->scratch.outgrown.count > 0) {
    weft_column_give(world, world->scratch.outgrown.items[--world->scratch.outgrown.count]);
  }
}

void weft_spares_release(weft_world *world) {
  for (weft_archetype *keeper = world->scratch.keepers; keeper; keeper = keeper->next_keeper) {
    if (keeper->spare) {
      weft_cluster_free(world, keeper->spare);
    }
    keeper->spare = NULL;
    keeper->is_keeper = false;
  }
  world->scratch.keepers = NULL;
}

/* Frees the memory of a cluster, or keeps it as a spare. */
WEFT_INLINE void recycle(weft_world *world, weft_cluster *cluster) {
  weft_archetype *archetype = cluster->archetype;
  if (archetype->spare || cluster->capacity != archetype->first_rows) {
    weft_cluster_free(world, cluster);
    return;
  }
  archetype->spare = cluster;
  if (!archetype->is_keeper) {
    archetype->is_keeper = true;
    archetype->next_keeper = world->scratch.keepers;
    world->scratch.keepers = archetype;
  }
}

/* All new columns are taken before any old one is replaced, so running out of memory changes
 * nothing. The new ones wait in `outgrown`, and then trade places with the old, which stay
 * readable there if they are plain. */
static bool set_capacity(weft_world *world, weft_cluster *cluster, uint32_t capacity) {
  WEFT_ASSERT(capacity >= cluster->count && capacity <= WEFT_CLUSTER_ROWS);
  uint32_t end = weft_columns_end(cluster->archetype);
  weft_outgrown_release(world);
  if (capacity > cluster->archetype->first_rows) {
    weft_spares_release(world);
  }
  if (!WEFT_RESERVE(&world->memory, world->scratch.outgrown, end)) {
    return false;
  }
  for (uint32_t column_index = WEFT_COLUMN_ENTITIES; column_index < end; column_index++) {
    weft_column_block block =
        weft_column_take(world, weft_column_at(cluster->archetype, column_index), capacity);
    if (!block.data) {
      return false;
    }
    world->scratch.outgrown.items[world->scratch.outgrown.count++] = block;
  }
  for (uint32_t column_index = WEFT_COLUMN_ENTITIES; column_index < end; column_index++) {
    weft_column_block *block = &world->scratch.outgrown.items[column_index - WEFT_COLUMN_ENTITIES];
    void *old = cluster->columns[column_index];
    if (old) {
      memcpy(block->data, old, (size_t)cluster->count * block->column.size);
      const weft_declaration *type = &world->state.types.items[block->column.type];
      weft_values_moved(type, block->data, old, cluster->count);
      weft_values_vacate(type, old, cluster->count);
    }
    cluster->columns[column_index] = block->data;
    block->data = old;
    block->capacity = cluster->capacity;
  }
  cluster->capacity = (uint16_t)capacity;
  return true;
}

WEFT_INLINE uint32_t *ring_of(weft_world *world, const weft_cluster *cluster) {
  return cluster->cell == WEFT_NO_CELL ? &cluster->archetype->ring
                                       : weft_cell_ring_address(&world->state.grid, cluster->cell);
}

WEFT_INLINE void link_into(weft_world *world, uint32_t *head, const weft_cluster *cluster) {
  weft_ring_link *links = world->state.links.items;
  uint32_t index = cluster->index;
  uint32_t first = *head;
  if (first == 0) {
    links[index] = (weft_ring_link){index, index};
    *head = index;
    return;
  }
  uint32_t last = links[first].previous;
  links[index] = (weft_ring_link){first, last};
  links[last].next = links[first].previous = index;
  if (!weft_cluster_is_full(cluster)) {
    *head = index;
  }
}

void weft_cluster_link(weft_world *world, const weft_cluster *cluster) {
  link_into(world, ring_of(world, cluster), cluster);
}

WEFT_INLINE void unlink_from(weft_world *world, uint32_t *head, const weft_cluster *cluster) {
  if (WEFT_UNLIKELY(world->derived.crowds.size > 0)) {
    weft_crowd_remove(world, cluster);
  }
  weft_ring_link *links = world->state.links.items;
  uint32_t index = cluster->index;
  weft_ring_link link = links[index];
  WEFT_ASSERT(links[link.previous].next == index && links[link.next].previous == index);
  if (link.next == index) {
    *head = 0;
    return;
  }
  links[link.previous].next = link.next;
  links[link.next].previous = link.previous;
  if (*head == index) {
    *head = link.next;
  }
}

void weft_cluster_reorder(weft_world *world, weft_cluster *cluster) {
  uint32_t *head = ring_of(world, cluster);
  unlink_from(world, head, cluster);
  link_into(world, head, cluster);
}

static size_t header_size(const weft_archetype *archetype) {
  return sizeof(weft_cluster) + weft_columns_end(archetype) * sizeof(void *);
}

void weft_cluster_free(weft_world *world, weft_cluster *cluster) {
  const weft_archetype *archetype = cluster->archetype;
  for (uint32_t column_index = WEFT_COLUMN_ENTITIES;
       cluster->capacity > 0 && column_index < weft_columns_end(archetype); column_index++) {
    weft_column_give(world, weft_cluster_block(cluster, column_index));
  }
  weft_block_give(&world->memory, &world->headers, cluster, header_size(archetype), 0);
}

weft_cluster *weft_cluster_allocate(weft_world *world, weft_archetype *archetype,
                                    uint32_t capacity) {
  weft_cluster *cluster =
      weft_block_take(&world->memory, &world->headers, header_size(archetype), 0);
  if (!cluster) {
    return NULL;
  }
  *cluster = (weft_cluster){.archetype = archetype, .cell = WEFT_NO_CELL};
  memset(cluster->columns, 0, weft_columns_end(archetype) * sizeof *cluster->columns);
  if (capacity > 0 && !set_capacity(world, cluster, capacity)) {
    weft_cluster_free(world, cluster);
    return NULL;
  }
  return cluster;
}

/* Frees a cluster, also one that was only partly made, and its index. */
WEFT_INLINE void release(weft_world *world, weft_cluster *cluster) {
  if (cluster->cell != WEFT_NO_CELL) {
    weft_cell_close(world, cluster->cell);
  }
  uint32_t index = cluster->index;
  if (world->state.tracks.count > 0) {
    weft_track_close(world, cluster);
  }
  world->state.clusters.items[index] = NULL;
  world->state.moved.items[index] = 0;
  world->state.links.items[index].next = world->state.free_cluster;
  world->state.free_cluster = index;
  recycle(world, cluster);
}

static WEFT_NOINLINE bool add_index(weft_world *world) {
  weft_memory *memory = &world->memory;
  size_t count = world->state.clusters.count + 1;
  if (!WEFT_EXTEND(memory, world->state.links, count) ||
      !WEFT_EXTEND(memory, world->state.moved, count) ||
      (world->state.tracking && !WEFT_EXTEND(memory, world->state.tracks, count)) ||
      !WEFT_EXTEND(memory, world->state.clusters, count)) {
    return false;
  }
  world->state.free_cluster = (uint32_t)count - 1;
  return true;
}

WEFT_INLINE weft_cluster *create(weft_world *world, weft_archetype *archetype, uint32_t cell,
                                 uint32_t capacity) {
  WEFT_ASSERT(weft_is_owner(world) && world->access.mode != WEFT_MODE_SHARED);
  WEFT_ASSERT(archetype->gridded || cell == WEFT_NO_CELL);
  if (!WEFT_RESERVE_MORE(&world->memory, archetype->clusters, 1) ||
      !(world->state.free_cluster || add_index(world))) {
    return NULL;
  }
  weft_cluster *cluster = archetype->spare;
  if (cluster && cluster->capacity == capacity) {
    archetype->spare = NULL;
  } else if (!(cluster = weft_cluster_allocate(world, archetype, capacity))) {
    return NULL;
  }
  WEFT_ASSERT(cluster->count == 0);
  uint32_t index = world->state.free_cluster;
  world->state.free_cluster = world->state.links.items[index].next;
  cluster->cell = cell;
  cluster->index = index;
  cluster->position = (uint32_t)archetype->clusters.count;
  if ((cell != WEFT_NO_CELL && !weft_cell_open(world, cell)) ||
      (world->state.tracking && !weft_track_open(world, cluster))) {
    release(world, cluster);
    return NULL;
  }
  world->state.clusters.items[index] = cluster;
  archetype->clusters.items[archetype->clusters.count++] = cluster;
  link_into(world, ring_of(world, cluster), cluster);
  world->derived.cluster_version++;
  return cluster;
}

weft_cluster *weft_cluster_create(weft_world *world, weft_archetype *archetype, uint32_t cell,
                                  uint32_t capacity) {
  return create(world, archetype, cell, capacity);
}

uint32_t weft_capacity_for(const weft_archetype *archetype, uint64_t rows) {
  return (uint32_t)weft_align_up((size_t)WEFT_MIN_OF(rows, archetype->most_rows),
                                 archetype->first_rows);
}

bool weft_cluster_reserve(weft_world *world, weft_cluster *cluster, uint32_t wanted) {
  uint64_t rows = (uint64_t)cluster->count + wanted;
  if (weft_capacity_for(cluster->archetype, rows) <= cluster->capacity) {
    return true;
  }
  /* Spare rows are read from memory along with the others, so large clusters grow gently. */
  uint64_t grown =
      cluster->capacity + WEFT_MAX_OF(cluster->capacity / 2U, WEFT_MIN_OF(cluster->capacity, 32U));
  return set_capacity(world, cluster,
                      weft_capacity_for(cluster->archetype, WEFT_MAX_OF(grown, rows)));
}

weft_cluster *weft_cluster_create_first(weft_world *world, weft_archetype *archetype) {
  WEFT_ASSERT(archetype->ring == 0);
  weft_cluster *cluster = create(world, archetype, WEFT_NO_CELL, archetype->first_rows);
  if (!cluster) {
    (void)WEFT_NO_MEMORY();
  }
  return cluster;
}

weft_cluster *weft_cluster_make_room(weft_world *world, weft_archetype *archetype, uint32_t cell,
                                     uint32_t wanted) {
  bool is_crowded = false;
  weft_cluster *cluster = weft_ring_search(world, archetype, cell, WEFT_SHORT_RING, &is_crowded);
  if (WEFT_UNLIKELY(is_crowded)) {
    cluster = weft_crowd_find(world, archetype, cell);
  }
  if (!cluster) {
    /* An archetype that has filled a cluster is likely to fill the next. */
    bool populous = cell == WEFT_NO_CELL && archetype->ring != 0;
    cluster =
        weft_cluster_create(world, archetype, cell,
                            populous ? archetype->most_rows : weft_capacity_for(archetype, wanted));
  } else if (!weft_cluster_reserve(world, cluster, wanted)) {
    cluster = NULL;
  }
  if (!cluster) {
    (void)WEFT_NO_MEMORY();
  }
  return cluster;
}

/* Takes a cluster out of its archetype's list and its ring. */
WEFT_INLINE void unlist(weft_world *world, const weft_cluster *cluster) {
  weft_archetype *archetype = cluster->archetype;
  weft_cluster *last = archetype->clusters.items[--archetype->clusters.count];
  last->position = cluster->position;
  archetype->clusters.items[last->position] = last;
  unlink_from(world, ring_of(world, cluster), cluster);
  world->derived.cluster_version++;
}

void weft_cluster_trim(weft_world *world, weft_cluster *cluster) {
  WEFT_ASSERT(weft_is_owner(world) && world->access.mode != WEFT_MODE_SHARED);
  WEFT_ASSERT(cluster->archetype->clusters.items[cluster->position] == cluster);
  weft_archetype *archetype = cluster->archetype;
  if (cluster->count > 0) {
    /* If memory is short, the cluster stays as large as it is. */
    (void)set_capacity(world, cluster, weft_capacity_for(archetype, cluster->count * UINT64_C(2)));
    return;
  }
  unlist(world, cluster);
  release(world, cluster);
}

void weft_cluster_replace(weft_world *world, weft_cluster *cluster, weft_cluster *heir) {
  weft_archetype *archetype = heir->archetype;
  WEFT_ASSERT(archetype->clusters.count < archetype->clusters.capacity);
  unlist(world, cluster);
  heir->count = cluster->count;
  heir->capacity = cluster->capacity;
  heir->index = cluster->index;
  heir->position = (uint32_t)archetype->clusters.count;
  world->state.clusters.items[heir->index] = heir;
  archetype->clusters.items[archetype->clusters.count++] = heir;
  weft_cluster_link(world, heir);
  if (!archetype->gridded) {
    world->state.moved.items[heir->index] = 0;
  }
  if (cluster->cell != heir->cell && cluster->cell != WEFT_NO_CELL) {
    weft_cell_close(world, cluster->cell);
  }
  cluster->capacity = 0;
  weft_cluster_free(world, cluster);
}

void weft_clusters_leave_cells(weft_world *world) {
  for (size_t i = 1; i < world->state.clusters.count; i++) {
    weft_cluster *cluster = world->state.clusters.items[i];
    if (cluster && cluster->cell != WEFT_NO_CELL) {
      unlink_from(world, ring_of(world, cluster), cluster);
      cluster->cell = WEFT_NO_CELL;
      weft_cluster_link(world, cluster);
    }
    world->state.moved.items[i] = 0;
  }
  world->derived.cluster_version++;
}

void weft_row_fill(const weft_cluster *cluster, size_t row, size_t source) {
  const weft_column *column = cluster->archetype->columns;
  void *const *data = cluster->columns + WEFT_COLUMN_DATA;
  for (uint32_t left = cluster->archetype->column_count; left > 0; left--, column++, data++) {
    weft_copy_item(*data, row, *data, source, column->size);
  }
}

void weft_row_copy_narrow(const weft_cluster *to, size_t to_row, const weft_cluster *from,
                          size_t from_row) {
  const uint16_t *indices = from->archetype->column_indices;
  const weft_column *column = to->archetype->columns;
  void *const *data = to->columns + WEFT_COLUMN_DATA;
  for (uint32_t left = to->archetype->column_count; left > 0; left--, column++, data++) {
    WEFT_ASSERT(weft_column_of(from->archetype, column->type) >= WEFT_COLUMN_DATA);
    weft_copy_item(*data, to_row, from->columns[indices[column->type]], from_row, column->size);
  }
}

void weft_row_copy_wide(const weft_cluster *to, size_t to_row, const weft_cluster *from,
                        size_t from_row) {
  const uint16_t *indices = to->archetype->column_indices;
  const weft_column *column = from->archetype->columns;
  void *const *data = from->columns + WEFT_COLUMN_DATA;
  for (uint32_t left = from->archetype->column_count; left > 0; left--, column++, data++) {
    WEFT_ASSERT(weft_column_of(to->archetype, column->type) >= WEFT_COLUMN_DATA);
    weft_copy_item(to->columns[indices[column->type]], to_row, *data, from_row, column->size);
  }
}

uint32_t weft_row_move(weft_world *world, weft_cluster *from, uint32_t row, weft_cluster *to) {
  return weft_row_move_between(world, weft_cluster_entities(from)[row], from, row, to,
                               to->archetype->column_count > from->archetype->column_count);
}
