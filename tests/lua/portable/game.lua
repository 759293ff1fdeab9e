-- Moths circle, flock, tire, die and hatch. It keeps to what gives one world on every machine.

local weft = require("weft")

local mut, sqrt = weft.mut, math.sqrt
local sin, cos, atan2 = weft.math.sin, weft.math.cos, weft.math.atan2
local exp, log, pow = weft.math.exp, weft.math.log, weft.math.pow

local SIDE, CELL = 48, 4

return function(world, schedule)
  local Position = world:component("Position", "float x, y;")
  -- Doubles, so that no difference is rounded away.
  local Flight = world:component("Flight", "double angle, vigor;")
  local Pull = world:component("Pull", "double x, y; int32_t seen;")
  local Census = world:resource("Census", "double vigor;")
  world:grid({ position = Position, cell_size = CELL, columns = SIDE / CELL, rows = SIDE / CELL })
  local moths = world:query({ Position })

  schedule:startup("hatch", function()
    for _ = 1, 250 do
      world:spawn({
        [Position] = { x = world:random() * SIDE, y = world:random() * SIDE },
        [Flight] = { angle = world:random() * 2 * math.pi, vigor = 1 - log(1 - world:random()) },
        [Pull] = {},
      })
    end
  end)

  schedule:query_system("look", {
    query = { Position, mut(Pull) },
    neighbors = 8,
    parallel = true,
    each = function(ctx, position, pull)
      local x, y, seen = 0, 0, 0
      for count, others in ctx:neighbors(moths) do
        for index = 0, count - 1 do
          local dx, dy = others[index].x - position.x, others[index].y - position.y
          if dx * dx + dy * dy < 9 then
            x, y, seen = x + dx, y + dy, seen + 1
          end
        end
      end
      pull.x, pull.y, pull.seen = x, y, seen
    end,
  })

  schedule:query_system("fly", {
    query = { mut(Position), mut(Flight), Pull },
    parallel = true,
    each = function(ctx, position, flight, pull)
      local turn = sin(atan2(pull.y, pull.x) - flight.angle)
      flight.angle = flight.angle + turn * 0.2 + (ctx:random() - 0.5) * 0.3
      flight.vigor = flight.vigor * exp(-ctx.dt * log(1 + sqrt(pull.seen)))
      local step = pow(flight.vigor, 0.7) * ctx.dt * 20
      position.x = (position.x + cos(flight.angle) * step) % SIDE
      position.y = (position.y + sin(flight.angle) * step) % SIDE
    end,
  })

  schedule:query_system("renew", {
    query = { weft.Entity, Flight },
    reduce = { [Census] = { vigor = "sum" } },
    parallel = true,
    each = function(ctx, entity, flight)
      local census = ctx:write(Census)
      census.vigor = census.vigor + flight.vigor
      if flight.vigor < 0.9 then
        local x = ctx:random() * SIDE
        ctx:destroy(entity)
        ctx:spawn({
          [Position] = { x = x, y = SIDE / 2 },
          [Flight] = { angle = flight.angle * 1e7, vigor = 2 },
          [Pull] = {},
        })
      end
    end,
  })
end
