/* The core's calls on what belongs to a host. */
#include "game.h"

TEST(the_core_does_not_close_a_hosts_schedule_or_world) {
  open_host((weft_host_desc){0});
  assert_fails(weft_world_close(weft_host_world(host)), WEFT_ERROR_STATE, "weft_host_close");
  load_game(SCRIPT("schedule:system('a', { run = function() note('a') end })"));
  assert_fails(weft_schedule_close(game), WEFT_ERROR_STATE, "weft_host_unload");
  assert_ok(weft_host_reload(host));
  assert_fails(weft_schedule_close(game), WEFT_ERROR_STATE, "weft_host_unload");
  run_game(1);
  assert_notes("a");
  close_host();
}

TEST(a_tick_hook_leaves_the_captures_fresh) {
  open_host((weft_host_desc){.world = {.threads = 2, .share_always = true}});
  load_game(SCRIPT("local Seen, n = world:buffer('Seen', 'int', 1), 0\n"
                   "schedule:chunked_system('copy', { chunks = 1, writes = { Seen },\n"
                   "  execute = function(ctx) ctx:write(Seen)[0] = n end })\n"
                   "schedule:system('count', { run = function()\n"
                   "  note(tostring(world:read(Seen)[0])) n = n + 1 end })"));
  assert_ok(weft_schedule_on_tick(game, note_name, NULL));
  run_game(2);
  assert_ok(weft_host_reload(host));
  run_game(1);
  assert_ok(weft_schedule_on_tick(game, NULL, NULL));
  run_game(2);
  assert_notes("tick start 0 tick start 1 tick start 0 1 2");
  close_host();
}

TEST(a_loaded_schedule_recovers_from_a_misspelt_after) {
  open_host((weft_host_desc){0});
  load_game(SCRIPT("schedule:system('move', { run = function() note('move') end })"));
  assert_ok(weft_schedule_add(game, SYSTEM("draw", .body = note_name, .after = NAMES("mvoe"))));
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_BUILD, "mvoe");
  assert_fails(weft_schedule_remove(game, "move"), WEFT_ERROR_STATE, "script");
  assert_ok(weft_schedule_remove(game, "draw"));
  run_game(1);
  assert_ok(weft_host_reload(host));
  run_game(1);
  assert_notes("move move");
  close_host();
}

static void note_count(void *user, uint32_t handle, int32_t change) {
  (void)user;
  note("%u%+d", handle, change);
}

TEST(lua_sees_only_who_has_an_object_that_c_counts) {
  open_host((weft_host_desc){0});
  weft_world *hosted = weft_host_world(host);
  weft_type texture = 0;
  assert_ok(weft_type_declare(
      hosted, TYPE("Texture", .kind = WEFT_KIND_OBJECT, .count = note_count), &texture));
  weft_value one = {.type = texture, .data = &(uint32_t){1}};
  assert_ok(weft_entity_spawn(hosted, &one, 1, NULL));
  assert_notes("1+1");
  load_game(SCRIPT("local Texture, Sprite = world:find('Texture'), world:object('Sprite')\n"
                   "note(tostring(pcall(world.object, world, 'Texture')))\n"
                   "schedule:system('a', { run = function()\n"
                   "  world:spawn({ [Sprite] = 'of Lua' })\n"
                   "  world:query({ weft.Entity, Texture }):each(function(e, texture)\n"
                   "    note(tostring(texture) .. ' ' .. tostring(world:get(e, Texture)))\n"
                   "  end)\n"
                   "  world:set(1, Texture, {})\n"
                   "end })"));
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_FAULT, "Texture", "C code");
  assert_notes("false true true");
  assert_fails(weft_type_declare(
                   hosted, TYPE("Sprite", .kind = WEFT_KIND_OBJECT, .count = note_count), NULL),
               WEFT_ERROR_LAYOUT, "Sprite");
  weft_value stray = {.type = weft_type_find(hosted, "Sprite"), .data = &(uint32_t){1 << 30}};
  assert_ok(weft_entity_spawn(hosted, &stray, 1, NULL));
  close_host();
  assert_notes("1-1");
}

TEST(a_status_comes_through_lua_with_its_message) {
  assert_fails(weft_host_create(&(weft_host_desc){.world.threads = WEFT_MAX_THREADS + 1}, &host),
               WEFT_ERROR_LIMIT, "256");
  open_host((weft_host_desc){0});
  load_game(SCRIPT("schedule:system('memory', { run = print, after = 'limit' })"));
  assert_fails(weft_host_build(host, game), WEFT_ERROR_BUILD, "memory");
  load_game(SCRIPT("schedule:system('a', { run = print, reads = {} })"));
  fail_requests(&host_memory, 0, 1000);
  assert_fails(weft_host_build(host, game), WEFT_ERROR_MEMORY, "memory");
  stop_failing(&host_memory);
  assert_ok(weft_host_build(host, game));
  close_host();
}

int main(void) {
  return run_all_tests();
}
