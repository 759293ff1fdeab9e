#include "support/test.h"

#define SUBJECT (context->batch.entities[0])

static int note_health(weft_context *context) {
  expect(context->batch.count == 1 && context->thread_index == 0);
  note("%s%d", context->system, points_of(SUBJECT));
  return 0;
}

static void observe_health(void) {
  ADD("add", .kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH, .body = note_health);
  ADD("set", .kind = WEFT_SYSTEM_ON_SET, .observed = HEALTH, .body = note_health);
  ADD("remove", .kind = WEFT_SYSTEM_ON_REMOVE, .observed = HEALTH, .body = note_health);
}

TEST(add_and_set_are_seen_after_and_remove_before) {
  observe_health();
  weft_entity entity = SPAWN(POINTS(1));
  assert_notes("add1");
  assert_ok(set_value(entity, POINTS(2)));
  assert_ok(weft_entity_remove(world, entity, HEALTH));
  assert_notes("set2 remove2");
  assert_ok(set_value(entity, POINTS(3)));
  assert_ok(weft_entity_destroy(world, entity));
  assert_notes("add3 set3 remove3");
  SPAWN_MANY(2, POINTS(4));
  assert_notes("add4 add4");
}

TEST(other_changes_are_not_seen) {
  void *row;
  weft_entity entity = SPAWN(POINTS(1));
  observe_health();
  assert_ok(set_value(entity, AT(0, 0)));
  assert_ok(weft_entity_mut(world, entity, HEALTH, &row));
  assert_ok(weft_entity_remove(world, SPAWN(AT(0, 0)), HEALTH));
  ADD_QUERY("write", .body = add_point, .query = TERMS(WRITE(HEALTH)));
  RUN(1);
  assert_notes("");
}

TEST(observers_run_by_schedule_and_then_declaration_until_theirs_closes) {
  weft_schedule *other;
  assert_ok(weft_schedule_create(world, &other));
  ADD("a", .kind = WEFT_SYSTEM_ON_ADD, .observed = FROZEN, .body = note_name);
  assert_ok(weft_schedule_add(
      other, SYSTEM("b", .kind = WEFT_SYSTEM_ON_ADD, .observed = FROZEN, .body = note_name)));
  ADD("c", .kind = WEFT_SYSTEM_ON_ADD, .observed = FROZEN, .body = note_name);
  SPAWN(DEFAULT(FROZEN));
  assert_ok(weft_schedule_close(other));
  SPAWN(DEFAULT(FROZEN));
  assert_notes("a c b a c");
}

static int note_surroundings(weft_context *context) {
  const Position *sibling = weft_context_get(context, SUBJECT, POSITION);
  const Score *score = weft_context_read(context, SCORE, NULL);
  note("%d,%g,%d,%d", points_of(SUBJECT), (double)sibling->x,
       points_of(weft_context_parent(context, SUBJECT)), (int)score->total);
  return 0;
}

TEST(a_remove_observer_reads_the_old_value_a_sibling_and_the_parent) {
  weft_entity parent = SPAWN(POINTS(1));
  assert_ok(weft_entity_set_parent(world, SPAWN(POINTS(2), AT(3, 0), DEFAULT(MARKED)), parent));
  OBSERVE(REMOVE, MARKED, note_surroundings);
  assert_ok(weft_entity_destroy(world, parent));
  assert_notes("2,3,1,0");
}

TEST(closing_calls_no_remove_observer) {
  SPAWN(POINTS(2), AT(3, 0));
  OBSERVE(REMOVE, HEALTH, note_surroundings);
  close_fixture();
  assert_notes("");
}

static int mark_both_ways(weft_context *context) {
  expect_ok(set_value(SUBJECT, POINTS(1)));
  weft_context_set(context, SUBJECT, &POINTS(3));
  expect_ok(set_value(SUBJECT, POINTS(2)));
  expect(!weft_context_has(context, SUBJECT, HEALTH));
  weft_context_set(context, weft_context_spawn(context, NULL, 0), &POINTS(9));
  return 0;
}

TEST(an_observers_direct_changes_and_then_its_commands_are_drained_after_it) {
  OBSERVE(ADD, FROZEN, mark_both_ways);
  ADD("set", .kind = WEFT_SYSTEM_ON_SET, .observed = HEALTH, .body = note_health);
  SPAWN(DEFAULT(FROZEN));
  assert_notes("set1 set2 set3 set9");
}

static int destroy_subject(weft_context *context) {
  return (int)weft_context_destroy(context, SUBJECT);
}

TEST(an_observer_may_destroy_its_subject) {
  OBSERVE(ADD, FROZEN, destroy_subject);
  OBSERVE(REMOVE, FROZEN, destroy_subject);
  observe_health();
  SPAWN_MANY(2, DEFAULT(FROZEN), POINTS(1));
  assert_int_equal(weft_world_entity_count(world), 0);
  assert_int_equal(occurrences(notes(), "add"), 2);
  assert_int_equal(occurrences(notes(), "remove"), 2);
}

static int count_down(weft_context *context) {
  int32_t left = points_of(SUBJECT);
  return left > 0 ? (int)set_value(SUBJECT, POINTS(left - 1)) : 0;
}

