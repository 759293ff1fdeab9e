-- Turns a function's bytecode into instructions that say nothing of LuaJIT, for the compiler.
--
-- The order of the opcodes below is that of LuaJIT 2.1. It is compared with the samples of
-- instructions.lua, and with any other order no function is read.

local ffi = require("ffi")
local instructions = require("weft.luajit.instructions")
---@type any
local util = require("jit.util")

local band, funcbc, funck, rshift = bit.band, util.funcbc, util.funck, bit.rshift

local bytecode = {}

local ORDER = [[ISLT ISGE ISLE ISGT ISEQV ISNEV ISEQS ISNES ISEQN ISNEN ISEQP ISNEP ISTC ISFC IST
  ISF ISTYPE ISNUM MOV NOT UNM LEN ADDVN SUBVN MULVN DIVVN MODVN ADDNV SUBNV MULNV DIVNV MODNV ADDVV
  SUBVV MULVV DIVVV MODVV POW CAT KSTR KCDATA KSHORT KNUM KPRI KNIL UGET USETV USETS USETN USETP
  UCLO FNEW TNEW TDUP GGET GSET TGETV TGETS TGETB TGETR TSETV TSETS TSETB TSETM TSETR CALLM CALL
  CALLMT CALLT ITERC ITERN VARG ISNEXT RETM RET RET0 RET1 FORI JFORI FORL IFORL JFORL ITERL IITERL
  JITERL LOOP ILOOP JLOOP JMP]]

local NAMES, count = {}, 0
bytecode.is_known = true
for name in ORDER:gmatch("%S+") do
  NAMES[count], count = name, count + 1
  bytecode.is_known = bytecode.is_known and (instructions.OP[name] or count - 1) == count - 1
end

-- What the JIT writes over a loop that it has compiled, or has given up on.
local PATCHED = { JFORI = 1, IFORL = 1, JFORL = 1, IITERL = 1, JITERL = 1, ILOOP = 1, JLOOP = 1 }

-- A call's arguments follow the function, and on most builds an unused register.
local FIRST_ARGUMENT = ffi.abi("gc64") and 2 or 1

--- A register's number, or a list whose one item is a constant.
---@alias weft.luajit.Operand integer|any[]

--- One instruction. Which fields it has depends on `op`; see the readers below.
---@class weft.luajit.Step
---@field op string
---@field [string] any

--- A loop. Its statement takes the positions from `start` to `stop`.
---@class weft.luajit.Loop
---@field kind "number"|"iterator"|"while"
---@field start integer
---@field stop integer
---@field first integer of its body
---@field last integer
---@field again integer where its body goes for another round
---@field base integer its own registers start here, with the three values of a `for`
---@field variables? integer of an iterator
---@field assigned integer[] the registers below `base` that it writes
---@field has_exits boolean its body has a break, a goto or a return that leaves it

---@class weft.luajit.Code
---@field [integer] weft.luajit.Step
---@field parameters integer
---@field loops table<integer, weft.luajit.Loop> by `start`

local function object(fn, index)
  return { (funck(fn, -index - 1)) }
end

local function number(fn, index)
  return { (funck(fn, index)) }
end

local function register(_, index)
  return index
end

local function literal(_, value)
  return { value }
end

local PRIMITIVES = { [0] = {}, { false }, { true } }

local function primitive(_, index)
  return PRIMITIVES[index]
end

--- Each takes the operands A, B, C and D, the function, and where a jump would go.
---@type table<string, fun(a: any, b: any, c: any, d: any, fn: function, target: integer): table>
local READ = {}

-- A test takes the jump that follows it if its result differs from `negated`.
local function tests(plain, opposite, test, operand)
  for name, negated in pairs({ [plain] = false, [opposite] = true }) do
    READ[name] = function(a, _, _, d, fn)
      if operand then
        return { op = "branch", test = test, negated = negated, left = a, right = operand(fn, d) }
      end
      return { op = "branch", negated = negated, left = d, to = name:find("C$") and a or nil }
    end
  end
