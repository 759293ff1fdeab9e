-- Reads C data as plain Lua values, by the core's layouts. world:copy, weft.diff and `weft dump`
-- all come here, so a new kind of field needs one function in READERS.

local C = require("weft.core")
local ffi = require("ffi")

local cast = ffi.cast
local BYTES = ffi.typeof("const uint8_t *")

local plain = {}

--- How a caller wants its values.
---@class weft.PlainStyle
---@field struct? fun(values: table, names: string[]): any gets each struct, and its fields' order
---@field float? fun(value: number): any gets each value that is stored as a `float`
---@field opaque? fun(bytes: string): any gets each struct that has no fields
---@field is_gone? fun(): boolean whether strings and lists may be freed, and must be skipped

--- By weft_scalar: its name in a field list.
---@type table<integer, string>
plain.NAMES = {
  [C.WEFT_INT8] = "int8_t",
  [C.WEFT_UINT8] = "uint8_t",
  [C.WEFT_INT16] = "int16_t",
  [C.WEFT_UINT16] = "uint16_t",
  [C.WEFT_INT32] = "int32_t",
  [C.WEFT_UINT32] = "uint32_t",
  [C.WEFT_INT64] = "int64_t",
  [C.WEFT_UINT64] = "uint64_t",
  [C.WEFT_FLOAT] = "float",
  [C.WEFT_DOUBLE] = "double",
  [C.WEFT_BOOL] = "bool",
  [C.WEFT_CHAR] = "char",
  [C.WEFT_REF] = "weft_ref",
  [C.WEFT_ENUM] = "enum",
  [C.WEFT_STRING] = "string",
  [C.WEFT_LIST] = "list",
}

--- By weft_scalar. `field` is nil for the side of a difference.
---@type table<integer, fun(address: any, size: integer, style: weft.PlainStyle, field: any): any>
local READERS = {}

for scalar, name in pairs(plain.NAMES) do
  ---@type any
  local pointer = scalar < C.WEFT_STRUCT and ffi.typeof(("const %s *"):format(name))
  READERS[scalar] = function(address)
    return cast(pointer, address)[0]
  end
end

local read_float = READERS[C.WEFT_FLOAT]
READERS[C.WEFT_FLOAT] = function(address, size, style)
  local value = read_float(address, size, style)
  return style.float and style.float(value) or value
end

-- A whole array of them. Only the NULs at its end are left out, so that no byte is lost.
READERS[C.WEFT_CHAR] = function(address, size)
  while size > 0 and address[size - 1] == 0 do
    size = size - 1
  end
  return (ffi.string(address, size))
end

---@param bytes string
---@return string
function plain.hex(bytes)
  return (bytes:gsub(".", function(character)
    return ("%02x"):format(character:byte())
  end))
end

---@type any
local rounded = ffi.new("float[1]")

---@param value number
---@return number
function plain.to_float(value)
  rounded[0] = value
  return rounded[0]
end

--- The shortest text that reads back as the same number; or "nan", "inf" or "-inf".
---@param value number
---@param is_float? boolean it is stored as a `float`
---@return string
---@return boolean is_finite
function plain.digits(value, is_float)
  if value ~= value or math.abs(value) == math.huge then
    return value ~= value and "nan" or value > 0 and "inf" or "-inf", false
  end
  for precision = is_float and 6 or 15, 16 do
    local text = ("%." .. precision .. "g"):format(value)
    local back = tonumber(text) --[[@as number]]
    if (is_float and plain.to_float(back) or back) == value then
      return text, true
    end
  end
  return ("%.17g"):format(value), true
end

READERS[C.WEFT_STRUCT] = function(address, size, style, field)
  if field then
    return plain.value(field.nested, address, style)
  end
  return plain.hex(ffi.string(address, size))
end

local LIST = ffi.typeof("const weft_list *")

-- A value that C code stored, and that has no name, stays a number.
READERS[C.WEFT_ENUM] = function(address, size, style, field)
  if not field then
    return (ffi.string(address, size))
  end
  local number, names = READERS[C.WEFT_INT32](address, size, style), field.nested
  return number >= 0 and number < names.name_count and ffi.string(names.names[number]) or number
end

-- Nothing is allocated between the last check and the use of the memory.
local function contents_of(address, size, style)
  ---@type any
  local list = cast(LIST, address)
  local items, length = list.items, list.length
  if length == 0 or (style.is_gone and style.is_gone()) then
    return ""
  end
  return (ffi.string(items, length * size))
end

READERS[C.WEFT_STRING] = function(address, size, style, field)
  return field and contents_of(address, 1, style) or ffi.string(address, size)
end

READERS[C.WEFT_LIST] = function(address, _, style, field)
  local list, size = {}, field.nested.size
  local bytes = contents_of(address, size, style)
  for index = 1, #bytes / size do
    list[index] = plain.value(field.nested, cast(BYTES, bytes) + (index - 1) * size, style)
  end
  return list
end

local CHARACTER = ffi.typeof("const char *")

-- The part of a field that its first `depth` indices select, which has `size` bytes.
local function read_part(field, address, size, depth, style)
  if field.rank == 0 and field.scalar == C.WEFT_CHAR then
    return cast(CHARACTER, address)[0]
  elseif depth == field.rank - (field.scalar == C.WEFT_CHAR and 1 or 0) then
    return READERS[field.scalar](address, size, style, field)
  end
  local list, length = {}, field.dimensions[depth]
  for index = 0, length - 1 do
    local step = size / length
    list[index + 1] = read_part(field, address + index * step, step, depth + 1, style)
  end
  return list
end

--- One value of a layout: a field table, or what a lone element type holds.
---@param layout any a weft_layout pointer
---@param address any
---@param style weft.PlainStyle
---@return any
function plain.value(layout, address, style)
  local values, names = {}, {}
  address = cast(BYTES, address)
  if layout.field_count == 0 and style.opaque then
    return style.opaque(ffi.string(address, layout.size))
  end
  for index = 1, layout.field_count do
    local field = layout.fields[index - 1]
    local size = field.count * field.element_size
    names[index] = ffi.string(field.name)
    values[names[index]] = read_part(field, address + field.offset, size, 0, style)
  end
  if layout.bare then
    return values[names[1]]
  end
  return style.struct and style.struct(values, names) or values
end

--- One side of a weft_difference.
---@param scalar integer
---@param address any
---@param size integer
---@return any
function plain.scalar(scalar, address, size)
  return READERS[scalar](cast(BYTES, address), size, {})
end

jit.off(true, true)

return plain
