local arrays = require("bare.arrays")
local data = require("data")

return function(count)
  local chunk = arrays.make(count, data.generator())

  local function step(dt)
    local positions, velocities = chunk.positions, chunk.velocities
    for i = 0, count - 1 do
      local position, velocity = positions[i], velocities[i]
      position.x = position.x + velocity.x * dt
      position.y = position.y + velocity.y * dt
    end
  end

  return step, arrays.visitor({ chunk })
end
