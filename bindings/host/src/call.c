/* The one way into the owner VM. */
#include "host.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "module.h"

typedef struct protected_call {
  weft_host_action action;
  weft_host_call_state state;
} protected_call;

uintptr_t weft_host_this_thread(void) {
  static _Atomic uintptr_t last;
  static _Thread_local uintptr_t number;
  if (number == 0) {
    number = atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
  }
  return number;
}

void *weft_host_reallocate(const weft_host_desc *desc, void *pointer, size_t old_size,
                           size_t new_size) {
  const weft_allocator *allocator = &desc->world.allocator;
  if (allocator->reallocate != NULL) {
    return allocator->reallocate(allocator->user, pointer, old_size, new_size);
  }
  if (new_size == 0) {
    free(pointer);
    return NULL;
  }
  return realloc(pointer, new_size);
}

void weft_host_method(lua_State *lua, int object, const char *name, int arguments, int results) {
  lua_getfield(lua, object, name);
  lua_insert(lua, -1 - arguments);
  lua_pushvalue(lua, object);
  lua_insert(lua, -1 - arguments);
  lua_call(lua, arguments + 1, results);
}

int weft_host_enter(lua_State *lua) {
  protected_call *call = lua_touserdata(lua, 1);
  weft_host_call_state *state = &call->state;
  lua_settop(lua, 0);
  if (state->host->handles != LUA_NOREF) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, state->host->handles);
    lua_rawgeti(lua, WEFT_HOST_HANDLES, WEFT_HOST_KEY_WORLD);
    lua_pushlightuserdata(lua, state->schedule);
    lua_rawget(lua, WEFT_HOST_HANDLES);
    if (state->schedule != NULL && weft_lua_to_schedule(lua, WEFT_HOST_SCHEDULE) == NULL) {
      state->on_error = WEFT_ERROR_ARGUMENT;
      return luaL_error(lua, "the schedule is closed, or is not from this host's weft_host_load");
    }
  }
  call->action(lua, state);
  return 0;
}

/* lua_cpcall makes a closure each time, which would be garbage in every tick. */
static int call_protected(const weft_host *host, protected_call *call) {
  lua_State *lua = host->lua;
  if (host->handles == LUA_NOREF || !lua_checkstack(lua, 2)) {
    return lua_cpcall(lua, weft_host_enter, call);
  }
  lua_rawgeti(lua, LUA_REGISTRYINDEX, host->handles);
  lua_rawgeti(lua, -1, WEFT_HOST_KEY_ENTER);
  lua_replace(lua, -2);
  lua_pushlightuserdata(lua, call);
  return lua_pcall(lua, 1, 0, 0);
}

weft_status weft_host_call(weft_host_action action, weft_host_call_state call) {
  weft_host *host = call.host;
  if (host == NULL) {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "the host is NULL");
  }
  if (host->owner != weft_host_this_thread()) {
    return weft_set_error(WEFT_ERROR_THREAD,
                          "only the thread that made a host, or that acquired it, may call it");
  }
  if (host->busy) {
    return weft_set_error(WEFT_ERROR_STATE, "a body or callback may not call the host");
  }
  protected_call protected = {action, call};
  host->busy = true;
  int result = call_protected(host, &protected);
  host->busy = false;
  if (result == 0) {
    return WEFT_OK;
  }
  const char *message = lua_type(host->lua, -1) == LUA_TSTRING
                            ? lua_tostring(host->lua, -1)
                            : "a script raised an error that is not a string";
  weft_status status = result == LUA_ERRMEM ? WEFT_ERROR_MEMORY : protected.state.on_error;
  /* Whatever makes a script fail, that is the script's failure. */
  if (status != WEFT_ERROR_SCRIPT && status != WEFT_ERROR_MEMORY) {
    status = weft_lua_status_of(host->lua, message, status);
  }
  weft_set_error(status, message);
  lua_pop(host->lua, 1);
  return status;
}

weft_status weft_host_call_on_schedule(weft_host_action action, weft_host_call_state call) {
  if (call.schedule == NULL) {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "the schedule is NULL");
  }
  return weft_host_call(action, call);
}
