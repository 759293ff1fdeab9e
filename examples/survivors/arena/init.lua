-- The rules of the game. Whoever declares them also declares a system that writes Input.

local declare_types = require("arena.types")
local tuning = require("arena.tuning")

-- Within a phase, systems that touch the same data run in this order.
local PARTS = {
  require("arena.horde"),
  require("arena.combat"),
  require("arena.pickups"),
  require("arena.motion"),
  require("arena.player"),
  require("arena.weapons"),
}

local arena = {}

---@param world weft.World
---@param schedule weft.Schedule
---@param enemies? integer the size of the horde
---@return arena.Types
function arena.declare(world, schedule, enemies)
  local types = declare_types(world)
  -- Entities change cells at a phase's end, so searches are quickest before anything moves.
  schedule:phases("decide", "move")
  for _, declare in ipairs(PARTS) do
    declare(world, schedule, types, enemies or tuning.enemies)
  end
  return types
end

return arena
