#include "support/test.h"

static int fail_with_traceback(weft_context *context) {
  char message[] = "no food", traceback[] = "game.lua:3";
  int result = weft_context_fail(context, message, traceback);
  message[0] = traceback[0] = 'X';
  return result;
}

static int return_status(weft_context *context) {
  (void)context;
  return -7;
}

TEST(a_failure_has_the_system_message_and_traceback) {
  ADD("eat", .body = fail_with_traceback);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "eat", "no food");
  const weft_failure *failure = weft_schedule_failure(schedule, 0);
  assert_string_equal(failure->system, "eat");
  assert_string_equal(failure->message, "no food");
  assert_string_equal(failure->traceback, "game.lua:3");
  assert_true(failure->chunk_first == -1 && failure->chunk_last == -1);
  assert_null(weft_schedule_failure(schedule, 1));
  assert_false(weft_schedule_cancelled(schedule));
}

TEST(a_bare_status_is_a_failure_and_a_reset_retries_nothing) {
  ADD("first", .body = note_name);
  ADD("native", .body = return_status);
  ADD("never", .body = note_name);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "native", "-7");
  assert_string_equal(weft_schedule_failure(schedule, 0)->traceback, "");
  assert_int_equal(weft_schedule_failure(schedule, 0)->status, -7);
  assert_true(weft_schedule_faulted(schedule));
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULTED, "reset");
  assert_ok(weft_schedule_reset(schedule));
  assert_false(weft_schedule_faulted(schedule));
  assert_null(weft_schedule_failure(schedule, 0));
  assert_int_equal(weft_schedule_tick(schedule), 1);
  assert_notes("first");
}

static int fail_together(weft_context *context) {
  latch_meet(context->user, 4);
  linger(context->index == 0 ? 20 : 0);
  return break_down(context);
}

TEST(every_failure_is_reported_by_schedule_order_and_then_unit) {
  latch gate = 0;
  need_threads(4);
  ADD_CHUNKED("chunks", .body = fail_together, .user = &gate, .chunks = 3);
  ADD("single", .body = fail_together, .user = &gate, .reads = NO_TYPES);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "chunks");
  const weft_failure *failure;
  for (uint32_t i = 0; (failure = weft_schedule_failure(schedule, i)) != NULL; i++) {
    for (int64_t chunk = failure->chunk_first; chunk <= failure->chunk_last; chunk++) {
      note("%s%d", failure->system, (int)chunk);
    }
  }
  assert_notes("chunks0 chunks1 chunks2 single-1");
}

static int outlast_the_fault(weft_context *context) {
  latch_arrive(context->user);
  while (!weft_context_cancelled(context)) {
    linger(1);
  }
  linger(20);
  return note_name(context);
}

static int fail_once_joined(weft_context *context) {
  latch_await(context->user, 1);
  return break_down(context);
}

TEST(a_run_returns_only_after_the_running_bodies_and_starts_no_more) {
  latch gate = 0;
  need_threads(2);
  ADD("break", .body = fail_once_joined, .user = &gate, .reads = NO_TYPES, .body_on_owner = true);
  ADD_CHUNKED("long", .body = outlast_the_fault, .user = &gate, .chunks = 100);
  ADD("never", .body = note_name, .reads = NO_TYPES, .after = NAMES("long"));
  assert_faults("break", BODY_FAILED, "broken");
  assert_notes("long");
}

static int fail_should_run(weft_context *context, bool *run) {
  *run = true;
  return break_down(context);
}

static int fail_prepare(weft_context *context, int64_t *chunks) {
  *chunks = 1;
  return break_down(context);
}

TEST(hooks_fail_like_bodies) {
  ADD_CHUNKED("gate", .body = note_name, .chunks = 2, .should_run = fail_should_run);
  assert_faults("gate", BODY_FAILED, "broken");
  renew_schedule();
  ADD("plain", .body = note_name);
  assert_ok(weft_schedule_on_tick(schedule, break_down, NULL));
  assert_faults(NULL, BODY_FAILED, "broken");
  renew_schedule();
  ADD_CHUNKED("plan", .body = note_name, .chunks = 2, .prepare = fail_prepare);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "plan");
  assert_true(weft_schedule_failure(schedule, 0)->chunk_first == -1);
  assert_notes("");
}

static int emit_hit(weft_context *context) {
  return (int)weft_context_emit(context, HIT, &(Hit){0, (int32_t)context->tick});
}

static int note_hits(weft_context *context) {
  weft_events events = {0};
  weft_context_events(context, HIT, &events);
  for (uint32_t i = 0; i < events.count; i++) {
    note("%s%d", context->system, ((const Hit *)events.data)[i].amount);
  }
  return 0;
}

static int fail_first_tick(weft_context *context) {
  note_hits(context);
  emit_hit(context);
  return context->tick == 0;
}

static int defer_later(weft_context *context) {
  return spawn_marked(context) || weft_context_defer(context, "later", NULL);
}

