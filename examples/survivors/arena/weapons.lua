-- Weapons are children of the player. They circle it and fire outwards.

local tuning = require("arena.tuning")
local weft = require("weft")

local cos, sin, TURN = math.cos, math.sin, 2 * math.pi

---@param world weft.World
---@param schedule weft.Schedule
---@param types arena.Types
return function(world, schedule, types)
  local Position, Weapon = types.Position, types.Weapon

  -- A follow-up sees its own changes at once, so it can space the new weapons with the old.
  schedule:follow_up("arm", "weft_ref player; uint8_t weapons;", function(_, order)
    local player = order.player
    if not world:alive(player) then
      return
    end
    for _ = 1, math.min(order.weapons, tuning.most_weapons - #world:children(player)) do
      local weapon = world:spawn({ [Position] = world:get(player, Position), [Weapon] = true })
      world:set_parent(weapon, player)
    end
    local weapons = world:children(player)
    for index, weapon in ipairs(weapons) do
      local share = index / #weapons
      world:set(weapon, Weapon, { angle = share * TURN, cooldown = share * tuning.reload_seconds })
    end
  end)

  schedule:query_system("orbit", {
    phase = "move",
    query = { weft.mut(Position), weft.mut(Weapon), weft.Entity },
    each = function(ctx, position, weapon, entity)
      local centre = ctx:get(ctx:parent(entity), Position)
      weapon.angle = (weapon.angle + tuning.orbit_speed * ctx.dt) % TURN
      position.x = centre.x + cos(weapon.angle) * tuning.orbit_radius
      position.y = centre.y + sin(weapon.angle) * tuning.orbit_radius
    end,
  })

  schedule:query_system("fire", {
    query = { Position, weft.mut(Weapon) },
    writes = { types.Score },
    each = function(ctx, position, weapon)
      weapon.cooldown = weapon.cooldown - ctx.dt
      if weapon.cooldown > 0 then
        return
      end
      weapon.cooldown = weapon.cooldown + tuning.reload_seconds
      for _ = 1, tuning.volley do
        local angle, speed =
          weapon.angle + (ctx:random() - 0.5) * tuning.spread, tuning.bullet_speed
        ctx:spawn({
          [Position] = position,
          [types.Velocity] = { x = cos(angle) * speed, y = sin(angle) * speed },
          [types.Lifetime] = { seconds = tuning.bullet_seconds },
          [types.Bullet] = true,
        })
      end
      local score = ctx:write(types.Score)
      score.shots = score.shots + tuning.volley
    end,
  })
end
