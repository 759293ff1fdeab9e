/* Moving and rebinning as a game would write it for one layout: each cell has a fixed number of
 * rows, and a table says where each entity is. Each of two threads has half of the cells. They are
 * those of an empty world's pool, so that both sides pay the same for a fork and a join. */
#include "native/movers.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  CELLS = BENCH_REBIN_SIDE * BENCH_REBIN_SIDE,
  CELL_ROWS = 112,
  MEAN_ROWS = 64,
  HALVES = 2,
  AHEAD = 16
};

typedef struct leaver {
  Position position;
  Velocity velocity;
  uint32_t id, cell;
} leaver;

typedef struct leavers {
  _Alignas(64) leaver *items;
  uint32_t count;
} leavers;

typedef struct bins {
  bench_world bench;
  bench_arrays rows; /* CELL_ROWS for each cell, as is the next */
  uint32_t *ids;
  uint32_t *places; /* by id */
  uint32_t counts[CELLS];
  leavers lists[HALVES][HALVES]; /* by the half that they leave, and that they go to */
} bins;

static uint32_t fold(float coordinate) {
  float cells = coordinate * ((float)BENCH_REBIN_SIDE / BENCH_FIELD_SIDE);
  return (uint32_t)(int32_t)floorf(cells) % BENCH_REBIN_SIDE;
}

static uint32_t cell_of(Position position) {
  return fold(position.y) * BENCH_REBIN_SIDE + fold(position.x);
}

static void put(bins *all, uint32_t place, Position position, Velocity velocity, uint32_t id) {
  all->rows.positions[place] = position;
  all->rows.velocities[place] = velocity;
  all->ids[place] = id;
  all->places[id] = place;
}

static void add(bins *all, leaver item) {
  if (all->counts[item.cell] == CELL_ROWS) {
    bench_fail("a cell is full");
  }
  put(all, item.cell * CELL_ROWS + all->counts[item.cell]++, item.position, item.velocity, item.id);
}

static void lift(bins *all, uint32_t half, uint32_t cell, uint32_t place) {
  const bench_arrays *rows = &all->rows;
  uint32_t now = cell_of(rows->positions[place]);
  leavers *list = &all->lists[half][now / (CELLS / HALVES)];
  list->items[list->count++] =
      (leaver){rows->positions[place], rows->velocities[place], all->ids[place], now};
  uint32_t last = cell * CELL_ROWS + --all->counts[cell];
  put(all, place, rows->positions[last], rows->velocities[last], all->ids[last]);
}

/* Moves whole vectors of rows, and sets a byte for each row that has left the cell. */
static void move_cell(Position *__restrict positions, const Velocity *__restrict velocities,
                      uint32_t count, uint32_t cell, uint8_t *__restrict left) {
  for (uint32_t first = 0; first < count; first += 16) {
    for (size_t row = first; row < (size_t)first + 16; row++) {
      positions[row].x += velocities[row].x * BENCH_DT;
      positions[row].y += velocities[row].y * BENCH_DT;
      left[row] = cell_of(positions[row]) != cell;
    }
  }
  memset(left + count, 0, sizeof(uint64_t));
}

static void prefetch_cell(const bins *all, size_t cell) {
  for (size_t row = 0; row < MEAN_ROWS; row += 8) {
    __builtin_prefetch(&all->rows.positions[cell * CELL_ROWS + row]);
    __builtin_prefetch(&all->rows.velocities[cell * CELL_ROWS + row]);
    __builtin_prefetch(&all->ids[cell * CELL_ROWS + row]);
  }
}

