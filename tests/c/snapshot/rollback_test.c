/* Snapshots that go back into the world that they came from. */
#include "support/test.h"

#include "support/saves.h"
#include "support/stage.h"

TEST(a_destroyed_entity_comes_back_every_time) {
  weft_entity parent = SPAWN(POINTS(1)), child = SPAWN(POINTS(2));
  weft_snapshot *snapshot = NULL;
  assert_ok(weft_entity_set_parent(world, child, parent));
  uint64_t hash = world_hash();
  for (int round = 0; round < 2; round++) {
    assert_ok(weft_world_snapshot(world, &snapshot));
    assert_ok(weft_entity_destroy(world, parent));
    RESTORE(snapshot);
    assert_true(points_of(child) == 2 && weft_entity_parent(world, child) == parent);
    assert_int_equal(world_hash(), hash);
  }
  assert_ok(weft_snapshot_close(snapshot));
}

/* Returns the last id that the peer made. */
static weft_entity play_peer(bool mispredicts) {
  use_threads(1);
  SPAWN_MANY(20, POINTS(1));
  assert_ok(weft_entity_destroy(world, SPAWN(POINTS(2))));
  if (mispredicts) {
    weft_snapshot *snapshot = take_snapshot();
    SPAWN(POINTS(3), DEFAULT(MARKED));
    SPAWN_MANY(30, POINTS(4));
    RESTORE(snapshot);
    assert_ok(weft_snapshot_close(snapshot));
  }
  SPAWN(POINTS(5), DEFAULT(FROZEN));
  weft_entity last = SPAWN(POINTS(6), DEFAULT(MARKED));
  ADD_QUERY("list", .body = note_points, .query = TERMS(READ(HEALTH)));
  RUN(1);
  return last;
}

TEST(a_peer_that_rolls_back_across_a_spawn_agrees_with_one_that_does_not) {
  weft_entity last = play_peer(false);
  uint64_t hash = world_hash(), deep = deep_hash();
  char order[128];
  snprintf(order, sizeof order, "%s", notes());
  clear_notes();
  assert_int_equal(play_peer(true), last);
  assert_true(world_hash() == hash && deep_hash() == deep);
  assert_notes(order);
}

TEST(an_id_from_after_the_snapshot_is_dead_until_the_replay_makes_it) {
  assert_ok(weft_entity_destroy(world, SPAWN(POINTS(0))));
  weft_snapshot *snapshot = take_snapshot();
  weft_entity reused = SPAWN(POINTS(1)), fresh = SPAWN(POINTS(2));
  RESTORE(snapshot);
  assert_false(weft_entity_alive(world, reused) || weft_entity_alive(world, fresh));
  assert_null(row_of(fresh, HEALTH));
  assert_int_equal(SPAWN(POINTS(1)), reused);
  assert_int_equal(SPAWN(POINTS(2)), fresh);
  assert_ok(weft_snapshot_close(snapshot));
}

static int32_t copies[4];

/* A binding frees a value once it has no copy. */
static void count_copies(void *user, uint32_t handle, int32_t change) {
  (void)user;
  if ((copies[handle] += change) == 0) {
    note("freed-%u", (unsigned)handle);
  }
}

TEST(an_entity_comes_back_with_its_very_object) {
  weft_type sprite = DECLARE("Sprite", .kind = WEFT_KIND_OBJECT, .count = count_copies);
  weft_entity entity = SPAWN({sprite, &(uint32_t){1}, NULL});
  weft_snapshot *snapshot = take_snapshot();
  assert_ok(weft_entity_destroy(world, entity));
  SPAWN({sprite, &(uint32_t){2}, NULL});
  RESTORE(snapshot);
  assert_int_equal(*(const uint32_t *)row_of(entity, sprite), 1);
  assert_notes("freed-2");
  assert_ok(weft_entity_destroy(world, entity));
  assert_notes("");
  assert_ok(weft_world_snapshot(world, &snapshot));
  assert_notes("freed-1");
  assert_ok(weft_snapshot_close(snapshot));
}

TEST(objects_go_to_another_world_only_with_its_own_handles) {
  weft_type sprite = DECLARE("Sprite", .kind = WEFT_KIND_OBJECT, .count = count_copies);
  weft_entity entity = SPAWN({sprite, &(uint32_t){1}, NULL});
  weft_snapshot *snapshot = take_snapshot();
  save bytes = save_of_snapshot(snapshot);
  size_t count;
  const weft_object *object = weft_snapshot_objects(snapshot, &count);
  assert_true(count == 1 && object->entity == entity && object->handle == 1);
  assert_ok(weft_snapshot_close(snapshot));
  assert_refused(load_save(bytes, NULL), WEFT_ERROR_ARGUMENT, "Sprite", "another world");
  assert_ok(load_save(bytes, &(weft_restore_desc){.handles = ARRAY(uint32_t, 3)}));
  assert_int_equal(*(const uint32_t *)row_of(entity, sprite), 3);
  assert_notes("freed-1");
  free(bytes.bytes);
}

