-- The work of world_get.lua, where an entity is the table of its position.

local arrays = require("bare.arrays")
local data = require("data")

return function(count)
  local chunk, entities, sum = arrays.make(count, data.generator()), {}, 0
  for i = 0, count - 1 do
    entities[i + 1] = { x = chunk.positions[i].x, y = chunk.positions[i].y }
  end

  local function step()
    local total = 0
    for i = 1, count do
      local position = entities[i]
      if position then
        total = total + position.x
      end
    end
    sum = total
  end

  return step, function(add)
    add(sum)
  end
end
