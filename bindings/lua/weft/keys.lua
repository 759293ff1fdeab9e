-- Counting a table's keys in compiled code.
--
-- The call of `next` that ends a walk is the one that some releases of LuaJIT compile wrongly (see
-- luajit/trace_guard.lua). With the count, the hot paths never make that call or lose a trace.

local C = require("weft.core")
local ffi = require("ffi")
local glue = require("weft.glue")

local keys = {}

local struct = ffi.new("weft_lua_counter")
local counter, count_keys = ffi.cast("weft_lua_counter *", struct), C.weft_lua_count_keys
---@type any[]
local holder = { false, struct, false }
holder[3] = glue.open_counter(struct, holder, ffi.abi("gc64"))

---@param object table
---@return integer
function keys.count(object)
  holder[1] = object
  local count = count_keys(counter)
  -- The test keeps the JIT from dropping the first store as one that nothing reads.
  if count >= 0 then
    holder[1] = false
  end
  return count
end

return keys
