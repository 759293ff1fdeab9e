/* A fault or a cancel at each entry to a body or hook of a random game. */
#include "support/test.h"

#include "support/game.h"

static game play;
static weft_token token;
static atomic_uint entries, late_entries;
static unsigned chosen_entry;
static bool cancelling;

static int interrupt(weft_context *context, bool optional) {
  unsigned entry = atomic_fetch_add(&entries, 1) + 1;
  if (entry != chosen_entry) {
    atomic_fetch_add(&late_entries, entry > chosen_entry && optional);
    return 0;
  }
  if (cancelling) {
    weft_token_cancel(&token);
    return 0;
  }
  return break_down(context);
}

static void enable_systems(bool on) {
  for (int i = 0; i < GAME_SYSTEMS; i++) {
    assert_ok(weft_schedule_enable(schedule, play.systems[i].name, on));
  }
  assert_ok(weft_schedule_enable(schedule, "inherit", on));
  assert_ok(weft_schedule_enable(schedule, "multiply", on));
  assert_ok(weft_schedule_enable(schedule, "recite", on));
}

static void assert_documented_state(weft_status status) {
  assert_int_equal(status, cancelling ? WEFT_ERROR_CANCELLED : WEFT_ERROR_FAULT);
  assert_true(weft_schedule_faulted(schedule));
  assert_int_equal(weft_schedule_cancelled(schedule), cancelling);
  assert_int_equal(weft_schedule_tick(schedule), 1);
  assert_ok(weft_world_verify(world));
  const weft_failure *failure = weft_schedule_failure(schedule, 0);
  if (cancelling) {
    assert_null(failure);
  } else {
    assert_non_null(failure);
    assert_mentions(failure->message, "broken");
  }
  assert_refused(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULTED, "reset");
  assert_ok(weft_schedule_reset(schedule));

  /* Nothing is left to play back. The hash cannot show it, since a rebin may be due. */
  uint32_t entities = weft_world_entity_count(world), marked = COUNT(WITH(MARKED));
  Score score = *(Score *)data_of(SCORE);
  enable_systems(false);
  RUN(1);
  assert_int_equal(weft_world_entity_count(world), entities);
  assert_int_equal(COUNT(WITH(MARKED)), marked);
  assert_memory_equal(data_of(SCORE), &score, sizeof score);
  enable_systems(true);
  RUN(1);
}

/* False once the chosen entry is past the end of the tick. */
static bool interrupt_game(uint64_t seed, int32_t threads) {
  use_threads(threads);
  assert_ok(weft_schedule_close(schedule));
  assert_ok(start_game(&play, world, seed));
  schedule = play.schedule;
  play.checkpoint = interrupt;
  token = (weft_token){0};
  entries = late_entries = 0;
  weft_status status = weft_schedule_run_with(schedule, &(weft_run_desc){DT, .token = &token});
  play.checkpoint = NULL;
  if (entries < chosen_entry) {
    assert_ok(status);
    return false;
  }
  assert_true(threads > 1 || late_entries == 0);
  assert_documented_state(status);
  return true;
}

static void interrupt_everywhere(uint64_t seed) {
  for (int kind = 0; kind < 2; kind++) {
    cancelling = kind == 1;
    for (chosen_entry = 1; interrupt_game(seed, chosen_entry % 8 == seed % 8 ? 4 : 1);) {
      chosen_entry++;
    }
    assert_true(chosen_entry > 20);
  }
}

TEST(a_fault_or_cancel_anywhere_ends_in_the_documented_state) {
  for_seeds(1, interrupt_everywhere);
}

int main(void) {
  return run_all_tests();
}
