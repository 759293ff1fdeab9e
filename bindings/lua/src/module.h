/* What the host library and the command need from the Lua module, beyond its Lua API.
 *
 * Everything else goes through that API: call `weft.world`, `world:load`, `world:poll`,
 * `schedule:run` and so on with lua_pcall. A C caller may use the core directly on the pointers
 * below, but runs and closes go through Lua, which keeps the worker VMs in step. */
#ifndef WEFT_LUA_MODULE_H
#define WEFT_LUA_MODULE_H

#include <lua.h>

#include "weft/weft.h"

/* Pushes the module's table, the same one at every call. Raises a Lua error if the state is not
 * LuaJIT's, or lacks the standard libraries. */
#if defined(_WIN32) && defined(WEFT_LUA_BUILD_MODULE)
__declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
__attribute__((visibility("default")))
#endif
    int luaopen_weft(lua_State *lua);

/* Pushes the function of the module's own "did you mean": (word, table) returns the key that is
 * nearest, or nil. */
int weft_lua_open_nearest(lua_State *lua);
/* Pushes the table of weft/snapshot/tools.lua. */
int weft_lua_open_snapshot_tools(lua_State *lua);

/* Pushes the table of weft/body/to_c.lua. */
void weft_lua_push_converters(lua_State *lua);

typedef struct weft_lua_options {
  weft_allocator allocator;
  weft_executor executor;
  /* `kind` is "warning", "advice" or "reload". It runs on the owner thread, and stands in for a
   * missing `log` option of weft.world. */
  void (*log)(void *user, const char *kind, const char *message);
  /* Runs in protected mode on the owner thread, once for each new worker VM, after its standard
   * libraries are open. The globals that it sets go to worker bodies by name. */
  void (*prepare_worker)(void *user, lua_State *worker, uint32_t thread_index);
  void *user;
} weft_lua_options;

/* Copies the options for the worlds that this state makes from now on; NULL restores the defaults.
 * It may come before luaopen_weft. Raises a Lua error when out of memory. */
void weft_lua_configure(lua_State *lua, const weft_lua_options *options);

typedef enum weft_lua_role { WEFT_LUA_BODY, WEFT_LUA_SHOULD_RUN, WEFT_LUA_PREPARE } weft_lua_role;

/* Lets the scripts of the world at `world_index` say `native = name`, `should_run = name` or
 * `prepare = name`. `function` has the type that its role asks for, and sees `user` as the
 * context's `user`. Raises a Lua error if that is no open world. */
void weft_lua_register_native(lua_State *lua, int world_index, const char *name, weft_lua_role role,
                              weft_symbol function, void *user);

/* The status that the module raised this very message with, or else `fallback`. It raises nothing.
 */
weft_status weft_lua_status_of(lua_State *lua, const char *message, weft_status fallback);

/* The core object behind a handle, or NULL if the value is something else or was closed. It lasts
 * while the handle is reachable and open. These raise nothing. */
weft_world *weft_lua_to_world(lua_State *lua, int index);
weft_schedule *weft_lua_to_schedule(lua_State *lua, int index);
weft_token *weft_lua_to_token(lua_State *lua, int index);

#endif
