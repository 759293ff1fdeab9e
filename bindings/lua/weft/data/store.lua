-- Writes Lua values into C memory, with checks.
--
-- Strings and lists are written as borrowed ones, for the core to copy. So this is for the memory
-- of a packer, and data/assign.lua for the world's own data.

local C = require("weft.core")
local arguments = require("weft.arguments")
local contents = require("weft.data.contents")
local count_keys = require("weft.luajit.tables").count
local errors = require("weft.errors")
local ffi = require("ffi")
local reentry = require("weft.reentry")
local source = require("weft.source")

local cast, fill, next, type = ffi.cast, ffi.fill, next, type
local BYTES, WORDS = ffi.typeof("uint8_t *"), ffi.typeof("uint64_t[?]")
local LIST = ffi.typeof("weft_list *")

local store = {}

--- Raises for a name that a struct does not have.
---@param shape weft.Shape
---@param key any
---@return any never
function store.unknown_field(shape, key)
  if #shape.fields == 0 then
    errors.fail("%s is opaque: C declared it without fields", shape.label)
  elseif type(key) ~= "string" then
    local text = "%s has no field %s; its fields go by name, such as %s"
    errors.fail(text, shape.label, errors.show(key), shape.fields[1].name)
  end
  local hint = arguments.suggest(key, shape.by_name)
  return errors.fail("%s has no field %s%s", shape.label, errors.show(key), hint)
end

-- A struct of a few numbers, from a table or cdata that has them all. It has no loop and lets the
-- value escape nowhere, so that the JIT need not make a vector that is only assigned.
local NUMBERS = [[
local function read(value) return $reads end
return function(address, value, seen)
  local found, $names
  if type(value) == "cdata" then
    found, $names = pcall(read, value)
  elseif type(value) == "table" then
    found, $names = getmetatable(value) or count_keys(value) == $count, read(value)
  end
  if not (found $checks) then return false end
  $places
  if seen and reentry.changes ~= seen then return false end
  $stores
  return true
end
]]

local MOST_NUMBERS = 16

local function never()
  return false
end

local function new_quick_writer(shape)
  local count = shape.fields and #shape.fields or 0
  local values = { cast = cast, count_keys = count_keys, reentry = reentry }
  values.type, values.pcall, values.getmetatable = type, pcall, getmetatable
  local reads, names, parts = {}, {}, { count = count, checks = "", places = "", stores = "" }
  for index, field in ipairs(count <= MOST_NUMBERS and shape.fields or {}) do
    local part = field.shape
    if part.kind ~= "scalar" or shape.is_partial then
      return never
    end
    local function add(key, template)
      local own = { i = index, ctype = part.ctype, accepts = part.accepts, offset = field.offset }
      parts[key] = parts[key] .. source.fill(template, own)
    end
    reads[index], names[index] = ('value["%s"]'):format(field.name), "v" .. index
    values["pointer_" .. part.ctype], values["wrap_" .. part.ctype] = part.pointer, part.wrap
    add("checks", ' and type(v$i) == "$accepts"' .. (part.wrap and " and v$i - v$i == 0" or ""))
    add("places", " local p$i = cast(pointer_$ctype, address + $offset)")
    add("places", part.wrap and " v$i = wrap_$ctype(v$i)" or "")
    add("stores", " p$i[0] = v$i")
  end
  parts.reads, parts.names = table.concat(reads, ", "), table.concat(names, ", ")
  return reads[1] and source.run("store", values, source.fill(NUMBERS, parts)) or never
end
jit.off(new_quick_writer, true)

---@return fun(address: any, value: any, seen?: integer): boolean
local function quick_writer(shape)
  local derived = shape.derived
  if not derived.quick_writer then
    derived.quick_writer = new_quick_writer(shape)
  end
  return derived.quick_writer
end
store.quick_writer = quick_writer

--- Keeps alive what borrowed strings and lists point to, in its first `count` items.
---@alias weft.Anchors { count: integer, [integer]: any }

local write

local function has_every_field(shape, value)
  for _, field in ipairs(shape.fields) do
    if type(value[field.name]) == "nil" then
      return false
    end
  end
  return shape.fields[1] ~= nil
end

-- Another key is a mistake, except in an instance of a class that gives all the fields.
local function check_keys(shape, value)
  local key
  for _ = 1, count_keys(value) do
    key = next(value, key)
    if not shape.by_name[key] then
      return getmetatable(value) and has_every_field(shape, value)
        or store.unknown_field(shape, key)
    end
  end
end

local function write_struct(shape, address, value, mask, anchors)
  for _, field in ipairs(shape.fields) do
    local item = value[field.name]
    if type(item) ~= "nil" then
      write(field.shape, address + field.offset, item, mask and mask + field.offset, anchors)
    end
  end
end

