/* The core's calls that can come back into Lua. Through the FFI they would crash once their caller
 * is compiled. Each returns the status, and takes what the core's function of its name takes. */
#include "private.h"

static int push_status(lua_State *lua, weft_status status) {
  lua_pushinteger(lua, status);
  return 1;
}

static weft_entity entity_at(lua_State *lua, int index) {
  double number = lua_tonumber(lua, index);
  return number > 0 && number < 0x1p63 ? (weft_entity)number : 0;
}

static uint32_t count_at(lua_State *lua, int index) {
  return (uint32_t)lua_tonumber(lua, index);
}

static int entity_spawn(lua_State *lua) {
  return push_status(lua,
                     weft_entity_spawn(weft_lua_pointer_at(lua, 1), weft_lua_pointer_at(lua, 2),
                                       count_at(lua, 3), weft_lua_pointer_at(lua, 4)));
}

static int entity_destroy(lua_State *lua) {
  return push_status(lua, weft_entity_destroy(weft_lua_pointer_at(lua, 1), entity_at(lua, 2)));
}

static int entity_set(lua_State *lua) {
  /* The original is shared with the observers' own calls. */
  weft_value value = *(const weft_value *)weft_lua_pointer_at(lua, 3);
  return push_status(lua, weft_entity_set(weft_lua_pointer_at(lua, 1), entity_at(lua, 2), &value));
}

static int entity_remove(lua_State *lua) {
  return push_status(
      lua, weft_entity_remove(weft_lua_pointer_at(lua, 1), entity_at(lua, 2), count_at(lua, 3)));
}

static int entity_link(lua_State *lua) {
  weft_value value = *(const weft_value *)weft_lua_pointer_at(lua, 3);
  return push_status(lua, weft_entity_link(weft_lua_pointer_at(lua, 1), entity_at(lua, 2), &value,
                                           entity_at(lua, 4)));
}

static int entity_unlink(lua_State *lua) {
  return push_status(lua, weft_entity_unlink(weft_lua_pointer_at(lua, 1), entity_at(lua, 2),
                                             count_at(lua, 3), entity_at(lua, 4)));
}

static int entity_set_enabled(lua_State *lua) {
  return push_status(lua, weft_entity_set_enabled(weft_lua_pointer_at(lua, 1), entity_at(lua, 2),
                                                  lua_toboolean(lua, 3)));
}

static int entity_clone(lua_State *lua) {
  return push_status(lua, weft_entity_clone(weft_lua_pointer_at(lua, 1), entity_at(lua, 2),
                                            weft_lua_pointer_at(lua, 3)));
}

static int prefab_spawn(lua_State *lua) {
  return push_status(lua, weft_prefab_spawn(weft_lua_pointer_at(lua, 1), count_at(lua, 2),
                                            weft_lua_pointer_at(lua, 3), count_at(lua, 4),
                                            weft_lua_pointer_at(lua, 5)));
}

enum { INIT_HANDLER = 6, INIT_FUNCTION, INIT_ERROR };

static int init_rows(void *user, uint32_t first, const weft_batch *batch) {
  lua_State *lua = user;
  lua_pushvalue(lua, INIT_FUNCTION);
  lua_pushnumber(lua, first);
  lua_pushlightuserdata(lua, (void *)batch);
  if (lua_pcall(lua, 2, 0, INIT_HANDLER) == 0) {
    return 0;
  }
  lua_pushboolean(lua, true);
  return 1;
}

/* (world, count, prefab or 0, values, value count [, handler, init]) also returns what `init`
 * raised, then true, if it did. */
static int entity_spawn_many(lua_State *lua) {
  lua_settop(lua, INIT_FUNCTION);
  weft_init_fn init = lua_isnil(lua, INIT_FUNCTION) ? NULL : init_rows;
  weft_world *world = weft_lua_pointer_at(lua, 1);
  uint32_t count = count_at(lua, 2);
  weft_type prefab = count_at(lua, 3);
  const weft_value *values = weft_lua_pointer_at(lua, 4);
  uint32_t length = count_at(lua, 5);
  push_status(lua, prefab ? weft_prefab_spawn_many(world, count, prefab, values, length, init, lua)
                          : weft_entity_spawn_many(world, count, values, length, init, lua));
  lua_insert(lua, INIT_ERROR);
  return lua_gettop(lua) - INIT_FUNCTION;
}

