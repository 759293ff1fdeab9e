-- A captured string is part of a body's shape. This one grows, so each tick compiles the body
-- again.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  local label, steer = "", movers.steer
  schedule:system("relabel", {
    run = function()
      label = label .. "x"
    end,
  })
  schedule:query_system("steer", {
    query = { weft.mut(Position), weft.mut(Velocity) },
    parallel = true,
    each = function(ctx, position, velocity)
      if #label > 0 then
        steer(ctx, position, velocity)
      end
    end,
  })
end
