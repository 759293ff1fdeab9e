/* A stencil whose result depends on the order of neighbouring cells equals a serial sweep, colour
 * by colour. Within a cell the order does not matter, so the sweep needs no knowledge of clusters.
 */
#include "support/test.h"

WEFT_STRUCT_DEFINE(Heat, uint64_t level, gift;);

enum { COLUMNS = 30, ROWS = 30, PER_CELL = 3, PLACES = COLUMNS * ROWS * PER_CELL, TICKS = 3 };

typedef struct place {
  int x, y, slot;
} place;

static weft_checkerboard board;
static bool wrap;
static weft_query *around;
static Heat swept[ROWS][COLUMNS][PER_CELL];

static bool occupied(int x, int y, int slot) {
  return (x * 7 + y * 13 + slot * 5) % 11 > 2 && (x + y * y) % 9 != 0;
}

static void exchange(Heat *own, uint64_t *sum, Heat *other) {
  *sum += other->level;
  if (board >= WEFT_CHECKERBOARD_WRITE_4) {
    other->gift += own->level;
  }
}

static void settle(Heat *own, uint64_t sum) {
  own->level = mix(own->level + own->gift, sum);
}

static int spread(weft_context *context) {
  for (uint32_t row = 0; row < context->batch.count; row++) {
    Heat *own = (Heat *)context->batch.columns[0] + row;
    uint64_t sum = 0;
    weft_neighbors walk = {0};
    while (weft_context_neighbors(context, around, &walk)) {
      bool own_cell = walk.cell_x == context->cell_x && walk.cell_y == context->cell_y;
      for (uint32_t i = 0; !own_cell && i < walk.batch.count; i++) {
        exchange(own, &sum, (Heat *)walk.batch.columns[0] + i);
      }
    }
    settle(own, sum);
  }
  return 0;
}

static void sweep_row(int x, int y, Heat *own) {
  uint64_t sum = 0;
  for (int i = 0; i < 9 * PER_CELL; i++) {
    int dx = i % 3 - 1, dy = i / 3 % 3 - 1;
    int other_x = wrap ? (x + dx + COLUMNS) % COLUMNS : x + dx;
    int other_y = wrap ? (y + dy + ROWS) % ROWS : y + dy;
    bool near = abs(dx) + abs(dy) == 1 || (dx != 0 && (board == 4 || board == 9));
    if (near && other_x >= 0 && other_x < COLUMNS && other_y >= 0 && other_y < ROWS &&
        occupied(other_x, other_y, i / 9)) {
      exchange(own, &sum, &swept[other_y][other_x][i / 9]);
    }
  }
  settle(own, sum);
}

static place place_of(int row) {
  return (place){row / PER_CELL % COLUMNS, row / PER_CELL / COLUMNS, row % PER_CELL};
}

static void sweep(void) {
  for (int row = 0; row < PLACES; row++) {
    place at = place_of(row);
    swept[at.y][at.x][at.slot] = (Heat){(uint64_t)row, 0};
  }
  for (int pass = 0; pass < TICKS * (int)board; pass++) {
    for (int row = 0; row < PLACES; row++) {
      place at = place_of(row);
      const int colors[] = {[2] = (at.x + at.y) % 2,
                            [4] = at.x % 2 + 2 * (at.y % 2),
                            [5] = (at.x + 2 * at.y) % 5,
                            [9] = at.x % 3 + 3 * (at.y % 3)};
      if (colors[board] == pass % (int)board && occupied(at.x, at.y, at.slot)) {
        sweep_row(at.x, at.y, &swept[at.y][at.x][at.slot]);
      }
    }
  }
}

static void compare_engine(int32_t threads) {
  static weft_entity entities[PLACES];
  use_threads(threads);
  weft_type heat = DECLARE(WEFT_STRUCT_DESC(Heat, WEFT_KIND_COMPONENT));
  GRID(.cell_size = 1, .columns = COLUMNS, .rows = ROWS, .wrap = wrap);
  for (int row = 0; row < PLACES; row++) {
    place at = place_of(row);
    entities[row] = !occupied(at.x, at.y, at.slot)
                        ? 0
                        : SPAWN(AT(at.x, at.y), DEFAULT(at.slot ? FROZEN : MARKED),
                                {heat, &(Heat){(uint64_t)row, 0}, NULL});
  }
  around = QUERY(board >= WEFT_CHECKERBOARD_WRITE_4 ? WRITE(heat) : READ(heat));
  ADD_PARALLEL("spread", .body = spread, .query = TERMS(WRITE(heat)), .checkerboard = board);
  /* With a watcher, the cells also share the tracking of changes. */
  ADD_QUERY("watch", .body = do_nothing, .query = TERMS(READ(heat)),
            .changed = threads % 2 ? (weft_types){0} : TYPES(heat));
  RUN(TICKS);
  for (int row = 0; row < PLACES; row++) {
    place at = place_of(row);
    if (entities[row] != 0) {
      assert_memory_equal(row_of(entities[row], heat), &swept[at.y][at.x][at.slot], sizeof(Heat));
    }
  }
}

TEST(each_colouring_equals_a_serial_sweep_on_1_to_16_threads) {
  const weft_checkerboard boards[] = {2, 4, 5, 9};
  for (uint32_t i = 0; i < 2 * COUNT_OF(boards); i++) {
    board = boards[i / 2];
    wrap = i % 2;
    sweep();
    for (int32_t threads = 1; threads <= 16; threads++) {
      compare_engine(threads);
    }
  }
}

int main(void) {
  return run_all_tests();
}
