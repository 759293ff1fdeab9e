/* Placing the lifted rows, and running the passes. */
#include "space/rebin.h"

#include "space/circle.h"
#include "space/sweep.h"

enum {
  ENOUGH_GROUPS = 128,
  LARGEST_GROUP = 64,
  WORTH_SHARING = 16384,
  WORTH_PLACING_TOGETHER = 512,
  ARRIVALS_IN_FLIGHT = 32
};

static weft_mover *mover_at(const weft_world *world, const weft_group *work, size_t offset) {
  return (weft_mover *)(world->scratch.rebin->lists[work->thread].bytes.items + offset);
}

WEFT_INLINE void copy_in(weft_cluster *cluster, uint32_t row, const weft_mover *lifted) {
  const char *data = (const char *)(lifted + 1);
  for (uint32_t i = 0; i < lifted->archetype->column_count; i++) {
    size_t size = lifted->archetype->columns[i].size;
    weft_copy_small((char *)cluster->columns[WEFT_COLUMN_DATA + i] + row * size, data, size);
    data += size;
  }
}

typedef struct arrival {
  weft_mover *lifted;
  weft_group *work;
  weft_cluster *target;
} arrival;

/* The first loop prefetches what the second reads, and the second what the caller writes. Going
 * over many arrivals in each lets their cache misses overlap. */
static void find_targets(const weft_world *world, arrival *arrivals, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    WEFT_PREFETCH(
        world->state.clusters.items[weft_cell_ring(&world->state.grid, arrivals[i].lifted->cell)]);
  }
  for (uint32_t i = 0; i < count; i++) {
    const weft_mover *lifted = arrivals[i].lifted;
    arrivals[i].target = weft_cluster_with_room(world, lifted->archetype, lifted->cell);
    if (arrivals[i].target) {
      weft_prefetch_row(arrivals[i].target, arrivals[i].target->count);
    }
  }
}

/* It leaves a cluster's last row to pass 3, since a cluster that fills up must move in its ring. */
static void place_arrivals(weft_world *world, arrival *arrivals, uint32_t count) {
  find_targets(world, arrivals, count);
  for (uint32_t i = 0; i < count; i++) {
    weft_mover *lifted = arrivals[i].lifted;
    weft_cluster *cluster = arrivals[i].target;
    if (cluster && cluster->count < cluster->capacity &&
        cluster->count + 1 < lifted->archetype->most_rows) {
      copy_in(cluster, weft_row_push(world, cluster, lifted->entity), lifted);
    } else {
      lifted->unplaced = true;
      atomic_store_explicit(&arrivals[i].work->unfinished, true, memory_order_relaxed);
    }
  }
}

static void place_share(weft_world *world, uint32_t thread, uint32_t placer) {
  (void)thread;
  struct weft_rebin *rebin = world->scratch.rebin;
  arrival arrivals[ARRIVALS_IN_FLIGHT];
  uint32_t count = 0;
  uint32_t first_cell = rebin->first_cells[placer];
  uint32_t cells = rebin->first_cells[placer + 1] - first_cell;
  for (size_t g = 0; g < rebin->groups.count; g++) {
    weft_group *work = &rebin->groups.items[g];
    if (work->highest_cell < first_cell || work->lowest_cell >= first_cell + cells) {
      continue;
    }
    for (size_t offset = work->begin; offset < work->end;) {
      weft_mover *lifted = mover_at(world, work, offset);
      offset += lifted->size;
      arrivals[count] = (arrival){lifted, work, NULL};
      WEFT_PREFETCH(&world->state.slots.items[weft_entity_index(lifted->entity)]);
      count += lifted->entity && lifted->cell - first_cell < cells;
      if (count == ARRIVALS_IN_FLIGHT) {
        place_arrivals(world, arrivals, count);
        count = 0;
      }
    }
  }
  place_arrivals(world, arrivals, count);
}

/* Every lifted row left a hole in its archetype, and no cluster has been trimmed yet. So without
 * memory there is still a row for it, in the wrong cell. */
static weft_cluster *find_any_hole(weft_world *world, const weft_archetype *archetype) {
  weft_cluster **cluster = archetype->clusters.items;
  WEFT_ASSERT(archetype->clusters.count > 0);
  while ((*cluster)->count == (*cluster)->capacity) {
    cluster++;
  }
  weft_note_moved(world, *cluster);
  world->scratch.rebin->lists[0].failed = true;
  return *cluster;
}

