#include "support/test.h"

static weft_iterator *begin(weft_query *query) {
  weft_iterator *iterator = NULL;
  assert_ok(weft_query_begin(query, NULL, &iterator));
  return iterator;
}

static weft_status try_query(weft_terms terms) {
  weft_query *query;
  return weft_query_create(world, terms.items, terms.count, &query);
}

TEST(each_kind_of_term_filters) {
  SPAWN_MANY(1, AT(0, 0));
  SPAWN_MANY(2, AT(0, 0), POINTS(1));
  SPAWN_MANY(4, AT(0, 0), DEFAULT(FROZEN));
  SPAWN_MANY(8, POINTS(1), DEFAULT(MARKED));
  SPAWN_MANY(16, DEFAULT(VELOCITY));
  assert_int_equal(COUNT(READ(POSITION)), 7);
  assert_int_equal(COUNT(WRITE(POSITION), READ(HEALTH)), 2);
  assert_int_equal(COUNT(WITH(POSITION), WITHOUT(FROZEN)), 3);
  assert_int_equal(COUNT(READ(POSITION), MAYBE(HEALTH)), 7);
  assert_int_equal(COUNT(READ(FROZEN)), 4);
  assert_int_equal(COUNT(WITHOUT(POSITION)), 24);
  assert_int_equal(COUNT(ANY(FROZEN, 0), ANY(HEALTH, 0)), 14);
  assert_int_equal(COUNT(ANY(FROZEN, 0), ANY(POSITION, 200), ANY(HEALTH, 0), ANY(TARGET, 200)), 6);
  assert_int_equal(count_matches((weft_terms){0}), 31);
}

TEST(a_query_sees_archetypes_made_after_it) {
  uint32_t count;
  weft_query *query = QUERY(READ(HEALTH));
  assert_ok(weft_query_count(query, &count));
  assert_int_equal(count, 0);
  SPAWN(POINTS(1));
  SPAWN(POINTS(1), DEFAULT(DECLARE("Later", .kind = WEFT_KIND_TAG)));
  assert_ok(weft_query_count(query, &count));
  assert_int_equal(count, 2);
}

TEST(columns_follow_the_terms) {
  weft_entity entity = SPAWN(AT(1, 2), POINTS(3), DEFAULT(FROZEN), DEFAULT(TARGET));
  weft_iterator *iterator = begin(QUERY(WITH(TARGET), WRITE(HEALTH), MAYBE(VELOCITY),
                                        MAYBE(POSITION), MAYBE(FROZEN), MAYBE(MARKED)));
  const weft_batch *batch = weft_iterator_next(iterator);
  assert_int_equal(batch->count, 1);
  assert_int_equal(batch->entities[0], entity);
  assert_null(batch->columns[0]);
  assert_ptr_equal(batch->columns[1], row_of(entity, HEALTH));
  assert_null(batch->columns[2]);
  assert_ptr_equal(batch->columns[3], row_of(entity, POSITION));
  assert_non_null(batch->columns[4]);
  assert_null(batch->columns[5]);
  assert_null(weft_iterator_next(iterator));
  assert_null(weft_iterator_next(iterator));
  assert_ok(weft_iterator_end(iterator));
}

TEST(batches_are_bounded_aligned_and_never_empty) {
  uint32_t rows = 0, batches = 0;
  weft_type byte = DECLARE("Byte", .fields = "char c;");
  assert_ok(weft_entity_destroy(world, SPAWN(DEFAULT(byte), POINTS(1), DEFAULT(FROZEN))));
  SPAWN_MANY(50001, DEFAULT(byte), POINTS(1));
  SPAWN(DEFAULT(byte), POINTS(1), DEFAULT(MARKED));
  weft_iterator *iterator = begin(QUERY(READ(byte), READ(HEALTH)));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL; batches++) {
    assert_true(batch->count > 0);
    assert_int_equal((uintptr_t)batch->columns[0] % 64, 0);
    assert_int_equal((uintptr_t)batch->columns[1] % 64, 0);
    rows += batch->count;
  }
  assert_ok(weft_iterator_end(iterator));
  assert_int_equal(rows, 50002);
  assert_true(batches > 3);
}

