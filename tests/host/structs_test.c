#include "game.h"

#include <lauxlib.h>
#include <stdalign.h>

WEFT_STRUCT_DEFINE(Pose, uint8_t layer; alignas(32) float matrix[4][4]; void *mesh; size_t uses;);

typedef struct Lamp {
  int32_t secret;
  float power;
  double other_secret;
} Lamp;

static int scale(lua_State *lua) {
  weft_context *context = weft_host_check_context(lua, 1);
  Pose *pose = weft_host_check_mut(lua, 2, "Pose", sizeof *pose);
  pose->matrix[1][1] += (float)context->dt;
  pose->uses += pose->mesh == &host;
  return 0;
}

static int secret_of(lua_State *lua) {
  const Lamp *lamp = weft_host_check_row(lua, -1, "Lamp", sizeof *lamp);
  lua_pushinteger(lua, lamp->secret);
  return 1;
}

static void give_functions(void *user, lua_State *lua, uint32_t thread) {
  (void)user, (void)thread;
  lua_register(lua, "scale", scale);
  lua_register(lua, "secret_of", secret_of);
}

static weft_type pose_type, lamp_type;
static weft_entity entity;

static void start(bool unchecked) {
  open_host(
      (weft_host_desc){{2, .share_always = true}, unchecked, .prepare_worker = give_functions});
  give_functions(NULL, weft_host_lua(host), 0);
  weft_world *own = weft_host_world(host);
  assert_ok(weft_type_declare(own, TYPE(WEFT_STRUCT_DESC(Pose, WEFT_KIND_COMPONENT)), &pose_type));
  assert_ok(weft_type_declare(own,
                              TYPE("Lamp", .size = sizeof(Lamp), .alignment = alignof(Lamp),
                                   .members = &(weft_member)WEFT_MEMBER(Lamp, float, power),
                                   .member_count = 1),
                              &lamp_type));
  assert_ok(weft_entity_spawn(own,
                              VALUES({.type = pose_type, .data = &(Pose){.mesh = &host}},
                                     {.type = lamp_type, .data = &(Lamp){42, 1, 43}}),
                              &entity));
}

static const void *row_in_host(weft_type type) {
  const void *row = NULL;
  assert_ok(weft_entity_get(weft_host_world(host), entity, type, &row));
  return row;
}

#define WITH_TYPES(text) SCRIPT("local Pose, Lamp = world:find('Pose'), world:find('Lamp')\n" text)

TEST(a_worker_body_reads_an_aligned_matrix_and_gives_its_row_to_c) {
  start(false);
  load_game(WITH_TYPES("schedule:query_system('grow', { query = { weft.mut(Pose) },\n"
                       "  parallel = true, each = function(ctx, pose)\n"
                       "    scale(ctx, pose)\n"
                       "    pose.matrix[3][2] = pose.matrix[1][1] * 8 + tonumber(pose.uses)\n"
                       "  end })"));
  run_game(2);
  const Pose *pose = row_in_host(pose_type);
  assert_true(pose->matrix[3][2] == 6 && pose->mesh == &host);
  close_host();
}

TEST(a_script_leaves_alone_what_the_members_leave_out) {
  for (int unchecked = 0; unchecked < 2; unchecked++) {
    start(unchecked);
    load_game(WITH_TYPES(
        "schedule:query_system('fill', { query = { weft.mut(Lamp) },\n"
        "  batch = function(ctx, n, lamps) lamps[0] = { power = 2 } end })\n"
        "schedule:system('set', { run = function()\n"
        "  local other = world:spawn({ [Lamp] = { power = 4 } })\n"
        "  world:set(1, Lamp, { power = 3 })\n"
        "  world:set(1, Lamp, require('ffi').new('struct { float power; }', 4))\n"
        "  assert(secret_of(world:get(1, Lamp)) == 42 and secret_of(world:get(other, Lamp)) == 0)\n"
        "end })"));
    run_game(1);
    const Lamp *lamp = row_in_host(lamp_type);
    assert_true(lamp->secret == 42 && lamp->power == 4 && lamp->other_secret == 43);
    close_host();
  }
}

TEST(a_copy_of_a_row_has_what_the_members_leave_out) {
  start(false);
  load_game(
      WITH_TYPES("local Pair = world:component('Pair', 'Lamp spare;')\n"
                 "schedule:startup('add', function() world:set(1, Pair, {}) end)\n"
                 "schedule:query_system('copy', { query = { weft.mut(Pair), Lamp },\n"
                 "  parallel = true, each = function(ctx, pair, lamp) pair.spare = lamp end })"));
  run_game(1);
  const Lamp *spare = row_in_host(weft_type_find(weft_host_world(host), "Pair"));
  assert_true(spare->secret == 42 && spare->other_secret == 43);
  close_host();
}

TEST(a_wrong_argument_is_a_lua_error) {
  start(false);
  load_game(WITH_TYPES("local kept\n"
                       "local function refuses(words, ...)\n"
                       "  local done, message = pcall(...)\n"
                       "  assert(not done and message:find(words, 1, true), message)\n"
                       "end\n"
                       "schedule:system('first', { run = function(ctx) kept = ctx end })\n"
                       "schedule:system('second', { run = function(ctx)\n"
                       "  scale(ctx, world:mut(1, Pose))\n"
                       "  refuses('a ctx is needed', scale, {}, world:mut(1, Pose))\n"
                       "  refuses('after its body returned', scale, kept, world:mut(1, Pose))\n"
                       "  refuses('a row of Lamp', scale, ctx, world:mut(1, Lamp))\n"
                       "  refuses('a row of Pose is needed', scale, ctx, 5)\n"
                       "  refuses('only reads', scale, ctx, world:get(1, Pose))\n"
                       "  refuses('opaque', function() return world:get(1, Pose).mesh.x end)\n"
                       "end })"));
  run_game(1);
  assert_int_equal(((const Pose *)row_in_host(pose_type))->uses, 1);
  close_host();
}

int main(void) {
  return run_all_tests();
}
