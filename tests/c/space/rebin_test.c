/* After any movement, each entity is in the cell of its position and still has its own data. */
#include "support/test.h"

enum { ENTITIES = 3000, TICKS = 6 };

/* Each takes another path through the scan. */
static const char *const LAYOUTS[] = {"float x, y;", "float y, x;", "char flag; float x, z, y;",
                                      "double x, y;"};

static weft_grid_desc grid;
static const weft_layout *layout;
static weft_entity entities[ENTITIES];

static void *axis_in(void *rows, uint32_t row, const char *name) {
  const weft_field *field = layout->fields;
  while (strcmp(field->name, name) != 0) {
    field++;
  }
  return (char *)rows + (size_t)row * layout->size + field->offset;
}

static bool has_doubles(void) {
  return layout->fields[0].scalar == WEFT_DOUBLE;
}

static double load(const void *axis) {
  return has_doubles() ? *(const double *)axis : *(const float *)axis;
}

/* Mostly on an edge between cells, or the least step to either side of it. Some are whole lengths
 * of the grid away, up to where a float no longer tells cells apart. */
static void move_axis(void *axis, dice *source, double origin, uint32_t cells) {
  double value = origin + ((double)below(source, cells + 2) - 1) * grid.cell_size;
  value += one_in(source, 4) ? grid.cell_size / 2 : 0;
  if (one_in(source, 2)) {
    double turns = below(source, 1U << below(source, 26));
    value += (one_in(source, 2) ? turns : -turns) * cells * grid.cell_size;
  }
  value = one_in(source, 200) ? NAN : value;
  double toward = ((const double[]){-INFINITY, value, INFINITY})[below(source, 3)];
  if (has_doubles()) {
    *(double *)axis = nextafter(value, toward);
  } else {
    *(float *)axis = nextafterf((float)value, (float)toward);
  }
}

static int move(weft_context *context) {
  dice source = {(uint64_t)(weft_context_random(context) * 0x1p53)};
  /* Now and then all gather in a corner, which fills clusters and empties others. */
  bool gather = context->tick % 3 == 1;
  for (uint32_t row = 0; row < context->batch.count; row++) {
    if (gather || one_in(&source, 3)) {
      void *rows = context->batch.columns[0];
      move_axis(axis_in(rows, row, "x"), &source, grid.origin_x, gather ? 0 : grid.columns);
      move_axis(axis_in(rows, row, "y"), &source, grid.origin_y, gather ? 0 : grid.rows);
    }
  }
  return 0;
}

static int32_t cell_along(double value, double origin, uint32_t cells) {
  double steps = floor((value - origin) / grid.cell_size);
  return (int32_t)(grid.wrap ? fmod(fmod(steps, cells) + cells, cells)
                             : fmin(fmax(steps, 0), cells - 1));
}

static int check(weft_context *context) {
  for (uint32_t row = 0; row < context->batch.count; row++) {
    double x = load(axis_in(context->batch.columns[0], row, "x"));
    double y = load(axis_in(context->batch.columns[0], row, "y"));
    bool lost = isnan(x) || isnan(y);
    expect(context->cell_x == (lost ? 0 : cell_along(x, grid.origin_x, grid.columns)));
    expect(context->cell_y == (lost ? 0 : cell_along(y, grid.origin_y, grid.rows)));
    expect(entities[((const Health *)context->batch.columns[1])[row].points] ==
           context->batch.entities[row]);
  }
  return count_rows(context);
}

static uint64_t move_about(uint64_t seed, int32_t threads) {
  const double origins[] = {0, -7.3, 1e6 + 0.1};
  dice source = {seed};
  latch rows = 0;
  weft_type_info info;
  use_threads(threads);
  grid = (weft_grid_desc){DECLARE("Place", .fields = LAYOUTS[seed % COUNT_OF(LAYOUTS)]),
                          .wrap = one_in(&source, 2)};
  grid.cell_size = (1 + below(&source, 50)) / 10.0;
  grid.columns = 1 + below(&source, 12);
  grid.rows = 1 + below(&source, 12);
  grid.origin_x = origins[below(&source, COUNT_OF(origins))];
  grid.origin_y = origins[below(&source, COUNT_OF(origins))];
  assert_ok(weft_grid_declare(world, &grid));
  assert_ok(weft_type_describe(world, grid.position, &info));
  layout = info.layout;
  for (int i = 0; i < ENTITIES; i++) {
    entities[i] = SPAWN(DEFAULT(grid.position), POINTS(i), DEFAULT(i % 9 ? FROZEN : VELOCITY));
  }
  PHASES("move", "check");
  ADD_PARALLEL("move", .body = move, .query = TERMS(WRITE(grid.position)));
  ADD_QUERY("check", .body = check, .user = &rows, .phase = "check",
            .query = TERMS(READ(grid.position), READ(HEALTH)));
  for (int tick = 0; tick < TICKS; tick++) {
    RUN(1);
    assert_ok(weft_world_verify(world));
  }
  assert_int_equal(rows, TICKS * ENTITIES);
  return world_hash();
}

static void compare_thread_counts(uint64_t seed) {
  assert_int_equal(move_about(seed, 1), move_about(seed, 2 + (int32_t)(seed % 7)));
}

TEST(entities_on_edges_and_in_crowds_reach_their_cells_alike_on_any_thread_count) {
  for_seeds(32, compare_thread_counts);
}

int main(void) {
  return run_all_tests();
}
