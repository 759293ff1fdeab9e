/* Moving entities to the cells of their positions, in three passes:
 *
 * 1. Scan, in parallel by cluster: lift the rows that left their cell into the thread's list.
 * 2. Place, in parallel by target cell: append each row to a cluster that has a spare one.
 * 3. Finish, on the owner: the rows that need a new or larger cluster, and the rings.
 *
 * Passes 2 and 3 take the rows in the order of their old clusters, and one thread fills each cell,
 * so the result is the same however the work is shared. */
#include "storage/cluster.h"

#include <math.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
  GROUP_CLUSTERS = 64,
  CLUSTERS_AHEAD = 3,
  WORTH_SHARING = 16384,
  WORTH_PLACING_TOGETHER = 512,
  MOST_PLACERS = 8,
  LEAVERS_IN_FLIGHT = 48,
  ARRIVALS_IN_FLIGHT = 32
};

/* A lifted row, followed by its components. Without an entity, it is a note that the cluster with
 * the index `cell` needs care. */
typedef struct mover {
  weft_entity entity;
  weft_archetype *archetype;
  uint32_t cell;
  uint32_t size;
  bool was_full, unplaced;
} mover;

/* Clusters with consecutive indices, and where their movers are. */
typedef struct group {
  uint32_t first_cluster, thread;
  size_t begin, end;
  atomic_bool unfinished; /* relaxed: pass 3 reads it after the join */
} group;

typedef struct mover_list {
  _Alignas(WEFT_CACHE_LINE) weft_bytes bytes;
  size_t count;
  bool failed;
} mover_list;

struct weft_rebin {
  WEFT_ARRAY(group) groups;
  uint32_t list_count, placers;
  mover_list lists[];
};

/* Floats strictly inside these bounds are surely in the cell; all others get the exact test. */
typedef struct bounds {
  float low[2], high[2];
} bounds;

static void bound_axis(const weft_grid_desc *grid, double origin, uint32_t index, uint32_t extent,
                       float *low, float *high) {
  double start = origin + index * grid->cell_size;
  double margin = (fabs(origin) + fabs(start) + grid->cell_size) * 0x1p-22 + 0x1p-140;
  *low = index == 0 && !grid->wrap ? -INFINITY : (float)(start + margin);
  *high = index == extent - 1 && !grid->wrap ? INFINITY : (float)(start + grid->cell_size - margin);
}

/* A bit for each of up to 64 rows that may have left the cell. */
static uint64_t find_suspects(const weft_grid *grid, const bounds *box, const char *rows,
                              size_t size, uint32_t count) {
  uint64_t inside = 0;
  uint32_t i = 0;
#ifdef __SSE2__
  if (size == 2 * sizeof(float) && grid->x.offset == 0) {
    __m128 low = _mm_setr_ps(box->low[0], box->low[1], box->low[0], box->low[1]);
    __m128 high = _mm_setr_ps(box->high[0], box->high[1], box->high[0], box->high[1]);
    /* Columns are padded to whole cache lines, so reading past the last row is safe. */
    for (; i < count; i += 8) {
      __m128i tests[4];
      for (size_t pair = 0; pair < 4; pair++) {
        __m128 xy = _mm_load_ps((const float *)(rows + i * size) + pair * 4);
        tests[pair] = _mm_castps_si128(_mm_and_ps(_mm_cmpgt_ps(xy, low), _mm_cmplt_ps(xy, high)));
      }
      __m128i both = _mm_cmpeq_epi16(
          _mm_packs_epi16(_mm_packs_epi32(tests[0], tests[1]), _mm_packs_epi32(tests[2], tests[3])),
          _mm_set1_epi16(-1));
      inside |= (uint64_t)_mm_movemask_epi8(_mm_packs_epi16(both, _mm_setzero_si128())) << i;
    }
  }
#endif
  for (; i < count; i++) {
    float x = *(const float *)(rows + i * size + grid->x.offset);
    float y = *(const float *)(rows + i * size + grid->y.offset);
    inside |=
        (uint64_t)((x > box->low[0]) & (x < box->high[0]) & (y > box->low[1]) & (y < box->high[1]))
        << i;
  }
  return ~inside;
}

static uint32_t highest_bit(uint64_t bits) {
#ifdef __GNUC__
  return 63U - (uint32_t)__builtin_clzll(bits);
#else
  uint32_t bit = 63;
  while (!(bits >> bit)) {
    bit--;
  }
  return bit;
#endif
}

