-- native/orbit.c in Lua. The mode is the number of turns.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

return function(world, schedule, args)
  local Position = movers.declare(world)
  local turns = tonumber(args[2])

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  schedule:query_system("orbit", {
    query = { weft.mut(Position) },
    parallel = true,
    each = function(ctx, position)
      local x, y, dt = position.x, position.y, ctx.dt
      for _ = 1, turns do
        x = x - y * dt
        y = y + x * dt
      end
      position.x, position.y = x, y
    end,
  })
end
