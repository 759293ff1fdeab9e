-- Every mover sums the weights of those near it: in a parallel system, or from the owner.

local crowd = require("crowd")
local movers = require("movers")
local weft = require("weft")

local RADIUS, step = crowd.RADIUS, crowd.step

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)
  local Weight = world:component("Weight", "float amount;")
  local Crowd = world:component("Crowd", "float weight;")
  local others = world:query({ Weight })
  world:grid({ position = Position, cell_size = RADIUS, columns = crowd.CELLS, rows = crowd.CELLS })
  schedule:phases("move", "search")

  schedule:startup("populate", function()
    local values = { [Position] = true, [Velocity] = true, [Weight] = true, [Crowd] = true }
    local next_mover = crowd.generator()
    world:spawn_many(tonumber(args[1]), values, function(_, _, row)
      local position, velocity = row[Position], row[Velocity]
      position.x, position.y, velocity.x, velocity.y, row[Weight].amount = next_mover()
    end)
  end)

  schedule:query_system("move", {
    query = { weft.mut(Position), Velocity },
    parallel = true,
    each = function(_, position, velocity)
      position.x, position.y = step(position.x, velocity.x), step(position.y, velocity.y)
    end,
  })

  local function in_a_body(ctx, position, near)
    local sum = 0
    for weight in ctx:within(others, position.x, position.y, RADIUS) do
      sum = sum + weight.amount
    end
    near.weight = sum
  end

  local sum = 0
  local function add(weight)
    sum = sum + weight.amount
  end
  local function from_the_owner(_, position, near)
    sum = 0
    others:within(position.x, position.y, RADIUS, add)
    near.weight = sum
  end

  schedule:query_system("search", {
    phase = "search",
    query = { Position, weft.mut(Crowd) },
    reads = { Weight },
    parallel = args[2] ~= "owner",
    each = args[2] == "owner" and from_the_owner or in_a_body,
  })
end
