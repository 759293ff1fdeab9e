/* The inspector, for a C program's loop. */
#include "host.h"

#include <string.h>

typedef struct inspect_request {
  const weft_inspect_desc *desc;
  const char *url;
} inspect_request;

typedef struct tick_request {
  double seconds;
  bool run;
} tick_request;

static void inspect(lua_State *lua, weft_host_call_state *call) {
  inspect_request *request = call->data;
  const weft_inspect_desc *desc = request->desc;
  lua_newtable(lua);
  lua_pushinteger(lua, desc->port);
  lua_setfield(lua, -2, "port");
  lua_pushboolean(lua, desc->paused);
  lua_setfield(lua, -2, "paused");
  if (desc->no_history || desc->history_bytes != 0) {
    lua_pushnumber(lua, desc->no_history ? 0 : (lua_Number)desc->history_bytes);
    lua_setfield(lua, -2, "history");
  }
  weft_host_method(lua, WEFT_HOST_WORLD, "inspect", 1, 1);
  lua_getfield(lua, -1, "url");
  request->url = lua_tostring(lua, -1);
  lua_pop(lua, 1);
  lua_rawseti(lua, WEFT_HOST_HANDLES, WEFT_HOST_KEY_INSPECTOR);
}

weft_status weft_host_inspect(weft_host *host, const weft_inspect_desc *desc, const char **url) {
  static const weft_inspect_desc defaults = {0};
  inspect_request request = {desc != NULL ? desc : &defaults, NULL};
  if (url == NULL) {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "weft_host_inspect needs a place for the address");
  }
  if (memcmp(request.desc->reserved, defaults.reserved, sizeof defaults.reserved) != 0) {
    return weft_set_error(WEFT_ERROR_ARGUMENT,
                          "the reserved words of weft_inspect_desc must be zero");
  }
  weft_status status =
      weft_host_call(inspect, (weft_host_call_state){host, NULL, &request, WEFT_ERROR_ARGUMENT});
  *url = request.url;
  return status;
}

static void next_tick(lua_State *lua, weft_host_call_state *call) {
  tick_request *request = call->data;
  lua_rawgeti(lua, WEFT_HOST_HANDLES, WEFT_HOST_KEY_INSPECTOR);
  if (!lua_isnil(lua, -1)) {
    lua_pushnumber(lua, request->seconds);
    weft_host_method(lua, lua_gettop(lua) - 1, "next_tick", 1, 1);
    request->run = lua_toboolean(lua, -1);
  }
}

weft_status weft_host_next_tick(weft_host *host, double seconds, bool *run) {
  if (run == NULL) {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "weft_host_next_tick needs a place for its answer");
  }
  tick_request request = {seconds, true};
  weft_status status =
      weft_host_call(next_tick, (weft_host_call_state){host, NULL, &request, WEFT_ERROR_ARGUMENT});
  *run = status == WEFT_OK && request.run;
  return status;
}
