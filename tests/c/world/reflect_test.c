#include "support/test.h"

TEST(an_entitys_types_come_in_declaration_order) {
  weft_entity entity = SPAWN(DEFAULT(MARKED), POINTS(1), AT(0, 0));
  weft_types types;
  assert_ok(weft_entity_types(world, entity, &types));
  assert_int_equal(types.count, 3);
  assert_true(types.items[0] == POSITION && types.items[1] == HEALTH && types.items[2] == MARKED);
  assert_ok(weft_entity_destroy(world, entity));
  assert_fails(weft_entity_types(world, entity, &types), WEFT_ERROR_DEAD, "");
}

TEST(open_schedules_come_in_the_order_of_their_making_and_drafts_do_not) {
  weft_schedule *second, *third, *draft;
  assert_ok(weft_schedule_create(world, &second));
  assert_ok(weft_schedule_create(world, &third));
  assert_ok(weft_schedule_close(second));
  assert_ok(weft_stage_begin(world));
  assert_ok(weft_stage_replace(schedule, &draft));
  assert_ptr_equal(weft_world_schedule(world, 0), schedule);
  assert_ptr_equal(weft_world_schedule(world, 1), third);
  assert_null(weft_world_schedule(world, 2));
  assert_ok(weft_stage_abort(world));
  assert_ok(weft_schedule_close(third));
}

int main(void) {
  return run_all_tests();
}
