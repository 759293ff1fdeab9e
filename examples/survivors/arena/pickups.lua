-- Gems and hearts: the dead drop them, the player attracts them, and gems buy levels.

local tuning = require("arena.tuning")
local weft = require("weft")

---@param _ weft.World
---@param schedule weft.Schedule
---@param types arena.Types
return function(_, schedule, types)
  local Position, Velocity, Pickup = types.Position, types.Velocity, types.Pickup
  local Collected, Focus, Score = types.Collected, types.Focus, types.Score

  schedule:observe("remove", types.Enemy, function(ctx, enemy)
    local roll = ctx:random()
    if roll < tuning.heart_chance + tuning.gem_chance then
      ctx:spawn({
        [Position] = ctx:get(enemy, Position),
        [Velocity] = true,
        [Pickup] = roll < tuning.heart_chance and { health = tuning.heart_health } or { gems = 1 },
        [types.Lifetime] = { seconds = tuning.pickup_seconds },
      })
    end
  end)

  schedule:query_system("attract", {
    query = { Position, weft.mut(Velocity), Pickup, weft.Entity },
    reads = { Focus },
    writes = { Collected },
    parallel = true,
    each = function(ctx, position, velocity, pickup, entity)
      local focus = ctx:read(Focus)
      local dx, dy = focus.x - position.x, focus.y - position.y
      local distance = math.sqrt(dx * dx + dy * dy)
      if distance < tuning.player_radius then
        ctx:emit(Collected, { gems = pickup.gems, health = pickup.health })
        ctx:destroy(entity)
      else
        local pull = distance < tuning.magnet_radius and tuning.magnet_speed / distance or 0
        velocity.x, velocity.y = dx * pull, dy * pull
      end
    end,
  })

  schedule:query_system("collect", {
    query = { weft.mut(types.Player), weft.mut(types.Health), weft.Entity },
    reads = { Collected },
    writes = { Score },
    each = function(ctx, player, health, entity)
      local score = ctx:write(Score)
      for item in ctx:events(Collected) do
        score.pickups = score.pickups + 1
        player.gems = player.gems + item.gems
        health.points = math.min(health.points + item.health, tuning.player_health)
      end
      local price = score.level * tuning.gems_per_level
      if player.gems >= price then
        player.gems, score.level = player.gems - price, score.level + 1
        ctx:defer("arm", { player = entity, weapons = 1 })
      end
    end,
  })
end
