-- What the colony looks like: blue ants and scent on the way out, amber on the way home.

local terrain = require("terrain")

local floor, max, min, sqrt = math.floor, math.max, math.min, math.sqrt
local WIDTH, HEIGHT, NEST = terrain.WIDTH, terrain.HEIGHT, terrain.NEST

local picture = {}

--- Interpolates between the centres of the tiles. `stride` is the number of values for each.
local function sample(values, stride, x, y)
  x, y = min(max(x - 0.5, 0), WIDTH - 1.001), min(max(y - 0.5, 0), HEIGHT - 1.001)
  local east, south, at = x % 1, y % 1, (floor(y) * WIDTH + floor(x)) * stride
  local below = at + WIDTH * stride
  local upper = values[at] * (1 - east) + values[at + stride] * east
  local lower = values[below] * (1 - east) + values[below + stride] * east
  return upper * (1 - south) + lower * south
end

local function paint_rock(image, scale)
  image:fill(scale, function(x, y)
    local depth = -terrain.clearance(x, y)
    local slope = -terrain.clearance(x + 1, y + 1) - depth
    local cover = min(max(depth * scale + 0.5, 0), 1)
    local light = cover * (0.022 + (0.03 + 0.026 * slope) / (1 + depth * depth * 0.12))
    return 0.002 + light * 0.8, 0.003 + light * 0.9, 0.006 + light * 1.25
  end)
end

--- A trail is thousands of times stronger at its start than at its end.
local function glow(strength)
  return 0.55 * strength ^ 0.42
end

local function paint_scent(image, scale, scent, exposure)
  local to_home = scent + 1
  image:fill(scale, function(x, y)
    local amber = glow(sample(scent, 2, x, y) * exposure)
    local blue = glow(sample(to_home, 2, x, y) * exposure)
    return amber + blue * 0.03, amber * 0.33 + blue * 0.16, amber * 0.03 + blue * 0.45
  end)
end

local function paint_food(image, scale, crumbs)
  image:fill(scale, function(x, y)
    local green = min(sample(crumbs, 1, x, y) / 100, 1)
    local from_nest = sqrt((x - NEST.x) * (x - NEST.x) + (y - NEST.y) * (y - NEST.y))
    local rim = max(1 - math.abs(from_nest - NEST.radius) * scale / 1.5, 0)
    return green * 0.15 + rim, green * 1.3 + rim, green * 0.12 + rim
  end)
end

---@param world weft.World
---@param T ants.Types
---@return examples.Scene
function picture.scene(world, T)
  local colony = world:query({ T.Position, T.Ant })

  local function paint(image, scale)
    local per_ant = 1 / max(colony:count(), 1000)
    paint_rock(image, scale)
    paint_scent(image, scale, world:pointer(T.Scent), 500 * per_ant)
    paint_food(image, scale, (world:pointer(T.Food)))
    local spark = 6000 * per_ant * scale * scale
    colony:each(function(position, ant)
      local amber, blue = spark * ant.laden, spark * 0.7 * (1 - ant.laden)
      local x, y = position.x * scale, position.y * scale
      image:add(x, y, amber + blue * 0.02, amber * 0.36 + blue * 0.2, amber * 0.03 + blue * 0.55)
    end)
  end

  local function describe()
    return ("%d ants delivered %d food"):format(colony:count(), world:read(T.Store).delivered)
  end

  return { width = WIDTH, height = HEIGHT, zoom = 2, paint = paint, describe = describe }
end

return picture
