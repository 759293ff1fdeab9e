#include "dispatch/depths.h"

#include "dispatch/execute.h"
#include "storage/relations.h"

#include <inttypes.h>

#define ON_THE_WAY UINT32_MAX

static const weft_links *links_to_follow(const weft_system *system) {
  weft_type relation = weft_query_first_relation(&system->derived.query);
  return relation ? weft_links_of(system->world, relation) : NULL;
}

static uint64_t version_of(const weft_system *system) {
  const weft_links *links = links_to_follow(system);
  return links ? links->version : system->world->derived.family_version;
}

static bool is_current(const weft_system *system) {
  const weft_plan *plan = &system->scratch.plan;
  const weft_depths *depths = &plan->depths;
  if (depths->plan_version != plan->version || depths->version != version_of(system)) {
    return false;
  }
  size_t offset = 0;
  for (size_t i = 0; i < plan->matched.count; i++) {
    const weft_cluster *cluster = plan->matched.items[i].cluster;
    if (depths->ids.items[offset] != cluster->count ||
        memcmp(depths->ids.items + offset + 1, weft_cluster_entities(cluster),
               cluster->count * sizeof(weft_entity)) != 0) {
      return false;
    }
    offset += 1 + (size_t)cluster->count;
  }
  return true;
}

/* Walks up to the first entity whose depth is known, and gives those on the way theirs. So each
 * entity is walked over once, however deep it lies. */
static weft_status find_depth(weft_system *system, const weft_links *links, uint32_t index) {
  weft_world *world = system->world;
  weft_depths *depths = &system->scratch.plan.depths;
  uint32_t *known = depths->by_index.items;
  size_t first = depths->found.count;
  for (; index && !known[index]; index = weft_index_above(world, links, index)) {
    if (!WEFT_PUSH(&world->memory, depths->found, index)) {
      return WEFT_NO_MEMORY();
    }
    known[index] = ON_THE_WAY;
  }
  uint32_t depth = known[index];
  if (depth == ON_THE_WAY) {
    return WEFT_FAIL(WEFT_ERROR_STATE,
                     "parent_first needs an order, but the links of %s form a cycle through entity "
                     "%" PRIu64,
                     weft_name_of(world, links->type), weft_entity_at(world, index));
  }
  for (size_t i = depths->found.count; i-- > first;) {
    known[depths->found.items[i]] = ++depth;
  }
  return WEFT_OK;
}

/* Puts the rows in the order of `rows`, one column at a time. */
static bool reorder(weft_world *world, weft_depths *depths, weft_cluster *cluster,
                    const weft_keyed *rows) {
  const weft_archetype *archetype = cluster->archetype;
  if (!WEFT_RESERVE(&world->memory, depths->column,
                    cluster->count * (sizeof(weft_entity) + archetype->row_size))) {
    return false;
  }
  for (uint32_t c = WEFT_COLUMN_ENTITIES; c < weft_columns_end(archetype); c++) {
    size_t size = weft_column_at(archetype, c)->size;
    char *column = cluster->columns[c];
    memcpy(depths->column.items, column, cluster->count * size);
    for (size_t row = 0; row < cluster->count; row++) {
      weft_copy_small(column + row * size, depths->column.items + rows[row].number * size, size);
    }
  }
  for (uint32_t row = 0; row < cluster->count; row++) {
    weft_slot_set(world, weft_cluster_entities(cluster)[row], cluster, row);
  }
  weft_mark_column(world, cluster, WEFT_COLUMN_ENTITIES);
  world->derived.sorts++;
  return true;
}

static weft_status add_runs(weft_system *system, uint32_t matched, bool sorts) {
  weft_world *world = system->world;
  weft_depths *depths = &system->scratch.plan.depths;
  weft_cluster *cluster = system->scratch.plan.matched.items[matched].cluster;
  const weft_links *links = links_to_follow(system);
  if (!WEFT_RESERVE(&world->memory, depths->keys, 2 * (size_t)cluster->count) ||
      !WEFT_RESERVE_MORE(&world->memory, depths->runs, cluster->count) ||
      !WEFT_RESERVE_MORE(&world->memory, depths->ids, 1 + (size_t)cluster->count)) {
    return WEFT_NO_MEMORY();
  }
  weft_keyed *rows = depths->keys.items;
  bool in_order = true;
  for (uint32_t row = 0; row < cluster->count; row++) {
    uint32_t index = weft_entity_index(weft_cluster_entities(cluster)[row]);
    WEFT_TRY(find_depth(system, links, index));
    rows[row] = (weft_keyed){depths->by_index.items[index], row};
    in_order &= row == 0 || rows[row - 1].key <= rows[row].key;
  }
  if (sorts && !in_order) {
    rows = weft_sort_by_key(rows, cluster->count);
    WEFT_TRY(reorder(world, depths, cluster, rows) ? WEFT_OK : WEFT_NO_MEMORY());
  }
  depths->ids.items[depths->ids.count++] = cluster->count;
  for (uint16_t row = 0; row < cluster->count; row++) {
    depths->ids.items[depths->ids.count++] = weft_cluster_entities(cluster)[row];
    if (row == 0 || rows[row].key != rows[row - 1].key) {
      depths->runs.items[depths->runs.count++] = (weft_run){rows[row].key, matched, row, 0};
    }
    depths->runs.items[depths->runs.count - 1].count++;
  }
  return WEFT_OK;
}

