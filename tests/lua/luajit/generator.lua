-- Makes random bodies over every field type, and awkward values for them to work on.

local ffi = require("ffi")

local generator = {}

generator.FIELDS = [[
  int8_t i8; uint8_t u8; int16_t i16; uint16_t u16; int32_t i32, j32; uint32_t u32; char c;
  float f, g; double d, e; weft_ref ref; int64_t i64; uint64_t u64; bool flag;
  int32_t ints[4]; uint8_t bytes[4]; float floats[4]; float guard;
]]

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

local INTEGERS = words("i8 u8 i16 u16 i32 j32 i32 j32 u32 c")
local REALS, WIDE, ARRAYS = words("f g d e ref"), words("i64 u64"), words("ints bytes floats")
local NUMBERS = words("i8 u8 i16 u16 i32 j32 i32 j32 u32 c f g d e f d ref")
local CONSTANTS =
  words("0 1 2 3 7 (-1) (-2) 0.5 2.5 (-0.75) 255 65536 2147483647 3e9 1e19 0.1 two half minus_zero")
local OPERATORS, COMPARISONS = words("+ + + - - - * / % ^"), words("< <= > >= == ~=")
local UNARY = words([[
  - - math.floor math.ceil math.abs math.sqrt math.sin math.cos math.tan math.exp math.log
  math.atan math.tanh math.deg bit.tobit bit.bnot bit.bswap
]])
local BINARY = words([[
  math.min math.max math.min math.max min max math.pow math.atan2 math.log math.ldexp bit.band
  bit.bor bit.bxor bit.lshift bit.rshift bit.arshift bit.rol bit.ror
]])

