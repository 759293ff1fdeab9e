#include "support/test.h"

#define NOTING(name, ...) ADD(name, .body = note_name, .writes = TYPES(SCORE), __VA_ARGS__)

TEST(systems_run_in_declaration_order_whatever_their_names) {
  NOTING("zebra", .user = NULL);
  NOTING("apple", .user = NULL);
  NOTING("mango", .user = NULL);
  RUN(2);
  assert_notes("zebra apple mango zebra apple mango");
}

TEST(after_and_before_come_ahead_of_declaration_order) {
  NOTING("a", .after = NAMES("c", "b", "c"));
  NOTING("b", .user = NULL);
  NOTING("c", .user = NULL);
  NOTING("d", .before = NAMES("c"));
  NOTING("e", .user = NULL);
  RUN(1);
  assert_notes("b d c a e");
}

TEST(renaming_an_unrelated_system_keeps_the_order) {
  const char *names[] = {"aaa", "zzz"};
  for (uint32_t i = 0; i < COUNT_OF(names); i++) {
    renew_schedule();
    NOTING("m", .after = NAMES("k"));
    ADD(names[i], .body = do_nothing, .reads = NO_TYPES);
    NOTING("l", .user = NULL);
    NOTING("k", .user = NULL);
    RUN(1);
    assert_notes("l k m");
  }
}

TEST(phases_run_in_their_order_and_the_first_is_the_default) {
  NOTING("draw", .phase = "late", .after = NAMES("input"));
  NOTING("move", .phase = "middle");
  NOTING("input", .before = NAMES("move"));
  PHASES("early", "middle", "empty", "late");
  RUN(1);
  assert_notes("input move draw");
}

TEST(a_cycle_is_rejected_with_its_path_alone) {
  NOTING("bystander", .after = NAMES("first"));
  NOTING("first", .after = NAMES("third"));
  NOTING("second", .after = NAMES("first"), .before = NAMES("third"));
  NOTING("third", .user = NULL);
  assert_rejected("cycle", "first", "second", "third");
  assert_null(strstr(weft_last_error(), "bystander"));
  NOTING("selfish", .after = NAMES("selfish"));
  assert_rejected("selfish");
}

TEST(an_edge_against_phase_order_is_rejected) {
  for (int before = 0; before < 2; before++) {
    PHASES("early", "late");
    NOTING("input", .after = before ? (weft_names){0} : NAMES("draw"));
    NOTING("draw", .phase = "late", .before = before ? NAMES("input") : (weft_names){0});
    assert_rejected("input", "draw", "phase");
  }
}

TEST(an_edge_to_what_is_outside_the_order_is_rejected) {
  ADD("populate", .kind = WEFT_SYSTEM_STARTUP, .body = do_nothing);
  NOTING("eager", .after = NAMES("populate"));
  assert_rejected("eager", "populate", "startup");
}

TEST(a_duplicate_name_is_rejected) {
  NOTING("twin", .user = NULL);
  ADD("twin", .kind = WEFT_SYSTEM_STARTUP, .body = do_nothing);
  assert_rejected("twin");
}

TEST(a_failed_build_can_be_mended) {
  NOTING("late", .after = NAMES("early"));
  assert_fails(weft_schedule_build(schedule), WEFT_ERROR_BUILD, "early");
  NOTING("early", .user = NULL);
  RUN(1);
  assert_notes("early late");
}

TEST(a_descriptor_is_copied) {
  char name[] = "second", other[] = "first";
  NOTING(name, .after = NAMES(other));
  NOTING(other, .user = NULL);
  name[0] = other[0] = 'X';
  RUN(1);
  assert_notes("first second");
}

