-- Tries whether this VM's interpreter computes as the compiler's machine code does. Releases and
-- builds differ: one has integers beside doubles, and another has a pow of its own.

local arithmetic = {}

local function same(a, b)
  return (a == b and 1 / a == 1 / b) or (a ~= a and b ~= b)
end

local zero, one = 0, 1
local EDGES = { zero, zero / -one, zero / zero, one / zero, -0.75, 2.5, -1e-20, 8 }

local function agrees_on(a, b)
  return same(math.min(a, b), a < b and a or b)
    and same(math.max(a, b), a > b and a or b)
    and same(a % b, a - math.floor(a / b) * b)
    and same(math.ceil(a), math.floor(a / -1) / -1)
end

--- Whether the operators, math.min, max, floor and ceil, and bit are as the compiler takes them.
---@return boolean
function arithmetic.is_plain()
  for _, a in ipairs(EDGES) do
    for _, b in ipairs(EDGES) do
      if not agrees_on(a, b) then
        return false
      end
    end
  end
  return 1 / (zero * -one) < 0 and bit.tobit(2.5) == 2 and bit.tobit(2 ^ 40 + 3.5) == 4
end

local SAMPLES = { 0.1, 0.7, -0.3, 1.1, 2, 3, 5, -7, 23, 1e22 }

--- Whether a built-in function gives what a function of the C library does.
---@param builtin function
---@param native any a pointer to it
---@param arity 1|2
---@return boolean
function arithmetic.is_same_function(builtin, native, arity)
  for _, a in ipairs(SAMPLES) do
    if arity == 1 and not same(builtin(a), native(a)) then
      return false
    end
    for _, b in ipairs(arity == 2 and SAMPLES or {}) do
      if not same(builtin(a, b), native(a, b)) then
        return false
      end
    end
  end
  return true
end

jit.off(true, true)

return arithmetic
