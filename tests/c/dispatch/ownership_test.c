#include "support/test.h"

#include "platform/platform.h"
#include "support/game.h"

static weft_query *query;
static weft_reader *reader;

static void expect_control_refused(weft_status status) {
  weft_schedule *made;
  expect_fails(weft_schedule_run(schedule, DT), status, "");
  expect_fails(weft_schedule_create(world, &made), status, "");
  expect_fails(weft_schedule_add(schedule, SYSTEM("new", .body = do_nothing)), status, "");
  expect_fails(weft_schedule_phases(schedule, LIST(char *const, "p")), status, "");
  expect_fails(weft_schedule_dormancy(schedule, 1, 0), status, "");
  expect_fails(weft_schedule_on_tick(schedule, NULL, NULL), status, "");
  expect_fails(weft_schedule_on_sync(schedule, NULL, NULL), status, "");
  expect_fails(weft_schedule_remove(schedule, "meddle"), status, "");
  expect_fails(weft_schedule_build(schedule), status, "");
  expect_fails(weft_schedule_reset(schedule), status, "");
  expect_fails(weft_schedule_measure(schedule, true), status, "");
  expect_fails(weft_schedule_write_graph(schedule, write_notes, NULL), status, "");
  expect_fails(weft_trace_start(world, write_notes, NULL), status, "");
  expect_fails(weft_stage_begin(world), status, "");
  expect_fails(weft_grid_declare(world, &(weft_grid_desc){POSITION, 1, 1, .rows = 1}), status, "");
  expect_fails(weft_schedule_close(schedule), status, "");
  expect_fails(weft_world_close(world), status, "");
}

static void meddle_as_stranger(void *user) {
  const weft_status refused = WEFT_ERROR_THREAD;
  weft_entity entity = *(weft_entity *)user;
  const void *seen;
  void *data;
  uint64_t hash;
  weft_type type;
  weft_query *made;
  weft_iterator *iterator;
  weft_events events;
  expect_control_refused(refused);
  expect_fails(weft_schedule_enable(schedule, "meddle", false), refused, "");
  expect_fails(weft_entity_spawn(world, NULL, 0, NULL), refused, "thread");
  expect_fails(weft_entity_destroy(world, entity), refused, "");
  expect_fails(set_value(entity, POINTS(2)), refused, "");
  expect_fails(weft_entity_remove(world, entity, HEALTH), refused, "");
  expect_fails(weft_entity_set_parent(world, entity, 0), refused, "");
  expect_fails(weft_entity_get(world, entity, HEALTH, &seen), refused, "");
  expect_fails(weft_entity_mut(world, entity, HEALTH, &data), refused, "");
  expect_fails(weft_world_read(world, SCORE, &seen, NULL), refused, "");
  expect_fails(weft_world_write(world, SCORE, &data, NULL), refused, "");
  expect_fails(weft_world_resize(world, FRONT, 1), refused, "");
  expect_fails(weft_world_emit(world, HIT, NULL), refused, "");
  expect_fails(weft_world_hash(world, &hash), refused, "");
  expect_fails(weft_world_verify(world), refused, "");
  expect_fails(weft_type_declare(world, TYPE("New", .kind = WEFT_KIND_TAG), &type), refused, "");
  expect_fails(weft_query_create(world, NULL, 0, &made), refused, "");
  expect_fails(weft_query_begin(query, NULL, &iterator), refused, "");
  expect_fails(weft_query_close(query), refused, "");
  expect_fails(weft_reader_read(reader, &events), refused, "");
  expect_fails(weft_reader_close(reader), refused, "");
  note("stranger");
}

static int invite_stranger(weft_context *context) {
  on_another_thread(meddle_as_stranger, context->user);
  return 0;
}

TEST(another_thread_is_refused_between_runs_and_during_one) {
  need_threads(2);
  weft_entity entity = SPAWN(POINTS(1));
  uint64_t hash = world_hash();
  query = QUERY(READ(HEALTH));
  assert_ok(weft_reader_create(world, HIT, &reader));
  on_another_thread(meddle_as_stranger, &entity);
  ADD("meddle", .body = invite_stranger, .user = &entity);
  RUN(1);
  assert_notes("stranger stranger");
  assert_int_equal(world_hash(), hash);
}

static int meddle(weft_context *context) {
  weft_status refused = context->thread_index == 0 ? WEFT_ERROR_STATE : WEFT_ERROR_THREAD;
  if (context->index_count > 1) {
    latch_meet(context->user, context->thread_count);
    expect_fails(weft_schedule_enable(schedule, "meddle", false), refused, "");
  }
  expect_control_refused(refused);
  return note_name(context);
}

TEST(no_body_can_nest_a_run_or_change_or_close_what_is_running) {
  latch gate = 0;
  use_threads(2);
  ADD("meddle", .body = meddle);
  ADD_CHUNKED("chunk", .body = meddle, .user = &gate, .chunks = 2);
  RUN(1);
  assert_notes("meddle chunk chunk");
}

static int run_other_schedule(weft_context *context) {
  expect_fails(weft_schedule_run(context->user, DT), WEFT_ERROR_STATE, "run");
  expect_fails(weft_schedule_close(context->user), WEFT_ERROR_STATE, "run");
  return 0;
}

TEST(a_world_runs_one_schedule_at_a_time_and_closes_after_all_of_them) {
  weft_schedule *other;
  assert_ok(weft_schedule_create(world, &other));
  ADD("nest", .body = run_other_schedule, .user = other);
  RUN(1);
  assert_int_equal(weft_schedule_tick(other), 0);
  assert_ok(weft_schedule_close(other));
  assert_fails(weft_world_close(world), WEFT_ERROR_STATE, "schedule");
  assert_true(weft_entity_alive(world, SPAWN(POINTS(1))));
}

