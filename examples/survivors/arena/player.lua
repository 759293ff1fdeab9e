-- The player walks as Input says, and comes back after a defeat.

local tuning = require("arena.tuning")
local weft = require("weft")

-- Keeps the ring where enemies appear inside the grid.
local BOUND = tuning.extent - tuning.horizon

---@param value number
---@return number
local function confine(value)
  return math.max(-BOUND, math.min(value, BOUND))
end

---@param world weft.World
---@param schedule weft.Schedule
---@param types arena.Types
return function(world, schedule, types)
  local Position, Player, Focus = types.Position, types.Player, types.Focus
  local enemies = world:query({ weft.Entity, weft.with(types.Enemy) })

  --- Blasts a clearing, and puts a new player in it.
  ---@param ctx weft.Context
  local function enter(ctx)
    local focus = world:write(Focus)
    local x, y = focus.x, focus.y
    enemies:within(x, y, tuning.clearing, function(enemy)
      world:destroy(enemy)
    end)
    focus.player = world:spawn({
      [Position] = { x = x, y = y },
      [types.Health] = { points = tuning.player_health },
      [Player] = true,
    })
    ctx:defer("arm", { player = focus.player, weapons = tuning.first_weapons })
  end
  schedule:startup("enter", enter)
  schedule:follow_up("return", nil, enter)

  -- The weapons are the player's children, so they have gone with it.
  schedule:observe("remove", Player, function(ctx)
    local score = ctx:write(types.Score)
    score.level, score.defeats = 1, score.defeats + 1
    ctx:defer("return")
  end)

  schedule:query_system("walk", {
    phase = "move",
    query = { weft.mut(Position), weft.with(Player) },
    reads = { types.Input },
    writes = { Focus },
    each = function(ctx, position)
      local input, focus = ctx:read(types.Input), ctx:write(Focus)
      -- A diagonal is no faster.
      local length = math.max(1, math.sqrt(input.x * input.x + input.y * input.y))
      local stride = tuning.player_speed * ctx.dt / length
      position.x = confine(position.x + input.x * stride)
      position.y = confine(position.y + input.y * stride)
      focus.x, focus.y = position.x, position.y
    end,
  })
end
