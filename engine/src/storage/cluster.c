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

/* All new columns are taken before any old one is replaced, so running out of memory changes
 * nothing. The new ones wait in `outgrown`, and then trade places with the old, which stay
 * readable there if they are plain. */
static bool set_capacity(weft_world *world, weft_cluster *cluster, uint32_t capacity) {
  WEFT_ASSERT(capacity >= cluster->count && capacity <= WEFT_CLUSTER_ROWS);
  uint32_t end = weft_columns_end(cluster->archetype);
  weft_outgrown_release(world);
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

static uint32_t *ring_of(weft_world *world, const weft_cluster *cluster) {
  return cluster->cell == WEFT_NO_CELL ? &cluster->archetype->ring
                                       : weft_cell_ring_address(&world->state.grid, cluster->cell);
}

void weft_cluster_link(weft_world *world, const weft_cluster *cluster) {
  weft_ring_link *links = world->state.links.items;
  uint32_t *head = ring_of(world, cluster);
  uint32_t index = cluster->index;
  if (*head == 0) {
    links[index] = (weft_ring_link){index, index};
  } else {
    links[index] = (weft_ring_link){*head, links[*head].previous};
    links[links[index].previous].next = index;
    links[*head].previous = index;
  }
  if (*head == 0 || !weft_cluster_is_full(cluster)) {
    *head = index;
  }
}

static void unlink_cluster(weft_world *world, const weft_cluster *cluster) {
  weft_ring_link *links = world->state.links.items;
  uint32_t *head = ring_of(world, cluster);
  weft_ring_link link = links[cluster->index];
  WEFT_ASSERT(links[link.previous].next == cluster->index &&
              links[link.next].previous == cluster->index);
  if (WEFT_UNLIKELY(world->derived.crowds.size > 0)) {
    weft_crowd_remove(world, cluster);
  }
  links[link.previous].next = link.next;
  links[link.next].previous = link.previous;
  if (*head == cluster->index) {
    *head = link.next == cluster->index ? 0 : link.next;
  }
}

void weft_cluster_reorder(weft_world *world, weft_cluster *cluster) {
  unlink_cluster(world, cluster);
  weft_cluster_link(world, cluster);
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
static void release(weft_world *world, weft_cluster *cluster) {
  if (cluster->cell != WEFT_NO_CELL) {
    weft_cell_close(world, cluster->cell);
  }
  weft_track_close(world, cluster);
  world->state.clusters.items[cluster->index] = NULL;
  world->state.moved.items[cluster->index] = 0;
  world->state.links.items[cluster->index].next = world->state.free_cluster;
  world->state.free_cluster = cluster->index;
  weft_cluster_free(world, cluster);
}

static bool reserve_index(weft_world *world) {
  weft_memory *memory = &world->memory;
  size_t count = world->state.clusters.count + 1;
  if (world->state.free_cluster) {
    return true;
  }
  if (!WEFT_EXTEND(memory, world->state.links, count) ||
      !WEFT_EXTEND(memory, world->state.moved, count) ||
      (world->state.tracking && !WEFT_EXTEND(memory, world->state.tracks, count)) ||
      !WEFT_EXTEND(memory, world->state.clusters, count)) {
    return false;
  }
  world->state.free_cluster = (uint32_t)count - 1;
  return true;
}

weft_cluster *weft_cluster_create(weft_world *world, weft_archetype *archetype, uint32_t cell,
                                  uint32_t capacity) {
  WEFT_ASSERT(weft_is_owner(world) && world->access.mode != WEFT_MODE_SHARED);
  WEFT_ASSERT(archetype->gridded || cell == WEFT_NO_CELL);
  if (!WEFT_RESERVE_MORE(&world->memory, archetype->clusters, 1) || !reserve_index(world)) {
    return NULL;
  }
  weft_cluster *cluster = weft_cluster_allocate(world, archetype, capacity);
  if (!cluster) {
    return NULL;
  }
  cluster->cell = cell;
  cluster->index = world->state.free_cluster;
  cluster->position = (uint32_t)archetype->clusters.count;
  world->state.free_cluster = world->state.links.items[cluster->index].next;
  if ((cell != WEFT_NO_CELL && !weft_cell_open(world, cell)) ||
      (world->state.tracking && !weft_track_open(world, cluster))) {
    release(world, cluster);
    return NULL;
  }
  world->state.clusters.items[cluster->index] = cluster;
  archetype->clusters.items[archetype->clusters.count++] = cluster;
  weft_cluster_link(world, cluster);
  world->derived.cluster_version++;
  return cluster;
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
static void unlist(weft_world *world, const weft_cluster *cluster) {
  weft_archetype *archetype = cluster->archetype;
  weft_cluster *last = archetype->clusters.items[--archetype->clusters.count];
  last->position = cluster->position;
  archetype->clusters.items[last->position] = last;
  unlink_cluster(world, cluster);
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
      unlink_cluster(world, cluster);
      cluster->cell = WEFT_NO_CELL;
      weft_cluster_link(world, cluster);
    }
    world->state.moved.items[i] = 0;
  }
  world->derived.cluster_version++;
}

uint32_t weft_row_move(weft_world *world, weft_cluster *from, uint32_t row, weft_cluster *to) {
  WEFT_ASSERT(from != to);
  const weft_archetype *archetype = to->archetype;
  uint32_t new_row = weft_row_add(world, to, weft_cluster_entities(from)[row]);
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    size_t size = archetype->columns[i].size;
    const char *column = from->columns[weft_column_of(from->archetype, archetype->columns[i].type)];
    if (column) {
      weft_copy_small((char *)to->columns[WEFT_COLUMN_DATA + i] + new_row * size,
                      column + row * size, size);
    }
  }
  if (WEFT_UNLIKELY(archetype->managed)) {
    weft_row_moved(world, to, new_row, from, row);
  }
  if (archetype->gridded && world->state.moved.items[from->index]) {
    world->state.moved.items[to->index] |= WEFT_MOVED;
  }
  weft_row_remove(world, from, row);
  return new_row;
}
