/* Which clusters a query system visits, in which units and colours.
 *
 * Invariants:
 * - A plan points to clusters and into its query's matches, so it is made anew whenever a
 *   cluster has come or gone, or the matches have grown.
 * - Its order follows from the storage alone. Unit numbers decide the order of effects and the
 *   random streams, so they must be the same at any thread count.
 * - With a checkerboard, no two units of one colour can reach a cell that either writes. */
#include "dispatch/depths.h"
#include "dispatch/execute.h"
#include "dispatch/regroup.h"

/* A sort key has the colour in its high bits, and below them 1 more than the cell's number. A
 * cluster without a cell has the key 0, which puts it in the first colour. */
enum { COLOR_SHIFT = 27 };

static uint32_t color_of(weft_checkerboard checkerboard, uint32_t x, uint32_t y) {
  switch (checkerboard) {
  case WEFT_CHECKERBOARD_NONE:
    return 0;
  case WEFT_CHECKERBOARD_READ_4:
    return (x + y) % 2;
  case WEFT_CHECKERBOARD_READ_8:
    return x % 2 + 2 * (y % 2);
  case WEFT_CHECKERBOARD_WRITE_4:
    return (x + 2 * y) % 5;
  default:
    return x % 3 + 3 * (y % 3);
  }
}

static uint32_t key_of(const weft_system *system, uint32_t cell) {
  if (cell == WEFT_NO_CELL) {
    return 0;
  }
  uint32_t color = color_of(system->desc.checkerboard, weft_cell_x(cell), weft_cell_y(cell));
  return color << COLOR_SHIFT | (weft_cell_number(&system->world->state.grid, cell) + 1);
}

/* By colour, then by cell. Consecutive cells share most of their neighbours, which so stay in the
 * cache. */
static void sort_by_cell(weft_system *system) {
  weft_plan *plan = &system->scratch.plan;
  size_t count = plan->matched.count;
  for (uint32_t i = 0; i < count; i++) {
    plan->keys.items[i] = (weft_keyed){key_of(system, plan->matched.items[i].cluster->cell), i};
  }
  const weft_keyed *sorted = weft_sort_by_key(plan->keys.items, count);
  for (size_t i = 0; i < count; i++) {
    plan->chosen.items[i] = plan->matched.items[sorted[i].number];
    plan->chosen.items[i].unit = system->desc.checkerboard ? sorted[i].key : (uint32_t)i;
  }
  weft_entries entries = plan->chosen;
  plan->chosen = plan->matched;
  plan->matched = entries;
  plan->matched.count = count;
}

static weft_status match(weft_system *system) {
  weft_memory *memory = &system->world->memory;
  weft_query *query = &system->derived.query;
  weft_plan *plan = &system->scratch.plan;
  WEFT_TRY(weft_query_refresh(system->world, query));
  size_t room = WEFT_MOST_COLORS + 1;
  for (size_t m = 0; m < query->matches.count; m++) {
    room += query->matches.items[m]->clusters.count;
  }
  bool colored = system->desc.checkerboard != WEFT_CHECKERBOARD_NONE;
  bool sorted = colored || system->desc.neighbors;
  if (!WEFT_RESERVE(memory, plan->matched, room) ||
      ((sorted || system->derived.filtered) && !WEFT_RESERVE(memory, plan->chosen, room)) ||
      (colored && !WEFT_RESERVE(memory, plan->start_storage, room)) ||
      (sorted && !WEFT_RESERVE(memory, plan->keys, 2 * room))) {
    return WEFT_NO_MEMORY();
  }
  uint32_t count = 0;
  for (size_t m = 0; m < query->matches.count; m++) {
    const weft_archetype *archetype = query->matches.items[m];
    const uint16_t *column_indices = query->column_indices.items + m * query->stride;
    for (size_t c = 0; c < archetype->clusters.count; c++, count++) {
      plan->matched.items[count] =
          (weft_entry){archetype->clusters.items[c], column_indices, .unit = count};
    }
  }
  plan->matched.count = count;
  if (sorted) {
    sort_by_cell(system);
  }
  return WEFT_OK;
}

static bool is_its_turn(const weft_system *system, const weft_cluster *cluster) {
  uint32_t cell = cluster->cell;
  /* Consecutive in x, and shifted from row to row, so that any region spreads over the turns. */
  uint32_t spread =
      cell == WEFT_NO_CELL ? cluster->index : weft_cell_x(cell) + 7919 * weft_cell_y(cell);
  return spread % system->desc.cell_amortize == system->scratch.turn;
}

static bool passes(weft_system *system, const weft_cluster *cluster) {
  const weft_system_desc *desc = &system->desc;
  if ((system->derived.sleeps && weft_is_asleep(system->schedule, cluster)) ||
      (desc->tiers &&
       !(desc->tiers >> weft_cell_tier(&system->world->state.grid, cluster->cell) & 1)) ||
      (desc->cell_amortize && !is_its_turn(system, cluster))) {
    return false;
  }
  if (desc->changed.count == 0) {
    return true;
  }
  uint64_t *visit = &system->state.visits.items[cluster->index];
  if (weft_changed_since(system->world, cluster, desc->changed, system->state.id, *visit)) {
    return true;
  }
  *visit =
      system->derived.rights.author.stamp; /* this was its turn, so dormancy may let it sleep */
  return false;
}