end
tests("ISLT", "ISGE", "lt", register)
tests("ISLE", "ISGT", "le", register)
tests("ISEQV", "ISNEV", "eq", register)
tests("ISEQS", "ISNES", "eq", object)
tests("ISEQN", "ISNEN", "eq", number)
tests("ISEQP", "ISNEP", "eq", primitive)
tests("ISTC", "ISFC")
tests("IST", "ISF")

for name, way in pairs({
  MOV = { "move", register },
  NOT = { "invert", register },
  UNM = { "negate", register },
  LEN = { "length", register },
  KSTR = { "move", object },
  KNUM = { "move", number },
  KPRI = { "move", primitive },
  GGET = { "global", object },
}) do
  READ[name] = function(a, _, _, d, fn)
    return { op = way[1], to = a, from = way[2](fn, d) }
  end
end

for _, operator in ipairs({ "add", "sub", "mul", "div", "mod", "pow" }) do
  local name = operator:upper()
  READ[operator == "pow" and name or name .. "VV"] = function(a, b, c)
    return { op = "arithmetic", operator = operator, to = a, left = b, right = c }
  end
  READ[name .. "VN"] = function(a, b, c, _, fn)
    return { op = "arithmetic", operator = operator, to = a, left = b, right = number(fn, c) }
  end
  READ[name .. "NV"] = function(a, b, c, _, fn)
    return { op = "arithmetic", operator = operator, to = a, left = number(fn, c), right = b }
  end
end

for suffix, operand in pairs({ V = register, S = object, B = literal }) do
  READ["TGET" .. suffix] = function(a, b, c, _, fn)
    return { op = "get", to = a, object = b, key = operand(fn, c) }
  end
  READ["TSET" .. suffix] = function(a, b, c, _, fn)
    return { op = "set", from = a, object = b, key = operand(fn, c) }
  end
end

function READ.KSHORT(a, _, _, d)
  return { op = "move", to = a, from = { d < 0x8000 and d or d - 0x10000 } }
end

function READ.KNIL(a, _, _, d)
  return { op = "clear", to = a, last = d }
end

function READ.UGET(a, _, _, d)
  return { op = "upvalue", to = a, index = d + 1 }
end

function READ.TNEW(a)
  return { op = "table", to = a, template = {} }
end

function READ.TDUP(a, _, _, d, fn)
  local template = {}
  for key, value in next, object(fn, d)[1] do
    -- Newer releases mark a key whose value comes later with the table itself.
    if type(value) ~= "table" then
      template[key] = value
    end
  end
  return { op = "table", to = a, template = template }
end

function READ.TSETM(a, _, _, d, fn)
  return { op = "append", object = a - 1, index = funck(fn, d) % 2 ^ 32 }
end

-- `spreads` adds what the last call or `...` gave. Without `results`, all are kept for the next.
local function call(a, arguments, spreads, b)
  local step = { op = "call", callee = a, first = a + FIRST_ARGUMENT, count = arguments }
  step.spreads, step.is_tail, step.results = spreads, not b, b and b > 0 and b - 1 or nil
  return step
end

function READ.CALL(a, b, c)
  return call(a, c - 1, false, b)
end

function READ.CALLM(a, b, c)
  return call(a, c, true, b)
end

function READ.CALLT(a, _, _, d)
  return call(a, d - 1, false)
end

function READ.CALLMT(a, _, _, d)
  return call(a, d, true)
end

function READ.VARG(a, b)
  return { op = "varargs", to = a, results = b > 0 and b - 1 or nil }
end

function READ.RET(a, _, _, d)
  return { op = "leave", first = a, count = d - 1 }
end
READ.RET0, READ.RET1 = READ.RET, READ.RET

function READ.RETM(a, _, _, d)
  return { op = "leave", first = a, count = d, spreads = true }
