/* Loading and reloading, through the program's file reader if it has one. */
#include "host.h"

#include <string.h>

#include "module.h"

typedef struct file_sink {
  weft_host *host;
  bool out_of_memory;
} file_sink;

typedef struct load_request {
  const char *path;
  const weft_names *args;
  weft_schedule *schedule;
} load_request;

/* It stays out of the VM, since a Lua error must not unwind through the program's reader. */
static bool append_text(void *user, const char *text, size_t length) {
  file_sink *sink = user;
  weft_host *host = sink->host;
  if (length > host->text_capacity - host->text_length) {
    size_t capacity = 2 * (host->text_length + length);
    char *grown = length < SIZE_MAX / 4
                      ? weft_host_reallocate(&host->desc, host->text, host->text_capacity, capacity)
                      : NULL;
    if (grown == NULL) {
      sink->out_of_memory = true;
      return false;
    }
    host->text = grown;
    host->text_capacity = capacity;
  }
  if (length > 0) {
    memcpy(host->text + host->text_length, text, length);
    host->text_length += length;
  }
  return true;
}

static int read_file(lua_State *lua) {
  weft_host *host = lua_touserdata(lua, lua_upvalueindex(1));
  file_sink sink = {.host = host};
  host->text_length = 0;
  bool found = host->desc.read(host->desc.user, luaL_checkstring(lua, 1), append_text, &sink);
  if (!found || sink.out_of_memory) {
    lua_pushnil(lua);
    lua_pushstring(lua, sink.out_of_memory ? "out of memory" : "the host has no such file");
    return 2;
  }
  lua_pushlstring(lua, host->text != NULL ? host->text : "", host->text_length);
  return 1;
}

static int file_time(lua_State *lua) {
  weft_host *host = lua_touserdata(lua, lua_upvalueindex(1));
  lua_pushnumber(lua, host->desc.mtime(host->desc.user, luaL_checkstring(lua, 1)));
  return 1;
}

static void set_callback(lua_State *lua, weft_host *host, const char *name,
                         lua_CFunction callback) {
  lua_pushlightuserdata(lua, host);
  lua_pushcclosure(lua, callback, 1);
  lua_setfield(lua, -2, name);
}

static void load(lua_State *lua, weft_host_call_state *call) {
  load_request *request = call->data;
  lua_pushstring(lua, request->path);
  lua_newtable(lua);
  lua_newtable(lua);
  for (uint32_t index = 0; request->args != NULL && index < request->args->count; index++) {
    lua_pushstring(lua, request->args->items[index]);
    lua_rawseti(lua, -2, (int)index + 1);
  }
  lua_setfield(lua, -2, "args");
  if (call->host->desc.read != NULL) {
    set_callback(lua, call->host, "read", read_file);
  }
  if (call->host->desc.mtime != NULL) {
    set_callback(lua, call->host, "mtime", file_time);
  }
  weft_host_method(lua, WEFT_HOST_WORLD, "load", 2, 1);
  weft_schedule *schedule = weft_lua_to_schedule(lua, -1);
  lua_pushlightuserdata(lua, schedule);
  lua_insert(lua, -2);
  lua_rawset(lua, WEFT_HOST_HANDLES);
  request->schedule = schedule;
}

weft_status weft_host_load(weft_host *host, const char *path, const weft_names *args,
                           weft_schedule **schedule) {
  if (path == NULL || schedule == NULL || (args != NULL && args->count > 0 && !args->items)) {
    return weft_set_error(
        WEFT_ERROR_ARGUMENT,
        "weft_host_load needs a path, its arguments and a place for the schedule");
  }
  load_request request = {.path = path, .args = args};
  weft_host_call_state call = {.host = host, .data = &request, .on_error = WEFT_ERROR_SCRIPT};
  weft_status status = weft_host_call(load, call);
  *schedule = request.schedule;
  return status;
}

static void unload(lua_State *lua, weft_host_call_state *call) {
  weft_host_method(lua, WEFT_HOST_SCHEDULE, "close", 0, 0);
  lua_pushlightuserdata(lua, call->schedule);
  lua_pushnil(lua);
  lua_rawset(lua, WEFT_HOST_HANDLES);
}

weft_status weft_host_unload(weft_host *host, weft_schedule *schedule) {
  return weft_host_call_on_schedule(unload,
                                    (weft_host_call_state){host, schedule, NULL, WEFT_ERROR_STATE});
}

static void swap_scripts(lua_State *lua, weft_host_call_state *call, const char *method) {
  weft_host_method(lua, WEFT_HOST_WORLD, method, 0, 2);
  if (lua_isnil(lua, -2)) {
    call->on_error = WEFT_ERROR_SCRIPT;
    lua_error(lua);
  }
  if (call->data != NULL) {
    *(bool *)call->data = lua_toboolean(lua, -2);
  }
}

static void reload(lua_State *lua, weft_host_call_state *call) {
  swap_scripts(lua, call, "reload");
}

static void poll_files(lua_State *lua, weft_host_call_state *call) {
  swap_scripts(lua, call, "poll");
}

weft_status weft_host_reload(weft_host *host) {
  return weft_host_call(reload, (weft_host_call_state){host, NULL, NULL, WEFT_ERROR_STATE});
}

weft_status weft_host_poll(weft_host *host, bool *reloaded) {
  if (reloaded != NULL) {
    *reloaded = false;
  }
  return weft_host_call(poll_files, (weft_host_call_state){host, NULL, reloaded, WEFT_ERROR_STATE});
}
