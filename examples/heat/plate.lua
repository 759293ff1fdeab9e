-- The plate: a lattice of points, one world unit apart, each an entity linked to its neighbours.

local weft = require("weft")

local max, min = math.max, math.min

local CELL = 8
local HEATER_RADIUS = 3
-- Where they are, as shares of the plate's width and height, and how hot.
local HEATERS = {
  { x = 0.14, y = 0.22, degrees = 900 },
  { x = 0.12, y = 0.8, degrees = 500 },
  { x = 0.88, y = 0.2, degrees = 600 },
  { x = 0.86, y = 0.78, degrees = 1000 },
}

local plates = {}

---@param world weft.World
---@param rows integer of cells
---@return heat.Plate
function plates.declare(world, rows)
  local columns = math.ceil(rows * 16 / 9)
  ---@class heat.Plate
  local plate = {
    cell = CELL,
    columns = columns,
    rows = rows,
    width = columns * CELL,
    height = rows * CELL,
    Position = world:component("Position", "float x, y;"),
    Heat = world:component("Heat", "float degrees;"),
    Links = world:component("Links", "weft_ref west, east, north, south;"),
    Heater = world:tag("Heater"), -- keeps its temperature
    Visits = world:buffer("Visits", "double previous, latest;", columns * rows), -- ticks, by cell
  }
  world:grid({ position = plate.Position, cell_size = CELL, columns = columns, rows = rows })
  return plate
end

---@param world weft.World
---@param plate heat.Plate
function plates.cast(world, plate)
  local width, height, lattice = plate.width, plate.height, {}
  local values = { [plate.Position] = true, [plate.Heat] = true, [plate.Links] = true }
  -- Points are updated in the order of their making: first a chessboard's light squares, then its
  -- dark ones. So heat spreads evenly, and not faster along the rows.
  for shade = 0, 1 do
    world:spawn_many(width * height / 2, values, function(index, entity, row)
      local y = math.floor(2 * index / width)
      local x, position = 2 * index % width + (y + shade) % 2, row[plate.Position]
      position.x, position.y, lattice[y * width + x] = x + 0.5, y + 0.5, entity
    end)
  end

  -- At the edge a point is its own neighbour, so no heat leaves there.
  local function point(x, y)
    return lattice[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)]
  end
  world:query({ plate.Position, weft.mut(plate.Links) }):each(function(position, links)
    local x, y = position.x - 0.5, position.y - 0.5
    links.west, links.east = point(x - 1, y), point(x + 1, y)
    links.north, links.south = point(x, y - 1), point(x, y + 1)
  end)

  local points, reach = world:query({ weft.Entity, plate.Position }), HEATER_RADIUS
  for _, heater in ipairs(HEATERS) do
    local x, y = heater.x * width, heater.y * height
    points:each_in(x - reach, y - reach, x + reach, y + reach, function(entity, position)
      local dx, dy = position.x - x, position.y - y
      if dx * dx + dy * dy < reach * reach then
        world:set(entity, plate.Heat, { degrees = heater.degrees })
        world:set(entity, plate.Heater)
      end
    end)
  end
end

return plates
