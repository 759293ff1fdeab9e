-- What enemies, bullets and pickups have in common.

local weft = require("weft")

---@param _ weft.World
---@param schedule weft.Schedule
---@param types arena.Types
return function(_, schedule, types)
  schedule:query_system("move", {
    phase = "move",
    query = { weft.mut(types.Position), types.Velocity },
    parallel = true,
    each = function(ctx, position, velocity)
      position.x = position.x + velocity.x * ctx.dt
      position.y = position.y + velocity.y * ctx.dt
    end,
  })

  schedule:query_system("expire", {
    phase = "move",
    query = { weft.mut(types.Lifetime), weft.Entity },
    parallel = true,
    each = function(ctx, lifetime, entity)
      lifetime.seconds = lifetime.seconds - ctx.dt
      if lifetime.seconds <= 0 then
        ctx:destroy(entity)
      end
    end,
  })
end
