-- Moves entities that ten tags split into 1,024 archetypes.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

local TAGS, ARCHETYPES = 10, 1024

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)
  local tags = {}
  for i = 0, TAGS - 1 do
    tags[i] = world:tag("Tag" .. i)
  end

  schedule:startup("populate", function()
    local random = data.generator()
    for archetype = 0, ARCHETYPES - 1 do
      local chosen = {}
      for i = 0, TAGS - 1 do
        if bit.band(archetype, bit.lshift(1, i)) ~= 0 then
          table.insert(chosen, tags[i])
        end
      end
      movers.spawn(world, data.share(tonumber(args[1]), ARCHETYPES, archetype), random, chosen)
    end
  end)

  schedule:query_system("move", {
    query = { weft.mut(Position), Velocity },
    parallel = true,
    each = movers.new_move(),
  })
end
