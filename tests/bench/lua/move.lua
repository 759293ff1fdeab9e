local data = require("data")
local movers = require("movers")
local weft = require("weft")

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  schedule:query_system("move", {
    query = { weft.mut(Position), Velocity },
    parallel = true,
    each = function(ctx, position, velocity)
      position.x = position.x + velocity.x * ctx.dt
      position.y = position.y + velocity.y * ctx.dt
    end,
  })
end
