-- Writes Lua values into C memory, with checks.

local arguments = require("weft.arguments")
local count_keys = require("weft.luajit.tables").count
local errors = require("weft.errors")
local ffi = require("ffi")
local source = require("weft.source")

local cast, fill, next, type = ffi.cast, ffi.fill, next, type
local BYTES = ffi.typeof("uint8_t *")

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

local write

local function write_struct(shape, address, value, mask)
  local key
  for _ = 1, count_keys(value) do
    key = next(value, key)
    if not shape.by_name[key] then
      store.unknown_field(shape, key)
    end
  end
  for _, field in ipairs(shape.fields) do
    local item = value[field.name]
    if type(item) ~= "nil" then
      write(field.shape, address + field.offset, item, mask and mask + field.offset)
    end
  end
end

local function write_array(shape, address, value, mask)
  local key, item
  for _ = 1, count_keys(value) do
    key, item = next(value, key)
    if not (type(key) == "number" and key >= 1 and key <= shape.length and key % 1 == 0) then
      local text = "%s takes a list of at most %d items, from key 1, but has the key %s"
      errors.fail(text, shape.label, shape.length, errors.show(key))
    end
    local offset = (key - 1) * shape.element.size
    write(shape.element, address + offset, item, mask and mask + offset)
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

local function write_whole(shape, address, value)
  local kind = type(value)
  if shape.kind == "scalar" then
    cast(shape.pointer, address)[0] = scalar_of(shape, value)
  elseif kind == "string" and shape.is_text then
    if #value > shape.length then
      errors.fail("%s holds %d characters, but the text has %d", shape.label, shape.length, #value)
    end
    fill(address, shape.size)
    ffi.copy(address, value, #value)
  else
    local other = errors.ask(value, "#shape")
    if not other then
      errors.expected(shape.label, shape.kind == "array" and "a list" or "a field table", value)
    elseif other.signature ~= shape.signature then
      errors.fail("%s cannot be copied from %s, whose layout differs", shape.label, other.label)
    elseif value["#address"] ~= address then
      ffi.copy(address, value["#address"], shape.size)
    end
  end
end

--- Writes what `value` gives and leaves the rest. The bytes that it wrote are marked in `mask`.
---@param shape weft.Shape
---@param address any a uint8_t pointer
---@param value any
---@param mask? any a uint8_t pointer
function write(shape, address, value, mask)
  if type(value) ~= "table" or shape.kind == "scalar" then
    write_whole(shape, address, value)
    if mask then
      fill(mask, shape.size, 1)
    end
  elseif shape.kind == "struct" then
    write_struct(shape, address, value, mask)
  else
    write_array(shape, address, value, mask)
  end
end
store.write = write

-- It has no loop, so that it becomes part of its caller's trace. A table with more keys than it
-- finds fields of its own has an unknown one.
local PACK = [[
local function slowly(value, defaults)
  write(shape, data, value, not defaults and mask or nil)
  return false
end
return function(value, defaults)
  if defaults then copy(data, defaults, $size) else fill(mask, $size) end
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
  write(shape.fields[$index].shape, data + $offset, item, not defaults and mask + $offset or nil)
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
  local parts = { size = size, whole = tostring(#fields > 0), fields = table.concat(fields) }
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
