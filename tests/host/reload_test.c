#include "game.h"

#define NOTING(word) "schedule:system('lua', { run = function() note('" word "') end })\n"
#define UNITS(fields)                                                                              \
  "local Unit = world:component('Unit', '" fields "')\n"                                           \
  "world:resource('Score', '" fields "') world:buffer('Map', '" fields "', 100)\n"                 \
  "local Hit = world:event('Hit', '" fields "')\n"                                                 \
  "schedule:startup('populate', function()\n"                                                      \
  "  world:emit(Hit, { hp = 3 })\n"                                                                \
  "  world:spawn_many(5000, { [Unit] = { hp = 7 } })\n"                                            \
  "end)\n"

static int note_user(weft_context *context) {
  note("%s", (const char *)context->user);
  return 0;
}

TEST(a_poll_swaps_lua_systems_while_native_ones_carry_on) {
  open_host((weft_host_desc){0});
  assert_ok(weft_host_register(host, &(weft_native_desc){"body", note_user, .user = "native"}));
  load_game(SCRIPT(NOTING("old") "schedule:system('native', { native = 'body' })"));
  assert_ok(weft_schedule_add(
      game, SYSTEM(.name = "added", .body = note_user, .user = "c", .after = NAMES("native"))));
  bool reloaded = true;
  assert_ok(weft_host_poll(host, &reloaded));
  assert_false(reloaded);
  run_game(1);

  save_file("game.lua", SCRIPT("("));
  assert_fails(weft_host_poll(host, &reloaded), WEFT_ERROR_SCRIPT, "game.lua:3");
  assert_ok(weft_host_poll(host, &reloaded));
  assert_false(reloaded);
  run_game(1);
  assert_notes("old native c old native c");

  save_file("game.lua",
            SCRIPT(NOTING("new") "schedule:system('native', { native = 'body', after = 'lua' })"));
  assert_ok(weft_host_poll(host, &reloaded));
  assert_true(reloaded);
  run_game(1);
  assert_notes("new native c");
  close_host();
}

static double count_looks(void *user, const char *path) {
  (void)path;
  return ++*(int *)user;
}

TEST(a_poll_asks_for_the_time_of_each_file) {
  int looks = 0;
  open_host((weft_host_desc){.mtime = count_looks, .user = &looks});
  load_game(SCRIPT(""));
  assert_ok(weft_host_poll(host, NULL));
  assert_int_equal(looks, 1);
  close_host();
}

TEST(a_layout_that_c_declared_cannot_change) {
  open_host((weft_host_desc){0});
  assert_ok(weft_type_declare(weft_host_world(host),
                              TYPE(WEFT_STRUCT_DESC(Position, WEFT_KIND_COMPONENT)),
                              &(weft_type){0}));
  load_game(SCRIPT("world:component('Position', 'float x, y;')"));
  assert_ok(weft_host_reload(host));
  save_file("game.lua", SCRIPT("world:component('Position', 'float x, y, z;')"));
  assert_fails(weft_host_reload(host), WEFT_ERROR_SCRIPT, "Position");
  close_host();
}

TEST(a_migration_that_runs_out_of_memory_at_any_point_changes_nothing) {
  open_host((weft_host_desc){0});
  load_game(SCRIPT(UNITS("int hp, old;") NOTING("old")));
  run_game(1);
  uint64_t hash = host_hash();
  save_file("game.lua", SCRIPT(UNITS("double mana, hp;") NOTING("new")));
  size_t spared = 0;
  for (;; spared++) {
    clear_notes();
    fail_requests(&host_memory, spared, SIZE_MAX / 2);
    weft_status status = weft_host_reload(host);
    stop_failing(&host_memory);
    if (status == WEFT_OK) {
      break;
    }
    assert_mentions(weft_last_error(), "memory");
    assert_int_equal(host_hash(), hash);
    assert_ok(weft_world_verify(weft_host_world(host)));
    run_game(1);
    assert_notes("old");
  }
  assert_true(spared > 4);
  run_game(1);
  assert_notes("new");
  assert_mentions(host_log, "reload: ", "Unit", "old");
  close_host();
}

TEST(reloads_do_not_grow_the_worlds_memory) {
  open_host((weft_host_desc){0});
  load_game(SCRIPT(""));
  size_t settled = 0;
  for (int round = 0; round < 200; round++) {
    save_file("game.lua", round % 2 == 0 ? SCRIPT(UNITS("int hp;")) : SCRIPT(UNITS("double hp;")));
    assert_ok(weft_host_reload(host));
    run_game(1);
    settled = round == 19 ? host_memory.bytes : settled;
  }
  assert_true(host_memory.bytes <= settled);
  close_host();
}

int main(void) {
  return run_all_tests();
}
