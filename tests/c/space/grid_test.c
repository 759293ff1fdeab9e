#include "support/test.h"

static void note_cell_of(double x, double y) {
  int32_t cell_x, cell_y;
  assert_ok(weft_grid_cell_of(world, x, y, &cell_x, &cell_y));
  note("%d,%d", cell_x, cell_y);
}

static int step_right(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    ((Position *)context->batch.columns[0])[i].x++;
  }
  return 0;
}

static weft_status try_grid(weft_type position, double size, uint32_t columns, uint32_t rows) {
  return weft_grid_declare(
      world, &(weft_grid_desc){position, .cell_size = size, .columns = columns, .rows = rows});
}

TEST(a_cell_owns_its_low_edges) {
  GRID(.cell_size = 2, .columns = 5, .rows = 3, .origin_x = -4, .origin_y = 10);
  note_cell_of(-4, 10);
  note_cell_of(-2.001, 11.999);
  note_cell_of(-2, 12);
  note_cell_of(5.999, 15.999);
  assert_notes("0,0 0,0 1,1 4,2");
}

TEST(edges_hold_for_cell_sizes_with_an_inexact_reciprocal) {
  for (int size = 1; size < 200; size++) {
    use_threads(1);
    GRID(.cell_size = size, .columns = 100, .rows = 1);
    for (int32_t column = 0, x, y; column < 100; column++) {
      assert_ok(weft_grid_cell_of(world, column * size, 0, &x, &y));
      assert_int_equal(x, column);
    }
  }
}

TEST(positions_outside_clamp_to_an_edge_cell) {
  GRID(.cell_size = 1, .columns = 5, .rows = 3);
  note_cell_of(-0.5, 3);
  note_cell_of(1e300, -1e300);
  note_cell_of(-INFINITY, INFINITY);
  assert_notes("0,2 4,0 0,2");
}

TEST(positions_outside_wrap_by_cell_and_keep_their_value) {
  GRID(.cell_size = 1, .columns = 5, .rows = 3, .wrap = true);
  note_cell_of(-0.5, 3);
  note_cell_of(12, -7);
  note_cell_of(-1e-30, -3);
  note_cell_of(5e15 + 1, -3e15 - 1);
  assert_notes("4,0 2,2 4,0 1,2");
  assert_true(((const Position *)row_of(SPAWN(AT(12, -7)), POSITION))->x == 12);
}

TEST(nan_goes_to_the_first_cell) {
  GRID(.cell_size = 1, .columns = 5, .rows = 3);
  note_cell_of(NAN, NAN);
  note_cell_of(NAN, 2);
  note_cell_of(2, NAN);
  assert_notes("0,0 0,0 0,0");
}

TEST(declaring_the_grid_bins_the_present_entities) {
  SPAWN(AT(2, 1));
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(POSITION)));
  RUN(1);
  GRID(.cell_size = 1, .columns = 5, .rows = 3);
  RUN(1);
  assert_notes("-1,-1 2,1");
}

TEST(any_numeric_fields_can_be_the_position) {
  typedef struct Tile {
    int16_t y;
    double x;
  } Tile;
  weft_type tile = DECLARE("Tile", .fields = "int16_t y; double x;");
  assert_ok(try_grid(tile, 2, 5, 5));
  SPAWN({tile, &(Tile){7, 2.5}, NULL});
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(tile)));
  RUN(1);
  assert_notes("1,3");
}

TEST(moved_entities_are_rebinned_at_the_end_of_the_phase) {
  GRID(.cell_size = 1, .columns = 5, .rows = 1);
  SPAWN(AT(0, 0));
  PHASES("first", "second");
  ADD_QUERY("move", .body = step_right, .query = TERMS(WRITE(POSITION)));
  ADD_QUERY("same", .body = note_cell, .query = TERMS(READ(POSITION)));
  ADD_QUERY("next", .body = note_cell, .query = TERMS(READ(POSITION)), .phase = "second");
  RUN(2);
  assert_notes("0,0 1,0 1,0 2,0");
}

TEST(every_kind_of_owner_write_is_rebinned_before_the_next_run) {
  void *row;
  weft_iterator *iterator;
  GRID(.cell_size = 1, .columns = 5, .rows = 1);
  weft_entity entity = SPAWN(AT(0, 0));
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(POSITION)));
  assert_ok(set_value(entity, AT(1, 0)));
  RUN(1);
  assert_ok(weft_entity_mut(world, entity, POSITION, &row));
  ((Position *)row)->x = 2;
  assert_ok(set_value(entity, DEFAULT(FROZEN)));
  RUN(1);
  assert_ok(weft_query_begin(QUERY(WRITE(POSITION)), NULL, &iterator));
  ((Position *)weft_iterator_next(iterator)->columns[0])->x = 3;
  assert_ok(weft_iterator_end(iterator));
  RUN(1);
  assert_notes("1,0 2,0 3,0");
}

TEST(an_entity_has_a_cell_only_while_it_has_a_position) {
  GRID(.cell_size = 1, .columns = 5, .rows = 3);
  weft_entity entity = SPAWN(POINTS(1));
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(HEALTH)));
  RUN(1);
  assert_ok(set_value(entity, AT(3, 2)));
  RUN(1);
  assert_ok(weft_entity_remove(world, entity, POSITION));
  RUN(1);
  assert_notes("-1,-1 3,2 -1,-1");
}

