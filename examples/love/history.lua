-- The last few seconds of a world, as a ring of snapshots that are overwritten in turn.

local TICKS_APART, KEPT = 4, 60

---@class History
---@field private world weft.World
---@field private snapshots table<integer, weft.Snapshot>
---@field private newest integer
---@field private count integer
---@field private ticks integer since the newest
local History = {}
History.__index = History

---@param world weft.World
---@return History
function History.new(world)
  return setmetatable({ world = world, snapshots = {}, newest = 0, count = 0, ticks = 0 }, History)
end

--- Call this before each tick.
function History:record()
  if self.count == 0 or self.ticks >= TICKS_APART then
    self.newest, self.count, self.ticks =
      (self.newest + 1) % KEPT, math.min(self.count + 1, KEPT), 0
    self.snapshots[self.newest] = self.world:snapshot(self.snapshots[self.newest])
  end
  self.ticks = self.ticks + 1
end

--- Goes back by one snapshot, or stays at the oldest.
function History:rewind()
  if self.ticks == 0 and self.count > 1 then
    self.newest, self.count = (self.newest - 1) % KEPT, self.count - 1
  end
  if self.count > 0 then
    self.world:restore(self.snapshots[self.newest])
    self.ticks = 0
  end
end

function History:forget()
  self.count = 0
end

return History
