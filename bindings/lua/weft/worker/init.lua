-- The start of a worker VM. The function that it returns runs on the VM's own thread, when the
-- first body comes. The rest may run earlier, on any thread, so it must not use the world.

local errors = require("weft.errors")
local ffi = require("ffi")
local luajit = require("weft.luajit")
local realms = require("weft.worker.realm")
local weft = require("weft.common")

for _, name in ipairs({ "world", "token", "native" }) do
  weft[name] = function()
    errors.fail("weft.%s cannot be called in a worker body; capture its result", name)
  end
end
package.loaded.weft = weft

luajit.report_finalizer_errors()

local anchors = {} -- luacheck: ignore 241

---@param address lightuserdata the weft_lua_runtime
---@param thread_index integer
return function(address, thread_index)
  ---@type any
  local runtime = ffi.cast("weft_lua_runtime *", address)
  anchors.realm = realms.new(runtime, thread_index)
  if runtime.compile then
    luajit.compile_sooner()
  else
    jit.off()
  end
end
