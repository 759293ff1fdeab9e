#include "support/test.h"

/* Returns the ids in their order. */
static uint32_t list_sorted(weft_query *query, weft_type type, const char *field,
                            weft_entity *ids) {
  weft_iterator *iterator;
  uint32_t count = 0;
  assert_ok(weft_query_begin_sorted(query, type, field, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    assert_int_equal(batch->count, 1);
    ids[count++] = batch->entities[0];
  }
  assert_ok(weft_iterator_end(iterator));
  return count;
}

static void sort_as_the_world_changes(uint64_t seed) {
  enum { MOST = 200 };
  dice source = {seed};
  weft_entity entities[MOST] = {0}, ids[MOST];
  use_threads(1);
  weft_query *query = QUERY(READ(HEALTH), WITHOUT(FROZEN));
  for (int round = 0; round < 30; round++) {
    for (uint32_t changes = below(&source, one_in(&source, 4) ? 300 : 5); changes > 0; changes--) {
      weft_entity *entity = &entities[below(&source, MOST)];
      int points = (int)below(&source, 40) - 20;
      if (!weft_entity_alive(world, *entity)) {
        *entity = SPAWN(POINTS(points), DEFAULT(points % 2 ? MARKED : VELOCITY));
      } else if (one_in(&source, 4)) {
        assert_ok(weft_entity_destroy(world, *entity));
      } else {
        assert_ok(set_value(*entity, one_in(&source, 8) ? DEFAULT(FROZEN) : POINTS(points)));
      }
    }
    uint32_t count = list_sorted(query, HEALTH, "points", ids);
    assert_int_equal(count, COUNT(READ(HEALTH), WITHOUT(FROZEN)));
    for (uint32_t i = 0; i < count; i++) {
      assert_true(weft_query_has(query, ids[i]));
      assert_true(i == 0 || points_of(ids[i - 1]) < points_of(ids[i]) ||
                  (points_of(ids[i - 1]) == points_of(ids[i]) && ids[i - 1] < ids[i]));
    }
  }
}

TEST(matches_come_by_their_field_and_then_by_id_whatever_changed) {
  for_seeds(20, sort_as_the_world_changes);
}

TEST(both_zeros_tie_and_nan_and_a_missing_component_come_last) {
  const weft_entity made[] = {SPAWN(DEFAULT(MARKED)), SPAWN(DEFAULT(MARKED), AT(NAN, 0))};
  weft_entity zero = SPAWN(DEFAULT(MARKED), AT(0.0, 0));
  weft_entity negative_zero = SPAWN(DEFAULT(MARKED), AT(-0.0, 0));
  weft_entity low = SPAWN(DEFAULT(MARKED), AT(-INFINITY, 0)), ids[5] = {0};
  list_sorted(QUERY(WITH(MARKED)), POSITION, "x", ids);
  assert_true(ids[0] == low && ids[1] == zero && ids[2] == negative_zero);
  assert_true(ids[3] + ids[4] == made[0] + made[1] && ids[3] < ids[4]);
}

TEST(whole_numbers_of_64_bits_are_not_rounded) {
  weft_type serial = DECLARE("Serial", .fields = "int64_t n;");
  weft_entity high = SPAWN({serial, &(int64_t){INT64_MAX}, NULL});
  weft_entity lower = SPAWN({serial, &(int64_t){INT64_MAX - 1}, NULL});
  weft_entity negative = SPAWN({serial, &(int64_t){-1}, NULL}), ids[3] = {0};
  list_sorted(QUERY(READ(serial)), serial, "n", ids);
  assert_true(ids[0] == negative && ids[1] == lower && ids[2] == high);
}

TEST(the_field_must_be_a_number_of_a_component) {
  weft_iterator *iterator;
  weft_type path = DECLARE("Path", .fields = "float steps[2];");
  weft_query *query = QUERY(READ(HEALTH));
  assert_refused(weft_query_begin_sorted(query, HEALTH, "point", &iterator), WEFT_ERROR_ARGUMENT,
                 "no field \"point\"", "did you mean \"points\"");
  assert_refused(weft_query_begin_sorted(query, path, "steps", &iterator), WEFT_ERROR_ARGUMENT,
                 "Path.steps is not a number");
  assert_refused(weft_query_begin_sorted(query, MARKED, "x", &iterator), WEFT_ERROR_ARGUMENT,
                 "Marked");
}

int main(void) {
  return run_all_tests();
}
