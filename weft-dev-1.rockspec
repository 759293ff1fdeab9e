rockspec_format = "3.0"
package = "weft"
version = "dev-1"

-- For `luarocks make`, which builds the checkout that it is run in.
source = { url = "git+file://." }

description = {
  summary = "A parallel, deterministic ECS engine for LuaJIT",
  detailed = [[
Systems are ordinary Lua closures. Weft runs them on every core, gives the same
result at any thread count, and swaps them while the game runs. The module loads
in LuaJIT only.]],
}

-- LuaRocks sees LuaJIT as Lua 5.1, and Debian's runs on PUC Lua, so "luajit" cannot be asked for.
dependencies = { "lua == 5.1" }

build = {
  type = "cmake",
  variables = {
    CMAKE_BUILD_TYPE = "Release",
    CMAKE_PREFIX_PATH = "$(LUA_DIR)",
    WEFT_TESTS = "OFF",
  },
  -- CMake's own install would put the C libraries among the Lua modules.
  install_pass = false,
  install = {
    lib = {
      weft = "build.luarocks/lib/lua/5.1/weft.so",
      weft_examples = "build.luarocks/lib/lua/5.1/weft_examples.so",
    },
    bin = { weft = "build.luarocks/bin/weft" },
  },
}
