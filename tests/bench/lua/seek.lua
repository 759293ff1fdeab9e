-- Turns a mover towards a target, with a dozen temporary vectors.

local vector = require("vector")

local TARGET, WIND = vector(700, 1200), vector(0.5, -0.25)
local ACCELERATION, TOP_SPEED = 4, 16

return function(position, velocity, dt)
  local at, moving = vector(position.x, position.y), vector(velocity.x, velocity.y)
  local wanted = (TARGET - at):with_length(TOP_SPEED)
  moving = moving + ((wanted - moving):with_length(ACCELERATION) + WIND) * dt
  at = at + (moving + WIND) * dt
  position.x, position.y, velocity.x, velocity.y = at.x, at.y, moving.x, moving.y
end
