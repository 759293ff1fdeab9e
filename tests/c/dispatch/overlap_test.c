/* What runs at the same time. A body that waits for another proves an overlap by returning. */
#include "support/test.h"

static latch gate, inside, finished;

static void start(int32_t threads) {
  need_threads(threads);
  gate = inside = finished = 0;
}

static int meet_one(weft_context *context) {
  (void)context;
  latch_meet(&gate, 2);
  return 0;
}

static int meet_all(weft_context *context) {
  latch_meet(&gate, context->thread_count);
  return 0;
}

static int be_alone(weft_context *context) {
  expect(atomic_fetch_add(&inside, 1) == 0);
  linger(3);
  note_name(context);
  atomic_fetch_sub(&inside, 1);
  return 0;
}

static int be_inside(weft_context *context) {
  (void)context;
  latch_arrive(&inside);
  linger(2);
  atomic_fetch_sub(&inside, 1);
  return 0;
}

static int await_gate(weft_context *context) {
  (void)context;
  latch_await(&gate, 1);
  return 0;
}

TEST(independent_systems_overlap) {
  start(4);
  SPAWN(POINTS(1), AT(0, 0));
  ADD("callback", .body = meet_all, .writes = TYPES(SCORE), .reads = TYPES(FRONT, POSITION));
  ADD_QUERY("query", .body = meet_all, .query = TERMS(WRITE(HEALTH), READ(POSITION)));
  ADD_PARALLEL("filter", .body = meet_all, .query = TERMS(WITH(HEALTH), READ(POSITION)));
  ADD_CHUNKED("chunked", .body = meet_all, .chunks = 1, .reads = TYPES(FRONT));
  for (int tick = 0; tick < 5; tick++, gate = 0) {
    RUN(1);
    assert_int_equal(gate, 4);
  }
}

TEST(the_units_of_a_parallel_body_overlap) {
  start(3);
  ADD_CHUNKED("chunks", .body = meet_all, .chunks = 3);
  RUN(1);
  assert_int_equal(gate, 3);
  start(3);
  fill_grid(3, 1, false, NULL);
  ADD_PARALLEL("clusters", .body = meet_all, .query = TERMS(WRITE(HEALTH)));
  RUN(1);
  assert_int_equal(gate, 3);
}

TEST(the_clusters_of_a_serial_query_system_never_overlap) {
  start(4);
  fill_grid(4, 4, false, NULL);
  ADD_QUERY("serial", .body = be_alone, .query = TERMS(WRITE(HEALTH)));
  RUN(2);
  assert_int_equal(occurrences(notes(), "serial"), 32);
}

TEST(conflicting_systems_never_overlap_and_keep_schedule_order) {
  start(4);
  const weft_type types[] = {HEALTH, SCORE, FRONT, HIT};
  for (uint32_t i = 0; i < COUNT_OF(types); i++) {
    renew_schedule();
    ADD("read", .body = be_alone, .reads = TYPES(types[i]));
    ADD("write", .body = be_alone, .writes = TYPES(types[i]));
    ADD("rewrite", .body = be_alone, .writes = TYPES(types[i]));
    ADD("reread", .body = be_alone, .reads = TYPES(types[i]));
    for (int tick = 0; tick < 5; tick++) {
      RUN(1);
      assert_notes("read write rewrite reread");
    }
  }
}

TEST(terms_filters_reductions_and_contexts_count_as_access) {
  start(4);
  weft_type input = DECLARE("Input", .kind = WEFT_KIND_CONTEXT, .fields = "int n;");
  bool on = true;
  SPAWN(POINTS(1), AT(0, 0));
  ADD_PARALLEL("term", .body = be_alone, .query = TERMS(WRITE(HEALTH)));
  ADD_PARALLEL("optional", .body = be_alone, .query = TERMS(MAYBE(HEALTH), WRITE(POSITION)));
  ADD_PARALLEL("changed", .body = be_alone, .query = TERMS(WITH(HEALTH)),
               .changed = TYPES(POSITION), .reduce = REDUCE({SCORE, "total", WEFT_SUM}));
  ADD_CHUNKED("reader", .body = be_alone, .chunks = 1, .reads = TYPES(SCORE), .context = input);
  ADD_CHUNKED("hook", .body = be_alone, .chunks = 1, .context = input, .should_run = run_if_set,
              .user = &on);
  assert_ok(weft_schedule_bind_copy(schedule, input, NULL));
  RUN(1);
  assert_notes("term optional changed reader hook");
}

