#include "support/test.h"

static char calls[32];

static int write_letter(weft_context *context) {
  strncat(calls, context->user, sizeof calls - strlen(calls) - 1);
  return 0;
}

static const char *run_once(void) {
  calls[0] = '\0';
  RUN(1);
  return calls;
}

#define REPLACE(...) weft_schedule_replace(schedule, SYSTEM(__VA_ARGS__))

TEST(a_replacement_takes_the_place_and_the_switch_of_its_namesake) {
  ADD(.name = "first", .body = write_letter, .user = "a");
  ADD(.name = "second", .body = write_letter, .user = "b");
  assert_string_equal(run_once(), "ab");
  assert_ok(REPLACE(.name = "first", .body = write_letter, .user = "c"));
  assert_string_equal(run_once(), "cb");
  assert_ok(weft_schedule_enable(schedule, "first", false));
  assert_ok(REPLACE(.name = "first", .body = write_letter, .user = "d"));
  assert_string_equal(run_once(), "b");
}

TEST(a_refused_replacement_leaves_the_old_system) {
  ADD(.name = "first", .body = write_letter, .user = "a");
  assert_fails(REPLACE(.name = "frist", .body = write_letter), WEFT_ERROR_ARGUMENT, "first");
  assert_fails(REPLACE(.name = "first", .kind = WEFT_SYSTEM_STARTUP, .body = write_letter),
               WEFT_ERROR_ARGUMENT, "another kind");
  assert_fails(REPLACE(.name = "first"), WEFT_ERROR_BUILD, "body");
  assert_string_equal(run_once(), "a");
}

TEST(an_observer_is_replaced_by_the_name_that_it_was_given) {
  ADD(.kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH, .body = write_letter, .user = "a");
  assert_ok(REPLACE(.name = "on add Health", .kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH,
                    .body = write_letter, .user = "b"));
  calls[0] = '\0';
  SPAWN(POINTS(1));
  assert_string_equal(calls, "b");
}

static int count_hits(weft_context *context) {
  weft_events events;
  weft_status status = weft_context_events(context, HIT, &events);
  *(uint32_t *)context->user += events.count;
  return (int)status;
}

TEST(a_replacement_goes_on_from_the_events_that_its_namesake_saw) {
  uint32_t before = 0, after = 0;
  ADD(.name = "listen", .body = count_hits, .user = &before, .reads = TYPES(HIT));
  assert_ok(weft_world_emit(world, HIT, NULL));
  RUN(1);
  assert_ok(weft_world_emit(world, HIT, NULL));
  assert_ok(REPLACE(.name = "listen", .body = count_hits, .user = &after, .reads = TYPES(HIT)));
  RUN(1);
  assert_true(before == 1 && after == 1);
}

int main(void) {
  return run_all_tests();
}
