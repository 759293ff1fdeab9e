-- Two armies meet. It has the data of a strategy game: prefabs, relations, lists, enums and names.
--
--   weft run examples/strategy/main.lua [-- --units N --png FILE]

local arguments = require("../common/arguments")
local armies = require("armies")
local combat = require("combat")
local declare_types = require("types")
local display = require("../common/display")
local orders = require("orders")
local picture = require("picture")

local OPTIONS = { units = { default = 10000, min = 100, max = 1000000 }, png = "FILE" }
local CELL_SIZE = 16

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local options = arguments.parse(args, OPTIONS)
  local T, field = declare_types(world), armies.field(options.units)
  -- A search may span any number of cells, so their size need not follow the longest sight.
  world:grid({
    position = T.Position,
    cell_size = CELL_SIZE,
    columns = math.ceil(field.width / CELL_SIZE),
    rows = math.ceil(field.height / CELL_SIZE),
  })

  armies.declare(world, schedule, T, field)
  display.start_clock(world, schedule)
  orders.declare(world, schedule, T)
  combat.declare(world, schedule, T)
  display.show(world, schedule, picture.scene(world, T, field), options.png)
end
