#include "support/test.h"

enum { CELLS = 24, AFTER = 3 };

static weft_entity entities[CELLS];
static uint32_t visits[CELLS];

static int visit(weft_context *context) {
  visits[context->cell_x]++;
  return 0;
}

static uint32_t take_visits(void) {
  uint32_t total = 0;
  for (int i = 0; i < CELLS; i++) {
    total += visits[i];
    visits[i] = 0;
  }
  return total;
}

static void start(uint32_t heartbeat) {
  fill_grid(CELLS, 1, false, entities);
  take_visits();
  assert_ok(weft_schedule_dormancy(schedule, AFTER, heartbeat));
}

static void fall_asleep(uint32_t heartbeat) {
  start(heartbeat);
  ADD_PARALLEL("visit", .body = visit, .query = TERMS(WRITE(HEALTH)));
  RUN(AFTER + 1);
  take_visits();
}

TEST(a_cluster_sleeps_after_that_many_ticks_without_a_change) {
  start(0);
  ADD_PARALLEL("visit", .body = visit, .query = TERMS(WRITE(HEALTH)));
  RUN(AFTER);
  assert_int_equal(take_visits(), AFTER * CELLS);
  RUN(20);
  assert_int_equal(take_visits(), 0);
}

static int stir_first_cell(weft_context *context) {
  visit(context);
  return context->cell_x == 0 ? add_point(context) : 0;
}

TEST(a_cluster_that_keeps_changing_stays_awake) {
  start(0);
  ADD_PARALLEL("stir", .body = stir_first_cell, .query = TERMS(WRITE(HEALTH)));
  RUN(20);
  assert_int_equal(visits[0], 20);
  assert_int_equal(visits[1], AFTER);
}

TEST(a_survey_shows_which_cells_sleep_and_their_tiers) {
  start(0);
  ADD_PARALLEL("stir", .body = stir_first_cell, .query = TERMS(WRITE(HEALTH)));
  assert_ok(weft_entity_destroy(world, entities[2]));
  assert_ok(weft_grid_set_tier(world, 3, &(weft_cell_range){1, 0, 2, 0}));
  RUN(AFTER + 1);
  uint8_t cells[3];
  assert_ok(weft_grid_survey(world, &(weft_cell_range){0, 0, 2, 0}, cells));
  assert_int_equal(cells[0], WEFT_CELL_HAS_AWAKE);
  assert_int_equal(cells[1], WEFT_CELL_HAS_ASLEEP | 3);
  assert_int_equal(cells[2], 3);
  assert_int_equal(weft_world_next_entity(world, entities[1]), entities[3]);
  assert_fails(weft_grid_survey(world, &(weft_cell_range){0, 0, CELLS, 0}, cells),
               WEFT_ERROR_ARGUMENT, "there is no cell");
}

TEST(a_change_of_any_column_or_an_arrival_wakes_it_by_the_next_tick) {
  fall_asleep(0);
  assert_ok(set_value(entities[1], POINTS(5)));
  assert_ok(set_value(entities[2], AT(2.25, 0)));
  assert_ok(set_value(entities[3], POINTS(0)));
  SPAWN(AT(4.5, 0), POINTS(0));
  RUN(1);
  assert_memory_equal(visits, ((uint32_t[]){0, 1, 1, 0, 1, 0}), 6 * sizeof(uint32_t));
  RUN(20);
  assert_int_equal(take_visits(), 3 * AFTER);
}

static int poke_last(weft_context *context) {
  ((Health *)weft_context_mut(context, entities[CELLS - 1], HEALTH))->points++;
  return 0;
}

TEST(a_write_by_id_reaches_and_wakes_a_sleeper) {
  fall_asleep(0);
  ADD("poke", .body = poke_last, .writes = TYPES(HEALTH));
  RUN(2);
  assert_int_equal(visits[CELLS - 1], 1);
  assert_int_equal(take_visits(), 1);
}

