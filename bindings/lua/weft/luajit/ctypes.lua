-- Describes C types so that another VM can declare the same, and finds their metatables.
--
-- The FFI has no reflection but ffi.typeinfo, which shows LuaJIT's own records undecoded. A probe
-- checks the decoding below on types whose answers are known. Where it fails, no type has a
-- description, and cdata does not cross.

local bit = require("bit")
---@type any
local ffi = require("ffi")

local band, rshift = bit.band, bit.rshift

local ctypes = {}

--- Plain data. `text` is a declaration for ffi.typeof, with a `$` for each of `parts`.
---@class weft.luajit.CType
---@field id integer in the VM that described it
---@field text string
---@field parts weft.luajit.CType[]
---@field tag? string such as "struct vec3"
---@field size? integer
---@field offsets? table<string, integer> of a struct's fields
---@field has_pointers? boolean
---@field is_pointer? boolean
---@field is_reference? boolean
---@field is_mutable? boolean a struct, union or array
---@field is_variable? boolean its length is given to ffi.new

-- A record's `info` has its kind in the top 4 bits, then flags, and its child's id in the low 16.
local NUMBER, STRUCT, POINTER, ARRAY, VOID, ENUM, ATTRIBUTE = 0, 1, 2, 3, 4, 5, 8
local FIELD, BITFIELD = 9, 10
local BOOL, FLOAT, CONST, UNSIGNED, VARIABLE = 0x8000000, 0x4000000, 0x2000000, 0x800000, 0x100000
local VECTOR, COMPLEX, UNION, REFERENCE = BOOL, FLOAT, UNSIGNED, UNSIGNED
local QUALIFIER, ALIGNMENT, ANONYMOUS_MEMBER = 1, 2, 3 -- kinds of attribute

local function record_of(id)
  local record = ffi.typeinfo(id)
  record.id, record.kind, record.child = id, rshift(record.info, 28), band(record.info, 0xffff)
  record.attribute = record.kind == ATTRIBUTE and band(rshift(record.info, 16), 0xff)
  return record
end

local function has(record, flag)
  return band(record.info, flag) ~= 0
end

local function alignment_of(id)
  local record = record_of(id)
  if record.attribute == ALIGNMENT then
    return 2 ^ record.size
  end
  return record.attribute and alignment_of(record.child) or 2 ^ band(rshift(record.info, 16), 15)
end

local function scalar_name(record, size)
  if has(record, BOOL) then
    return "bool"
  elseif has(record, FLOAT) then
    return size == 4 and "float" or size == 8 and "double" or "long double"
  end
  return ("%sint%d_t"):format(has(record, UNSIGNED) and "u" or "", 8 * size)
end

local describe

-- Adds a type to those that a description refers to, and returns its place-holder.
local function part(description, id, open)
  local child = describe(id, open)
  table.insert(description.parts, child)
  description.has_pointers = description.has_pointers or child.has_pointers
  return "$"
end

local function member_text(description, member, open, alignment)
  if member.kind == BITFIELD then
    local name = scalar_name(member, band(rshift(member.info, 16), 127))
    return ("%s %s : %d;"):format(name, member.name or "", band(rshift(member.info, 8), 127))
  elseif member.attribute == ANONYMOUS_MEMBER then
    return part(description, member.child, open) .. ";"
  elseif member.kind ~= FIELD then
    return ""
  end
  description.offsets[member.name] = member.size
  -- A field's own attributes are not recorded, but its offset shows what they did.
  local wanted = member.size == 0 and alignment
    or math.min(alignment, band(member.size, -member.size))
  return ("%s %s __attribute__((packed, aligned(%d)));"):format(
    part(description, member.child, open),
    member.name,
    wanted
  )
end

