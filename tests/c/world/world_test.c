#include "support/test.h"

TEST(a_world_needs_no_descriptor_and_has_one_thread) {
  weft_world *plain = NULL;
  assert_ok(weft_world_create(NULL, &plain));
  assert_int_equal(weft_world_thread_count(plain), 1);
  assert_int_equal(weft_world_entity_count(plain), 0);
  assert_int_equal(weft_type_count(plain), 0);
  assert_ok(weft_entity_spawn(plain, NULL, 0, NULL));
  assert_ok(weft_world_verify(plain));
  assert_ok(weft_world_close(plain));
}

TEST(a_bad_descriptor_makes_no_world) {
  weft_world *made = NULL;
  assert_fails(weft_world_create(&(weft_world_desc){.threads = -2}, &made), WEFT_ERROR_ARGUMENT,
               "threads");
  assert_fails(weft_world_create(&(weft_world_desc){.reserved[7] = 1}, &made), WEFT_ERROR_ARGUMENT,
               "reserved");
  assert_fails(weft_world_create(NULL, NULL), WEFT_ERROR_ARGUMENT, "");
  assert_null(made);
}

TEST(closing_nothing_is_accepted) {
  assert_ok(weft_world_close(NULL));
  assert_ok(weft_schedule_close(NULL));
  assert_ok(weft_query_close(NULL));
  assert_ok(weft_reader_close(NULL));
  weft_layout_release(world, NULL);
}

TEST(a_missing_handle_is_refused) {
  uint64_t hash;
  uint32_t count;
  weft_events events;
  weft_schedule *made;
  assert_fails(weft_world_hash(NULL, &hash), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_entity_spawn(NULL, NULL, 0, NULL), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_schedule_create(NULL, &made), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_schedule_run(NULL, DT), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_query_count(NULL, &count), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_reader_read(NULL, &events), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_iterator_end(NULL), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_stage_begin(NULL), WEFT_ERROR_ARGUMENT, "");
}

TEST(a_missing_descriptor_is_refused) {
  weft_type type;
  weft_query *query;
  weft_entity entity = SPAWN(POINTS(1));
  assert_refused(weft_type_declare(world, NULL, &type), WEFT_ERROR_ARGUMENT, "");
  assert_refused(weft_entity_spawn(world, NULL, 1, NULL), WEFT_ERROR_ARGUMENT, "");
  assert_refused(weft_entity_set(world, entity, NULL), WEFT_ERROR_ARGUMENT, "");
  assert_refused(weft_query_create(world, NULL, 1, &query), WEFT_ERROR_ARGUMENT, "");
  assert_refused(weft_grid_declare(world, NULL), WEFT_ERROR_ARGUMENT, "");
  assert_refused(weft_world_for_each(world, NULL), WEFT_ERROR_ARGUMENT, "");
  assert_refused(weft_schedule_add(schedule, NULL), WEFT_ERROR_ARGUMENT, "");
  assert_refused(weft_schedule_run_with(schedule, NULL), WEFT_ERROR_ARGUMENT, "");
}

TEST(closing_frees_the_queries_and_readers_left_open) {
  weft_reader *reader;
  weft_events events;
  SPAWN_MANY(100, POINTS(1));
  QUERY(READ(HEALTH));
  assert_ok(weft_reader_create(world, HIT, &reader));
  assert_ok(weft_world_emit(world, HIT, NULL));
  assert_ok(weft_reader_read(reader, &events));
  close_fixture();
  assert_int_equal(memory.bytes, 0);
}

TEST(each_world_uses_only_its_own_allocator) {
  test_memory counts;
  weft_world *other;
  size_t requests = memory.requests;
  assert_ok(
      weft_world_create(&(weft_world_desc){.allocator = counting_allocator(&counts)}, &other));
  assert_ok(weft_entity_spawn_many(other, 1000, NULL, 0, NULL, NULL));
  assert_true(counts.bytes >= 1000 * sizeof(weft_entity));
  assert_ok(weft_world_close(other));
  assert_int_equal(counts.bytes, 0);
  assert_int_equal(memory.requests, requests);
}

static double first_draw(uint64_t seed) {
  double value;
  close_fixture();
  open_fixture((weft_world_desc){.seed = seed});
  assert_ok(weft_world_random(world, &value));
  return value;
}

TEST(the_seed_decides_the_random_stream) {
  double first = first_draw(1);
  assert_true(first_draw(1) == first);
  assert_true(first_draw(2) != first);
}

TEST(random_numbers_spread_over_the_unit_interval) {
  uint32_t tenths[10] = {0};
  for (int i = 0; i < 10000; i++) {
    double value;
    assert_ok(weft_world_random(world, &value));
    assert_true(value >= 0 && value < 1);
    tenths[(int)(value * 10)]++;
  }
  for (int i = 0; i < 10; i++) {
    assert_in_range(tenths[i], 850, 1150);
  }
}

TEST(verify_finds_a_stray_write) {
  weft_iterator *iterator;
  SPAWN_MANY(3, POINTS(1));
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  weft_entity *ids = (weft_entity *)(uintptr_t)weft_iterator_next(iterator)->entities;
  assert_ok(weft_iterator_end(iterator));
  weft_entity kept = ids[0];
  ids[0] = ids[1];
  assert_int_not_equal(weft_world_verify(world), WEFT_OK);
  ids[0] = kept;
}

TEST(a_world_knows_how_much_memory_it_has) {
  size_t own_struct = memory.bytes - weft_world_memory_used(world);
  assert_in_range(own_struct, 1, 100000);
  SPAWN_MANY(20000, POINTS(1));
  assert_ok(weft_world_resize(world, FRONT, 100000));
  assert_ok(weft_world_resize(world, FRONT, 1));
  assert_int_equal(weft_world_memory_used(world) + own_struct, memory.bytes);
}

int main(void) {
  return run_all_tests();
}