TEST(finished_work_stays_and_unplayed_work_is_dropped) {
  weft_entity entity = SPAWN(POINTS(0));
  PHASES("early", "late");
  ADD("played", .body = spawn_marked, .reads = NO_TYPES);
  ADD("emit", .body = emit_hit, .writes = TYPES(HIT));
  ADD("a", .body = note_hits, .reads = TYPES(HIT));
  ADD_QUERY("write", .body = add_point, .query = TERMS(WRITE(HEALTH)), .phase = "late");
  ADD("dropped", .body = defer_later, .reads = TYPES(HEALTH), .phase = "late");
  ADD("b", .body = fail_first_tick, .reads = TYPES(HIT), .writes = TYPES(HEALTH, HIT),
      .phase = "late");
  ADD("later", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = note_name);
  assert_faults("b", 1, "");
  assert_int_equal(points_of(entity), 1);
  assert_int_equal(COUNT(WITH(MARKED)), 1);
  assert_notes("a0 b0");
  RUN(1);
  assert_int_equal(COUNT(WITH(MARKED)), 3);
  /* The failed system did not end: it published nothing, and its cursor did not move. */
  assert_notes("a1 b0 b1 later");
}

static int spawn_and_point(weft_context *context) {
  return (int)weft_context_emit(context, HIT,
                                &(Hit){(weft_ref)weft_context_spawn(context, NULL, 0), 0});
}

static int note_living_hits(weft_context *context) {
  weft_events events = {0};
  weft_context_events(context, HIT, &events);
  for (uint32_t i = 0; i < events.count; i++) {
    note("%d", weft_context_alive(context, (weft_entity)((const Hit *)events.data)[i].entity));
  }
  return 0;
}

TEST(an_event_about_a_dropped_spawn_never_names_a_later_entity) {
  ADD("spawn", .body = spawn_and_point, .writes = TYPES(HIT));
  ADD("break", .body = break_down, .reads = TYPES(HIT));
  ADD("listen", .body = note_living_hits);
  assert_faults("break", BODY_FAILED, "");
  assert_ok(weft_schedule_enable(schedule, "break", false));
  RUN(1);
  assert_notes("0 1");
}

TEST(a_failed_startup_is_not_retried_and_those_after_it_still_run) {
  ADD("good", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  ADD("bad", .kind = WEFT_SYSTEM_STARTUP, .body = break_down);
  ADD("next", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  ADD("tick", .body = note_name);
  assert_faults("bad", BODY_FAILED, "broken");
  RUN(1);
  assert_notes("good next tick");
}

TEST(a_fault_leaves_the_world_and_other_schedules_usable) {
  weft_schedule *other;
  ADD("spawn", .body = spawn_marked, .writes = TYPES(SCORE));
  ADD("break", .body = break_down, .writes = TYPES(SCORE));
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "");
  assert_ok(weft_schedule_create(world, &other));
  assert_ok(weft_schedule_run(other, DT));
  assert_ok(weft_schedule_close(other));
  SPAWN(POINTS(1));
  assert_int_equal(weft_world_entity_count(world), 1);
}

static weft_status run_with(weft_token *token) {
  return weft_schedule_run_with(schedule, &(weft_run_desc){DT, .token = token});
}

static int cancel_at_third_chunk(weft_context *context) {
  note("%u", (unsigned)context->index);
  return context->index == 2 ? cancel_token(context) : 0;
}

TEST(a_cancel_stops_new_chunks_and_systems_and_drops_commands) {
  weft_token token = {0};
  ADD("spawn", .body = spawn_marked, .writes = TYPES(FRONT));
  ADD_CHUNKED("work", .body = cancel_at_third_chunk, .user = &token, .chunks = 1000,
              .writes = TYPES(FRONT));
  ADD("never", .body = note_name);
  assert_fails(run_with(&token), WEFT_ERROR_CANCELLED, "cancel");
  assert_notes("0 1 2");
  assert_true(weft_schedule_faulted(schedule) && weft_schedule_cancelled(schedule));
  assert_null(weft_schedule_failure(schedule, 0));
  assert_int_equal(weft_world_entity_count(world), 0);
  assert_fails(run_with(NULL), WEFT_ERROR_FAULTED, "reset");
  assert_ok(weft_schedule_reset(schedule));
  assert_false(weft_schedule_cancelled(schedule));
  assert_ok(run_with(NULL));
  assert_int_equal(weft_schedule_tick(schedule), 2);
}

TEST(a_token_cancelled_beforehand_runs_nothing_and_spares_the_startups) {
  weft_token token = {0};
  ADD("startup", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  assert_false(weft_token_cancelled(&token));
  weft_token_cancel(&token);
  assert_true(weft_token_cancelled(&token));
  assert_fails(run_with(&token), WEFT_ERROR_CANCELLED, "");
  assert_notes("");
  assert_ok(weft_schedule_reset(schedule));
  RUN(1);
  assert_notes("startup");
}

static void cancel(void *token) {
  weft_token_cancel(token);
}

static int get_cancelled_from_outside(weft_context *context) {
  expect(!weft_context_cancelled(context));
  on_another_thread(cancel, context->user);
  return weft_context_cancelled(context) ? break_down(context) : 0;
}

TEST(any_thread_may_cancel_and_a_failure_is_still_reported) {
  weft_token token = {0};
  need_threads(2);
  ADD("wait", .body = get_cancelled_from_outside, .user = &token);
  assert_fails(run_with(&token), WEFT_ERROR_FAULT, "broken");
  assert_true(weft_schedule_cancelled(schedule));
}

int main(void) {
  return run_all_tests();
}
