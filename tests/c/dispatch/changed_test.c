#include "support/test.h"

static weft_entity entities[3];

/* Three cells of one entity each, which the watcher has seen. */
static void start_watching(void) {
  fill_grid(3, 1, false, entities);
  ADD_QUERY("watch", .body = note_column, .query = TERMS(READ(POSITION)), .changed = TYPES(HEALTH));
  RUN(2);
  assert_notes("0 1 2");
}

static Health *health_for_writing(weft_entity entity) {
  void *row;
  assert_ok(weft_entity_mut(world, entity, HEALTH, &row));
  return row;
}

TEST(every_kind_of_owner_write_is_seen_once) {
  weft_iterator *iterator;
  start_watching();
  assert_ok(set_value(entities[1], POINTS(5)));
  RUN(2);
  health_for_writing(entities[2])->armor++;
  RUN(2);
  assert_ok(weft_query_begin(QUERY(WRITE(HEALTH)), &(weft_area){0, 0, 1, 1}, &iterator));
  ((Health *)weft_iterator_next(iterator)->columns[0])->points++;
  assert_ok(weft_iterator_end(iterator));
  RUN(2);
  assert_notes("1 2 0");
}

TEST(access_that_leaves_the_bytes_alone_is_no_change) {
  start_watching();
  assert_ok(set_value(entities[1], POINTS(0)));
  health_for_writing(entities[2])->armor = 0;
  assert_ok(set_value(entities[0], AT(0.25, 0.25)));
  ADD_PARALLEL("idle", .body = do_nothing, .query = TERMS(WRITE(HEALTH)));
  RUN(3);
  assert_notes("");
}

TEST(an_arrival_is_seen_and_a_departure_is_not) {
  start_watching();
  weft_entity visitor = SPAWN(AT(0.5, 0), POINTS(0));
  RUN(2);
  assert_ok(set_value(visitor, AT(2.5, 0)));
  RUN(2);
  assert_ok(set_value(entities[1], DEFAULT(FROZEN)));
  RUN(2);
  assert_ok(weft_entity_destroy(world, entities[2]));
  RUN(2);
  assert_notes("0 2 1");
}

static int change_at_tick_3(weft_context *context) {
  return context->tick == 3 && context->cell_x == 1 ? add_point(context) : 0;
}

TEST(a_systems_write_is_seen_once_before_or_after_the_watcher) {
  start_watching();
  ADD_PARALLEL("write", .body = change_at_tick_3, .query = TERMS(WRITE(HEALTH)));
  ADD_QUERY("late", .body = note_points, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH));
  RUN(1);
  assert_notes("0 0 0");
  RUN(1);
  assert_notes("1");
  RUN(3);
  assert_notes("1");
}

static int mutate_by_id(weft_context *context) {
  if (context->tick == 2) {
    ((Health *)weft_context_mut(context, entities[0], HEALTH))->points++;
    weft_context_mut(context, entities[1], HEALTH);
    weft_context_set(context, entities[2], &POINTS(9));
  }
  return 0;
}

TEST(writes_by_id_and_by_command_are_seen) {
  start_watching();
  ADD("mutate", .body = mutate_by_id, .writes = TYPES(HEALTH));
  RUN(4);
  assert_notes("0 2");
}

TEST(a_system_does_not_trigger_itself_but_does_trigger_others) {
  start_watching();
  ADD_PARALLEL("self", .body = add_point, .query = TERMS(WRITE(HEALTH)), .changed = TYPES(HEALTH));
  RUN(5);
  assert_int_equal(points_of(entities[0]), 1);
  assert_notes("0 1 2");
}

static int change_right_neighbor(weft_context *context) {
  if (context->cell_x == 0) {
    ((Health *)weft_context_mut(context, entities[1], HEALTH))->points++;
  }
  return context->batch.count > 0 ? note_column(context) : 0;
}