TEST(the_heartbeat_wakes_each_sleeper_once_in_its_period_staggered) {
  fall_asleep(8);
  for (int period = 0; period < 3; period++) {
    uint32_t before = 0;
    for (int tick = 0; tick < 8; tick++) {
      uint32_t total = 0;
      RUN(1);
      for (int i = 0; i < CELLS; i++) {
        total += visits[i];
      }
      assert_true(total - before <= CELLS / 2);
      before = total;
    }
    for (int i = 0; i < CELLS; i++) {
      assert_int_equal(visits[i], 1);
    }
    take_visits();
  }
}

static weft_query *everyone;

static int count_neighbors(weft_context *context) {
  weft_neighbors around = {0};
  while (weft_context_neighbors(context, everyone, &around)) {
    latch_arrive(context->user);
  }
  return 0;
}

TEST(include_sleeping_neighbors_owner_queries_and_other_schedules_see_sleepers) {
  latch near = 0, rows = 0;
  weft_schedule *draw;
  fall_asleep(0);
  everyone = QUERY(READ(HEALTH));
  ADD_PARALLEL("all", .body = count_neighbors, .user = &near, .query = TERMS(READ(HEALTH)),
               .include_sleeping = true, .neighbors = 4);
  assert_ok(weft_schedule_create(world, &draw));
  assert_ok(weft_schedule_add(
      draw, SYSTEM("draw", WEFT_SYSTEM_QUERY, count_rows, &rows, .query = TERMS(READ(HEALTH)))));
  RUN(1);
  assert_ok(weft_schedule_run(draw, DT));
  assert_ok(weft_schedule_close(draw));
  assert_int_equal(near, 3 * CELLS - 2);
  assert_int_equal(rows, CELLS);
  assert_int_equal(COUNT(READ(HEALTH)), CELLS);
  assert_int_equal(take_visits(), 0);
}

TEST(only_the_schedules_own_ticks_count) {
  weft_schedule *other;
  start(0);
  ADD_QUERY("visit", .body = visit, .query = TERMS(READ(HEALTH)));
  assert_ok(weft_schedule_create(world, &other));
  for (int tick = 0; tick < 50; tick++) {
    assert_ok(weft_schedule_run(tick % 10 == 0 ? schedule : other, DT));
  }
  assert_ok(weft_schedule_close(other));
  assert_int_equal(take_visits(), AFTER * CELLS);
}

TEST(a_cluster_does_not_sleep_before_its_amortized_systems_have_seen_it) {
  start(0);
  ADD_QUERY("slow", .body = visit, .query = TERMS(READ(HEALTH)), .tiers = 1, .cell_amortize = 10);
  RUN(50);
  for (int i = 0; i < CELLS; i++) {
    assert_int_equal(visits[i], 1);
    assert_ok(set_value(entities[i], POINTS(1)));
  }
  RUN(50);
  assert_int_equal(take_visits(), 2 * CELLS);
}

TEST(a_heartbeat_reaches_an_amortized_system) {
  start(20);
  ADD_QUERY("slow", .body = visit, .query = TERMS(READ(HEALTH)), .tiers = 1, .cell_amortize = 4);
  RUN(40);
  take_visits();
  RUN(60);
  for (int i = 0; i < CELLS; i++) {
    assert_in_range(visits[i], 2, 4);
  }
}

TEST(dormancy_needs_at_least_one_tick) {
  assert_fails(weft_schedule_dormancy(schedule, 0, 5), WEFT_ERROR_ARGUMENT, "after");
}

static int visit_health(weft_context *context) {
  expect(context->batch.columns[0] == row_of(context->batch.entities[0], HEALTH));
  return visit(context);
}

TEST(archetypes_without_entities_do_not_disturb_an_amortized_system) {
  start(1);
  ADD_QUERY("slow", .body = visit_health, .query = TERMS(READ(HEALTH)), .tiers = 1,
            .cell_amortize = 2, .body_on_owner = true);
  for (unsigned tick = 0; tick < 100; tick++) {
    char name[16];
    snprintf(name, sizeof name, "Tag%u", tick);
    SPAWN_MANY(0, POINTS(1), DEFAULT(DECLARE(name, .kind = WEFT_KIND_TAG)));
    RUN(1);
  }
  assert_int_equal(take_visits(), 50 * CELLS);
}

int main(void) {
  return run_all_tests();
}
