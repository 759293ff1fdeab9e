-- Flocking. Each boid finds the others near it through the grid, and steers by them.
--
--   weft run examples/boids/main.lua [-- --boids N --png FILE]

local arguments = require("../common/arguments")
local display = require("../common/display")
local flock = require("flock")
local picture = require("picture")

local OPTIONS = { boids = { default = 50000, min = 1, max = 10000000 }, png = "FILE" }
local BOIDS_PER_CELL = 2.5

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local options = arguments.parse(args, OPTIONS)

  -- A cell is as wide as a boid can see, and the sky grows with the flock.
  local rows = math.max(math.ceil(math.sqrt(options.boids / BOIDS_PER_CELL * 9 / 16)), 5)
  local columns = math.ceil(rows * 16 / 9)

  ---@class boids.Sky
  local sky = {
    width = columns * flock.SIGHT,
    height = rows * flock.SIGHT,
    Position = world:component("Position", "float x, y;"),
    Velocity = world:component("Velocity", "float x, y;"),
    Steering = world:component("Steering", "float x, y;"),
    -- Summed over the flock: how well each boid's course agrees with its neighbours', up to 1.
    Census = world:resource("Census", "double agreement;"),
  }
  world:grid({
    position = sky.Position,
    cell_size = flock.SIGHT,
    columns = columns,
    rows = rows,
    wrap = true,
  })

  schedule:startup("take off", function()
    flock.scatter(world, sky, options.boids)
  end)

  display.start_clock(world, schedule)
  flock.declare(world, schedule, sky)
  display.show(world, schedule, picture.scene(world, sky), options.png)
end
