-- bench_drag of native/move.c in Lua.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

local SIDE = 64

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)
  if args[2] == "grid" then
    world:grid({
      position = Position,
      cell_size = data.FIELD_SIDE / SIDE,
      columns = SIDE,
      rows = SIDE,
      wrap = true,
    })
  end

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  schedule:query_system("drag", {
    query = { weft.mut(Velocity) },
    parallel = true,
    each = function(ctx, velocity)
      local kept = 1 - ctx.dt / 64
      velocity.x, velocity.y = velocity.x * kept, velocity.y * kept
    end,
  })
end
