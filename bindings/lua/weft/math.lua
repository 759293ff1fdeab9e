-- `weft.math`: the core's functions that give the same bits on every machine.

local C = require("weft.core")
local errors = require("weft.errors")

local expected, type = errors.expected, type

local sin, cos, atan2 = C.weft_math_sin, C.weft_math_cos, C.weft_math_atan2
local exp, log, pow = C.weft_math_exp, C.weft_math_log, C.weft_math_pow

-- Each has code of its own, and no tail call, so that LuaJIT compiles it into its caller's trace.
---@type table<string, function>
local functions = {}

function functions.sin(radians)
  if type(radians) ~= "number" then
    expected("the argument of weft.math.sin", "a number", radians)
  end
  return (sin(radians))
end

function functions.cos(radians)
  if type(radians) ~= "number" then
    expected("the argument of weft.math.cos", "a number", radians)
  end
  return (cos(radians))
end

function functions.atan2(y, x)
  if type(y) ~= "number" then
    expected("the y of weft.math.atan2", "a number", y)
  elseif type(x) ~= "number" then
    expected("the x of weft.math.atan2", "a number", x)
  end
  return (atan2(y, x))
end

function functions.exp(x)
  if type(x) ~= "number" then
    expected("the argument of weft.math.exp", "a number", x)
  end
  return (exp(x))
end

function functions.log(x, base)
  if type(x) ~= "number" then
    expected("the argument of weft.math.log", "a number", x)
  elseif type(base) ~= "nil" then
    errors.fail("weft.math.log takes no base; divide by the logarithm of the base")
  end
  return (log(x))
end

function functions.pow(base, exponent)
  if type(base) ~= "number" then
    expected("the base of weft.math.pow", "a number", base)
  elseif type(exponent) ~= "number" then
    expected("the exponent of weft.math.pow", "a number", exponent)
  end
  return (pow(base, exponent))
end

return functions
