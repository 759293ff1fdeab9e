-- Machine code for loads and stores. No instruction here touches the memory of a lane that is
-- outside its mask.

local Machine = require("weft.compiler.x64.machine")

local RAX, RCX, RDX, RBX = Machine.RAX, Machine.RCX, Machine.RDX, Machine.RBX
local R10, R11, MASK = Machine.R10, Machine.R11, Machine.MASK
local ZEROING = 128

---@type table<string, fun(m: weft.compiler.Machine, node: weft.compiler.Node)>
local emit = {}

local function address(m, node)
  return { base = m:use(node[1], RAX), offset = node.detail.offset }
end

local function load_integer(m, register, memory, size, is_signed)
  local name = size == 8 and "mov" or is_signed and "movsx" .. size or size == 4 and "mov4"
  m.code:general(name or ("movzx" .. size), register, memory)
end

function emit.load_word(m, node)
  local target = m:target(node)
  load_integer(m, target, address(m, node), node.detail.size, node.detail.is_signed)
  m:keep(node, target)
end

function emit.store_word(m, node)
  m.code:general("mov_to8", m:use(node[2], RCX), address(m, node))
end

function emit.broadcast(m, node)
  local target, name = m:target(node), node.detail.size == 4 and "vbroadcastss" or "vbroadcastsd"
  m.code:vector(name, target, nil, address(m, node))
  m:keep(node, target)
end

