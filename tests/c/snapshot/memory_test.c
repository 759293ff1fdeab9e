/* Each allocation of a snapshot, a save, a load and a restore fails in turn; and none is made once
 * a rollback is warm. */
#include "support/test.h"

#include "support/game.h"
#include "support/saves.h"

enum { SEED = 2 }; /* a game with dormancy and observers */

static game play;
static weft_type sprite, cargo;
static weft_snapshot *kept;
static save bytes;
static int32_t copies;

static void count_copies(void *user, uint32_t handle, int32_t change) {
  (void)user, (void)handle;
  copies += change;
}

static weft_status add_section(void *user, weft_snapshot *snapshot) {
  (void)user;
  return weft_snapshot_set_section(snapshot, &(weft_section){"host", "state", 5});
}

static void open_game(const char *cargo_fields) {
  assert_ok(weft_snapshot_close(kept));
  kept = NULL;
  use_threads(1);
  assert_int_equal(copies, 0);
  assert_ok(weft_schedule_close(schedule));
  assert_ok(start_game(&play, world, SEED));
  schedule = play.schedule;
  sprite = DECLARE("Sprite", .kind = WEFT_KIND_OBJECT, .count = count_copies);
  cargo = DECLARE("Cargo", .fields = cargo_fields);
  assert_ok(
      weft_world_set_snapshot_hooks(world, &(weft_snapshot_hooks){.on_snapshot = add_section}));
}

static void start_playing(void) {
  void *row;
  open_game("Position at; int n;");
  RUN(1);
  weft_entity entity = SPAWN({sprite, &(uint32_t){1}, NULL}, DEFAULT(cargo), DEFAULT(MARKED));
  assert_ok(weft_entity_set_parent(world, SPAWN(POINTS(1)), entity));
  assert_ok(weft_entity_mut(world, entity, cargo, &row));
}

/* The world then has other archetypes, clusters, lengths and objects than the snapshot. */
static void play_past_a_snapshot(void) {
  start_playing();
  kept = take_snapshot();
  RUN(1);
  SPAWN_MANY(30, {sprite, &(uint32_t){2}, NULL}, AT(1, 1));
  assert_ok(weft_world_resize(world, play.types[PART_BUFFER], 99));
}

static void play_past_a_grid(void) {
  play_past_a_snapshot();
  assert_ok(weft_grid_declare(world, &(weft_grid_desc){POSITION, 2, .columns = 3, .rows = 3}));
}

static void open_changed_game(void) {
  open_game("double n;");
  SPAWN({sprite, &(uint32_t){2}, NULL});
}

static weft_status take(void) {
  return weft_world_snapshot(world, &kept);
}

static weft_status restore(void) {
  return weft_world_restore(world, kept, NULL);
}

static weft_status write_save(void) {
  free(bytes.bytes);
  bytes = (save){0};
  return weft_world_save_to(world, append_to_save, &bytes);
}

/* The snapshot uses the world's allocator too. */
static weft_status load(void) {
  test_memory before = memory;
  weft_allocator allocator = counting_allocator(&memory);
  weft_snapshot *snapshot;
  memory = before;
  weft_status status = weft_snapshot_from_bytes(bytes.bytes, bytes.size, &allocator, &snapshot);
  if (status == WEFT_OK) {
    status =
        weft_world_restore(world, snapshot, &(weft_restore_desc){.handles = ARRAY(uint32_t, 3)});
  }
  expect_ok(weft_snapshot_close(snapshot));
  return status;
}

static weft_status resume(void) {
  return weft_world_resume_from(world, bytes.bytes, bytes.size,
                                &(weft_restore_desc){.handles = ARRAY(uint32_t, 3)});
}

static uint64_t hash_after_a_tick(void) {
  assert_ok(weft_world_verify(world));
  RUN(1);
  return deep_hash();
}

/* After each failure the world is as it was. It then goes on as if nothing had happened or, every
 * other time, the call is made again. */