local zero = 0
local WHOLE = { 0, 0, 1, -1, 2, 3, -3, 100, 127, -128, 255, 32767, 65535, 2 ^ 31 - 1, -2 ^ 31 }
local AWKWARD = { -zero, zero / zero, 1 / zero, -1 / zero, 0.5, -0.5, 2.5, -2.5, 3.5, 0.1, 1e-310 }
for _, value in ipairs({ 2 ^ 31, 3e9, -3e9, 2 ^ 32 + 0.5, 2 ^ 53, 2 ^ 63, 1.5e19, -1e19, 1e300 }) do
  AWKWARD[#AWKWARD + 1] = value
end

-- Where LuaJIT has integers of its own, as on arm64, a zero may have either sign. There, whatever
-- would show the sign gets a sum with a floating-point 0, which has none.
local function signless(text)
  return 1 / -zero < 0 and text or ("(%s + float_zero)"):format(text)
end

---@class Generator
local Generator = {}
Generator.__index = Generator

function generator.new(seed)
  return setmetatable({ state = seed * 7919 % 2147483646 + 1, locals = {} }, Generator)
end

--- An integer from 1 to `count`, by Lehmer's method.
function Generator:draw(count)
  self.state = self.state * 48271 % 2147483647
  return math.floor(self.state / 64) % count + 1
end

function Generator:pick(list)
  return list[self:draw(#list)]
end

function Generator:whole()
  return self:draw(3) == 1 and self:draw(2 ^ 24) * 251 - 2 ^ 31 or self:pick(WHOLE)
end

function Generator:real()
  local kind = self:draw(4)
  return kind == 1 and self:pick(WHOLE) or kind == 2 and self:pick(AWKWARD) or self:whole() / 7
end

--- A field table.
function Generator:values()
  local values = { flag = self:draw(2) == 1, ints = {}, bytes = {}, floats = {} }
  for _, name in ipairs(INTEGERS) do
    values[name] = self:whole()
  end
  for _, name in ipairs(REALS) do
    values[name] = self:real()
  end
  for _, name in ipairs(WIDE) do
    values[name] = ffi.new("int64_t", self:whole()) * self:pick({ 1, 2 ^ 32 - 5 }) + self:whole()
  end
  for index = 1, 4 do
    values.ints[index], values.bytes[index] = self:whole(), self:whole()
    values.floats[index] = self:real()
  end
  return values
end

-- From 0 up to 4, which is left out, and often with a fraction.
function Generator:index(depth)
  local kind = self:draw(4)
  if kind == 1 then
    return ("bit.band(%s, 3)"):format(self:number(depth))
  elseif kind == 2 then
    return ("bit.band(a.%s, 1) + 2 - small"):format(self:pick(INTEGERS))
  end
  return kind == 3 and ("a.%s %% 4"):format(self:pick(INTEGERS)) or "small + a.u8 % 3"
end

function Generator:leaf()
  local kind = self:draw(10)
  if kind <= 2 then
    return self:pick(CONSTANTS)
  elseif kind <= 4 and self.locals[1] then
    return self:pick(self.locals)
  end
  return (kind == 5 and "b." or "a.") .. self:pick(NUMBERS)
end

function Generator:number(depth)
  local kind = depth > 0 and self:draw(16) or 0
  depth = depth - 1
  if kind <= 2 then
    return self:leaf()
  elseif kind <= 8 then
    local left, operator, right = self:number(depth), self:pick(OPERATORS), self:number(depth)
    left, right =
      operator == "^" and signless(left) or left, operator == "/" and signless(right) or right
    return ("(%s %s %s)"):format(left, operator, right)
  elseif kind <= 10 then
    return ("(%s(%s))"):format(self:pick(UNARY), self:number(depth))
  elseif kind <= 13 then
    local name, first, second = self:pick(BINARY), self:number(depth), self:number(depth)
    if name == "math.pow" or name == "math.atan2" then
      first, second = signless(first), signless(second)
    end
    return ("%s(%s, %s)"):format(name, first, second)
  elseif kind == 14 then
    local list = self:pick({ "a." .. self:pick(ARRAYS), "buffer" })
    return ("%s[%s]"):format(list, self:index(depth))
  elseif kind == 15 then
    return ("tonumber(%s)"):format(self:wide(depth))
  end
  return ("math.%s(%s, %s, %s)"):format(
    self:pick({ "min", "max" }),
    self:leaf(),
    self:leaf(),
    self:leaf()
  )
end

-- LuaJIT leaves undefined what a negative number means beside a uint64_t.
function Generator:wide(depth)
  local kind, field = self:draw(5), "a." .. self:pick(WIDE)
  local operand = field == "a.u64" and "math.abs(%s)" or "%s"
  if kind == 1 then
    return ("(%s %s a.%s)"):format(field, self:pick(words("+ - * / %")), self:pick(WIDE))
  elseif kind == 2 then
    return ("(%s %s %s)"):format(
      field,
      self:pick(words("+ - *")),
      operand:format(self:number(depth))
    )
  elseif kind == 3 then
    local name = self:pick(words("band bxor lshift rshift arshift"))
    return ("bit.%s(%s, %s)"):format(name, field, operand:format("a." .. self:pick(INTEGERS)))
  end
  return field
end

function Generator:condition()
  local text = ("%s %s %s"):format(self:number(1), self:pick(COMPARISONS), self:number(1))
  return self:pick({ text, text, text, "not (" .. text .. ")", "a.flag and " .. text })
end

function Generator:store()
  local kind = self:draw(10)
  if kind == 1 then
    return ("b.%s[%s] = %s"):format(self:pick(ARRAYS), self:index(1), signless(self:number(2)))
  elseif kind == 2 then
    return ("b.%s = %s"):format(self:pick({ self:pick(INTEGERS), self:pick(WIDE) }), self:wide(1))
  end
  return ("b.%s = %s"):format(self:pick(kind == 3 and WIDE or NUMBERS), signless(self:number(3)))
end

function Generator:statement()
  local kind = self:draw(14)
  if kind <= 2 then
    local text = ("local v%d = %s"):format(#self.locals + 1, self:number(2))
    self.locals[#self.locals + 1] = "v" .. #self.locals + 1
    return text
  elseif kind == 3 then
    return ("if %s then %s else %s end"):format(self:condition(), self:store(), self:store())
  elseif kind == 4 then
    return ("b.flag = %s"):format(self:condition())
  elseif kind == 5 and not self.has_loop then
    self.has_loop = true
    local text = "for k = -(a.u8 %% 2), 12 do if k <= 0 then b.%s = %s end end"
    return text:format(self:pick(NUMBERS), signless("k * " .. self:leaf()))
  end
  return self:store()
end

--- The source of a chunk that takes a buffer's handle, and returns an `each` for two rows.
function Generator:body()
  local lines = {
    "local Buffer, min, max = ..., math.min, math.max",
    "local two, half, minus_zero = 2, 0.5, -tonumber('0')",
    -- The JIT would make an integer of an upvalue that is never assigned.
    "local float_zero float_zero = math.sqrt(0)",
    "return function(ctx, a, b)",
    "local buffer, small = ctx:read(Buffer), a.u16 % 4 / 4",
  }
  for _ = 1, 8 do
    lines[#lines + 1] = self:statement()
  end
  return table.concat(lines, "\n") .. "\nend"
end

jit.off(true, true)

return generator
