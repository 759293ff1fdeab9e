/* Finding the rows that left their cell, and lifting them out. */
#include "storage/rebin.h"

#include <math.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CLUSTERS_AHEAD = 3, LEAVERS_IN_FLIGHT = 48 };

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

static bool lift(weft_world *world, weft_mover_list *list, weft_cluster *cluster, uint32_t row,
                 uint32_t cell) {
  weft_archetype *archetype = cluster->archetype;
  size_t size = sizeof(weft_mover);
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    size += archetype->columns[i].size;
  }
  size = weft_align_up(size, _Alignof(weft_mover));
  /* With room for a note, so that writing that cannot fail. */
  if (!WEFT_RESERVE_MORE(&world->memory, list->bytes, size + sizeof(weft_mover))) {
    list->failed = true;
    return false;
  }
  weft_mover *lifted = (weft_mover *)(list->bytes.items + list->bytes.count);
  *lifted = (weft_mover){
      weft_cluster_entities(cluster)[row], archetype, cell, (uint32_t)size, false, false};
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

typedef struct leaver {
  weft_cluster *cluster;
  uint32_t row, cell;
} leaver;

/* Rows that were found to have left. They are lifted a little later, when their other columns have
 * arrived from memory. */
typedef struct scan {
  weft_world *world;
  weft_mover_list *list;
  weft_group *work;
  uint32_t count;
  leaver leavers[LEAVERS_IN_FLIGHT];
} scan;

static void note_cluster(const scan *s, const weft_cluster *cluster, bool was_full) {
  weft_bytes *bytes = &s->list->bytes;
  *(weft_mover *)(bytes->items + bytes->count) =
      (weft_mover){.cell = cluster->index, .size = sizeof(weft_mover), .was_full = was_full};
  bytes->count += sizeof(weft_mover);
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
    weft_prefetch_row(found.cluster, found.cluster->count - 1U);
  }
  weft_prefetch_row(found.cluster, found.row);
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

void weft_rebin_scan(weft_world *world, uint32_t thread, uint32_t number) {
  scan s;
  s.world = world;
  s.list = &world->rebin->lists[thread];
  s.work = &world->rebin->groups.items[number];
  s.count = 0;
  size_t stop = s.work->stop_cluster;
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
