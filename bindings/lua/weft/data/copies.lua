-- Values that outlast their rows: the element that `pop` takes out, and an event with strings or
-- lists that a reader gives.

local classes = require("weft.data.classes")

local copies = {}

local function metatable_of(shape)
  local metatable = shape.derived.copy
  if not metatable then
    metatable = {
      __index = function(copy, key)
        return (classes.member(shape, copy, key))
      end,
      __tostring = function()
        return shape.label
      end,
    }
    classes.extend(metatable, shape)
    shape.derived.copy = metatable
  end
  return metatable
end

--- Lua tables in place of a row or a view, with lists from 1. A struct keeps its methods.
---@param shape weft.Shape
---@param value any
---@return any
function copies.of(shape, value)
  if shape.is_text then
    return (tostring(value))
  elseif not (shape.fields or shape.element) then
    return value
  end
  local copy = {}
  for _, field in ipairs(shape.fields or {}) do
    copy[field.name] = copies.of(field.shape, value[field.name])
  end
  for index = 1, shape.element and #value or 0 do
    copy[index] = copies.of(shape.element, value[index - 1])
  end
  return shape.class and setmetatable(copy, metatable_of(shape)) or copy
end

return copies
