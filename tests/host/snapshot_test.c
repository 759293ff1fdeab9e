/* The core's snapshots and saves, on a world whose scripts keep Lua values. */
#include "game.h"

#include <stdio.h>

static const char script[] =
    SCRIPT("local Bag, tally = world:object('Bag'), world:state('tally', { n = 0 })\n"
           "local bags = world:query({ Bag })\n"
           "schedule:startup('pack', function() world:spawn({ [Bag] = { gold = 10 } }) end)\n"
           "schedule:system('earn', { run = function() bags:each(function(bag)\n"
           "  tally.n, bag.gold = tally.n + 1, bag.gold + 1\n"
           "  note(tally.n .. '/' .. bag.gold) end) end })\n"
           "world:on_restore(function() note('back at ' .. tally.n) end)");

TEST(a_rollback_covers_objects_and_state_tables) {
  open_host((weft_host_desc){0});
  load_game(script);
  weft_snapshot *snapshot = NULL;
  for (int round = 0; round < 2; round++) {
    assert_ok(weft_world_snapshot(weft_host_world(host), &snapshot));
    run_game(2);
    assert_ok(weft_world_restore(weft_host_world(host), snapshot, NULL));
    run_game(1);
  }
  assert_notes("1/11 2/12 back at 0 1/11 2/12 3/13 back at 1 2/12");
  assert_ok(weft_snapshot_close(snapshot));
  close_host();
}

TEST(a_save_carries_them_to_another_host) {
  open_host((weft_host_desc){0});
  load_game(script);
  run_game(1);
  assert_ok(weft_world_save(weft_host_world(host), "host.save"));
  close_host();
  open_host((weft_host_desc){.world.threads = 2});
  load_game(script);
  assert_ok(weft_world_resume(weft_host_world(host), "host.save", NULL));
  run_game(1);
  assert_notes("1/11 back at 1 2/12");
  close_host();
  assert_int_equal(remove("host.save"), 0);
}

TEST(a_scripts_errors_become_statuses) {
  open_host((weft_host_desc){0});
  load_game(SCRIPT("local ui = world:state('ui')\n"
                   "world:on_restore(function() ui.draw = print error('boom') end)"));
  weft_world *own = weft_host_world(host);
  weft_snapshot *snapshot = NULL;
  assert_ok(weft_world_snapshot(own, &snapshot));
  assert_fails(weft_world_restore(own, snapshot, NULL), WEFT_ERROR_SCRIPT, "game.lua:3: boom");
  assert_fails(weft_world_save(own, "never.save"), WEFT_ERROR_ARGUMENT, "ui.draw is a function");
  assert_ok(weft_snapshot_close(snapshot));
  close_host();
}

TEST(what_no_save_can_hold_comes_back_by_reference_in_its_own_world) {
  static const char text[] =
      SCRIPT("local Sprite, ui = world:object('Sprite'), world:state('ui', { draw = print })\n"
             "local sprites, image = world:query({ weft.Entity, Sprite }), newproxy()\n"
             "schedule:startup('dress', function() world:spawn({ [Sprite] = image }) end)\n"
             "schedule:system('kill', { run = function(ctx) sprites:each(function(e, sprite)\n"
             "  note(tostring(sprite == image and ui.draw == print))\n"
             "  if ctx.tick > 0 then world:destroy(e) ui.draw = nil end end) end })");
  open_host((weft_host_desc){0});
  load_game(text);
  run_game(1);
  weft_snapshot *snapshot = NULL;
  assert_ok(weft_world_snapshot(weft_host_world(host), &snapshot));
  run_game(2);
  assert_ok(weft_world_restore(weft_host_world(host), snapshot, NULL));
  run_game(2);
  assert_notes("true true true");
  assert_fails(weft_snapshot_save(snapshot, "never.save"), WEFT_ERROR_ARGUMENT, "is a userdata");
  assert_fails(weft_world_restore(world, snapshot, NULL), WEFT_ERROR_ARGUMENT, "is a userdata");

  assert_ok(weft_world_snapshot(weft_host_world(host), &snapshot));
  assert_ok(weft_world_restore(world, snapshot, &(weft_restore_desc){.drop = true}));
  assert_ok(weft_snapshot_close(snapshot));
  close_host();
}

TEST(a_snapshot_lets_go_of_its_lua_values) {
  open_host((weft_host_desc){0});
  load_game(SCRIPT("local s, seen = world:state('s', {}), setmetatable({}, { __mode = 'k' })\n"
                   "schedule:system('count', { run = function()\n"
                   "  s.item = {} seen[s.item] = true collectgarbage() collectgarbage()\n"
                   "  local n = 0 for _ in pairs(seen) do n = n + 1 end note(tostring(n)) end })"));
  weft_snapshot *snapshot = NULL;
  for (int tick = 0; tick < 4; tick++) {
    run_game(1);
    assert_ok(weft_world_snapshot(weft_host_world(host), &snapshot));
  }
  assert_ok(weft_snapshot_close(snapshot));
  run_game(2);
  assert_notes("1 2 3 3 3 1");
  close_host();
}

static void ignore_count(void *user, uint32_t handle, int32_t change) {
  (void)user, (void)handle, (void)change;
}

static weft_type open_with_textures(void) {
  open_host((weft_host_desc){0});
  weft_type_desc desc = {.name = "Texture", .kind = WEFT_KIND_OBJECT, .count = ignore_count};
  weft_type texture = 0;
  assert_ok(weft_type_declare(weft_host_world(host), &desc, &texture));
  load_game(script);
  run_game(1);
  return texture;
}

TEST(the_hosts_own_handles_stay_and_are_refused_in_another_world) {
  weft_type texture = open_with_textures();
  weft_world *own = weft_host_world(host);
  weft_value value = {.type = texture, .data = &(uint32_t){77}};
  weft_entity entity = 0;
  weft_snapshot *snapshot = NULL;
  const void *found = NULL;
  assert_ok(weft_entity_spawn(own, &value, 1, &entity));
  assert_ok(weft_world_snapshot(own, &snapshot));
  assert_ok(weft_world_restore(own, snapshot, NULL));
  assert_ok(weft_entity_get(own, entity, texture, &found));
  assert_int_equal(*(const uint32_t *)found, 77);
  assert_ok(weft_snapshot_save(snapshot, "textures.save"));
  assert_ok(weft_snapshot_close(snapshot));
  close_host();

  open_with_textures();
  assert_fails(weft_world_resume(weft_host_world(host), "textures.save", NULL), WEFT_ERROR_ARGUMENT,
               "Texture");
  close_host();
  assert_int_equal(remove("textures.save"), 0);
}

int main(void) {
  return run_all_tests();
}