TEST(bad_terms_are_refused) {
  assert_refused(try_query(TERMS(READ(SCORE))), WEFT_ERROR_ARGUMENT, "Score");
  assert_refused(try_query(TERMS(WRITE(FROZEN))), WEFT_ERROR_ARGUMENT, "Frozen", "tag");
  assert_refused(try_query(TERMS(READ(HEALTH), WRITE(HEALTH))), WEFT_ERROR_ARGUMENT, "Health",
                 "twice");
  assert_refused(try_query(TERMS(READ(999))), WEFT_ERROR_ARGUMENT, "999");
  assert_refused(try_query(TERMS({HEALTH, .access = (weft_access)77})), WEFT_ERROR_ARGUMENT, "");
  assert_refused(try_query(TERMS({HEALTH, WEFT_WITHOUT, .optional = true})), WEFT_ERROR_ARGUMENT,
                 "optional");
  assert_refused(try_query(TERMS({HEALTH, .reserved = 1})), WEFT_ERROR_ARGUMENT, "");
  assert_refused(try_query(TERMS(READ(HEALTH), WITHOUT(HEALTH))), WEFT_ERROR_ARGUMENT, "Health");
}

TEST(terms_reach_their_limit) {
  weft_term terms[WEFT_MAX_TERMS + 1];
  weft_value values[WEFT_MAX_TERMS + 1];
  for (unsigned i = 0; i < COUNT_OF(terms); i++) {
    char name[16];
    snprintf(name, sizeof name, "C%u", i);
    terms[i] = WRITE(DECLARE(name, .fields = "int n;"));
    values[i] = DEFAULT(terms[i].type);
  }
  assert_ok(weft_entity_spawn(world, values, COUNT_OF(values), NULL));
  assert_int_equal(count_matches((weft_terms){terms, WEFT_MAX_TERMS}), 1);
  assert_refused(try_query((weft_terms){terms, COUNT_OF(terms)}), WEFT_ERROR_LIMIT, "32");
}

TEST(open_iterations_reach_their_limit) {
  weft_iterator *iterators[WEFT_MAX_ITERATIONS], *extra;
  weft_query *query = QUERY(READ(HEALTH));
  for (int i = 0; i < WEFT_MAX_ITERATIONS; i++) {
    iterators[i] = begin(query);
  }
  assert_fails(weft_query_begin(query, NULL, &extra), WEFT_ERROR_LIMIT, "256");
  for (int i = 0; i < WEFT_MAX_ITERATIONS; i++) {
    assert_ok(weft_iterator_end(iterators[i]));
  }
}

TEST(a_loop_that_changes_the_world_visits_each_original_once) {
  enum { ENTITIES = 2400 };
  static weft_entity entities[ENTITIES];
  static uint8_t visits[ENTITIES];
  for (int i = 0; i < ENTITIES; i++) {
    entities[i] = SPAWN(POINTS(i));
  }
  weft_iterator *iterator = begin(QUERY(READ(HEALTH)));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    for (uint32_t row = 0; row < batch->count; row++) {
      int32_t i = ((const Health *)batch->columns[0])[row].points;
      visits[i]++;
      SPAWN(POINTS(0));
      assert_ok(i % 2 == 0 ? weft_entity_destroy(world, entities[ENTITIES - 1 - i])
                           : set_value(entities[i - 1], DEFAULT(FROZEN)));
    }
  }
  assert_int_equal(weft_world_entity_count(world), ENTITIES);
  assert_ok(weft_iterator_end(iterator));
  for (int i = 0; i < ENTITIES; i++) {
    assert_int_equal(visits[i], 1);
  }
  assert_int_equal(COUNT(WITH(FROZEN)), ENTITIES / 2);
  assert_int_equal(COUNT(WITHOUT(FROZEN)), ENTITIES);
}

