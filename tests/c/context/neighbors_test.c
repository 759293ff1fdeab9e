#include "support/test.h"

static weft_query *query;
static uint32_t columns;
static uint8_t seen[36][36]; /* rows, by the body's cell and then the neighbour's */

static int walk(weft_context *context) {
  weft_neighbors around = {0};
  while (weft_context_neighbors(context, query, &around)) {
    const Position *first = around.batch.columns[0];
    expect(around.batch.count > 0 && around.batch.entities[0] != 0);
    expect((int32_t)first->x == around.cell_x && (int32_t)first->y == around.cell_y);
    seen[(uint32_t)context->cell_y * columns + (uint32_t)context->cell_x]
        [(uint32_t)around.cell_y * columns + (uint32_t)around.cell_x] += around.batch.count;
  }
  return 0;
}

static uint32_t distance(uint32_t a, uint32_t b, uint32_t size, bool wrap) {
  uint32_t direct = a > b ? a - b : b - a;
  return wrap && size - direct < direct ? size - direct : direct;
}

static void check_walks(uint32_t rows, bool wrap, uint32_t neighbors) {
  use_threads(3);
  memset(seen, 0, sizeof seen);
  fill_grid(columns, rows, wrap, NULL);
  for (uint32_t cell = 0; cell < columns * rows; cell++) {
    uint32_t y = cell / columns;
    SPAWN_MANY(20, AT(cell % columns, y), DEFAULT(MARKED));
    SPAWN(AT(cell % columns, y), DEFAULT(FROZEN));
  }
  query = QUERY(READ(POSITION), WITHOUT(FROZEN));
  ADD_PARALLEL("walk", .body = walk, .query = TERMS(WRITE(HEALTH), READ(POSITION)),
               .neighbors = neighbors);
  RUN(1);
  for (uint32_t own = 0; own < columns * rows; own++) {
    for (uint32_t other = 0; other < columns * rows; other++) {
      uint32_t dx = distance(own % columns, other % columns, columns, wrap);
      uint32_t dy = distance(own / columns, other / columns, rows, wrap);
      bool near = neighbors == 4 ? dx + dy <= 1 : dx <= 1 && dy <= 1;
      assert_int_equal(seen[own][other], near ? 21 : 0);
    }
  }
}

TEST(a_walk_gives_each_near_cluster_once_even_where_a_tiny_grid_wraps_onto_itself) {
  const uint32_t sides[] = {1, 2, 3, 6};
  for (uint32_t i = 0; i < 4 * 4 * 4; i++) {
    columns = sides[i % 4];
    check_walks(sides[i / 4 % 4], i / 16 % 2, i / 32 ? 8 : 4);
  }
}

#define assert_walk_denied(word, ...)                                                              \
  (ADD_PARALLEL("walk", .body = walk, __VA_ARGS__),                                                \
   assert_faults("walk", WEFT_ERROR_ACCESS, word), renew_schedule())

TEST(a_walk_beyond_what_the_system_declared_is_a_fault) {
  fill_grid(columns = 3, 3, false, NULL);
  query = QUERY(READ(POSITION));
  assert_walk_denied("neighbors", .query = TERMS(READ(POSITION)));
  assert_walk_denied("Position", .query = TERMS(READ(HEALTH)), .neighbors = 4);
  assert_walk_denied("checkerboard", .query = TERMS(WRITE(POSITION)), .neighbors = 4);
  query = QUERY(WRITE(POSITION));
  assert_walk_denied("Position", .query = TERMS(READ(POSITION)),
                     .checkerboard = WEFT_CHECKERBOARD_WRITE_8);
  assert_walk_denied("Position", .query = TERMS(WRITE(POSITION)),
                     .checkerboard = WEFT_CHECKERBOARD_READ_8);
}

TEST(a_query_of_another_world_is_refused) {
  weft_world *other;
  assert_ok(weft_world_create(NULL, &other));
  assert_ok(weft_query_create(other, NULL, 0, &query));
  fill_grid(columns = 3, 3, false, NULL);
  ADD_PARALLEL("walk", .body = walk, .query = TERMS(READ(POSITION)), .neighbors = 4);
  assert_faults("walk", WEFT_ERROR_ARGUMENT, "query");
  assert_ok(weft_world_close(other));
}

static int count_near(weft_context *context) {
  weft_neighbors around = {0};
  uint32_t rows = 0;
  while (weft_context_neighbors(context, query, &around)) {
    rows += around.batch.count;
  }
  note("%u", (unsigned)rows);
  return 0;
}

TEST(a_walk_sees_archetypes_that_appeared_after_the_query_was_made) {
  GRID(.cell_size = 1, .columns = 3, .rows = 1);
  SPAWN(AT(0, 0), POINTS(1));
  query = QUERY(WITH(MARKED));
  ADD_PARALLEL("walk", .body = count_near, .query = TERMS(READ(HEALTH)), .neighbors = 4);
  RUN(1);
  SPAWN(AT(1, 0), DEFAULT(MARKED));
  SPAWN(DEFAULT(MARKED));
  RUN(1);
  assert_notes("0 1");
}

static int push_neighbors(weft_context *context) {
  weft_neighbors around = {0};
  while (weft_context_neighbors(context, query, &around)) {
    ((Position *)around.batch.columns[0])->x = 2.5f;
  }
  return 0;
}

TEST(positions_written_through_a_walk_are_rebinned) {
  GRID(.cell_size = 1, .columns = 3, .rows = 1);
  SPAWN(AT(0, 0), POINTS(1));
  SPAWN(AT(1, 0), DEFAULT(MARKED));
  query = QUERY(WRITE(POSITION), WITH(MARKED));
  ADD_QUERY("look", .body = note_column, .query = TERMS(READ(POSITION), WITH(MARKED)));
  ADD_PARALLEL("push", .body = push_neighbors, .query = TERMS(READ(HEALTH)),
               .writes = TYPES(POSITION), .checkerboard = WEFT_CHECKERBOARD_WRITE_4);
  RUN(2);
  assert_notes("1 2");
}

int main(void) {
  return run_all_tests();
}
