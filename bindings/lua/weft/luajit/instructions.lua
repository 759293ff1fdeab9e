-- What the bytecode of a running function says.
--
-- Opcodes are numbered differently from release to release, and jit.vmdef, which names them, may
-- not be installed. So each number is read from a sample that is compiled here and never run.

---@type any
local util = require("jit.util")

local band, funcbc, rshift = bit.band, util.funcbc, bit.rshift

local instructions = {}

local function sample(code, position)
  return funcbc(assert(loadstring("local a, b, c " .. code)), 1 + (position or 1)) % 256
end

--- Opcodes, by LuaJIT's names for them.
---@type table<string, integer>
local OP = {
  ADDVN = sample("a = b + 1"),
  CALL = sample("a()", 2),
  CALLT = sample("return a()", 2),
  FNEW = sample("a = function() end"),
  FORI = sample("for _ = 1, 2 do end", 4),
  GGET = sample("a = g"),
  GSET = sample("g = a"),
  ISTC = sample("a = b or c"),
  JMP = sample("a = b or c", 2),
  KSHORT = sample("a = 1"),
  KSTR = sample("a = ''"),
  LEN = sample("a = #b"),
  MODVV = sample("a = b % c"),
  POW = sample("a = b ^ c"),
  TGETV = sample("a = b[c]"),
  TSETV = sample("a[b] = c"),
  VARG = sample("a = ..."),
}
-- The variants of one operation have kept their order since LuaJIT 2.0.
OP.SUBVN, OP.ADDNV, OP.SUBNV = OP.ADDVN + 1, OP.ADDVN + 5, OP.ADDVN + 6
OP.MODVN, OP.MODNV = OP.MODVV - 10, OP.MODVV - 5
OP.CALLMT, OP.KNUM = OP.CALLT - 1, OP.KSHORT + 1
OP.JFORI, OP.FORL = OP.FORI + 1, OP.FORI + 2
OP.TSETS, OP.TSETB = OP.TSETV + 1, OP.TSETV + 2
OP.UCLO, OP.UGET = OP.FNEW - 1, OP.FNEW - 6
OP.USETV, OP.USETS, OP.USETN, OP.USETP = OP.UCLO - 4, OP.UCLO - 3, OP.UCLO - 2, OP.UCLO - 1
instructions.OP = OP

--- A set of opcodes.
---@param names string separated by spaces
---@return table<integer, true>
function instructions.set(names)
  local set = {}
  for name in names:gmatch("%S+") do
    set[OP[name]] = true
  end
  return set
end

-- What an operand stands for.
local NONE, TARGET, BASE, VARIABLE, JUMP = 0, 1, 2, 3, 13

---@class weft.luajit.Instruction
---@field op integer
---@field a integer
---@field b? integer
---@field writes? integer the register that gets the result
---@field reads { a: integer?, b: integer?, c: integer? } the registers that are read one by one
---@field jump? integer the position that it may go to

---@param fn function
---@param position integer
---@return weft.luajit.Instruction? instruction nil outside the function
function instructions.at(fn, position)
  local word, modes = funcbc(fn, position)
  if not word then
    return nil
  end
  local mode_a, mode_b, mode_c = modes % 8, band(rshift(modes, 3), 15), band(rshift(modes, 7), 15)
  local a, b, c = band(rshift(word, 8), 255), nil, rshift(word, 16)
  if mode_b ~= NONE then
    b, c = rshift(c, 8), c % 256
  end
  return {
    op = word % 256,
    a = a,
    b = b,
    writes = (mode_a == TARGET or mode_a == BASE) and a or nil,
    reads = {
      a = mode_a == VARIABLE and a or nil,
      b = mode_b == VARIABLE and b or nil,
      c = mode_c == VARIABLE and c or nil,
    },
    jump = mode_c == JUMP and position + 1 + c - 0x8000 or nil,
  }
end

--- Whether a function has a loop. One that the JIT has compiled may be missed.
---@param fn function
---@return boolean
function instructions.has_loop(fn)
  for position = 1, (util.funcinfo(fn).bytecodes or 0) - 1 do
    local word, modes = funcbc(fn, position)
    -- The jump is the upper half, biased so that one backwards leaves the sign bit clear.
    if word >= 0 and band(rshift(modes, 7), 15) == JUMP then
      return true
    end
  end
  return false
end

---@param fn function
---@return integer
function instructions.count_parameters(fn)
  return util.funcinfo(fn).params or 0
end

--- What all closures of one function share, as a key for a weak table.
---@param fn function
---@return any
function instructions.prototype(fn)
  return util.funcinfo(fn).proto or fn
end

--- Where an instruction is, as "file:line".
---@param fn function
---@param position integer
---@return string? place nil for a built-in function or one of Weft's
function instructions.place(fn, position)
  local info = util.funcinfo(fn, position)
  if not info.currentline or info.linedefined < 0 or info.source:find("^=%[weft/") then
    return nil
  end
  return info.source:find("^@") and info.source:sub(2) .. ":" .. info.currentline or info.loc
end

local STORES = instructions.set("TSETV TSETS TSETB")

--- The registers that hold the objects that one line of a function stores into.
---@param fn function
---@param line integer
---@return integer[] registers numbered as debug.getlocal takes them
function instructions.stored_into(fn, line)
  local registers = {}
  for position = 1, util.funcinfo(fn).bytecodes - 1 do
    local word = funcbc(fn, position)
    if STORES[word % 256] and util.funcinfo(fn, position).currentline == line then
      registers[#registers + 1] = rshift(word, 24) + 1
    end
  end
  return registers
end

jit.off(true, true)

return instructions
