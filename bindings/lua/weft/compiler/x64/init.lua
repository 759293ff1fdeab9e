-- The back end: from the IR to two functions in x86-64 machine code, with AVX2 or AVX-512.
--
-- Each takes the frame, and returns 0, or 1 for Lua to take over. This file has their entry and
-- exit, and all other control flow.

local Machine = require("weft.compiler.x64.machine")
local ffi = require("ffi")
local passes = require("weft.compiler.ir.passes")
local registers = require("weft.compiler.registers")

local RAX, RBX, RSP, MASK = Machine.RAX, Machine.RBX, Machine.RSP, Machine.MASK

---@type table<string, fun(m: weft.compiler.Machine, node: weft.compiler.Node)>
local emit = {}
for _, part in ipairs({
  require("weft.compiler.x64.compute"),
  (require("weft.compiler.x64.memory")),
}) do
  for op, emitter in pairs(part) do
    emit[op] = emitter
  end
end

function emit.require(m, node)
  if m.has_masks then
    m.code:vector("ktestb", m:use(node[2], 0), nil, m:use(node[1], MASK))
  else
    m.code:vector("vtestpd", m:use(node[2], 0), nil, m:place(node[1]))
  end
  m.code:jump("ae", m.give_up)
end

function emit.enter(m, node)
  m:assign(node.phis, 1)
  m.code:place(node)
end

-- The variables change only if the loop goes on, since what follows it may use them.
function emit.again(m, node)
  local code, enter, done = m.code, node.enter, {}
  if node[1] ~= m.ir.TRUE then
    m:test_any(node[1])
    code:jump("e", done)
  end
  if node[2] then
    code:general("cmp", m:use(node[2], RAX), m:place(node[3]))
  end
  if node[2] and not m:assign(enter.phis, "next", true) then
    code:jump("l", enter)
  else
    if node[2] then
      code:jump("ge", done)
    end
    m:assign(enter.phis, "next")
    code:jump(nil, enter)
  end
  code:place(done)
end

local ARGUMENT_SIZE = 64

-- Calls the kernel's `serve` with a site, unless the mask, which is the first operand, is empty.
-- The other operands go through the frame, and so does the result.
function emit.call(m, node)
  local code, done, live = m.code, {}, {}
  if node[1] ~= m.ir.TRUE then
    m:test_any(node[1])
    code:jump("e", done)
  end
  for index = 2, #node do
    local memory = { base = RBX, offset = m.arguments + (index - 2) * ARGUMENT_SIZE }
    m:move(m:file(node[index]), memory, m:place(node[index]))
  end
  for _, value in ipairs(m.values) do
    if value.defined >= node.position then
      break
    elseif value.register and value.last > node.position then
      live[#live + 1] = value
      m:move(m:file(value), m:home(value), value.register)
    end
  end
  code:plain("vzeroupper")
  code:general("mov", m.convention[1], RBX)
  code:general("lea", m.convention[2], { base = RBX, offset = node.detail.site })
  code:general("call", nil, m.member("serve"))
  code:general("test_to4", RAX, RAX)
  code:jump("ne", m.give_up)
  for _, value in ipairs(live) do
    m:move(m:file(value), value.register, m:home(value))
  end
  code:place(done)
  if node.kind ~= "none" then
    m:move(m:file(node), m:place(node), m.member("result"))
  end
end

-- Windows wants 32 bytes below a call for the callee's use, and vectors 6 to 15 preserved.
local SHADOW = 32

local function each_saved_vector(m, name)
  for index = 0, m.convention.vectors - 1 do
    m.code:vector(name, 6 + index, nil, { base = RSP, offset = SHADOW + 16 * index })
  end
end

local function emit_function(m, line)
  local code, saved = m.code, m.convention.saved
  -- With the return address and an even number of registers, this aligns the stack to 16 bytes.
  local stack = SHADOW + 16 * m.convention.vectors + 8
  m.values, m.give_up, m.asides = registers.allocate(line, m.available), {}, {}
  code:plain("endbr64")
  for _, register in ipairs(saved) do
    code:general("push", nil, register)
  end
  code:general("add_constant", nil, RSP, -stack)
  each_saved_vector(m, "vmovdqu_to")
  code:general("mov", RBX, m.convention[1])
  for _, node in ipairs(line) do
    emit[node.op](m, node)
  end
  code:general("mov_constant", nil, RAX, 0)
  local leave = code:place({})
  code:plain("vzeroupper")
  each_saved_vector(m, "vmovdqu")
  code:general("add_constant", nil, RSP, stack)
  for index = #saved, 1, -1 do
    code:general("pop", nil, saved[index])
  end
  code:plain("ret")
  code:place(m.give_up)
  code:general("mov_constant", nil, RAX, 1)
  code:jump(nil, leave)
  for _, aside in ipairs(m.asides) do
    aside()
  end
end

local function count_arguments(line)
  local most = 0
  for _, node in ipairs(line) do
    most = node.op == "call" and math.max(most, #node - 1) or most
  end
  return most
end

local DOUBLES, HALVES = ffi.typeof("double *"), ffi.typeof("int32_t *")
local WORDS = ffi.typeof("int64_t *")

local function write_constant(m, node, address)
  local lanes, halves = m.ir.lanes, node.halves
  if node.kind == "boolean" then
    ffi.fill(address, m.has_masks and 1 or 8 * lanes, node.value and 255 or 0)
  elseif node.kind == "word" then
    ffi.cast(WORDS, address)[0] = node.value
  elseif halves then
    local items = ffi.cast(HALVES, address)
    for index = 0, 2 * lanes - 1 do
      items[index] = bit.tobit(halves[index % #halves + 1])
    end
  else
    local items = ffi.cast(DOUBLES, address)
    for lane = 0, lanes - 1 do
      items[lane] = node.value
    end
  end
end

---@class weft.compiler.Object
---@field code string
---@field unit integer where the second function starts
---@field arguments integer the offset in the frame of a call's arguments
---@field blank integer that of the zeros

--- Adds to the program's frame, and to its fillers.
---@param ir weft.compiler.Ir
---@param convention "system_v"|"windows"
---@return weft.compiler.Object
return function(ir, convention)
  local setup, unit = passes.finish(ir)
  local m = Machine.new(ir, convention)
  local most = math.max(count_arguments(setup), count_arguments(unit))
  m.arguments = ir:reserve(most * ARGUMENT_SIZE, ARGUMENT_SIZE)
  registers.share(setup, unit)
  emit_function(m, setup)
  local start = m.code.size
  emit_function(m, unit)
  table.insert(ir.fillers, function(frame)
    for _, node in ipairs(m.constants) do
      write_constant(m, node, frame + node.home.offset)
    end
  end)
  return { code = m.code:finish(), unit = start, arguments = m.arguments, blank = m.blank }
end
