-- Fifty systems that share the entities out between them.

local movers = require("movers")

local SYSTEMS = 50

return function(world, schedule, args)
  movers.add_groups(world, schedule, SYSTEMS, math.floor(args[1] / SYSTEMS))
end
