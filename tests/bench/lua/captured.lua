-- A body reads one of many captured records. With "replace", each tick replaces another of them.

local weft = require("weft")

return function(world, schedule, args)
  local Total = world:component("Total", "float x;")
  local records, replaces = {}, args[2] == "replace"
  for index = 1, math.max(tonumber(args[1]), 2) do
    records[index] = { amount = index }
  end

  schedule:startup("populate", function()
    world:spawn({ [Total] = true })
  end)

  schedule:system("replace", {
    run = function(ctx)
      if replaces then
        records[2] = { amount = ctx.tick }
      end
    end,
  })

  schedule:query_system("read", {
    query = { weft.mut(Total) },
    parallel = true,
    each = function(_, total)
      total.x = total.x + records[1].amount
    end,
  })
end
