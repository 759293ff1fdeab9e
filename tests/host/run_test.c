#include "game.h"

static const weft_host_desc two_threads = {.world = {.threads = 2, .share_always = true}};

TEST(a_fault_has_its_system_line_and_chunk_and_lasts_until_the_reset) {
  open_host(two_threads);
  load_game(SCRIPT("schedule:chunked_system('fuse', { chunks = 4, execute = function(ctx)\n"
                   "  if ctx.tick == 0 and ctx.chunk_index == 3 then error('boom') end end })"));
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_FAULT, "fuse", "game.lua:3: boom");
  const weft_failure *failure = weft_schedule_failure(game, 0);
  assert_string_equal(failure->system, "fuse");
  assert_int_equal(failure->chunk_last, 3);
  assert_mentions(failure->traceback, "game.lua:3");
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_FAULTED, "boom");
  assert_ok(weft_host_reset(host, game));
  run_game(1);
  close_host();
}

TEST(a_build_checks_what_bodies_capture) {
  open_host(two_threads);
  load_game(SCRIPT("local n schedule:chunked_system('a', { chunks = 1,\n"
                   "  execute = function() n = 1 end })"));
  assert_fails(weft_host_build(host, game), WEFT_ERROR_BUILD, "game.lua:3", "'n'");
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_BUILD, "game.lua:3", "'n'");
  close_host();
}

static int cancel_once(weft_context *context) {
  if (context->tick == 0) {
    weft_token_cancel(weft_host_token(host));
  }
  return 0;
}

TEST(the_token_cancels_a_run_and_the_reset_clears_it) {
  open_host(two_threads);
  assert_ok(weft_host_register(host, &(weft_native_desc){.name = "cancel", .body = cancel_once}));
  load_game(SCRIPT("schedule:system('a', { native = 'cancel' })\n"
                   "schedule:system('b', { run = function() note('b') world:quit() end })"));
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_CANCELLED, "cancelled");
  assert_false(weft_host_quitting(host));
  assert_ok(weft_host_reset(host, game));
  run_game(1);
  assert_notes("b");
  assert_true(weft_host_quitting(host));
  close_host();
}

TEST(lua_bodies_are_checked_unless_the_host_says_not) {
  for (int unchecked = 0; unchecked < 2; unchecked++) {
    open_host((weft_host_desc){.unchecked = unchecked});
    load_game(SCRIPT("local P = world:component('P', 'float a[2], b;')\n"
                     "schedule:startup('s', function() world:spawn({ [P] = {} }) end)\n"
                     "schedule:query_system('q', { query = { P },\n"
                     "  each = function(_, p) return p.a[2] end })"));
    assert_int_equal(weft_host_run(host, game, DT), unchecked ? WEFT_OK : WEFT_ERROR_FAULT);
    close_host();
  }
}

TEST(warnings_and_advice_reach_the_log_and_the_writers) {
  open_host((weft_host_desc){0});
  load_game(
      SCRIPT("local large = {} for i = 1, 20000 do large[i] = i end\n"
             "schedule:chunked_system('slow', { chunks = 1, execute = function(ctx)\n"
             "  for i = 1, 1e5 do ctx.scratch.f = function() return large[i] end end end })"));
  run_game(3);
  assert_ok(weft_host_write_warnings(host, game, write_notes, NULL));
  assert_mentions(notes(), "game.lua:4", "'large'");
  assert_mentions(host_log, "warning: game.lua:4");
  clear_notes();
  assert_ok(weft_host_write_advice(host, write_notes, NULL));
  assert_mentions(notes(), "game.lua:4", "slow");
  assert_fails(weft_host_write_advice(host, NULL, NULL), WEFT_ERROR_ARGUMENT, "write");
  close_host();
}

TEST(the_core_gives_stats_a_graph_and_a_trace_of_a_loaded_schedule) {
  open_host(two_threads);
  load_game(SCRIPT("schedule:chunked_system('work', { chunks = 4, execute = function() end })"));
  assert_ok(weft_trace_start(weft_host_world(host), write_notes, NULL));
  run_game(3);
  assert_ok(weft_trace_stop(weft_host_world(host)));
  assert_mentions(notes(), "\"work\"");
  weft_system_stats stats;
  assert_ok(weft_schedule_get_system_stats(game, 0, &stats));
  assert_int_equal(stats.units, 12);
  clear_notes();
  assert_ok(weft_schedule_write_graph(game, write_notes, NULL));
  assert_mentions(notes(), "digraph", "work");
  close_host();
}

int main(void) {
  return run_all_tests();
}