static int move_and_lift(weft_context *context) {
  bins *all = context->user;
  for (uint32_t i = 0; i < CELLS / HALVES; i++) {
    uint32_t cell = context->index * (CELLS / HALVES) + i;
    uint32_t first = cell * CELL_ROWS;
    uint32_t count = all->counts[cell];
    prefetch_cell(all, (cell + 2) % CELLS);
    uint8_t left[CELL_ROWS + sizeof(uint64_t)];
    move_cell(all->rows.positions + first, all->rows.velocities + first, count, cell, left);
    for (uint32_t word = (count + 7) / 8; word-- > 0;) {
      uint64_t bits;
      memcpy(&bits, left + (size_t)word * 8, sizeof bits);
      while (bits) {
        uint32_t bit = 63U - (uint32_t)__builtin_clzll(bits);
        bits ^= UINT64_C(1) << bit;
        lift(all, context->index, cell, first + word * 8 + bit / 8);
      }
    }
  }
  return 0;
}

static void prefetch_target(const bins *all, const leaver *item) {
  uint32_t place = item->cell * CELL_ROWS + all->counts[item->cell];
  __builtin_prefetch(&all->rows.positions[place]);
  __builtin_prefetch(&all->rows.velocities[place]);
  __builtin_prefetch(&all->ids[place]);
  __builtin_prefetch(&all->places[item->id]);
}

static int place_leavers(weft_context *context) {
  bins *all = context->user;
  for (uint32_t half = 0; half < HALVES; half++) {
    leavers *list = &all->lists[half][context->index];
    for (uint32_t i = 0; i < list->count; i++) {
      if (i + AHEAD < list->count) {
        prefetch_target(all, &list->items[i + AHEAD]);
      }
      add(all, list->items[i]);
    }
    list->count = 0;
  }
  return 0;
}

static void step(void *user) {
  weft_world *world = ((bins *)user)->bench.world;
  weft_for_each_desc desc = {.count = HALVES, .body = move_and_lift, .user = user};
  bench_check(weft_world_for_each(world, &desc));
  desc.body = place_leavers;
  bench_check(weft_world_for_each(world, &desc));
}

static uint64_t sum_positions(void *user) {
  const bins *all = user;
  uint64_t sum = 0;
  for (uint32_t id = 0; id < all->bench.setup.count; id++) {
    const Position *position = &all->rows.positions[all->places[id]];
    if (cell_of(*position) != all->places[id] / CELL_ROWS) {
      bench_fail("an entity is in the wrong cell");
    }
    sum += bench_sum(position, sizeof *position);
  }
  return sum;
}

static void close_bins(void *user) {
  bins *all = user;
  for (uint32_t i = 0; i < HALVES * HALVES; i++) {
    free(all->lists[i / HALVES][i % HALVES].items);
  }
  bench_arrays_free(&all->rows);
  free(all->ids);
  free(all->places);
  bench_world_close(all);
}

/* On huge pages, as Weft's large blocks are. */
static void *allocate_large(size_t count, size_t size) {
  enum { HUGE_PAGE = 2 << 20 };
  size_t bytes = (count * size / HUGE_PAGE + 1) * HUGE_PAGE;
  void *block = aligned_alloc(HUGE_PAGE, bytes);
  if (!block) {
    bench_fail("out of memory");
  }
  (void)madvise(block, bytes, MADV_HUGEPAGE);
  return memset(block, 0, bytes);
}

bench_side bench_rebin_by_hand(const bench_setup *setup) {
  bins *all = bench_world_open(setup, sizeof *all);
  size_t rows = (size_t)CELLS * CELL_ROWS;
  all->rows.positions = allocate_large(rows, sizeof(Position));
  all->rows.velocities = allocate_large(rows, sizeof(Velocity));
  all->ids = allocate_large(rows, sizeof *all->ids);
  all->places = allocate_large(setup->count, sizeof *all->places);
  for (uint32_t i = 0; i < HALVES * HALVES; i++) {
    all->lists[i / HALVES][i % HALVES].items = bench_allocate(setup->count, sizeof(leaver));
  }
  uint64_t random = 1;
  bench_arrays movers = bench_arrays_make(setup->count, &random);
  for (uint32_t id = 0; id < setup->count; id++) {
    Position position = movers.positions[id];
    add(all, (leaver){position, movers.velocities[id], id, cell_of(position)});
  }
  bench_arrays_free(&movers);
  return (bench_side){.state = all, .step = step, .checksum = sum_positions, .close = close_bins};
}