static weft_status find_runs(weft_system *system, bool sorts) {
  weft_memory *memory = &system->world->memory;
  weft_plan *plan = &system->scratch.plan;
  weft_depths *depths = &plan->depths;
  depths->plan_version = depths->runs.count = depths->ids.count = 0;
  weft_status status = WEFT_EXTEND(memory, depths->by_index, system->world->state.slots.count)
                           ? WEFT_OK
                           : WEFT_NO_MEMORY();
  for (uint32_t i = 0; status == WEFT_OK && i < plan->matched.count; i++) {
    status = add_runs(system, i, sorts);
  }
  while (depths->found.count > 0) {
    depths->by_index.items[depths->found.items[--depths->found.count]] = 0;
  }
  WEFT_TRY(status);
  size_t count = depths->runs.count;
  if (!WEFT_RESERVE(memory, depths->keys, 2 * count + 1) ||
      !WEFT_RESERVE(memory, depths->entries, count + 1) ||
      !WEFT_RESERVE(memory, depths->waves, count + 2) ||
      !WEFT_RESERVE(memory, plan->start_storage, count + 1)) {
    return WEFT_NO_MEMORY();
  }
  for (uint32_t i = 0; i < count; i++) {
    depths->keys.items[i] = (weft_keyed){depths->runs.items[i].depth, i};
  }
  depths->order = weft_sort_by_key(depths->keys.items, count);
  depths->plan_version = plan->version;
  depths->version = version_of(system);
  depths->is_sorted = sorts;
  return WEFT_OK;
}

weft_status weft_depths_sort(weft_system *system) {
  WEFT_ASSERT(weft_rows_may_move(system->world));
  weft_depths *depths = &system->scratch.plan.depths;
  depths->is_checked = false;
  WEFT_TRY(weft_plan_match(system));
  WEFT_TRY(depths->is_sorted && is_current(system) ? WEFT_OK : find_runs(system, true));
  /* Until its plan is made, only an exclusive system's hook and another's sorting can move rows. */
  depths->is_checked = !system->derived.exclusive;
  depths->sorts = system->world->derived.sorts;
  return WEFT_OK;
}

/* The chosen clusters are among the matched ones, in the same order. */
static bool mark_chosen(weft_system *system) {
  weft_plan *plan = &system->scratch.plan;
  if (!WEFT_RESERVE(&system->world->memory, plan->depths.is_chosen, plan->matched.count)) {
    return false;
  }
  for (size_t i = 0, chosen = 0; i < plan->matched.count; i++) {
    bool is_chosen = chosen < system->scratch.unit_count &&
                     plan->entries[chosen].cluster == plan->matched.items[i].cluster;
    plan->depths.is_chosen.items[i] = is_chosen;
    chosen += is_chosen;
  }
  return true;
}

weft_status weft_depths_plan(weft_system *system) {
  weft_system_scratch *scratch = &system->scratch;
  weft_plan *plan = &scratch->plan;
  weft_depths *depths = &plan->depths;
  bool is_checked = depths->is_checked && depths->sorts == system->world->derived.sorts;
  depths->is_checked = false;
  WEFT_TRY(is_checked || is_current(system) ? WEFT_OK : find_runs(system, false));
  WEFT_TRY(mark_chosen(system) ? WEFT_OK : WEFT_NO_MEMORY());
  uint32_t count = 0;
  uint32_t units = 0;
  uint32_t waves = 1;
  const weft_run *last = NULL;
  depths->waves.items[0] = 0;
  for (size_t i = 0; i < depths->runs.count; i++) {
    const weft_run *run = &depths->runs.items[depths->order[i].number];
    if (!depths->is_chosen.items[run->matched]) {
      continue;
    }
    if (last && last->depth != run->depth && system->derived.parallel) {
      depths->waves.items[waves++] = units;
    }
    if (!last || last->depth != run->depth || last->matched != run->matched) {
      plan->start_storage.items[units++] = count;
    }
    const weft_entry *whole = &plan->matched.items[run->matched];
    depths->entries.items[count++] =
        (weft_entry){whole->cluster, whole->column_indices, units - 1, run->first, run->count};
    last = run;
  }
  plan->start_storage.items[units] = count;
  depths->waves.items[waves] = units;
  plan->entries = depths->entries.items;
  plan->starts = plan->start_storage.items;
  scratch->unit_count = units;
  scratch->wave_count = waves;
  scratch->wave_starts = depths->waves.items;
  return WEFT_OK;
}
