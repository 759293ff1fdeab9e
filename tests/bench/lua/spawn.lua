local movers = require("movers")

return function(world, schedule, args)
  local count = tonumber(args[1])
  local Position, Velocity = movers.declare(world)

  local function from_new_tables()
    for i = 0, count - 1 do
      world:spawn({ [Position] = { x = i, y = 1 }, [Velocity] = { x = 2, y = i } })
    end
  end

  local function from_reused_tables()
    local position, velocity = { x = 0, y = 1 }, { x = 2, y = 0 }
    local values = { [Position] = position, [Velocity] = velocity }
    for i = 0, count - 1 do
      position.x, velocity.y = i, i
      world:spawn(values)
    end
  end

  schedule:startup("populate", args[2] == "reused" and from_reused_tables or from_new_tables)
end
