/* Decoding the entities of a save. Each block of rows becomes a cluster. The bookkeeping says where
 * that was; without it, the clusters are numbered in order and wait for a rebin. `books` is then
 * NULL. */
#include "snapshot/input.h"
#include "storage/entity.h"

enum { SMALLEST_TABLE = 8, SMALLEST_BLOCK = 12 }; /* in bytes */

/* Each index must be named once: as a living entity, a free id or a retired one. Until then its
 * slot is zero, which names no cluster. */
static weft_slot *claim_slot(weft_input *in, weft_entity entity) {
  weft_saved_state *saved = &in->decoder->snapshot->state;
  uint32_t index = weft_entity_index(entity);
  bool is_new = index < saved->slots.count && saved->slots.items[index].cluster == 0 &&
                entity >> WEFT_INDEX_BITS < WEFT_GENERATIONS;
  if (!weft_expect(in, is_new, "an entity's id is repeated or impossible")) {
    return NULL;
  }
  saved->slots.items[index].place = (uint32_t)(entity >> WEFT_INDEX_BITS) << WEFT_ROW_BITS;
  return &saved->slots.items[index];
}

/* Returns how many there are. */
static size_t get_unused_ids(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  size_t indices = weft_get_count(in, sizeof(uint32_t));
  if (!weft_expect(in, indices <= WEFT_SLOTS, "it has too many entities") ||
      !weft_expect_memory(in, WEFT_EXTEND(snapshot->memory, saved->slots, indices + 1))) {
    return 0;
  }
  saved->slots.items[0].cluster = WEFT_SLOT_RETIRED;
  saved->free_slots = weft_get_count(in, sizeof(weft_entity));
  weft_slot *previous = NULL;
  for (uint32_t i = 0; i < saved->free_slots; i++) {
    weft_entity entity = weft_get_u64(in);
    weft_slot *slot = claim_slot(in, entity);
    if (!slot) {
      return 0;
    }
    slot->cluster = WEFT_SLOT_FREE;
    *(previous ? &previous->cluster : &saved->free_slot) |= weft_entity_index(entity);
    previous = slot;
  }
  uint32_t retired = weft_get_count(in, sizeof(uint32_t));
  for (uint32_t i = 0; i < retired; i++) {
    weft_slot *slot = claim_slot(in, weft_get_at_most(in, indices, "a retired id is impossible"));
    if (!slot) {
      return 0;
    }
    slot->cluster = WEFT_SLOT_RETIRED;
  }
  return (size_t)saved->free_slots + retired;
}

/* The next cluster, with its index claimed; or NULL. */
static weft_saved_cluster *place_cluster(weft_input *in, weft_input *books, uint32_t rows) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  const weft_saved_archetype *archetype = &saved->archetypes.items[saved->archetypes.count - 1];
  weft_saved_cluster cluster = {.archetype = (uint32_t)saved->archetypes.count - 1,
                                .cell = WEFT_NO_CELL,
                                .ids = saved->columns.count};
  uint32_t index = (uint32_t)saved->cluster_count;
  uint32_t capacity = rows;
  if (books) {
    index = weft_get_u32(books);
    capacity = weft_get_u32(books);
    cluster.cell = weft_get_u32(books);
    cluster.moved = weft_get_flag(books);
  } else if (weft_expect_memory(in, WEFT_EXTEND(snapshot->memory, saved->clusters, index + 1))) {
    saved->cluster_count++;
  }
  if (!weft_expect(in, rows > 0 && rows <= capacity && capacity <= archetype->most_rows,
                   "a block of rows is empty or too large") ||
      !weft_expect(
          in, index > 0 && index < saved->cluster_count && saved->clusters.items[index].count == 0,
          "the index of a cluster is repeated or impossible") ||
      !weft_expect_memory(in, WEFT_PUSH(snapshot->memory, saved->listed, index))) {
    return NULL;
  }
  cluster.count = (uint16_t)rows;
  cluster.capacity = (uint16_t)capacity;
  saved->clusters.items[index] = cluster;
  return &saved->clusters.items[index];
}

