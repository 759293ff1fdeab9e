-- Reads every entity's position through the world, in the order of their spawning.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

return function(world, schedule, args)
  local count = tonumber(args[1])
  local Position = movers.declare(world)
  local Total = world:resource("Total", "float x;")
  local entities = {}

  schedule:startup("populate", function()
    movers.spawn(world, count, data.generator())
    world:query({ weft.Entity, weft.with(Position) }):each(function(entity)
      entities[#entities + 1] = entity
    end)
  end)

  schedule:system("get", {
    run = function(ctx)
      local total = 0
      for i = 1, count do
        local position = world:get(entities[i], Position)
        if position then
          total = total + position.x
        end
      end
      ctx:write(Total).x = total
    end,
  })
end