-- An index that is out of bounds is no fault if no lane wants it. The loads then get zeros.
function emit.element(m, node)
  local code, outside, done = m.code, {}, {}
  local index = m:use(node[2], RAX)
  code:general("cmp", index, m:place(node[3]))
  code:jump("ae", outside)
  code:general("imul_constant", RAX, index, node.detail)
  code:general("add", RAX, m:place(node[1]))
  code:place(done)
  m:keep(node, RAX)
  m.asides[#m.asides + 1] = function()
    code:place(outside)
    m:test_any(node[4])
    code:jump("ne", m.give_up)
    code:general("lea", RAX, { base = RBX, offset = m.blank })
    code:jump(nil, done)
  end
end

-- Where rows have four or eight bytes, their mask serves as it is.
local function move_masked(m, node, direction, register)
  local width, name, mask = node.detail.size, "vmovups", MASK
  if node[2].kind == "boolean" then
    name, mask = width == 64 and "vmovupd" or name, m:use(node[2], MASK)
  else
    m.code:vector("vpmovd2m", MASK, nil, m:use(node[2], 1))
  end
  mask = mask + (direction == "" and ZEROING or 0)
  m.code:vector(name .. direction, register, nil, address(m, node), nil, width, mask)
end

-- Masked loads and stores are slow on some processors: AVX2's always, and AVX-512's where they miss
-- the cache. Most chunks are whole. The count of rows, if it is given, is the quickest way to tell.
local function move_chunk(m, node, direction, register, count)
  if m.has_masks and not count then
    return move_masked(m, node, direction, register)
  end
  local code, width, memory, partial = m.code, node.detail.size, address(m, node), {}
  if count then
    code:general("cmp_constant", nil, m:place(count), m.ir.lanes)
  else
    code:vector("vtestps", m:use(node[2], 1), nil, m:place(m.ir.TRUE), nil, width)
  end
  code:jump(count and "l" or "ae", partial)
  code:vector("vmovups" .. direction, register, nil, memory, nil, width)
  local done = code:place({})
  m.asides[#m.asides + 1] = function()
    code:place(partial)
    if m.has_masks then
      move_masked(m, node, direction, register)
    else
      code:vector("vmaskmovps" .. direction, register, m:use(node[2], 1), memory, nil, width)
    end
    code:jump(nil, done)
  end
end

function emit.load_chunk(m, node)
  local target = m:target(node)
  move_chunk(m, node, "", target, node[3])
  m:keep(node, target)
end

function emit.store_chunk(m, node)
  move_chunk(m, node, "_to", m:use(node[3], 0), node[4])
end

-- The instruction adds its lanes to a base, and clears its mask.
local function gather_at_once(m, node)
  local name = node.detail.size == 8 and "vgatherqpd" or "vgatherqps"
  m:move("vector", 1, m:place(node[1]))
  m:move("word", RAX, m:place(m.ir:word(0)))
  m:move("mask", MASK, m:place(m.ir.TRUE))
  m.code:vector("vxorps", 0, 0, 0)
  m.code:vector(name, 0, nil, { base = RAX, offset = 0, index = 1 }, nil, nil, MASK)
  m:keep(node, 0)
end

-- With AVX2 the lanes are loaded one by one, since the gathers of many such processors are slower.
function emit.gather(m, node)
  if m.has_masks then
    return gather_at_once(m, node)
  end
  local code, size, addresses = m.code, node.detail.size, m:home(node[1])
  local function load_half(register, first)
    for item = 0, 16 / size - 1 do
      code:general("mov", RAX, { base = RBX, offset = addresses.offset + 8 * (first + item) })
      local memory = { base = RAX, offset = 0 }
      if item == 0 then
        code:vector(size == 8 and "vmovsd" or "vmovss", register, nil, memory)
      elseif size == 8 then
        code:vector("vmovhps", register, register, memory)
      else
        code:vector("vinsertps", register, register, memory, 16 * item)
      end
    end
  end
  m:move("vector", addresses, m:place(node[1]))
  load_half(0, 0)
  if size == 8 then
    load_half(1, 2)
    code:vector("vinsertf128", 0, 0, 1, 1)
  end
  m:keep(node, 0)
end

--- One write of a `scatter`. The numbers are positions among its operands.
---@class weft.compiler.Write
---@field lanes integer a word with a bit for each lane that writes
---@field addresses integer
---@field size integer
---@field format "float"|"double"|"signed"|"unsigned"
---@field value? integer a number for a float or a double, and otherwise bits
---@field steps? { op: string, operand: integer, lanes: integer, is_reversed: boolean? }[]
---@field is_logged? boolean the old contents go to the undo log

local TARGET = { base = RDX, offset = 0 }
local ENTRY_SIZE = 24

local function lane_of(m, node)
  return { base = RBX, offset = m:home(node).offset, index = RCX, scale = 8 }
end

local function skip_unless(m, lanes)
  m.code:general("bt_to8", RCX, m:use(lanes, RAX))
  return m.code:jump("ae", {})
end

local function log_old(m, write)
  load_integer(m, RAX, TARGET, write.size)
  m.code:general("mov_to8", RAX, { base = R10, offset = 0 })
  m.code:general("mov_to8", RDX, { base = R10, offset = 8 })
  m.code:general("mov_constant", nil, { base = R10, offset = 16 }, write.size)
  m.code:general("add_constant", nil, R10, ENTRY_SIZE)
end

-- Leaves in vector 0 what the steps make of the present contents.
local function update(m, node, write)
  local code = m.code
  if write.format == "double" then
    code:vector("vmovsd", 0, nil, TARGET)
  elseif write.format == "float" then
    code:vector("vmovss", 0, nil, TARGET)
    code:vector("vcvtss2sd", 0, 0, 0)
  else
    load_integer(m, RAX, TARGET, write.size, write.format == "signed")
    code:vector("vxorps", 0, 0, 0)
    code:vector("vcvtsi2sd", 0, 0, RAX)
  end
  for _, step in ipairs(write.steps) do
    local operand, lanes = lane_of(m, node[step.operand]), node[step.lanes]
    local skip = lanes ~= node[write.lanes] and skip_unless(m, lanes) or {}
    if step.op == "set" then
      code:vector("vmovsd", 0, nil, operand)
    elseif step.is_reversed then
      code:vector("vmovsd", 1, nil, operand)
      code:vector("v" .. step.op .. "sd", 0, 1, 0)
    else
      code:vector("v" .. step.op .. "sd", 0, 0, operand)
    end
    code:place(skip)
  end
end

local function write_lane(m, node, write)
  local code, format = m.code, write.format
  code:general("mov", RDX, lane_of(m, node[write.addresses]))
  if write.is_logged then
    log_old(m, write)
  end
  if write.steps then
    update(m, node, write)
  elseif format == "float" or format == "double" then
    code:vector("vmovsd", 0, nil, lane_of(m, node[write.value]))
  end
  if format == "double" then
    code:vector("vmovsd_to", 0, nil, TARGET)
  elseif format == "float" then
    code:vector("vcvtsd2ss", 0, 0, 0)
    code:vector("vmovss_to", 0, nil, TARGET)
  else
    if write.steps then
      code:vector("vcvttsd2si", RAX, nil, 0)
    else
      code:general("mov", RAX, lane_of(m, node[write.value]))
    end
    code:general("mov_to" .. write.size, RAX, TARGET)
  end
end

-- The writes happen lane by lane, and within a lane in their order, as they would row by row. The
-- first operand has a bit for each lane that has any. R11 holds those that are left, RCX the lane.
function emit.scatter(m, node)
  local code, writes, logged, done = m.code, node.detail, 0, {}
  m:move("word", R11, m:place(node[1]))
  code:general("test_to8", R11, R11)
  code:jump("e", done)
  for _, operand in ipairs(node) do
    if operand.kind ~= "word" then
      m:move("vector", m:home(operand), m:place(operand))
    end
  end
  for _, write in ipairs(writes) do
    logged = logged + (write.is_logged and ENTRY_SIZE * m.ir.lanes or 0)
  end
  if logged > 0 then
    code:general("mov", R10, m.member("undo_top"))
    code:general("lea", RAX, { base = R10, offset = logged })
    code:general("cmp", RAX, m.member("undo_end"))
    code:jump("a", m.give_up)
  end
  local top = code:place({})
  code:general("bsf", RCX, R11)
  for _, write in ipairs(writes) do
    local skip = node[write.lanes] ~= node[1] and skip_unless(m, node[write.lanes]) or {}
    write_lane(m, node, write)
    code:place(skip)
  end
  code:general("lea", RAX, { base = R11, offset = -1 })
  code:general("and", R11, RAX)
  code:jump("ne", top)
  if logged > 0 then
    code:general("mov_to8", R10, m.member("undo_top"))
  end
  code:place(done)
end

jit.off(true, true)

return emit
