-- The core's layouts, as trees that Lua can walk.
--
-- The FFI never frees a C type, so a VM keeps one shape per name and layout for good, and all that
-- is derived from a shape is kept with it.

local C = require("weft.core")
local ffi = require("ffi")
local homes = require("weft.data.homes")
local integers = require("weft.data.integers")
local plain = require("weft.data.plain")

---@class weft.Field
---@field name string
---@field index integer from 1
---@field offset integer
---@field shape weft.Shape

---@class weft.Shape
---@field kind "scalar"|"enum"|"string"|"array"|"list"|"struct"
---@field label string such as "Transform.position"
---@field root { name: string, kind: string, home: weft.Home } the declaration that it is part of
---@field size integer
---@field signature string equal for shapes that can be copied into each other
---@field derived table<string, any>
---@field ctype string of a scalar
---@field pointer ffi.ctype* to a scalar, or to the int32_t of an enum
---@field accepts? "number"|"boolean" the Lua type of a scalar
---@field wrap? fun(number: number): any of an integer; see data/integers.lua
---@field is_text? boolean of an array of char
---@field element weft.Shape of an array or a list
---@field length integer of an array
---@field alignment integer of a struct
---@field fields weft.Field[] of a struct; none if it is opaque
---@field by_name table<string, weft.Field>
---@field class? string of a struct that has methods: its key in the realm's `methods`
---@field names string[] of an enum; the first has the value 0
---@field numbers table<string, integer> of an enum
---@field has_enum? boolean
---@field type_name string of a struct: the name that it was declared under, or else its label
---@field is_partial? boolean of a struct: C uses the bytes between its fields
---@field has_hooks? boolean of a struct: only C can copy it
---@field has_partial? boolean it is or has such a struct
---@field owns_memory? boolean it is or has a string or a list
---@field field any of one that owns memory: a weft_field, for the core to copy it by
---@field outer? weft.Shape the innermost list that it is in
---@field depth integer how many lists it is in

local shapes = {}

-- The C type of each scalar that is a number or a bool.
local SCALARS = setmetatable({ [C.WEFT_REF] = "double" }, { __index = plain.NAMES })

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

local function of_enum(layout, label, root)
  local names, numbers = {}, {}
  for number = 0, layout.name_count - 1 do
    names[number + 1] = ffi.string(layout.names[number])
    numbers[names[number + 1]] = number
  end
  local shape = new("enum", label, root, layout.size, "{" .. table.concat(names, ",") .. "}")
  shape.names, shape.numbers, shape.has_enum = names, numbers, true
  shape.pointer = ffi.typeof("int32_t *")
  return shape
end

local function of_field(field, label, root, methods)
  local shape
  if field.scalar == C.WEFT_STRUCT then
    shape = of_layout(field.nested, label, root, methods)
  elseif field.scalar == C.WEFT_ENUM then
    shape = of_enum(field.nested, label, root)
  elseif field.scalar == C.WEFT_STRING then
    shape = new("string", label, root, field.element_size, "string")
    shape.owns_memory = true
  elseif field.scalar == C.WEFT_LIST then
    local element = of_layout(field.nested, label, root, methods)
    shape = new("list", label, root, field.element_size, element.signature .. "[]")
    shape.element, shape.owns_memory = element, true
  else
    shape = shapes.scalar(SCALARS[field.scalar], label, root)
  end
  for rank = field.rank - 1, 0, -1 do
    local element, length = shape, field.dimensions[rank]
    shape = new("array", label, root, element.size * length, element.signature .. "*" .. length)
    shape.element, shape.length, shape.is_text = element, length, element.ctype == "char"
    shape.has_enum, shape.owns_memory = element.has_enum, element.owns_memory
    shape.has_partial = element.has_partial
  end
  return shape
end

local function signature_of(layout)
  return ("%s/%d/%d"):format(tostring(layout.signature), layout.size, layout.alignment)
end

local function class_of(layout, methods)
  local name = layout.name ~= nil and ffi.string(layout.name)
  return methods[name] and name or nil
end

function of_layout(layout, label, root, methods)
  if layout.bare then
    return of_field(layout.fields[0], label, root, methods)
  end
  local shape = new("struct", label, root, layout.size, signature_of(layout))
  shape.alignment, shape.fields, shape.by_name = layout.alignment, {}, {}
  shape.class, shape.owns_memory = class_of(layout, methods), layout.owns_memory or nil
  shape.type_name = layout.name ~= nil and ffi.string(layout.name) or label
  shape.has_hooks = layout.hooks ~= nil
  shape.is_partial, shape.has_partial = layout.is_partial, layout.is_partial
  for index = 0, layout.field_count - 1 do
    local from = layout.fields[index]
    local field = { name = ffi.string(from.name), index = index + 1, offset = from.offset }
    field.shape = of_field(from, label .. "." .. field.name, root, methods)
    shape.has_enum = shape.has_enum or field.shape.has_enum
    shape.has_partial = shape.has_partial or field.shape.has_partial
    shape.fields[index + 1], shape.by_name[field.name] = field, field
  end
  return shape
end

-- Which of its structs have methods, and where they are; or "".
local function classes_in(layout, methods)
  local class = class_of(layout, methods)
  local text = class and ("%q"):format(class) or ""
  for index = 0, layout.field_count - 1 do
    local nested = layout.fields[index].nested
    local inner = nested ~= nil and classes_in(nested, methods) or ""
    text = inner == "" and text or ("%s%d(%s)"):format(text, index, inner)
  end
  return text
end

local bind_layout

-- Points what owns memory at the core's layouts, which last only as long as the world.
local function bind(shape, scalar, nested, size, outer)
  shape.outer, shape.depth = outer, outer and outer.depth + 1 or 0
  if shape.owns_memory then
    local field = { scalar = scalar, nested = nested, element_size = size, name = shape.label }
    field.count = shape.size / size
    shape.field = ffi.new("weft_field", field)
  end
  if shape.kind == "array" then
    bind(shape.element, scalar, nested, size, outer)
  elseif shape.kind == "list" then
    bind_layout(shape.element, nested, shape)
  end
  for index, field in ipairs(shape.fields or {}) do
    local from = nested.fields[index - 1]
    bind(field.shape, from.scalar, from.nested, from.element_size, outer)
  end
end

function bind_layout(shape, layout, outer)
  if layout.bare then
    local from = layout.fields[0]
    bind(shape, from.scalar, from.nested, from.element_size, outer)
  else
    bind(shape, C.WEFT_STRUCT, layout, layout.size, outer)
  end
end

local known, NO_METHODS = {}, {}

---@param layout any a weft_layout pointer
---@param name string
---@param kind string
---@param realm? weft.Realm without it there are no methods, and strings can only be packed
---@return weft.Shape
function shapes.of(layout, name, kind, realm)
  local form = layout.hooks ~= nil and "hooks"
    or layout.is_partial and "partial"
    or tostring(layout.bare)
  local key = ("%s %s %s %s"):format(kind, signature_of(layout), form, name)
  local methods = realm and realm.methods or NO_METHODS
  local classes = next(methods) and classes_in(layout, methods) or ""
  local home = realm and (layout.owns_memory or classes ~= "") and homes.of(realm) or nil
  key = home and ("%d %s %s"):format(home.number, classes, key) or key
  known[key] = known[key]
    or of_layout(layout, name, { name = name, kind = kind, home = home }, methods)
  if home and layout.owns_memory then
    bind_layout(known[key], layout)
  end
  return known[key]
end

jit.off(true, true)

return shapes
