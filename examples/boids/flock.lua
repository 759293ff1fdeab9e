-- The three rules of flocking: fly with the others, towards them, and not into them.

local weft = require("weft")

local floor, max, sqrt, mut = math.floor, math.max, math.sqrt, weft.mut

local SIGHT = 8
local SPEED = 0.8 -- per tick
local ALIGNMENT, COHESION, SEPARATION = 0.3, 0.003, 0.3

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
  local boids = world:query({ Position, Velocity })

  -- It writes only Steering, which it does not read in others, so it needs no colours.
  schedule:query_system("steer", {
    query = { Position, Velocity, mut(Steering) },
    reduce = { [Census] = { agreement = "sum" } },
    parallel = true,
    neighbors = 8,
    each = function(ctx, position, velocity, steering)
      local weight, course_x, course_y, pull_x, pull_y = 0, 0, 0, 0, 0
      for count, positions, velocities in ctx:neighbors(boids) do
        -- A cell across the edge of the sky is near, though its positions are not.
        local x = position.x + width * floor((positions[0].x - position.x) / width + 0.5)
        local y = position.y + height * floor((positions[0].y - position.y) / height + 0.5)
        for i = 0, count - 1 do
          -- Weights that fall to 0 take the place of branches, which would be taken at random.
          local dx, dy = positions[i].x - x, positions[i].y - y
          local squared = dx * dx + dy * dy
          local seen = max(1 - squared * (1 / (SIGHT * SIGHT)), 0)
          local pull = seen * (COHESION - SEPARATION / (squared + 0.5))
          weight = weight + seen
          course_x, course_y = course_x + velocities[i].x * seen, course_y + velocities[i].y * seen
          pull_x, pull_y = pull_x + dx * pull, pull_y + dy * pull
        end
      end
      -- A boid sees itself, so the weight is at least 1.
      steering.x = course_x / weight * ALIGNMENT + pull_x
      steering.y = course_y / weight * ALIGNMENT + pull_y
      local census, along = ctx:write(Census), course_x * velocity.x + course_y * velocity.y
      census.agreement = census.agreement + along / (weight * SPEED * SPEED)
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
