/* The module's entry, and what module.h offers to hosts. Only Lua 5.1's own symbols are used, so
 * that PUC Lua gets far enough to be told what is wrong. */
#include "module.h"

#include <string.h>

#include "private.h"

static const char options_key[] = "weft.options";

static bool is_luajit(lua_State *lua) {
  lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
  bool found = false;
  if (lua_istable(lua, -1)) {
    lua_getfield(lua, -1, "jit");
    if (lua_istable(lua, -1)) {
      lua_getfield(lua, -1, "version_num");
      found = lua_tonumber(lua, -1) >= 20100;
      lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
  }
  lua_pop(lua, 1);
  return found;
}

int luaopen_weft(lua_State *lua) {
  if (!is_luajit(lua)) {
    return luaL_error(lua, "weft needs LuaJIT 2.1 with its standard libraries open; "
                           "run this with luajit (for busted: --lua=luajit)");
  }
  int core = weft_version();
  if (core != WEFT_VERSION) {
    return luaL_error(lua,
                      "the weft module is version %d.%d.%d, but the core library is %d.%d.%d; "
                      "install both from one build",
                      WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR, WEFT_VERSION_PATCH, core / 10000,
                      core / 100 % 100, core % 100);
  }
  weft_lua_require(lua, "weft");
  return 1;
}

int weft_lua_open_nearest(lua_State *lua) {
  weft_lua_require(lua, "weft.arguments");
  lua_getfield(lua, -1, "nearest");
  return 1;
}

int weft_lua_open_snapshot_tools(lua_State *lua) {
  weft_lua_require(lua, "weft.snapshot.tools");
  return 1;
}

void weft_lua_push_converters(lua_State *lua) {
  weft_lua_require(lua, "weft.body.to_c");
}

void weft_lua_configure(lua_State *lua, const weft_lua_options *options) {
  if (options == NULL) {
    lua_pushnil(lua);
  } else {
    memcpy(lua_newuserdata(lua, sizeof *options), options, sizeof *options);
  }
  lua_setfield(lua, LUA_REGISTRYINDEX, options_key);
}

void weft_lua_apply_options(lua_State *lua, weft_lua_runtime *runtime, weft_world_desc *desc) {
  lua_getfield(lua, LUA_REGISTRYINDEX, options_key);
  const weft_lua_options *options = lua_touserdata(lua, -1);
  if (options != NULL) {
    desc->allocator = options->allocator;
    desc->executor = options->executor;
    runtime->log = options->log;
    runtime->prepare_worker = (weft_symbol)options->prepare_worker;
    runtime->user = options->user;
  }
  lua_pop(lua, 1);
}

void weft_lua_register_native(lua_State *lua, int world_index, const char *name, weft_lua_role role,
                              weft_symbol function, void *user) {
  static const char *const roles[] = {"body", "should_run", "prepare"};
  if (name == NULL || function == NULL || (unsigned)role > WEFT_LUA_PREPARE) {
    luaL_error(lua, "a native function needs a name, an address and a role");
    return;
  }
  lua_pushvalue(lua, world_index);
  weft_lua_require(lua, "weft.natives");
  lua_getfield(lua, -1, "register");
  lua_insert(lua, -3);
  lua_pop(lua, 1);
  lua_pushstring(lua, name);
  lua_pushstring(lua, roles[role]);
  /* As bytes, since a light userdata holds neither a function's address nor every pointer. */
  lua_pushlstring(lua, (const char *)&function, sizeof function);
  lua_pushlstring(lua, (const char *)&user, sizeof user);
  lua_call(lua, 5, 0);
}

typedef struct caught {
  const char *message;
  weft_status status;
} caught;

static int find_status(lua_State *lua) {
  caught *error = lua_touserdata(lua, 1);
  weft_lua_require(lua, "weft.errors");
  lua_getfield(lua, -1, "latest");
  lua_getfield(lua, -1, "message");
  if (strcmp(lua_tostring(lua, -1), error->message) == 0) {
    lua_getfield(lua, -2, "status");
    error->status = (weft_status)lua_tointeger(lua, -1);
  }
  return 0;
}

weft_status weft_lua_status_of(lua_State *lua, const char *message, weft_status fallback) {
  caught error = {message, fallback};
  if (*message != '\0' && lua_cpcall(lua, find_status, &error) != 0) {
    lua_pop(lua, 1);
  }
  return error.status;
}

/* A handle keeps its state under `key`, and the state's `pointer` is cdata while it is open. */
static void *pointer_of(lua_State *lua, int index, const char *key) {
  if (!lua_istable(lua, index)) {
    return NULL;
  }
  int top = lua_gettop(lua);
  void *pointer = NULL;
  lua_pushvalue(lua, index);
  lua_pushstring(lua, key);
  lua_rawget(lua, -2);
  if (lua_istable(lua, -1)) {
    lua_pushliteral(lua, "pointer");
    lua_rawget(lua, -2);
    if (lua_type(lua, -1) > LUA_TTHREAD) {
      pointer = weft_lua_pointer_at(lua, -1);
    }
  }
  lua_settop(lua, top);
  return pointer;
}

weft_world *weft_lua_to_world(lua_State *lua, int index) {
  return pointer_of(lua, index, "#world");
}

weft_schedule *weft_lua_to_schedule(lua_State *lua, int index) {
  return pointer_of(lua, index, "#schedule");
}

weft_token *weft_lua_to_token(lua_State *lua, int index) {
  return pointer_of(lua, index, "#token");
}
