/* Each case changes something that decides later ticks, but that weft_world_hash cannot see. */
#include "support/test.h"

#include "support/stage.h"

#define assert_only_deep_change(statements)                                                        \
  do {                                                                                             \
    uint64_t visible = world_hash(), deep = deep_hash();                                           \
    statements;                                                                                    \
    assert_int_equal(world_hash(), visible);                                                       \
    assert_int_not_equal(deep_hash(), deep);                                                       \
  } while (0)

TEST(it_sees_generations_and_the_order_of_free_slots) {
  assert_ok(weft_entity_destroy(world, SPAWN(POINTS(1))));
  assert_only_deep_change(assert_ok(weft_entity_destroy(world, SPAWN(POINTS(1)))));
  uint64_t hashes[2];
  for (int first = 0; first < 2; first++) {
    use_threads(1);
    const weft_entity entities[] = {SPAWN(POINTS(1)), SPAWN(POINTS(1))};
    assert_ok(weft_entity_destroy(world, entities[first]));
    assert_ok(weft_entity_destroy(world, entities[1 - first]));
    hashes[first] = deep_hash();
  }
  assert_int_not_equal(hashes[0], hashes[1]);
}

TEST(it_sees_empty_archetypes) {
  weft_entity entity = SPAWN(POINTS(1));
  assert_only_deep_change({
    assert_ok(set_value(entity, DEFAULT(FROZEN)));
    assert_ok(weft_entity_remove(world, entity, FROZEN));
  });
}

TEST(it_sees_random_streams_and_the_count_of_loops) {
  double drawn;
  assert_only_deep_change(assert_ok(weft_world_random(world, &drawn)));
  weft_for_each_desc loop = {.count = 1, .body = do_nothing};
  assert_only_deep_change(assert_ok(weft_world_for_each(world, &loop)));
}

TEST(it_sees_the_grid_its_tiers_and_what_waits_for_a_rebin) {
  void *row;
  assert_only_deep_change(GRID(.cell_size = 1, .columns = 4, .rows = 4));
  weft_entity entity = SPAWN(AT(1, 1));
  assert_only_deep_change(assert_ok(weft_entity_mut(world, entity, POSITION, &row)));
  uint64_t without_tiers = deep_hash();
  assert_only_deep_change(assert_ok(weft_grid_set_tier(world, 2, NULL)));
  assert_ok(weft_grid_set_tier(world, 0, NULL));
  assert_int_equal(deep_hash(), without_tiers);
}

TEST(it_sees_readers_ticks_and_switches) {
  weft_reader *reader;
  weft_events events;
  assert_ok(weft_reader_create(world, HIT, &reader));
  assert_ok(weft_world_emit(world, HIT, NULL));
  assert_only_deep_change(assert_ok(weft_reader_read(reader, &events)));
  ADD("idle", .body = do_nothing);
  assert_only_deep_change(RUN(1));
  assert_only_deep_change(assert_ok(weft_schedule_enable(schedule, "idle", false)));
}

TEST(it_sees_change_stamps_and_rows_that_are_not_compared_yet) {
  void *row;
  weft_entity entity = SPAWN(POINTS(1));
  ADD_QUERY("watch", .body = do_nothing, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH));
  RUN(1);
  assert_only_deep_change({
    assert_ok(set_value(entity, POINTS(2)));
    assert_ok(set_value(entity, POINTS(1)));
  });
  assert_only_deep_change(assert_ok(weft_entity_mut(world, entity, HEALTH, &row)));
}

static int relay(weft_context *context) {
  return (int)weft_context_defer(context, "relay", context->user);
}

static int read_hits_if_asked(weft_context *context) {
  weft_events events;
  return *(int32_t *)context->user ? (int)weft_context_events(context, HIT, &events) : 0;
}

static uint64_t hash_after_a_tick(weft_body_fn body, int32_t value) {
  use_threads(1);
  assert_ok(weft_world_emit(world, HIT, NULL));
  ADD("first", .body = body, .user = &value);
  ADD("relay", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = relay, .user = &value,
      .record = "int32_t value;");
  RUN(1);
  return deep_hash();
}

TEST(it_sees_waiting_follow_ups_and_the_cursors_of_systems) {
  assert_int_equal(hash_after_a_tick(relay, 1), hash_after_a_tick(relay, 1));
  assert_int_not_equal(hash_after_a_tick(relay, 1), hash_after_a_tick(relay, 2));
  assert_int_not_equal(hash_after_a_tick(read_hits_if_asked, 0),
                       hash_after_a_tick(read_hits_if_asked, 1));
}

static uint64_t hash_after_failed_loads(int failed_loads) {
  use_threads(1 + failed_loads);
  SPAWN(POINTS(1));
  for (int i = 0; i < failed_loads; i++) {
    begin_reload();
    ADD("lost", .body = do_nothing);
    abort_stage();
  }
  ADD_QUERY("heal", .body = add_point, .query = TERMS(WRITE(HEALTH)), .changed = TYPES(HEALTH));
  RUN(2);
  return deep_hash();
}

TEST(it_does_not_see_threads_or_which_id_a_system_was_given) {
  assert_int_equal(hash_after_failed_loads(0), hash_after_failed_loads(3));
}

int main(void) {
  return run_all_tests();
}
