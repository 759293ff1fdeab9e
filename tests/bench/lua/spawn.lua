local movers = require("movers")

return function(world, schedule, args)
  local count = tonumber(args[1])
  local Position, Velocity = movers.declare(world)

  schedule:startup("populate", function()
    for i = 0, count - 1 do
      world:spawn({ [Position] = { x = i, y = 1 }, [Velocity] = { x = 2, y = i } })
    end
  end)
end
