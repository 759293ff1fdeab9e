#include <lauxlib.h>
#include <lualib.h>

#include "game.h"

static const weft_host_desc two_threads = {.world = {.threads = 2, .share_always = true}};

static int note_user(weft_context *context) {
  note("%s", (const char *)context->user);
  return 0;
}

TEST(the_default_host_has_an_empty_world_and_reads_the_file_system) {
  assert_ok(weft_host_create(NULL, &host));
  assert_int_equal(weft_world_thread_count(weft_host_world(host)), 1);
  assert_fails(weft_host_load(host, "absent.lua", NULL, &game), WEFT_ERROR_SCRIPT, "absent.lua",
               "No such file");
  assert_null(game);
  assert_ok(weft_host_close(host));
  assert_ok(weft_host_close(NULL));
}

TEST(invalid_arguments_are_refused) {
  assert_fails(weft_host_create(NULL, NULL), WEFT_ERROR_ARGUMENT, "host");
  assert_fails(weft_host_create(&(weft_host_desc){.reserved = {0, 1}}, &host), WEFT_ERROR_ARGUMENT,
               "reserved");
  assert_fails(weft_host_create(&(weft_host_desc){.world.threads = -7}, &host), WEFT_ERROR_ARGUMENT,
               "threads");
  assert_fails(weft_host_reload(NULL), WEFT_ERROR_ARGUMENT, "host");
  open_host(two_threads);
  assert_fails(weft_host_load(host, NULL, NULL, &game), WEFT_ERROR_ARGUMENT, "path");
  assert_fails(weft_host_run(host, NULL, DT), WEFT_ERROR_ARGUMENT, "schedule");
  assert_fails(weft_host_run(host, schedule, DT), WEFT_ERROR_ARGUMENT, "weft_host_load");
  assert_fails(weft_host_register(host, &(weft_native_desc){.name = "none"}), WEFT_ERROR_ARGUMENT,
               "exactly one");
  load_game(SCRIPT(""));
  assert_fails(weft_host_run(host, game, NAN), WEFT_ERROR_ARGUMENT, "dt");
  assert_ok(weft_host_unload(host, game));
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_ARGUMENT, "closed");
  close_host();
}

TEST(a_script_gets_its_arguments_and_modules_through_the_reader) {
  open_host(two_threads);
  save_file("assets/game.lua", SCRIPT("note(args[1] .. args[2] .. require('lib.name'))"));
  save_file("assets/lib/name.lua", "return 'c'");
  assert_ok(weft_host_load(host, "assets/game.lua", &NAMES("a", "b"), &game));
  assert_notes("abc");
  close_host();
}

TEST(a_seed_of_64_bits_gives_the_stream_that_the_core_gives) {
  weft_world_desc desc = {.seed = UINT64_MAX - 2};
  close_fixture();
  open_fixture(desc);
  open_host((weft_host_desc){.world = desc});
  double expected = 0, drawn = 1;
  assert_ok(weft_world_random(world, &expected));
  assert_ok(weft_world_random(weft_host_world(host), &drawn));
  assert_true(drawn == expected);
  close_host();
}

static int on_even_ticks(weft_context *context, bool *run) {
  *run = context->tick % 2 == 0;
  return 0;
}

static int one_chunk(weft_context *context, int64_t *chunks) {
  (void)context;
  *chunks = 1;
  return 0;
}

TEST(a_script_orders_lua_systems_around_registered_and_added_c_systems) {
  open_host(two_threads);
  const weft_native_desc natives[] = {{.name = "body", .body = note_user, .user = "native"},
                                      {.name = "even", .should_run = on_even_ticks},
                                      {.name = "one", .prepare = one_chunk}};
  for (uint32_t index = 0; index < COUNT_OF(natives); index++) {
    assert_ok(weft_host_register(host, &natives[index]));
  }
  load_game(SCRIPT("schedule:system('last', { after = 'added', run = function() note('z') end })\n"
                   "schedule:chunked_system('middle', { chunks = 9, native = 'body',\n"
                   "  should_run = 'even', prepare = 'one', after = 'first' })\n"
                   "schedule:system('first', { run = function() note('a') end })"));
  assert_ok(weft_schedule_add(
      game, SYSTEM(.name = "added", .body = note_user, .user = "c", .after = NAMES("middle"))));
  run_game(2);
  assert_notes("a native c z a c z");
  close_host();
}

