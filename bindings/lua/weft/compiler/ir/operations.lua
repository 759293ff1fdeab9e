-- The operations of the IR, and the identities that simplify them as they are added.
--
-- A value has one of four kinds. A "number" is a double in each lane, "bits" are 64 raw bits in
-- each lane, and a "boolean" is a mask of lanes. A "word" is one 64-bit integer or address for all
-- lanes.

--- The kind of each operation's result. "same" is that of its last operand, and "none" marks an
-- operation that is there for its effect.
---@type table<string, string>
local KINDS = {}

local function declare(kind, names)
  for name in names:gmatch("%S+") do
    KINDS[name] = kind
  end
end

-- `widen` takes floats from the lower half of a vector. `flip` and `keep` are xor and and, for the
-- sign. `cast` and `recast` only change the kind. `round` has the direction as its detail.
declare("number", "add sub mul div min max sqrt round widen flip keep cast")
-- The `32` shifts work on each half of a lane. `narrow` and `spread` go between lanes and the
-- halves of the lower lanes. `permute` (indices, bits) and `blend` (choice, yes, no) also work on
-- halves. `fill` is all ones where a mask holds.
declare("bits", "iadd isub imul32 band bor bxor shl shr shl32 shr32 sar32 narrow spread")
declare("bits", "permute blend fill splat recast")
-- With four lanes, these are quicker than a `permute` on some processors. `upper` moves the upper
-- half of a vector down, `shuffle` takes two floats from each operand, and `zip` takes them in
-- turn.
declare("bits", "upper shuffle zip")
-- These need eight lanes. `permute_two` (indices, a, b) counts on from the halves of a into b.
declare("bits", "permute_two imul64 to_int64")
declare("number", "from_int64 from_uint64")
-- `except` (a, b) is a and not b. `first_lanes` takes their count, as a word.
declare("boolean", "lt le eq ieq igt both either except differ first_lanes")
declare("same", "select")
-- `lane_bits` has a bit for each lane of a mask. `if_any` (mask, yes, no) chooses a word.
declare("word", "wadd wsub wmul to_word lane_bits count if_any")
-- Loads, whose detail has the offset and the size: `broadcast` (address) gives one item to all
-- lanes, `load_chunk` (address, halves) consecutive memory, and `gather` (addresses) an item for
-- each lane. `element` (address, index, length, mask) is the address of an item.
declare("bits", "broadcast load_chunk gather")
declare("word", "load_word element")
-- `require` (mask, condition) gives the rows back to Lua unless the condition holds in the mask.
declare("none", "require store_word store_chunk scatter")

---@type table<string, fun(ir: weft.compiler.Ir, a: any, b: any, c: any): weft.compiler.Node?>
local SIMPLIFY = {}

for name, compute in
  pairs(assert(loadstring([[
  return {
    add = function(a, b) return a + b end, sub = function(a, b) return a - b end,
    mul = function(a, b) return a * b end, div = function(a, b) return a / b end,
    lt = function(a, b) return a < b end, le = function(a, b) return a <= b end,
    eq = function(a, b) return a == b end,
  }]]))())
do
  SIMPLIFY[name] = function(ir, a, b)
    return a.value and b.value and ir:constant(compute(a.value, b.value)) or nil
  end
end

local function negated(ir, mask)
  return mask.op == "except" and mask[1] == ir.TRUE and mask[2] or nil
end

function SIMPLIFY.both(ir, a, b)
  if a == ir.TRUE or b == ir.FALSE or a == b then
    return b
  elseif b == ir.TRUE or a == ir.FALSE then
    return a
  elseif negated(ir, b) then
    return ir:add("except", a, b[2])
  end
  return negated(ir, a) and ir:add("except", b, a[2])
end

function SIMPLIFY.either(ir, a, b)
  if a == ir.FALSE or b == ir.TRUE or a == b then
    return b
  elseif b == ir.FALSE or a == ir.TRUE then
    return a
  end
  return (negated(ir, a) == b or negated(ir, b) == a) and ir.TRUE or nil
end

function SIMPLIFY.except(ir, a, b)
  if b == ir.FALSE then
    return a
  elseif a == ir.FALSE or b == ir.TRUE or a == b then
    return ir.FALSE
  end
  return negated(ir, b) and ir:add("both", a, b[2])
end

function SIMPLIFY.differ(ir, a, b)
  if a.op == "constant" then
    a, b = b, a
  end
  return b == ir.FALSE and a or b == ir.TRUE and ir:invert(a) or nil
end

function SIMPLIFY.select(ir, mask, yes, no)
  if mask == ir.TRUE or yes == no then
    return yes
  elseif mask == ir.FALSE then
    return no
  elseif yes.kind == "boolean" then
    return ir:add("either", ir:add("both", mask, yes), ir:add("except", no, mask))
  end
  return negated(ir, mask) and ir:add("select", mask[2], no, yes)
end

function SIMPLIFY.narrow(_, number)
  return number.op == "widen" and number[1] or nil
end

function SIMPLIFY.wadd(ir, a, b)
  if b.value == 0 then
    return a
  elseif a.value then
    return b.value and ir:word(a.value + b.value) or ir:add("wadd", b, a)
  end
  local has_two_constants = b.value and a.op == "wadd" and a[2].value
  return has_two_constants and ir:add("wadd", a[1], ir:add("wadd", a[2], b)) or nil
end

function SIMPLIFY.wsub(ir, a, b)
  return b.value and ir:add("wadd", a, ir:word(0 - b.value))
end

function SIMPLIFY.wmul(ir, a, b)
  return b.value == 1 and a or a.value and b.value and ir:word(a.value * b.value) or nil
end

function SIMPLIFY.if_any(ir, mask, yes)
  return mask == ir.TRUE and yes or nil
end

function SIMPLIFY.require(ir, mask, condition)
  return (mask == ir.FALSE or condition == ir.TRUE or mask == condition) and ir.TRUE or nil
end

jit.off(true, true)

return { KINDS = KINDS, SIMPLIFY = SIMPLIFY }
