-- What the Weft scripts share: the two components, their entities and two bodies.

local data = require("data")
local weft = require("weft")

local movers = {}

function movers.declare(world)
  return world:component("Position", "float x, y;"), world:component("Velocity", "float x, y;")
end

function movers.spawn(world, count, random, tags)
  local Position, Velocity = movers.declare(world)
  local values = { [Position] = true, [Velocity] = true }
  for _, tag in ipairs(tags or {}) do
    values[tag] = true
  end
  world:spawn_many(count, values, function(_, _, row)
    data.fill(row[Position], row[Velocity], random)
  end)
end

-- Compiled anew each time: a game's systems do not share one function, nor its traces.
function movers.new_move()
  return assert(loadstring(
    [[return function(ctx, position, velocity)
      position.x = position.x + velocity.x * ctx.dt
      position.y = position.y + velocity.y * ctx.dt
    end]],
    "=move"
  ))()
end

local SIDE, TARGET_X, TARGET_Y = data.FIELD_SIDE, 700, 1200
local ACCELERATION, TOP_SPEED = 4, 16

-- Accelerates towards a target, clamps the speed, moves, and bounces off four walls.
function movers.steer(ctx, position, velocity)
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
end

-- Declares `count` groups of `size` movers, each with a tag and a system of its own.
function movers.add_groups(world, schedule, count, size)
  local Position, Velocity = movers.declare(world)
  local tags = {}
  for i = 1, count do
    tags[i] = world:tag("Tag" .. i)
    schedule:query_system("system " .. i, {
      query = { weft.mut(Position), Velocity, tags[i] },
      parallel = true,
      each = movers.new_move(),
    })
  end

  schedule:startup("populate", function()
    local random = data.generator()
    for _, tag in ipairs(tags) do
      movers.spawn(world, size, random, { tag })
    end
  end)
end

return movers
