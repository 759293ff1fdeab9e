-- An ant colony. No ant knows where anything is: each lays a scent that says where it came from,
-- and follows the scent of those that came from where it wants to go.
--
--   weft run examples/ants/main.lua [-- --ants N --native --no-scent --png FILE]

local ants = require("ants")
local arguments = require("../common/arguments")
local display = require("../common/display")
local food = require("food")
local picture = require("picture")
local scent = require("scent")
local terrain = require("terrain")

local OPTIONS = {
  ants = { default = 100000, min = 0, max = 10000000 },
  native = true,
  ["no-scent"] = true,
  png = "FILE",
}

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local options = arguments.parse(args, OPTIONS)
  local tiles = terrain.WIDTH * terrain.HEIGHT

  ---@class ants.Types
  local T = {
    Position = world:component("Position", "float x, y;"),
    Heading = world:component("Heading", "float x, y;"),
    -- `laden` is 0 or 1, `vigor` is how much scent the ant still lays, and `keenness` is how much
    -- it heeds scent while it searches.
    Ant = world:component("Ant", "int32_t laden; float vigor, keenness;", { vigor = 1 }),
    Ground = world:buffer("Ground", "float", tiles), -- 1 where an ant can walk, 0 in rock
    Food = world:buffer("Food", "int32_t", tiles),
    -- Two values for each tile: the scent that leads to food, then the one that leads home.
    Scent = world:buffer("Scent", "float", tiles * 2),
    Store = world:resource("Store", "double delivered; int32_t piles;"),
  }
  world:grid({
    position = T.Position,
    cell_size = terrain.CELL,
    columns = terrain.WIDTH / terrain.CELL,
    rows = terrain.HEIGHT / terrain.CELL,
  })

  schedule:startup("found the colony", function()
    terrain.carve(world:pointer(T.Ground))
    ants.hatch(world, T, options.ants)
  end)

  -- Each system waits only for the earlier ones whose data it shares. Walking comes last, so that
  -- the others find every ant in its own cell.
  display.start_clock(world, schedule)
  food.declare(world, schedule, T)
  if not options["no-scent"] then
    scent.declare(world, schedule, T)
  end
  ants.declare(world, schedule, T, options.native)
  display.show(world, schedule, picture.scene(world, T), options.png)
end
