/* A host's lifetime, and what it holds. */
#include "host.h"

#include <lualib.h>

#include "module.h"

#define LARGEST_EXACT_NUMBER (UINT64_C(1) << 53)

static bool all_zero(const uint64_t *words, size_t size) {
  uint64_t bits = 0;
  for (size_t index = 0; index < size / sizeof *words; index++) {
    bits |= words[index];
  }
  return bits == 0;
}

static void push_world_options(lua_State *lua, const weft_host_desc *desc) {
  lua_newtable(lua);
  if (desc->world.threads == WEFT_THREADS_AUTO ||
      (desc->world.threads == 0 && desc->world.executor.submit != NULL)) {
    lua_pushliteral(lua, "auto");
  } else {
    lua_pushinteger(lua, desc->world.threads != 0 ? desc->world.threads : 1);
  }
  lua_setfield(lua, -2, "threads");
  if (desc->world.seed < LARGEST_EXACT_NUMBER) {
    lua_pushnumber(lua, (lua_Number)desc->world.seed);
  } else {
    const char *source = "local high, low = ... return high * 0x100000000ULL + low";
    if (luaL_loadstring(lua, source) != 0) {
      lua_error(lua);
    }
    lua_pushnumber(lua, (lua_Number)(desc->world.seed >> 32));
    lua_pushnumber(lua, (lua_Number)(desc->world.seed & UINT32_MAX));
    lua_call(lua, 2, 1);
  }
  lua_setfield(lua, -2, "seed");
  lua_pushboolean(lua, !desc->unchecked);
  lua_setfield(lua, -2, "checks");
  lua_pushstring(lua, desc->compile);
  lua_setfield(lua, -2, "compile");
  lua_pushboolean(lua, desc->world.share_always);
  lua_setfield(lua, -2, "share_always");
}

/* Leaves the module on the stack. */
static void open_module(lua_State *lua) {
  lua_pushcfunction(lua, luaopen_weft);
  lua_call(lua, 0, 1);
  lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
  lua_pushvalue(lua, -2);
  lua_setfield(lua, -2, "weft");
  lua_pop(lua, 1);
}

static void open_world(lua_State *lua, weft_host_call_state *call) {
  weft_host *host = call->host;
  const weft_host_desc *desc = &host->desc;
  if (desc->lua == NULL) {
    luaL_openlibs(lua);
    lua_settop(lua, 0);
  }
  lua_newtable(lua);
  open_module(lua);
  int module = lua_gettop(lua);

  lua_newtable(lua);
  lua_getfield(lua, module, "token");
  lua_call(lua, 0, 1);
  host->token = weft_lua_to_token(lua, -1);
  lua_setfield(lua, -2, "token");
  lua_rawseti(lua, WEFT_HOST_HANDLES, WEFT_HOST_KEY_RUN_OPTIONS);
  lua_pushvalue(lua, WEFT_HOST_HANDLES);
  lua_pushcfunction(lua, weft_host_enter);
  lua_rawseti(lua, -2, WEFT_HOST_KEY_ENTER);
  host->handles = luaL_ref(lua, LUA_REGISTRYINDEX);

  weft_lua_options options = {.allocator = desc->world.allocator,
                              .executor = desc->world.executor,
                              .log = desc->log,
                              .prepare_worker = desc->prepare_worker,
                              .user = desc->user};
  lua_getfield(lua, module, "world");
  push_world_options(lua, desc);
  weft_lua_configure(lua, &options);
  int result = lua_pcall(lua, 1, 1, 0);
  /* The caller's own worlds in this state must not get the host's callbacks. */
  weft_lua_configure(lua, NULL);
  if (result != 0) {
    if (result == LUA_ERRMEM) {
      call->on_error = WEFT_ERROR_MEMORY;
    }
    lua_error(lua);
  }
  host->world = weft_lua_to_world(lua, -1);
  lua_rawseti(lua, WEFT_HOST_HANDLES, WEFT_HOST_KEY_WORLD);
}

static void release(weft_host *host) {
  weft_host_desc desc = host->desc;
  host->busy = true;
  if (desc.lua != NULL) {
    luaL_unref(host->lua, LUA_REGISTRYINDEX, host->handles);
  } else if (host->lua != NULL) {
    lua_close(host->lua);
  }
  if (host->text != NULL) {
    weft_host_reallocate(&desc, host->text, host->text_capacity, 0);
  }
  weft_host_reallocate(&desc, host, sizeof *host, 0);
}

weft_status weft_host_create(const weft_host_desc *desc, weft_host **host) {
  static const weft_host_desc defaults = {0};
  if (host == NULL) {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "weft_host_create needs a place for the host");
  }
  *host = NULL;
  desc = desc != NULL ? desc : &defaults;
  enum { EXECUTOR_WORDS = (sizeof(weft_executor) + 7) / 8 };
  if (!all_zero(desc->reserved + 1, sizeof desc->reserved - sizeof *desc->reserved) ||
      !all_zero(desc->world.reserved + EXECUTOR_WORDS,
                sizeof desc->world.reserved - EXECUTOR_WORDS * sizeof(uint64_t))) {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "the reserved words of weft_host_desc must be zero");
  }
  weft_host *made = weft_host_reallocate(desc, NULL, 0, sizeof *made);
  if (made == NULL) {
    return weft_set_error(WEFT_ERROR_MEMORY, "out of memory for a host");
  }
  *made = (weft_host){.desc = *desc,
                      .lua = desc->lua != NULL ? desc->lua : luaL_newstate(),
                      .owner = weft_host_this_thread(),
                      .handles = LUA_NOREF};
  weft_host_call_state call = {.host = made, .on_error = WEFT_ERROR_ARGUMENT};
  weft_status status = made->lua != NULL
                           ? weft_host_call(open_world, call)
                           : weft_set_error(WEFT_ERROR_MEMORY, "out of memory for a Lua VM");
  if (status != WEFT_OK) {
    release(made);
    return status;
  }
  *host = made;
  return WEFT_OK;
}

