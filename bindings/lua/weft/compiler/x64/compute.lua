-- Machine code for the operations that touch no memory but the frame.

local Machine = require("weft.compiler.x64.machine")

local RAX, MASK = Machine.RAX, Machine.MASK

---@type table<string, fun(m: weft.compiler.Machine, node: weft.compiler.Node)>
local emit = {}

-- Only an instruction's last operand can be memory.
local function binary(m, node, name, a, b, constant)
  local target = m:target(node)
  m.code:vector(name, target, m:use(a, 1), m:place(b), constant)
  m:keep(node, target)
end

local function commutative(m, node, name)
  local a, b = node[1], node[2]
  binary(m, node, name, a.register and a or b, a.register and b or a)
end

for op, name in pairs({
  add = "vaddpd",
  mul = "vmulpd",
  flip = "vxorpd",
  keep = "vandpd",
  iadd = "vpaddq",
  imul32 = "vpmuludq",
  imul64 = "vpmullq",
  band = "vandpd",
  bor = "vorpd",
  bxor = "vxorpd",
  ieq = "vpcmpeqq",
}) do
  emit[op] = function(m, node)
    commutative(m, node, name)
  end
end

for op, name in pairs({
  sub = "vsubpd",
  div = "vdivpd",
  min = "vminpd",
  max = "vmaxpd",
  isub = "vpsubq",
  shl = "vpsllvq",
  shr = "vpsrlvq",
  shl32 = "vpsllvd",
  shr32 = "vpsrlvd",
  sar32 = "vpsravd",
  permute = "vpermps",
  igt = "vpcmpgtq",
}) do
  emit[op] = function(m, node)
    binary(m, node, name, node[1], node[2])
  end
end

-- The predicates of vcmppd, and those for swapped operands. All are false at a NaN.
for op, predicates in pairs({ eq = { 0, 0 }, lt = { 0x11, 0x1e }, le = { 0x12, 0x1d } }) do
  emit[op] = function(m, node)
    local first = node[1].register and 1 or 2
    binary(m, node, "vcmppd", node[first], node[3 - first], predicates[first])
  end
end

local DIRECTIONS = { floor = 9, ceil = 10, trunc = 11 }

for op, name in pairs({
  sqrt = "vsqrtpd",
  round = "vroundpd",
  widen = "vcvtps2pd",
  narrow = "vcvtpd2ps",
  spread = "vpmovzxdq",
  to_int64 = "vcvttpd2qq",
  from_int64 = "vcvtqq2pd",
  from_uint64 = "vcvtuqq2pd",
}) do
  emit[op] = function(m, node)
    local target = m:target(node)
    m.code:vector(name, target, nil, m:place(node[1]), DIRECTIONS[node.detail])
    m:keep(node, target)
  end
end

for op, names in pairs({
  both = { "vandpd", "kandb" },
  either = { "vorpd", "korb" },
  differ = { "vxorpd", "kxorb" },
  except = { "vandnpd", "kandnb" },
}) do
  -- The instructions for `except` negate their first operand.
  emit[op] = function(m, node)
    if not m.has_masks then
      return binary(m, node, names[1], node[2], node[1])
    end
    local target = m:target(node)
    m.code:vector(names[2], target, m:use(node[2], 0), m:use(node[1], MASK))
    m:keep(node, target)
  end
end

function emit.select(m, node)
  local target, no, yes = m:target(node), m:use(node[3], 1), m:place(node[2])
  if m.has_masks then
    m.code:vector("vblendmpd", target, no, yes, nil, nil, m:use(node[1], MASK))
  else
    m.code:vector("vblendvpd", target, no, yes, 16 * m:use(node[1], 2))
  end
  m:keep(node, target)
end

local FIRST_CHOOSES = 0xca

