local data = require("data")
local movers = require("movers")
local weft = require("weft")

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  schedule:query_system("steer", {
    query = { weft.mut(Position), weft.mut(Velocity) },
    parallel = true,
    each = movers.steer,
  })
end
