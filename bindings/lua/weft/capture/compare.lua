-- Compares live values with their shadows. This runs on every tick, and makes no garbage.

local compare = {}

local next, rawequal, rawget, type = next, rawequal, rawget, type
local metatable_of = debug.getmetatable
local string_bytes = require("weft.capture.limits").string_bytes

--- Whether a worker could tell the two apart. Unlike `==` it calls no metamethod, keeps the sign of
--- zero, and takes NaN for unchanged.
---@return boolean
local function same(old, new)
  if rawequal(old, new) then
    return not rawequal(new, 0) or 1 / old == 1 / new
  end
  return type(old) == "number" and type(new) == "number" and old ~= old and new ~= new
end
compare.same = same

--- Whether a value crosses without a node and without a check.
---@return boolean
local function is_simple(value)
  local kind = type(value)
  return kind == "number"
    or kind == "boolean"
    or kind == "nil"
    or (kind == "string" and #value <= string_bytes)
end
compare.is_simple = is_simple

---@param node weft.capture.Node
---@return boolean
local function table_differs(node)
  local shadow, count = node.shadow, 0
  for key, value in next, node.object do
    if not same(shadow[key], value) then
      return true
    end
    count = count + 1
  end
  return count ~= node.count or not rawequal(metatable_of(node.object), node.metatable)
end

---@class weft.capture.Watch
---@field version integer the graph's, when the lists were made
---@field variables weft.capture.Node[]
---@field tables weft.capture.Node[]

--- Lists the watched nodes that differ from their shadows.
---@param watch weft.capture.Watch
---@param changed weft.capture.Node[] overwritten
---@return integer count
function compare.poll(watch, changed)
  local count, variables, tables = 0, watch.variables, watch.tables
  for index = 1, #variables do
    local node = variables[index]
    if not same(node.value, node.read()) then
      count = count + 1
      changed[count] = node
    end
  end
  for index = 1, #tables do
    if table_differs(tables[index]) then
      count = count + 1
      changed[count] = tables[index]
    end
  end
  return count
end

--- Whether a node's change may alter which nodes are reached.
---@param node weft.capture.Node
---@return boolean
function compare.is_structural(node)
  if node.kind ~= "table" then
    local value = node.read()
    return not same(node.value, value) and not (is_simple(node.value) and is_simple(value))
  end
  local object, shadow, count, kept = node.object, node.shadow, 0, 0
  for key, value in next, object do
    local old = shadow[key]
    if not same(old, value) and not (is_simple(key) and is_simple(old) and is_simple(value)) then
      return true
    end
    count, kept = count + 1, type(old) == "nil" and kept or kept + 1
  end
  if kept < node.count then
    for key, old in next, shadow do
      if type(rawget(object, key)) == "nil" and not (is_simple(key) and is_simple(old)) then
        return true
      end
    end
  end
  return not rawequal(metatable_of(object), node.metatable)
end

jit.off(compare.is_structural) -- see init.lua

return compare
