#include "support/test.h"

static const uint8_t ARMOR_ONLY[sizeof(Health)] = {0, 0, 0, 0, 1, 1, 1, 1};

TEST(a_spawn_stores_its_values_and_the_defaults_of_the_rest) {
  weft_entity entity = SPAWN(DEFAULT(HEALTH), AT(1, 2), DEFAULT(FROZEN), DEFAULT(VELOCITY));
  assert_true(weft_entity_alive(world, entity));
  assert_in_range(entity, 1, ((uint64_t)1 << 46) - 1);
  assert_memory_equal(row_of(entity, POSITION), (&(Position){1, 2}), sizeof(Position));
  assert_memory_equal(row_of(entity, HEALTH), (&(Health){100, 7}), sizeof(Health));
  assert_memory_equal(row_of(entity, VELOCITY), (&(Velocity){0, 0}), sizeof(Velocity));
  assert_true(weft_entity_has(world, entity, FROZEN));
  assert_false(weft_entity_has(world, entity, TARGET));
  assert_null(row_of(entity, TARGET));
}

TEST(an_entity_needs_no_component) {
  weft_entity entity;
  assert_ok(weft_entity_spawn(world, NULL, 0, &entity));
  assert_ok(set_value(entity, POINTS(1)));
  assert_ok(weft_entity_remove(world, entity, HEALTH));
  assert_true(weft_entity_alive(world, entity));
  assert_int_equal(weft_world_entity_count(world), 1);
}

TEST(set_merges_into_the_present_value_or_the_defaults) {
  weft_value armor = {HEALTH, &(Health){-1, 9}, ARMOR_ONLY};
  weft_entity present = SPAWN(POINTS(5));
  weft_entity absent = SPAWN(AT(0, 0));
  assert_ok(set_value(present, armor));
  assert_ok(set_value(absent, armor));
  assert_memory_equal(row_of(present, HEALTH), (&(Health){5, 9}), sizeof(Health));
  assert_memory_equal(row_of(absent, HEALTH), (&(Health){100, 9}), sizeof(Health));
  assert_memory_equal(row_of(SPAWN(armor), HEALTH), (&(Health){100, 9}), sizeof(Health));
  assert_ok(set_value(present, DEFAULT(HEALTH)));
  assert_int_equal(points_of(present), 5);
}

TEST(a_value_may_point_into_storage_that_the_call_moves) {
  GRID(.cell_size = 1, .columns = 4, .rows = 4);
  weft_entity first = SPAWN(AT(3, 2), POINTS(42));
  for (int i = 0; i < 300; i++) {
    weft_entity copy = SPAWN(AT(3, 2), {HEALTH, row_of(first, HEALTH), NULL});
    assert_int_equal(points_of(copy), 42);
    assert_ok(set_value(copy, (weft_value){VELOCITY, row_of(copy, POSITION), NULL}));
    assert_memory_equal(row_of(copy, VELOCITY), (&(Velocity){3, 2}), sizeof(Velocity));
    assert_ok(weft_entity_remove(world, copy, VELOCITY));
    assert_ok(set_value(copy, (weft_value){HEALTH, row_of(copy, HEALTH), NULL}));
  }
}

TEST(moving_and_destroying_keep_every_other_row) {
  enum { ENTITIES = 3000 };
  static weft_entity entities[ENTITIES];
  for (int i = 0; i < ENTITIES; i++) {
    entities[i] = SPAWN(POINTS(i), AT(i, 0));
  }
  for (int i = 0; i < ENTITIES; i += 3) {
    assert_ok(weft_entity_destroy(world, entities[i]));
    assert_ok(weft_entity_remove(world, entities[i + 1], POSITION));
  }
  for (int i = 0; i < ENTITIES; i++) {
    assert_int_equal(points_of(entities[i]), i % 3 == 0 ? INT32_MIN : i);
    assert_int_equal(weft_entity_has(world, entities[i], POSITION), i % 3 == 2);
  }
}

TEST(removing_an_absent_component_changes_nothing) {
  weft_entity entity = SPAWN(POINTS(1));
  uint64_t hash = world_hash();
  assert_ok(weft_entity_remove(world, entity, POSITION));
  assert_int_equal(world_hash(), hash);
}

TEST(mut_writes_in_place) {
  void *row;
  weft_entity entity = SPAWN(POINTS(1));
  assert_ok(weft_entity_mut(world, entity, HEALTH, &row));
  ((Health *)row)->points = 2;
  assert_int_equal(points_of(entity), 2);
  assert_ok(weft_entity_mut(world, entity, POSITION, &row));
  assert_null(row);
}

