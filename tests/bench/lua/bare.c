/* Baselines in a LuaJIT VM without Weft. The script returns a function of the count and the mode,
 * which returns `step(dt)` and `visit(add)`. That one calls `add` with each number to be summed. */
#include "harness/support.h"
#include "workloads.h"

#include <lauxlib.h>
#include <lualib.h>

enum { STEP_SLOT = 1, VISIT_SLOT = 2 };

static void check(lua_State *lua, int status) {
  if (status != 0) {
    bench_fail(lua_tostring(lua, -1));
  }
}

static void step(void *lua) {
  lua_pushvalue(lua, STEP_SLOT);
  lua_pushnumber(lua, BENCH_DT);
  check(lua, lua_pcall(lua, 1, 0, 0));
}

static int add(lua_State *lua) {
  uint64_t *sum = lua_touserdata(lua, lua_upvalueindex(1));
  for (int i = lua_gettop(lua); i > 0; i--) {
    float value = (float)luaL_checknumber(lua, i);
    *sum += bench_sum(&value, sizeof value);
  }
  return 0;
}

static uint64_t checksum(void *lua) {
  uint64_t sum = 0;
  lua_pushvalue(lua, VISIT_SLOT);
  lua_pushlightuserdata(lua, &sum);
  lua_pushcclosure(lua, add, 1);
  check(lua, lua_pcall(lua, 1, 0, 0));
  return sum;
}

static void close_bare(void *lua) {
  lua_close(lua);
}

bench_side bench_bare(const bench_setup *setup) {
  lua_State *lua = luaL_newstate();
  if (!lua) {
    bench_fail("out of memory");
  }
  luaL_openlibs(lua);
  lua_getglobal(lua, "package");
  lua_pushliteral(lua, BENCH_ROOT "/tests/bench/lua/?.lua");
  lua_setfield(lua, -2, "path");
  check(lua, luaL_loadfile(lua, lua_pushfstring(lua, "%s/%s", BENCH_ROOT, setup->script)));
  lua_replace(lua, 1);
  lua_settop(lua, 1);
  check(lua, lua_pcall(lua, 0, 1, 0));
  lua_pushnumber(lua, setup->count);
  lua_pushstring(lua, setup->mode);
  check(lua, lua_pcall(lua, 2, 2, 0));
  return (bench_side){.state = lua, .step = step, .checksum = checksum, .close = close_bare};
}
