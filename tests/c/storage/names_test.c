#include "support/test.h"

#include "support/links.h"

TEST(a_name_finds_its_entity_until_that_dies_or_takes_another) {
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2));
  uint64_t hash = world_hash();
  assert_ok(weft_entity_set_name(world, a, "hero"));
  assert_ok(weft_entity_set_name(world, a, "hero"));
  assert_int_not_equal(world_hash(), hash);
  assert_ok(weft_entity_set_name(world, b, weft_entity_name(world, a) + 1));
  assert_true(weft_entity_lookup(world, "hero") == a && weft_entity_lookup(world, "ero") == b);
  assert_ok(weft_entity_set_name(world, a, "king"));
  assert_ok(weft_entity_set_name(world, b, "hero"));
  assert_ok(weft_entity_destroy(world, a));
  assert_int_equal(weft_entity_lookup(world, "king"), 0);
  assert_null(weft_entity_name(world, SPAWN(POINTS(3))));
  assert_ok(weft_entity_set_name(world, b, NULL));
  assert_true(weft_entity_lookup(world, "hero") == 0 && weft_entity_name(world, b) == NULL);
}

TEST(a_second_owner_of_a_name_is_refused) {
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2));
  char *longest = repeated("\xc3\xa9", (WEFT_MAX_ENTITY_NAME_LENGTH + 1) / 2);
  assert_ok(weft_entity_set_name(world, a, "hero"));
  assert_ok(weft_entity_set_name(world, b, "page"));
  assert_refused(weft_entity_set_name(world, b, "hero"), WEFT_ERROR_ARGUMENT, "\"hero\"",
                 "entity 1 has that name");
  assert_refused(weft_entity_set_name(world, b, ""), WEFT_ERROR_ARGUMENT, "empty");
  assert_refused(weft_entity_set_name(world, b, longest), WEFT_ERROR_LIMIT, "1023");
  assert_refused(weft_entity_set_name(world, 99, "ghost"), WEFT_ERROR_DEAD, "not alive");
  assert_ok(weft_entity_set_name(world, b, longest + 1));
  free(longest);
}

static int name_and_fail(void *user, uint32_t first, const weft_batch *batch) {
  (void)user, (void)first;
  expect_ok(weft_entity_set_name(world, batch->entities[0], "brief"));
  return 1;
}

TEST(a_spawn_that_is_undone_leaves_no_name) {
  GRID(.cell_size = 1, .columns = 2, .rows = 2);
  assert_refused(weft_entity_spawn_many(world, 2, VALUES(AT(0, 0)), name_and_fail, NULL),
                 WEFT_ERROR_FAULT, "nothing was spawned");
  assert_int_equal(weft_entity_lookup(world, "brief"), 0);
}

TEST(disabling_covers_the_subtree_and_hides_it_only_from_queries) {
  weft_entity root = SPAWN(POINTS(1)), branch = child_of(root, 2), leaf = child_of(branch, 3);
  uint32_t types = weft_type_count(world);
  assert_ok(weft_entity_set_enabled(world, branch, true));
  assert_int_equal(weft_type_count(world), types);
  assert_ok(weft_entity_set_enabled(world, branch, false));
  assert_true(weft_entity_enabled(world, root) && !weft_entity_enabled(world, leaf));
  assert_true(COUNT(READ(HEALTH)) == 1 && COUNT(READ(HEALTH), WITH(disabled_tag())) == 2);
  assert_int_equal(COUNT(MAYBE(disabled_tag())), 3);
  note_children(branch);
  assert_notes("3");
  assert_ok(weft_entity_set_enabled(world, root, true));
  assert_int_equal(COUNT(READ(HEALTH)), 3);
  assert_fails(weft_type_declare(world, TYPE("weft.Disabled", .fields = "int n;"), NULL),
               WEFT_ERROR_ARGUMENT, "own tag");
}

TEST(a_changed_system_sees_once_what_was_spawned_disabled_and_is_enabled_later) {
  weft_type pair = PREFAB("Pair", WITH_CHILDREN(PREFAB("Half", WITH_VALUES(POINTS(5)))));
  weft_entity entity;
  ADD_QUERY("see", .body = note_points, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH));
  assert_ok(weft_prefab_spawn(world, pair, VALUES(DEFAULT(disabled_tag())), &entity));
  RUN(2);
  assert_notes("");
  assert_ok(weft_entity_set_enabled(world, entity, true));
  RUN(3);
  assert_notes("5");
}

static int destroy_rows(weft_context *context) {
  for (uint32_t row = 0; row < context->batch.count; row++) {
    weft_context_destroy(context, context->batch.entities[row]);
  }
  return 0;
}

TEST(clearing_a_level_can_reach_its_disabled_entities) {
  SPAWN(POINTS(1));
  SPAWN(POINTS(2), DEFAULT(disabled_tag()));
  assert_ok(weft_entity_set_enabled(world, child_of(SPAWN(POINTS(3)), 4), false));
  ADD_PARALLEL("clear", .body = destroy_rows, .query = TERMS(MAYBE(disabled_tag())));
  RUN(1);
  assert_int_equal(weft_world_entity_count(world), 0);
}

static int blink(weft_context *context) {
  weft_context_set_enabled(context, context->batch.entities[0], false);
  weft_context_set_enabled(context, context->batch.entities[0], true);
  return note_points(context);
}

TEST(queries_still_find_what_was_disabled_and_enabled_in_one_tick) {
  SPAWN(POINTS(1));
  ADD_PARALLEL("blink", .body = blink, .query = TERMS(READ(HEALTH)));
  RUN(3);
  assert_notes("1 1 1");
}

int main(void) {
  return run_all_tests();
}