function emit.blend(m, node)
  local choice = node[1]
  if m.has_masks then
    m:move("vector", 0, m:place(choice))
    m.code:vector("vpternlogd", 0, m:use(node[2], 1), m:place(node[3]), FIRST_CHOOSES)
    m:keep(node, 0)
  elseif choice.halves then
    local chosen = 0
    for half = 7, 0, -1 do
      chosen = 2 * chosen + (choice.halves[half % #choice.halves + 1] ~= 0 and 1 or 0)
    end
    binary(m, node, "vblendps", node[3], node[2], chosen)
  else
    binary(m, node, "vblendvps", node[3], node[2], 16 * m:use(choice, 2))
  end
end

-- The instruction puts its result where the indices were.
function emit.permute_two(m, node)
  local target = m:target(node)
  target = (target == node[2].register or target == node[3].register) and 0 or target
  m:move("vector", target, m:place(node[1]))
  m.code:vector("vpermi2ps", target, m:use(node[2], 1), m:place(node[3]))
  m:keep(node, target)
end

function emit.first_lanes(m, node)
  local code, masks = m.code, m:first_masks()
  code:general("mov_constant", nil, RAX, m.ir.lanes)
  code:general("cmp", RAX, m:place(node[1]))
  code:general("cmova", RAX, m:place(node[1]))
  if not m.has_masks then
    code:general("imul_constant", RAX, RAX, -1)
  end
  local target = m:target(node)
  m:move(m:file(node), target, masks)
  m:keep(node, target)
end

function emit.upper(m, node)
  local target = m:target(node)
  m.code:vector("vextractf128", m:use(node[1], 1), nil, target, 1)
  m:keep(node, target)
end

function emit.shuffle(m, node)
  binary(m, node, "vshufps", node[1], node[2], node.detail)
end

function emit.zip(m, node)
  local target, first, second = m:target(node), m:use(node[1], 1), m:place(node[2])
  m.code:vector("vunpckhps", 2, first, second)
  m.code:vector("vunpcklps", target, first, second)
  m.code:vector("vinsertf128", target, target, 2, 1)
  m:keep(node, target)
end

function emit.fill(m, node)
  local target = m:target(node)
  if m.has_masks then
    m.code:vector("vpmovm2q", target, nil, m:use(node[1], MASK))
  else
    m:move("vector", target, m:place(node[1]))
  end
  m:keep(node, target)
end

function emit.splat(m, node)
  local target, word = m:target(node), m:place(node[1])
  if type(word) == "number" then
    m.code:vector("vmovq", 0, nil, word)
    word = 0
  end
  m.code:vector("vbroadcastsd", target, nil, word)
  m:keep(node, target)
end

for op, name in pairs({ wadd = "add", wsub = "sub", wmul = "imul" }) do
  emit[op] = function(m, node)
    local a, b, target = node[1], node[2], m:target(node)
    local constant = b.value and math.abs(b.value) < 2 ^ 31 and b.value
    if constant and op == "wadd" then
      m.code:general("lea", target, { base = m:use(a, RAX), offset = constant })
    elseif constant and op == "wmul" then
      m.code:general("imul_constant", target, m:place(a), constant)
    else
      target = target == b.register and RAX or target
      m:move("word", target, m:place(a))
      m.code:general(name, target, m:place(b))
    end
    m:keep(node, target)
  end
end

function emit.to_word(m, node)
  local target = m:target(node)
  m:move("vector", 0, m:place(node[1]))
  m.code:vector("vcvttsd2si", target, nil, 0)
  m:keep(node, target)
end

function emit.lane_bits(m, node)
  m.code:vector(m.has_masks and "kmovb_out" or "vmovmskpd", RAX, nil, m:use(node[1], 0))
  if node.op == "count" then
    m.code:general("popcnt", RAX, RAX)
  end
  m:keep(node, RAX)
end
emit.count = emit.lane_bits

function emit.if_any(m, node)
  m:test_any(node[1])
  m:move("word", RAX, m:place(node[2]))
  m.code:general("cmove", RAX, m:place(node[3]))
  m:keep(node, RAX)
end

jit.off(true, true)

return emit