static void choose(weft_system *system) {
  weft_plan *plan = &system->scratch.plan;
  uint32_t count = 0;
  for (size_t i = 0; i < plan->matched.count; i++) {
    if (passes(system, plan->matched.items[i].cluster)) {
      plan->chosen.items[count] = plan->matched.items[i];
      plan->chosen.items[count].unit = count;
      count++;
    }
  }
  plan->chosen.count = system->scratch.unit_count = count;
}

/* A cell's clusters share a unit. A colour with none gets a unit with an empty batch. */
static void choose_by_color(weft_system *system) {
  static const uint16_t no_columns[WEFT_MAX_TERMS] = {0};
  weft_plan *plan = &system->scratch.plan;
  uint32_t *starts = plan->start_storage.items;
  const weft_entry *entry = plan->matched.items;
  const weft_entry *end = entry + plan->matched.count;
  uint32_t count = 0;
  uint32_t units = 0;
  for (uint32_t color = 0; color < system->scratch.wave_count; color++) {
    system->scratch.wave_starts[color] = units;
    for (uint32_t key = 0; entry < end && entry->unit >> COLOR_SHIFT == color; entry++) {
      if (system->derived.filtered && !passes(system, entry->cluster)) {
        continue;
      }
      if (entry->unit != key || key == 0) {
        key = entry->unit;
        starts[units++] = count;
      }
      plan->chosen.items[count++] =
          (weft_entry){entry->cluster, entry->column_indices, .unit = units - 1};
    }
    if (units == system->scratch.wave_starts[color]) {
      starts[units] = count;
      plan->chosen.items[count++] =
          (weft_entry){system->world->runtime->no_cluster, no_columns, .unit = units++};
    }
  }
  starts[units] = count;
  plan->chosen.count = count;
  system->scratch.unit_count = units;
}

static bool keeps_visits(const weft_system *system) {
  return system->desc.changed.count > 0 || (system->derived.sleeps && system->desc.cell_amortize);
}

weft_status weft_plan_match(weft_system *system) {
  uint64_t version = system->world->derived.cluster_version + 1;
  WEFT_TRY(system->scratch.plan.version == version ? WEFT_OK : match(system));
  system->scratch.plan.version = version;
  return WEFT_OK;
}

weft_status weft_plan_make(weft_system *system) {
  weft_world *world = system->world;
  weft_plan *plan = &system->scratch.plan;
  bool current = plan->version == world->derived.cluster_version + 1;
  if (current && !system->derived.filtered && !system->desc.parent_first &&
      !system->desc.batch_size) {
    return WEFT_OK;
  }
  if (keeps_visits(system) &&
      !WEFT_EXTEND(&world->memory, system->state.visits, world->state.clusters.count)) {
    return WEFT_NO_MEMORY();
  }
  WEFT_TRY(weft_plan_match(system));
  uint32_t colors = (uint32_t)system->desc.checkerboard;
  system->scratch.turn =
      (uint32_t)(system->state.executions % WEFT_MAX_OF(system->desc.cell_amortize, 1U));
  system->scratch.wave_count = colors ? colors : 1;
  system->scratch.unit_count = (uint32_t)plan->matched.count;
  if (colors) {
    choose_by_color(system);
  } else if (system->derived.filtered) {
    choose(system);
  }
  plan->entries = colors || system->derived.filtered ? plan->chosen.items : plan->matched.items;
  plan->starts = colors ? plan->start_storage.items : NULL;
  if (system->desc.parent_first) {
    return weft_depths_plan(system);
  }
  system->scratch.wave_starts[system->scratch.wave_count] = system->scratch.unit_count;
  return system->desc.batch_size ? weft_plan_cut(system) : WEFT_OK;
}

bool weft_plan_is_large(const weft_system *system) {
  enum { SAMPLES = 8, CACHE_BYTES = 1 << 20 };
  const weft_entries *matched = &system->scratch.plan.matched;
  size_t bytes = 0;
  for (size_t i = 0; matched->count > 0 && i < SAMPLES; i++) {
    const weft_cluster *cluster = matched->items[i * matched->count / SAMPLES].cluster;
    bytes += cluster->count * cluster->archetype->row_size +
             (size_t)(1 + system->derived.query.term_count) * WEFT_CACHE_LINE;
  }
  return (uint64_t)bytes * matched->count > (uint64_t)SAMPLES * CACHE_BYTES;
}

void weft_plan_finish(weft_system *system) {
  for (size_t i = 0; keeps_visits(system) && i < system->scratch.plan.chosen.count; i++) {
    system->state.visits.items[system->scratch.plan.chosen.items[i].cluster->index] =
        system->derived.rights.author.stamp;
  }
}
