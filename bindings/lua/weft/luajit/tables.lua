-- What Lua cannot ask of a table, or not quickly. The other half is src/luajit/tables.c, which has
-- the probe of LuaJIT's layout, and does each job the slow way where that fails.

local C = require("weft.core")
local ffi = require("ffi")
local glue = require("weft.glue")
local clear, new_table = require("table.clear"), require("table.new")

local tables = {}

-- The FFI cannot pass a table, so C finds it as item 1 of the holder.
local struct = ffi.new("weft_lua_holder")
local pointer = ffi.cast("weft_lua_holder *", struct)
---@type any[]
local holder = { false, struct, false }

--- Looks at LuaJIT's layout again. Tests pass false, to try what other builds get.
---@param may_trust boolean
function tables.probe(may_trust)
  holder[3], tables.has_known_layout = glue.open_holder(struct, holder, may_trust)
end
tables.probe(ffi.abi("gc64"))

local count_keys, fingerprint_keys = C.weft_lua_count_keys, C.weft_lua_fingerprint_keys

--- The number of keys. The call of `next` that ends a walk is the one that some releases of LuaJIT
--- compile wrongly (see trace_guard.lua). With the count, the hot paths never make that call.
---@param object table
---@return integer
function tables.count(object)
  holder[1] = object
  local count = count_keys(pointer)
  -- The test keeps the JIT from dropping the first store as one that nothing reads.
  if count >= 0 then
    holder[1] = false
  end
  return count
end

tables.IN_ORDER, tables.UNKNOWN = 0, -1

--- A number that tables with the same keys usually share, and others never do, as long as those
--- keys are alive. IN_ORDER says that `next` gives the keys in ascending order.
---@param object table
---@return number
function tables.fingerprint(object)
  holder[1] = object
  local fingerprint = fingerprint_keys(pointer)
  if fingerprint >= -1 then
    holder[1] = false
  end
  return fingerprint
end

--- `#` without metamethods.
---@type fun(object: table): integer
tables.length = rawget(_G, "rawlen") or function(object)
  return #object
end

--- The room in a table's two parts, as table.new takes it.
---@param object table
---@return integer array
---@return integer hash
function tables.room(object)
  if tables.has_known_layout then
    return glue.table_room(object)
  end
  return tables.length(object), 0
end

--- Has LuaJIT resize a table's array part, if it would ever choose that size: 0 or a power of two.
--- `#` of a table with holes follows from its keys and that size.
---@param object table
---@param wanted integer
function tables.resize_array(object, wanted)
  local count, hash_room = tables.count(object), select(2, tables.room(object))
  local saved = new_table(0, count)
  for key, value in next, object do
    saved[key] = value
  end
  clear(object)
  for index = 1, wanted do
    rawset(object, index, true)
  end
  -- The parts are resized when the hash part runs out of fresh slots. So keys come and go until it
  -- does, while enough are present to leave room for the real ones.
  local present = math.max(count, hash_room / 2, 4)
  for index = 1, 16 * present + 64 do
    rawset(object, -index, true)
    rawset(object, math.min(present - index, 0), nil)
    if index >= present and tables.room(object) == wanted then
      break
    end
  end
  clear(object)
  for key, value in next, saved do
    rawset(object, key, value)
  end
end
jit.off(tables.resize_array)

return tables
