local arrays = require("bare.arrays")
local data = require("data")

local CHUNKS = 1024

return function(count)
  local random, chunks = data.generator(), {}
  for i = 1, CHUNKS do
    chunks[i] = arrays.make(data.share(count, CHUNKS, i - 1), random)
  end

  local function step(dt)
    for c = 1, CHUNKS do
      local chunk = chunks[c]
      local positions, velocities = chunk.positions, chunk.velocities
      for i = 0, chunk.count - 1 do
        positions[i].x = positions[i].x + velocities[i].x * dt
        positions[i].y = positions[i].y + velocities[i].y * dt
      end
    end
  end

  return step, arrays.visitor(chunks)
end
