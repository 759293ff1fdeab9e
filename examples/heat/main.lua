-- Heat spreads through a plate from a few heaters and a moving torch. Where the temperature has
-- settled, the plate sleeps and costs almost nothing.
--
--   weft run examples/heat/main.lua [-- --rows N --no-sleep --no-torch --png FILE]

local arguments = require("../common/arguments")
local display = require("../common/display")
local picture = require("picture")
local plates = require("plate")
local weft = require("weft")

local abs, mut = math.abs, weft.mut

local OPTIONS = {
  rows = { default = 18, min = 2, max = 256 }, -- of cells
  ["no-sleep"] = true,
  ["no-torch"] = true,
  png = "FILE",
}
local COOLING = 0.01 -- the share of its heat that a point loses to the air in a tick
local SETTLED = 0.02 -- degrees; a smaller change is not made
local TORCH_RADIUS, TORCH_DEGREES = 3.5, 1500

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local options = arguments.parse(args, OPTIONS)
  local plate = plates.declare(world, options.rows)
  local Heat, Visits, columns = plate.Heat, plate.Visits, plate.columns

  schedule:startup("cast the plate", function()
    plates.cast(world, plate)
  end)
  display.start_clock(world, schedule)

  -- A cluster wakes when its own data changes, not when its neighbour's does. So heat that reaches
  -- a sleeping cell enters at the next heartbeat, and the change then keeps the cell awake.
  if not options["no-sleep"] then
    schedule:dormancy({ after = 3, heartbeat = 12 })
  end

  -- An owner's query sees sleepers too, and wakes those that it changes.
  local points = world:query({ plate.Position, mut(Heat), weft.without(plate.Heater) })
  schedule:system("torch", {
    should_run = function()
      return not options["no-torch"]
    end,
    run = function(ctx)
      local x = plate.width * (0.5 + 0.36 * math.sin(ctx.tick * 0.005))
      local y = plate.height * (0.5 + 0.32 * math.sin(ctx.tick * 0.008))
      local reach = TORCH_RADIUS
      points:each_in(x - reach, y - reach, x + reach, y + reach, function(position, heat)
        local dx, dy = position.x - x, position.y - y
        local flame = TORCH_DEGREES * (1 - (dx * dx + dy * dy) / (reach * reach))
        heat.degrees = math.max(heat.degrees, flame)
      end)
    end,
  })

  -- It updates in place. While a red cell is written, the black cells that it reads are not.
  schedule:query_system("conduct", {
    query = { mut(Heat), plate.Links, weft.without(plate.Heater) },
    parallel = true,
    checkerboard = true,
    each = function(ctx, heat, links)
      local across = ctx:get(links.west, Heat).degrees + ctx:get(links.east, Heat).degrees
      local along = ctx:get(links.north, Heat).degrees + ctx:get(links.south, Heat).degrees
      local degrees = (across + along) * (1 - COOLING) / 4
      if abs(degrees - heat.degrees) > SETTLED then
        heat.degrees = degrees
      end
    end,
  })

  -- This system skips sleepers as the other does, so it finds the cells that are awake. Two visits
  -- in a row tell those from a heartbeat.
  schedule:query_system("note visits", {
    query = { plate.Position, weft.without(plate.Heater) },
    writes = { Visits },
    batch = function(ctx)
      local visits = ctx:write(Visits)[ctx.cell_y * columns + ctx.cell_x]
      visits.previous, visits.latest = visits.latest, ctx.tick
    end,
  })

  display.show(world, schedule, picture.scene(world, plate), options.png)
end