TEST(lua_bodies_share_the_hosts_structs_and_bound_context) {
  open_host(two_threads);
  weft_world *hosted = weft_host_world(host);
  weft_type position = 0, input = 0;
  weft_entity entity = 0;
  assert_ok(
      weft_type_declare(hosted, TYPE(WEFT_STRUCT_DESC(Position, WEFT_KIND_COMPONENT)), &position));
  assert_ok(weft_type_declare(hosted, TYPE(WEFT_STRUCT_DESC(Velocity, WEFT_KIND_CONTEXT)), &input));
  assert_ok(weft_entity_spawn(hosted, VALUES(DEFAULT(position)), &entity));
  load_game(SCRIPT("schedule:query_system('move', { parallel = true,\n"
                   "  query = { weft.mut(world:find('Position')) },\n"
                   "  context = world:find('Velocity'),\n"
                   "  each = function(ctx, p) p.y = p.y + ctx.context.y end })"));
  assert_fails(weft_host_run(host, game, DT), WEFT_ERROR_BUILD, "Velocity");
  Velocity velocity = {.y = 2};
  assert_ok(weft_schedule_bind(game, input, &velocity));
  run_game(1);
  velocity.y = 5;
  run_game(1);
  const void *row = NULL;
  assert_ok(weft_entity_get(hosted, entity, position, &row));
  assert_true(((const Position *)row)->y == 7);
  close_host();
}

static int twice(lua_State *lua) {
  lua_pushnumber(lua, 2 * luaL_checknumber(lua, 1));
  return 1;
}

static void add_twice(void *user, lua_State *worker, uint32_t thread_index) {
  *(uint32_t *)user |= 1U << thread_index;
  lua_register(worker, "twice", twice);
}

TEST(the_worker_hook_gives_each_vm_a_c_function) {
  uint32_t prepared = 0;
  weft_host_desc desc = two_threads;
  desc.prepare_worker = add_twice;
  desc.user = &prepared;
  open_host(desc);
  lua_register(weft_host_lua(host), "twice", twice);
  load_game(SCRIPT("local Out = world:buffer('Out', 'int', 4)\n"
                   "schedule:chunked_system('fill', { chunks = 4, writes = { Out }, execute =\n"
                   "  function(c) c:write(Out)[c.chunk_index] = twice(c.chunk_index) end })\n"
                   "schedule:system('show', { run = function() note(world:read(Out)[3]) end })"));
  run_game(1);
  assert_notes("6");
  uint32_t all = (1U << weft_world_thread_count(weft_host_world(host))) - 1;
  assert_int_equal(prepared, all);
  prepared = 0;
  assert_ok(weft_host_reload(host));
  assert_int_equal(prepared, 0);
  run_game(1);
  assert_notes("6");
  assert_int_equal(prepared, all);
  close_host();
}