TEST(a_chain_of_observers_ends_at_its_limit) {
  weft_entity entity = SPAWN(POINTS(0));
  OBSERVE(SET, HEALTH, count_down);
  assert_ok(set_value(entity, POINTS(WEFT_MAX_OBSERVER_DEPTH - 1)));
  assert_int_equal(points_of(entity), 0);
  assert_int_not_equal(set_value(entity, POINTS(1000000)), WEFT_OK);
  assert_mentions(weft_last_error(), "observer", "64");
  assert_in_range(1000000 - points_of(entity), 63, 65);
  assert_true(weft_entity_alive(world, SPAWN(AT(0, 0))));
}

TEST(a_failing_observer_fails_the_call_but_the_change_stands) {
  OBSERVE(ADD, HEALTH, break_down);
  OBSERVE(REMOVE, HEALTH, break_down);
  weft_entity entity = 0;
  assert_fails(weft_entity_spawn(world, VALUES(POINTS(1)), &entity), WEFT_ERROR_FAULT, "broken");
  assert_int_equal(points_of(entity), 1);
  assert_fails(weft_entity_destroy(world, entity), WEFT_ERROR_FAULT, "broken", "Health");
  assert_false(weft_entity_alive(world, entity));
  assert_false(weft_schedule_faulted(schedule));
}

TEST(an_observer_that_fails_in_a_playback_faults_the_run) {
  ADD("spawn", .body = spawn_marked, .reads = NO_TYPES);
  OBSERVE(ADD, MARKED, break_down);
  assert_faults(NULL, BODY_FAILED, "broken");
  assert_int_equal(COUNT(WITH(MARKED)), 1);
}

TEST(the_last_iterator_runs_the_observers_and_returns_their_status) {
  weft_iterator *iterator;
  observe_health();
  OBSERVE(ADD, HEALTH, break_down);
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  SPAWN(POINTS(1));
  assert_notes("");
  assert_fails(weft_iterator_end(iterator), WEFT_ERROR_FAULT, "broken");
  assert_notes("add1");
}

static int control_from_observer(weft_context *context) {
  expect_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_STATE, "");
  expect_fails(weft_schedule_close(schedule), WEFT_ERROR_STATE, "");
  return note_name(context);
}

TEST(an_observer_cannot_run_or_close_a_schedule) {
  ADD("tried", .kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH, .body = control_from_observer);
  SPAWN(POINTS(1));
  assert_notes("tried");
}

TEST(a_bad_observer_is_refused_when_it_is_added) {
  weft_system_desc desc = {.kind = WEFT_SYSTEM_ON_ADD, .body = note_name, .observed = SCORE};
  assert_int_not_equal(weft_schedule_add(schedule, &desc), WEFT_OK);
  assert_mentions(weft_last_error(), "Score");
  desc.observed = HEALTH;
  desc.parallel = true;
  assert_int_not_equal(weft_schedule_add(schedule, &desc), WEFT_OK);
  assert_mentions(weft_last_error(), "parallel");
  SPAWN(POINTS(1));
  assert_notes("");
}

#ifndef WEFT_STRESS /* which runs out of ids first */
static int spawn_twice(weft_context *context) {
  for (int i = 0; i < 2; i++) {
    weft_entity_spawn(context->world, context->user, 1, NULL);
  }
  return 0;
}

TEST(observers_that_double_their_work_end_at_a_limit) {
  static char bytes[200];
  weft_value heavy = {.type = DECLARE("Heavy", .fields = "char bytes[200];"), .data = bytes};
  ADD(.kind = WEFT_SYSTEM_ON_ADD, .observed = heavy.type, .body = spawn_twice, .user = &heavy);
  assert_fails(weft_entity_spawn(world, &heavy, 1, NULL), WEFT_ERROR_LIMIT, "observers",
               "67108864");
  assert_in_range(memory.peak_bytes, WEFT_MAX_OBSERVER_BYTES, 8 * WEFT_MAX_OBSERVER_BYTES);
  assert_true(weft_entity_alive(world, SPAWN(AT(0, 0))));
}

TEST(a_large_first_round_may_grow_by_the_stated_factor) {
  enum { FIRST_ROUND = 2 * WEFT_MAX_OBSERVER_BYTES / WEFT_MAX_OBSERVER_GROWTH / 4000 };
  static char bytes[4000];
  weft_value stages[5];
  for (int i = 5; i-- > 0;) {
    char name[] = {(char)('A' + i), 0};
    stages[i] = (weft_value){.type = DECLARE(name, .fields = "char bytes[4000];"), .data = bytes};
  }
  weft_value *next = stages;
  ADD(.kind = WEFT_SYSTEM_ON_ADD, .observed = MARKED, .body = spawn_twice, .user = next++);
  for (; next < stages + 5; next++) {
    ADD(.kind = WEFT_SYSTEM_ON_ADD, .observed = next[-1].type, .body = spawn_twice, .user = next);
  }
  SPAWN_MANY(FIRST_ROUND / 2, DEFAULT(MARKED));
  assert_int_equal(COUNT(WITH(stages[4].type)), FIRST_ROUND / 2 * 2 * WEFT_MAX_OBSERVER_GROWTH);
}
#endif

int main(void) {
  return run_all_tests();
}