typedef enum finish_pass { REORDER, PLACE, TRIM } finish_pass;

static void finish_mover(weft_world *world, const weft_mover *item, finish_pass now) {
  if (item->entity) {
    if (now == PLACE && item->unplaced) {
      weft_cluster *cluster = weft_cluster_for_row(world, item->archetype, item->cell);
      cluster = cluster ? cluster : find_any_hole(world, item->archetype);
      copy_in(cluster, weft_row_add(world, cluster, item->entity), item);
    }
    return;
  }
  weft_cluster *noted = world->state.clusters.items[item->cell];
  if (now == REORDER && item->was_full) {
    weft_cluster_reorder(world, noted);
  } else if (now == TRIM && noted && weft_cluster_is_sparse(noted)) {
    weft_cluster_trim(world, noted);
  }
}

static void finish(weft_world *world, finish_pass now) {
  for (size_t g = 0; g < world->scratch.rebin->groups.count; g++) {
    weft_group *work = &world->scratch.rebin->groups.items[g];
    if (!atomic_load_explicit(&work->unfinished, memory_order_relaxed)) {
      continue;
    }
    for (size_t offset = work->begin; offset < work->end;) {
      const weft_mover *item = mover_at(world, work, offset);
      offset += item->size;
      finish_mover(world, item, now);
    }
  }
}

static bool reserve_lists(weft_world *world, uint32_t threads) {
  if (world->scratch.rebin && world->scratch.rebin->list_count >= threads) {
    return true;
  }
  weft_rebin_destroy(world);
  size_t size = sizeof(struct weft_rebin) + threads * sizeof(weft_mover_list);
  world->scratch.rebin = weft_allocate_aligned(&world->memory, size, WEFT_CACHE_LINE);
  if (world->scratch.rebin) {
    memset(world->scratch.rebin, 0, size);
    world->scratch.rebin->list_count = threads;
  }
  return world->scratch.rebin != NULL;
}

/* Also estimates the rows to scan, from one cluster of each group. */
static bool find_groups(weft_world *world, size_t *rows) {
  struct weft_rebin *rebin = world->scratch.rebin;
  /* Enough groups to balance a few large clusters, and no more than many small ones need. */
  size_t size = WEFT_MIN_OF(world->state.clusters.count / ENOUGH_GROUPS + 1, (size_t)LARGEST_GROUP);
  rebin->groups.count = 0;
  if (!WEFT_RESERVE(&world->memory, rebin->groups,
                    world->state.clusters.count / LARGEST_GROUP + ENOUGH_GROUPS + 1)) {
    return false;
  }
  for (size_t first = 0; first < world->state.clusters.count; first += size) {
    size_t count = WEFT_MIN_OF(size, world->state.clusters.count - first);
    const uint8_t *moved = memchr(world->state.moved.items + first, 1, count);
    if (moved) {
      rebin->groups.items[rebin->groups.count++] =
          (weft_group){.first_cluster = (uint32_t)first,
                       .stop_cluster = (uint32_t)(first + count),
                       .lowest_cell = UINT32_MAX};
      if (*rows < WORTH_SHARING) {
        *rows +=
            count * (world->state.clusters.items[moved - world->state.moved.items]->count + 16U);
      }
    }
  }
  return true;
}

static uint32_t band_shift_for(const weft_grid_desc *grid) {
  uint32_t shift = 0;
  while ((grid->columns * grid->rows - 1) >> shift >= WEFT_BANDS) {
    shift++;
  }
  return shift;
}

/* Gives each placer about as many of the movers, since crowds are seldom spread evenly. */
static void divide_cells(const weft_world *world, uint32_t placers, size_t movers) {
  struct weft_rebin *rebin = world->scratch.rebin;
  uint32_t columns = world->state.grid.desc.columns;
  uint32_t band = 0;
  size_t given = 0;
  for (uint32_t placer = 0; placer < placers; placer++) {
    for (; given < (uint64_t)movers * placer / placers; band++) {
      for (uint32_t i = 0; i < rebin->list_count; i++) {
        given += rebin->lists[i].arrivals[band];
      }
    }
    uint32_t number = WEFT_MIN_OF(band << rebin->band_shift, columns * world->state.grid.desc.rows);
    rebin->first_cells[placer] = weft_cell(number % columns, number / columns);
  }
  rebin->first_cells[placers] = WEFT_NO_CELL;
}

