-- The core's layouts, as trees that Lua can walk.
--
-- The FFI never frees a C type, so a VM keeps one shape per name and layout for good, and all that
-- is derived from a shape is kept with it.

local C = require("weft.core")
local ffi = require("ffi")
local integers = require("weft.data.integers")

---@class weft.Field
---@field name string
---@field index integer from 1
---@field offset integer
---@field shape weft.Shape

---@class weft.Shape
---@field kind "scalar"|"array"|"struct"
---@field label string such as "Transform.position"
---@field root { name: string, kind: string } the declaration that it is part of
---@field size integer
---@field signature string equal for shapes that can be copied into each other
---@field derived table<string, any>
---@field ctype string of a scalar
---@field pointer ffi.ctype* to a scalar
---@field accepts? "number"|"boolean" the Lua type of a scalar
---@field wrap? fun(number: number): any of an integer; see data/integers.lua
---@field is_text? boolean of an array of char
---@field element weft.Shape of an array
---@field length integer of an array
---@field alignment integer of a struct
---@field fields weft.Field[] of a struct; none if it is opaque
---@field by_name table<string, weft.Field>

local shapes = {}

local SCALARS = {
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
  [C.WEFT_REF] = "double",
}

---@return weft.Shape
local function new(kind, label, root, size, signature)
  local shape = { kind = kind, label = label, root = root, size = size, signature = signature }
  shape.derived = {}
  return shape
end

---@param ctype string
---@param label string
---@param root { name: string, kind: string }
---@return weft.Shape
function shapes.scalar(ctype, label, root)
  local shape = new("scalar", label, root, ffi.sizeof(ctype), ctype)
  shape.ctype, shape.pointer = ctype, ffi.typeof(ctype .. " *")
  shape.accepts = ctype == "bool" and "boolean" or "number"
  shape.wrap = integers[ctype]
  return shape
end

local of_layout

local function of_field(field, label, root)
  local shape
  if field.scalar == C.WEFT_STRUCT then
    shape = of_layout(field.nested, label, root)
  else
    shape = shapes.scalar(SCALARS[field.scalar], label, root)
  end
  for rank = field.rank - 1, 0, -1 do
    local element, length = shape, field.dimensions[rank]
    shape = new("array", label, root, element.size * length, element.signature .. "*" .. length)
    shape.element, shape.length, shape.is_text = element, length, element.ctype == "char"
  end
  return shape
end

local function signature_of(layout)
  return ("%s/%d/%d"):format(tostring(layout.signature), layout.size, layout.alignment)
end

function of_layout(layout, label, root)
  if layout.bare then
    return of_field(layout.fields[0], label, root)
  end
  local shape = new("struct", label, root, layout.size, signature_of(layout))
  shape.alignment, shape.fields, shape.by_name = layout.alignment, {}, {}
  for index = 0, layout.field_count - 1 do
    local from = layout.fields[index]
    local field = { name = ffi.string(from.name), index = index + 1, offset = from.offset }
    field.shape = of_field(from, label .. "." .. field.name, root)
    shape.fields[index + 1], shape.by_name[field.name] = field, field
  end
  return shape
end

local known = {}

---@param layout any a weft_layout pointer
---@param name string
---@param kind string
---@return weft.Shape
function shapes.of(layout, name, kind)
  local key = ("%s %s %s %s"):format(kind, signature_of(layout), layout.bare, name)
  known[key] = known[key] or of_layout(layout, name, { name = name, kind = kind })
  return known[key]
end

jit.off(true, true)

return shapes