/* A cluster whose rows are not all in its cell is left for the next rebin. */
static void check_cell(weft_input *in, weft_saved_cluster *cluster) {
  weft_saved_state *saved = &in->decoder->snapshot->state;
  const weft_grid *grid = &in->decoder->grid;
  weft_slice columns = weft_saved_archetype_of(saved, cluster)->columns;
  size_t column = weft_saved_search(saved, columns, grid->desc.position);
  bool gridded = column < columns.count;
  bool has_cell = gridded && weft_cell_x(cluster->cell) < grid->desc.columns &&
                  weft_cell_y(cluster->cell) < grid->desc.rows;
  if (!weft_expect(in, has_cell || cluster->cell == WEFT_NO_CELL, "a cluster is in no cell") ||
      !gridded) {
    return;
  }
  const char *positions = weft_saved_column(saved, cluster, column);
  size_t size = saved->types.items[grid->desc.position].size;
  for (size_t row = 0; row < cluster->count && !cluster->moved; row++) {
    cluster->moved = weft_cell_of_value(grid, positions + row * size) != cluster->cell;
  }
}

static void claim_rows(weft_input *in, const weft_saved_cluster *cluster) {
  weft_saved_state *saved = &in->decoder->snapshot->state;
  const weft_entity *ids = weft_saved_ids(saved, cluster);
  uint32_t index = (uint32_t)(cluster - saved->clusters.items);
  weft_slot *slot;
  for (uint32_t row = 0; row < cluster->count && (slot = claim_slot(in, ids[row])); row++) {
    slot->cluster = index;
    slot->place |= row;
  }
  saved->entity_count += cluster->count;
}

static void get_block(weft_input *in, weft_input *books) {
  weft_decoder *decoder = in->decoder;
  weft_saved_state *saved = &decoder->snapshot->state;
  weft_saved_cluster *cluster = place_cluster(in, books, weft_get_u32(in));
  if (!cluster) {
    return;
  }
  const weft_saved_archetype *archetype = weft_saved_archetype_of(saved, cluster);
  if (!weft_expect_memory(in, WEFT_RESERVE_MORE(decoder->snapshot->memory, saved->columns,
                                                1 + archetype->columns.count))) {
    return;
  }
  uint64_t row_size = sizeof(weft_entity);
  weft_skip_padding(in);
  saved->columns.items[saved->columns.count++] = weft_get_bytes(in, cluster->count * row_size);
  for (size_t column = 0; column < archetype->columns.count; column++) {
    const weft_layout *layout =
        saved->types.items[weft_saved_column_type(saved, archetype, column)].layout;
    saved->columns.items[saved->columns.count++] = weft_get_values(in, layout, cluster->count);
    row_size += layout->size;
  }
  uint64_t spare = (uint64_t)(cluster->capacity - cluster->count) * row_size;
  if (spare <= decoder->spare_room) {
    decoder->spare_room -= spare;
  } else {
    cluster->capacity = cluster->count;
  }
  if (weft_input_ok(in)) {
    claim_rows(in, cluster);
    check_cell(in, cluster);
  }
}

static uint16_t get_rows(weft_input *books, uint32_t most) {
  uint32_t rows = weft_get_at_most(books, most, "the size of an archetype's clusters is too large");
  weft_expect(books, rows > 0 && (rows & (rows - 1)) == 0,
              "the size of an archetype's clusters is no power of two");
  return (uint16_t)rows;
}

static void get_table(weft_input *in, weft_input *books) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  weft_type types[WEFT_MAX_ENTITY_COMPONENTS];
  uint32_t count =
      weft_get_at_most(in, WEFT_MAX_ENTITY_COMPONENTS, "an entity has too many components");
  for (uint32_t i = 0; i < count; i++) {
    types[i] = weft_get_type(in, WEFT_KINDS_ARCHETYPE);
    weft_expect(in, i == 0 || types[i] > types[i - 1], "the types of a table are out of order");
  }
  if (!weft_input_ok(in) ||
      !weft_expect_memory(in, weft_saved_add_archetype(snapshot, types, count))) {
    return;
  }
  weft_saved_archetype *archetype = &saved->archetypes.items[saved->archetypes.count - 1];
  uint32_t first_rows = books ? get_rows(books, WEFT_FIRST_ROWS) : 1;
  archetype->first_rows = (uint16_t)first_rows;
  archetype->most_rows = books ? get_rows(books, WEFT_CLUSTER_ROWS) : WEFT_CLUSTER_ROWS;
  weft_expect(in, first_rows <= archetype->most_rows, "an archetype's clusters start too large");
  archetype->clusters.count = weft_get_count(in, SMALLEST_BLOCK);
  for (size_t i = 0; i < archetype->clusters.count && weft_input_ok(in); i++) {
    get_block(in, books);
  }
}

