-- Finding targets, firing, healing and dying.

local weft = require("weft")

local mut, with = weft.mut, weft.with

-- A unit without a target looks around once in this many ticks.
local LOOK_EVERY = 8
local MENDS = { bandage = 15, repair_kit = 100 }

local combat = {}

local function declare_side(world, schedule, T, side)
  local friends = world:query({ weft.Entity, with(T.Health), with(side.Tag) })
  local enemies = world:query({ weft.Entity, with(T.Health), with(side.enemy.Tag) })

  schedule:query_system(side.name .. " aims", {
    query = { weft.Entity, T.Position, T.Unit, with(side.Tag), weft.without(T.Targets) },
    parallel = true,
    each = function(ctx, entity, position, unit)
      if (entity + ctx.tick) % LOOK_EVERY == 0 then
        local enemy = ctx:nearest(enemies, position.x, position.y, unit.sight)
        if enemy then
          ctx:link(entity, T.Targets, enemy)
        end
      end
    end,
  })

  schedule:query_system(side.name .. " hero inspires", {
    query = { T.Position, T.Aura, with(side.Tag) },
    reads = { T.Health },
    writes = { T.Hit },
    parallel = true,
    each = function(ctx, position, aura)
      for friend in ctx:within(friends, position.x, position.y, aura.radius) do
        ctx:emit(T.Hit, { victim = friend, damage = -aura.healing * ctx.dt })
      end
    end,
  })
end

---@param world weft.World
---@param schedule weft.Schedule
---@param T strategy.Types
function combat.declare(world, schedule, T)
  for _, side in ipairs(T.sides) do
    declare_side(world, schedule, T, side)
  end

  -- A link ends when its target dies, so no unit fires at the dead.
  schedule:query_system("fire", {
    query = { weft.Entity, T.Position, T.Unit, mut(T.Weapon), weft.up(T.Position, T.Targets) },
    writes = { T.Hit },
    parallel = true,
    each = function(ctx, entity, position, unit, weapon, target)
      weapon.ready_in = math.max(weapon.ready_in - ctx.dt, 0)
      if not target then
        return
      end
      local distance = (target - position):length()
      if distance > 1.25 * unit.sight then
        ctx:unlink(entity, T.Targets)
      elseif distance <= weapon.range and weapon.ready_in == 0 then
        ctx:emit(T.Hit, { victim = ctx:target(entity, T.Targets), damage = weapon.damage })
        weapon.ready_in = weapon.reload
      end
    end,
  })

  schedule:system("wound", {
    reads = { T.Hit },
    writes = { T.Health, T.Inventory },
    run = function(ctx)
      for hit in ctx:events(T.Hit) do
        local health = ctx:mut(hit.victim, T.Health)
        if health and health.points > 0 then
          health.points = math.min(health.points - hit.damage, health.most)
          local items = ctx:mut(hit.victim, T.Inventory).items
          if health.points <= 0 then
            ctx:destroy(hit.victim)
          elseif health.points < health.most / 2 and #items > 0 then
            local item = items[#items - 1]
            health.points, item.count = health.points + MENDS[item.kind], item.count - 1
            if item.count == 0 then
              items:pop()
            end
          end
        end
      end
    end,
  })
end

return combat
