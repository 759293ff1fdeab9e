#include "storage/transfer.h"

/* A header that no list knows yet, with the stamps and the one column that it cannot take over. */
static bool prepare_header(weft_world *world, weft_transfer *transfer, weft_archetype *archetype,
                           weft_type type, uint32_t cell) {
  weft_cluster *to = transfer->to = weft_cluster_allocate(world, archetype, 0);
  if (!to) {
    return false;
  }
  to->cell = cell;
  uint32_t added = weft_column_of(archetype, type);
  if (added >= WEFT_COLUMN_DATA) {
    transfer->added =
        weft_column_take(world, weft_column_at(archetype, added), transfer->from->capacity);
  }
  if (world->state.tracking) {
    transfer->stamps =
        weft_block_take(&world->memory, &world->blocks, weft_stamps_size(archetype), 0);
  }
  return (added < WEFT_COLUMN_DATA || transfer->added.data) &&
         (!world->state.tracking || transfer->stamps) &&
         (cell == WEFT_NO_CELL || weft_cell_open(world, cell));
}

static bool prepare_cluster(weft_world *world, weft_cluster *from, weft_archetype *archetype,
                            weft_type type, uint32_t cell) {
  bool copies = archetype->most_rows != from->archetype->most_rows;
  for (uint32_t left = from->count; left > 0;) {
    uint32_t rows = WEFT_MIN_OF(left, (uint32_t)archetype->most_rows);
    weft_transfer made = {.from = from, .rows = rows, .copies = copies};
    if (!WEFT_PUSH(&world->memory, world->scratch.transfers, made)) {
      return false;
    }
    weft_transfer *transfer = &world->scratch.transfers.items[world->scratch.transfers.count - 1];
    if (copies) {
      transfer->to =
          weft_cluster_create(world, archetype, cell, weft_capacity_for(archetype, rows));
    }
    if (copies ? !transfer->to : !prepare_header(world, transfer, archetype, type, cell)) {
      return false;
    }
    left -= rows;
  }
  return true;
}

weft_status weft_transfers_prepare(weft_world *world, weft_archetype *from, weft_type type,
                                   const weft_value *value) {
  WEFT_ASSERT(weft_rows_may_move(world));
  if (from->clusters.count == 0) {
    return WEFT_OK;
  }
  weft_archetype *to;
  WEFT_TRY(weft_archetype_toggle(world, from, type, &to));
  bool ready = WEFT_RESERVE_MORE(&world->memory, to->clusters, from->clusters.count);
  uint32_t first_cell = value ? weft_cell_of_values(world, value, 1) : WEFT_NO_CELL;
  for (size_t c = 0; ready && c < from->clusters.count; c++) {
    weft_cluster *cluster = from->clusters.items[c];
    ready = prepare_cluster(world, cluster, to, type,
                            to->gridded && from->gridded ? cluster->cell : first_cell);
  }
  return ready ? WEFT_OK : WEFT_NO_MEMORY();
}

void weft_transfers_cancel(weft_world *world) {
  while (world->scratch.transfers.count > 0) {
    const weft_transfer *transfer =
        &world->scratch.transfers.items[--world->scratch.transfers.count];
    weft_cluster *to = transfer->to;
    if (to && transfer->copies) {
      weft_cluster_trim(world, to);
    } else if (to) {
      if (to->cell != WEFT_NO_CELL) {
        weft_cell_close(world, to->cell);
      }
      weft_column_give(world, transfer->added);
      weft_block_give(&world->memory, &world->blocks, transfer->stamps,
                      weft_stamps_size(to->archetype), 0);
      weft_cluster_free(world, to);
    }
  }
}

static void fill_added(weft_world *world, weft_cluster *to, uint32_t rows,
                       const weft_value *value) {
  const weft_declaration *type = &world->state.types.items[value->type];
  weft_place place = {to, 0, weft_column_of(to->archetype, value->type)};
  for (; type->derived.size > 0 && place.row < rows; place.row++) {
    weft_value_construct(type, weft_place_data(&place, type->derived.size), value);
  }
}

