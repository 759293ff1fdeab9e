-- The game's values as JSON can hold them.

local errors = require("weft.errors")
local library = require("dkjson")
local plain = require("weft.data.plain")

local json = { encode = library.encode, decode = library.decode }

local Digits = {
  __tojson = function(self)
    return self[1]
  end,
}

--- A number keeps all its digits. One that JSON or JavaScript cannot hold becomes a string.
---@param value any
---@param is_float? boolean it is stored as a `float`
---@return any
function json.value(value, is_float)
  if type(value) == "number" then
    local digits, is_finite = plain.digits(value, is_float)
    return is_finite and setmetatable({ digits }, Digits) or digits
  elseif type(value) == "cdata" then
    return (tostring(value):match("^%-?%d+"))
  end
  return type(value) == "string" and errors.as_utf8(value) or value
end

jit.off(true, true)

return json
