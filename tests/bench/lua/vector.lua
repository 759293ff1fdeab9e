-- A vector class as games write one: each operator makes a new table.

local Vector = {}
Vector.__index = Vector

local function new(x, y)
  return setmetatable({ x = x, y = y }, Vector)
end

function Vector.__add(a, b)
  return new(a.x + b.x, a.y + b.y)
end

function Vector.__sub(a, b)
  return new(a.x - b.x, a.y - b.y)
end

function Vector.__mul(a, factor)
  return new(a.x * factor, a.y * factor)
end

function Vector:length()
  return math.sqrt(self.x * self.x + self.y * self.y)
end

function Vector:with_length(length)
  return self * (length / (self:length() + 1e-9))
end

return new
