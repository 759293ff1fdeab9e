-- Who goes where: squads follow their paths, units their squads or their targets, and turrets
-- their tanks.

local weft = require("weft")

local mut, up = weft.mut, weft.up

local orders = {}

---@param world weft.World
---@param schedule weft.Schedule
---@param T strategy.Types
function orders.declare(world, schedule, T)
  for _, side in ipairs(T.sides) do
    local enemies = world:query({ weft.Entity, weft.with(T.Health), weft.with(side.enemy.Tag) })
    schedule:query_system(side.name .. " sallies", {
      query = { weft.Entity, T.Position, T.Fort, weft.with(side.Tag) },
      parallel = true,
      each = function(ctx, fort, position, walls)
        if ctx:nearest(enemies, position.x, position.y, walls.alarm_radius) then
          for waiting in ctx:each_source(fort, T.Garrisons) do
            ctx:set_enabled(waiting, true)
            ctx:unlink(waiting, T.Garrisons)
          end
        end
      end,
    })
  end

  schedule:query_system("advance", {
    query = { mut(T.Squad), mut(T.Rally) },
    parallel = true,
    each = function(ctx, squad, rally)
      if #squad.path > 0 then
        local way, step = squad.path[#squad.path - 1] - rally, squad.pace * ctx.dt
        rally:set(rally + way:limited(step))
        if way:length() <= step then
          squad.path:pop()
        end
      end
    end,
  })

  schedule:query_system("steer", {
    query = {
      T.Position,
      mut(T.Unit),
      T.Weapon,
      up(T.Position, T.Targets),
      up(T.Rally, T.MemberOf),
    },
    parallel = true,
    each = function(_, position, unit, weapon, target, rally)
      if target and (target - position):length() <= weapon.range then
        unit.state, unit.velocity = "fight", unit.velocity * 0
      elseif target then
        unit.state, unit.velocity = "charge", ((target - position) * 4):limited(unit.speed)
      elseif rally then
        unit.state, unit.velocity =
          "march", ((rally + unit.place - position) * 4):limited(unit.speed)
      end
    end,
  })

  schedule:query_system("move", {
    query = { mut(T.Position), T.Unit },
    parallel = true,
    each = function(ctx, position, unit)
      position:set(position + unit.velocity * ctx.dt)
    end,
  })

  schedule:query_system("carry turrets", {
    query = { mut(T.Position), T.Mount, up(T.Position) },
    parallel = true,
    parent_first = true,
    each = function(_, position, mount, tank)
      position:set(tank + mount)
    end,
  })
end

return orders
