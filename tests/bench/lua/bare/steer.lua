-- The body of ../steer.lua, written into its loop. It indexes the arrays at each use, since a row
-- that is held across a branch would be allocated.

local arrays = require("bare.arrays")
local data = require("data")

local SIDE, TARGET_X, TARGET_Y = data.FIELD_SIDE, 700, 1200
local ACCELERATION, TOP_SPEED = 4, 16

return function(count)
  local chunk = arrays.make(count, data.generator())

  local function step(dt)
    local positions, velocities = chunk.positions, chunk.velocities
    for i = 0, count - 1 do
      local dx, dy = TARGET_X - positions[i].x, TARGET_Y - positions[i].y
      local distance = math.sqrt(dx * dx + dy * dy)
      local vx, vy = velocities[i].x, velocities[i].y
      if distance > 0 then
        local push = ACCELERATION * dt / distance
        vx, vy = vx + dx * push, vy + dy * push
      end
      local speed = math.sqrt(vx * vx + vy * vy)
      if speed > TOP_SPEED then
        local scale = TOP_SPEED / speed
        vx, vy = vx * scale, vy * scale
      end
      local x, y = positions[i].x + vx * dt, positions[i].y + vy * dt
      if x < 0 then
        x, vx = -x, -vx
      elseif x > SIDE then
        x, vx = 2 * SIDE - x, -vx
      end
      if y < 0 then
        y, vy = -y, -vy
      elseif y > SIDE then
        y, vy = 2 * SIDE - y, -vy
      end
      positions[i].x, positions[i].y, velocities[i].x, velocities[i].y = x, y, vx, vy
    end
  end

  return step, arrays.visitor({ chunk })
end
