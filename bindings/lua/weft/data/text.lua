-- A char array as text: it prints, compares and concatenates as the string that it holds.

local errors = require("weft.errors")
local ffi = require("ffi")

local rawequal, type = rawequal, type

local text = {}

--- What a char array holds, up to a NUL or to its end.
---@param shape weft.Shape
---@param address any a uint8_t pointer
---@return string
function text.at(shape, address)
  if address[shape.length - 1] == 0 then
    return (ffi.string(address))
  end
  local whole = ffi.string(address, shape.length)
  local stop = whole:find("\0", 1, true)
  return stop and whole:sub(1, stop - 1) or whole
end

local function text_of(value)
  if type(value) == "string" then
    return value
  end
  local shape = errors.ask(value, "#shape")
  return shape and shape.is_text and text.at(shape, value["#address"]) or nil
end

--- __eq, for a value that may be a char array.
---@return boolean
function text.equal(first, second)
  if type(first) == "nil" or type(second) == "nil" then
    return false
  end
  local own = text_of(first)
  return rawequal(first, second) or (own ~= nil and own == text_of(second))
end

local function part(value)
  local own = type(value) == "number" and value or text_of(value)
  if not own then
    local shape = errors.ask(value, "#shape")
    errors.fail("attempt to concatenate %s", shape and shape.label or errors.show(value))
  end
  return own
end

--- __concat, for the same.
---@return string
function text.concatenate(first, second)
  return part(first) .. part(second)
end

return text
