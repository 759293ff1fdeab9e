#include "support/test.h"

WEFT_STRUCT_DEFINE(Input, int32_t given, prepared;);

typedef struct plan {
  int64_t chunks;
  int32_t records; /* below 0: none are asked for */
} plan;

static int note_chunk(weft_context *context) {
  note("%u/%u", (unsigned)context->index, (unsigned)context->index_count);
  return 0;
}

static int note_record(weft_context *context) {
  int32_t *record = context->record;
  note("%d", *record);
  *record = -1;
  return 0;
}

static int follow_plan(weft_context *context, int64_t *chunks) {
  const plan *wanted = context->user;
  expect(*chunks == -1);
  *chunks = wanted->chunks;
  int32_t *records =
      wanted->records >= 0 ? weft_context_plan(context, (uint32_t)wanted->records) : NULL;
  for (int32_t i = 0; records != NULL && i < wanted->records; i++) {
    expect(records[i] == 0);
    records[i] = 10 * (int32_t)context->tick + i;
  }
  return 0;
}

TEST(prepare_sets_the_count_for_one_tick_or_skips) {
  plan next = {-1, -1};
  ADD_CHUNKED("work", .body = note_chunk, .chunks = 2, .prepare = follow_plan, .user = &next);
  ADD("after", .body = note_name, .after = NAMES("work"));
  RUN(1);
  assert_notes("0/2 1/2 after");
  next.chunks = 3;
  RUN(1);
  assert_notes("0/3 1/3 2/3 after");
  next.chunks = 0;
  RUN(1);
  assert_notes("after");
  next.chunks = -1;
  RUN(1);
  assert_notes("0/2 1/2 after");
}

TEST(any_other_count_is_a_fault) {
  plan next = {-2, -1};
  ADD_CHUNKED("work", .body = note_chunk, .chunks = 2, .prepare = follow_plan, .user = &next);
  assert_faults("work", WEFT_ERROR_ARGUMENT, "prepare", "-2");
  next.chunks = WEFT_MAX_CHUNKS + 1;
  assert_faults("work", WEFT_ERROR_LIMIT, "16777216");
  next.chunks = ((int64_t)1 << 32) + 1;
  assert_faults("work", WEFT_ERROR_LIMIT, "16777216");
  assert_notes("");
}

TEST(chunk_i_gets_record_i_and_never_a_stale_one) {
  plan next = {-1, 2};
  ADD_CHUNKED("work", .body = note_record, .chunks = 2, .prepare = follow_plan, .user = &next,
              .record = "int n;");
  RUN(2);
  assert_notes("0 1 10 11");
  next = (plan){1, 500};
  RUN(1);
  assert_notes("20");
  next = (plan){-1, -1};
  assert_faults("work", WEFT_ERROR_STATE, "record");
  next = (plan){3, 2};
  assert_faults("work", WEFT_ERROR_STATE, "record", "2", "3");
  next = (plan){0, -1};
  RUN(1);
  assert_notes("");
}

static int plan_in_body(weft_context *context) {
  weft_context_plan(context, 1);
  return 0;
}

TEST(records_are_planned_only_in_prepare_and_only_if_declared) {
  plan next = {1, 1};
  ADD_CHUNKED("work", .body = plan_in_body, .chunks = 1, .prepare = follow_plan, .user = &next,
              .record = "int n;");
  assert_faults("work", WEFT_ERROR_STATE, "prepare");
  renew_schedule();
  ADD_CHUNKED("work", .body = do_nothing, .chunks = 1, .prepare = follow_plan, .user = &next);
  assert_faults("work", WEFT_ERROR_STATE, "record");
}

static int note_should_run(weft_context *context, bool *run) {
  expect(*run);
  *run = context->tick == 0;
  note("should_run");
  return 0;
}

static int note_prepare(weft_context *context, int64_t *chunks) {
  (void)context;
  *chunks = 3;
  linger(5);
  note("prepare");
  return 0;
}

TEST(the_hooks_run_once_after_the_predecessors_and_before_any_chunk) {
  use_threads(4);
  ADD_CHUNKED("before", .body = note_name, .chunks = 2, .writes = TYPES(FRONT));
  ADD_CHUNKED("chunk", .body = note_name, .chunks = 1, .reads = TYPES(FRONT),
              .should_run = note_should_run, .prepare = note_prepare);
  RUN(2);
  assert_notes("before before should_run prepare chunk chunk chunk before before should_run");
}

