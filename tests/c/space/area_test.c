#include "support/test.h"

enum { ENTITIES = 400 };

/* Counts each entity's visits under its `points`. */
static uint32_t visit_area(weft_area area, uint8_t *visits) {
  weft_iterator *iterator;
  uint32_t total = 0;
  weft_query *query = QUERY(READ(HEALTH));
  assert_ok(weft_query_begin(query, &area, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    assert_true(batch->count > 0);
    for (uint32_t i = 0; i < batch->count; i++, total++) {
      int32_t points = ((const Health *)batch->columns[0])[i].points;
      assert_int_equal(points, points_of(batch->entities[i]));
      if (visits != NULL) {
        visits[points]++;
      }
    }
  }
  assert_ok(weft_iterator_end(iterator));
  assert_ok(weft_query_close(query));
  return total;
}

TEST(an_area_includes_both_ends_and_only_matches_with_a_position) {
  fill_grid(4, 4, false, NULL);
  SPAWN(POINTS(0));
  SPAWN(AT(1, 2));
  assert_int_equal(visit_area((weft_area){0.5, 1.5, 2.5, 2.5}, NULL), 6);
  assert_int_equal(visit_area((weft_area){0.6, 1.5, 2.4, 2.5}, NULL), 2);
  assert_int_equal(visit_area((weft_area){-INFINITY, -INFINITY, INFINITY, INFINITY}, NULL), 16);
}

TEST(an_inverted_area_is_empty_and_one_with_nan_is_refused) {
  weft_iterator *iterator;
  fill_grid(4, 4, false, NULL);
  assert_int_equal(visit_area((weft_area){3, 0, 1, 4}, NULL), 0);
  assert_refused(weft_query_begin(QUERY(READ(HEALTH)), &(weft_area){NAN, 0, 4, 4}, &iterator),
                 WEFT_ERROR_ARGUMENT, "NaN");
}

TEST(an_area_finds_an_entity_that_the_owner_just_moved) {
  weft_entity entities[16];
  fill_grid(4, 4, false, entities);
  assert_ok(set_value(entities[0], AT(3.5, 3.5)));
  assert_int_equal(visit_area((weft_area){3, 3, 4, 4}, NULL), 2);
  assert_int_equal(visit_area((weft_area){0, 0, 1, 1}, NULL), 0);
}

static float coordinate(dice *source) {
  return (float)below(source, 121) / 2 - 30;
}

static void compare_with_a_scan(uint64_t seed) {
  dice source = {seed};
  Position positions[ENTITIES];
  use_threads(1);
  GRID(.cell_size = 1 + below(&source, 5), .columns = 1 + below(&source, 9),
       .rows = 1 + below(&source, 9), .origin_x = -10.5, .origin_y = -3, .wrap = seed % 2);
  for (int i = 0; i < ENTITIES; i++) {
    positions[i].x = one_in(&source, 50) ? NAN : coordinate(&source);
    positions[i].y = one_in(&source, 50) ? INFINITY : coordinate(&source);
    SPAWN(AT(positions[i].x, positions[i].y), POINTS(i), DEFAULT(i % 3 ? FROZEN : MARKED));
  }
  for (int round = 0; round < 30; round++) {
    uint8_t visits[ENTITIES] = {0};
    weft_area area = {.x0 = coordinate(&source)};
    area.y0 = coordinate(&source);
    area.x1 = area.x0 + below(&source, 30);
    area.y1 = one_in(&source, 8) ? INFINITY : area.y0 + below(&source, 30);
    visit_area(area, visits);
    for (int i = 0; i < ENTITIES; i++) {
      double x = positions[i].x, y = positions[i].y;
      assert_int_equal(visits[i], x >= area.x0 && x <= area.x1 && y >= area.y0 && y <= area.y1);
    }
  }
}

TEST(random_areas_find_what_a_scan_finds) {
  for_seeds(30, compare_with_a_scan);
}

int main(void) {
  return run_all_tests();
}
