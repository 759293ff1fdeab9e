-- A picture in linear light. Colours add up, and bright ones fade to white rather than clip.

local ffi = require("ffi")

local exp, floor, sqrt = math.exp, math.floor, math.sqrt

---@class examples.Image
---@field width integer
---@field height integer
---@field private light ffi.cdata* red, green and blue for each pixel, row by row
---@field private bytes ffi.cdata*
local Image = {}
Image.__index = Image

---@param width integer
---@param height integer
---@return examples.Image
function Image.new(width, height)
  local size = width * height * 3
  return setmetatable({
    width = width,
    height = height,
    light = ffi.new("float[?]", size),
    bytes = ffi.new("uint8_t[?]", size),
  }, Image)
end

function Image:clear()
  ffi.fill(self.light, ffi.sizeof(self.light))
end

--- Adds light to the pixel that holds the point. Points outside the picture are left out.
---@param x number
---@param y number
---@param red number
---@param green number
---@param blue number
function Image:add(x, y, red, green, blue)
  if x >= 0 and x < self.width and y >= 0 and y < self.height then
    local light, at = self.light, (floor(y) * self.width + floor(x)) * 3
    light[at] = light[at] + red
    light[at + 1] = light[at + 1] + green
    light[at + 2] = light[at + 2] + blue
  end
end

--- Adds to each pixel the colour that `shade` gives for its centre.
---@param scale number pixels per unit of the coordinates that `shade` takes
---@param shade fun(x: number, y: number): number, number, number
function Image:fill(scale, shade)
  for y = 0.5, self.height do
    for x = 0.5, self.width do
      self:add(x, y, shade(x / scale, y / scale))
    end
  end
end

---@return ffi.cdata* bytes 8-bit red, green and blue, until the next call
function Image:develop()
  local light, bytes = self.light, self.bytes
  for at = 0, self.width * self.height * 3 - 1 do
    bytes[at] = 255.9 * sqrt(1 - exp(-math.max(light[at], 0)))
  end
  return bytes
end

return Image