static void run_alone(weft_world *world, uint32_t count, weft_task_fn task) {
  for (uint32_t number = 0; number < count; number++) {
    task(world, 0, number);
  }
}

static bool has_move_hook(const weft_world *world, const weft_archetype *archetype) {
  bool found = false;
  for (uint32_t i = 0; archetype->managed && i < archetype->column_count; i++) {
    const weft_hooks *hooks =
        world->state.types.items[archetype->columns[i].type].form.layout->hooks;
    found |= hooks && hooks->move;
  }
  return found;
}

/* The cluster is freed if its last row, which is row 0, leaves. */
static bool move_directly(weft_world *world, weft_cluster *cluster) {
  for (uint32_t row = cluster->count; row-- > 0;) {
    size_t size;
    const char *positions = weft_cluster_positions(world, cluster, &size);
    uint32_t cell = weft_cell_of_value(&world->state.grid, positions + row * size);
    weft_cluster *to =
        cell == cluster->cell ? cluster : weft_cluster_for_row(world, cluster->archetype, cell);
    if (!to) {
      weft_note_moved(world, cluster);
      return false;
    }
    if (to != cluster) {
      weft_row_move(world, cluster, row, to);
    }
  }
  return true;
}

/* A mover is only bytes. So the owner takes rows with a move hook straight to their new clusters.
 */
static bool rebin_rows_with_hooks(weft_world *world) {
  for (size_t index = 1; world->heap.has_move_hooks && index < world->state.clusters.count;
       index++) {
    weft_cluster *cluster = world->state.clusters.items[index];
    if (world->state.moved.items[index] && has_move_hook(world, cluster->archetype)) {
      world->state.moved.items[index] = 0;
      if (!move_directly(world, cluster)) {
        return false;
      }
    }
  }
  return true;
}

weft_status weft_rebin(weft_world *world, const weft_helpers *helpers) {
  WEFT_ASSERT(weft_rows_may_move(world));
  static const weft_helpers alone = {run_alone, 1, false};
  helpers = helpers ? helpers : &alone;
  size_t rows = 0;
  weft_drift_reset(world);
  if (!rebin_rows_with_hooks(world) || !reserve_lists(world, helpers->threads) ||
      !find_groups(world, &rows)) {
    return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory while moving entities between cells");
  }
  struct weft_rebin *rebin = world->scratch.rebin;
  helpers = rows >= WORTH_SHARING || helpers->always ? helpers : &alone;
  rebin->band_shift = band_shift_for(&world->state.grid.desc);
  helpers->run(world, (uint32_t)rebin->groups.count, weft_rebin_scan);

  size_t movers = 0;
  for (uint32_t i = 0; i < rebin->list_count; i++) {
    movers += rebin->lists[i].count;
  }
  if (movers > 0) {
    bool together = helpers->always || movers >= WORTH_PLACING_TOGETHER;
    uint32_t placers = together ? WEFT_MIN_OF(helpers->threads, (uint32_t)WEFT_MOST_PLACERS) : 1;
    divide_cells(world, placers, movers);
    helpers->run(world, placers, place_share);
    finish(world, REORDER);
    finish(world, PLACE);
    finish(world, TRIM);
  }

  bool failed = false;
  for (uint32_t i = 0; i < rebin->list_count; i++) {
    weft_mover_list *list = &rebin->lists[i];
    failed |= list->failed;
    if (list->count > 0) {
      memset(list->arrivals, 0, sizeof list->arrivals);
    }
    list->bytes.count = list->count = 0;
    list->failed = false;
  }
  atomic_store_explicit(&world->state.any_moved, failed, memory_order_relaxed);
  return failed ? WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory while moving entities between cells")
                : WEFT_OK;
}

void weft_rebin_destroy(weft_world *world) {
  struct weft_rebin *rebin = world->scratch.rebin;
  if (rebin) {
    for (uint32_t i = 0; i < rebin->list_count; i++) {
      WEFT_RELEASE_ARRAY(&world->memory, rebin->lists[i].bytes);
    }
    WEFT_RELEASE_ARRAY(&world->memory, rebin->groups);
    weft_release_aligned(&world->memory, rebin);
    world->scratch.rebin = NULL;
  }
}
