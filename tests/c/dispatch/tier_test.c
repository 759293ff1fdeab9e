#include "support/test.h"

#define SET_TIER(tier, ...)                                                                        \
  assert_ok(weft_grid_set_tier(world, tier, &(weft_cell_range){__VA_ARGS__}))

TEST(a_system_keeps_to_the_cells_of_its_tiers) {
  fill_grid(6, 1, false, NULL);
  ADD_QUERY("near", .body = note_column, .query = TERMS(READ(HEALTH)), .tiers = 1 << 0 | 1 << 2);
  RUN(1);
  assert_notes("0 1 2 3 4 5");
  assert_ok(weft_grid_set_tier(world, 3, NULL));
  SET_TIER(2, INT32_MIN, INT32_MIN, 1, INT32_MAX);
  SET_TIER(0, 4, 0, 99, 0);
  SET_TIER(1, 0, 1, 5, 9);
  SET_TIER(1, -9, 0, -1, 0);
  RUN(1);
  assert_notes("0 1 4 5");
  assert_refused(weft_grid_set_tier(world, 4, NULL), WEFT_ERROR_ARGUMENT, "tier", "4");
}

TEST(a_cell_keeps_its_tier_while_it_is_empty) {
  GRID(.cell_size = 1, .columns = 500, .rows = 500);
  SET_TIER(1, 300, 300, 300, 300);
  ADD_QUERY("far", .body = note_column, .query = TERMS(READ(POSITION)), .tiers = 1 << 1);
  weft_entity entity = SPAWN(AT(0, 0));
  for (int tick = 0; tick < 4; tick++) {
    assert_ok(set_value(entity, AT(300 + tick % 2, 300)));
    RUN(1);
  }
  assert_notes("300 300");
}

static int demote_all(weft_context *context) {
  (void)context;
  return (int)weft_grid_set_tier(world, 1, NULL);
}

TEST(a_tier_set_during_a_tick_holds_from_the_next) {
  fill_grid(2, 1, false, NULL);
  ADD("demote", .body = demote_all);
  ADD_QUERY("near", .body = note_column, .query = TERMS(READ(HEALTH)), .tiers = 1 << 0);
  RUN(2);
  assert_notes("0 1");
}

static int add_time(weft_context *context) {
  ((Health *)context->batch.columns[0])->points += (int32_t)context->amortized_dt;
  ((Health *)context->batch.columns[0])->armor++;
  return 0;
}

TEST(amortizing_visits_each_cell_once_in_n_of_the_systems_own_executions) {
  weft_entity entities[35];
  bool on;
  fill_grid(7, 5, false, entities);
  ADD_PARALLEL("slow", .body = add_time, .query = TERMS(WRITE(HEALTH)), .tiers = 1,
               .cell_amortize = 4, .should_run = run_if_set, .user = &on);
  for (int tick = 0; tick < 24; tick++) {
    on = tick % 2 == 0;
    RUN(1);
    for (int i = 0; tick % 8 == 7 && i < 35; i++) {
      assert_int_equal(((const Health *)row_of(entities[i], HEALTH))->armor, tick / 8 + 1);
    }
  }
}

static int note_span(weft_context *context) {
  expect(context->tick < 2 || context->amortized_dt == context->dt * 1.75);
  return count_rows(context);
}

TEST(amortized_dt_is_the_dt_summed_over_the_rotation_and_the_load_is_spread) {
  latch rows = 0;
  fill_grid(9, 9, false, NULL);
  ADD_QUERY("slow", .body = note_span, .user = &rows, .query = TERMS(READ(HEALTH)), .tiers = 1,
            .cell_amortize = 3);
  for (int tick = 0; tick < 9; tick++, rows = 0) {
    assert_ok(weft_schedule_run(schedule, 1 << tick));
    assert_in_range(rows, 18, 36);
  }
}

TEST(the_longest_rotation_visits_every_cell) {
  weft_entity entities[4];
  fill_grid(2, 2, false, entities);
  ADD_QUERY("slow", .body = add_point, .query = TERMS(WRITE(HEALTH)), .tiers = 1,
            .cell_amortize = WEFT_MAX_AMORTIZE);
  RUN(2 * WEFT_MAX_AMORTIZE);
  for (int i = 0; i < 4; i++) {
    assert_int_equal(points_of(entities[i]), 2);
  }
}

TEST(an_entity_without_a_cell_is_in_tier_0) {
  SPAWN(POINTS(1));
  ADD_QUERY("near", .body = note_name, .query = TERMS(READ(HEALTH)), .tiers = 1 << 0);
  ADD_QUERY("far", .body = note_name, .query = TERMS(READ(HEALTH)), .tiers = 1 << 1);
  RUN(1);
  assert_notes("near");
}

int main(void) {
  return run_all_tests();
}