static bool lift(weft_world *world, mover_list *list, weft_cluster *cluster, uint32_t row,
                 uint32_t cell) {
  weft_archetype *archetype = cluster->archetype;
  size_t size = sizeof(mover);
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    size += archetype->columns[i].size;
  }
  size = weft_align_up(size, _Alignof(mover));
  /* With room for a note, so that writing that cannot fail. */
  if (!WEFT_RESERVE_MORE(&world->memory, list->bytes, size + sizeof(mover))) {
    list->failed = true;
    return false;
  }
  mover *lifted = (mover *)(list->bytes.items + list->bytes.count);
  *lifted =
      (mover){weft_cluster_entities(cluster)[row], archetype, cell, (uint32_t)size, false, false};
  char *data = (char *)(lifted + 1);
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    size_t column_size = archetype->columns[i].size;
    weft_copy_small(data, (char *)cluster->columns[WEFT_SLOT_DATA + i] + row * column_size,
                    column_size);
    data += column_size;
  }
  list->bytes.count += size;
  list->count++;
  weft_row_pop(world, cluster, row);
  return true;
}

static void prefetch_row(const weft_cluster *cluster, uint32_t row) {
  const weft_archetype *archetype = cluster->archetype;
  WEFT_PREFETCH(weft_cluster_entities(cluster) + row);
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    WEFT_PREFETCH((char *)cluster->columns[WEFT_SLOT_DATA + i] +
                  (size_t)row * archetype->columns[i].size);
  }
}

typedef struct leaver {
  weft_cluster *cluster;
  uint32_t row, cell;
} leaver;

/* Rows that were found to have left. They are lifted a little later, when their other columns have
 * arrived from memory. */
typedef struct scan {
  weft_world *world;
  mover_list *list;
  group *work;
  uint32_t count;
  leaver leavers[LEAVERS_IN_FLIGHT];
} scan;

static void note_cluster(const scan *s, const weft_cluster *cluster, bool was_full) {
  weft_bytes *bytes = &s->list->bytes;
  *(mover *)(bytes->items + bytes->count) =
      (mover){.cell = cluster->index, .size = sizeof(mover), .was_full = was_full};
  bytes->count += sizeof(mover);
  atomic_store_explicit(&s->work->unfinished, true, memory_order_relaxed);
}

static void lift_leavers(scan *s) {
  for (uint32_t i = 0; i < s->count; i++) {
    const weft_cluster *cluster = s->leavers[i].cluster;
    weft_entity last = weft_cluster_entities(cluster)[cluster->count - 1];
    WEFT_PREFETCH(&s->world->records.items[weft_entity_index(last)]);
  }
  for (uint32_t i = 0; i < s->count; i++) {
    weft_cluster *cluster = s->leavers[i].cluster;
    bool was_full = weft_cluster_is_full(cluster);
    bool was_sparse = weft_cluster_is_sparse(cluster);
    if (!lift(s->world, s->list, cluster, s->leavers[i].row, s->leavers[i].cell)) {
      s->world->moved.items[cluster->index] = 1;
    } else if (was_full || cluster->count == 0 ||
               (!was_sparse && weft_cluster_is_sparse(cluster))) {
      note_cluster(s, cluster, was_full);
    }
  }
  s->count = 0;
}

static void add_leaver(scan *s, leaver found) {
  if (s->count == 0 || s->leavers[s->count - 1].cluster != found.cluster) {
    prefetch_row(found.cluster, found.cluster->count - 1U);
  }
  prefetch_row(found.cluster, found.row);
  s->leavers[s->count++] = found;
  if (s->count == LEAVERS_IN_FLIGHT) {
    lift_leavers(s);
  }
}

/* Goes from the last row down, so that a row that fills a hole has been checked. */
static void scan_cluster(scan *s, weft_cluster *cluster) {
  const weft_grid *grid = &s->world->grid;
  size_t size = s->world->types.items[grid->desc.position].size;
  const char *rows = cluster->columns[weft_slot_of(cluster->archetype, grid->desc.position)];
  bool has_bounds =
      cluster->cell != WEFT_NO_CELL && grid->x.scalar == WEFT_FLOAT && grid->y.scalar == WEFT_FLOAT;
  bounds box;
  bound_axis(&grid->desc, grid->desc.origin_x, weft_cell_x(cluster->cell), grid->desc.columns,
             &box.low[0], &box.high[0]);
  bound_axis(&grid->desc, grid->desc.origin_y, weft_cell_y(cluster->cell), grid->desc.rows,
             &box.low[1], &box.high[1]);
  /* Memory is read forwards, which is faster. */
  uint64_t suspects[(WEFT_CLUSTER_ROWS + 63) / 64];
  uint32_t words = 0;
  for (uint32_t first = 0; first < cluster->count; first += 64, words++) {
    uint32_t count = WEFT_MIN_OF(cluster->count - first, 64U);
    suspects[words] = UINT64_MAX >> (64 - count);
    if (has_bounds) {
      suspects[words] &= find_suspects(grid, &box, rows + first * size, size, count);
    }
  }
  while (words-- > 0) {
    for (uint64_t bits = suspects[words]; bits;) {
      uint32_t bit = highest_bit(bits);
      uint32_t row = words * 64 + bit;
      uint32_t cell = weft_cell_of_value(grid, rows + row * size);
      bits ^= UINT64_C(1) << bit;
      if (cell != cluster->cell) {
        add_leaver(s, (leaver){cluster, row, cell});
      }
    }
  }
}

