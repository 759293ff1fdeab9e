-- What both sides of the radius search share. All numbers are quarters, so none is rounded.

local data = require("data")

local crowd = { RADIUS = 16, CELLS = 88 }

local SIDE = crowd.RADIUS * crowd.CELLS

-- Returns a function that gives the next mover's x, y, velocity and weight.
function crowd.generator()
  local random = data.generator()
  local function quarters(low, high)
    return low + math.floor(random() * (high - low) * 4) / 4
  end
  return function()
    return quarters(0, SIDE), quarters(0, SIDE), quarters(-1, 1), quarters(-1, 1), quarters(1, 3)
  end
end

function crowd.step(coordinate, speed)
  return (coordinate + speed) % SIDE
end

return crowd