TEST(a_state_that_the_caller_owns_keeps_its_stack_and_outlives_the_host) {
  lua_State *lua = luaL_newstate();
  luaL_openlibs(lua);
  lua_pushliteral(lua, "mine");
  open_host((weft_host_desc){.lua = lua});
  assert_ptr_equal(weft_host_lua(host), lua);
  load_game(SCRIPT("schedule:system('a', { run = function() RAN = true end })"));
  assert_fails(weft_host_load(host, "absent.lua", NULL, &(weft_schedule *){0}), WEFT_ERROR_SCRIPT,
               "absent.lua");
  run_game(1);
  assert_ok(weft_host_push(host, NULL));
  lua_setglobal(lua, "world");
  assert_ok(weft_host_push(host, game));
  lua_setglobal(lua, "game");
  assert_int_equal(luaL_dostring(lua, "note(game:tick() .. world:count() .. tostring(RAN))"), 0);
  close_host();
  assert_int_equal(luaL_dostring(lua, "note(tostring(pcall(world.spawn, world)))\n"
                                      "require('weft').world():spawn()"),
                   0);
  assert_notes("10true false");
  assert_int_equal(host_memory.bytes, 0);
  assert_int_equal(lua_gettop(lua), 1);
  assert_string_equal(lua_tostring(lua, 1), "mine");
  lua_close(lua);
}

TEST(a_state_without_its_libraries_is_refused) {
  lua_State *lua = luaL_newstate();
  assert_fails(weft_host_create(&(weft_host_desc){.lua = lua}, &host), WEFT_ERROR_ARGUMENT,
               "standard libraries");
  lua_close(lua);
}

static int call_the_host(weft_context *context) {
  (void)context;
  expect_fails(weft_host_run(host, game, DT), WEFT_ERROR_STATE, "body");
  expect_fails(weft_host_close(host), WEFT_ERROR_STATE, "body");
  note("refused");
  return 0;
}

TEST(a_body_may_not_call_the_host) {
  open_host((weft_host_desc){0});
  assert_ok(weft_host_register(host, &(weft_native_desc){.name = "nest", .body = call_the_host}));
  load_game(SCRIPT("schedule:system('a', { native = 'nest' })"));
  run_game(1);
  assert_notes("refused");
  close_host();
}

#ifndef WEFT_NO_THREADS
static void call_from_elsewhere(void *user) {
  (void)user;
  expect_fails(weft_host_poll(host, NULL), WEFT_ERROR_THREAD, "thread");
  expect_fails(weft_host_close(host), WEFT_ERROR_THREAD, "thread");
}

TEST(another_thread_may_not_call_the_host) {
  open_host(two_threads);
  on_another_thread(call_from_elsewhere, NULL);
  close_host();
}
#endif

TEST(closing_waits_for_the_callers_schedules_and_calls_on_close) {
  open_host(two_threads);
  weft_schedule *own = NULL;
  assert_ok(weft_schedule_create(weft_host_world(host), &own));
  assert_fails(weft_host_close(host), WEFT_ERROR_STATE, "schedule");
  assert_ok(weft_schedule_close(own));
  close_host();

  open_host(two_threads);
  load_game(SCRIPT("world:on_close(function() note('bye') error('late') end)"));
  assert_fails(weft_host_close(host), WEFT_ERROR_SCRIPT, "game.lua:2: late");
  assert_notes("bye");
  assert_int_equal(host_memory.bytes, 0);
}

TEST(each_allocation_of_a_hosts_life_may_fail) {
  bool clean = false;
  for (size_t spared = 0; !clean; spared++) {
    weft_host_desc desc = test_desc((weft_host_desc){0});
    save_file("game.lua", SCRIPT("local P = world:component('P', 'float x;')\n"
                                 "schedule:startup('s', function() world:spawn({ [P] = {} }) end)\n"
                                 "schedule:query_system('q', { query = { P }, parallel = true,\n"
                                 "  each = function() end })"));
    fail_requests(&host_memory, spared, 1);
    weft_status status = weft_host_create(&desc, &host);
    status = status == WEFT_OK ? weft_host_load(host, "game.lua", NULL, &game) : status;
    status = status == WEFT_OK ? weft_host_run(host, game, DT) : status;
    clean = host_memory.refusals == 0;
    if (status != WEFT_OK) {
      assert_false(clean);
      assert_mentions(weft_last_error(), "memory");
    }
    stop_failing(&host_memory);
    close_host();
  }
}

int main(void) {
  return run_all_tests();
}
