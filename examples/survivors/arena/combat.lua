-- Bullets and bites only report damage, so they need not write Health. One system applies it.

local tuning = require("arena.tuning")
local weft = require("weft")

local BREEDS = tuning.breeds
local HIT_RANGE = tuning.enemy_radius + 2
local BITE_RANGE = tuning.enemy_radius + tuning.player_radius

---@param world weft.World
---@param schedule weft.Schedule
---@param types arena.Types
return function(world, schedule, types)
  local Position, Health, Enemy = types.Position, types.Health, types.Enemy
  local Damage, Score = types.Damage, types.Score
  local enemies = world:query({ Enemy })

  schedule:query_system("hit", {
    query = { Position, types.Bullet, weft.Entity },
    writes = { Damage },
    parallel = true,
    each = function(ctx, position, bullet, entity)
      local target = ctx:nearest(enemies, position.x, position.y, HIT_RANGE)
      if target then
        ctx:emit(Damage, { target = target, amount = bullet.damage })
        ctx:destroy(entity)
      end
    end,
  })

  -- The player looks around itself, which is far less work than every enemy looking at the player.
  schedule:query_system("bite", {
    query = { Position, weft.Entity, weft.with(types.Player) },
    reads = { Enemy },
    writes = { Damage },
    each = function(ctx, position, player)
      local amount = 0
      for biter in ctx:within(enemies, position.x, position.y, BITE_RANGE) do
        amount = amount + BREEDS[biter.breed].bite * ctx.dt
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
