-- Snapshots of recent ticks, within a budget. When that is full, older ticks are thinned out, so
-- that the history still reaches back while the latest ticks stay complete.
--
-- A snapshot shares the world's strings and lists, and takes memory for them only once the world
-- changes its own. So a frame is charged with what the world grew by in the tick after it. What its
-- end does not give back may be shared with the frame before, which takes that charge over.

local C = require("weft.core")
local records = require("weft.snapshot.record")
local states = require("weft.world.state")

-- Ten seconds at the usual rate.
local HORIZON = 600
-- About what LuaJIT takes for a table, and for an entry in one.
local TABLE_BYTES, ENTRY_BYTES = 112, 48

---@class weft.Frame
---@field tick integer how many ticks had finished
---@field snapshot table
---@field core_bytes number
---@field charge number for strings and lists that only snapshots may have
---@field bytes number with the charge and its Lua values
---@field heir? weft.Frame the one before it, once it has been taken out
---@field changes? table what led to it, once the page has asked

---@class weft.History
---@field world table
---@field state weft.WorldState
---@field budget number
---@field frames weft.Frame[] from the oldest
---@field bytes number of them all
---@field frame_bytes number of the latest that was taken
---@field entity_count integer at that time
---@field used number the world's memory at that time
---@field present? weft.Frame the one that the world is equal to
---@field problem? string why the latest tick is not kept
local History = {}
History.__index = History

---@param world table
---@param budget number
---@return weft.History
function History.new(world, budget)
  local self = { world = world, state = states.of(world), budget = budget, frames = {}, bytes = 0 }
  self.frame_bytes, self.entity_count, self.used = 0, 0, 0
  return setmetatable(self, History)
end

local function record_of(frame)
  return records.of(frame.snapshot, "a frame")
end

---@return number bytes 0 once the world has closed
function History:memory_used()
  local pointer = self.state.pointer
  return pointer and tonumber(C.weft_world_memory_used(pointer)) or 0
end

---@param frame? weft.Frame
---@param bytes number
function History:charge(frame, bytes)
  if frame and bytes > 0 then
    frame.charge, frame.bytes = frame.charge + bytes, frame.bytes + bytes
    self.bytes = self.bytes + bytes
  end
end

---@param frame? weft.Frame one that has been taken out
function History:free(frame)
  if frame and frame.snapshot then
    local before = self:memory_used()
    records.close(record_of(frame))
    local freed = before - self:memory_used()
    self.used = self.used - freed
    self:charge(frame.heir, frame.charge - math.max(freed - frame.core_bytes, 0))
  end
end

---@return weft.Frame
function History:take_out(index)
  local frame = table.remove(self.frames, index)
  frame.heir = self.frames[index - 1]
  self.bytes, self.present = self.bytes - frame.bytes, self.present ~= frame and self.present or nil
  return frame
end

-- The frame whose loss leaves the smallest gap for its age.
function History:least_needed(now)
  local frames, best, least = self.frames, 1, math.huge
  for index = 2, #frames - 1 do
    local gap = (frames[index + 1].tick - frames[index - 1].tick) / (now - frames[index].tick)
    if gap < least then
      best, least = index, gap
    end
  end
  return best
end

--- Takes out a frame if there is too little room, or if one is too old.
---@return weft.Frame?
function History:evict(bytes, now)
  local oldest = self.frames[1]
  if oldest and oldest.tick < now - HORIZON then
    return self:take_out(1)
  end
  return oldest and self.bytes + bytes > self.budget and self:take_out(self:least_needed(now))
    or nil
end

function History:make_room(bytes, now)
  repeat
    local frame = self:evict(bytes, now)
    self:free(frame)
  until not frame
end

---@param tick integer
function History:forget_from(tick)
  local frames = self.frames
  while frames[1] and frames[#frames].tick >= tick do
    self:free(self:take_out(#frames))
  end
end

---@param budget number
function History:set_budget(budget)
  local last = self.frames[#self.frames]
  self.budget, self.problem, self.frame_bytes = budget, nil, 0
  self:make_room(0, last and last.tick or 0)
end

local function lua_bytes(copy)
  local bytes = #copy.objects * 8
  for _, shadow in next, copy.shadows do
    bytes = bytes + TABLE_BYTES
    for _ in next, shadow do
      bytes = bytes + ENTRY_BYTES
    end
  end
  for _, blob in next, copy.blobs do
    bytes = bytes + ENTRY_BYTES + #blob
  end
  return bytes
end

---@param frame weft.Frame a new one, or one that has been taken out
function History:take(frame)
  local before = self:memory_used()
  frame.snapshot = self.world:snapshot(frame.snapshot)
  local grown = self:memory_used() - before
  self:charge(frame.heir, frame.charge - math.max(-grown, 0))
  frame.core_bytes, frame.charge, frame.heir = frame.core_bytes + math.max(grown, 0), 0, nil
  frame.bytes = frame.core_bytes + lua_bytes(record_of(frame).copy)
end

--- Keeps the world as it is now, in place of that tick and all later ones. A world that is too
--- large is tried again once it has half as many entities.
---@param tick integer
function History:record(tick)
  self:charge(self.frames[#self.frames], self:memory_used() - self.used)
  self:forget_from(tick)
  self.used = self:memory_used()
  local count = self.world:count()
  if self.budget == 0 or (self.frame_bytes > self.budget and count * 2 >= self.entity_count) then
    return
  end
  local frame = self:evict(self.frame_bytes, tick) or { core_bytes = 0, charge = 0 }
  local is_taken, problem = pcall(self.take, self, frame)
  self.used = self:memory_used()
  if is_taken then
    self.frame_bytes, self.entity_count = frame.bytes, count
    self:make_room(frame.bytes, tick)
  end
  if is_taken and frame.bytes <= self.budget then
    frame.tick, frame.changes, self.problem = tick, nil, nil
    self.frames[#self.frames + 1], self.bytes, self.present = frame, self.bytes + frame.bytes, frame
  else
    self:free(frame)
    self.problem = not is_taken and tostring(problem)
      or ("one tick takes %.1f MB, which is more than the budget"):format(frame.bytes / 2 ^ 20)
  end
end

--- Makes sure that the world as it is now is among the frames, if it fits.
---@param tick integer
---@return weft.Frame?
function History:keep_present(tick)
  if not (self.present and self.present.tick == tick) then
    self:record(tick)
  end
  return self.present
end

--- The latest frame that is not after a tick.
---@param tick integer
---@return weft.Frame?
function History:at(tick)
  for index = #self.frames, 1, -1 do
    if self.frames[index].tick <= tick then
      return self.frames[index]
    end
  end
  return nil
end

jit.off(true, true)

return History
