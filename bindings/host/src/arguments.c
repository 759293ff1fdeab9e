/* Rows and contexts, as the arguments of the program's own Lua functions. */
#include "host.h"

#include <string.h>

#include "module.h"

/* Calls that function of weft/body/to_c.lua with the argument at `index`, and the `extra` values
 * that are on top of the stack. */
static void *convert(lua_State *lua, int index, const char *function, int extra) {
  lua_pushvalue(lua, index);
  lua_insert(lua, -1 - extra);
  weft_lua_push_converters(lua);
  lua_getfield(lua, -1, function);
  lua_remove(lua, -2);
  lua_insert(lua, -2 - extra);
  lua_call(lua, 1 + extra, 2);
  void *pointer = NULL;
  if (lua_isnil(lua, -2)) {
    luaL_argerror(lua, index, lua_tostring(lua, -1));
  }
  memcpy(&pointer, lua_tostring(lua, -2), sizeof pointer);
  lua_pop(lua, 2);
  return pointer;
}

static int check_argument(lua_State *lua, int index) {
  luaL_checkany(lua, index);
  luaL_checkstack(lua, 8, NULL);
  return index < 0 && index > LUA_REGISTRYINDEX ? lua_gettop(lua) + 1 + index : index;
}

static void *check_row(lua_State *lua, int index, const char *type, size_t size, bool writes) {
  index = check_argument(lua, index);
  lua_pushstring(lua, type);
  lua_pushnumber(lua, (lua_Number)size);
  lua_pushboolean(lua, writes);
  return convert(lua, index, "row", 3);
}

const void *weft_host_check_row(lua_State *lua, int index, const char *type, size_t size) {
  return check_row(lua, index, type, size, false);
}

void *weft_host_check_mut(lua_State *lua, int index, const char *type, size_t size) {
  return check_row(lua, index, type, size, true);
}

weft_context *weft_host_check_context(lua_State *lua, int index) {
  return convert(lua, check_argument(lua, index), "context", 0);
}
