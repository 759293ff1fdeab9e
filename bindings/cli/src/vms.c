#include "vms.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

#include "module.h"
#include "sources.h"
#include "system.h"

static const char vm_key[] = "weft.cli.vm";
static const char module_key[] = "weft.cli.module";

static void preload_sources(lua_State *lua) {
  lua_getglobal(lua, "package");
  lua_getfield(lua, -1, "preload");
  lua_pushcfunction(lua, luaopen_weft);
  lua_setfield(lua, -2, "weft");
  lua_pushcfunction(lua, weft_lua_open_nearest);
  lua_setfield(lua, -2, "weft.cli.nearest");
  lua_pushcfunction(lua, weft_lua_open_snapshot_tools);
  lua_setfield(lua, -2, "weft.cli.snapshots");
  for (const cli_source *source = cli_sources; source->module != NULL; source++) {
    if (luaL_loadbuffer(lua, (const char *)source->text, source->length, source->chunk_name) != 0) {
      lua_error(lua);
    }
    lua_setfield(lua, -2, source->module);
  }
  lua_pop(lua, 2);
}

/* Puts the module folder of this installation, or build tree, first on package.cpath. */
static void add_own_modules(lua_State *lua, const char *program) {
  char *path = system_program_folder(program);
  if (path == NULL) {
    return;
  }
  lua_getglobal(lua, "package");
  lua_pushfstring(lua, "%s/../lib/lua/5.1/?" SYSTEM_MODULE_SUFFIX ";", path);
  free(path);
  lua_getfield(lua, -2, "cpath");
  lua_concat(lua, 2);
  lua_setfield(lua, -2, "cpath");
  lua_pop(lua, 1);
}

void vm_start(lua_State *lua, const char *program, const char *module) {
  luaL_openlibs(lua);
  preload_sources(lua);
  add_own_modules(lua, program);
  lua_getglobal(lua, "require");
  lua_pushstring(lua, module);
  lua_call(lua, 1, 1);
}

/* Copies a state's values from `first` up to the top of another's stack. */
static void copy_values(lua_State *from, int first, lua_State *to) {
  for (int index = first; index <= lua_gettop(from); index++) {
    size_t length = 0;
    if (lua_type(from, index) == LUA_TSTRING) {
      const char *text = lua_tolstring(from, index, &length);
      lua_pushlstring(to, text, length);
    } else if (lua_type(from, index) == LUA_TNUMBER) {
      lua_pushnumber(to, lua_tonumber(from, index));
    } else if (lua_isboolean(from, index)) {
      lua_pushboolean(to, lua_toboolean(from, index));
    } else {
      lua_pushnil(to);
    }
  }
}

static int pass_error(lua_State *lua, lua_State *other) {
  lua_pushstring(lua, lua_isstring(other, -1) ? lua_tostring(other, -1) : "unknown error");
  return lua_error(lua);
}

static int call_vm(lua_State *lua) {
  lua_State *other = *(lua_State **)luaL_checkudata(lua, 1, vm_key);
  const char *name = luaL_checkstring(lua, 2);
  if (other == NULL || !lua_checkstack(other, lua_gettop(lua))) {
    return luaL_error(lua, other == NULL ? "the VM is closed" : "too many arguments");
  }
  lua_settop(other, 0);
  lua_getfield(other, LUA_REGISTRYINDEX, module_key);
  lua_getfield(other, 1, name);
  copy_values(lua, 3, other);
  if (lua_pcall(other, lua_gettop(lua) - 2, LUA_MULTRET, 0) != 0) {
    return pass_error(lua, other);
  }
  luaL_checkstack(lua, lua_gettop(other), "too many results");
  copy_values(other, 2, lua);
  return lua_gettop(other) - 1;
}

static int close_vm(lua_State *lua) {
  lua_State **other = luaL_checkudata(lua, 1, vm_key);
  if (*other != NULL) {
    lua_close(*other);
    *other = NULL;
  }
  return 0;
}

/* Its argument is the program and the module. */
static int start_other(lua_State *other) {
  const char *const *names = lua_touserdata(other, 1);
  vm_start(other, names[0], names[1]);
  lua_setfield(other, LUA_REGISTRYINDEX, module_key);
  return 0;
}

static int open_vm(lua_State *lua) {
  const char *names[] = {lua_tostring(lua, lua_upvalueindex(1)), luaL_checkstring(lua, 1)};
  lua_State **other = lua_newuserdata(lua, sizeof(lua_State *));
  *other = NULL;
  luaL_getmetatable(lua, vm_key);
  lua_setmetatable(lua, -2);
  *other = luaL_newstate();
  if (*other == NULL) {
    return luaL_error(lua, "out of memory");
  }
  return lua_cpcall(*other, start_other, names) == 0 ? 1 : pass_error(lua, *other);
}

void vm_push_opener(lua_State *lua, const char *program) {
  static const luaL_Reg methods[] = {
      {"call", call_vm}, {"close", close_vm}, {"__gc", close_vm}, {NULL, NULL}};
  luaL_newmetatable(lua, vm_key);
  luaL_register(lua, NULL, methods);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -2, "__index");
  lua_pop(lua, 1);
  lua_pushstring(lua, program);
  lua_pushcclosure(lua, open_vm, 1);
}
