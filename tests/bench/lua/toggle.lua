-- Removes Health from every entity and adds it again, as native/structure.c does.

local movers = require("movers")

return function(world, schedule, args)
  local count = tonumber(args[1])
  local Position, Velocity = movers.declare(world)
  local Health = world:component("Health", "float hp;")
  local healthy = world:query({ Health })
  local entities = {}

  schedule:startup("populate", function()
    world:spawn_many(count, { [Position] = true, [Velocity] = true }, function(i, entity)
      entities[i + 1] = entity
    end)
  end)

  schedule:system("toggle", {
    run = function(ctx)
      for i = 1, count do
        world:remove(entities[i], Health)
      end
      assert(healthy:count() == 0, "entities kept a removed component")
      for i = 1, count do
        world:set(entities[i], Health, { hp = i + ctx.tick })
      end
    end,
  })
end
