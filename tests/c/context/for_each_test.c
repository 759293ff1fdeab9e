#include "support/test.h"

#include "platform/platform.h"

#define FOR_EACH(...) (&(weft_for_each_desc){__VA_ARGS__})

enum { ITEMS = 1000 };

static uint8_t visits[ITEMS];
static uint32_t threads[ITEMS];

static int visit(weft_context *context) {
  expect(context->thread_index < context->thread_count && context->index < context->index_count);
  visits[context->index]++;
  threads[context->index] = context->thread_index;
  return 0;
}

static int visit_pulled(weft_context *context) {
  while (weft_context_next(context)) {
    visit(context);
  }
  return 0;
}

static int visit_slowly(weft_context *context) {
  linger(1);
  return visit(context);
}

static void assert_visited_once(uint32_t count) {
  for (uint32_t i = 0; i < ITEMS; i++) {
    assert_int_equal(visits[i], i < count);
  }
  memset(visits, 0, sizeof visits);
}

TEST(each_item_runs_once_whatever_the_count_chunk_and_threads) {
  const uint32_t counts[] = {0, 1, 2, 7, 64, ITEMS}, chunks[] = {0, 1, 3, 64, UINT32_MAX};
  for (int32_t thread_count = 1; thread_count <= 9; thread_count *= 3) {
    use_threads(thread_count);
    for (uint32_t i = 0; i < COUNT_OF(counts) * COUNT_OF(chunks) * 2; i++) {
      uint32_t count = counts[i / 2 % COUNT_OF(counts)];
      assert_ok(weft_world_for_each(world, FOR_EACH(count, i % 2 ? visit_pulled : visit,
                                                    .chunk = chunks[i / 2 / COUNT_OF(counts)],
                                                    .pull = i % 2)));
      assert_visited_once(count);
    }
  }
}

static int meet_and_visit(weft_context *context) {
  latch_meet(context->user, context->thread_count);
  return visit(context);
}

TEST(items_run_at_once_on_the_workers_and_the_caller) {
  latch gate = 0;
  need_threads(4);
  assert_ok(weft_world_for_each(world, FOR_EACH(4, meet_and_visit, &gate, .chunk = 1)));
  assert_int_equal(1u << threads[0] | 1u << threads[1] | 1u << threads[2] | 1u << threads[3], 15);
  assert_visited_once(4);
}

TEST(a_chunk_of_items_stays_on_one_thread) {
  use_threads(4);
  assert_ok(weft_world_for_each(world, FOR_EACH(200, visit_slowly, .chunk = 7)));
  for (uint32_t i = 0; i < 200; i++) {
    assert_int_equal(threads[i], threads[i - i % 7]);
  }
  assert_visited_once(200);
}

static int stay_on_thread(weft_context *context) {
  expect(weft_thread_id() == *(uintptr_t *)context->user);
  linger(1);
  note("%u", (unsigned)context->index);
  return 0;
}

TEST(below_the_minimum_all_items_stay_on_the_caller) {
  uintptr_t caller = weft_thread_id();
  latch gate = 0;
  need_threads(4);
  assert_ok(weft_world_for_each(world, FOR_EACH(4, meet_and_visit, &gate, .minimum = 4)));
  assert_visited_once(4);
  assert_ok(weft_world_for_each(world, FOR_EACH(4, stay_on_thread, &caller, 1, .minimum = 5)));
  assert_notes("0 1 2 3");
}

static int start_inner(weft_context *context) {
  uintptr_t caller = weft_thread_id();
  uint32_t index = context->index;
  const weft_for_each_desc *inner = FOR_EACH(5, stay_on_thread, &caller, .chunk = 1);
  expect_ok(index % 2 ? weft_context_for_each(context, inner) : weft_world_for_each(world, inner));
  expect(context->index == index && context->user == NULL);
  return 0;
}

TEST(one_inside_another_or_inside_a_parallel_body_stays_on_its_caller) {
  use_threads(4);
  assert_ok(weft_world_for_each(world, FOR_EACH(6, start_inner, .chunk = 1)));
  ADD_CHUNKED("outer", .body = start_inner, .chunks = 6);
  RUN(1);
  assert_int_equal(occurrences(notes(), "4"), 12);
}

static int share_from_system(weft_context *context) {
  latch gate = 0;
  return (int)weft_context_for_each(context, FOR_EACH(3, meet_and_visit, &gate, .chunk = 1));
}