local function members_of(record)
  local members = {}
  while record.sib do
    record = record_of(record.sib)
    members[#members + 1] = record
  end
  return members
end

---@type table<integer, fun(description: table, record: table, open: table): string>
local TEXTS = {}

TEXTS[NUMBER] = function(_, record)
  return (has(record, CONST) and "const " or "") .. scalar_name(record, record.size)
end

TEXTS[VOID] = function(_, record)
  return has(record, CONST) and "const void" or "void"
end

TEXTS[ATTRIBUTE] = function(description, record, open)
  part(description, record.child, open)
  local child = description.parts[1]
  description.is_mutable, description.is_variable = child.is_mutable, child.is_variable
  if record.attribute == ALIGNMENT then
    return ("$ __attribute__((aligned(%d)))"):format(2 ^ record.size)
  end
  return record.attribute == QUALIFIER and band(record.size, CONST) ~= 0 and "const $" or "$"
end

TEXTS[POINTER] = function(description, record, open)
  local target = open[record.child] or part(description, record.child, open)
  description.has_pointers, description.is_reference = true, has(record, REFERENCE) or nil
  description.is_pointer = not description.is_reference or nil
  return target .. (description.is_reference and " &" or " *")
end

TEXTS[ARRAY] = function(description, record, open)
  if has(record, COMPLEX) then
    return record.size == 8 and "complex float" or "complex"
  end
  part(description, record.child, open)
  if has(record, VECTOR) then
    return ("$ __attribute__((vector_size(%d)))"):format(record.size)
  end
  description.is_mutable, description.is_variable = true, has(record, VARIABLE) or nil
  local length = record.size and record.size / math.max(description.parts[1].size, 1)
  return ("$[%s]"):format(description.is_variable and "?" or length or "")
end

TEXTS[ENUM] = function(description, record)
  local items = {}
  for index, member in ipairs(members_of(record)) do
    items[index] = ("%s = %d"):format(member.name, member.size)
  end
  description.tag = record.name and "enum " .. record.name
  return ("%s { %s }"):format(description.tag or "enum", table.concat(items, ", "))
end

TEXTS[STRUCT] = function(description, record, open)
  local keyword, alignment = has(record, UNION) and "union" or "struct", alignment_of(record.id)
  description.tag = record.name and keyword .. " " .. record.name
  if not record.size then
    return description.tag
  end
  description.is_mutable, description.is_variable = true, has(record, VARIABLE) or nil
  description.offsets, open[record.id] = {}, description.tag
  local items = {}
  for index, member in ipairs(members_of(record)) do
    items[index] = member_text(description, member, open, alignment)
  end
  open[record.id] = nil
  return ("%s { %s }"):format(description.tag or keyword, table.concat(items, " "))
end

-- The FFI never frees a type, nor changes one that is complete.
---@type table<integer, weft.luajit.CType>
local descriptions = {}

--- It raises for a function type.
---@param id integer
---@param open table<integer, string> the tags of the structs that this type is inside
---@return weft.luajit.CType
function describe(id, open)
  if not descriptions[id] then
    local record = record_of(id)
    local description = { id = id, parts = {}, size = record.size }
    description.text = TEXTS[record.kind](description, record, open)
    if record.attribute then
      description.size = description.parts[1].size
    end
    descriptions[id] = description
  end
  return descriptions[id]
end

-- What `declare` gives, by the describing VM's ids.
local declared = {}

local function declare_anew(description)
  local parts = {}
  for index, child in ipairs(description.parts) do
    parts[index] = ctypes.declare(child)
  end
  -- Weft or a body may have declared the tag here already.
  local is_named, ctype = pcall(ffi.typeof, description.tag)
  if not (is_named and ffi.sizeof(ctype, 0)) then
    local tag = description.text:match("^struct [%w_]+") or description.text:match("^union [%w_]+")
    if tag then
      ffi.cdef(tag .. ";")
    end
    ctype = ffi.typeof(description.text, unpack(parts))
  end
  local agrees = description.is_variable or ffi.sizeof(ctype) == description.size
  for name, offset in pairs(description.offsets or {}) do
    agrees = agrees and ffi.offsetof(ctype, name) == offset
  end
  return agrees and ctype or error("its layout cannot be made again", 0)
end

--- This VM's type for a description. It raises if it cannot have the same layout.
---@param description weft.luajit.CType
---@return ffi.ctype*
function ctypes.declare(description)
  declared[description.id] = declared[description.id] or declare_anew(description)
  return declared[description.id]
end

--- What `declare` has given for the type with this id, if anything.
---@param id integer
---@return ffi.ctype*?
function ctypes.declared(id)
  return declared[id]
end

-- LuaJIT keeps each type's metatable under its negated id, in the environment of ffi.metatype. Test
-- runners wrap that function, and then it is among the wrapper's upvalues.
local function find_metatables(fn, depth)
  if debug.getinfo(fn, "S").what == "C" then
    local environment = debug.getfenv(fn)
    return rawget(environment, "") and environment
  end
  for index = 1, depth > 0 and debug.getinfo(fn, "u").nups or 0 do
    local _, value = debug.getupvalue(fn, index)
    local found = type(value) == "function" and find_metatables(value, depth - 1)
    if found then
      return found
    end
  end
end

local metatype = ffi.metatype
local metatables = find_metatables(metatype, 3)

local function passes_probe()
  local metatable = {}
  local probe = metatype("struct { const uint16_t a[3]; double *b; }", metatable)
  local description = describe(tonumber(probe) --[[@as integer]], {})
  local array = description.parts[1]
  return metatables[-description.id] == metatable
    and description.offsets.b == ffi.offsetof(probe, "b")
    and description.parts[2].is_pointer
    and array.text == "$[3]"
    and array.parts[1].text == "const uint16_t"
end

local is_known

--- Whether the probe passes.
---@return boolean
function ctypes.is_known()
  if is_known == nil then
    is_known = select(2, pcall(passes_probe)) == true
  end
  return is_known
end

--- Whether cdata is a type, as from ffi.typeof, rather than a value.
---@param value ffi.cdata*
---@return boolean
function ctypes.is_type(value)
  return tonumber(value) == tonumber(ffi.typeof(value)) and tostring(value):find("^ctype<") ~= nil
end

--- Describes a type, or a value's type.
---@param value ffi.cdata*
---@return weft.luajit.CType? description nil if it has none, such as a function's
function ctypes.describe(value)
  local ctype = ffi.typeof(value)
  local id = tonumber(ctype) --[[@as integer]]
  if not (ctypes.is_known() and pcall(describe, id, {})) then
    return nil
  end
  -- With `debug = true` this VM is its own worker.
  declared[id] = ctype
  return descriptions[id]
end

--- The metatable that ffi.metatype gave the type with this id.
---@param id integer
---@return table?
function ctypes.metatable(id)
  return ctypes.is_known() and metatables[-id] or nil
end

--- Gives a type another metatable, or none, which ffi.metatype refuses to do.
---@param id integer of a type that has one
---@param metatable table?
function ctypes.replace_metatable(id, metatable)
  metatables[-id] = metatable
  -- Compiled code has the old metamethods built in.
  jit.flush()
end

jit.off(true, true)

return ctypes
