-- One direction of a bad network. Packets come late, out of order, or never.

---@class rollback.Conditions
---@field delay integer frames that every packet takes
---@field jitter integer up to this many more
---@field loss integer percent

---@class rollback.Link
---@field lost integer
---@field private conditions rollback.Conditions
---@field private dice weft.Context
---@field private arrivals table<integer, rollback.Packet[]> by frame
local Link = {}
Link.__index = Link

---@param conditions rollback.Conditions
---@param dice weft.Context gives the random numbers
---@return rollback.Link
function Link.new(conditions, dice)
  return setmetatable({ conditions = conditions, dice = dice, arrivals = {}, lost = 0 }, Link)
end

---@param frame integer
---@param packet rollback.Packet
function Link:send(frame, packet)
  if self.dice:random(100) <= self.conditions.loss then
    self.lost = self.lost + 1
    return
  end
  local due = frame + 1 + self.conditions.delay + self.dice:random(0, self.conditions.jitter)
  self.arrivals[due] = self.arrivals[due] or {}
  table.insert(self.arrivals[due], packet)
end

---@param frame integer
---@return rollback.Packet[]
function Link:receive(frame)
  local packets = self.arrivals[frame] or {}
  self.arrivals[frame] = nil
  return packets
end

return Link
