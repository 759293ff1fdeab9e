#include "support/test.h"

#include "support/saves.h"

static uint32_t count_clusters(void) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < weft_archetype_count(world); i++) {
    weft_archetype_info info = {0};
    assert_ok(weft_archetype_describe(world, i, &info));
    count += info.cluster_count;
  }
  return count;
}

TEST(a_set_adds_to_those_that_lack_it_and_merges_into_those_that_have_it) {
  weft_entity bare = SPAWN(AT(0, 0)), hurt = SPAWN(AT(0, 0), POINTS(3)), other = SPAWN(POINTS(4));
  const uint8_t armor[sizeof(Health)] = {0, 0, 0, 0, 1, 1, 1, 1};
  assert_ok(
      weft_query_set_all(QUERY(WITH(POSITION)), &(weft_value){HEALTH, &(Health){0, 9}, armor}));
  assert_memory_equal(row_of(bare, HEALTH), &((Health){100, 9}), sizeof(Health));
  assert_memory_equal(row_of(hurt, HEALTH), &((Health){3, 9}), sizeof(Health));
  assert_memory_equal(row_of(other, HEALTH), &((Health){4, 0}), sizeof(Health));
}

TEST(a_tag_copies_no_row) {
  weft_entity entity = SPAWN(POINTS(1));
  SPAWN_MANY(3000, POINTS(2));
  const void *row = row_of(entity, HEALTH);
  assert_ok(weft_query_set_all(QUERY(READ(HEALTH)), &DEFAULT(MARKED)));
  assert_int_equal(COUNT(WITH(MARKED)), 3001);
  assert_ptr_equal(row_of(entity, HEALTH), row);
}

TEST(a_few_matches_at_a_time_do_not_leave_a_cluster_each) {
  weft_query *fresh = QUERY(READ(HEALTH), WITHOUT(MARKED));
  for (int i = 0; i < 64; i++) {
    SPAWN(POINTS(i));
    assert_ok(weft_query_set_all(fresh, &DEFAULT(MARKED)));
  }
  assert_in_range(count_clusters(), 1, 8);
}

TEST(rows_move_where_the_two_archetypes_have_clusters_of_other_sizes) {
  weft_type large = DECLARE("Large", .fields = "int32_t numbers[9000];");
  weft_entity entities[50];
  for (int i = 0; i < 50; i++) {
    entities[i] = SPAWN(POINTS(i));
  }
  weft_query *all = QUERY(READ(HEALTH));
  assert_ok(weft_query_set_all(all, &DEFAULT(large)));
  assert_ok(weft_world_verify(world));
  assert_int_equal(COUNT(READ(large)), 50);
  assert_ok(weft_query_remove_all(all, large));
  for (int i = 0; i < 50; i++) {
    assert_true(points_of(entities[i]) == i && !row_of(entities[i], large));
  }
}

static int note_progress(weft_context *context) {
  note("%s:%d", context->system, (int)COUNT(READ(VELOCITY)));
  return 0;
}

TEST(observers_hear_of_each_entity_while_all_have_the_component) {
  SPAWN_MANY(2, POINTS(1));
  ADD("add", .kind = WEFT_SYSTEM_ON_ADD, .observed = VELOCITY, .body = note_progress);
  ADD("set", .kind = WEFT_SYSTEM_ON_SET, .observed = VELOCITY, .body = note_progress);
  ADD("remove", .kind = WEFT_SYSTEM_ON_REMOVE, .observed = VELOCITY, .body = note_progress);
  weft_query *all = QUERY(READ(HEALTH));
  assert_ok(weft_query_set_all(all, &DEFAULT(VELOCITY)));
  assert_notes("add:2 add:2 set:2 set:2");
  assert_ok(weft_query_remove_all(all, VELOCITY));
  assert_notes("remove:2 remove:2");
  assert_ok(weft_query_set_all(all, &DEFAULT(VELOCITY)));
  clear_notes();
  assert_ok(weft_query_destroy_all(all));
  assert_notes("remove:2 remove:1");
}

TEST(change_filters_see_it_and_entities_keep_their_cells_and_tiers) {
  weft_entity entities[3];
  fill_grid(3, 1, false, entities);
  assert_ok(weft_grid_set_tier(world, 1, &(weft_cell_range){2, 0, 2, 0}));
  ADD_QUERY("look", .body = note_column, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH),
            .tiers = 1 << 1);
  RUN(2);
  assert_notes("2");
  weft_query *all = QUERY(READ(HEALTH));
  weft_snapshot *snapshot = take_snapshot();
  uint64_t before = deep_hash();
  assert_ok(weft_query_set_all(all, &DEFAULT(MARKED)));
  RUN(2);
  assert_notes("2");
  for (int i = 0; i < 2; i++) {
    assert_ok(weft_query_set_all(all, &POINTS(55)));
    RUN(1);
    assert_notes(i == 0 ? "2" : "");
  }
  RESTORE(snapshot);
  assert_int_equal(deep_hash(), before);
  assert_ok(weft_snapshot_close(snapshot));
}

static int change_all(weft_context *context) {
  expect_fails(weft_query_destroy_all(context->user), WEFT_ERROR_STATE, "exclusive");
  return 0;
}

TEST(a_change_to_all_is_refused_as_one_to_an_entity_is) {
  SPAWN(POINTS(1));
  weft_query *all = QUERY(READ(HEALTH));
  assert_refused(weft_query_set_all(all, &DEFAULT(SCORE)), WEFT_ERROR_ARGUMENT, "Score");
  assert_refused(weft_query_remove_all(all, HIT), WEFT_ERROR_ARGUMENT, "Hit");
  assert_refused(weft_query_destroy_all(NULL), WEFT_ERROR_ARGUMENT, "NULL");
  ADD("shared", .body = change_all, .user = all, .writes = TYPES(HEALTH), .body_on_owner = true);
  RUN(1);
}

int main(void) {
  return run_all_tests();
}
