-- A value as a flat list of its numbers, texts and enums, and the way back from one of those.

local errors = require("weft.errors")
local ffi = require("ffi")
local json = require("weft.inspector.json")

local fields = {}

-- What is shown of one value, of one text, and of one Lua table.
local MOST_FIELDS, MOST_BYTES, MOST_ENTRIES = 256, 4096, 16

local function is_leaf(shape)
  return shape.is_text or not (shape.fields or shape.element)
end

-- Shapes store a weft_ref as a double, so only the core's layouts tell the two apart.
local function type_of(shape, declared)
  return shape.is_text and "string" or declared.type
end

local function step_into(shape, declared, key)
  if shape.kind == "struct" then
    local field = shape.by_name[key]
    return field and field.shape, field and declared.fields[field.index]
  end
  return shape.element, shape.kind == "list" and declared.element or declared
end

local function add_leaf(list, shape, declared, value, path)
  local kind = type_of(shape, declared)
  local leaf = { path = { unpack(path) }, type = kind, names = shape.names }
  if kind == "string" then
    value = tostring(value)
    leaf.inexact = (#value > MOST_BYTES or errors.as_utf8(value) ~= value) or nil
    if #value > MOST_BYTES then
      value = value:sub(1, MOST_BYTES):gsub("[\194-\244][\128-\191]*$", "") .. "…"
    end
  end
  leaf.value = json.value(value, kind == "float")
  list[#list + 1] = leaf
end

local function flatten(list, shape, declared, value, path)
  if is_leaf(shape) then
    return add_leaf(list, shape, declared, value, path)
  end
  local count, depth = shape.fields and #shape.fields or #value, #path + 1
  if shape.kind == "list" then
    list[#list + 1] = { path = { unpack(path) }, type = "length", value = count }
  end
  for index = 1, count do
    if #list >= MOST_FIELDS then
      list[#list + 1] = list[#list].type ~= "more"
          and { path = { unpack(path, 1, depth - 1) }, type = "more" }
        or nil
      break
    end
    path[depth] = shape.fields and shape.fields[index].name or index - 1
    local inner, inner_declared = step_into(shape, declared, path[depth])
    flatten(list, inner, inner_declared, value[path[depth]], path)
  end
  path[depth] = nil
end

local function root_of(info)
  local declared = info.handle.fields
  return info.layout.bare and declared[1] or { fields = declared }
end

--- Returns a function that lists a value of a type, each leaf as `{ path, type, value }`.
---@param info weft.TypeInfo
---@return fun(value: any): table[]
function fields.lister(info)
  local declared = root_of(info)
  return function(value)
    local list = {}
    flatten(list, info.shape, declared, value, {})
    return list
  end
end

--- A Lua value as a line of text. It calls none of the value's metamethods.
---@param value any
---@param depth? integer
---@return string
function fields.describe(value, depth)
  if type(value) == "string" then
    return errors.show(value)
  elseif type(value) == "number" or type(value) == "boolean" then
    return tostring(value)
  elseif type(value) ~= "table" or depth == 2 then
    return "<" .. type(value) .. ">"
  end
  local items = {}
  for key, item in next, value do
    if #items == MOST_ENTRIES then
      items[#items + 1] = "…"
      break
    end
    local name = type(key) == "string" and key or "[" .. fields.describe(key, 2) .. "]"
    items[#items + 1] = name .. " = " .. fields.describe(item, (depth or 0) + 1)
  end
  return errors.as_utf8("{ " .. table.concat(items, ", ") .. " }")
end

local SPECIAL = { nan = 0 / 0, inf = math.huge, ["-inf"] = -math.huge }

-- Lua code may wrap a number into an integer field. From a person, that is a slip.
local function to_integer(shape, value)
  local stored = ffi.new(shape.ctype .. "[1]")
  local text = type(value) == "number" and ("%.17g"):format(value) or value
  local sign, digits = text:match("^(%-?)(%d+)$")
  local whole = ffi.new("uint64_t")
  for digit in (digits or ""):gmatch(".") do
    whole = whole * 10 + tonumber(digit)
  end
  stored[0] = sign == "-" and -whole or whole
  if tostring(stored[0]):match("^%-?%d+") ~= text then
    errors.fail("%s is of type %s, which cannot hold %s", shape.label, shape.ctype, text)
  end
  return stored[0]
end

-- What is not recognised here goes on as it is, for the engine to refuse.
local function to_stored(world, shape, kind, value)
  if kind == "weft_ref" and type(value) == "number" and value ~= 0 then
    world:components(value) -- raises unless it is alive
  elseif kind == "float" or kind == "double" then
    return SPECIAL[value] or value
  elseif shape.wrap and (type(value) == "number" or tostring(value):find("^%-?%d+$")) then
    return to_integer(shape, value)
  end
  return value
end

--- Checks that a path leads to a leaf of a value, and returns what to store there.
---@param world table
---@param info weft.TypeInfo
---@param root any the present value
---@param path any
---@param value any
---@return any
function fields.check(world, info, root, path, value)
  if type(path) ~= "table" or value == nil then
    errors.fail("an edit needs a path, which is a list, and a value")
  end
  local shape, declared = info.shape, root_of(info)
  for _, key in ipairs(path) do
    local is_index = type(key) == "number" and shape.element and key % 1 == 0
    local label = shape.label
    if is_leaf(shape) or not (shape.fields or (is_index and key >= 0 and key < #root)) then
      errors.fail("%s has no element %s", label, errors.show(key))
    end
    shape, declared = step_into(shape, declared, key)
    root = (shape or errors.fail("%s has no field %s", label, errors.show(key))) and root[key]
  end
  if not is_leaf(shape) then
    errors.fail("%s has several values; the path must lead to one", shape.label)
  end
  return to_stored(world, shape, type_of(shape, declared), value)
end

--- Stores a value at the end of a path.
---@param root any a view, or with `is_plain` a table whose lists count from 1
---@param path (string|integer)[]
---@param value any
---@param is_plain? boolean
function fields.store(root, path, value, is_plain)
  for index, key in ipairs(path) do
    key = is_plain and type(key) == "number" and key + 1 or key
    if index == #path then
      root[key] = value
    else
      root = root[key]
    end
  end
end

jit.off(true, true)

return fields
