#include "support/test.h"

static weft_query *query;

static weft_status loop_with(weft_body_fn body, void *user) {
  return weft_world_for_each(
      world, &(weft_for_each_desc){.body = body, .user = user, .chunk = 1, .query = query});
}

static int meet_and_add(weft_context *context) {
  return meet_all_threads(context) | add_point(context);
}

TEST(the_clusters_of_a_query_are_shared_among_the_threads) {
  static latch met;
  weft_entity entities[4];
  need_threads(4);
  fill_grid(4, 1, false, entities);
  int32_t before = points_of(entities[3]);
  query = QUERY(WRITE(HEALTH));
  assert_ok(loop_with(meet_and_add, &met));
  assert_int_equal(points_of(entities[3]), before + 1);
}

static int loop_inside(weft_context *context) {
  const void *own = context->batch.columns[0];
  weft_status status =
      weft_context_for_each(context, &(weft_for_each_desc){.body = add_point, .query = query});
  expect(context->batch.columns[0] == own);
  return (int)status;
}

TEST(its_writes_reach_change_filters_and_leave_the_callers_batch_alone) {
  use_threads(3);
  SPAWN(POINTS(1), AT(0, 0));
  SPAWN(POINTS(5));
  query = QUERY(WRITE(HEALTH), WITHOUT(POSITION));
  ADD_QUERY("call", .body = loop_inside, .query = TERMS(READ(POSITION)), .writes = TYPES(HEALTH));
  ADD_QUERY("look", .body = note_points, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH));
  RUN(2);
  assert_notes("1 6 7");
  assert_ok(weft_schedule_enable(schedule, "call", false));
  assert_ok(loop_with(add_point, NULL));
  RUN(2);
  assert_notes("8");
}

TEST(its_terms_must_lie_within_what_its_caller_may_do) {
  SPAWN(POINTS(1), AT(0, 0));
  query = QUERY(WRITE(HEALTH));
  ADD_QUERY("call", .body = loop_inside, .query = TERMS(READ(POSITION)), .reads = TYPES(HEALTH));
  assert_faults("call", WEFT_ERROR_ACCESS, "Health");
}

static int aim_at_a_spawn(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    weft_entity made = weft_context_spawn(context, VALUES(POINTS(context->batch.entities[i])));
    ((Target *)context->batch.columns[0])[i].entity = (weft_ref)made;
    weft_context_set(context, context->batch.entities[i], &DEFAULT(MARKED));
  }
  return 0;
}

TEST(a_spawns_id_in_its_own_rows_becomes_the_real_one) {
  weft_entity entities[20];
  use_threads(3);
  for (int i = 0; i < 20; i++) {
    entities[i] = SPAWN(DEFAULT(TARGET), DEFAULT(i % 2 ? FROZEN : VELOCITY));
  }
  query = QUERY(WRITE(TARGET));
  assert_ok(loop_with(aim_at_a_spawn, NULL));
  for (int i = 0; i < 20; i++) {
    const Target *target = row_of(entities[i], TARGET);
    assert_int_equal(points_of((weft_entity)target->entity), entities[i]);
  }
}

int main(void) {
  return run_all_tests();
}