static void prefetch_positions(const weft_world *world, const weft_cluster *cluster) {
  weft_type position = world->grid.desc.position;
  size_t size = (size_t)cluster->count * world->types.items[position].size;
  weft_prefetch_bytes(cluster->columns[weft_slot_of(cluster->archetype, position)],
                      WEFT_MIN_OF(size, (size_t)1024));
}

static void scan_group(weft_world *world, uint32_t thread, uint32_t number) {
  scan s;
  s.world = world;
  s.list = &world->rebin->lists[thread];
  s.work = &world->rebin->groups.items[number];
  s.count = 0;
  size_t stop = WEFT_MIN_OF((size_t)s.work->first_cluster + GROUP_CLUSTERS, world->clusters.count);
  s.work->thread = thread;
  s.work->begin = s.list->bytes.count;
  for (size_t index = s.work->first_cluster; index < stop; index++) {
    if (index + CLUSTERS_AHEAD < stop && world->moved.items[index + CLUSTERS_AHEAD]) {
      prefetch_positions(world, world->clusters.items[index + CLUSTERS_AHEAD]);
    }
    if (world->moved.items[index]) {
      world->moved.items[index] = 0;
      scan_cluster(&s, world->clusters.items[index]);
    }
  }
  lift_leavers(&s);
  s.work->end = s.list->bytes.count;
}

static mover *mover_at(const weft_world *world, const group *work, size_t offset) {
  return (mover *)(world->rebin->lists[work->thread].bytes.items + offset);
}

static void copy_in(weft_cluster *cluster, uint32_t row, const mover *lifted) {
  const char *data = (const char *)(lifted + 1);
  for (uint32_t i = 0; i < lifted->archetype->column_count; i++) {
    size_t size = lifted->archetype->columns[i].size;
    weft_copy_small((char *)cluster->columns[WEFT_SLOT_DATA + i] + row * size, data, size);
    data += size;
  }
}

typedef struct arrival {
  mover *lifted;
  group *work;
} arrival;

/* It never fills a cluster, since that would reorder its ring. */
static void place_arrivals(weft_world *world, const arrival *arrivals, uint32_t count) {
  weft_cluster *targets[ARRIVALS_IN_FLIGHT];
  for (uint32_t i = 0; i < count; i++) {
    const mover *lifted = arrivals[i].lifted;
    targets[i] = weft_cluster_with_room(world, lifted->archetype, lifted->cell);
    WEFT_PREFETCH(&world->records.items[weft_entity_index(lifted->entity)]);
    if (targets[i]) {
      prefetch_row(targets[i], targets[i]->count);
    }
  }
  for (uint32_t i = 0; i < count; i++) {
    mover *lifted = arrivals[i].lifted;
    weft_cluster *cluster = targets[i];
    if (cluster && cluster->count < cluster->capacity &&
        cluster->count + 1 < lifted->archetype->most_rows) {
      copy_in(cluster, weft_row_push(world, cluster, lifted->entity), lifted);
    } else {
      lifted->unplaced = true;
      atomic_store_explicit(&arrivals[i].work->unfinished, true, memory_order_relaxed);
    }
  }
}

/* A placer has a band of the grid's rows. Where entities are spread evenly, that is also the
 * part that its thread scanned. */
