/* Building and running a loaded schedule, and what the Lua layer has to say about it. */
#include "host.h"

#include <math.h>
#include <stdatomic.h>

typedef struct line_writer {
  weft_write_fn write;
  void *user;
} line_writer;

static void build(lua_State *lua, weft_host_call_state *call) {
  (void)call;
  weft_host_method(lua, WEFT_HOST_SCHEDULE, "build", 0, 0);
}

weft_status weft_host_build(weft_host *host, weft_schedule *schedule) {
  return weft_host_call_on_schedule(build,
                                    (weft_host_call_state){host, schedule, NULL, WEFT_ERROR_BUILD});
}

static void run(lua_State *lua, weft_host_call_state *call) {
  bool was_faulted = weft_schedule_faulted(call->schedule);
  lua_pushnumber(lua, *(const double *)call->data);
  lua_rawgeti(lua, WEFT_HOST_HANDLES, WEFT_HOST_KEY_RUN_OPTIONS);
  weft_host_method(lua, WEFT_HOST_SCHEDULE, "run", 2, 2);
  if (lua_toboolean(lua, -2)) {
    return;
  }
  bool only_cancelled =
      weft_schedule_cancelled(call->schedule) && weft_schedule_failure(call->schedule, 0) == NULL;
  call->on_error = only_cancelled ? WEFT_ERROR_CANCELLED : WEFT_ERROR_FAULT;
  if (was_faulted) {
    call->on_error = WEFT_ERROR_FAULTED;
  }
  luaL_callmeta(lua, lua_gettop(lua), "__tostring");
  lua_error(lua);
}

weft_status weft_host_run(weft_host *host, weft_schedule *schedule, double dt) {
  if (!isfinite(dt)) {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "dt must be a finite number");
  }
  return weft_host_call_on_schedule(run,
                                    (weft_host_call_state){host, schedule, &dt, WEFT_ERROR_BUILD});
}

static void reset(lua_State *lua, weft_host_call_state *call) {
  bool was_cancelled = weft_schedule_cancelled(call->schedule);
  weft_host_method(lua, WEFT_HOST_SCHEDULE, "reset", 0, 0);
  if (was_cancelled) {
    /* Another thread may be cancelling. Relaxed, since the flag guards no other data. */
    atomic_store_explicit((_Atomic int32_t *)&call->host->token->state, 0, memory_order_relaxed);
  }
}

weft_status weft_host_reset(weft_host *host, weft_schedule *schedule) {
  return weft_host_call_on_schedule(reset,
                                    (weft_host_call_state){host, schedule, NULL, WEFT_ERROR_STATE});
}

static void ask_quitting(lua_State *lua, weft_host_call_state *call) {
  weft_host_method(lua, WEFT_HOST_WORLD, "quitting", 0, 1);
  *(bool *)call->data = lua_toboolean(lua, -1);
}

bool weft_host_quitting(weft_host *host) {
  bool quitting = false;
  weft_host_call(ask_quitting, (weft_host_call_state){host, NULL, &quitting, WEFT_ERROR_STATE});
  return quitting;
}

static void write_lines(lua_State *lua, weft_host_call_state *call) {
  const line_writer *writer = call->data;
  if (writer->write == NULL) {
    call->on_error = WEFT_ERROR_ARGUMENT;
    luaL_error(lua, "the write function is NULL");
    return;
  }
  if (call->schedule != NULL) {
    weft_host_method(lua, WEFT_HOST_SCHEDULE, "warnings", 0, 1);
  } else {
    weft_host_method(lua, WEFT_HOST_WORLD, "advice", 0, 1);
  }
  int count = (int)lua_objlen(lua, -1);
  for (int index = 1; index <= count; index++) {
    size_t length = 0;
    lua_rawgeti(lua, -1, index);
    const char *line = lua_tolstring(lua, -1, &length);
    if (!writer->write(writer->user, line, length) || !writer->write(writer->user, "\n", 1)) {
      call->on_error = WEFT_ERROR_PLATFORM;
      luaL_error(lua, "the write function failed");
    }
    lua_pop(lua, 1);
  }
}

weft_status weft_host_write_warnings(weft_host *host, weft_schedule *schedule, weft_write_fn write,
                                     void *user) {
  line_writer writer = {write, user};
  return weft_host_call_on_schedule(
      write_lines, (weft_host_call_state){host, schedule, &writer, WEFT_ERROR_BUILD});
}

weft_status weft_host_write_advice(weft_host *host, weft_write_fn write, void *user) {
  line_writer writer = {write, user};
  return weft_host_call(write_lines, (weft_host_call_state){host, NULL, &writer, WEFT_ERROR_STATE});
}
