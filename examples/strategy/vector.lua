-- A plain vector class. types.lua gives its methods and operators to rows too.

---@class strategy.Vector
---@field x number
---@field y number
---@operator add(strategy.Vector): strategy.Vector
---@operator sub(strategy.Vector): strategy.Vector
---@operator mul(number): strategy.Vector
local Vector = {}
Vector.__index = Vector

---@param x number
---@param y number
---@return strategy.Vector
function Vector.new(x, y)
  return setmetatable({ x = x, y = y }, Vector)
end

function Vector.__add(a, b)
  return Vector.new(a.x + b.x, a.y + b.y)
end

function Vector.__sub(a, b)
  return Vector.new(a.x - b.x, a.y - b.y)
end

function Vector.__mul(a, factor)
  return Vector.new(a.x * factor, a.y * factor)
end

---@return number
function Vector:length()
  return math.sqrt(self.x * self.x + self.y * self.y)
end

--- This vector, or a shorter one in its direction.
---@param most number
---@return strategy.Vector
function Vector:limited(most)
  local length = self:length()
  return self * (length > most and most / length or 1)
end

---@param other strategy.Vector
function Vector:set(other)
  self.x, self.y = other.x, other.y
end

return Vector
