-- Tags every mover and takes the tag off again: by the query, or one by one.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

return function(world, schedule, args)
  local count, singly = tonumber(args[1]), args[2] == "singly"
  local Position, Marked = movers.declare(world), world:tag("Marked")
  local all, marked = world:query({ weft.Entity, Position }), world:query({ Marked })
  local entities = {}

  schedule:startup("populate", function()
    movers.spawn(world, count, data.generator())
    all:each(function(entity)
      entities[#entities + 1] = entity
    end)
  end)

  local function change(method)
    if not singly then
      return all[method](all, Marked)
    end
    local call = world[method]
    for i = 1, count do
      call(world, entities[i], Marked)
    end
  end

  schedule:system("tag", {
    run = function()
      change("set")
      assert(marked:count() == count, "some entities did not get the tag")
      change("remove")
      assert(marked:count() == 0, "some entities kept the tag")
    end,
  })
end
