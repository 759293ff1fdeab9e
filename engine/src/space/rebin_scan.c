/* Pass 1 of a rebin: finding the rows that left their cell, and taking them out.
 *
 * A quick test against the cell's bounds leaves a few suspects, and the exact test finds the
 * leavers among them. Taking a row out touches cache lines that are far apart, so leavers wait
 * in a queue while those are prefetched.
 *
 * A leaver's hole is filled by the cluster's last row, its filler. Clusters are scanned from the
 * last row down, so a filler has already been found to stay, and no leaver moves while it is in
 * the queue. */
#include "space/cell_bounds.h"
#include "space/rebin.h"

enum {
  CLUSTERS_AHEAD = 3,
  ENOUGH_SUSPECTS = 24,
  TESTS_PER_CLUSTER = (WEFT_CLUSTER_ROWS + WEFT_ROWS_PER_TEST - 1) / WEFT_ROWS_PER_TEST,
  QUEUE_LENGTH = 64,
  ROWS_ARRIVED = 16, /* so many leavers later, a leaver's rows have come from memory */
  SLOT_ARRIVED = 32  /* and then the slot of the entity that fills its hole */
};

/* A bit for each row from `first` on that may have left. */
typedef struct suspects {
  weft_cluster *cluster;
  const char *positions;
  uint32_t first, bits;
} suspects;

typedef struct leaver {
  weft_cluster *cluster;
  uint16_t row, filler;
  uint32_t cell;
} leaver;

typedef struct scan {
  weft_world *world;
  weft_mover_list *list;
  weft_group *work;
  size_t position_size;
  uint32_t suspect_count;
  uint32_t queued, prefetched, lifted; /* they count leavers, each no more than the one before */
  suspects suspects[ENOUGH_SUSPECTS + TESTS_PER_CLUSTER];
  leaver queue[QUEUE_LENGTH];
} scan;

static uint32_t highest_bit(uint32_t bits) {
#ifdef __GNUC__
  return 31U - (uint32_t)__builtin_clz(bits);
#else
  uint32_t bit = 31;
  while (!(bits >> bit)) {
    bit--;
  }
  return bit;
#endif
}

static void note_cluster(const scan *s, const weft_cluster *cluster, bool was_full) {
  weft_bytes *bytes = &s->list->bytes;
  *(weft_mover *)(bytes->items + bytes->count) =
      (weft_mover){.cell = cluster->index, .size = sizeof(weft_mover), .was_full = was_full};
  bytes->count += sizeof(weft_mover);
  atomic_store_explicit(&s->work->unfinished, true, memory_order_relaxed);
}

WEFT_INLINE void lift(scan *s, leaver found) {
  weft_mover_list *list = s->list;
  weft_cluster *cluster = found.cluster;
  weft_archetype *archetype = cluster->archetype;
  size_t size = weft_align_up(sizeof(weft_mover) + archetype->row_size, _Alignof(weft_mover));
  /* With room for a note, so that writing that cannot fail. */
  if (!WEFT_RESERVE_MORE(&s->world->memory, list->bytes, size + sizeof(weft_mover))) {
    list->failed = true;
    s->world->state.moved.items[cluster->index] = 1;
    return;
  }
  bool was_full = weft_cluster_is_full(cluster);
  bool was_sparse = weft_cluster_is_sparse(cluster);
  weft_mover *lifted = (weft_mover *)(list->bytes.items + list->bytes.count);
  list->bytes.count += size;
  list->count++;
  list->arrivals[weft_cell_number(&s->world->state.grid, found.cell) >>
                 s->world->scratch.rebin->band_shift]++;
  s->work->lowest_cell = WEFT_MIN_OF(s->work->lowest_cell, found.cell);
  s->work->highest_cell = WEFT_MAX_OF(s->work->highest_cell, found.cell);

  *lifted = (weft_mover){.entity = weft_cluster_entities(cluster)[found.row],
                         .archetype = archetype,
                         .cell = found.cell,
                         .size = (uint32_t)size};
  char *data = (char *)(lifted + 1);
  for (uint32_t i = 0, count = archetype->column_count; i < count; i++) {
    size_t bytes = archetype->columns[i].size;
    weft_copy_small(data, (char *)cluster->columns[WEFT_COLUMN_DATA + i] + found.row * bytes,
                    bytes);
    data += bytes;
  }
  weft_row_pop(s->world, cluster, found.row);
  if (was_full || cluster->count == 0 || (!was_sparse && weft_cluster_is_sparse(cluster))) {
    note_cluster(s, cluster, was_full);
  }
}

WEFT_INLINE void prefetch_next_slot(scan *s) {
  const leaver *next = &s->queue[s->prefetched++ % QUEUE_LENGTH];
  weft_entity filler = weft_cluster_entities(next->cluster)[next->filler];
  WEFT_PREFETCH(&s->world->state.slots.items[weft_entity_index(filler)]);
}

/* Advances the queue until at most `for_rows` leavers have not had their filler's slot
 * prefetched, and at most `in_all` have not been taken out. */
static void work_off(scan *s, uint32_t for_rows, uint32_t in_all) {
  while (s->queued - s->prefetched > for_rows) {
    prefetch_next_slot(s);
  }
  while (s->queued - s->lifted > in_all) {
    lift(s, s->queue[s->lifted++ % QUEUE_LENGTH]);
  }
}