TEST(slices_tile_any_length_evenly) {
  const uint64_t lengths[] = {0, 1, 6, 7, 1000, UINT64_MAX};
  for (uint32_t i = 0; i < COUNT_OF(lengths); i++) {
    uint64_t first, stop, covered = 0;
    for (uint32_t chunk = 0; chunk < 7; chunk++, covered = stop) {
      weft_context_slice(&(weft_context){.index = chunk, .index_count = 7}, lengths[i], &first,
                         &stop);
      assert_int_equal(first, covered);
      assert_in_range(stop - first, lengths[i] / 7, lengths[i] / 7 + 1);
    }
    assert_int_equal(covered, lengths[i]);
  }
}

static int count_pulled(weft_context *context) {
  uint32_t count = 0;
  while (weft_context_next(context)) {
    count++;
  }
  expect(!weft_context_next(context));
  atomic_fetch_add((latch *)context->user, count);
  return note_name(context);
}

TEST(a_pulling_body_takes_many_chunks_in_one_entry) {
  latch chunks = 0;
  ADD_CHUNKED("entered", .body = count_pulled, .user = &chunks, .chunks = 1000, .pull = true);
  RUN(1);
  assert_int_equal(chunks, 1000);
  assert_notes("entered");
}

TEST(a_pulling_body_that_stops_early_is_a_fault) {
  ADD_CHUNKED("lazy", .body = do_nothing, .chunks = 3, .pull = true);
  assert_faults("lazy", WEFT_ERROR_STATE, "weft_context_next");
}

TEST(only_a_pulling_body_may_pull) {
  latch chunks = 0;
  ADD_CHUNKED("eager", .body = count_pulled, .user = &chunks, .chunks = 3);
  assert_faults("eager", WEFT_ERROR_STATE, "pull");
}

TEST(the_largest_count_runs_without_memory_for_each_chunk) {
  use_threads(2);
  ADD_CHUNKED("many", .body = break_down, .chunks = WEFT_MAX_CHUNKS);
  assert_faults("many", BODY_FAILED, "broken");
  assert_true(memory.peak_bytes < 16 << 20);
}

static int destroy_something(weft_context *context) {
  return (int)weft_context_destroy(context, 1);
}

TEST(a_chunk_has_no_entity_commands) {
  ADD_CHUNKED("work", .body = spawn_marked, .chunks = 1);
  assert_faults("work", WEFT_ERROR_ACCESS, "chunked");
  renew_schedule();
  ADD_CHUNKED("work", .body = destroy_something, .chunks = 1);
  assert_faults("work", WEFT_ERROR_ACCESS, "chunked");
}

static int prepare_input(weft_context *context, int64_t *chunks) {
  Input *input = context->bound;
  input->prepared += input->given;
  *chunks = 1;
  return 0;
}

static int note_input(weft_context *context) {
  note("%d", ((const Input *)context->bound)->prepared);
  return 0;
}

static weft_type add_system_with_input(void) {
  weft_type input = DECLARE(WEFT_STRUCT_DESC(Input, WEFT_KIND_CONTEXT), .defaults = &(Input){5, 0});
  ADD_CHUNKED("work", .body = note_input, .chunks = 1, .prepare = prepare_input, .context = input);
  return input;
}

TEST(hooks_and_bodies_see_the_hosts_own_struct) {
  Input mine = {2, 0};
  assert_ok(weft_schedule_bind(schedule, add_system_with_input(), &mine));
  RUN(1);
  mine.given = 10;
  RUN(1);
  assert_notes("2 12");
  assert_int_equal(mine.prepared, 12);
}

TEST(a_bound_copy_belongs_to_the_schedule) {
  Input mine = {2, 0};
  weft_type input = add_system_with_input();
  assert_ok(weft_schedule_bind_copy(schedule, input, &mine));
  mine.given = 10;
  RUN(2);
  assert_ok(weft_schedule_bind_copy(schedule, input, NULL));
  RUN(1);
  assert_notes("2 4 5");
}

TEST(running_with_an_unbound_context_starts_no_tick) {
  weft_type input = add_system_with_input();
  assert_refused(weft_schedule_run(schedule, DT), WEFT_ERROR_BUILD, "work", "Input", "bind");
  assert_int_equal(weft_schedule_tick(schedule), 0);
  assert_fails(weft_schedule_bind(schedule, SCORE, &input), WEFT_ERROR_ARGUMENT, "Score");
  assert_fails(weft_schedule_bind(schedule, input, NULL), WEFT_ERROR_ARGUMENT, "");
}

int main(void) {
  return run_all_tests();
}
