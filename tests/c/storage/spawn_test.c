#include "support/test.h"

enum { MANY = 5000 };

static weft_entity spawned[MANY];

static int number_rows(void *user, uint32_t first, const weft_batch *batch) {
  uint32_t *seen = user;
  expect(first == *seen && batch->count > 0);
  Position *positions = batch->columns[0];
  Health *healths = batch->columns[1];
  for (uint32_t i = 0; i < batch->count; i++) {
    expect(healths[i].points == 100);
    healths[i].points = (int32_t)(first + i);
    positions[i].x = (float)((first + i) % 10);
    spawned[first + i] = batch->entities[i];
  }
  *seen += batch->count;
  return 0;
}

static weft_status spawn_numbered(weft_init_fn init) {
  uint32_t seen = 0;
  return weft_entity_spawn_many(world, MANY, VALUES(AT(0, 0), DEFAULT(HEALTH)), init, &seen);
}

TEST(spawning_none_does_nothing) {
  uint64_t hash = world_hash();
  assert_ok(weft_entity_spawn_many(world, 0, VALUES(POINTS(1)), number_rows, NULL));
  assert_int_equal(weft_world_entity_count(world), 0);
  assert_int_equal(world_hash(), hash);
}

TEST(entities_with_only_a_tag_are_counted) {
  SPAWN_MANY(MANY, DEFAULT(FROZEN));
  assert_int_equal(COUNT(WITH(FROZEN)), MANY);
  assert_int_equal(weft_world_entity_count(world), MANY);
}

TEST(init_fills_each_row_once_in_order) {
  SPAWN(AT(0, 0), POINTS(-1));
  assert_ok(spawn_numbered(number_rows));
  for (int i = 0; i < MANY; i++) {
    assert_int_equal(points_of(spawned[i]), i);
  }
}

static int check_cells(weft_context *context) {
  const Position *positions = context->batch.columns[0];
  for (uint32_t i = 0; i < context->batch.count; i++) {
    expect((int32_t)positions[i].x == context->cell_x);
  }
  return count_rows(context);
}

static int spawn_in_body(weft_context *context) {
  (void)context;
  return (int)spawn_numbered(number_rows);
}

TEST(rows_are_binned_at_once_by_the_positions_that_init_wrote) {
  latch rows = 0;
  GRID(.cell_size = 1, .columns = 10, .rows = 1);
  ADD("spawn", .body = spawn_in_body);
  ADD_QUERY("check", .body = check_cells, .user = &rows, .query = TERMS(READ(POSITION)));
  RUN(1);
  assert_int_equal(rows, MANY);
}

static int fail_near_the_end(void *user, uint32_t first, const weft_batch *batch) {
  number_rows(user, first, batch);
  return first + batch->count == MANY;
}

TEST(a_failed_init_undoes_the_whole_spawn) {
  SPAWN_MANY(3, AT(0, 0), POINTS(1));
  OBSERVE(ADD, HEALTH, note_name);
  OBSERVE(REMOVE, HEALTH, note_name);
  assert_refused(spawn_numbered(fail_near_the_end), WEFT_ERROR_FAULT, "init");
  assert_int_equal(weft_world_entity_count(world), 3);
  assert_false(weft_entity_alive(world, spawned[0]));
  assert_notes("");
}

TEST(the_ids_of_an_undone_spawn_stay_dead) {
  assert_fails(spawn_numbered(fail_near_the_end), WEFT_ERROR_FAULT, "");
  SPAWN_MANY(MANY, POINTS(1));
  for (int i = 0; i < MANY; i++) {
    assert_false(weft_entity_alive(world, spawned[i]));
  }
}

static int change_inside_init(void *user, uint32_t first, const weft_batch *batch) {
  for (uint32_t i = 0; i < batch->count; i++) {
    weft_entity child;
    expect_ok(weft_entity_spawn(world, VALUES(DEFAULT(MARKED)), &child));
    expect_ok(weft_entity_set_parent(world, child, batch->entities[i]));
    expect_ok(set_value(batch->entities[i], DEFAULT(FROZEN)));
    expect(!weft_entity_alive(world, child));
  }
  return number_rows(user, first, batch);
}

TEST(changes_inside_init_wait_for_its_end) {
  assert_ok(spawn_numbered(change_inside_init));
  assert_int_equal(COUNT(WITH(FROZEN), WITH(HEALTH)), MANY);
  assert_int_equal(COUNT(WITH(MARKED)), MANY);
  assert_int_equal(points_of(spawned[MANY - 1]), MANY - 1);
  assert_true(weft_entity_has(world, weft_entity_next_child(world, spawned[7], 0), MARKED));
}

TEST(a_spawn_with_init_inside_an_iteration_waits_too) {
  weft_iterator *iterator;
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  assert_ok(spawn_numbered(number_rows));
  assert_null(weft_iterator_next(iterator));
  assert_int_equal(weft_world_entity_count(world), 0);
  assert_ok(weft_iterator_end(iterator));
  for (int i = 0; i < MANY; i++) {
    assert_int_equal(points_of(spawned[i]), i);
  }
}

static int destroy_all(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    weft_context_destroy(context, context->batch.entities[i]);
  }
  return 0;
}

#ifndef WEFT_STRESS /* whose slots retire too soon */
TEST(spawning_and_destroying_in_waves_keeps_memory_flat) {
  size_t settled = 0;
  ADD_QUERY("destroy", .body = destroy_all, .query = TERMS(WITH(HEALTH)));
  for (int wave = 0; wave < 40; wave++) {
    SPAWN_MANY(MANY, POINTS(1));
    RUN(1);
    settled = wave == 4 ? memory.bytes : settled;
  }
  assert_true(memory.bytes <= settled);
}
#endif

TEST(an_emptied_archetype_fills_again) {
  ADD_QUERY("destroy", .body = destroy_all, .query = TERMS(WITH(HEALTH)));
  SPAWN_MANY(MANY, POINTS(1));
  RUN(1);
  assert_int_equal(COUNT(WITH(HEALTH)), 0);
  assert_int_equal(points_of(SPAWN(POINTS(2))), 2);
}

static int spawn_deeper(void *user, uint32_t first, const weft_batch *batch) {
  (void)first;
  (void)batch;
  int *left = user;
  if (--*left == 0) {
    return 0;
  }
  weft_status status = weft_entity_spawn_many(world, 1, VALUES(POINTS(1)), spawn_deeper, left);
  if (status == WEFT_ERROR_LIMIT) {
    note("%s", weft_last_error());
  }
  return (int)status;
}

TEST(calls_of_spawn_many_nest_up_to_their_limit) {
  int left = WEFT_MAX_SPAWN_DEPTH + 1;
  assert_refused(weft_entity_spawn_many(world, 1, NULL, 0, spawn_deeper, &left), WEFT_ERROR_FAULT,
                 "init");
  assert_mentions(notes(), "spawn_many", "1024");
  left = WEFT_MAX_SPAWN_DEPTH;
  assert_ok(weft_entity_spawn_many(world, 1, NULL, 0, spawn_deeper, &left));
  assert_int_equal(weft_world_entity_count(world), WEFT_MAX_SPAWN_DEPTH);
}

int main(void) {
  return run_all_tests();
}
