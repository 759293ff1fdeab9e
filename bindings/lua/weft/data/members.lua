-- `pairs` over a row or a view.

local members = {}

--- The __pairs of a struct: its fields, in the order of their declaration.
---@param shape weft.Shape
---@return function
function members.fields(shape)
  local fields, by_name = shape.fields, shape.by_name
  local function step(row, name)
    local field = fields[name and by_name[name].index + 1 or 1]
    if field then
      return field.name, row[field.name]
    end
  end
  return function(row)
    return step, row, nil
  end
end

local function next_element(array, index)
  index = index + 1
  if index < #array then
    return index, array[index]
  end
end

--- The __pairs and __ipairs of whatever has `#` and is indexed from 0.
function members.elements(array)
  return next_element, array, -1
end

return members
