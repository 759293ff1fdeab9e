-- Reads every entity's position by id, in the random order of native/get.c.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

return function(world, schedule, args)
  local count = tonumber(args[1])
  local Position = movers.declare(world)
  local Total = world:resource("Total", "float x;")
  local entities = {}

  schedule:startup("populate", function()
    local random = data.generator()
    movers.spawn(world, count, random)
    world:query({ weft.Entity, weft.with(Position) }):each(function(entity)
      entities[#entities + 1] = entity
    end)
    for left = count, 2, -1 do
      local pick = math.floor(random() * left) + 1
      entities[pick], entities[left] = entities[left], entities[pick]
    end
  end)

  schedule:system("get", {
    reads = { Position },
    writes = { Total },
    run = function(ctx)
      local total = 0
      for i = 1, count do
        local position = ctx:get(entities[i], Position)
        if position then
          total = total + position.x
        end
      end
      ctx:write(Total).x = total
    end,
  })
end