TEST(a_system_does_not_trigger_itself_through_a_neighbor) {
  fill_grid(3, 1, false, entities);
  ADD_PARALLEL("self", .body = change_right_neighbor, .query = TERMS(WRITE(HEALTH)),
               .changed = TYPES(HEALTH), .checkerboard = WEFT_CHECKERBOARD_WRITE_4);
  RUN(3);
  assert_notes("0 1 2");
  assert_ok(set_value(entities[0], POINTS(7)));
  RUN(3);
  assert_notes("0");
}

TEST(a_change_waits_for_a_watcher_that_is_disabled_or_filtered_out) {
  fill_grid(3, 1, false, entities);
  ADD_QUERY("watch", .body = note_column, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH),
            .tiers = 1);
  RUN(1);
  assert_ok(weft_schedule_enable(schedule, "watch", false));
  assert_ok(weft_grid_set_tier(world, 1, &(weft_cell_range){0, 0, 0, 0}));
  assert_ok(set_value(entities[0], POINTS(1)));
  assert_ok(set_value(entities[2], POINTS(1)));
  RUN(2);
  assert_ok(weft_schedule_enable(schedule, "watch", true));
  RUN(2);
  assert_ok(weft_grid_set_tier(world, 0, NULL));
  RUN(2);
  assert_notes("0 1 2 2 0");
}

TEST(any_of_several_watched_columns_counts_also_when_another_schedule_writes) {
  weft_schedule *other;
  fill_grid(3, 1, false, entities);
  ADD_QUERY("watch", .body = note_column, .query = TERMS(WITH(HEALTH)),
            .changed = TYPES(POSITION, HEALTH));
  assert_ok(weft_schedule_create(world, &other));
  assert_ok(weft_schedule_add(
      other, SYSTEM("write", WEFT_SYSTEM_QUERY, change_at_tick_3, .query = TERMS(WRITE(HEALTH)))));
  RUN(1);
  assert_ok(set_value(entities[2], AT(2.25, 0)));
  for (int tick = 0; tick < 6; tick++) {
    assert_ok(weft_schedule_run(other, DT));
    RUN(1);
  }
  assert_ok(weft_schedule_close(other));
  assert_notes("0 1 2 2 1");
}

static int note_changed_rows(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    if (((const Health *)context->batch.columns[0])[i].points != 0) {
      note("seen");
    }
  }
  return 0;
}

TEST(a_change_follows_a_row_that_fills_a_hole_in_another_cluster) {
  weft_entity first = SPAWN(POINTS(0));
  SPAWN_MANY(20000, POINTS(0));
  weft_entity last = SPAWN(POINTS(0));
  ADD_QUERY("watch", .body = note_changed_rows, .query = TERMS(READ(HEALTH)),
            .changed = TYPES(HEALTH));
  RUN(1);
  health_for_writing(last)->points = 1;
  assert_ok(weft_entity_destroy(world, first));
  RUN(2);
  assert_notes("seen");
}

static int fail_at_tick_0(weft_context *context) {
  note_column(context);
  return context->tick == 0 && context->cell_x == 1;
}

TEST(clusters_that_a_fault_left_unvisited_are_still_due) {
  fill_grid(3, 1, false, entities);
  ADD_QUERY("watch", .body = fail_at_tick_0, .query = TERMS(READ(HEALTH)),
            .changed = TYPES(HEALTH));
  assert_faults("watch", 1, "");
  assert_notes("0 1");
  RUN(1);
  assert_int_equal(occurrences(notes(), "2"), 1);
}

TEST(a_schedule_that_ran_before_anything_was_watched_reports_its_writes) {
  weft_schedule *writer = schedule;
  SPAWN(POINTS(0));
  ADD_QUERY("write", .body = add_point, .query = TERMS(WRITE(HEALTH)));
  RUN(3);
  assert_ok(weft_schedule_create(world, &schedule));
  ADD_QUERY("watch", .body = note_points, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH));
  RUN(1);
  assert_ok(weft_schedule_run(writer, DT));
  RUN(1);
  assert_ok(weft_schedule_close(writer));
  assert_notes("3 4");
}

int main(void) {
  return run_all_tests();
}
