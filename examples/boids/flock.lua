-- The three rules of flocking: fly with the others, towards them, and not into them.

local weft = require("weft")

local sqrt, mut = math.sqrt, weft.mut

local SIGHT = 8
local SPEED = 0.8 -- per tick
local ALIGNMENT, COHESION, SEPARATION = 0.3, 0.006, 0.25

local flock = { SIGHT = SIGHT }

---@param world weft.World
---@param sky boids.Sky
---@param count integer
function flock.scatter(world, sky, count)
  local values = { [sky.Position] = true, [sky.Velocity] = true, [sky.Steering] = true }
  world:spawn_many(count, values, function(_, _, row)
    local position, velocity = row[sky.Position], row[sky.Velocity]
    local angle = world:random() * 2 * math.pi
    position.x, position.y = world:random() * sky.width, world:random() * sky.height
    velocity.x, velocity.y = math.cos(angle) * SPEED, math.sin(angle) * SPEED
  end)
end

---@param world weft.World
---@param schedule weft.Schedule
---@param sky boids.Sky
function flock.declare(world, schedule, sky)
  local Position, Velocity, Steering, Census = sky.Position, sky.Velocity, sky.Steering, sky.Census
  local width, height = sky.width, sky.height
  local courses = world:query({ Velocity })

  schedule:query_system("steer", {
    query = { Position, Velocity, mut(Steering) },
    reduce = { [Census] = { agreement = "sum" } },
    parallel = true,
    each = function(ctx, position, velocity, steering)
      local weight, course_x, course_y, pull_x, pull_y = 0, 0, 0, 0, 0
      -- dx and dy take the shorter way round the sky.
      for other, dx, dy in ctx:within(courses, position.x, position.y, SIGHT) do
        local squared = dx * dx + dy * dy
        local seen = 1 - squared / (SIGHT * SIGHT)
        local pull = seen * (COHESION - SEPARATION / (squared + 0.5))
        weight = weight + seen
        course_x, course_y = course_x + other.x * seen, course_y + other.y * seen
        pull_x, pull_y = pull_x + dx * pull, pull_y + dy * pull
      end
      -- A boid sees itself, so the weight is at least 1.
      course_x, course_y = course_x / weight, course_y / weight
      steering.x, steering.y = course_x * ALIGNMENT + pull_x, course_y * ALIGNMENT + pull_y
      local census = ctx:write(Census)
      census.agreement = census.agreement
        + (course_x * velocity.x + course_y * velocity.y) / (SPEED * SPEED)
    end,
  })

  schedule:query_system("fly", {
    query = { mut(Position), mut(Velocity), Steering },
    parallel = true,
    each = function(_, position, velocity, steering)
      local x, y = velocity.x + steering.x, velocity.y + steering.y
      local scale = SPEED / sqrt(x * x + y * y + 1e-12)
      velocity.x, velocity.y = x * scale, y * scale
      position.x, position.y = (position.x + velocity.x) % width, (position.y + velocity.y) % height
    end,
  })
end

return flock