TEST(a_snapshot_outlives_its_world_and_lets_go_of_its_objects) {
  weft_world *first;
  weft_type sprite, health;
  weft_entity entity;
  weft_snapshot *snapshot = NULL;
  assert_ok(weft_world_create(NULL, &first));
  assert_ok(weft_type_declare(
      first, TYPE("Sprite", .kind = WEFT_KIND_OBJECT, .count = count_copies), &sprite));
  assert_ok(weft_type_declare(first, TYPE(WEFT_STRUCT_DESC(Health, WEFT_KIND_COMPONENT)), &health));
  assert_ok(weft_entity_spawn(
      first, VALUES({sprite, &(uint32_t){1}, NULL}, {health, &(Health){5, 0}, NULL}), &entity));
  assert_ok(weft_world_snapshot(first, &snapshot));
  assert_fails(weft_world_snapshot(world, &snapshot), WEFT_ERROR_ARGUMENT, "another open world");
  assert_ok(weft_world_close(first));
  assert_notes("freed-1");
  assert_ok(weft_world_restore(world, snapshot, &(weft_restore_desc){.drop = true}));
  assert_int_equal(points_of(entity), 5);
  assert_ok(weft_snapshot_close(snapshot));
}

TEST(a_write_through_a_row_that_was_kept_across_a_snapshot_is_seen) {
  weft_entity entity = SPAWN(POINTS(1));
  void *row;
  Score *score = data_of(SCORE);
  assert_ok(weft_entity_mut(world, entity, HEALTH, &row));
  weft_snapshot *snapshot = take_snapshot();
  for (int32_t points = 2; points < 4; points++) {
    ((Health *)row)->points = score->low = points;
    assert_ok(weft_world_snapshot(world, &snapshot));
  }
  ((Health *)row)->points = score->low = 9;
  RESTORE(snapshot);
  assert_true(points_of(entity) == 3 && score->low == 3);
  assert_ok(weft_snapshot_close(snapshot));
}

static int raise_tier(weft_context *context) {
  return (int)weft_grid_set_tier(world, 1 + (uint32_t)context->tick, NULL);
}

TEST(a_tier_that_a_run_sets_for_the_next_is_state) {
  uint32_t tier;
  fill_grid(2, 2, false, NULL);
  ADD("raise", .body = raise_tier);
  RUN(1);
  weft_snapshot *snapshot = take_snapshot();
  RUN(1);
  RESTORE(snapshot);
  assert_ok(weft_grid_get_tier(world, 1, 1, &tier));
  assert_int_equal(tier, 1);
  assert_ok(weft_snapshot_close(snapshot));
}

TEST(a_grid_that_replaced_another_is_state) {
  weft_entity entities[16];
  fill_grid(4, 4, false, entities);
  assert_ok(weft_grid_set_tier(world, 2, &(weft_cell_range){1, 1, 2, 2}));
  assert_ok(set_value(entities[0], DEFAULT(VELOCITY)));
  weft_snapshot *snapshot = take_snapshot();
  uint64_t before = deep_hash();
  assert_ok(weft_grid_declare(world, &(weft_grid_desc){VELOCITY, 2, 3, 5, .axes = {"y", "x"}}));
  uint64_t after = deep_hash();
  save bytes = save_of_world();
  RESTORE(snapshot);
  assert_ok(weft_world_verify(world));
  assert_int_equal(deep_hash(), before);
  assert_ok(weft_snapshot_close(snapshot));
  assert_ok(load_save(bytes, NULL));
  assert_ok(weft_world_verify(world));
  assert_int_equal(deep_hash(), after);
  use_threads(1);
  GRID(.cell_size = 1, .columns = 4, .rows = 4);
  assert_ok(load_save(bytes, NULL));
  assert_int_equal(deep_hash(), after);
  free(bytes.bytes);
}

TEST(a_restore_clears_a_fault) {
  bool breaks = true;
  ADD("spawn", .body = spawn_marked, .reads = NO_TYPES);
  ADD("break", .body = break_down, .should_run = run_if_set, .user = &breaks, .reads = NO_TYPES);
  weft_snapshot *snapshot = take_snapshot();
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "broken");
  RESTORE(snapshot);
  assert_false(weft_schedule_faulted(schedule));
  breaks = false;
  RUN(1);
  assert_true(COUNT(WITH(MARKED)) == 1 && weft_schedule_tick(schedule) == 1);
  assert_ok(weft_snapshot_close(snapshot));
}

