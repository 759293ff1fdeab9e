-- Rows and views as Lua sees them: their fields and items, and whole values that go into them.

local fields = require("weft.compiler.data.fields")
local numbers = require("weft.compiler.ir.numbers")
local places = require("weft.compiler.data.places")
local tables = require("weft.compiler.front.tables")
local values = require("weft.compiler.front.values")

local NIL = values.NIL

local structs = {}

local function part_of(t, object, key)
  local shape = object.shape
  if object.kind == "view" then
    return places.item(t, object, t:number(key))
  elseif shape.kind == "array" then
    return places.array_item(t, object, t:number(key))
  elseif key.kind ~= "string" then
    t:decline("it indexes %s with %s; name the field", shape.label, values.describe(key))
  end
  local field = shape.by_name[key.text]
  if not field then
    t:decline('%s has no field "%s"', shape.label, key.text)
  end
  return places.part(object, field.shape, field.offset)
end

--- What Lua gets for a place: the value of a scalar, or else the row.
---@param t weft.compiler.Trace
---@param place weft.compiler.Place
---@return weft.compiler.Value
function structs.value(t, place)
  local ir, kind, above = t.ir, place.shape.kind, place.source.above
  if above then
    local addresses = places.load(t, place)
    return values.merge(
      ir,
      ir:add("igt", addresses, ir:bits(0)),
      places.at(ir, above, addresses),
      NIL
    )
  end
  return (kind == "struct" or kind == "array") and place or fields.read(t, place)
end

---@param t weft.compiler.Trace
---@param object weft.compiler.Value a row or a view
---@param key weft.compiler.Value
---@return weft.compiler.Value
function structs.get(t, object, key)
  return structs.value(t, part_of(t, object, key))
end

local MOST_SCALARS = 64

local function parts_of(shape)
  local parts = shape.fields or {}
  for index = 1, shape.kind == "array" and math.min(shape.length, MOST_SCALARS + 1) or 0 do
    parts[index] =
      { name = index, shape = shape.element, offset = (index - 1) * shape.element.size }
  end
  return parts
end

local function check_keys(t, shape, value)
  if tables.handler(t, value, "__index").kind == "function" then
    t:decline("it fills %s from a table whose __index is a function; name the fields", shape.label)
  end
  local keys = tables.keys(t, value, MOST_SCALARS) or { true }
  for _, key in ipairs(keys) do
    local is_item = shape.kind == "array" and type(key) == "number" and key % 1 == 0
    if not (is_item and key >= 1 and key <= shape.length or (shape.by_name or {})[key]) then
      t:decline("it fills %s from a table with the key %s", shape.label, tostring(key))
    end
  end
end

local function has_fields_of(value, shape)
  local names = value.kind == "row" and shape.fields and value.shape.by_name
  for _, field in ipairs(names and shape.fields or {}) do
    names = names and names[field.name] and names
  end
  return names and true or false
end

--- One scalar of a whole value.
---@class weft.compiler.Piece
---@field shape weft.Shape
---@field offset integer
---@field value weft.compiler.Value

---@class weft.compiler.Pieces
---@field [integer] weft.compiler.Piece
---@field has_inner_rows? boolean some come from a row inside a table

--- Lists the scalars that a field table or a row gives to a shape.
---@param t weft.compiler.Trace
---@param shape weft.Shape
---@param value weft.compiler.Value
---@param offset? integer
---@param list? weft.compiler.Pieces
---@return weft.compiler.Pieces
function structs.pieces(t, shape, value, offset, list)
  list, offset = list or {}, offset or 0
  local is_row = value.kind == "row" and value.shape.signature == shape.signature
  if #list == MOST_SCALARS then
    t:decline(
      "it copies over %d fields of %s at once; copy only those that it needs",
      #list,
      shape.root.name
    )
  elseif shape.kind ~= "struct" and shape.kind ~= "array" then
    list[#list + 1] = { shape = shape, offset = offset, value = value }
    return list
  elseif shape.has_hooks or (shape.has_partial and not tables.is_table(value)) then
    t:decline("it copies %s, which has more than its fields; assign those", shape.label)
  elseif tables.is_table(value) then
    check_keys(t, shape, value)
  elseif is_row and shape.is_partial then
    t:decline("it copies all of %s, of which C declared only a part; copy its fields", shape.label)
  elseif not (is_row or has_fields_of(value, shape)) or (shape.fields and not shape.fields[1]) then
    t:decline(
      "%s",
      value.reason
        or ("it fills %s from %s; use a plain table of its fields"):format(
          shape.label,
          values.describe(value)
        )
    )
  end
  local own_parts = is_row and parts_of(value.shape)
  for index, part in ipairs(parts_of(shape)) do
    local item
    if own_parts then
      item = structs.value(t, places.part(value --[[@as any]], own_parts[index].shape, part.offset))
    elseif shape.kind == "array" then
      item = tables.field(t, value, part.name)
    else
      item = t:index(value, values.literal(t.ir, part.name))
    end
    list.has_inner_rows = list.has_inner_rows or (item.kind == "row" and not own_parts)
    if item ~= NIL then
      structs.pieces(t, part.shape, item, offset + part.offset, list)
    end
  end
  return list
end

local function assign(t, value, place)
  if place.shape.kind ~= "struct" and place.shape.kind ~= "array" then
    fields.write(t, place, value)
  elseif value.kind == "union" then
    t:each(value, assign, place)
  elseif not (place.source.is_writable or place.source.is_carried) then
    t:fault()
  elseif place.source.is_raw then
    t:decline("it assigns a whole %s through a raw pointer; assign its fields", place.shape.label)
  else
    local pieces = structs.pieces(t, place.shape, value)
    -- Lua would copy those one by one, and a later one may be what an earlier has overwritten.
    if pieces.has_inner_rows then
      t:decline("it fills %s from rows inside a table; assign each by itself", place.shape.label)
    end
    for _, piece in ipairs(pieces) do
      fields.write(t, places.part(place, piece.shape, piece.offset), structs.checked(t, piece))
    end
  end
end

--- The value of a piece. Unlike an assignment, a field table may leave a field out with nil.
---@param t weft.compiler.Trace
---@param piece weft.compiler.Piece
---@return weft.compiler.Value
function structs.checked(t, piece)
  for _, item in ipairs(values.alternatives(t.ir, piece.value)) do
    if item.value == NIL then
      t:decline("it gives %s only sometimes; give it a value in every case", piece.shape.label)
    end
  end
  return piece.value
end

---@param t weft.compiler.Trace
---@param object weft.compiler.Value a row or a view
---@param key weft.compiler.Value
---@param value weft.compiler.Value
function structs.set(t, object, key, value)
  assign(t, value, part_of(t, object, key))
end

---@param t weft.compiler.Trace
---@param object weft.compiler.Value a row or a view
---@return weft.compiler.Node
function structs.length(t, object)
  if object.kind == "view" and not (object.is_raw or object.above) then
    return numbers.from_word(t.ir, object.length)
  elseif object.kind == "row" and object.shape.kind == "array" then
    return t.ir:constant(object.shape.length)
  end
  return t:decline("it takes the length of %s, which has none", object.shape.label)
end

jit.off(true, true)

return structs
