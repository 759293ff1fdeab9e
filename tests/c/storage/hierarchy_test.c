#include "support/test.h"

#include "support/links.h"

TEST(children_come_in_attach_order) {
  weft_entity root = SPAWN(POINTS(0));
  weft_entity early = SPAWN(POINTS(3));
  weft_entity first = child_of(root, 1);
  child_of(root, 2);
  assert_ok(weft_entity_set_parent(world, early, root));
  note_children(root);
  assert_notes("1 2 3");
  assert_ok(weft_entity_set_parent(world, first, root));
  note_children(root);
  assert_notes("2 3 1");
}

TEST(a_new_parent_takes_the_child_from_the_old) {
  weft_entity old = SPAWN(POINTS(0)), fresh = SPAWN(POINTS(0));
  child_of(old, 1);
  weft_entity moved = child_of(old, 2);
  child_of(old, 3);
  assert_ok(weft_entity_set_parent(world, moved, fresh));
  note_children(old);
  note_children(fresh);
  assert_notes("1 3 2");
  assert_int_equal(weft_entity_next_child(world, old, moved), 0);
}

TEST(destroying_a_parent_destroys_its_descendants_first) {
  weft_entity root = SPAWN(POINTS(5));
  weft_entity branch = child_of(root, 3);
  child_of(branch, 1);
  child_of(branch, 2);
  child_of(root, 4);
  SPAWN(POINTS(9));
  OBSERVE(REMOVE, HEALTH, note_observed);
  assert_ok(weft_entity_destroy(world, root));
  assert_notes("1 2 3 4 5");
  assert_int_equal(weft_world_entity_count(world), 1);
}

TEST(destroying_a_child_and_then_its_parent_leaves_nothing_dangling) {
  weft_entity root = SPAWN(POINTS(0));
  weft_entity child = child_of(root, 1);
  assert_ok(weft_entity_destroy(world, child));
  weft_entity stranger = SPAWN(POINTS(2));
  assert_int_equal(weft_entity_next_child(world, root, 0), 0);
  assert_int_equal(weft_entity_parent(world, child), 0);
  assert_ok(weft_entity_destroy(world, root));
  assert_true(weft_entity_alive(world, stranger));
  assert_int_equal(weft_entity_parent(world, stranger), 0);
}

TEST(a_detached_child_outlives_its_old_parent) {
  weft_entity root = SPAWN(POINTS(0));
  weft_entity child = child_of(root, 1);
  assert_ok(weft_entity_set_parent(world, child, 0));
  assert_ok(weft_entity_destroy(world, root));
  assert_true(weft_entity_alive(world, child));
  assert_int_equal(weft_entity_parent(world, child), 0);
}

TEST(a_cycle_is_refused) {
  weft_entity root = SPAWN(POINTS(0));
  weft_entity leaf = child_of(child_of(root, 1), 2);
  assert_refused(weft_entity_set_parent(world, root, leaf), WEFT_ERROR_ARGUMENT, "cycle");
  assert_refused(weft_entity_set_parent(world, leaf, leaf), WEFT_ERROR_ARGUMENT, "cycle");
}

TEST(a_dead_parent_or_child_is_refused) {
  weft_entity living = SPAWN(POINTS(0)), dead = SPAWN(POINTS(0));
  assert_ok(weft_entity_destroy(world, dead));
  assert_refused(weft_entity_set_parent(world, living, dead), WEFT_ERROR_DEAD, "");
  assert_refused(weft_entity_set_parent(world, dead, living), WEFT_ERROR_DEAD, "");
}

TEST(parents_do_not_split_archetypes) {
  weft_iterator *iterator;
  child_of(child_of(child_of(0, 1), 2), 3);
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  assert_int_equal(weft_iterator_next(iterator)->count, 3);
  assert_ok(weft_iterator_end(iterator));
}

TEST(a_very_deep_chain_is_built_hashed_and_destroyed) {
  latch removed = 0;
  weft_entity root = SPAWN(POINTS(0)), leaf = root;
  for (int depth = 1; depth < 60000; depth++) {
    leaf = child_of(leaf, depth);
  }
  assert_ok(weft_world_verify(world));
  assert_refused(weft_entity_set_parent(world, root, leaf), WEFT_ERROR_ARGUMENT, "cycle");
  ADD(.kind = WEFT_SYSTEM_ON_REMOVE, .observed = HEALTH, .body = count_calls, .user = &removed);
  assert_ok(weft_entity_destroy(world, root));
  assert_int_equal(removed, 60000);
  assert_int_equal(weft_world_entity_count(world), 0);
}

int main(void) {
  return run_all_tests();
}
