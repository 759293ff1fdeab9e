/* Random grids and filters: each filtered entity is visited exactly once, and units that may run
 * together have footprints that do not overlap. An entity's `points` is its number. */
#include "support/test.h"

enum { ENTITIES = 500, MAX_SIDE = 15, CELLS = MAX_SIDE * MAX_SIDE, NO_CELL = -1 };

typedef struct cell_visit {
  bool made;
  int32_t color;
  uint32_t unit, thread;
} cell_visit;

static weft_grid_desc grid;
static weft_system_desc options;
static weft_entity entities[ENTITIES];
static int32_t cells[ENTITIES];
static uint8_t tiers[CELLS], visits[ENTITIES];
static cell_visit cell_visits[CELLS];
static atomic_int latest_color;

static int32_t color_of(int32_t x, int32_t y) {
  const int32_t colors[] = {[2] = (x + y) % 2,
                            [4] = x % 2 + 2 * (y % 2),
                            [5] = (x + 2 * y) % 5,
                            [9] = x % 3 + 3 * (y % 3)};
  return x < 0 ? 0 : colors[options.checkerboard];
}

static int visit(weft_context *context) {
  int32_t cell = context->cell_x < 0 ? NO_CELL : context->cell_y * MAX_SIDE + context->cell_x;
  /* Relaxed, so that only the engine orders the colours. */
  expect(atomic_exchange_explicit(&latest_color, context->color, memory_order_relaxed) <=
         context->color);
  expect(context->batch.count == 0 || context->color == color_of(context->cell_x, context->cell_y));
  for (uint32_t i = 0; i < context->batch.count; i++) {
    int32_t number = ((const Health *)context->batch.columns[0])[i].points;
    expect(cells[number] == cell);
    visits[number]++;
  }
  if (cell != NO_CELL && options.checkerboard != WEFT_CHECKERBOARD_NONE) {
    cell_visit *seen = &cell_visits[cell];
    expect(!seen->made || (seen->unit == context->index && seen->thread == context->thread_index));
    *seen = (cell_visit){true, context->color, context->index, context->thread_index};
  }
  expect(atomic_load_explicit(&latest_color, memory_order_relaxed) == context->color);
  return 0;
}

static int visit_pulled(weft_context *context) {
  while (weft_context_next(context)) {
    visit(context);
  }
  return 0;
}

/* The cell at one of the nine offsets, if the colouring reaches it. */
static int32_t neighbor_of(int32_t cell, int offset) {
  int32_t columns = (int32_t)grid.columns, rows = (int32_t)grid.rows;
  int32_t x = cell % MAX_SIDE + offset % 3 - 1, y = cell / MAX_SIDE + offset / 3 - 1;
  if (offset % 2 == 0 && offset != 4 && (options.checkerboard == 2 || options.checkerboard == 5)) {
    return NO_CELL;
  }
  x = grid.wrap ? (x + columns) % columns : x;
  y = grid.wrap ? (y + rows) % rows : y;
  return x >= 0 && x < columns && y >= 0 && y < rows ? y * MAX_SIDE + x : NO_CELL;
}

static void assert_footprints_apart(int32_t color) {
  int32_t writers[CELLS] = {0}; /* the writing cell, plus 1 */
  for (int reading = 0; reading < 2; reading++) {
    for (int32_t i = 0; i < 9 * CELLS; i++) {
      int32_t cell = i / 9, other = neighbor_of(cell, i % 9);
      bool writes = other == cell || options.checkerboard >= WEFT_CHECKERBOARD_WRITE_4;
      if (cell_visits[cell].made && cell_visits[cell].color == color && other != NO_CELL) {
        assert_true(writers[other] == 0 || writers[other] == cell + 1);
        writers[other] = writes ? cell + 1 : writers[other];
      }
    }
  }
}

static void run_rotation(void) {
  memset(visits, 0, sizeof visits);
  for (uint32_t tick = 0; tick == 0 || tick < options.cell_amortize; tick++) {
    memset(cell_visits, 0, sizeof cell_visits);
    latest_color = 0;
    RUN(1);
    for (int32_t color = 0; color < (int32_t)options.checkerboard; color++) {
      assert_footprints_apart(color);
    }
  }
}

static float coordinate(dice *source, double origin, uint32_t side) {
  const float oddities[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, -0.0f};
  double half_cells = (double)below(source, 2 * side + 8) - 4;
  return one_in(source, 25) ? oddities[below(source, COUNT_OF(oddities))]
                            : (float)(origin + half_cells / 2 * grid.cell_size);
}