/* The rings name each cluster once, and the list of unused indices each of the others. */
static void get_indices(weft_input *books) {
  weft_snapshot *snapshot = books->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  bool *seen = weft_allocate_zeroed(snapshot->memory, saved->cluster_count);
  for (size_t i = 0; weft_expect_memory(books, seen != NULL) && i + 1 < saved->cluster_count; i++) {
    uint32_t index = weft_get_u32(books);
    bool is_used = i < saved->listed.count;
    if (weft_expect(books,
                    index > 0 && index < saved->cluster_count && !seen[index] &&
                        (saved->clusters.items[index].count > 0) == is_used,
                    "the rings of clusters are broken")) {
      seen[index] = true;
      weft_expect_memory(books, is_used ? WEFT_PUSH(snapshot->memory, saved->ringed, index)
                                        : WEFT_PUSH(snapshot->memory, saved->free_clusters, index));
    }
  }
  weft_release(snapshot->memory, seen, saved->cluster_count);
  saved->any_moved = weft_get_flag(books);
}

void weft_decode_entities(weft_input *in) {
  weft_input *books = in->decoder->has_books ? &in->decoder->chunks[WEFT_CHUNK_BOOKS] : NULL;
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  size_t unused = get_unused_ids(in);
  saved->cluster_count = 1 + (size_t)(books ? weft_get_count(books, sizeof(uint32_t)) : 0);
  weft_expect(in, saved->cluster_count < WEFT_SLOT_FREE, "it has too many clusters");
  weft_expect_memory(in, weft_input_ok(in) &&
                             WEFT_EXTEND(snapshot->memory, saved->clusters, saved->cluster_count));
  uint32_t tables = weft_get_count(in, SMALLEST_TABLE);
  for (uint32_t i = 0; i < tables && weft_input_ok(in); i++) {
    get_table(in, books);
  }
  if (!weft_expect(in, 1 + saved->entity_count + unused == saved->slots.count,
                   "an id is neither alive, free nor retired")) {
    return;
  }
  if (books) {
    get_indices(books);
  } else {
    weft_expect_memory(
        in, WEFT_APPEND(snapshot->memory, saved->ringed, saved->listed.items, saved->listed.count));
  }
  weft_expect_memory(in, weft_saved_list_objects(snapshot));
}

uint32_t weft_get_living_index(weft_input *in, const char *problem) {
  const weft_saved_state *saved = &in->decoder->snapshot->state;
  uint32_t index = weft_get_u32(in);
  bool alive = index < saved->slots.count && saved->slots.items[index].cluster < WEFT_SLOT_FREE;
  return weft_expect(in, alive, problem) ? index : 0;
}

/* No entity of a cycle, or below one, is in the tree of a root. */
static size_t count_descendants_of_roots(const weft_saved_state *saved) {
  const weft_family *families = saved->families.items;
  size_t count = 0;
  for (uint32_t root = 1; root < saved->families.count; root++) {
    for (uint32_t at = root;
         !families[root].parent && (at = weft_family_next(families, root, at));) {
      count++;
    }
  }
  return count;
}

void weft_decode_children(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  size_t children = 0;
  for (; weft_input_has_more(in); children++) {
    uint32_t parent = weft_get_living_index(in, "a parent or a child is not alive");
    uint32_t child = weft_get_living_index(in, "a parent or a child is not alive");
    size_t needed = (size_t)WEFT_MAX_OF(parent, child) + 1;
    if (weft_expect_memory(in, WEFT_EXTEND(snapshot->memory, saved->families, needed)) &&
        weft_expect(in, child != parent && !saved->families.items[child].parent,
                    "an entity is its own parent, or has two")) {
      weft_family_attach(saved->families.items, child, parent);
    }
  }
  weft_expect(in, count_descendants_of_roots(saved) == children, "the hierarchy has a cycle");
}