TEST(a_dead_or_made_up_id_is_refused) {
  weft_entity dead = SPAWN(POINTS(1));
  assert_ok(weft_entity_destroy(world, dead));
  weft_entity living = SPAWN(POINTS(2));
  const weft_entity ids[] = {
      dead, 0, living + 1, living | (uint64_t)1 << 46, living | (uint64_t)1 << 63, UINT64_MAX};
  for (uint32_t i = 0; i < COUNT_OF(ids); i++) {
    assert_false(weft_entity_alive(world, ids[i]));
    assert_false(weft_entity_has(world, ids[i], HEALTH));
    assert_null(row_of(ids[i], HEALTH));
    assert_refused(weft_entity_destroy(world, ids[i]), WEFT_ERROR_DEAD, "entity");
    assert_refused(set_value(ids[i], POINTS(3)), WEFT_ERROR_DEAD, "entity");
    assert_refused(weft_entity_remove(world, ids[i], HEALTH), WEFT_ERROR_DEAD, "entity");
  }
}

TEST(what_is_not_a_component_is_refused) {
  const void *row;
  weft_entity entity = SPAWN(POINTS(1));
  assert_refused(set_value(entity, DEFAULT(SCORE)), WEFT_ERROR_ARGUMENT, "Score", "resource");
  assert_refused(set_value(entity, DEFAULT(999)), WEFT_ERROR_ARGUMENT, "999");
  assert_refused(weft_entity_remove(world, entity, HIT), WEFT_ERROR_ARGUMENT, "Hit");
  assert_refused(weft_entity_get(world, entity, FRONT, &row), WEFT_ERROR_ARGUMENT, "Front");
  assert_refused(weft_entity_spawn(world, VALUES(POINTS(1), DEFAULT(0)), NULL), WEFT_ERROR_ARGUMENT,
                 "");
  assert_false(weft_entity_has(world, entity, 999));
}

TEST(a_component_given_twice_is_refused) {
  assert_refused(weft_entity_spawn(world, VALUES(POINTS(1), AT(0, 0), POINTS(2)), NULL),
                 WEFT_ERROR_ARGUMENT, "Health");
}

static int compare_ids(const void *first, const void *second) {
  weft_entity a = *(const weft_entity *)first, b = *(const weft_entity *)second;
  return (a > b) - (a < b);
}

TEST(an_id_is_never_given_twice) {
  /* Enough to use up the generations of a slot. */
#ifdef WEFT_STRESS
  const uint32_t count = 5000;
#else
  const uint32_t count = 540000;
#endif
  weft_entity *ids = calloc(count, sizeof *ids);
  for (uint32_t i = 0; i < count; i++) {
    ids[i] = SPAWN(DEFAULT(FROZEN));
    assert_true(ids[i] < (uint64_t)1 << 46);
    assert_true(i == 0 || !weft_entity_alive(world, ids[i / 2]));
    assert_ok(weft_entity_destroy(world, ids[i]));
  }
  qsort(ids, count, sizeof *ids, compare_ids);
  for (uint32_t i = 1; i < count; i++) {
    assert_true(ids[i] != ids[i - 1]);
  }
  free(ids);
}

#ifndef WEFT_STRESS
TEST(a_slot_holds_its_stated_number_of_entities_in_turn) {
  uint32_t held = 0;
  for (weft_entity entity; (entity = SPAWN(DEFAULT(FROZEN))) % (1 << 27) == 1; held++) {
    assert_ok(weft_entity_destroy(world, entity));
  }
  assert_int_equal(held, 262143);
}
#endif

TEST(more_entities_than_the_limit_are_refused_at_once) {
  size_t peak = memory.peak_bytes;
  assert_refused(weft_entity_spawn_many(world, WEFT_MAX_ENTITIES + 1u, NULL, 0, NULL, NULL),
                 WEFT_ERROR_LIMIT, "entities");
  assert_refused(weft_entity_spawn_many(world, UINT32_MAX, NULL, 0, NULL, NULL), WEFT_ERROR_LIMIT,
                 "entities");
  assert_true(memory.peak_bytes < peak + 65536);
}

#ifdef WEFT_STRESS
TEST(running_out_of_ids_is_a_clean_error) {
  weft_entity last = SPAWN(DEFAULT(FROZEN));
  SPAWN_MANY(65534, DEFAULT(FROZEN));
  assert_refused(weft_entity_spawn(world, NULL, 0, NULL), WEFT_ERROR_LIMIT, "entities");
  int reuses = 0;
  do {
    assert_ok(weft_entity_destroy(world, last));
  } while (weft_entity_spawn(world, NULL, 0, &last) == WEFT_OK && ++reuses < 100);
  assert_in_range(reuses, 1, 3);
  assert_int_equal(weft_world_entity_count(world), 65534);
  ADD("spawner", .body = spawn_marked, .reads = NO_TYPES);
  assert_faults("spawner", WEFT_ERROR_LIMIT, "entities");
}
#endif

int main(void) {
  return run_all_tests();
}
