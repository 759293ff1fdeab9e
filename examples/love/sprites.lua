-- The pictures. They are painted at load, so the game needs no image files.

local graphics = love.graphics

local TILE = 48
local INK = { 0.06, 0.05, 0.1 }

---@param color number[]
---@param radius number
local function disc(color, radius)
  graphics.setColor(INK)
  graphics.circle("fill", 0, 0, radius + 1.5)
  graphics.setColor(color)
  graphics.circle("fill", 0, 0, radius)
end

---@param color number[]
---@param radius number
---@param corners integer
---@return function
local function creature(color, radius, corners)
  return function()
    graphics.rotate(-math.pi / 2)
    graphics.setColor(INK)
    graphics.circle("fill", 0, 0, radius + 2, corners)
    graphics.setColor(color)
    graphics.circle("fill", 0, 0, radius, corners)
    graphics.setColor(INK)
    graphics.ellipse("fill", radius * 0.1, -radius * 0.33, radius * 0.24, radius * 0.16)
    graphics.ellipse("fill", radius * 0.1, radius * 0.33, radius * 0.24, radius * 0.16)
  end
end

-- The first three are the breeds, in the order of arena/tuning.lua.
local PAINTERS = {
  { "walker", creature({ 0.36, 0.6, 0.42 }, 8, 24) },
  { "runner", creature({ 0.88, 0.56, 0.27 }, 8, 4) },
  { "brute", creature({ 0.7, 0.35, 0.72 }, 13, 6) },
  { "player", creature({ 1, 1, 1 }, 13, 32) },
  {
    "weapon",
    function()
      disc({ 0.55, 0.8, 1 }, 5)
    end,
  },
  {
    "bullet",
    function()
      graphics.setColor(1, 0.85, 0.3, 0.3)
      graphics.circle("fill", 0, 0, 6)
      graphics.setColor(1, 0.97, 0.7)
      graphics.circle("fill", 0, 0, 3)
    end,
  },
  {
    "gem",
    function()
      graphics.setColor(0.3, 0.9, 1)
      graphics.polygon("fill", 0, -7, 4.5, 0, 0, 7, -4.5, 0)
    end,
  },
  {
    "heart",
    function()
      graphics.setColor(1, 0.3, 0.4)
      graphics.circle("fill", -3.5, -2, 4.2)
      graphics.circle("fill", 3.5, -2, 4.2)
      graphics.polygon("fill", -7.2, 0, 7.2, 0, 0, 8)
    end,
  },
}

---@class Sprites
---@field batch any a SpriteBatch, so that the whole horde is one draw call
---@field by_name table<string, any> each sprite is a Quad: its part of the atlas
---@field names table<any, string> by sprite

local sprites = { BREEDS = { "walker", "runner", "brute" }, CENTRE = TILE / 2 }

--- The sprite of a name, which stays the same one through reloads.
---@param kept Sprites
---@param name string
---@return any
function sprites.find(kept, name)
  if not kept.by_name[name] then
    kept.by_name[name] = graphics.newQuad(0, 0, 0, 0, TILE, TILE)
    kept.names[kept.by_name[name]] = name
  end
  return kept.by_name[name]
end

--- Paints the atlas, and points the sprites that entities already hold at it.
---@param kept Sprites
function sprites.paint(kept)
  local atlas = graphics.newCanvas(TILE * #PAINTERS, TILE, { msaa = 4 })
  graphics.setCanvas(atlas)
  for index, painter in ipairs(PAINTERS) do
    local name, left = painter[1], (index - 1) * TILE
    graphics.origin()
    graphics.translate(left + TILE / 2, TILE / 2)
    painter[2]()
    sprites.find(kept, name):setViewport(left, 0, TILE, TILE, atlas:getDimensions())
  end
  graphics.reset()
  kept.batch = graphics.newSpriteBatch(atlas, 4096, "stream")
end

return sprites
