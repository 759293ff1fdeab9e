-- Bullets and bites only report damage, so they need not write Health. One system applies it.

local tuning = require("arena.tuning")
local weft = require("weft")

local BREEDS = tuning.breeds
local HIT_RANGE = tuning.enemy_radius + 2
local BITE_RANGE = tuning.enemy_radius + tuning.player_radius

---@param a weft.Row
---@param b weft.Row
---@param range number
---@return boolean
local function within(a, b, range)
  local dx, dy = a.x - b.x, a.y - b.y
  return dx * dx + dy * dy < range * range
end

---@param world weft.World
---@param schedule weft.Schedule
---@param types arena.Types
return function(world, schedule, types)
  local Position, Health, Enemy = types.Position, types.Health, types.Enemy
  local Damage, Score = types.Damage, types.Score
  local enemies = world:query({ Position, Enemy, weft.Entity })

  schedule:query_system("hit", {
    query = { Position, types.Bullet, weft.Entity },
    reads = { Enemy },
    writes = { Damage },
    parallel = true,
    neighbors = 8,
    each = function(ctx, position, bullet, entity)
      for count, positions, _, entities in ctx:neighbors(enemies) do
        for index = 0, count - 1 do
          if within(position, positions[index], HIT_RANGE) then
            ctx:emit(Damage, { target = entities[index], amount = bullet.damage })
            ctx:destroy(entity)
            return
          end
        end
      end
    end,
  })

  -- The player looks at nine cells, which is far less work than every enemy looking at the player.
  schedule:query_system("bite", {
    query = { Position, weft.Entity, weft.with(types.Player) },
    reads = { Enemy },
    writes = { Damage },
    neighbors = 8,
    each = function(ctx, position, player)
      local amount = 0
      for count, positions, biters in ctx:neighbors(enemies) do
        for index = 0, count - 1 do
          if within(position, positions[index], BITE_RANGE) then
            amount = amount + BREEDS[biters[index].breed].bite * ctx.dt
          end
        end
      end
      if amount > 0 then
        ctx:emit(Damage, { target = player, amount = amount })
      end
    end,
  })

  schedule:system("apply damage", {
    reads = { Damage },
    writes = { Health, Score },
    run = function(ctx)
      local score = ctx:write(Score)
      for damage in ctx:events(Damage) do
        local health = ctx:mut(damage.target, Health)
        -- What an earlier event of this tick killed is still there until the playback.
        if health and health.points > 0 then
          health.points = health.points - damage.amount
          score.hits = score.hits + (ctx:has(damage.target, Enemy) and 1 or 0)
          if health.points <= 0 then
            ctx:destroy(damage.target)
          end
        end
      end
    end,
  })

  -- An observer, so that it counts whatever destroyed the enemy.
  schedule:observe("remove", Enemy, function(ctx, enemy)
    local score = ctx:write(Score)
    score.kills = score.kills + 1
    score.points = score.points + BREEDS[ctx:get(enemy, Enemy).breed].points
  end)
end