TEST(what_is_excluded_is_neither_saved_nor_restored) {
  weft_snapshot_values values;
  weft_snapshot *earlier = take_snapshot();
  assert_ok(weft_world_exclude(world, SCORE, true));
  assert_fails(weft_world_exclude(world, HEALTH, true), WEFT_ERROR_ARGUMENT, "Health");
  weft_snapshot *later = take_snapshot();
  assert_ok(weft_snapshot_data(later, SCORE, &values));
  assert_true(values.excluded && values.data == NULL);
  ((Score *)data_of(SCORE))->total = 5;
  RESTORE(earlier);
  assert_ok(weft_world_exclude(world, SCORE, false));
  RESTORE(later);
  assert_int_equal(((Score *)data_of(SCORE))->total, 5);
  assert_ok(weft_snapshot_close(earlier));
  assert_ok(weft_snapshot_close(later));
}

TEST(a_snapshot_outlives_a_reload) {
  begin_load();
  weft_type cargo = RELOADABLE("Cargo", .fields = "int32_t kept, lost;");
  assert_ok(end_stage());
  weft_entity entity = SPAWN({cargo, ARRAY(int32_t, 4, 5), NULL});
  weft_snapshot *snapshot = take_snapshot();
  begin_reload();
  RELOADABLE("Cargo", .fields = "double gained, kept;", .defaults = ARRAY(double, 8, 0));
  assert_ok(end_stage());
  for (int round = 0; round < 2; round++) {
    assert_ok(set_value(entity, (weft_value){cargo, ARRAY(double, 1, 1), NULL}));
    RESTORE(snapshot);
    assert_memory_equal(row_of(entity, cargo), ARRAY(double, 8, 4), 2 * sizeof(double));
    assert_ok(weft_world_snapshot(world, &snapshot));
  }
  assert_ok(weft_snapshot_close(snapshot));
}

static int misuse(weft_context *context) {
  weft_snapshot *snapshot = context->user;
  expect_fails(weft_world_snapshot(world, &snapshot), WEFT_ERROR_STATE, "snapshot");
  expect_fails(weft_world_restore(world, snapshot, NULL), WEFT_ERROR_STATE, "restore");
  expect_fails(weft_world_save_to(world, write_notes, NULL), WEFT_ERROR_STATE, "save");
  return 0;
}

static void look_between_systems(void *user, const char *system, weft_probe_point point) {
  (void)system, (void)point;
  expect_ok(weft_world_snapshot(world, user));
}

TEST(the_world_must_be_idle) {
  weft_snapshot *snapshot = take_snapshot(), *probed = NULL;
  ADD("misuse", .body = misuse, .user = snapshot);
  assert_ok(
      weft_schedule_probe(schedule, &(weft_probe_desc){look_between_systems, .user = &probed}));
  RUN(1);
  assert_refused(weft_world_restore(world, probed, NULL), WEFT_ERROR_STATE, "middle of a tick");
  assert_refused(weft_world_restore(world, NULL, NULL), WEFT_ERROR_ARGUMENT, "NULL");
  assert_ok(weft_stage_begin(world));
  assert_fails(weft_world_restore(world, snapshot, NULL), WEFT_ERROR_STATE, "");
  assert_ok(weft_stage_abort(world));
  assert_ok(weft_snapshot_close(snapshot));
  assert_ok(weft_snapshot_close(probed));
}

/* It writes behind the engine's back, which shows whether a column is copied. */
TEST(only_what_changed_is_copied) {
  weft_entity busy = SPAWN(POINTS(1), AT(1, 1), DEFAULT(MARKED)), idle = SPAWN(POINTS(1));
  ADD_QUERY("add", .body = add_point, .query = TERMS(WRITE(HEALTH), WITH(MARKED)));
  weft_snapshot *snapshot = take_snapshot();
  RUN(1);
  assert_ok(weft_world_snapshot(world, &snapshot));
  ((Health *)row_of(idle, HEALTH))->points = 50;
  ((Position *)row_of(busy, POSITION))->x = 50;
  RUN(1);
  assert_ok(weft_world_snapshot(world, &snapshot));
  assert_int_equal(((const Health *)weft_snapshot_get(snapshot, busy, HEALTH))->points, 3);
  assert_int_equal(((const Health *)weft_snapshot_get(snapshot, idle, HEALTH))->points, 1);
  assert_true(((const Position *)weft_snapshot_get(snapshot, busy, POSITION))->x == 1);
  RUN(1);
  RESTORE(snapshot);
  assert_true(points_of(busy) == 3 && points_of(idle) == 50);
  assert_ok(weft_snapshot_close(snapshot));
}

int main(void) {
  return run_all_tests();
}