static void place_share(weft_world *world, uint32_t thread, uint32_t placer) {
  (void)thread;
  struct weft_rebin *rebin = world->rebin;
  arrival arrivals[ARRIVALS_IN_FLIGHT];
  uint32_t count = 0;
  uint32_t first_cell = weft_cell(0, world->grid.desc.rows * placer / rebin->placers);
  uint32_t cells = weft_cell(0, world->grid.desc.rows * (placer + 1) / rebin->placers) - first_cell;
  for (size_t g = 0; g < rebin->groups.count; g++) {
    group *work = &rebin->groups.items[g];
    for (size_t offset = work->begin; offset < work->end;) {
      mover *lifted = mover_at(world, work, offset);
      offset += lifted->size;
      arrivals[count] = (arrival){lifted, work};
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
  while ((*cluster)->count == (*cluster)->capacity) {
    cluster++;
  }
  weft_note_moved(world, *cluster);
  world->rebin->lists[0].failed = true;
  return *cluster;
}

typedef enum chore { REORDER, PLACE, TRIM } chore;

static void do_chore(weft_world *world, const mover *item, chore now) {
  if (item->entity) {
    if (now == PLACE && item->unplaced) {
      weft_cluster *cluster = weft_cluster_for_row(world, item->archetype, item->cell);
      cluster = cluster ? cluster : find_any_hole(world, item->archetype);
      copy_in(cluster, weft_row_add(world, cluster, item->entity), item);
    }
    return;
  }
  weft_cluster *noted = world->clusters.items[item->cell];
  if (now == REORDER && item->was_full) {
    weft_cluster_reorder(world, noted);
  } else if (now == TRIM && noted && weft_cluster_is_sparse(noted)) {
    weft_cluster_trim(world, noted);
  }
}

static void finish(weft_world *world, chore now) {
  for (size_t g = 0; g < world->rebin->groups.count; g++) {
    group *work = &world->rebin->groups.items[g];
    if (!atomic_load_explicit(&work->unfinished, memory_order_relaxed)) {
      continue;
    }
    for (size_t offset = work->begin; offset < work->end;) {
      const mover *item = mover_at(world, work, offset);
      offset += item->size;
      do_chore(world, item, now);
    }
  }
}

static bool reserve_lists(weft_world *world, uint32_t threads) {
  if (world->rebin && world->rebin->list_count >= threads) {
    return true;
  }
  weft_rebin_destroy(world);
  size_t size = sizeof(struct weft_rebin) + threads * sizeof(mover_list);
  world->rebin = weft_allocate_aligned(&world->memory, size, WEFT_CACHE_LINE);
  if (world->rebin) {
    memset(world->rebin, 0, size);
    world->rebin->list_count = threads;
  }
  return world->rebin != NULL;
}

/* Also estimates the rows to scan, from one cluster of each group. */
static bool find_groups(weft_world *world, size_t *rows) {
  struct weft_rebin *rebin = world->rebin;
  rebin->groups.count = 0;
  if (!WEFT_RESERVE(&world->memory, rebin->groups, world->clusters.count / GROUP_CLUSTERS + 1)) {
    return false;
  }
  for (size_t first = 0; first < world->clusters.count; first += GROUP_CLUSTERS) {
    size_t count = WEFT_MIN_OF((size_t)GROUP_CLUSTERS, world->clusters.count - first);
    const uint8_t *moved = memchr(world->moved.items + first, 1, count);
    if (moved) {
      rebin->groups.items[rebin->groups.count++] = (group){.first_cluster = (uint32_t)first};
      if (*rows < WORTH_SHARING) {
        *rows += count * (world->clusters.items[moved - world->moved.items]->count + 16U);
      }
    }
  }
  return true;
}

static void run_alone(weft_world *world, uint32_t count, weft_task_fn task) {
  for (uint32_t number = 0; number < count; number++) {
    task(world, 0, number);
  }
}

weft_status weft_rebin(weft_world *world, const weft_helpers *helpers) {
  static const weft_helpers alone = {run_alone, 1, false};
  helpers = helpers ? helpers : &alone;
  size_t rows = 0;
  if (!reserve_lists(world, helpers->threads) || !find_groups(world, &rows)) {
    return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory while moving entities between cells");
  }
  struct weft_rebin *rebin = world->rebin;
  helpers = rows >= WORTH_SHARING || helpers->always ? helpers : &alone;
  helpers->run(world, (uint32_t)rebin->groups.count, scan_group);

  size_t movers = 0;
  for (uint32_t i = 0; i < rebin->list_count; i++) {
    movers += rebin->lists[i].count;
  }
  rebin->placers = WEFT_MIN_OF(helpers->threads, (uint32_t)MOST_PLACERS);
  if (!helpers->always && movers < WORTH_PLACING_TOGETHER) {
    rebin->placers = 1;
  }
  if (movers > 0) {
    helpers->run(world, rebin->placers, place_share);
    finish(world, REORDER);
    finish(world, PLACE);
    finish(world, TRIM);
  }

  bool failed = false;
  for (uint32_t i = 0; i < rebin->list_count; i++) {
    mover_list *list = &rebin->lists[i];
    failed |= list->failed;
    list->bytes.count = list->count = 0;
    list->failed = false;
  }
  atomic_store_explicit(&world->any_moved, failed, memory_order_relaxed);
  return failed ? WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory while moving entities between cells")
                : WEFT_OK;
}

void weft_rebin_destroy(weft_world *world) {
  struct weft_rebin *rebin = world->rebin;
  if (rebin) {
    for (uint32_t i = 0; i < rebin->list_count; i++) {
      WEFT_RELEASE_ARRAY(&world->memory, rebin->lists[i].bytes);
    }
    WEFT_RELEASE_ARRAY(&world->memory, rebin->groups);
    weft_release_aligned(&world->memory, rebin);
    world->rebin = NULL;
  }
}