/* For the last `rows` rows of the cluster. */
static void end_removed(weft_world *world, weft_cluster *from, uint32_t rows, weft_type removed) {
  const weft_declaration *type = &world->state.types.items[removed];
  weft_place place = {from, from->count - rows, weft_column_of(from->archetype, removed)};
  if (type->derived.size > 0) {
    weft_values_destroy(world, type, weft_place_data(&place, type->derived.size), rows);
    weft_values_vacate(type, weft_place_data(&place, type->derived.size), rows);
  }
}

static void hand_over(weft_world *world, const weft_transfer *transfer, weft_type type) {
  weft_cluster *from = transfer->from, *to = transfer->to;
  to->columns[WEFT_COLUMN_ENTITIES] = from->columns[WEFT_COLUMN_ENTITIES];
  for (uint32_t i = 0; i < to->archetype->column_count; i++) {
    void *column = from->columns[weft_column_of(from->archetype, to->archetype->columns[i].type)];
    to->columns[WEFT_COLUMN_DATA + i] = column ? column : transfer->added.data;
  }
  uint32_t removed = weft_column_of(from->archetype, type);
  if (removed >= WEFT_COLUMN_DATA) {
    weft_column_give(world, weft_cluster_block(from, removed));
  }
  weft_track_close(world, from);
  weft_cluster_replace(world, from, to);
  if (world->state.tracking) {
    world->state.tracks.items[to->index].stamps = transfer->stamps;
    (void)weft_track_open(world, to); /* it has its memory */
  }
  weft_note_arrival(world, to);
}

void weft_transfers_commit(weft_world *world, weft_type type, const weft_value *value) {
  for (size_t i = 0; i < world->scratch.transfers.count; i++) {
    const weft_transfer *transfer = &world->scratch.transfers.items[i];
    if (!value) {
      end_removed(world, transfer->from, transfer->rows, type);
    }
    if (transfer->copies) {
      for (uint32_t moved = 0; moved < transfer->rows; moved++) {
        weft_row_move(world, transfer->from, transfer->from->count - 1U, transfer->to);
      }
    } else {
      hand_over(world, transfer, type);
    }
    if (value) {
      fill_added(world, transfer->to, transfer->rows, value);
    }
  }
}

/* Another cluster with room in the same ring, or NULL. The search begins after this one. */
static weft_cluster *find_sibling(const weft_world *world, const weft_cluster *cluster) {
  uint32_t head = cluster->cell == WEFT_NO_CELL ? cluster->archetype->ring
                                                : weft_cell_ring(&world->state.grid, cluster->cell);
  for (uint32_t index = weft_ring_next(world, head, cluster->index); index;
       index = weft_ring_next(world, head, index)) {
    weft_cluster *other = world->state.clusters.items[index];
    if (weft_cluster_is_full(other)) {
      break;
    }
    if (other->archetype == cluster->archetype) {
      return other;
    }
  }
  return NULL;
}

/* Otherwise a few matches each tick would leave a tiny cluster each time. */
void weft_transfers_finish(weft_world *world) {
  for (size_t i = 0; i < world->scratch.transfers.count; i++) {
    weft_cluster *cluster = world->scratch.transfers.items[i].to;
    weft_cluster *other = weft_cluster_is_full(cluster) ? NULL : find_sibling(world, cluster);
    uint32_t rows = cluster->count;
    if (other && other->count + rows <= other->archetype->most_rows &&
        weft_cluster_reserve(world, other, rows)) {
      for (; rows > 0; rows--) {
        weft_row_move(world, cluster, rows - 1, other);
      }
    }
  }
  world->scratch.transfers.count = 0;
}

void weft_cluster_erase(weft_world *world, weft_cluster *cluster) {
  weft_rows_destroy(world, cluster, 0, cluster->count);
  weft_rows_vacate(world, cluster, 0, cluster->count);
  world->state.entity_count -= cluster->count;
  while (cluster->count > 0) {
    weft_id_give(world, weft_cluster_entities(cluster)[--cluster->count]);
  }
  weft_cluster_trim(world, cluster);
}