local function write_elements(shape, length, address, value, mask, anchors)
  local key, item
  for _ = 1, count_keys(value) do
    key, item = next(value, key)
    if not (type(key) == "number" and key >= 1 and key <= length and key % 1 == 0) then
      local wanted = shape.length and ("of at most %d items"):format(length) or "without gaps"
      local text = "%s takes a list %s, from key 1, but has the key %s"
      errors.fail(text, shape.label, wanted, errors.show(key))
    end
    local offset = (key - 1) * shape.element.size
    write(shape.element, address + offset, item, mask and mask + offset, anchors)
  end
end

local function borrow(address, memory, length, anchors)
  ---@type any, integer
  local list, count = cast(LIST, address), anchors.count + 1
  anchors[count], anchors.count = memory, count
  list.items, list.length, list.seal = memory, length, 0
end

-- Returns the address of the zeroed elements.
local function new_list(shape, address, length, anchors)
  if length * shape.element.size > C.WEFT_MAX_FIELD_BYTES then
    local text = "%s is past the limit of %d bytes, with %d elements"
    errors.fail(text, shape.label, C.WEFT_MAX_FIELD_BYTES, length)
  end
  local memory = WORDS(math.ceil(length * shape.element.size / 8))
  borrow(address, memory, length, anchors)
  return (cast(BYTES, memory))
end

local function write_list(shape, address, value, anchors)
  local element, length = shape.element, count_keys(value)
  local items = new_list(shape, address, length, anchors)
  for index = 1, length do
    local item = rawget(value, index)
    if type(item) == "nil" then
      -- Another key has its place, and this names it.
      return write_elements(shape, length, items, value, nil, anchors)
    end
    write(element, items + (index - 1) * element.size, item, nil, anchors)
  end
end

local function scalar_of(shape, value)
  local kind = type(value)
  if kind == "cdata" and tonumber(value) then
    -- Compiled code would round a 64-bit integer to a float in another way.
    return shape.wrap and value or tonumber(value)
  elseif kind ~= shape.accepts then
    errors.expected(shape.label, "a " .. shape.accepts, value)
  elseif shape.wrap and value - value ~= 0 then
    errors.fail("%s is an integer, and cannot hold %s", shape.label, value)
  end
  return shape.wrap and shape.wrap(value) or value
end

local function member(value, name)
  return value[name]
end

-- Any cdata will do that has every field. `other` is its shape, if it is one of Weft's.
local function write_members(shape, address, value, other, anchors, mask)
  for _, field in ipairs(shape.fields) do
    local is_there, item = pcall(member, value, field.name)
    if not is_there or type(item) == "nil" then
      local text = "%s cannot be copied from %s, which has no field %s"
      errors.fail(
        text,
        shape.label,
        other and other.label or tostring(ffi.typeof(value)),
        field.name
      )
    end
    write(field.shape, address + field.offset, item, mask and mask + field.offset, anchors)
  end
end

local function write_cdata(shape, address, value, anchors)
  local other = errors.ask(value, "#shape")
  if other and other.signature == shape.signature then
    if value["#address"] ~= address then
      ffi.copy(address, value["#address"], shape.size)
    end
  elseif other and other.element and shape.kind == "list" then
    local length = #value
    local items = new_list(shape, address, length, anchors)
    for index = 0, length - 1 do
      write(shape.element, items + index * shape.element.size, value[index], nil, anchors)
    end
  elseif shape.kind == "struct" and shape.fields[1] and type(value) == "cdata" then
    write_members(shape, address, value, other, anchors)
  elseif other then
    errors.fail("%s cannot be copied from %s, whose layout differs", shape.label, other.label)
  else
    errors.expected(shape.label, shape.element and "a list" or "a field table", value)
  end
end

