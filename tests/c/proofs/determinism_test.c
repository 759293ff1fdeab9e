#include "support/test.h"

#include "support/executor.h"
#include "support/game.h"

enum { TICKS = 8 };

static atomic_uint turns;

static int delay_at_random(weft_context *context, bool optional) {
  (void)optional;
  /* Relaxed, so that the delays hide no race. */
  uint64_t turn = atomic_fetch_add_explicit(&turns, 1, memory_order_relaxed);
  if (context->thread_count > 1 && mix(turn, context->thread_index) % 64 == 0) {
    linger(1);
  }
  return 0;
}

static void start_in_fixture(game *play, uint64_t seed) {
  assert_ok(weft_schedule_close(schedule));
  assert_ok(start_game(play, world, seed));
  schedule = play->schedule;
  play->checkpoint = delay_at_random;
}

static void open_game(game *play, uint64_t seed, int32_t threads, bool share_always) {
  close_fixture();
  open_fixture((weft_world_desc){threads, share_always, .seed = seed});
  start_in_fixture(play, seed);
}

typedef struct tick_hashes {
  uint64_t visible, deep;
} tick_hashes;

static void record_hashes(tick_hashes *hashes) {
  for (int tick = 0; tick < TICKS; tick++) {
    RUN(1);
    hashes[tick] = (tick_hashes){world_hash(), deep_hash()};
    assert_true(tick == 0 || hashes[tick].visible != hashes[tick - 1].visible);
  }
}

static void compare_thread_counts(uint64_t seed) {
  const int32_t counts[] = {2, 3, 8, 16, 4};
  static game play;
  tick_hashes wanted[TICKS], hashes[TICKS];
  open_game(&play, seed, 1, false);
  record_hashes(wanted);
  for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
    /* The last leaves it to the engine's measurements what is shared. */
    open_game(&play, seed, counts[i], i + 1 < COUNT_OF(counts));
    record_hashes(hashes);
    assert_memory_equal(hashes, wanted, sizeof hashes);
  }
}

TEST(random_schedules_give_one_hash_on_any_number_of_threads) {
  for_seeds(24, compare_thread_counts);
}

static void compare_executors(uint64_t seed) {
  const int32_t counts[] = {2, 4, 16};
  static game play;
  tick_hashes wanted[TICKS], hashes[TICKS];
  open_game(&play, seed, 1, false);
  record_hashes(wanted);
  for (executor_kind kind = 0; kind < EXECUTOR_KINDS; kind++) {
    close_fixture();
    open_fixture((weft_world_desc){counts[(seed + kind) % COUNT_OF(counts)], true, .seed = seed,
                                   .executor = test_executor(kind)});
    start_in_fixture(&play, seed);
    record_hashes(hashes);
    assert_memory_equal(hashes, wanted, sizeof hashes);
  }
}

TEST(random_schedules_give_that_hash_on_any_executor) {
  for_seeds(9, compare_executors);
}

static bool discard(void *user, const char *text, size_t length) {
  (void)user, (void)text;
  return length > 0;
}

static uint64_t play_staged(uint64_t seed, bool interfere) {
  static game play;
  open_game(&play, seed, interfere ? 3 : 1, true);
  renew_schedule();
  play.schedule = schedule;
  for (int tick = 0; tick < TICKS; tick++) {
    if (tick == 0 || interfere) {
      weft_schedule *draft;
      assert_ok(weft_stage_begin(world));
      assert_ok(weft_stage_replace(schedule, &draft));
      assert_ok(add_game_systems(&play, draft, seed));
      assert_ok(tick % 2 ? weft_stage_abort(world) : weft_stage_commit(world, NULL, NULL));
    }
    if (tick == 1 && interfere) {
      assert_ok(weft_trace_start(world, discard, NULL));
      assert_ok(weft_schedule_measure(schedule, true));
    }
    RUN(1);
    if (interfere) {
      world_hash();
      deep_hash();
      stats_of("s0");
      assert_ok(weft_world_verify(world));
    }
  }
  return deep_hash();
}

static void compare_with_interference(uint64_t seed) {
  assert_int_equal(play_staged(seed, true), play_staged(seed, false));
}

TEST(reloading_the_same_systems_and_looking_on_change_nothing) {
  for_seeds(16, compare_with_interference);
}

int main(void) {
  return run_all_tests();
}
