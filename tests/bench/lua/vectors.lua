-- Steers with a captured vector class.

local data = require("data")
local movers = require("movers")
local seek = require("seek")
local weft = require("weft")

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  schedule:query_system("seek", {
    query = { weft.mut(Position), weft.mut(Velocity) },
    parallel = true,
    each = function(ctx, position, velocity)
      seek(position, velocity, ctx.dt)
    end,
  })
end