TEST(changes_wait_for_the_last_iterator_in_whatever_order_they_end) {
  weft_query *query = QUERY(READ(HEALTH));
  weft_iterator *outer = begin(query), *inner = begin(query);
  weft_entity entity = SPAWN(POINTS(1));
  assert_ok(weft_iterator_end(outer));
  assert_false(weft_entity_alive(world, entity));
  assert_ok(weft_iterator_end(inner));
  assert_int_equal(points_of(entity), 1);
}

TEST(queued_changes_apply_in_order_also_to_a_queued_spawn) {
  weft_entity old = SPAWN(POINTS(1));
  weft_iterator *iterator = begin(QUERY(READ(HEALTH)));
  weft_entity kept = SPAWN(AT(0, 0)), gone = SPAWN(POINTS(0));
  assert_ok(set_value(kept, POINTS(5)));
  assert_ok(weft_entity_remove(world, kept, POSITION));
  assert_ok(weft_entity_set_parent(world, old, kept));
  assert_ok(weft_entity_destroy(world, gone));
  assert_ok(weft_entity_remove(world, old, HEALTH));
  assert_ok(set_value(old, POINTS(2)));
  assert_ok(weft_iterator_end(iterator));
  assert_int_equal(points_of(kept), 5);
  assert_int_equal(points_of(old), 2);
  assert_false(weft_entity_has(world, kept, POSITION));
  assert_int_equal(weft_entity_parent(world, old), kept);
  assert_false(weft_entity_alive(world, gone));
}

TEST(bad_input_inside_an_iteration_is_refused_at_the_call) {
  weft_entity dead = SPAWN(POINTS(1)), living = SPAWN(POINTS(1));
  assert_ok(weft_entity_destroy(world, dead));
  weft_iterator *iterator = begin(QUERY(READ(HEALTH)));
  assert_fails(weft_entity_destroy(world, dead), WEFT_ERROR_DEAD, "");
  assert_fails(set_value(living, DEFAULT(SCORE)), WEFT_ERROR_ARGUMENT, "Score");
  assert_fails(weft_entity_spawn(world, VALUES(POINTS(1), POINTS(2)), NULL), WEFT_ERROR_ARGUMENT,
               "Health");
  assert_ok(weft_iterator_end(iterator));
  assert_int_equal(weft_world_entity_count(world), 1);
}

TEST(leaving_a_loop_early_many_times_leaks_nothing_and_ends_the_wait) {
  weft_query *query = QUERY(WRITE(HEALTH));
  weft_entity entity = SPAWN(POINTS(1));
  size_t bytes = 0;
  for (int i = 0; i < 10000; i++) {
    weft_iterator *iterator = begin(query);
    assert_non_null(weft_iterator_next(iterator));
    assert_ok(i % 2 ? weft_entity_remove(world, entity, FROZEN)
                    : set_value(entity, DEFAULT(FROZEN)));
    assert_ok(weft_iterator_end(iterator));
    bytes = i == 9 ? memory.bytes : bytes;
  }
  assert_int_equal(memory.bytes, bytes);
  assert_true(weft_entity_alive(world, SPAWN(POINTS(1))));
}

TEST(an_open_iteration_holds_off_closing_and_running) {
  weft_query *query = QUERY(READ(HEALTH));
  weft_iterator *iterator = begin(query);
  assert_fails(weft_query_close(query), WEFT_ERROR_STATE, "iterat");
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_STATE, "iterat");
  assert_fails(weft_stage_begin(world), WEFT_ERROR_STATE, "iterat");
  assert_fails(weft_world_close(world), WEFT_ERROR_STATE, "");
  assert_ok(weft_iterator_end(iterator));
  assert_ok(weft_query_close(query));
}

TEST(an_iterator_that_has_ended_is_refused) {
  SPAWN(POINTS(1));
  weft_iterator *iterator = begin(QUERY(READ(HEALTH)));
  assert_ok(weft_iterator_end(iterator));
  assert_null(weft_iterator_next(iterator));
  assert_int_not_equal(weft_iterator_end(iterator), WEFT_OK);
  assert_true(weft_entity_alive(world, SPAWN(POINTS(1))));
}

int main(void) {
  return run_all_tests();
}
