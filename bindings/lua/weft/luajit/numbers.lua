-- Keeps compiled arithmetic to the interpreter's results. It switches off, as narrowly as it can,
-- each optimisation that may change one. All releases so far need these rules, and one that does
-- not loses only a little time to them.
--
-- The rest of the job is in data/integers.lua, for stores, and in luajit/replacements.lua.

local events = require("weft.luajit.events")
local ffi = require("ffi")
local instructions = require("weft.luajit.instructions")
local options = require("weft.luajit.options")
---@type any
local util = require("jit.util")

local OP, at = instructions.OP, instructions.at

local numbers = {}

local function on_each(names, listener)
  for op in pairs(instructions.set(names)) do
    events.on(op, listener)
  end
end

local NEVER_MINUS_ZERO = instructions.set("KSHORT KNUM LEN ADDVN ADDNV SUBVN SUBNV")

local function may_start_at_minus_zero(fn, position, register)
  repeat
    position = position - 1
    local instruction = at(fn, position)
    if instruction and instruction.writes == register then
      -- After a jump, this is only one of the values that `a and b or c` can give.
      return not NEVER_MINUS_ZERO[instruction.op] or at(fn, position - 1).op == OP.JMP
    end
  until position <= 1
  return true
end

-- The comparisons have the lowest opcodes.
local function shows_sign(instruction, register)
  local op, reads = instruction.op, instruction.reads
  if op < OP.ISTC or NEVER_MINUS_ZERO[op] then
    return false
  end
  local is_key = op == OP.TGETV or op == OP.TSETV
  return reads.a == register or reads.b == register or (reads.c == register and not is_key)
end

-- As an integer, the counter of `for dx = -r, r` would start at 0 where the interpreter's is -0.
local function may_count_in_integers(fn, position)
  local loop = assert(at(fn, position))
  if may_start_at_minus_zero(fn, position, loop.a) then
    for inside = position + 1, loop.jump - 2 do
      if shows_sign(at(fn, inside), loop.a + 3) then
        return false
      end
    end
  end
  return true
end

-- "narrow" converts the operands of a sum to integers one by one, so that 100 - 2.5 is cut to 98.
-- But it also gives loops and `%` integer arithmetic, which is exact, and worth keeping.
local function limit_narrowing()
  local function allow()
    options.change("instruction", "+narrow", "-narrow")
  end
  local function allow_for_loop(_, fn, position)
    if may_count_in_integers(fn, position) then
      allow()
    end
  end
  jit.opt.start("-narrow")
  on_each("MODVV MODVN MODNV", allow)
  on_each("FORI JFORI", allow_for_loop)
  -- A trace may begin at a loop's end, or just inside it.
  events.on("start", function(recording)
    local fn, position = assert(recording.fn), recording.position
    local first, before = at(fn, position), at(fn, position - 1)
    if before and before.op == OP.JFORI and recording.is_side then
      allow_for_loop(recording, fn, position - 1)
    elseif first and first.op == OP.FORL then
      allow_for_loop(recording, fn, first.jump - 1)
    end
  end)
end

local LITERALS = instructions.set("KSHORT KNUM")

-- Folding turns x ^ 2 into x * x, which the C library's pow does not always equal. The pass that
-- optimises loops folds again, but cannot see through a literal that was recorded unfolded.
local function keep_pow(recording)
  options.suspend("instruction", "fold")
  if not LITERALS[recording.previous_op] then
    options.suspend("trace", "loop")
  end
end

-- Of an instruction of the JIT: the modes of a conversion's operands, and the kinds of it that
-- round unlike the interpreter, as 32 * to + from.
local REFERENCE_AND_LITERAL, FLOAT, DOUBLE, INT64, UINT64 = 4, 13, 14, 21, 22
local INEXACT = { [32 * FLOAT + INT64] = true, [32 * FLOAT + UINT64] = true }
INEXACT[32 * DOUBLE + UINT64] = true

local before_store = 0

-- A store is the last instruction, and its conversion is among those that came with it. Some
-- releases of 2026 lose that conversion, and then the store's value still has the old type.
local function is_inexact_store(trace)
  local last = util.traceinfo(trace).nins
  local _, store, _, value = util.traceir(trace, last)
  if not value or value <= 0 or last <= before_store then
    return false
  end
  local modes, source, _, kind = util.traceir(trace, value)
  if not modes then
    return false
  elseif value > before_store and modes % 128 == REFERENCE_AND_LITERAL and INEXACT[kind % 1024] then
    return true
  end
  return store % 32 == FLOAT and INEXACT[32 * FLOAT + source % 32]
end

local function refuse_inexact_store(recording)
  if is_inexact_store(recording.trace) then
    events.refuse("it stores a 64-bit integer in a float or a double; call tonumber on it first")
  end
end

local function check_store(recording)
  before_store = util.traceinfo(recording.trace).nins
  events.after(refuse_inexact_store)
end

-- A fused multiply-add rounds once where the interpreter rounds twice. Releases that have no option
-- for it fuse whenever the processor can.
local function stop_fused_multiply_add()
  if not pcall(jit.opt.start, "-fma") and jit.arch ~= "x64" and jit.arch ~= "x86" then
    jit.opt.start("-fuse")
  end
end

--- Puts the rules in force for what is compiled from now on.
function numbers.start()
  if options.is_on("narrow") then
    limit_narrowing()
  end
  events.on(OP.POW, keep_pow)
  events.on(math.pow, keep_pow)
  -- Folding takes the exponent for an int, which the interpreter does not.
  events.on(math.ldexp, function()
    options.suspend("instruction", "fold")
  end)
  events.on(debug.getmetatable(ffi.new("char")).__newindex, check_store)
  stop_fused_multiply_add()
end

jit.off(true, true)

return numbers
