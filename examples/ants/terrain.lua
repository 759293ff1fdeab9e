-- The map: a cave with boulders, and the nest. One tile is one world unit.

local abs, max, min, sin, sqrt = math.abs, math.max, math.min, math.sin, math.sqrt

local WIDTH, HEIGHT = 512, 288
-- Wider than an ant's reach, so that no body has to test for the edge of the map.
local WALL = 8

local terrain = { WIDTH = WIDTH, HEIGHT = HEIGHT, CELL = 16 }

---@alias ants.Disc { x: number, y: number, radius: number }

---@type ants.Disc
terrain.NEST = { x = 256, y = 144, radius = 12 }

---@type ants.Disc[]
local BOULDERS = {
  { x = 170, y = 96, radius = 20 },
  { x = 168, y = 208, radius = 17 },
  { x = 268, y = 62, radius = 17 },
  { x = 352, y = 112, radius = 19 },
  { x = 318, y = 204, radius = 16 },
  { x = 410, y = 188, radius = 13 },
  { x = 112, y = 156, radius = 14 },
  { x = 232, y = 244, radius = 11 },
}

--- About how far a point is from the nearest rock; negative inside it.
---@param x number
---@param y number
---@return number
function terrain.clearance(x, y)
  local bumps = sin(x * 0.083 + 2 * sin(y * 0.061)) + sin(y * 0.107 + 2 * sin(x * 0.047))
  local corner_x = max(abs(x - WIDTH / 2) - WIDTH / 2 + 50, 0)
  local corner_y = max(abs(y - HEIGHT / 2) - HEIGHT / 2 + 50, 0)
  local nearest = 50 - WALL - sqrt(corner_x * corner_x + corner_y * corner_y)
  for _, boulder in ipairs(BOULDERS) do
    local dx, dy = x - boulder.x, y - boulder.y
    nearest = min(nearest, sqrt(dx * dx + dy * dy) - boulder.radius + 4)
  end
  return nearest - 1.8 * (bumps + 2)
end

---@param ground ffi.cdata*
function terrain.carve(ground)
  for y = 0, HEIGHT - 1 do
    for x = 0, WIDTH - 1 do
      ground[y * WIDTH + x] = terrain.clearance(x + 0.5, y + 0.5) > 0 and 1 or 0
    end
  end
end

return terrain
