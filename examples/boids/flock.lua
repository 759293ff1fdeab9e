-- The three rules of flocking: fly with the others, towards them, and not into them.

local weft = require("weft")

local floor, max, sqrt, mut = math.floor, math.max, math.sqrt, weft.mut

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

--- The mean course of the boids that are seen from a point, and their pull on it.
---@param near number[] x, y and velocity of each boid, in a row
---@param last integer
---@param x number
---@param y number
local function survey(near, last, x, y)
  local weight, course_x, course_y, pull_x, pull_y = 0, 0, 0, 0, 0
  for at = 1, last, 4 do
    -- A weight that falls to 0 takes the place of a branch, which would be taken at random.
    local dx, dy = near[at] - x, near[at + 1] - y
    local squared = dx * dx + dy * dy
    local seen = max(1 - squared * (1 / (SIGHT * SIGHT)), 0)
    local pull = seen * (COHESION - SEPARATION / (squared + 0.5))
    weight = weight + seen
    course_x, course_y = course_x + near[at + 2] * seen, course_y + near[at + 3] * seen
    pull_x, pull_y = pull_x + dx * pull, pull_y + dy * pull
  end
  -- A boid sees itself, so the weight is at least 1.
  return course_x / weight, course_y / weight, pull_x, pull_y
end

---@param world weft.World
---@param schedule weft.Schedule
---@param sky boids.Sky
function flock.declare(world, schedule, sky)
  local Position, Velocity, Steering, Census = sky.Position, sky.Velocity, sky.Steering, sky.Census
  local width, height = sky.width, sky.height
  local boids = world:query({ Position, Velocity })

  --- Lists the boids of the nine cells, so that each of this cell's has one long loop over them
  --- rather than nine short ones.
  local function gather(ctx)
    local near, last = ctx.scratch, 0
    local here_x, here_y = ctx.cell_x * SIGHT, ctx.cell_y * SIGHT
    for count, positions, velocities in ctx:neighbors(boids) do
      -- A cell across the edge of the sky is near, though its positions are not.
      local shift_x = width * floor((here_x - positions[0].x) / width + 0.5)
      local shift_y = height * floor((here_y - positions[0].y) / height + 0.5)
      for i = 0, count - 1 do
        local at = last + i * 4
        near[at + 1], near[at + 2] = positions[i].x + shift_x, positions[i].y + shift_y
        near[at + 3], near[at + 4] = velocities[i].x, velocities[i].y
      end
      last = last + count * 4
    end
    return near, last
  end

  -- It writes only Steering, which it does not read in others, so it needs no colours.
  schedule:query_system("steer", {
    query = { Position, Velocity, mut(Steering) },
    reduce = { [Census] = { agreement = "sum" } },
    parallel = true,
    neighbors = 8,
    batch = function(ctx, count, positions, velocities, steerings)
      local near, last = gather(ctx)
      local agreement = 0
      for i = 0, count - 1 do
        local course_x, course_y, pull_x, pull_y =
          survey(near, last, positions[i].x, positions[i].y)
        steerings[i].x, steerings[i].y =
          course_x * ALIGNMENT + pull_x, course_y * ALIGNMENT + pull_y
        agreement = agreement + course_x * velocities[i].x + course_y * velocities[i].y
      end
      ctx:write(Census).agreement = agreement / (SPEED * SPEED)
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
