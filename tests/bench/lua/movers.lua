-- What the Weft scripts share: the two components, their entities and the "move" body.

local data = require("data")
local weft = require("weft")

local movers = {}

function movers.declare(world)
  return world:component("Position", "float x, y;"), world:component("Velocity", "float x, y;")
end

function movers.spawn(world, count, random, tags)
  local Position, Velocity = movers.declare(world)
  local values = { [Position] = true, [Velocity] = true }
  for _, tag in ipairs(tags or {}) do
    values[tag] = true
  end
  world:spawn_many(count, values, function(_, _, row)
    data.fill(row[Position], row[Velocity], random)
  end)
end

-- Compiled anew each time: a game's systems do not share one function, nor its traces.
function movers.new_move()
  return assert(loadstring(
    [[return function(ctx, position, velocity)
      position.x = position.x + velocity.x * ctx.dt
      position.y = position.y + velocity.y * ctx.dt
    end]],
    "=move"
  ))()
end

-- Declares `count` groups of `size` movers, each with a tag and a system of its own.
function movers.add_groups(world, schedule, count, size)
  local Position, Velocity = movers.declare(world)
  local tags = {}
  for i = 1, count do
    tags[i] = world:tag("Tag" .. i)
    schedule:query_system("system " .. i, {
      query = { weft.mut(Position), Velocity, tags[i] },
      parallel = true,
      each = movers.new_move(),
    })
  end

  schedule:startup("populate", function()
    local random = data.generator()
    for _, tag in ipairs(tags) do
      movers.spawn(world, size, random, { tag })
    end
  end)
end

return movers
