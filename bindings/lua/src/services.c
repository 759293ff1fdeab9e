/* The functions that a VM's Lua side hands to C, and the owner's calls of them between runs. */
#include "private.h"

/* Calls a service in each worker VM that is up, and returns the strings that they gave. */
static int ask_workers(lua_State *lua, int service) {
  weft_lua_runtime *runtime = weft_lua_struct_at(lua, 1);
  lua_Integer argument = lua_tointeger(lua, 2);
  lua_newtable(lua);
  int count = 0;
  for (uint32_t index = 0; index < runtime->thread_count; index++) {
    weft_lua_vm *vm = &runtime->workers[index];
    if (vm->thread == NULL) {
      continue;
    }
    lua_rawgeti(vm->store, STORE_SERVICES, service);
    lua_xmove(vm->store, vm->thread, 1);
    lua_pushinteger(vm->thread, argument);
    if (lua_pcall(vm->thread, 1, 1, 0) == 0 && lua_type(vm->thread, -1) == LUA_TSTRING) {
      lua_pushstring(lua, lua_tostring(vm->thread, -1));
      lua_rawseti(lua, -2, ++count);
    }
    lua_settop(vm->thread, STORE_DRIVERS);
  }
  return 1;
}

/* (runtime, channel id or 0 for all), while no worker body runs. */
static int forget_channel(lua_State *lua) {
  return ask_workers(lua, SERVICE_FORGET);
}

/* (runtime), likewise. */
static int collect_advice(lua_State *lua) {
  return ask_workers(lua, SERVICE_ADVICE);
}

static lua_State *push_thread_with(lua_State *lua, int first, int count) {
  lua_State *thread = lua_newthread(lua);
  for (int index = 0; index < count; index++) {
    lua_pushvalue(lua, first + index);
  }
  lua_xmove(lua, thread, count);
  return thread;
}

/* (vm pointer, handler, drivers, services) returns two coroutines for the caller to anchor. Nothing
 * goes into the registry, which would keep a dropped world alive. */
static int attach(lua_State *lua) {
  weft_lua_vm *vm = weft_lua_pointer_at(lua, 1);
  vm->store = push_thread_with(lua, 2, STORE_SERVICES);
  vm->thread = push_thread_with(lua, 2, STORE_DRIVERS);
  return 2;
}

const luaL_Reg weft_lua_service_functions[] = {
    {"forget_channel", forget_channel},
    {"collect_advice", collect_advice},
    {"attach", attach},
    {NULL, NULL},
};
