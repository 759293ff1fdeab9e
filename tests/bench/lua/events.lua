-- One system emits events, and each of many others adds them all up. The count is of reads.

local data = require("data")

-- Compiled anew each time, as are the bodies of movers.lua.
local READER = [[
local Hit, Total = ...
return function(ctx)
  local sum = 0
  for hit in ctx:events(Hit) do
    sum = sum + hit.damage
  end
  local total = ctx:write(Total)
  total.x = (total.x + sum) % 65521
end
]]

return function(world, schedule, args)
  local length = math.ceil(tonumber(args[1]) / data.READERS)
  local Hit = world:event("Hit", "float damage, direction;", { capacity = 2 * length })
  local Total = world:resource("Total", "float x;")
  local fields = { damage = 0, direction = 0 }

  schedule:system("emit", {
    writes = { Hit },
    run = function(ctx)
      for i = 0, length - 1 do
        fields.damage = i
        ctx:emit(Hit, fields)
      end
    end,
  })

  for i = 1, data.READERS do
    local run = assert(loadstring(READER, "=reader"))(Hit, Total)
    schedule:system("read " .. i, { reads = { Hit }, writes = { Total }, run = run })
  end
end