static void fail_each_allocation(void (*prepare)(void), weft_status (*call)(void)) {
  prepare();
  uint64_t without_call = hash_after_a_tick();
  prepare();
  uint64_t before = deep_hash();
  size_t requests = memory.requests;
  assert_ok(call());
  requests = memory.requests - requests;
  uint64_t with_call = hash_after_a_tick();
  assert_true(requests > 5);
  for (size_t spared = 0; spared < requests; spared++) {
    prepare();
    int32_t copies_before = copies;
    fail_requests(&memory, spared, spared % 3 == 0 ? SIZE_MAX : 1);
    assert_fails(call(), WEFT_ERROR_MEMORY, "memory");
    stop_failing(&memory);
    assert_int_equal(deep_hash(), before);
    assert_true(call == take ? copies <= copies_before : copies == copies_before);
    assert_ok(spared % 2 ? call() : WEFT_OK);
    assert_int_equal(hash_after_a_tick(), spared % 2 ? with_call : without_call);
  }
  assert_ok(weft_snapshot_close(kept));
  kept = NULL;
}

TEST(each_allocation_of_a_snapshot_may_fail) {
  fail_each_allocation(start_playing, take);
  fail_each_allocation(play_past_a_snapshot, take);
}

TEST(each_allocation_of_a_restore_may_fail) {
  fail_each_allocation(play_past_a_snapshot, restore);
}

TEST(each_allocation_of_a_restore_that_takes_back_a_grid_may_fail) {
  fail_each_allocation(play_past_a_grid, restore);
}

TEST(each_allocation_of_a_save_and_a_load_may_fail) {
  fail_each_allocation(start_playing, write_save);
  start_playing();
  assert_ok(write_save());
  fail_each_allocation(open_changed_game, load);
  fail_each_allocation(open_changed_game, resume);
  free(bytes.bytes);
}

TEST(a_snapshot_that_failed_to_be_overwritten_is_refused) {
  weft_snapshot *snapshot = take_snapshot();
  SPAWN_MANY(5000, POINTS(1));
  fail_requests(&memory, 0, SIZE_MAX);
  assert_fails(weft_world_snapshot(world, &snapshot), WEFT_ERROR_MEMORY, "snapshot");
  stop_failing(&memory);
  assert_refused(weft_world_restore(world, snapshot, NULL), WEFT_ERROR_STATE, "empty");
  assert_ok(weft_snapshot_close(snapshot));
}

/* The stress build keeps no freed blocks. */
#ifndef WEFT_STRESS
static int churn(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    Position *at = &((Position *)context->batch.columns[0])[i];
    at->x = (float)((int)(at->x + 1) % 8);
  }
  weft_context_spawn(context, VALUES({POSITION, context->batch.columns[0], NULL}, POINTS(1)));
  weft_context_destroy(context, context->batch.entities[0]);
  return (int)weft_context_emit(context, *(weft_type *)context->user, NULL);
}

static void roll_back_each_frame(weft_snapshot **ring, uint32_t frames) {
  for (uint32_t frame = 0; frame < frames; frame++) {
    for (uint32_t i = 0; i < 3; i++) {
      assert_ok(weft_world_snapshot(world, &ring[i]));
      RUN(1);
    }
    RESTORE(ring[1]);
  }
}

TEST(a_warm_rollback_allocates_nothing) {
  weft_snapshot *ring[3] = {0};
  weft_type news = DECLARE("News", .kind = WEFT_KIND_EVENT, .fields = "int n;", .capacity = 100);
  fill_grid(4, 4, true, NULL);
  SPAWN_MANY(2000, AT(0, 0), POINTS(1));
  assert_ok(weft_schedule_dormancy(schedule, 2, 5));
  assert_ok(
      weft_world_set_snapshot_hooks(world, &(weft_snapshot_hooks){.on_snapshot = add_section}));
  ADD("start", .kind = WEFT_SYSTEM_STARTUP, .body = do_nothing);
  ADD_PARALLEL("churn", .body = churn, .user = &news, .query = TERMS(WRITE(POSITION)),
               .writes = TYPES(news));
  roll_back_each_frame(ring, 300);
  size_t requests = memory.requests;
  roll_back_each_frame(ring, 300);
  assert_int_equal(memory.requests, requests);
  for (uint32_t i = 0; i < COUNT_OF(ring); i++) {
    assert_ok(weft_snapshot_close(ring[i]));
  }
}
#endif

int main(void) {
  return run_all_tests();
}
