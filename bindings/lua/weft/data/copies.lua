-- Values that outlast their rows: the element that `pop` takes out, and an event with strings or
-- lists that a reader gives.

local classes = require("weft.data.classes")
local source = require("weft.source")

local copies = {}

local function new_metatable(shape)
  local metatable = {
    __index = function(copy, key)
      return (classes.member(shape, copy, key))
    end,
    __tostring = function()
      return shape.label
    end,
  }
  classes.extend(metatable, shape)
  return metatable
end

local function same(value)
  return value
end

-- Without a loop, so that the JIT need not make a copy that is only read.
local function struct_copier(shape)
  local copiers, items = {}, {}
  for index, field in ipairs(shape.fields) do
    copiers[index] = copies.copier(field.shape)
    local value = ('row["%s"]'):format(field.name)
    value = copiers[index] == same and value or ("copiers[%d](%s)"):format(index, value)
    items[index] = ('["%s"] = %s'):format(field.name, value)
  end
  local values = { copiers = copiers, setmetatable = setmetatable }
  values.metatable = shape.class and new_metatable(shape) or false
  local copy = "{" .. table.concat(items, ",") .. "}"
  copy = shape.class and "(setmetatable(" .. copy .. ", metatable))" or copy
  return source.run("copy", values, "return function(row) return " .. copy .. " end")
end
jit.off(struct_copier)

local function list_copier(shape)
  local copy_element = copies.copier(shape.element)
  return function(list)
    local copy = {}
    for index = 1, #list do
      copy[index] = copy_element(list[index - 1])
    end
    return copy
  end
end

--- The function that gives Lua tables in place of a row or a view, with lists from 1. A struct
--- keeps its methods.
---@param shape weft.Shape
---@return fun(value: any): any
function copies.copier(shape)
  local derived = shape.derived
  derived.copier = derived.copier
    or shape.is_text and tostring
    or shape.fields and struct_copier(shape)
    or shape.element and list_copier(shape)
    or same
  return derived.copier
end

return copies
