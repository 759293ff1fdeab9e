-- A row or a view as text, so that `print(position)` shows its values.

local MOST_ELEMENTS = 8

local function text_of(shape, value)
  local items = {}
  if shape.kind == "scalar" then
    -- Further digits of a float are noise.
    return shape.ctype == "float" and ("%.7g"):format(value) or tostring(value)
  elseif shape.kind == "enum" or shape.kind == "string" then
    return ("%q"):format(value)
  elseif shape.kind == "struct" then
    for index, field in ipairs(shape.fields) do
      items[index] = field.name .. " = " .. text_of(field.shape, value[field.name])
    end
  elseif shape.is_text then
    return ("%q"):format(tostring(value))
  else
    for index = 1, math.min(#value, MOST_ELEMENTS) do
      items[index] = text_of(shape.element, value[index - 1])
    end
    items[#items + 1] = #value > MOST_ELEMENTS and "..." or nil
  end
  return "{ " .. table.concat(items, ", ") .. " }"
end

--- Never raises: a view that cannot be read now shows only its name.
---@param shape weft.Shape
---@param value any
---@return string
local function show(shape, value)
  local readable, text = pcall(text_of, shape, value)
  return readable and (shape.element or shape.fields[1]) and shape.label .. " " .. text
    or shape.label
end

jit.off(true, true)

return show