TEST(a_startup_runs_once_at_the_start_of_the_next_run) {
  NOTING("tick", .user = NULL);
  assert_ok(weft_schedule_on_tick(schedule, spawn_marked, NULL));
  ADD("one", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  RUN(2);
  ADD("two", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  RUN(2);
  assert_notes("one tick tick two tick tick");
}

static int note_marked(weft_context *context) {
  (void)context;
  note("%u", (unsigned)COUNT(WITH(MARKED)));
  return 0;
}

TEST(the_tick_hook_sees_what_the_startups_queued_and_can_be_removed) {
  assert_ok(weft_schedule_on_tick(schedule, note_marked, NULL));
  ADD("populate", .kind = WEFT_SYSTEM_STARTUP, .body = spawn_marked);
  ADD("system", .body = note_name);
  RUN(1);
  assert_ok(weft_schedule_on_tick(schedule, NULL, NULL));
  RUN(1);
  assert_notes("1 system system");
}

TEST(commands_play_at_the_end_of_a_phase_and_before_an_exclusive_system) {
  latch same_phase = 0, next_phase = 0;
  PHASES("first", "second");
  ADD("spawn", .body = spawn_marked, .writes = TYPES(SCORE));
  ADD_QUERY("same", .body = count_rows, .user = &same_phase, .query = TERMS(WITH(MARKED)),
            .after = NAMES("spawn"));
  ADD_QUERY("next", .body = count_rows, .user = &next_phase, .query = TERMS(WITH(MARKED)),
            .phase = "second");
  ADD("again", .body = spawn_marked, .writes = TYPES(SCORE), .phase = "second");
  ADD("implicit", .body = note_marked, .phase = "second");
  ADD("third", .body = spawn_marked, .writes = TYPES(SCORE), .phase = "second");
  ADD("explicit", .body = note_marked, .reads = NO_TYPES, .exclusive = true, .phase = "second");
  RUN(1);
  assert_int_equal(same_phase, 0);
  assert_int_equal(next_phase, 1);
  assert_notes("2 3");
}

TEST(a_disabled_or_skipped_system_keeps_its_place_and_its_successors_run) {
  bool on = false;
  NOTING("c", .after = NAMES("b"));
  NOTING("b", .after = NAMES("a"), .should_run = run_if_set, .hook_user = &on);
  NOTING("a", .user = NULL);
  RUN(1);
  assert_notes("a c");
  on = true;
  assert_ok(weft_schedule_enable(schedule, "a", false));
  RUN(1);
  assert_notes("b c");
  assert_ok(weft_schedule_enable(schedule, "a", true));
  RUN(1);
  assert_notes("a b c");
  assert_fails(weft_schedule_enable(schedule, "nobody", true), WEFT_ERROR_ARGUMENT, "nobody");
}

static int note_time(weft_context *context) {
  expect(context->world == world && context->amortized_dt == context->dt);
  expect(context->color == 0 && context->cell_x == -1 && context->bound == NULL);
  note("%s:%d:%g", context->system, (int)context->tick, context->dt);
  return 0;
}

TEST(each_schedule_counts_its_own_ticks_and_outlives_the_others) {
  weft_schedule *draw;
  assert_ok(weft_schedule_create(world, &draw));
  assert_ok(weft_schedule_add(draw, SYSTEM("draw", .body = note_time)));
  ADD("update", .body = note_time);
  RUN(2);
  assert_ok(weft_schedule_run(draw, 0.5));
  assert_ok(weft_schedule_close(draw));
  RUN(1);
  assert_notes("update:0:0.25 update:1:0.25 draw:0:0.5 update:2:0.25");
  assert_int_equal(weft_schedule_tick(schedule), 3);
}

static int change_rows_directly(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    expect_ok(weft_entity_destroy(world, context->batch.entities[i]));
    expect_ok(weft_entity_spawn(world, VALUES(POINTS(2)), NULL));
  }
  return count_rows(context);
}

TEST(an_exclusive_query_system_may_change_the_world_and_visits_each_original_once) {
  latch rows = 0;
  SPAWN_MANY(3000, POINTS(1), DEFAULT(FROZEN));
  ADD_QUERY("replace", .body = change_rows_directly, .user = &rows, .query = TERMS(READ(HEALTH)),
            .exclusive = true);
  RUN(1);
  assert_int_equal(rows, 3000);
  assert_int_equal(COUNT(WITH(FROZEN)), 0);
  assert_int_equal(COUNT(WITH(HEALTH)), 3000);
}

TEST(a_system_that_the_build_refuses_can_be_removed) {
  ADD("move", .body = note_name);
  RUN(1);
  ADD("draw", .body = note_name, .after = NAMES("mvoe"));
  ADD("move", .body = break_down);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_BUILD, "duplicate");
  assert_ok(weft_schedule_remove(schedule, "move"));
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_BUILD, "mvoe");
  assert_fails(weft_schedule_remove(schedule, "drew"), WEFT_ERROR_ARGUMENT, "did you mean");
  assert_ok(weft_schedule_remove(schedule, "draw"));
  ADD("draw", .body = note_name, .after = NAMES("move"));
  RUN(1);
  assert_notes("move move draw");
}

static int note_and_call_user(weft_context *context) {
  note_name(context);
  return (int)weft_context_defer(context, context->user, NULL);
}

TEST(a_removed_follow_up_loses_its_waiting_calls_and_an_observer_stops) {
  ADD("a", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = note_and_call_user, .user = "a");
  ADD("b", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = note_and_call_user, .user = "b");
  ADD("A", .body = note_and_call_user, .user = "a", .reads = NO_TYPES);
  ADD("B", .body = note_and_call_user, .user = "b", .reads = NO_TYPES);
  OBSERVE(ADD, MARKED, break_down);
  RUN(1);
  clear_notes();
  const char *const gone[] = {"A", "B", "a", "on add Marked"};
  for (size_t i = 0; i < COUNT_OF(gone); i++) {
    assert_ok(weft_schedule_remove(schedule, gone[i]));
  }
  ADD("idle", .body = do_nothing);
  SPAWN(DEFAULT(MARKED));
  RUN(1);
  assert_notes("b");
}

int main(void) {
  return run_all_tests();
}
