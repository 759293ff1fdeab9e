#include "space/nursery.h"

#include "base/sort.h"

static size_t column_size(const weft_nursery *nursery, uint32_t column_index, uint32_t rows) {
  return weft_align_up((size_t)rows * weft_column_at(nursery->archetype, column_index)->size,
                       nursery->alignment);
}

/* The memory starts with the room for sorting. */
weft_status weft_nursery_open(weft_world *world, weft_nursery *nursery, weft_archetype *archetype,
                              uint32_t count) {
  *nursery = (weft_nursery){.archetype = archetype, .count = count, .alignment = WEFT_CACHE_LINE};
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    nursery->alignment = WEFT_MAX_OF(nursery->alignment, (size_t)archetype->columns[i].alignment);
  }
  nursery->used = weft_align_up(2 * sizeof(weft_keyed) * count + 1, nursery->alignment);
  uint64_t size = nursery->used;
  for (uint32_t column_index = WEFT_COLUMN_ENTITIES; column_index < weft_columns_end(archetype);
       column_index++) {
    size += (uint64_t)(count / archetype->most_rows) *
            column_size(nursery, column_index, archetype->most_rows);
    size += column_size(nursery, column_index, count % archetype->most_rows);
  }
  nursery->size = (size_t)size;
  if (nursery->size == size) {
    nursery->memory =
        weft_block_take(&world->memory, &world->blocks, nursery->size, nursery->alignment);
  }
  return nursery->memory ? WEFT_OK : WEFT_NO_MEMORY();
}

weft_cluster *weft_nursery_grow(weft_world *world, weft_nursery *nursery, uint32_t left) {
  weft_cluster *cluster = weft_cluster_create(world, nursery->archetype, WEFT_NO_CELL, 0);
  if (!cluster) {
    (void)WEFT_NO_MEMORY();
    return NULL;
  }
  cluster->capacity = (uint16_t)WEFT_MIN_OF(left, nursery->archetype->most_rows);
  for (uint32_t column_index = WEFT_COLUMN_ENTITIES;
       column_index < weft_columns_end(nursery->archetype); column_index++) {
    cluster->columns[column_index] = nursery->memory + nursery->used;
    nursery->used += column_size(nursery, column_index, cluster->capacity);
  }
  weft_note_moved(world, cluster);
  return cluster;
}

static weft_place source_of(const weft_world *world, const weft_nursery *nursery, uint32_t number) {
  uint32_t rows = nursery->archetype->most_rows;
  return (weft_place){world->scratch.spawned.items[number / rows].cluster, number % rows, 0};
}

/* As entities come and go, a cell's population wanders around that of its surroundings by a few
 * times its square root. Room for that keeps the cluster where it is. */
static uint32_t with_slack(uint32_t rows, uint32_t usual) {
  uint32_t expected = rows > usual / 2 && rows < usual * 2 ? usual : rows;
  uint32_t root = 0;
  while (expected >= 16 && root < 32 && root * root < expected) {
    root++;
  }
  return WEFT_MAX_OF(rows, root ? expected + 3 * root : 0);
}

static void place(weft_world *world, const weft_nursery *nursery, const weft_keyed *items,
                  uint32_t count, weft_cluster *to) {
  for (uint32_t i = 0; i < count; i++) {
    weft_place from = source_of(world, nursery, items[i].number);
    size_t row = weft_row_add(world, to, weft_cluster_entities(from.cluster)[from.row]);
    for (uint32_t c = 0; c < to->archetype->column_count; c++) {
      size_t size = to->archetype->columns[c].size;
      from.column_index = WEFT_COLUMN_DATA + c;
      weft_copy_small((char *)to->columns[from.column_index] + row * size,
                      weft_place_data(&from, size), size);
    }
    if (WEFT_UNLIKELY(to->archetype->managed)) {
      weft_row_moved(world, to, (uint32_t)row, from.cluster, from.row);
    }
  }
}

/* They are the last rows of their clusters, so going backwards moves no other. */
static void take_back(weft_world *world, const weft_nursery *nursery, const weft_keyed *items,
                      uint32_t count) {
  while (count-- > 0) {
    weft_place from = source_of(world, nursery, items[count].number);
    weft_place placed = weft_place_of(world, weft_cluster_entities(from.cluster)[from.row], 0);
    weft_row_moved(world, from.cluster, from.row, placed.cluster, placed.row);
    weft_row_remove(world, placed.cluster, placed.row);
  }
}

weft_status weft_nursery_bin(weft_world *world, const weft_nursery *nursery) {
  weft_type position = world->state.grid.desc.position;
  weft_keyed *items = (weft_keyed *)nursery->memory;
  for (uint32_t number = 0; number < nursery->count; number++) {
    weft_place from = source_of(world, nursery, number);
    from.column_index = weft_column_of(nursery->archetype, position);
    const char *value = weft_place_data(&from, world->state.types.items[position].derived.size);
    items[number] = (weft_keyed){weft_cell_of_value(&world->state.grid, value), number};
  }
  items = weft_sort_by_key(items, nursery->count);
  uint32_t cells = 1;
  for (uint32_t i = 1; i < nursery->count; i++) {
    cells += items[i].key != items[i - 1].key;
  }
  for (uint32_t done = 0, stop = 0; done < nursery->count;) {
    while (stop < nursery->count && items[stop].key == items[done].key) {
      stop++;
    }
    weft_cluster *to = weft_cluster_make_room(world, nursery->archetype, items[done].key,
                                              with_slack(stop - done, nursery->count / cells));
    if (!to) {
      take_back(world, nursery, items, done);
      return WEFT_ERROR_MEMORY;
    }
    uint32_t count = WEFT_MIN_OF(stop - done, (uint32_t)(to->capacity - to->count));
    place(world, nursery, items + done, count, to);
    done += count;
  }
  return WEFT_OK;
}

void weft_nursery_close(weft_world *world, weft_nursery *nursery, bool binned) {
  for (size_t r = world->scratch.spawned.count; r-- > 0;) {
    weft_cluster *cluster = world->scratch.spawned.items[r].cluster;
    if (binned) {
      weft_rows_vacate(world, cluster, 0, cluster->count);
    } else {
      weft_rows_destroy(world, cluster, 0, cluster->count);
      world->state.entity_count -= cluster->count;
    }
    for (uint32_t row = cluster->count; !binned && row-- > 0;) {
      weft_id_give(world, weft_cluster_entities(cluster)[row]);
    }
    cluster->count = cluster->capacity = 0;
    weft_cluster_trim(world, cluster);
  }
  weft_block_give(&world->memory, &world->blocks, nursery->memory, nursery->size,
                  nursery->alignment);
}