static void close_world(lua_State *lua, weft_host_call_state *call) {
  lua_pushnil(lua);
  while (lua_next(lua, WEFT_HOST_HANDLES) != 0) {
    if (lua_islightuserdata(lua, -2)) {
      weft_host_method(lua, lua_gettop(lua), "close", 0, 0);
    }
    lua_pop(lua, 1);
  }
  lua_getfield(lua, WEFT_HOST_WORLD, "close");
  lua_pushvalue(lua, WEFT_HOST_WORLD);
  int result = lua_pcall(lua, 1, 0, 0);
  bool *closed = call->data;
  *closed = weft_lua_to_world(lua, WEFT_HOST_WORLD) == NULL;
  if (result != 0) {
    call->on_error = *closed ? WEFT_ERROR_SCRIPT : WEFT_ERROR_STATE;
    lua_error(lua);
  }
}

weft_status weft_host_close(weft_host *host) {
  if (host == NULL) {
    return WEFT_OK;
  }
  bool closed = false;
  weft_host_call_state call = {.host = host, .data = &closed, .on_error = WEFT_ERROR_STATE};
  weft_status status = weft_host_call(close_world, call);
  if (closed) {
    release(host);
  }
  return status;
}

static void do_nothing(lua_State *lua, weft_host_call_state *call) {
  (void)lua;
  (void)call;
}

weft_status weft_host_release(weft_host *host) {
  weft_host_call_state call = {.host = host, .on_error = WEFT_ERROR_STATE};
  weft_status status = weft_host_call(do_nothing, call);
  if (status != WEFT_OK) {
    return status;
  }
  /* Another thread may acquire the host as soon as the world is released. */
  host->owner = 0;
  status = weft_world_release(host->world);
  if (status != WEFT_OK) {
    host->owner = weft_host_this_thread();
  }
  return status;
}

weft_status weft_host_acquire(weft_host *host) {
  weft_status status = weft_world_acquire(weft_host_world(host));
  if (status == WEFT_OK) {
    host->owner = weft_host_this_thread();
  }
  return status;
}

weft_world *weft_host_world(const weft_host *host) {
  return host != NULL ? host->world : NULL;
}

lua_State *weft_host_lua(const weft_host *host) {
  return host != NULL ? host->lua : NULL;
}

weft_token *weft_host_token(const weft_host *host) {
  return host != NULL ? host->token : NULL;
}

/* A protected call returns no value, so the handle waits in the registry. */
static void park_handle(lua_State *lua, weft_host_call_state *call) {
  lua_pushvalue(lua, call->schedule != NULL ? WEFT_HOST_SCHEDULE : WEFT_HOST_WORLD);
  *(int *)call->data = luaL_ref(lua, LUA_REGISTRYINDEX);
}

weft_status weft_host_push(weft_host *host, weft_schedule *schedule) {
  int reference = LUA_NOREF;
  weft_host_call_state call = {host, schedule, &reference, WEFT_ERROR_ARGUMENT};
  weft_status status = weft_host_call(park_handle, call);
  if (status == WEFT_OK) {
    lua_rawgeti(host->lua, LUA_REGISTRYINDEX, reference);
    luaL_unref(host->lua, LUA_REGISTRYINDEX, reference);
  }
  return status;
}

static void register_native(lua_State *lua, weft_host_call_state *call) {
  const weft_native_desc *desc = call->data;
  weft_lua_role role = WEFT_LUA_BODY;
  weft_symbol function = (weft_symbol)desc->body;
  if (desc->should_run != NULL) {
    role = WEFT_LUA_SHOULD_RUN;
    function = (weft_symbol)desc->should_run;
  } else if (desc->prepare != NULL) {
    role = WEFT_LUA_PREPARE;
    function = (weft_symbol)desc->prepare;
  }
  weft_lua_register_native(lua, WEFT_HOST_WORLD, desc->name, role, function, desc->user);
}

weft_status weft_host_register(weft_host *host, const weft_native_desc *desc) {
  if (desc == NULL || desc->name == NULL || desc->name[0] == '\0') {
    return weft_set_error(WEFT_ERROR_ARGUMENT, "a native function needs a name");
  }
  if ((desc->body != NULL) + (desc->should_run != NULL) + (desc->prepare != NULL) != 1) {
    return weft_set_error(WEFT_ERROR_ARGUMENT,
                          "a native function needs exactly one of body, should_run and prepare");
  }
  if (!all_zero(desc->reserved, sizeof desc->reserved)) {
    return weft_set_error(WEFT_ERROR_ARGUMENT,
                          "the reserved words of weft_native_desc must be zero");
  }
  weft_native_desc copy = *desc;
  weft_host_call_state call = {.host = host, .data = &copy, .on_error = WEFT_ERROR_ARGUMENT};
  return weft_host_call(register_native, call);
}
