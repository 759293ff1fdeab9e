-- Accelerates towards a target, clamps the speed, moves, and bounces off four walls.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

local SIDE, TARGET_X, TARGET_Y = data.FIELD_SIDE, 700, 1200
local ACCELERATION, TOP_SPEED = 4, 16

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  schedule:query_system("steer", {
    query = { weft.mut(Position), weft.mut(Velocity) },
    parallel = true,
    each = function(ctx, position, velocity)
      local dt = ctx.dt
      local dx, dy = TARGET_X - position.x, TARGET_Y - position.y
      local distance = math.sqrt(dx * dx + dy * dy)
      local vx, vy = velocity.x, velocity.y
      if distance > 0 then
        local push = ACCELERATION * dt / distance
        vx, vy = vx + dx * push, vy + dy * push
      end
      local speed = math.sqrt(vx * vx + vy * vy)
      if speed > TOP_SPEED then
        local scale = TOP_SPEED / speed
        vx, vy = vx * scale, vy * scale
      end
      local x, y = position.x + vx * dt, position.y + vy * dt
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
      position.x, position.y, velocity.x, velocity.y = x, y, vx, vy
    end,
  })
end
