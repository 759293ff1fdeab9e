-- The survivors game for two: one player steers left and right, and the other up and down.

local arena = require("arena")
local weft = require("weft")

local STEP = 1 / 60

---@class rollback.Game
---@field world weft.World
---@field private schedule weft.Schedule
---@field private Input weft.Type
local Game = {}
Game.__index = Game

---@param enemies integer
---@param threads integer
---@return rollback.Game
function Game.new(enemies, threads)
  local world = weft.world({ threads = threads })
  local schedule = world:schedule()
  local types = arena.declare(world, schedule, enemies)
  return setmetatable({ world = world, schedule = schedule, Input = types.Input }, Game)
end

--- Runs one tick. Its result follows from the state and these inputs alone.
---@param x integer -1, 0 or 1
---@param y integer
function Game:step(x, y)
  local input = self.world:write(self.Input)
  input.x, input.y = x, y
  assert(self.schedule:run(STEP))
end

---@return string hash
function Game:finish()
  local hash = self.world:hash()
  self.schedule:close()
  self.world:close()
  return hash
end

return Game