TEST(a_zero_or_absurd_grid_is_refused) {
  SPAWN(AT(1, 1));
  const double sizes[] = {0, -1, NAN, INFINITY};
  for (uint32_t i = 0; i < COUNT_OF(sizes); i++) {
    assert_refused(try_grid(POSITION, sizes[i], 4, 4), WEFT_ERROR_ARGUMENT, "cell_size");
  }
  assert_refused(try_grid(POSITION, 1, 0, 4), WEFT_ERROR_ARGUMENT, "column");
  assert_refused(try_grid(POSITION, 1, 4, 0), WEFT_ERROR_ARGUMENT, "row");
  assert_refused(try_grid(POSITION, 1, WEFT_MAX_GRID_SIDE + 1, 1), WEFT_ERROR_LIMIT, "65535");
  assert_refused(try_grid(POSITION, 1, 8193, 8192), WEFT_ERROR_LIMIT, "67108864");
  assert_refused(weft_grid_declare(world, &(weft_grid_desc){POSITION, 1, 4, 4, .origin_x = NAN}),
                 WEFT_ERROR_ARGUMENT, "origin");
}

TEST(a_position_needs_numeric_x_and_y) {
  weft_type arrays = DECLARE("Arrays", .fields = "float x[2], y;");
  assert_refused(try_grid(HEALTH, 1, 4, 4), WEFT_ERROR_ARGUMENT, "Health", "x");
  assert_refused(try_grid(arrays, 1, 4, 4), WEFT_ERROR_ARGUMENT, "Arrays");
  assert_refused(try_grid(FROZEN, 1, 4, 4), WEFT_ERROR_ARGUMENT, "Frozen");
  assert_refused(try_grid(SCORE, 1, 4, 4), WEFT_ERROR_ARGUMENT, "Score");
}

TEST(the_widest_grid_has_its_last_cell) {
  assert_ok(try_grid(POSITION, 1, WEFT_MAX_GRID_SIDE, 1024));
  SPAWN(AT(1e9, 1e9));
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(POSITION)));
  RUN(1);
  assert_notes("65534,1023");
}

TEST(the_tallest_grid_has_its_last_cell) {
  assert_ok(try_grid(POSITION, 1, 1024, WEFT_MAX_GRID_SIDE));
  note_cell_of(1e9, 1e9);
  SPAWN(AT(1e9, 1e9));
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(POSITION)));
  RUN(1);
  assert_notes("1023,65534 1023,65534");
}

TEST(the_grid_with_the_most_cells_has_its_last) {
  assert_ok(try_grid(POSITION, 1, 8192, WEFT_MAX_GRID_CELLS / 8192));
  SPAWN(AT(1e9, 1e9));
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(POSITION)));
  RUN(1);
  assert_notes("8191,8191");
}

TEST(a_grid_that_is_declared_again_replaces_the_first_but_not_within_one_load) {
  assert_ok(try_grid(POSITION, 1, 4, 4));
  SPAWN(AT(3, 2));
  assert_ok(try_grid(POSITION, 2, 4, 4));
  assert_refused(try_grid(POSITION, -1, 4, 4), WEFT_ERROR_ARGUMENT, "cell_size");
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(POSITION)));
  RUN(1);
  assert_notes("1,1");
  assert_ok(weft_stage_begin(world));
  assert_ok(try_grid(POSITION, 3, 4, 4));
  assert_ok(try_grid(POSITION, 3, 4, 4));
  assert_fails(try_grid(POSITION, 4, 4, 4), WEFT_ERROR_STATE, "another grid");
  assert_ok(weft_stage_abort(world));
}

TEST(axes_choose_the_fields_of_the_grid) {
  weft_type place = DECLARE("Place", .fields = "float x, y, z;");
  weft_grid_desc desc = {place, 1, 5, 5, .axes = {"z", "z"}};
  assert_refused(weft_grid_declare(world, &desc), WEFT_ERROR_ARGUMENT, "both axes");
  memset(desc.axes[1], 'x', sizeof desc.axes[1]);
  assert_refused(weft_grid_declare(world, &desc), WEFT_ERROR_LIMIT, "11 bytes");
  desc.axes[1][1] = 0;
  assert_ok(weft_grid_declare(world, &desc));
  SPAWN({place, (float[]){1, 2, 3}, NULL});
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(place)));
  RUN(1);
  assert_notes("3,1");
}

TEST(spatial_calls_need_a_grid) {
  int32_t x, y;
  weft_iterator *iterator;
  assert_refused(weft_grid_cell_of(world, 0, 0, &x, &y), WEFT_ERROR_STATE, "grid");
  assert_refused(weft_grid_set_tier(world, 1, NULL), WEFT_ERROR_STATE, "grid");
  assert_refused(weft_query_begin(QUERY(READ(POSITION)), &(weft_area){0, 0, 1, 1}, &iterator),
                 WEFT_ERROR_STATE, "grid");
}

TEST(a_partly_given_position_is_binned_with_the_defaults_of_the_rest) {
  weft_type place = DECLARE("Place", .fields = "float x, y;", .defaults = &(Position){1, 2});
  assert_ok(try_grid(place, 1, 5, 5));
  SPAWN({place, &(Position){4, 4}, (uint8_t[]){1, 1, 1, 1, 0, 0, 0, 0}});
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(place)));
  RUN(1);
  assert_notes("4,2");
}

int main(void) {
  return run_all_tests();
}