TEST(an_explicit_edge_orders_systems_without_a_conflict) {
  start(4);
  ADD("second", .body = be_alone, .reads = NO_TYPES, .after = NAMES("first"));
  ADD("first", .body = be_alone, .reads = NO_TYPES);
  RUN(3);
  assert_notes("first second first second first second");
}

TEST(a_writer_waits_for_every_reader_before_it) {
  start(4);
  ADD_CHUNKED("first", .body = be_inside, .chunks = 5, .reads = TYPES(FRONT));
  ADD_CHUNKED("second", .body = be_inside, .chunks = 1, .reads = TYPES(FRONT));
  ADD("writer", .body = be_alone, .writes = TYPES(FRONT));
  RUN(20);
  assert_int_equal(occurrences(notes(), "writer"), 20);
}

TEST(there_is_no_barrier_between_levels) {
  start(2);
  ADD("slow", .body = await_gate, .writes = TYPES(SCORE));
  ADD("first", .body = do_nothing, .writes = TYPES(FRONT));
  ADD_CHUNKED("second", .body = do_nothing, .chunks = 3, .writes = TYPES(FRONT));
  ADD("third", .body = count_calls, .user = &gate, .writes = TYPES(FRONT));
  RUN(1);
  assert_int_equal(gate, 1);
}

static int be_alone_on_owner(weft_context *context) {
  expect(context->thread_index == 0);
  return be_alone(context);
}

TEST(an_exclusive_system_runs_alone_on_the_owner) {
  start(4);
  ADD_CHUNKED("before", .body = be_inside, .chunks = 6);
  ADD("exclusive", .body = be_alone_on_owner);
  ADD_CHUNKED("after", .body = be_inside, .chunks = 6);
  RUN(20);
  assert_int_equal(occurrences(notes(), "exclusive"), 20);
}

TEST(a_phase_ends_with_a_barrier) {
  start(4);
  PHASES("first", "second");
  ADD_CHUNKED("early", .body = be_inside, .chunks = 6);
  ADD("late", .body = be_alone, .reads = NO_TYPES, .phase = "second");
  RUN(20);
  assert_int_equal(occurrences(notes(), "late"), 20);
}

static int hook_on_owner(weft_context *context, bool *run) {
  *run = true;
  return be_alone_on_owner(context);
}

TEST(owner_work_keeps_schedule_order_even_when_later_work_is_ready_first) {
  start(4);
  ADD_CHUNKED("slow", .body = be_inside, .chunks = 4, .writes = TYPES(FRONT));
  ADD("a", .body = be_alone_on_owner, .reads = TYPES(FRONT), .body_on_owner = true);
  ADD_CHUNKED("b", .body = do_nothing, .chunks = 2, .should_run = hook_on_owner,
              .hooks_on_owner = true);
  ADD("c", .body = be_alone_on_owner, .reads = NO_TYPES, .body_on_owner = true);
  for (int tick = 0; tick < 10; tick++) {
    RUN(1);
    assert_notes("a b c");
  }
}

TEST(owner_work_overlaps_the_workers) {
  start(2);
  ADD("owner", .body = meet_one, .reads = NO_TYPES, .body_on_owner = true);
  ADD_CHUNKED("worker", .body = meet_one, .chunks = 1);
  RUN(1);
  assert_int_equal(gate, 2);
}

TEST(the_owner_takes_its_own_work_before_it_claims_chunks) {
  start(3);
  ADD_CHUNKED("chunks", .body = await_gate, .chunks = 12);
  ADD("owner", .body = count_calls, .user = &gate, .reads = NO_TYPES, .body_on_owner = true);
  RUN(1);
  assert_int_equal(gate, 1);
}

static int look_at_threads(weft_context *context) {
  latch_meet(&gate, 2);
  const char *mine = weft_world_running(world, context->thread_index);
  const char *theirs = weft_world_running(world, 1 - context->thread_index);
  expect(mine != NULL && strcmp(mine, context->system) == 0);
  expect(theirs != NULL && strcmp(theirs, context->system) != 0);
  latch_meet(&finished, 2);
  return 0;
}

TEST(the_world_names_the_system_that_each_thread_is_in) {
  start(2);
  ADD("left", .body = look_at_threads, .reads = NO_TYPES);
  ADD("right", .body = look_at_threads, .reads = NO_TYPES);
  RUN(1);
  for (uint32_t thread = 0; thread < 3; thread++) {
    assert_null(weft_world_running(world, thread));
  }
}

int main(void) {
  return run_all_tests();
}
