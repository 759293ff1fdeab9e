/* The built-in Lua modules. They have a `require` of their own, so package.loaded never shows them
 * and nothing that a host or a test runner does to it can load one twice. */
#include <string.h>

#include "private.h"

static const char loaded_key[] = "weft.loaded";

static int require_function(lua_State *lua) {
  weft_lua_require(lua, luaL_checkstring(lua, 1));
  return 1;
}

static void push_glue(lua_State *lua) {
  lua_newtable(lua);
  luaL_register(lua, NULL, weft_lua_call_functions);
  luaL_register(lua, NULL, weft_lua_order_functions);
  luaL_register(lua, NULL, weft_lua_service_functions);
  luaL_register(lua, NULL, weft_lua_table_functions);
  luaL_register(lua, NULL, weft_lua_snapshot_functions);
  luaL_register(lua, NULL, weft_lua_vm_functions);
#ifdef WEFT_HTTP_LIBRARY
  luaL_register(lua, NULL, weft_lua_http_functions);
  luaL_register(lua, NULL, weft_lua_sampling_functions);
#endif
  lua_pushlightuserdata(lua, (void *)weft_lua_functions);
  lua_setfield(lua, -2, "functions");
}

static bool is_the_builds_release(lua_State *lua) {
  int top = lua_gettop(lua);
  lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
  lua_getfield(lua, -1, "jit");
  const char *version = NULL;
  if (lua_istable(lua, -1)) {
    lua_getfield(lua, -1, "version");
    version = lua_tostring(lua, -1);
  }
  bool same = version != NULL && strcmp(version, weft_lua_bytecode_version) == 0;
  lua_settop(lua, top);
  return same;
}

/* Bytecode spares each new worker VM the parser. LuaJIT refuses that of another configuration. */
static bool load_bytecode(lua_State *lua, const weft_lua_source *source) {
  if (!is_the_builds_release(lua)) {
    return false;
  }
  const char *bytecode = (const char *)source->bytecode;
  if (luaL_loadbuffer(lua, bytecode, source->bytecode_length, source->chunk_name) != 0) {
    lua_pop(lua, 1);
    return false;
  }
  return true;
}

static void run_source(lua_State *lua, const weft_lua_source *source) {
  if (!load_bytecode(lua, source) &&
      luaL_loadbuffer(lua, (const char *)source->text, source->length, source->chunk_name) != 0) {
    lua_error(lua);
  }
  lua_pushcfunction(lua, require_function);
  lua_call(lua, 1, 1);
}

static const weft_lua_source *find_source(const char *name) {
  for (const weft_lua_source *source = weft_lua_sources; source->module != NULL; source++) {
    if (strcmp(source->module, name) == 0) {
      return source;
    }
  }
  return NULL;
}

static void push_new(lua_State *lua, const char *name) {
  const weft_lua_source *source = find_source(name);
  if (source != NULL) {
    run_source(lua, source);
  } else if (strcmp(name, "weft.glue") == 0) {
    push_glue(lua);
  } else {
    lua_getglobal(lua, "require");
    lua_pushstring(lua, name);
    lua_call(lua, 1, 1);
  }
}

void weft_lua_require(lua_State *lua, const char *name) {
  luaL_newmetatable(lua, loaded_key);
  lua_getfield(lua, -1, name);
  if (lua_isnil(lua, -1)) {
    lua_pop(lua, 1);
    push_new(lua, name);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, name);
  }
  lua_remove(lua, -2);
}
