-- The Lua values of object components. A row holds a slot's number, and the core reports each copy
-- of it that comes or goes. It does so at moments when Lua cannot run, so C keeps the counts and
-- lists the slots that reach zero, and a sweep lets go of their values afterwards.

local C = require("weft.core")
local ffi = require("ffi")

---@class weft.Objects
---@field values any[] by slot
---@field header any the weft_lua_objects
---@field holds integer no sweep happens while it is above 0
---@field private items any
---@field private capacity integer
---@field private used integer
---@field private free integer[]
local Objects = {}
Objects.__index = Objects

local ITEM_SIZE = assert(ffi.sizeof("weft_lua_object"))

---@return weft.Objects
function Objects.new()
  local self = { values = {}, free = {}, holds = 0, capacity = 0, used = 0 }
  self.header = ffi.new("weft_lua_objects")
  return setmetatable(self, Objects)
end

---@private
function Objects:grow()
  local capacity = 2 * self.capacity + 64
  local items = ffi.new("weft_lua_object[?]", capacity)
  -- That allocation may have run a finalizer that grew it further.
  if capacity > self.capacity then
    if self.items then
      ffi.copy(items, self.items, self.capacity * ITEM_SIZE)
    end
    self.items, self.capacity = items, capacity
    self.header.items, self.header.capacity = items, capacity
  end
end

--- Gives a value a slot, which the next sweep takes back unless the core has stored it.
---@param value any
---@return integer
function Objects:add(value)
  local slot = table.remove(self.free)
  if not slot then
    while self.used + 1 >= self.capacity do
      self:grow()
    end
    self.used = self.used + 1
    slot = self.used
  end
  self.values[slot] = value
  C.weft_lua_count_object(self.header, slot, 0)
  return slot
end

function Objects:sweep()
  local header, free = self.header, self.free
  while self.holds == 0 and header.unused ~= 0 do
    local slot = C.weft_lua_next_unused(header)
    if type(self.values[slot]) ~= "nil" then
      self.values[slot], free[#free + 1] = nil, slot
    end
  end
end

return Objects
