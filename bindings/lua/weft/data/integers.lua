-- How a number goes into an integer: a fraction is cut towards zero, and what is too large wraps.
--
-- The FFI leaves the second undefined, and its interpreter and its compiler differ there. They
-- agree on a conversion to int64_t and on those between integers, so each store takes that way.

local ffi = require("ffi")

local cast, INT64 = ffi.cast, ffi.typeof("int64_t")

local function signed(number)
  return (cast(INT64, number))
end

local function unsigned(number)
  return number >= 2 ^ 63 and number or cast(INT64, number)
end

--- For each integer type, the function that turns a number into what may be assigned to it.
---@type table<string, fun(number: number): any>
return {
  char = signed,
  int8_t = signed,
  int16_t = signed,
  int32_t = signed,
  int64_t = signed,
  uint8_t = signed,
  uint16_t = signed,
  uint32_t = signed,
  uint64_t = unsigned,
}
