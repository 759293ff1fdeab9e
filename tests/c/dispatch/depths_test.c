/* Terms that give the row above, and systems that visit parents first. */
#include "support/test.h"

#include "support/links.h"

/* An entity's armor becomes the sum of the points from its root down to it. */
static int add_up(weft_context *context) {
  Health *own = context->batch.columns[0];
  const Health *const *above = context->batch.columns[1];
  for (uint32_t row = 0; row < context->batch.count; row++) {
    own[row].armor = own[row].points + (above[row] != NULL ? above[row]->armor : 0);
  }
  return 0;
}

static int add_up_pulling(weft_context *context) {
  while (weft_context_next(context)) {
    add_up(context);
  }
  return 0;
}

static int32_t armor_of(weft_entity entity) {
  return ((const Health *)row_of(entity, HEALTH))->armor;
}

TEST(an_up_term_gives_the_row_of_the_parent_or_the_target_or_null) {
  weft_type aims = RELATION("Aims");
  weft_entity root = SPAWN(POINTS(1), AT(7, 0)), child = child_of(root, 2);
  weft_iterator *iterator;
  LINK(child_of(child, 3), aims, root);
  assert_ok(weft_entity_set_enabled(world, child_of(SPAWN(DEFAULT(FROZEN)), 4), false));
  assert_ok(weft_query_begin(
      QUERY(READ(HEALTH), UP(POSITION, 0), UP(POSITION, aims), UP(HEALTH, 0)), NULL, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    const void *const *const *above = (const void *const *const *)batch->columns;
    note("%d:%d%d%d", points_of(batch->entities[0]), above[1][0] == row_of(root, POSITION),
         above[2][0] == row_of(root, POSITION), above[3][0] != NULL);
  }
  assert_ok(weft_iterator_end(iterator));
  assert_notes("1:000 2:101 3:011");
}

static weft_entity above_of(weft_entity entity, weft_type relation) {
  return relation ? weft_entity_target(world, entity, relation) : weft_entity_parent(world, entity);
}

enum { FOREST = 600 };

/* An entity lies only under one that comes earlier in `all`, whose order is not that of the ids. */
static void rearrange(dice *source, const weft_entity *all, weft_type relation, uint32_t changes) {
  for (uint32_t i = 0; i < changes; i++) {
    uint32_t at = 1 + below(source, FOREST - 1);
    weft_entity above = all[below(source, at)];
    if (one_in(source, 4)) {
      assert_ok(set_value(all[at], one_in(source, 2) ? DEFAULT(MARKED) : AT(below(source, 3), 0)));
    } else if (relation) {
      LINK(all[at], relation, above);
    } else {
      assert_ok(weft_entity_set_parent(world, all[at], above));
    }
  }
}

static void settle_forest(uint64_t seed) {
  dice source = {seed};
  weft_entity all[FOREST];
  use_threads(1 << seed % 5);
  GRID(.cell_size = 1, .columns = 3, .rows = 1);
  weft_type aims = RELATION("Aims"), relation = seed % 3 == 0 ? aims : 0;
  for (uint32_t i = 0; i < FOREST; i++) {
    uint32_t other = below(&source, i + 1);
    all[i] = other < i ? all[other] : 0;
    all[other] = SPAWN(POINTS(0));
  }
  ADD_QUERY("sum", .body = seed % 2 ? add_up : add_up_pulling, .pull = seed % 2 == 0,
            .query = TERMS(WRITE(HEALTH), UP(HEALTH, relation)), .parallel = seed % 4 != 0,
            .parent_first = true);
  /* It sorts the same rows in another way. */
  ADD_QUERY("other", .body = do_nothing, .query = TERMS(UP(HEALTH, relation ? 0 : aims)),
            .parent_first = true);
  for (uint32_t tick = 0; tick < 8; tick++) {
    rearrange(&source, all, relation, tick == 0 ? FOREST : below(&source, 3) * 2);
    assert_ok(weft_entity_set_parent(world, all[FOREST - 1 - tick], all[0]));
    for (uint32_t i = 0; i < FOREST; i++) {
      assert_ok(set_value(all[i], POINTS(below(&source, 100))));
    }
    RUN(1 + tick % 2);
    assert_ok(weft_world_verify(world));
    for (uint32_t i = 0; i < FOREST; i++) {
      weft_entity above = above_of(all[i], relation);
      assert_int_equal(armor_of(all[i]), points_of(all[i]) + (above ? armor_of(above) : 0));
    }
  }
  assert_int_equal(stats_of("sum").entities, 12 * FOREST);
}

TEST(a_changing_forest_settles_in_each_tick) {
  for_seeds(15, settle_forest);
}

TEST(rows_that_move_while_the_hierarchy_stays_are_followed) {
  weft_entity spare = SPAWN(POINTS(0)), root = SPAWN(POINTS(1)), leaf = child_of(root, 2);
  ADD_PARALLEL("sum", .body = add_up, .query = TERMS(WRITE(HEALTH), UP(HEALTH, 0)),
               .parent_first = true);
  RUN(1);
  assert_ok(weft_entity_destroy(world, spare));
  SPAWN(POINTS(0));
  assert_ok(set_value(root, POINTS(10)));
  RUN(1);
  assert_int_equal(armor_of(leaf), 12);
}

static int meet_below_the_root(weft_context *context) {
  return weft_context_parent(context, context->batch.entities[0]) ? meet_all_threads(context) : 0;
}

TEST(the_clusters_of_one_depth_run_together) {
  static latch arrived;
  need_threads(2);
  weft_entity root = SPAWN(POINTS(0));
  child_of(root, 1);
  assert_ok(set_value(child_of(root, 2), DEFAULT(MARKED)));
  ADD_PARALLEL("meet", .body = meet_below_the_root, .user = &arrived, .query = TERMS(READ(HEALTH)),
               .parent_first = true);
  RUN(1);
  assert_int_equal(arrived, 2);
}

TEST(a_long_chain_settles_in_one_tick) {
  enum { LENGTH = 60000 };
  use_threads(2);
  SPAWN_MANY(LENGTH, POINTS(1));
  for (weft_entity entity = 1; entity < LENGTH; entity++) {
    assert_ok(weft_entity_set_parent(world, entity, entity + 1));
  }
  ADD_PARALLEL("sum", .body = add_up, .query = TERMS(WRITE(HEALTH), UP(HEALTH, 0)),
               .parent_first = true);
  RUN(1);
  assert_int_equal(armor_of(1), LENGTH);
}

TEST(children_do_not_sleep_while_their_parent_changes) {
  weft_entity root = SPAWN(POINTS(1), DEFAULT(MARKED)), leaf = child_of(root, 2);
  assert_ok(weft_schedule_dormancy(schedule, 1, 0));
  ADD_QUERY("sum", .body = add_up, .query = TERMS(WRITE(HEALTH), UP(HEALTH, 0)),
            .parent_first = true);
  RUN(5);
  assert_ok(set_value(root, POINTS(10)));
  RUN(1);
  assert_int_equal(armor_of(leaf), 12);
}

TEST(what_would_race_or_has_no_order_is_refused) {
  weft_type aims = RELATION("Aims");
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2));
  ADD_PARALLEL("sum", .body = add_up, .query = TERMS(WRITE(HEALTH), UP(HEALTH, 0)));
  assert_rejected("writes Health", "parent_first");
  ADD_PARALLEL("sum", .body = add_up, .parent_first = true,
               .query = TERMS(WRITE(HEALTH), UP(POSITION, 0), UP(HEALTH, aims)));
  assert_rejected("writes Health", "first among the up terms");
  ADD_PARALLEL("sum", .body = add_up, .parent_first = true, .checkerboard = 2);
  assert_rejected("checkerboard or parent_first");
  ADD_QUERY("sum", .body = add_up, .query = TERMS(UP(FROZEN, 0)));
  assert_rejected("Frozen is a tag");
  ADD("sum", .body = add_up, .parent_first = true);
  assert_rejected("parent_first is only for query systems");
  LINK(a, aims, b);
  LINK(b, aims, a);
  ADD_QUERY("sum", .body = add_up, .query = TERMS(WRITE(HEALTH), UP(HEALTH, aims)),
            .parent_first = true);
  assert_faults("sum", WEFT_ERROR_STATE, "Aims", "cycle");
  assert_ok(weft_entity_unlink(world, a, aims, b));
  RUN(1);
  assert_int_equal(armor_of(b), 3);
}

int main(void) {
  return run_all_tests();
}
