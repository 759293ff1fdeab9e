-- The methods and operators that world:methods gives to rows.
--
-- An FFI type's metatable is fixed for good. So it only leads to the realm's present table, which a
-- reload can replace and of which each worker has a copy.

local errors = require("weft.errors")

local rawequal, type = rawequal, type

local classes = {}

--- The table of a struct's methods, or nil.
---@param shape weft.Shape
---@return table?
local function class_of(shape)
  local realm = shape.class and shape.root.home.realm
  return realm and realm.methods[shape.class] or nil
end
classes.of = class_of

--- What a row gives for a key that is none of its fields, or nil. The table may be written as a
--- class or as a metatable.
---@param shape weft.Shape
---@param row any
---@param key any
---@return any
function classes.member(shape, row, key)
  local class = class_of(shape)
  local value = class and class[key]
  if class and type(value) == "nil" then
    local index = class.__index
    if type(index) == "function" then
      return (index(row, key))
    end
    return index and index[key]
  end
  return value
end

--- Offers the class an assignment to a key that is no field.
---@param shape weft.Shape
---@return boolean is_taken
function classes.assign(shape, row, key, value)
  local class = class_of(shape)
  local assign = class and class.__newindex
  if type(assign) ~= "function" then
    return false
  end
  assign(row, key, value)
  return true
end

local function is_object(value)
  return type(value) == "cdata" or type(value) == "table"
end

local function are_one_row(first, second)
  return rawequal(first, second)
    or errors.ask(first, "#shape") ~= nil
      and errors.ask(second, "#shape") ~= nil
      and first["#address"] == second["#address"]
end

local OPERATORS =
  { "__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__concat", "__len", "__lt" }

--- Makes a metatable use the operators of a class, and otherwise those that it has now.
---@param metatable table
---@param shape_of fun(first: any, second: any): weft.Shape? of the operand that has this metatable
function classes.add_operators(metatable, shape_of)
  local function finder(name, otherwise)
    return function(first, second)
      local shape = shape_of(first, second)
      local class = shape and class_of(shape)
      return class and class[name]
        or otherwise
        or errors.fail(
          "this row or view of %s has no %s; world:methods can give it one",
          shape and shape.label or "a buffer",
          name
        )
    end
  end
  for _, name in ipairs(OPERATORS) do
    local find = finder(name, metatable[name])
    metatable[name] = function(first, second)
      return (find(first, second)(first, second))
    end
  end
  local find_call, find_text = finder("__call"), finder("__tostring", metatable.__tostring)
  function metatable.__call(row, ...)
    return find_call(row)(row, ...)
  end
  function metatable.__tostring(row)
    return (find_text(row)(row))
  end
  -- As in Lua, `<` can stand in for `<=`.
  local find_at_most = finder("__le", function(first, second)
    return not metatable.__lt(second, first)
  end)
  function metatable.__le(first, second)
    return (find_at_most(first, second)(first, second))
  end
  -- The FFI asks for any other value, but a class expects no `row == nil`.
  local equal = metatable.__eq or are_one_row
  local find_equal = finder("__eq", equal)
  function metatable.__eq(first, second)
    local are_objects = is_object(first) and is_object(second)
    return ((are_objects and find_equal(first, second) or equal)(first, second))
  end
end

--- The same for a metatable that serves one shape, if that has a class.
---@param metatable table
---@param shape weft.Shape
function classes.extend(metatable, shape)
  if shape.class then
    classes.add_operators(metatable, function()
      return shape
    end)
  end
end

return classes