static void place(int number, dice *source) {
  int32_t x, y;
  Position position = {0, 0};
  if (!one_in(source, 5)) {
    position.x = coordinate(source, grid.origin_x, grid.columns);
    position.y = coordinate(source, grid.origin_y, grid.rows);
  }
  assert_ok(set_value(entities[number], AT(position.x, position.y)));
  assert_ok(weft_grid_cell_of(world, position.x, position.y, &x, &y));
  assert_true(x >= 0 && x < (int32_t)grid.columns && y >= 0 && y < (int32_t)grid.rows);
  cells[number] = y * MAX_SIDE + x;
}

static void choose_world(dice *source) {
  const uint32_t periods[] = {[0] = 1, [2] = 2, [4] = 2, [5] = 5, [9] = 3};
  grid = (weft_grid_desc){POSITION, .wrap = one_in(source, 2)};
  uint32_t period = grid.wrap ? periods[options.checkerboard] : 1;
  grid.columns = period * (1 + below(source, MAX_SIDE / period));
  grid.rows = period * (1 + below(source, MAX_SIDE / period));
  grid.cell_size = (1 + below(source, 30)) / 10.0;
  grid.origin_x = -(double)below(source, 40) / 4;
  grid.origin_y = 3 - (double)below(source, 10);
  assert_ok(weft_grid_declare(world, &grid));
  memset(tiers, 0, sizeof tiers);
  for (uint8_t tier = 1; tier < 4; tier++) {
    int32_t x = (int32_t)below(source, MAX_SIDE) - 3, y = (int32_t)below(source, MAX_SIDE) - 3;
    assert_ok(weft_grid_set_tier(world, tier, &(weft_cell_range){x, y, x + 5, y + 4}));
    for (int32_t cell = 0; cell < CELLS; cell++) {
      int32_t dx = cell % MAX_SIDE - x, dy = cell / MAX_SIDE - y;
      tiers[cell] = dx >= 0 && dx <= 5 && dy >= 0 && dy <= 4 ? tier : tiers[cell];
    }
  }
  const weft_type extras[] = {FROZEN, MARKED, VELOCITY, TARGET};
  for (int i = 0; i < ENTITIES; i++) {
    entities[i] = SPAWN(POINTS(i), DEFAULT(extras[i % 4]));
    cells[i] = NO_CELL;
    if (!one_in(source, 12)) {
      place(i, source);
    }
  }
}

/* An entity without a cell has the default tier. */
static bool passes_filters(int number) {
  uint32_t tier = cells[number] == NO_CELL ? 0 : tiers[cells[number]];
  return number % 4 != 0 && (options.tiers == 0 || options.tiers >> tier & 1);
}

static void try_filters(uint64_t seed) {
  const weft_checkerboard boards[] = {0, 2, 4, 5, 9};
  dice source = {seed};
  use_threads(1 + (int32_t)below(&source, 4));
  options = (weft_system_desc){"visit", WEFT_SYSTEM_QUERY, .checkerboard = boards[seed % 5]};
  options.query = TERMS(WRITE(HEALTH), WITHOUT(FROZEN));
  options.parallel = options.checkerboard != WEFT_CHECKERBOARD_NONE || one_in(&source, 2);
  options.chunks_per_worker = options.parallel ? below(&source, 5) : 0;
  options.batch_size = options.checkerboard ? 0 : options.chunks_per_worker;
  options.pull = one_in(&source, 2);
  options.body = options.pull ? visit_pulled : visit;
  options.tiers = one_in(&source, 2) ? 1 + below(&source, 15) : 0;
  options.cell_amortize = options.tiers != 0 ? below(&source, 6) : 0;
  options.changed = one_in(&source, 3) ? TYPES(HEALTH) : (weft_types){0};
  options.include_sleeping = one_in(&source, 3);
  bool dormant = one_in(&source, 2);
  choose_world(&source);
  assert_ok(dormant ? weft_schedule_dormancy(schedule, 1, 0) : WEFT_OK);
  assert_ok(weft_schedule_add(schedule, &options));
  bool skips_idle = options.changed.count > 0 || (dormant && !options.include_sleeping);

  for (int round = 0; round < 3; round++) {
    for (int i = round; round > 0 && i < ENTITIES; i += 50) {
      assert_ok(set_value(entities[i], (weft_value){HEALTH, &(Health){i, round}, NULL}));
      place(i, &source);
    }
    run_rotation();
    for (int i = 0; i < ENTITIES; i++) {
      bool due = !skips_idle || round == 0 || i % 50 == round;
      assert_in_range(visits[i], passes_filters(i) && due, passes_filters(i));
    }
    run_rotation();
    for (int i = 0; i < ENTITIES; i++) {
      assert_int_equal(visits[i], passes_filters(i) && !skips_idle);
    }
  }
}

TEST(each_filtered_entity_is_visited_once_and_no_footprints_overlap) {
  for_seeds(150, try_filters);
}

int main(void) {
  return run_all_tests();
}