local function write_whole(shape, address, value, anchors)
  local kind = type(value)
  if shape.kind == "scalar" then
    cast(shape.pointer, address)[0] = scalar_of(shape, value)
  elseif shape.kind == "enum" then
    cast(shape.pointer, address)[0] = contents.number(shape, value)
  elseif shape.kind == "string" then
    local other = errors.ask(value, "#shape")
    value = other and other.is_text and tostring(value) or value
    if type(value) ~= "string" then
      errors.expected(shape.label, "a string", value)
    end
    borrow(address, value, #value, anchors)
  elseif kind == "table" then
    write_list(shape, address, value, anchors)
  elseif kind == "string" and shape.is_text then
    if #value > shape.length then
      errors.fail("%s holds %d characters, but the text has %d", shape.label, shape.length, #value)
    end
    fill(address, shape.size)
    ffi.copy(address, value, #value)
  else
    write_cdata(shape, address, value, anchors)
  end
end

-- What the fields leave out comes only from a row of the same struct.
local function write_partial(shape, address, value, mask, anchors)
  local other = errors.ask(value, "#shape")
  local is_same = other and other.signature == shape.signature
  if shape.has_hooks and (is_same or not shape.fields[1]) then
    errors.fail("only C can copy a whole %s; give its fields in a table", shape.label)
  elseif not is_same then
    return write_members(shape, address, value, other, anchors, mask)
  end
  write_cdata(shape, address, value, anchors)
  if mask then
    fill(mask, shape.size, 1)
  end
end

--- Writes what `value` gives and leaves the rest. The bytes that it wrote are marked in `mask`.
---@param shape weft.Shape
---@param address any a uint8_t pointer, not into the world's data if the shape owns memory
---@param value any
---@param mask? any a uint8_t pointer
---@param anchors? weft.Anchors if the shape owns memory
function write(shape, address, value, mask, anchors)
  if shape.is_partial and type(value) == "cdata" then
    write_partial(shape, address, value, mask, anchors)
  elseif shape.kind == "struct" and quick_writer(shape)(address, value) then
    if mask then
      fill(mask, shape.size, 1)
    end
  elseif type(value) == "table" and shape.kind == "struct" then
    check_keys(shape, value)
    write_struct(shape, address, value, mask, anchors)
  elseif type(value) == "table" and shape.kind == "array" then
    write_elements(shape, shape.length, address, value, mask, anchors)
  else
    write_whole(shape, address, value, anchors)
    if mask then
      fill(mask, shape.size, 1)
    end
  end
end
store.write = write

-- It has no loop, so that it becomes part of its caller's trace. A table with more keys than it
-- finds fields of its own has an unknown one.
local PACK = [[
local function slowly(value, defaults)
  write(shape, data, value, not defaults and mask or nil, anchors)
  return false
end
return function(value, defaults)
  if defaults then copy(data, defaults, $size) else fill(mask, $size) end
  $release
  if type(value) ~= "table" then return slowly(value, defaults) end
  local whole, found, item = $whole, 0, nil
  $fields
  if count_keys(value) ~= found then return slowly(value, defaults) end
  return whole
end
]]

local SCALAR_FIELD = [[
item = value["$name"]
if type(item) == "$accepts" $and_finite then
  cast(pointer_$ctype, data + $offset)[0] = $wrap(item)
  if not defaults then fill(mask + $offset, $size, 1) end
  if type(rawget(value, "$name")) ~= "nil" then found = found + 1 end
elseif type(item) == "nil" then
  whole = false
else
  return slowly(value, defaults)
end
]]

local OTHER_FIELD = [[
item, whole = value["$name"], false
if type(item) ~= "nil" then
  local own_mask = not defaults and mask + $offset or nil
  write(shape.fields[$index].shape, data + $offset, item, own_mask, anchors)
  if type(rawget(value, "$name")) ~= "nil" then found = found + 1 end
end
]]

-- More would not fit into a trace.
local MOST_UNROLLED_FIELDS = 24

---@class weft.Packer
---@field pack fun(value: any, defaults: any?): boolean
---@field data any
---@field mask any
---@field zeros any
---@field memory any

local function make_packer(shape)
  local size = shape.size
  local memory = ffi.new("uint64_t[?]", math.ceil(size * 3 / 8))
  local data = cast(BYTES, memory)
  local values = { shape = shape, data = data, mask = data + size, write = write }
  values.cast, values.copy, values.fill, values.type = cast, ffi.copy, fill, type
  values.count_keys, values.rawget = count_keys, rawget
  values.anchors = shape.owns_memory and { count = 0 } or false
  local fields = {}
  for index, field in ipairs(#shape.fields <= MOST_UNROLLED_FIELDS and shape.fields or {}) do
    local part = field.shape
    fields[index] = source.fill(part.kind == "scalar" and SCALAR_FIELD or OTHER_FIELD, {
      name = field.name,
      index = index,
      offset = field.offset,
      size = part.size,
      accepts = part.accepts,
      ctype = part.ctype,
      and_finite = part.wrap and "and item - item == 0" or "",
      wrap = part.wrap and "wrap_" .. part.ctype or "",
    })
    if part.kind == "scalar" then
      values["pointer_" .. part.ctype], values["wrap_" .. part.ctype] = part.pointer, part.wrap
    end
  end
  local parts = { size = size, fields = table.concat(fields) }
  parts.whole = tostring(#fields > 0 and not shape.is_partial)
  parts.release = shape.owns_memory and "anchors.count = 0" or ""
  local pack = source.run("pack", values, source.fill(PACK, parts))
  return { pack = pack, data = data, mask = values.mask, zeros = data + 2 * size, memory = memory }
end

--- A struct's packer. `pack(value, defaults)` puts a field table into `data`, which lasts until the
--- next call. Without `defaults`, `mask` tells what it wrote, unless it returns that it wrote all.
---@param shape weft.Shape
---@return weft.Packer
function store.packer(shape)
  local derived = shape.derived
  if not derived.packer then
    derived.packer = make_packer(shape)
  end
  return derived.packer
end

return store
