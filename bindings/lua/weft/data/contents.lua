-- Reading enums, strings and lists where they lie.
--
-- A finalizer may run at any allocation here, and change or free what is being read. So these calls
-- take the count of weft.reentry from before the address was found, and give nil if it has changed.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local reentry = require("weft.reentry")

local bxor, cast, tonumber, SEAL = bit.bxor, ffi.cast, tonumber, C.WEFT_SEAL
local BYTES, INT32 = ffi.typeof("uint8_t *"), ffi.typeof("int32_t")
local LIST = ffi.typeof("const weft_list *")

local contents = {}

local function refuse_number(shape, number)
  errors.fail("%s holds %d, which C code stored and which has no name", shape.label, number)
end

--- The name of an enum's value.
---@param shape weft.Shape
---@param number integer
---@return string
function contents.name(shape, number)
  return shape.names[number + 1] or refuse_number(shape, number)
end

local MOST_NAMES_SHOWN = 8

local function refuse_name(shape, value)
  local names = table.concat(shape.names, ", ", 1, math.min(#shape.names, MOST_NAMES_SHOWN))
  names = #shape.names > MOST_NAMES_SHOWN and names .. ", ..." or names
  local hint = type(value) == "string" and arguments.suggest(value, shape.numbers) or ""
  errors.fail("%s cannot be %s; its names are %s%s", shape.label, errors.show(value), names, hint)
end
jit.off(refuse_name)

--- The value of an enum's name. It raises for anything else.
---@param shape weft.Shape
---@param name any
---@return integer
function contents.number(shape, name)
  return shape.numbers[name] or refuse_name(shape, name)
end

--- The elements of a list or the bytes of a string, and how many there are.
---@param shape weft.Shape
---@param address any
---@param seen integer
---@return any items a uint8_t pointer, or nil
---@return integer length
function contents.items(shape, address, seen)
  ---@type any
  local list = cast(LIST, address)
  if reentry.changes ~= seen then
    return nil, 0
  end
  local length, seal = list.length, list.seal
  local items = cast(BYTES, list.items)
  local low_bits = tonumber(cast(INT32, items)) --[[@as integer]]
  local is_sound = length == 0 or bxor(low_bits, seal, SEAL) == 0
  if reentry.changes ~= seen then
    return nil, 0
  elseif not is_sound then
    errors.fail(
      "%s is gone: its row is used after the loop or body that it was given to",
      shape.label
    )
  end
  return items, length
end

--- The value of a scalar, an enum or a string; or nil.
---@param shape weft.Shape
---@param address any
---@param seen integer
---@return any
function contents.read(shape, address, seen)
  if shape.kind == "string" then
    local items, length = contents.items(shape, address, seen)
    local text = items and (length > 0 and ffi.string(items, length) or "")
    return reentry.changes == seen and text or nil
  end
  local pointer = cast(shape.pointer, address)
  if reentry.changes ~= seen then
    return nil
  end
  local value = pointer[0]
  -- A trace may have been left on the way to that load.
  if reentry.changes ~= seen then
    return nil
  elseif shape.kind == "enum" then
    return (contents.name(shape, value))
  end
  return value
end

return contents
