-- Conversions between numbers, bits and words, written in the IR.
--
-- Only AVX-512 has instructions between doubles and 64-bit integers. But a double from 2^52 to 2^53
-- has a whole number as its low bits, so adding MAGIC converts one way, and subtracting it the
-- other.

local numbers = {}

local MAGIC = 2 ^ 52 + 2 ^ 51

--- The conversions hold for numbers of a smaller magnitude than this.
numbers.LIMIT = 2 ^ 51

local ROUNDINGS = { floor = math.floor, ceil = math.ceil, trunc = math.modf }

---@param ir weft.compiler.Ir
---@param direction "floor"|"ceil"|"trunc"
---@param number weft.compiler.Node
---@return weft.compiler.Node
function numbers.round(ir, direction, number)
  if number.value then
    return ir:constant((ROUNDINGS[direction](number.value)))
  elseif numbers.is_whole(number) then
    return number
  end
  return ir:share(direction, { number, op = "round", kind = "number", detail = direction })
end

--- Whether a number is known to have no fraction. It may still be infinite, or NaN.
---@param number weft.compiler.Node
---@return boolean
function numbers.is_whole(number)
  if number.is_whole == nil then
    local op = number.op
    if op == "add" or op == "sub" or op == "mul" then
      number.is_whole = numbers.is_whole(number[1]) and numbers.is_whole(number[2])
    else
      number.is_whole = op == "round" or (op == "constant" and number.value % 1 == 0)
    end
  end
  return number.is_whole
end

---@param ir weft.compiler.Ir
---@param number weft.compiler.Node
---@return weft.compiler.Node
function numbers.abs(ir, number)
  return number.value and ir:constant(math.abs(number.value))
    or ir:add("keep", number, ir:bits(-1, 0x7fffffff))
end

---@param ir weft.compiler.Ir
---@param number weft.compiler.Node
---@return weft.compiler.Node
function numbers.negate(ir, number)
  return number.value and ir:constant(-number.value) or ir:add("flip", number, ir:bits(0, 2 ^ 31))
end

--- The mask of the lanes whose magnitude is below a limit.
---@param ir weft.compiler.Ir
---@param number weft.compiler.Node
---@param limit number
---@return weft.compiler.Node
function numbers.is_below(ir, number, limit)
  return number.low_bits and limit > 2 ^ 32 and ir.TRUE
    or ir:add("lt", numbers.abs(ir, number), ir:constant(limit))
end

--- Bits whose lower half is what bit.tobit gives, for any number.
---@param ir weft.compiler.Ir
---@param number weft.compiler.Node
---@return weft.compiler.Node
function numbers.low_bits(ir, number)
  if number.value then
    return ir:bits(bit.tobit(number.value))
  end
  return number.low_bits or ir:add("add", number, ir:constant(MAGIC))
end

--- The 64-bit integer that is left of a number without its fraction.
---@param ir weft.compiler.Ir
---@param number weft.compiler.Node
---@return weft.compiler.Node
function numbers.to_integer(ir, number)
  if ir.lanes == 8 then
    return ir:add("to_int64", number)
  end
  local magic = ir:constant(MAGIC)
  return ir:add("isub", ir:add("add", numbers.round(ir, "trunc", number), magic), magic)
end

--- The number for a 64-bit integer whose magnitude is below LIMIT.
---@param ir weft.compiler.Ir
---@param bits weft.compiler.Node
---@return weft.compiler.Node
function numbers.from_integer(ir, bits)
  local magic = ir:constant(MAGIC)
  local number = ir.lanes == 8 and ir:add("from_int64", bits)
    or ir:add("sub", ir:add("iadd", bits, magic), magic)
  number.is_whole = true
  return number
end

--- The number for an integer of up to 32 bits at the bottom of each lane. The rest is ignored.
---@param ir weft.compiler.Ir
---@param bits weft.compiler.Node
---@param size integer in bytes
---@param is_signed boolean
---@return weft.compiler.Node
function numbers.from_low_bits(ir, bits, size, is_signed)
  local sign = is_signed and 2 ^ (8 * size - 1) or 0
  local own = ir:add("band", bits, ir:bits(2 ^ (8 * size) - 1))
  local number =
    ir:add("sub", ir:add("bxor", own, ir:bits(sign, 0x43300000)), ir:constant(2 ^ 52 + sign))
  number.is_whole, number.low_bits = true, size == 4 and bits or nil
  return number
end

--- The nearest number to any 64-bit integer. Its halves are exact, so their sum is rounded once.
---@param ir weft.compiler.Ir
---@param bits weft.compiler.Node
---@param is_signed boolean
---@return weft.compiler.Node
function numbers.from_wide(ir, bits, is_signed)
  if ir.lanes == 8 then
    return ir:add(is_signed and "from_int64" or "from_uint64", bits)
  end
  local high = numbers.from_low_bits(ir, ir:add("shr", bits, ir:bits(32)), 4, is_signed)
  local low = numbers.from_low_bits(ir, bits, 4, false)
  return ir:add("add", ir:add("mul", high, ir:constant(2 ^ 32)), low)
end

--- The number for a word. It remembers the word, which then serves as an index as it is.
---@param ir weft.compiler.Ir
---@param word weft.compiler.Node
---@return weft.compiler.Node
function numbers.from_word(ir, word)
  if word.value then
    return ir:constant(word.value)
  end
  local number = numbers.from_integer(ir, ir:add("splat", word))
  number.word = word
  return number
end

--- The word that equals a number, if that is known without a conversion.
---@param ir weft.compiler.Ir
---@param number weft.compiler.Node
---@return weft.compiler.Node?
function numbers.word_of(ir, number)
  local op, value = number.op, number.value
  if value then
    return value % 1 == 0 and math.abs(value) <= 2 ^ 32 and ir:word(value) or nil
  elseif not number.word and (op == "add" or op == "sub") and number[2].value then
    local a, b = numbers.word_of(ir, number[1]), numbers.word_of(ir, number[2])
    return a and b and ir:add("w" .. op, a, b)
  end
  return number.word
end

--- The word that equals a uniform number. If there is none, the lanes of the mask go back to Lua.
---@param ir weft.compiler.Ir
---@param mask weft.compiler.Node
---@param number weft.compiler.Node
---@return weft.compiler.Node
function numbers.exact_word(ir, mask, number)
  local word = numbers.word_of(ir, number)
  if not word then
    local is_whole = ir:add("eq", numbers.round(ir, "floor", number), number)
    ir:add("require", mask, ir:add("both", is_whole, numbers.is_below(ir, number, 2 ^ 40)))
  end
  return word or ir:add("to_word", number)
end

--- The lower 64 bits of the product of two integers.
---@param ir weft.compiler.Ir
---@param bits weft.compiler.Node
---@param other weft.compiler.Node
---@return weft.compiler.Node
function numbers.multiply(ir, bits, other)
  if ir.lanes == 8 then
    return ir:add("imul64", bits, other)
  end
  local half = ir:bits(32)
  local across = ir:add(
    "iadd",
    ir:add("imul32", ir:add("shr", bits, half), other),
    ir:add("imul32", bits, ir:add("shr", other, half))
  )
  return ir:add("iadd", ir:add("imul32", bits, other), ir:add("shl", across, half))
end

--- The mask of the first lanes.
---@param ir weft.compiler.Ir
---@param count weft.compiler.Node a word that is not negative
---@return weft.compiler.Node
function numbers.first_lanes(ir, count)
  local mask = ir:add("first_lanes", count)
  mask.is_uniform = false
  return mask
end

jit.off(true, true)

return numbers
