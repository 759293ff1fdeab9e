-- The FFI types of rows.
--
-- `const` on a pointer is shallow, so a read-only row has a twin type in which every scalar is
-- const. Scalars are plain members. Arrays and nested structs are hidden behind metamethods, which
-- check indices and take tables, and cost nothing once compiled.

local errors = require("weft.errors")
local ffi = require("ffi")
local show = require("weft.data.show")
local store = require("weft.data.store")

local cast, type = ffi.cast, type
local BYTES = ffi.typeof("uint8_t *")

local rows = {}

local typeof_calls = 0

--- ffi.typeof with `$` parameters. busted replaces ffi.typeof with a function that remembers its
--- answer to each text, whatever the parameters, so no two texts are alike.
---@param text string
---@return any
function rows.typeof(text, ...)
  typeof_calls = typeof_calls + 1
  return (ffi.typeof(("%s /* %d */"):format(text, typeof_calls), ...))
end

--- The slow path of an index: it returns a 64-bit integer as a number, and raises for the rest.
---@param label string
---@param index any
---@param length integer
---@return integer
function rows.index(label, index, length)
  local number = type(index) ~= "string" and tonumber(index)
  if not number then
    local mend = type(index) == "string" and ("; index it first, as in [i].%s"):format(index) or ""
    errors.fail("%s is an array, but is indexed with %s%s", label, errors.show(index), mend)
  elseif not (number >= 0 and number < length) then
    local text = "index %s is out of bounds: %s has %d elements, numbered from 0"
    errors.fail(text, number, label, length)
  end
  return number --[[@as integer]]
end

---@param shape weft.Shape
function rows.refuse_write(shape)
  errors.fail("%s", errors.read_only(shape.root))
end

--- The text of a char array, which ends at a NUL or at the array's end.
---@param shape weft.Shape
---@param address any
---@return string
function rows.text(shape, address)
  if shape.kind == "array" and shape.element.ctype == "char" then
    return ffi.string(address, shape.length):match("^%Z*")
  end
  return shape.label
end

local function struct_type(shape, writable, checked)
  local members, parameters, hidden = {}, {}, {}
  for index, field in ipairs(shape.fields) do
    hidden[field.name] = field.shape.kind ~= "scalar" and "#" .. field.name .. "#" or nil
    members[index] = "$ $;"
    parameters[2 * index - 1] = rows.type(field.shape, writable, checked)
    parameters[2 * index] = hidden[field.name] or field.name
  end
  if #members == 0 then
    members[1] = ("uint8_t $[$] __attribute__((aligned(%d)));"):format(shape.alignment)
    parameters = { "#bytes", shape.size }
  end
  local text = "struct {" .. table.concat(members) .. "}"
  return ffi.metatype(rows.typeof(text, unpack(parameters)), {
    __index = function(row, key)
      local name = hidden[key]
      if name then
        return row[name]
      elseif key == "#shape" then
        return shape
      elseif key == "#address" then
        return (cast(BYTES, row))
      elseif key == "#writable" then
        return writable
      end
      store.unknown_field(shape, key)
    end,
    __newindex = function(row, key, value)
      local field = shape.by_name[key] or store.unknown_field(shape, key)
      if not writable then
        rows.refuse_write(shape)
      end
      store.write(field.shape, cast(BYTES, row) + field.offset, value)
    end,
    __tostring = function(row)
      return (show(shape, row))
    end,
  })
end

local function array_type(shape, writable, checked)
  local element, length = shape.element, shape.length
  local accepts = element.accepts
  local element_type = rows.type(element, writable, checked)
  return ffi.metatype(rows.typeof("struct { $ $[$]; }", element_type, "#items", length), {
    __index = function(array, index)
      if type(index) ~= "number" or (checked and not (index >= 0 and index < length)) then
        if index == "#shape" then
          return shape
        elseif index == "#address" then
          return (cast(BYTES, array))
        end
        index = rows.index(shape.label, index, length)
      end
      return array["#items"][index]
    end,
    __newindex = function(array, index, value)
      if type(index) ~= "number" or (checked and not (index >= 0 and index < length)) then
        index = rows.index(shape.label, index, length)
      end
      if not writable then
        rows.refuse_write(shape)
      elseif type(value) == accepts then
        array["#items"][index] = value
      else
        store.write(element, cast(BYTES, array["#items"] + index), value)
      end
    end,
    __len = function()
      return length
    end,
    __tostring = function(array)
      return rows.text(shape, cast(BYTES, array))
    end,
  })
end

--- Makes something once for each shape and flavour.
---@generic T
---@param name string
---@param make fun(shape: weft.Shape, writable: boolean, checked: boolean): T
---@return fun(shape: weft.Shape, writable: boolean, checked: boolean): T
function rows.derive(name, make)
  return function(shape, writable, checked)
    local key = name .. (writable and "+w" or "") .. (checked and "+c" or "")
    shape.derived[key] = shape.derived[key] or make(shape, writable, checked)
    return shape.derived[key]
  end
end

rows.type = rows.derive("row", function(shape, writable, checked)
  if shape.kind == "scalar" then
    return ffi.typeof((writable and "" or "const ") .. shape.ctype)
  end
  local ctype = (shape.kind == "struct" and struct_type or array_type)(shape, writable, checked)
  assert(ffi.sizeof(ctype) == shape.size, "the FFI lays a struct out unlike the core")
  return ctype
end)

rows.pointer = rows.derive("pointer", function(shape, writable, checked)
  return rows.typeof("$ *", rows.type(shape, writable, checked))
end)

local MOST_KEPT = 4096
local INTEGER = ffi.typeof("intptr_t")

--- Makes a function from an address to a typed pointer or, with `as_row`, to the row there.
--- Such a value is allocated when it outlives a trace, so the function keeps those that it made:
--- the addresses of one tick are mostly those of the last.
---@param pointer ffi.ctype*
---@param as_row? boolean
---@return fun(address: any): any
function rows.keeper(pointer, as_row)
  local kept, misses = {}, 0
  return function(address)
    local key = tonumber(cast(INTEGER, address)) --[[@as number]]
    local value = kept[key]
    if not value then
      value = cast(pointer, address)
      value, misses = as_row and value[0] or value, misses + 1
      if misses <= MOST_KEPT then
        kept[key] = value
      elseif misses > 64 * MOST_KEPT then
        kept, misses = {}, 0
      end
    end
    return value
  end
end

return rows
