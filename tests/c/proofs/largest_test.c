/* The limits that take gigabytes or seconds to reach, at their values. They run only in the long
 * mode, which CI gives this file in a stage of its own. */
#include "support/test.h"

/* Replaces the fixture's world, whose allocator refuses large blocks, with an empty one. */
static void use_the_machines_memory(void) {
#ifdef WEFT_STRESS
  skip(); /* it has lower limits, which other files try */
#endif
  if (!long_mode() || sizeof(size_t) < 8) {
    skip();
  }
  close_fixture();
  assert_ok(weft_world_create(&(weft_world_desc){.threads = 2, .share_always = true}, &world));
  assert_ok(weft_schedule_create(world, &schedule));
}

TEST(a_world_holds_the_most_entities) {
  use_the_machines_memory();
  weft_entity last;
  assert_ok(weft_entity_spawn_many(world, WEFT_MAX_ENTITIES - 1, NULL, 0, NULL, NULL));
  assert_ok(weft_entity_spawn(world, NULL, 0, &last));
  assert_fails(weft_entity_spawn(world, NULL, 0, NULL), WEFT_ERROR_LIMIT, "134217727");
  assert_ok(weft_entity_destroy(world, last));
  assert_ok(weft_entity_spawn(world, NULL, 0, NULL));
  assert_false(weft_entity_alive(world, last));
  assert_int_equal(weft_world_entity_count(world), WEFT_MAX_ENTITIES);
}

TEST(a_buffer_has_the_greatest_length) {
  use_the_machines_memory();
  weft_type bytes = DECLARE("Bytes", .kind = WEFT_KIND_BUFFER, .fields = "uint8_t",
                            .defaults = &(uint8_t){7}, .length = WEFT_MAX_BUFFER_LENGTH);
  assert_int_equal(((uint8_t *)data_of(bytes))[WEFT_MAX_BUFFER_LENGTH - 1], 7);
}

TEST(the_largest_event_queue_keeps_its_latest_events) {
  enum { EMITTED = 2 * WEFT_MAX_EVENT_CAPACITY + 3 }; /* so that they also slide back once */
  use_the_machines_memory();
  weft_type ping = DECLARE("Ping", .kind = WEFT_KIND_EVENT, .fields = "uint8_t n;",
                           .capacity = WEFT_MAX_EVENT_CAPACITY);
  weft_reader *reader;
  assert_ok(weft_reader_create(world, ping, &reader));
  uint32_t failures = 0;
  for (uint32_t i = 0; i < EMITTED; i++) {
    failures += weft_world_emit(world, ping, &(uint8_t){(uint8_t)i}) != WEFT_OK;
  }
  assert_int_equal(failures, 0);
  weft_events events;
  assert_ok(weft_reader_read(reader, &events));
  assert_int_equal(events.count, WEFT_MAX_EVENT_CAPACITY);
  assert_int_equal(events.lost, EMITTED - WEFT_MAX_EVENT_CAPACITY);
  assert_int_equal(((const uint8_t *)events.data)[0], (uint8_t)events.lost);
  assert_int_equal(((const uint8_t *)events.data)[events.count - 1], (uint8_t)(EMITTED - 1));
}

/* Adds up the units' numbers, counted from 1. */
static int add_numbers(weft_context *context) {
  uint64_t sum = 0;
  while (weft_context_next(context)) {
    sum += context->index + UINT64_C(1);
  }
  atomic_fetch_add((_Atomic uint64_t *)context->user, sum);
  return 0;
}

static uint64_t sum_up_to(uint64_t last) {
  return last * (last + 1) / 2;
}

TEST(the_most_chunks_all_run) {
  use_the_machines_memory();
  _Atomic uint64_t sum = 0;
  ADD_CHUNKED("all", .body = add_numbers, .user = &sum, .pull = true, .chunks = WEFT_MAX_CHUNKS);
  RUN(1);
  assert_int_equal(atomic_load(&sum), sum_up_to(WEFT_MAX_CHUNKS));
}

TEST(the_most_items_of_a_for_each_all_run) {
  use_the_machines_memory();
  _Atomic uint64_t sum = 0;
  weft_for_each_desc loop = {WEFT_MAX_FOR_EACH_COUNT, add_numbers, .user = &sum, .pull = true};
  assert_ok(weft_world_for_each(world, &loop));
  assert_int_equal(atomic_load(&sum), sum_up_to(WEFT_MAX_FOR_EACH_COUNT));
}

static int spawn_the_most(weft_context *context) {
  for (uint32_t i = 0; i < WEFT_MAX_UNIT_SPAWNS; i++) {
    weft_context_spawn(context, NULL, 0);
  }
  return (int)context->status;
}

static int spawn_one_more(weft_context *context) {
  expect_ok(spawn_the_most(context));
  expect(weft_context_spawn(context, NULL, 0) == 0);
  return 0;
}

TEST(one_spawn_past_the_most_is_a_fault) {
  use_the_machines_memory();
  ADD("flood", .body = spawn_one_more, .reads = NO_TYPES);
  assert_faults("flood", WEFT_ERROR_LIMIT, "16777216");
}

TEST(the_most_spawns_of_one_unit_are_played_back) {
  use_the_machines_memory();
  ADD("flood", .body = spawn_the_most, .reads = NO_TYPES);
  RUN(1);
  assert_int_equal(weft_world_entity_count(world), WEFT_MAX_UNIT_SPAWNS);
}

int main(void) {
  return run_all_tests();
}