TEST(one_inside_a_serial_system_uses_the_workers) {
  need_threads(3);
  ADD("exclusive", .body = share_from_system);
  RUN(1);
  assert_visited_once(3);
  renew_schedule();
  ADD("on_owner", .body = share_from_system, .reads = NO_TYPES, .body_on_owner = true);
  RUN(1);
  assert_visited_once(3);
}

static int nest_deeper(weft_context *context) {
  int *depth = context->user;
  ++*depth;
  return (int)weft_context_for_each(context, FOR_EACH(1, nest_deeper, .user = depth));
}

TEST(nesting_reaches_its_limit) {
  int depth = 0;
  assert_fails(weft_world_for_each(world, FOR_EACH(1, nest_deeper, .user = &depth)),
               WEFT_ERROR_FAULT, "8");
  assert_int_equal(depth, WEFT_MAX_FOR_EACH_DEPTH);
}

static int touch_world(weft_context *context) {
  expect(weft_context_write(context, FRONT, NULL) == NULL);
  return 0;
}

static void call_as_stranger(void *user) {
  (void)user;
  uintptr_t caller = weft_thread_id();
  expect_ok(weft_world_for_each(world, FOR_EACH(3, stay_on_thread, &caller, .chunk = 1)));
  expect(weft_world_for_each(world, FOR_EACH(1, .body = touch_world)) == WEFT_ERROR_FAULT);
  expect(weft_world_for_each(world, FOR_EACH(1, .body = spawn_marked)) == WEFT_ERROR_FAULT);
}

static int host_a_stranger(weft_context *context) {
  if (context->index == 0) {
    on_another_thread(call_as_stranger, NULL);
  }
  return 0;
}

TEST(one_from_a_second_thread_stays_there_and_cannot_touch_the_world) {
  need_threads(4);
  assert_ok(weft_world_for_each(world, FOR_EACH(100, .body = host_a_stranger)));
  assert_notes("0 1 2");
  assert_int_equal(weft_world_entity_count(world), 0);
}

static latch workers_busy, caller_done;

static int hold_worker(weft_context *context) {
  if (context->thread_index != 0) {
    latch_arrive(&workers_busy);
    latch_await(&caller_done, 1);
  }
  return 0;
}

static int finish_alone(weft_context *context) {
  latch_await(&workers_busy, 2);
  weft_context_for_each(context, FOR_EACH(ITEMS, .body = visit));
  latch_arrive(&caller_done);
  return 0;
}

TEST(the_caller_finishes_alone_while_the_workers_are_busy) {
  need_threads(3);
  ADD_CHUNKED("hold", .body = hold_worker, .chunks = 2);
  ADD("caller", .body = finish_alone, .reads = NO_TYPES, .body_on_owner = true);
  RUN(1);
  assert_visited_once(ITEMS);
}

static int fail_together(weft_context *context) {
  latch *gate = context->user;
  char message[32];
  latch_meet(gate, 3);
  linger(context->index == 0 ? 50 : 0);
  visit(context);
  snprintf(message, sizeof message, "number %u broke", (unsigned)context->index);
  return weft_context_fail(context, message, NULL);
}

TEST(a_failure_comes_after_the_join_with_the_first_items_text) {
  latch gate = 0;
  need_threads(3);
  assert_fails(weft_world_for_each(world, FOR_EACH(3, fail_together, &gate, .chunk = 1)),
               WEFT_ERROR_FAULT, "number 0 broke");
  assert_visited_once(3);
  assert_ok(weft_world_for_each(world, FOR_EACH(ITEMS, .body = visit)));
  assert_visited_once(ITEMS);
}

static int have_effects(weft_context *context) {
  int32_t *front = weft_context_write(context, FRONT, NULL);
  front[context->index] = (int32_t)(weft_context_random(context) * 1e6);
  linger(context->index % 3 == 0);
  weft_entity entity = weft_context_spawn(context, VALUES(POINTS(context->index)));
  weft_context_emit(context, HIT, &(Hit){(weft_ref)entity, (int32_t)context->index});
  return context->user != NULL && context->index == BUFFER_LENGTH - 1;
}

static weft_status run_effects(uint32_t chunk, void *failing) {
  return weft_world_for_each(
      world, FOR_EACH(BUFFER_LENGTH, have_effects, failing, chunk, .writes = TYPES(FRONT, HIT)));
}