/* It takes an array of one iterator. */
static int iterator_end(lua_State *lua) {
  return push_status(lua, weft_iterator_end(weft_lua_pointer_at(lua, 1)));
}

static int query_set_all(lua_State *lua) {
  weft_value value = *(const weft_value *)weft_lua_pointer_at(lua, 2);
  return push_status(lua, weft_query_set_all(weft_lua_pointer_at(lua, 1), &value));
}

static int query_remove_all(lua_State *lua) {
  return push_status(lua, weft_query_remove_all(weft_lua_pointer_at(lua, 1), count_at(lua, 2)));
}

static int query_destroy_all(lua_State *lua) {
  return push_status(lua, weft_query_destroy_all(weft_lua_pointer_at(lua, 1)));
}

static int schedule_run_with(lua_State *lua) {
  return push_status(
      lua, weft_schedule_run_with(weft_lua_pointer_at(lua, 1), weft_lua_struct_at(lua, 2)));
}

static int world_for_each(lua_State *lua) {
  return push_status(lua,
                     weft_world_for_each(weft_lua_pointer_at(lua, 1), weft_lua_struct_at(lua, 2)));
}

/* It takes the body's slot in place of its context. */
static int context_for_each(lua_State *lua) {
  const weft_lua_slot *slot = weft_lua_pointer_at(lua, 1);
  return push_status(lua, weft_context_for_each(slot->context, weft_lua_struct_at(lua, 2)));
}

/* (handler, fn, ...) returns false, or true and the error. Unlike xpcall it cannot be left by a
 * yield, which would leave an iteration open for good. */
static int protect(lua_State *lua) {
  bool failed = lua_pcall(lua, lua_gettop(lua) - 2, 0, 1) != 0;
  lua_pushboolean(lua, failed);
  lua_replace(lua, 1);
  return lua_gettop(lua);
}

static void remove_hook(lua_State *lua, lua_Debug *event) {
  (void)event;
  lua_sethook(lua, NULL, 0, 0);
}

static int do_nothing(lua_State *lua) {
  (void)lua;
  return 0;
}

/* No hook is called inside a finalizer, and Lua's API gives no other sign of one. */
static int is_in_finalizer(lua_State *lua) {
  lua_pushcfunction(lua, do_nothing);
  lua_Hook hook = lua_gethook(lua);
  int mask = lua_gethookmask(lua);
  int count = lua_gethookcount(lua);
  lua_sethook(lua, remove_hook, LUA_MASKCALL, 0);
  lua_call(lua, 0, 0);
  lua_pushboolean(lua, lua_gethook(lua) != NULL);
  lua_sethook(lua, hook, mask, count);
  return 1;
}

/* (fn) returns a number that all closures of one function share. Others seldom do. */
static int code_key(lua_State *lua) {
  lua_Debug info;
  lua_settop(lua, 1);
  lua_getinfo(lua, ">S", &info);
  uint64_t key = ((uint64_t)(uintptr_t)info.source >> 3) * 65599u + (uint64_t)info.linedefined;
  lua_pushnumber(lua, (double)(key & ((UINT64_C(1) << 52) - 1)));
  return 1;
}

/* (cdata or table) returns where its contents are kept. */
static int contents_of(lua_State *lua) {
  lua_pushlightuserdata(lua, weft_lua_struct_at(lua, 1));
  return 1;
}

const luaL_Reg weft_lua_call_functions[] = {
    {"entity_spawn", entity_spawn},
    {"entity_spawn_many", entity_spawn_many},
    {"entity_destroy", entity_destroy},
    {"entity_set", entity_set},
    {"entity_remove", entity_remove},
    {"entity_link", entity_link},
    {"entity_unlink", entity_unlink},
    {"entity_set_enabled", entity_set_enabled},
    {"entity_clone", entity_clone},
    {"prefab_spawn", prefab_spawn},
    {"iterator_end", iterator_end},
    {"query_set_all", query_set_all},
    {"query_remove_all", query_remove_all},
    {"query_destroy_all", query_destroy_all},
    {"schedule_run_with", schedule_run_with},
    {"world_for_each", world_for_each},
    {"context_for_each", context_for_each},
    {"protect", protect},
    {"is_in_finalizer", is_in_finalizer},
    {"code_key", code_key},
    {"contents_of", contents_of},
    {NULL, NULL},
};
