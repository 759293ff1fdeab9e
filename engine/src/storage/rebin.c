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

enum { GROUP_CLUSTERS = 32, WORTH_SHARING = 16384, MOST_PLACERS = 8 };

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

/* Goes from the last row down, so that a row that fills a hole has been checked. */
static bool scan_cluster(weft_world *world, mover_list *list, weft_cluster *cluster) {
  const weft_grid *grid = &world->grid;
  size_t size = world->types.items[grid->desc.position].size;
  const char *rows = cluster->columns[weft_slot_of(cluster->archetype, grid->desc.position)];
  bool has_bounds =
      cluster->cell != WEFT_NO_CELL && grid->x.scalar == WEFT_FLOAT && grid->y.scalar == WEFT_FLOAT;
  bounds box;
  bound_axis(&grid->desc, grid->desc.origin_x, weft_cell_x(cluster->cell), grid->desc.columns,
             &box.low[0], &box.high[0]);
  bound_axis(&grid->desc, grid->desc.origin_y, weft_cell_y(cluster->cell), grid->desc.rows,
             &box.low[1], &box.high[1]);
  for (uint32_t stop = cluster->count; stop > 0;) {
    uint32_t first = (stop - 1) / 64 * 64;
    uint64_t suspects = UINT64_MAX >> (64 - (stop - first));
    if (has_bounds) {
      suspects &= find_suspects(grid, &box, rows + first * size, size, stop - first);
    }
    while (suspects) {
      uint32_t bit = highest_bit(suspects);
      suspects ^= UINT64_C(1) << bit;
      uint32_t cell = weft_cell_of_value(grid, rows + (first + bit) * size);
      if (cell != cluster->cell && !lift(world, list, cluster, first + bit, cell)) {
        return false;
      }
    }
    stop = first;
  }
  return true;
}

static void scan_group(weft_world *world, uint32_t thread, uint32_t number) {
  group *work = &world->rebin->groups.items[number];
  mover_list *list = &world->rebin->lists[thread];
  size_t stop = WEFT_MIN_OF((size_t)work->first_cluster + GROUP_CLUSTERS, world->clusters.count);
  work->thread = thread;
  work->begin = list->bytes.count;
  for (size_t index = work->first_cluster; index < stop; index++) {
    if (!world->moved.items[index]) {
      continue;
    }
    weft_cluster *cluster = world->clusters.items[index];
    uint32_t before = cluster->count;
    bool was_full = weft_cluster_is_full(cluster);
    world->moved.items[index] = !scan_cluster(world, list, cluster);
    if (cluster->count < before && (was_full || weft_cluster_is_sparse(cluster))) {
      *(mover *)(list->bytes.items + list->bytes.count) =
          (mover){.cell = cluster->index, .size = sizeof(mover), .was_full = was_full};
      list->bytes.count += sizeof(mover);
      atomic_store_explicit(&work->unfinished, true, memory_order_relaxed);
    }
  }
  work->end = list->bytes.count;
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

/* It never fills a cluster, since that would reorder its ring. */
static void place_share(weft_world *world, uint32_t thread, uint32_t placer) {
  (void)thread;
  struct weft_rebin *rebin = world->rebin;
  for (size_t g = 0; g < rebin->groups.count; g++) {
    group *work = &rebin->groups.items[g];
    for (size_t offset = work->begin; offset < work->end;) {
      mover *lifted = mover_at(world, work, offset);
      offset += lifted->size;
      if (!lifted->entity || (weft_cell_y(lifted->cell) / 2 & (rebin->placers - 1)) != placer) {
        continue;
      }
      weft_cluster *cluster = weft_cluster_with_room(world, lifted->archetype, lifted->cell);
      if (cluster && cluster->count < cluster->capacity &&
          cluster->count + 1 < lifted->archetype->most_rows) {
        copy_in(cluster, weft_row_push(world, cluster, lifted->entity), lifted);
      } else {
        lifted->unplaced = true;
        atomic_store_explicit(&work->unfinished, true, memory_order_relaxed);
      }
    }
  }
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
  } else if (now == TRIM && weft_cluster_is_sparse(noted)) {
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
  rebin->placers = 1;
  while (rebin->placers * 2 <= WEFT_MIN_OF(helpers->threads, (uint32_t)MOST_PLACERS) &&
         (helpers->always || movers > rebin->placers * (size_t)512)) {
    rebin->placers *= 2;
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
