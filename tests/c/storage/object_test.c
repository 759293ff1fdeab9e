#include "support/test.h"

#include "platform/platform.h"

static int32_t counts[8];
static weft_type SPRITE;
static weft_entity subject;
static uintptr_t owner;

#define HANDLE(handle) ((weft_value){.type = SPRITE, .data = &(uint32_t){handle}})

static void count_handle(void *user, uint32_t handle, int32_t change) {
  expect(user == counts && handle != 0 && weft_thread_id() == owner);
  /* A count that touched 0 on the way would let the script layer release a value still in use. */
  counts[handle] += change;
  expect(counts[handle] >= 0);
  if (counts[handle] == 0) {
    note("released%u", (unsigned)handle);
  }
}

static void declare_sprite(void) {
  memset(counts, 0, sizeof counts);
  owner = weft_thread_id();
  SPRITE = DECLARE("Sprite", .kind = WEFT_KIND_OBJECT, .count = count_handle, .user = counts);
}

TEST(handles_are_counted_as_rows_come_and_go) {
  declare_sprite();
  weft_entity first = SPAWN(HANDLE(1)), second = SPAWN(DEFAULT(SPRITE));
  SPAWN_MANY(20, HANDLE(2));
  assert_ok(set_value(first, HANDLE(1)));
  assert_ok(set_value(first, POINTS(1)));
  assert_ok(set_value(first, DEFAULT(SPRITE)));
  assert_ok(set_value(second, HANDLE(3)));
  assert_memory_equal(counts, ((int32_t[]){0, 1, 20, 1}), 4 * sizeof(int32_t));
  assert_ok(set_value(second, HANDLE(4)));
  assert_ok(weft_entity_remove(world, second, SPRITE));
  assert_ok(weft_entity_destroy(world, first));
  assert_notes("released3 released4 released1");
}

TEST(a_queued_change_holds_its_handle_until_it_is_applied_or_skipped) {
  weft_iterator *iterator;
  declare_sprite();
  weft_entity doomed = SPAWN(POINTS(1));
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  SPAWN(HANDLE(1));
  assert_ok(weft_entity_destroy(world, doomed));
  assert_ok(set_value(doomed, HANDLE(2)));
  assert_true(counts[1] == 1 && counts[2] == 1);
  assert_ok(weft_iterator_end(iterator));
  assert_int_equal(counts[1], 1);
  assert_notes("released2");
}

static int queue_handles(weft_context *context) {
  weft_context_spawn(context, VALUES(HANDLE(1)));
  weft_context_set(context, subject, &HANDLE(2));
  return 0;
}

TEST(commands_that_a_fault_drops_give_their_handles_back) {
  declare_sprite();
  subject = SPAWN(POINTS(1));
  ADD("queue", .body = queue_handles, .writes = TYPES(SCORE), .body_on_owner = true,
      .scripted = true);
  ADD("break", .body = break_down, .writes = TYPES(SCORE));
  assert_faults("break", BODY_FAILED, "broken");
  assert_true(counts[1] == 0 && counts[2] == 0);
  assert_ok(weft_schedule_enable(schedule, "break", false));
  RUN(1);
  assert_true(counts[1] == 1 && counts[2] == 1);
}

TEST(a_worker_or_native_body_that_asks_for_an_object_is_rejected) {
  declare_sprite();
  ADD_PARALLEL("draw", .body = do_nothing, .query = TERMS(READ(SPRITE)), .scripted = true);
  assert_rejected("draw", "Sprite");
  ADD_QUERY("draw", .body = do_nothing, .query = TERMS(READ(SPRITE)), .body_on_owner = true);
  assert_rejected("draw", "Sprite");
  ADD("draw", .body = do_nothing, .reads = TYPES(SPRITE));
  assert_rejected("draw", "Sprite");
  ADD_PARALLEL("filter", .body = do_nothing, .query = TERMS(WITH(SPRITE)));
  ADD_QUERY("draw", .body = do_nothing, .query = TERMS(READ(SPRITE)), .body_on_owner = true,
            .scripted = true);
  assert_ok(weft_schedule_build(schedule));
}

TEST(a_body_off_the_owner_cannot_queue_an_object) {
  declare_sprite();
  subject = SPAWN(POINTS(1));
  ADD_PARALLEL("queue", .body = queue_handles, .query = TERMS(READ(HEALTH)), .scripted = true);
  assert_faults("queue", WEFT_ERROR_ACCESS, "Sprite");
  assert_int_equal(counts[1], 0);
}

TEST(closing_the_world_gives_every_handle_back) {
  declare_sprite();
  SPAWN_MANY(20, HANDLE(1));
  close_fixture();
  assert_notes("released1");
}

int main(void) {
  return run_all_tests();
}
