-- Rows that can be pointed at other memory.
--
-- A row is a reference, which LuaJIT keeps as an object with an address in it. Nothing in the FFI
-- changes that address, but lua_topointer tells where it is. Where the probe finds otherwise,
-- callers make a new row each time.

local ffi = require("ffi")
local glue = require("weft.glue")

local references = {}

local PLACE = ffi.typeof("const void **")

--- A row that points nowhere yet.
---@param pointer ffi.ctype* to a struct
---@return any row
---@return any place element 0 is the row's address, for as long as the row lives
function references.new(pointer)
  local row = ffi.cast(pointer, 0)[0]
  return row, ffi.cast(PLACE, glue.contents_of(row))
end

-- It writes nothing until it has found the address where it is expected.
local function probe()
  ---@type any
  local pair = ffi.new("struct { double value; }[2]", { { 1 }, { 2 } })
  local row = pair[0]
  local place = ffi.cast(PLACE, glue.contents_of(row))
  if place == nil or place[0] ~= ffi.cast("void *", pair) then
    return false
  end
  place[0] = pair + 1
  return row.value == 2
end

--- Whether references.new works in this release.
references.can_move = probe()

jit.off(true, true)

return references