static void expect_invalid(weft_context *context) {
  weft_events events;
  expect(weft_context_read(context, SCORE, NULL) == NULL);
  expect(weft_context_write(context, SCORE, NULL) == NULL);
  expect(weft_context_spawn(context, NULL, 0) == 0);
  expect(weft_context_plan(context, 1) == NULL);
  expect(!weft_context_next(context) && weft_context_cancelled(context));
  expect(weft_context_destroy(context, 1) == WEFT_ERROR_EXPIRED);
  expect(weft_context_emit(context, HIT, NULL) == WEFT_ERROR_EXPIRED);
  expect(weft_context_events(context, HIT, &events) == WEFT_ERROR_EXPIRED);
  expect(weft_context_swap(context, FRONT, BACK) == WEFT_ERROR_EXPIRED);
  expect(weft_context_defer(context, "any", NULL) == WEFT_ERROR_EXPIRED);
  expect(weft_context_fail(context, "late", NULL) == WEFT_ERROR_EXPIRED);
  expect(weft_context_message(context)[0] != '\0');
}

static int keep_context(weft_context *context) {
  *(weft_context **)context->user = context;
  return 0;
}

TEST(a_missing_zeroed_or_expired_context_fails_validation) {
  weft_context *kept[3];
  expect_invalid(NULL);
  expect_invalid(&(weft_context){0});
  ADD("keep", .body = keep_context, .user = &kept[0]);
  ADD(.kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH, .body = keep_context, .user = &kept[1]);
  RUN(1);
  SPAWN(POINTS(1));
  assert_ok(weft_world_for_each(world, &(weft_for_each_desc){1, keep_context, .user = &kept[2]}));
  for (int i = 0; i < 3; i++) {
    expect_invalid(kept[i]);
  }
  RUN(1);
  assert_int_equal(weft_world_entity_count(world), 1);
}

static void borrow_context(void *context) {
  expect_fails(weft_context_emit(context, HIT, NULL), WEFT_ERROR_THREAD, "thread");
  note("refused");
}

static int lend_context(weft_context *context) {
  on_another_thread(borrow_context, context);
  return 0;
}

TEST(a_context_is_refused_on_another_thread_without_failing_its_body) {
  need_threads(2);
  ADD("lend", .body = lend_context);
  RUN(1);
  assert_notes("refused");
}

static int leave_iterator_open(weft_context *context) {
  return (int)weft_query_begin(query, NULL, context->user);
}

TEST(a_body_that_leaves_an_iterator_open_fails) {
  weft_iterator *iterator;
  query = QUERY(READ(HEALTH));
  ADD("careless", .body = leave_iterator_open, .user = &iterator);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "careless", "iterator");
  assert_ok(weft_iterator_end(iterator));
}

static void play_own_world(void *hash) {
  game own;
  weft_world *made;
  expect_ok(weft_world_create(&(weft_world_desc){3, .share_always = true}, &made));
  expect_ok(start_game(&own, made, 7));
  for (int tick = 0; tick < 10; tick++) {
    expect_ok(weft_schedule_run(own.schedule, DT));
  }
  expect_ok(weft_world_hash(made, hash));
  expect_ok(weft_schedule_close(own.schedule));
  expect_ok(weft_world_close(made));
}

TEST(several_worlds_run_at_once_on_different_threads) {
  weft_thread threads[3];
  uint64_t hashes[3], alone;
  need_threads(2);
  play_own_world(&alone);
  for (uint32_t i = 0; i < 3; i++) {
    assert_ok(
        weft_thread_start(&threads[i], i, weft_worker_stack_size(1), play_own_world, &hashes[i]));
  }
  for (int i = 0; i < 3; i++) {
    weft_thread_join(&threads[i]);
    expect(hashes[i] == alone);
  }
}

static int play_inside_body(weft_context *context) {
  play_own_world((uint64_t *)context->user + context->index);
  return weft_context_read(context, SCORE, NULL) == NULL;
}

TEST(a_body_may_own_and_run_a_world_of_its_own) {
  uint64_t hashes[2], alone;
  use_threads(2);
  play_own_world(&alone);
  ADD_CHUNKED("host", .body = play_inside_body, .user = hashes, .chunks = 2, .reads = TYPES(SCORE));
  RUN(1);
  assert_true(hashes[0] == alone && hashes[1] == alone);
}

/* A world whose owner has ended can never be closed, so its memory comes from here. */
static void *allocate_for_good(void *user, void *pointer, size_t old_size, size_t new_size) {
  static _Alignas(16) char arena[1 << 20];
  size_t *used = user;
  if (new_size == 0 || new_size > sizeof arena - *used) {
    return NULL;
  }
  void *block = arena + *used;
  *used += (new_size + 15) / 16 * 16;
  return pointer ? memcpy(block, pointer, WEFT_MIN_OF(old_size, new_size)) : block;
}

static void make_orphan(void *orphan) {
  static size_t used;
  weft_world *closed;
  expect_ok(weft_world_create(NULL, &closed));
  expect_ok(weft_world_create(&(weft_world_desc){.allocator = {allocate_for_good, &used}}, orphan));
  expect_ok(weft_world_close(closed));
}

static void claim_orphan(void *orphan) {
  expect_fails(weft_entity_spawn(orphan, NULL, 0, NULL), WEFT_ERROR_THREAD, "owner");
}

TEST(a_new_thread_does_not_pass_for_an_owner_that_has_ended) {
  weft_world *orphan;
  need_threads(2);
  on_another_thread(make_orphan, &orphan);
  for (int i = 0; i < 4; i++) {
    on_another_thread(claim_orphan, orphan);
  }
}

int main(void) {
  return run_all_tests();
}
