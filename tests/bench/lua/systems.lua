-- Many systems, each over a few entities of its own, as in native/systems.c.

local movers = require("movers")

local ENTITIES_PER_SYSTEM = 16

return function(world, schedule, args)
  movers.add_groups(world, schedule, tonumber(args[1]), ENTITIES_PER_SYSTEM)
end