end

-- The registers from `live` up hold nothing that is read again.
function READ.JMP(a, _, _, _, _, target)
  return { op = "jump", target = target, live = a }
end
READ.ISNEXT = READ.JMP

function READ.UCLO(_, _, _, _, _, target)
  return { op = "jump", target = target, live = 256 }
end

for _, name in ipairs({ "FORI", "FORL", "ITERC", "ITERN", "ITERL", "LOOP" }) do
  READ[name] = function(a, b, _, _, _, target)
    return { op = "nothing", marks = name, base = a, variables = b - 1, goes_to = target }
  end
end

local UNSUPPORTED = {
  CAT = "it joins strings; keep numbers or enums in the data, and make the text in another system",
  FNEW = "it makes a function; define that outside the body, and pass it what it needs",
  GSET = "it assigns a global; use a local",
  KCDATA = "it has a 64-bit literal; write a plain number",
}
for _, name in ipairs({ "USETV", "USETS", "USETN", "USETP" }) do
  UNSUPPORTED[name] = "it assigns an upvalue; use a local"
end

local function describe_loop(code, loop)
  local is_assigned = {}
  loop.assigned, loop.has_exits = {}, false
  for position = loop.first, loop.last do
    local step = code[position]
    for index = step.to or loop.base, math.min(step.last or step.to or -1, loop.base - 1) do
      loop.assigned[#loop.assigned + 1] = not is_assigned[index] and index or nil
      is_assigned[index] = true
    end
    local target = step.target or loop.again
    local is_inside = target == loop.again or (target >= loop.first and target <= loop.last)
    loop.has_exits = loop.has_exits or not is_inside or step.op == "leave" or step.is_tail == true
  end
  code.loops[loop.start] = loop
end

local function while_loop(code, start, stop)
  local base = 256
  for position = stop, start, -1 do
    base = code[position].marks == "LOOP" and code[position].base or base
  end
  local loop = { kind = "while", start = start, stop = stop, first = start, last = stop }
  loop.again, loop.base = start, base
  return loop
end

local function find_loops(code)
  for position, step in ipairs(code) do
    local loop
    if step.marks == "FORL" then
      loop = { kind = "number", again = position, base = step.base }
    elseif step.marks == "ITERL" then
      loop = { kind = "iterator", again = position - 1, base = step.base - 3 }
      loop.variables = code[position - 1].variables
    elseif step.target and step.target <= position then
      describe_loop(code, while_loop(code, step.target, position))
    end
    if loop then
      loop.start, loop.stop = step.goes_to - 1, position
      loop.first, loop.last = step.goes_to, loop.again - 1
      describe_loop(code, loop)
    end
  end
end

local function decode(fn, info)
  local code = { parameters = info.params, loops = {} }
  for position = 1, info.bytecodes - 1 do
    local word = funcbc(fn, position)
    local name, d = NAMES[band(word, 255)], rshift(word, 16)
    if PATCHED[name] then
      -- A dump has the instructions as they were at first.
      return decode(assert(loadstring(string.dump(fn))), info)
    elseif READ[name] then
      local a = band(rshift(word, 8), 255)
      code[position] = READ[name](a, rshift(d, 8), band(d, 255), d, fn, position + 1 + d - 0x8000)
    else
      local reason = UNSUPPORTED[name] or "it uses an instruction that the compiler does not know"
      code[position] = { op = "unsupported", reason = reason }
    end
  end
  find_loops(code)
  return code
end

local decoded = setmetatable({}, { __mode = "k" })

--- The instructions of a Lua function; nil for a C function. `is_known` must hold.
---@param fn function
---@return weft.luajit.Code?
function bytecode.read(fn)
  local info = util.funcinfo(fn)
  local key = info.proto or fn
  if info.bytecodes and not decoded[key] then
    decoded[key] = decode(fn, info)
  end
  return decoded[key]
end

jit.off(true, true)

return bytecode
