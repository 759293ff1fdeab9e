#include "support/test.h"

#include "support/game.h"

enum { READERS = 4, ENTITIES = 3000 };

static void play_a_tick(void *unused) {
  (void)unused;
  if (expect_ok(weft_world_acquire(world))) {
    expect_ok(weft_schedule_run(schedule, DT));
    expect_ok(weft_world_release(world));
  }
}

static uint64_t play(uint64_t seed, bool travels) {
  static game played;
  need_threads(travels ? 3 : 2);
  assert_ok(weft_schedule_close(schedule));
  assert_ok(start_game(&played, world, seed));
  schedule = played.schedule;
  assert_ok(weft_world_release(world));
  for (int tick = 0; tick < 6; tick++) {
    if (travels) {
      on_another_thread(play_a_tick, NULL);
    } else {
      play_a_tick(NULL);
    }
  }
  assert_ok(weft_world_acquire(world));
  return deep_hash();
}

static void compare_with_one_owner(uint64_t seed) {
  assert_int_equal(play(seed, true), play(seed, false));
}

TEST(a_game_whose_every_tick_has_another_owner_gives_the_same_result) {
  for_seeds(4, compare_with_one_owner);
}

static weft_query *healthy;
static weft_entity hero;
static uint64_t wanted_hash;
static latch meeting;

static uint32_t rows_in(weft_iterator *iterator) {
  uint32_t rows = 0;
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    for (uint32_t row = 0; row < batch->count; row++) {
      rows += ((const Health *)batch->columns[0])[row].points == 5;
    }
  }
  expect_ok(weft_iterator_end(iterator));
  return rows;
}

/* The readers are the threads of a second world. */
static int read_everything(weft_context *context) {
  (void)context;
  weft_iterator *all = NULL;
  weft_iterator *near = NULL;
  latch_meet(&meeting, READERS);
  expect_ok(weft_query_begin(healthy, NULL, &all));
  expect_ok(weft_query_begin_within(healthy, 7.5, 7.5, 1, &near));
  latch_meet(&meeting, 2 * READERS);
  expect(rows_in(all) == ENTITIES + 1 && rows_in(near) == 1);

  const void *row = NULL;
  uint32_t count = 0;
  uint64_t hash = 0;
  weft_entity nearest = 0;
  expect(weft_entity_get(world, hero, HEALTH, &row) == WEFT_OK && row != NULL);
  expect(weft_world_read(world, FRONT, &row, &count) == WEFT_OK && count == BUFFER_LENGTH);
  expect(weft_query_count(healthy, &count) == WEFT_OK && count == ENTITIES + 1);
  expect(weft_query_nearest(healthy, 6, 6, 9, 0, &nearest, NULL) == WEFT_OK && nearest == hero);
  expect(weft_world_hash(world, &hash) == WEFT_OK && hash == wanted_hash);
  expect_fails(weft_entity_destroy(world, hero), WEFT_ERROR_THREAD, "released");
  return 0;
}

TEST(several_threads_read_a_released_world_at_once) {
  need_threads(2);
  GRID(.cell_size = 1, .columns = 8, .rows = 8);
  SPAWN_MANY(ENTITIES, AT(0.5, 0.5), POINTS(5));
  hero = SPAWN(AT(1.5, 1.5), POINTS(5));
  assert_ok(set_value(hero, AT(7.5, 7.5)));
  healthy = QUERY(READ(HEALTH), READ(POSITION));
  wanted_hash = world_hash();
  weft_world *readers;
  assert_ok(weft_world_create(&(weft_world_desc){READERS, .share_always = true}, &readers));
  assert_ok(weft_world_release(world));
  weft_for_each_desc loop = {READERS, read_everything, .chunk = 1};
  assert_ok(weft_world_for_each(readers, &loop));
  assert_ok(weft_world_close(readers));
  assert_ok(weft_world_acquire(world));
  assert_int_equal(world_hash(), wanted_hash);
}

TEST(a_released_world_changes_for_nobody) {
  weft_entity entity = SPAWN(POINTS(1));
  weft_query *writing = QUERY(WRITE(HEALTH));
  weft_iterator *iterator;
  void *row;
  assert_ok(weft_world_release(world));
  assert_fails(weft_entity_mut(world, entity, HEALTH, &row), WEFT_ERROR_THREAD, "acquire");
  assert_fails(weft_query_begin(writing, NULL, &iterator), WEFT_ERROR_THREAD, "only be read");
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_THREAD, "released");
  assert_fails(weft_world_release(world), WEFT_ERROR_THREAD, "released");
  assert_ok(weft_world_acquire(world));
}

TEST(only_an_idle_world_changes_hands) {
  weft_query *query = QUERY(READ(HEALTH));
  weft_iterator *iterator;
  assert_fails(weft_world_acquire(world), WEFT_ERROR_THREAD, "released it");
  assert_ok(weft_query_begin(query, NULL, &iterator));
  assert_fails(weft_world_release(world), WEFT_ERROR_STATE, "iteration");
  assert_ok(weft_iterator_end(iterator));
  assert_ok(weft_stage_begin(world));
  assert_fails(weft_world_release(world), WEFT_ERROR_STATE, "load");
  assert_ok(weft_stage_abort(world));

  assert_ok(weft_world_release(world));
  assert_ok(weft_query_begin(query, NULL, &iterator));
  assert_fails(weft_world_acquire(world), WEFT_ERROR_STATE, "open iterator");
  assert_ok(weft_iterator_end(iterator));
  assert_ok(weft_world_acquire(world));
}

int main(void) {
  return run_all_tests();
}
