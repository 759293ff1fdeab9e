-- Wrappers for the functions of `bit`, for an interpreter that takes their arguments unlike
-- compiled code. That of arm64 cuts a fraction off, and beside a 64-bit integer keeps only 32 bits
-- of a number. The wrappers hand it integers, which all take alike. replacements.lua installs them,
-- and says why the helpers take `...`.
-- luacheck: ignore 212/%.%.%.
---@diagnostic disable: unused-vararg

local ffi = require("ffi")

local cast, istype, select, tobit, type = ffi.cast, ffi.istype, select, bit.tobit, type

local bits = {}

--- Whether this VM's interpreter needs them.
bits.are_needed = tobit(1.5) ~= 2 or bit.band(ffi.new("int64_t", -1) --[[@as any]], 2 ^ 40) == 0

local INT64, UINT64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")
local ROUNDER, LOW_WORD = 2 ^ 52 + 2 ^ 51, ffi.abi("le") and 0 or 1
---@type any
local sum = bits.are_needed and ffi.new("union { double number; int32_t words[2]; }")
---@type any
local zeros = bits.are_needed and ffi.new("int64_t[1]")

-- Compiled code takes the low word of this sum, and so does the x86 interpreter. For an integer,
-- the JIT drops the test.
local function narrow(value, ...)
  if type(value) ~= "number" or tobit(value) == value then
    return value
  end
  sum.number = value + ROUNDER
  return sum.words[LOW_WORD]
end

-- Until September 2023, arm64 code fused an integer's widening into instructions that cannot do it.
-- Adding a zero that the JIT cannot see keeps them apart. With "-fuse", those releases crash.
local function wide(value, ...)
  if type(value) == "number" then
    value = cast(INT64, value >= 2 ^ 63 and cast(UINT64, value) or value)
  end
  return istype(INT64, value) and value + zeros[0] or value
end

local function taking_one(raw)
  return function(...)
    local value = ...
    if type(value) == "number" then
      return (raw(narrow(value)))
    elseif istype(INT64, value) then
      return (raw(wide(value)))
    end
    -- As a tail call, the built-in function raises in its caller's name.
    return raw(...)
  end
end

local function taking_two(raw)
  return function(...)
    local value, count = ...
    if type(value) == "number" and type(count) == "number" then
      return (raw(narrow(value), narrow(count)))
    end
    return raw(...)
  end
end

local function converted(...)
  local count, list, convert = select("#", ...), { ... }, narrow
  for index = 1, count do
    convert = type(list[index]) == "cdata" and wide or convert
  end
  for index = 1, count do
    list[index] = convert(list[index])
  end
  return unpack(list, 1, count)
end

local function taking_many(raw)
  return function(...)
    local count, a, b, c, d = select("#", ...), ...
    if count == 2 and type(a) == "number" and type(b) == "number" then
      return (raw(narrow(a), narrow(b)))
    end
    local is_wide = type(a) == "cdata" or type(b) == "cdata" or type(c) == "cdata"
    local convert = (is_wide or type(d) == "cdata") and wide or narrow
    if count == 2 then
      return raw(convert(a), convert(b))
    elseif count == 3 then
      return raw(convert(a), convert(b), convert(c))
    elseif count == 4 then
      return raw(convert(a), convert(b), convert(c), convert(d))
    end
    return raw(converted(...))
  end
end

--- For each name in `bit`, what makes the wrapper from the built-in function.
---@type table<string, fun(raw: function): function>
bits.wraps = {
  tobit = taking_one,
  bnot = taking_one,
  bswap = taking_one,
  lshift = taking_two,
  rshift = taking_two,
  arshift = taking_two,
  rol = taking_two,
  ror = taking_two,
  band = taking_many,
  bor = taking_many,
  bxor = taking_many,
}

return bits
