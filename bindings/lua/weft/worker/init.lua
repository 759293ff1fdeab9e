-- The start of a worker VM. The function that it returns runs on the VM's own thread, when the
-- first body comes. The rest may run earlier, on any thread, so it must not use the world.

local errors = require("weft.errors")
local ffi = require("ffi")
local realms = require("weft.worker.realm")
local weft = require("weft.common")

for _, name in ipairs({ "world", "token", "native" }) do
  weft[name] = function()
    errors.fail("weft.%s cannot be called in a worker body; capture its result", name)
  end
end
package.loaded.weft = weft

-- Newer releases of LuaJIT report this themselves, but only in a state from luaL_newstate.
---@diagnostic disable-next-line: undefined-field
jit.attach(function(message)
  io.stderr:write("ERROR in finalizer: ", tostring(message), "\n")
end, "errfin")

local anchors = {} -- luacheck: ignore 241

---@param address lightuserdata the weft_lua_runtime
---@param thread_index integer
return function(address, thread_index)
  ---@type any
  local runtime = ffi.cast("weft_lua_runtime *", address)
  anchors.realm = realms.new(runtime, thread_index)
  if not runtime.compile then
    jit.off()
    return
  end
  -- All that runs here is hot, and the interpreter is at its slowest with FFI values. Compiling
  -- sooner shortens the first tick after a load.
  jit.opt.start("hotloop=16", "hotexit=5")
end
