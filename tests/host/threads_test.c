#include "game.h"

#include "support/executor.h"

static const char drifting[] =
    SCRIPT("local Speck = world:component('Speck', 'double x;')\n"
           "schedule:startup('fill', function() world:spawn_many(5000, { [Speck] = {} }) end)\n"
           "schedule:query_system('drift', { query = { weft.mut(Speck) }, parallel = true,\n"
           "  each = function(ctx, speck) speck.x = speck.x + ctx:random() end })");

static void run_and_reload(void) {
  expect_ok(weft_host_run(host, game, DT));
  expect_ok(weft_host_reload(host));
  expect_ok(weft_host_run(host, game, DT));
}

static void take_over(void *unused) {
  (void)unused;
  expect_fails(weft_host_run(host, game, DT), WEFT_ERROR_THREAD, "acquired");
  if (expect_ok(weft_host_acquire(host))) {
    run_and_reload();
    expect_ok(weft_host_release(host));
  }
}

static uint64_t play(weft_world_desc desc, bool travels) {
  open_host((weft_host_desc){.world = desc});
  load_game(drifting);
  run_game(2);
  if (travels) {
    assert_ok(weft_host_release(host));
    assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_THREAD, "acquired");
    on_another_thread(take_over, NULL);
    assert_ok(weft_host_acquire(host));
  } else {
    run_and_reload();
  }
  run_game(2);
  uint64_t hash = host_hash();
  close_host();
  return hash;
}

TEST(lua_bodies_give_one_hash_on_any_executor) {
  need_threads(2);
  uint64_t wanted = play((weft_world_desc){0}, false);
  for (executor_kind kind = 0; kind < EXECUTOR_KINDS; kind++) {
    assert_int_equal(play((weft_world_desc){4, true, .executor = test_executor(kind)}, false),
                     wanted);
    assert_true(tasks_submitted() > 0);
    assert_int_equal(tasks_finished(), tasks_submitted());
  }
}

TEST(a_host_goes_to_another_thread_and_comes_back) {
  need_threads(2);
  assert_int_equal(play((weft_world_desc){3, .share_always = true}, true),
                   play((weft_world_desc){0}, false));
}

int main(void) {
  return run_all_tests();
}