WEFT_INLINE void enqueue(scan *s, weft_cluster *cluster, uint32_t row, uint32_t cell) {
  WEFT_ASSERT(s->queued - s->lifted < QUEUE_LENGTH);
  const leaver *previous = &s->queue[(s->queued - 1) % QUEUE_LENGTH];
  uint32_t filler = (previous->cluster == cluster ? previous->filler : cluster->count) - 1U;
  s->queue[s->queued++ % QUEUE_LENGTH] = (leaver){cluster, (uint16_t)row, (uint16_t)filler, cell};
  weft_prefetch_row(cluster, row);
  weft_prefetch_row(cluster, filler);
  work_off(s, ROWS_ARRIVED, SLOT_ARRIVED);
}

static void try_suspects(scan *s) {
  const weft_grid *grid = &s->world->state.grid;
  /* One loop over all bits: a loop for each set would mostly end where it was not predicted to. */
  for (suspects *set = s->suspects, *end = set + s->suspect_count; set < end;
       set += set->bits == 0) {
    uint32_t bit = highest_bit(set->bits);
    uint32_t row = set->first + bit;
    uint32_t cell = weft_cell_of_value(grid, set->positions + row * s->position_size);
    set->bits ^= 1U << bit;
    if (cell != set->cluster->cell) {
      enqueue(s, set->cluster, row, cell);
    }
  }
  s->suspect_count = 0;
}

typedef enum test { NO_TEST, TEST_ROWS, TEST_PAIRS } test;

/* A bit for each of those rows that is not surely in the cluster's cell. */
WEFT_INLINE uint32_t find_doubtful_rows(const scan *s, const weft_cluster *cluster,
                                        const weft_bounds *box, const char *rows, uint32_t count,
                                        test how) {
  const weft_grid *grid = &s->world->state.grid;
  uint32_t bits = (1U << count) - 1;
#ifdef __SSE2__
  if (how == TEST_PAIRS) {
    bits &= ~weft_pairs_inside(box, rows, count);
    uint32_t but_one = bits & (bits - 1);
    /* Three of so few rows seldom leave at once, so they have more likely gone round the grid. */
    if (WEFT_UNLIKELY(but_one & (but_one - 1)) && grid->desc.wrap) {
      bits &= ~weft_pairs_inside_wrapped(&grid->desc, cluster->cell, rows, count);
    }
    return bits;
  }
#endif
  (void)cluster;
  return how == NO_TEST ? bits : bits & ~weft_rows_inside(grid, box, rows, s->position_size, count);
}

WEFT_INLINE void find_suspects(scan *s, weft_cluster *cluster, test how) {
  const weft_grid *grid = &s->world->state.grid;
  size_t size = how == TEST_PAIRS ? 2 * sizeof(float) : s->position_size;
  const char *rows = cluster->columns[weft_column_of(cluster->archetype, grid->desc.position)];
  weft_bounds box = weft_cell_bounds(&grid->desc, cluster->cell);
  suspects *next = s->suspects + s->suspect_count;
  uint32_t count = (cluster->count - 1U) % WEFT_ROWS_PER_TEST + 1;
  for (uint32_t first = cluster->count; first > 0; count = WEFT_ROWS_PER_TEST) {
    first -= count;
    uint32_t bits = find_doubtful_rows(s, cluster, &box, rows + first * size, count, how);
    *next = (suspects){cluster, rows, first, bits};
    next += bits != 0;
  }
  s->suspect_count = (uint32_t)(next - s->suspects);
}

static void scan_cluster(scan *s, weft_cluster *cluster) {
  const weft_grid *grid = &s->world->state.grid;
  if (cluster->cell == WEFT_NO_CELL || grid->x.scalar != WEFT_FLOAT ||
      grid->y.scalar != WEFT_FLOAT) {
    find_suspects(s, cluster, NO_TEST);
  } else if (s->position_size == 2 * sizeof(float) && grid->x.offset == 0) {
    find_suspects(s, cluster, TEST_PAIRS);
  } else {
    find_suspects(s, cluster, TEST_ROWS);
  }
  if (s->suspect_count >= ENOUGH_SUSPECTS) {
    try_suspects(s);
  }
}

static void prefetch_positions(const scan *s, const weft_cluster *cluster) {
  weft_type position = s->world->state.grid.desc.position;
  weft_prefetch_bytes(cluster->columns[weft_column_of(cluster->archetype, position)],
                      WEFT_MIN_OF(cluster->capacity * s->position_size, (size_t)1024));
}

void weft_rebin_scan(weft_world *world, uint32_t thread, uint32_t number) {
  scan s;
  s.world = world;
  s.list = &world->scratch.rebin->lists[thread];
  s.work = &world->scratch.rebin->groups.items[number];
  s.position_size = world->state.types.items[world->state.grid.desc.position].derived.size;
  s.suspect_count = s.queued = s.prefetched = s.lifted = 0;
  s.queue[QUEUE_LENGTH - 1] = (leaver){0};
  size_t stop = s.work->stop_cluster;
  s.work->thread = thread;
  s.work->begin = s.list->bytes.count;
  for (size_t index = s.work->first_cluster; index < stop; index++) {
    if (index + CLUSTERS_AHEAD < stop && world->state.moved.items[index + CLUSTERS_AHEAD]) {
      prefetch_positions(&s, world->state.clusters.items[index + CLUSTERS_AHEAD]);
    }
    if (world->state.moved.items[index]) {
      world->state.moved.items[index] = 0;
      scan_cluster(&s, world->state.clusters.items[index]);
    }
  }
  try_suspects(&s);
  work_off(&s, 0, 0);
  s.work->end = s.list->bytes.count;
}