TEST(effects_apply_in_item_order_however_the_items_are_claimed) {
  weft_reader *reader;
  weft_events events;
  assert_ok(run_effects(0, NULL));
  uint64_t hash = world_hash();
  use_threads(5);
  assert_ok(run_effects(3, NULL));
  assert_int_equal(world_hash(), hash);
  assert_ok(weft_reader_create(world, HIT, &reader));
  assert_ok(weft_reader_read(reader, &events));
  assert_int_equal(events.count, BUFFER_LENGTH);
  for (int i = 0; i < BUFFER_LENGTH; i++) {
    assert_int_equal(points_of((weft_entity)((const Hit *)events.data)[i].entity), i);
  }
}

TEST(each_call_draws_other_random_numbers) {
  int32_t first[BUFFER_LENGTH];
  assert_ok(run_effects(0, NULL));
  memcpy(first, data_of(FRONT), sizeof first);
  assert_ok(run_effects(0, NULL));
  assert_memory_not_equal(first, data_of(FRONT), sizeof first);
}

TEST(a_failure_drops_the_commands) {
  assert_fails(run_effects(0, &world), WEFT_ERROR_FAULT, "");
  assert_ok(weft_world_for_each(world, FOR_EACH(2, .body = do_nothing)));
  RUN(1);
  assert_int_equal(weft_world_entity_count(world), 0);
}

static int write_front(weft_context *context) {
  return weft_context_write(context, FRONT, NULL) == NULL;
}

static int start_writer(weft_context *context) {
  const weft_types *writes = context->user;
  return (int)weft_context_for_each(context, FOR_EACH(2, write_front, .writes = *writes));
}

TEST(access_is_declared_and_inside_a_system_stays_within_the_systems) {
  weft_types writes = {0};
  assert_refused(weft_world_for_each(world, FOR_EACH(2, write_front, .reads = TYPES(FRONT))),
                 WEFT_ERROR_FAULT, "Front", "writes");
  ADD("outer", .body = start_writer, .user = &writes, .writes = TYPES(FRONT));
  RUN(1);
  writes = TYPES(FRONT, BACK);
  assert_faults("outer", WEFT_ERROR_ACCESS, "Back");
}

TEST(one_inside_an_exclusive_system_starts_with_what_that_declared_and_may_ask_for_more) {
  weft_types writes = {0};
  ADD("declared", .body = start_writer, .user = &writes, .writes = TYPES(FRONT), .exclusive = true);
  ADD("bare", .body = start_writer, .user = &writes);
  assert_faults("bare", WEFT_ERROR_FAULT, "for_each", "Front", "writes");
  writes = TYPES(FRONT, BACK);
  RUN(1);
}

static int change_directly(weft_context *context) {
  (void)context;
  expect(weft_entity_spawn(world, NULL, 0, NULL) != WEFT_OK);
  expect(weft_schedule_run(schedule, DT) != WEFT_OK);
  expect(weft_world_close(world) != WEFT_OK);
  return 0;
}

TEST(an_item_cannot_change_the_world_directly_even_on_the_owner) {
  assert_ok(weft_world_for_each(world, FOR_EACH(1, .body = change_directly)));
  assert_int_equal(weft_world_entity_count(world), 0);
}

TEST(a_bad_descriptor_is_refused) {
  assert_refused(weft_world_for_each(world, FOR_EACH(1, .body = NULL)), WEFT_ERROR_ARGUMENT,
                 "body");
  assert_refused(weft_world_for_each(world, FOR_EACH(WEFT_MAX_FOR_EACH_COUNT + 1u, .body = visit)),
                 WEFT_ERROR_LIMIT, "2147483647");
  assert_refused(weft_world_for_each(world, FOR_EACH(1, visit, .reads = TYPES(999))),
                 WEFT_ERROR_ARGUMENT, "999");
  assert_refused(weft_world_for_each(world, FOR_EACH(1, visit, .writes = TYPES(SCORE))),
                 WEFT_ERROR_ACCESS, "Score");
  assert_refused(weft_world_for_each(world, FOR_EACH(1, visit, .reserved[1] = 1)),
                 WEFT_ERROR_ARGUMENT, "reserved");
}

TEST(the_largest_count_starts_without_memory_for_each_item) {
  use_threads(3);
  assert_fails(
      weft_world_for_each(world, FOR_EACH(WEFT_MAX_FOR_EACH_COUNT, break_down, .chunk = 1)),
      WEFT_ERROR_FAULT, "broken");
  assert_true(memory.peak_bytes < 16 << 20);
}

int main(void) {
  return run_all_tests();
}
