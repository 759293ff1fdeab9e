-- The battlefield from above. Each side has its colour, and those who fight are brighter.

local weft = require("weft")

local PICTURE_WIDTH = 1024
local COLOURS = { red = { 1, 0.12, 0.05 }, blue = { 0.08, 0.3, 1 } }
local RADII = { soldier = 0.5, archer = 0.35, tank = 0.75, turret = 0.3, hero = 2.5 }

local picture = {}

local function dot(image, x, y, radius, colour, light)
  for dy = -radius, radius do
    for dx = -radius, radius do
      if dx * dx + dy * dy <= radius * radius + 0.5 or radius < 1 then
        image:add(x + dx, y + dy, colour[1] * light, colour[2] * light, colour[3] * light)
      end
    end
  end
end

---@param world weft.World
---@param T strategy.Types
---@param field strategy.Field
---@return examples.Scene
function picture.scene(world, T, field)
  local function paint(image, scale)
    image:fill(scale, function()
      return 0.004, 0.007, 0.004
    end)
    for _, side in ipairs(T.sides) do
      local terms =
        { weft.Entity, T.Position, T.Unit, weft.optional(weft.Disabled), weft.with(side.Tag) }
      world:query(terms):each(function(entity, position, unit)
        local light = not world:enabled(entity) and 0.06 or unit.state == "fight" and 2 or 0.6
        local x, y, radius = position.x * scale, position.y * scale, RADII[unit.kind] * scale
        dot(image, x, y, radius, COLOURS[side.name], light * math.min(scale * scale, 1))
      end)
    end
  end

  local function describe()
    local parts = {}
    for index, side in ipairs(T.sides) do
      local afield = world:query({ T.Health, side.Tag }):count()
      local waiting = world:query({ T.Health, side.Tag, weft.Disabled }):count()
      local hero = world:lookup(side.name .. " hero") and "alive" or "fallen"
      parts[index] = ("%d %s, %d in the fort, hero %s"):format(afield, side.name, waiting, hero)
    end
    return table.concat(parts, "; ")
  end

  local width, height = field.width, field.height
  local zoom = PICTURE_WIDTH / width
  return { width = width, height = height, zoom = zoom, paint = paint, describe = describe }
end

return picture
