-- The plate glows with its heat, and the cells that are awake have a frame.

local ffi = require("ffi")

local floor, max, min = math.floor, math.max, math.min

local PICTURE_WIDTH = 1024

local picture = {}

local function glow(degrees)
  local heat = degrees / 400
  local violet = 0.05 * heat / (heat + 0.05)
  return 0.002 + heat * 1.6, 0.003 + heat * heat * 0.5, 0.007 + violet + heat * heat * heat * 0.05
end

---@param world weft.World
---@param plate heat.Plate
---@return examples.Scene
function picture.scene(world, plate)
  local points = world:query({ plate.Position, plate.Heat })
  local width, cell, cells = plate.width, plate.cell, plate.columns * plate.rows
  local degrees = ffi.new("float[?]", width * plate.height)

  ---@return fun(index: integer): boolean
  local function wakefulness()
    local visits, now = world:pointer(plate.Visits), 0
    for index = 0, cells - 1 do
      now = max(now, visits[index].latest)
    end
    return function(index)
      return visits[index].latest == now and visits[index].previous == now - 1
    end
  end

  local function paint(image, scale)
    points:each(function(position, heat)
      degrees[floor(position.y) * width + floor(position.x)] = heat.degrees
    end)
    image:fill(scale, function(x, y)
      return glow(degrees[floor(y) * width + floor(x)])
    end)
    local is_awake = wakefulness()
    image:fill(scale, function(x, y)
      local on_frame = min(x % cell, y % cell) * scale < 1
      local light = is_awake(floor(y / cell) * plate.columns + floor(x / cell)) and 0.012 or 0
      light = on_frame and light * 6 or light
      return light * 0.2, light, light * 1.3
    end)
  end

  local function describe()
    local is_awake, awake, sum = wakefulness(), 0, 0
    for index = 0, cells - 1 do
      awake = awake + (is_awake(index) and 1 or 0)
    end
    points:each(function(_, heat)
      sum = sum + heat.degrees
    end)
    local text = "%d of %d cells awake, mean temperature %.2f"
    return text:format(awake, cells, sum / max(points:count(), 1))
  end

  local zoom = PICTURE_WIDTH / width
  return { width = width, height = plate.height, zoom = zoom, paint = paint, describe = describe }
end

return picture
