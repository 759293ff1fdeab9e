-- Encodes x86-64 instructions. It knows nothing of the IR.
--
-- A register is its number. Memory is { base, offset, index, scale }, where the last two may be
-- missing. For a gather, `index` is one of the first 16 vector registers.

local band, bor, lshift, rshift = bit.band, bit.bor, bit.lshift, bit.rshift

---@alias weft.compiler.Memory { base: integer, offset: integer, index: integer?, scale: integer? }
---@alias weft.compiler.Operand integer|weft.compiler.Memory

---@class weft.compiler.Encoder
---@field bytes integer[]
---@field size integer
---@field width integer of a vector in bytes: 32 is encoded with VEX, and 64 with EVEX
---@field private jumps { at: integer, label: table }[]
local Encoder = {}
Encoder.__index = Encoder

-- Each row is a name, the prefix, the opcode map, the opcode, and the W bit under VEX and EVEX. A
-- last number is the only width that the instruction has, and keeps it to VEX. A name that ends in
-- "_to" has memory as its destination.
local VECTOR = [[
  vmovupd 66 1 10 0 1      vmovupd_to 66 1 11 0 1   vmovups - 1 10 0 0       vmovups_to - 1 11 0 0
  vaddpd 66 1 58 0 1       vmulpd 66 1 59 0 1       vsubpd 66 1 5c 0 1       vdivpd 66 1 5e 0 1
  vminpd 66 1 5d 0 1       vmaxpd 66 1 5f 0 1       vsqrtpd 66 1 51 0 1      vroundpd 66 3 09 0 1
  vandpd 66 1 54 0 1       vandnpd 66 1 55 0 1      vorpd 66 1 56 0 1        vxorpd 66 1 57 0 1
  vpaddq 66 1 d4 0 1       vpsubq 66 1 fb 0 1       vpmuludq 66 1 f4 0 1     vpermps 66 2 16 0 0
  vpsllvq 66 2 47 1 1      vpsrlvq 66 2 45 1 1      vpsllvd 66 2 47 0 0      vpsrlvd 66 2 45 0 0
  vpsravd 66 2 46 0 0      vcmppd 66 1 c2 0 1       vpcmpeqq 66 2 29 0 1     vpcmpgtq 66 2 37 0 1
  vcvtps2pd - 1 5a 0 0     vcvtpd2ps 66 1 5a 0 1    vpmovzxdq 66 2 35 0 0
  vbroadcastsd 66 2 19 0 1 vbroadcastss 66 2 18 0 0

  vblendvpd 66 3 4b 0 0    vblendvps 66 3 4a 0 0    vblendps 66 3 0c 0 0     vmovmskpd 66 1 50 0 0
  vmaskmovps 66 2 2c 0 0   vmaskmovps_to 66 2 2e 0 0  vtestpd 66 2 0f 0 0    vtestps 66 2 0e 0 0
  vshufps - 1 c6 0 0 16    vunpcklps - 1 14 0 0 16  vunpckhps - 1 15 0 0 16
  vextractf128 66 3 19 0 0 32  vinsertf128 66 3 18 0 0 32
  vinsertps 66 3 21 0 0 16  vmovhps - 1 16 0 0 16

  vgatherqps 66 2 93 0 0   vgatherqpd 66 2 93 1 1
  vpermi2ps 66 2 77 0 0   vpmullq 66 2 40 0 1
  vcvttpd2qq 66 1 7a 0 1   vcvtqq2pd f3 1 e6 0 1    vcvtuqq2pd f3 1 7a 0 1
  vblendmpd 66 2 65 0 1    vpternlogd 66 3 25 0 0   vpmovm2q f3 2 38 0 1     vpmovd2m f3 2 39 0 0
  kmovb 66 1 90 0 0 16     kmovb_to 66 1 91 0 0 16  kmovb_out 66 1 93 0 0 16 kortestb 66 1 98 0 0 16
  ktestb 66 1 99 0 0 16    kandb 66 1 41 0 0 32     kandnb 66 1 42 0 0 32    korb 66 1 45 0 0 32
  kxorb 66 1 47 0 0 32

  vmovq 66 1 6e 1 0 16     vcvttsd2si f2 1 2c 1 0 16  vcvtsi2sd f2 1 2a 1 0 16  vxorps - 1 57 0 0 16
  vmovsd f2 1 10 0 0 16    vmovsd_to f2 1 11 0 0 16 vmovss f3 1 10 0 0 16
  vcvtss2sd f3 1 5a 0 0 16 vcvtsd2ss f2 1 5a 0 0 16 vaddsd f2 1 58 0 0 16    vmulsd f2 1 59 0 0 16
  vsubsd f2 1 5c 0 0 16    vdivsd f2 1 5e 0 0 16    vminsd f2 1 5d 0 0 16    vmaxsd f2 1 5f 0 0 16
  vmovdqu f3 1 6f 0 0 16   vmovdqu_to f3 1 7f 0 0 16  vmovss_to f3 1 11 0 0 16
]]

local PREFIXES = { ["-"] = 0, ["66"] = 1, f3 = 2, f2 = 3 }

---@type table<string, table<string, any>>
Encoder.VECTOR = {}
for name, prefix, map, opcode, vex_w, evex_w, width in
  VECTOR:gmatch("([vk][%w_]+) (%S+) (%d) (%x+) (%d) (%d) ?(%d*)")
do
  Encoder.VECTOR[name] = {
    prefix = PREFIXES[prefix],
    map = tonumber(map),
    opcode = tonumber(opcode, 16),
    vex_w = tonumber(vex_w),
    evex_w = tonumber(evex_w),
    width = tonumber(width),
  }
end

--- Instructions on general registers: the opcode's bytes, with `w` for 64 bits. A number in a name
--- is the size of the memory operand. `digit` stands in the register's place.
---@type table<string, { [integer]: integer, w: boolean?, prefix: integer?, digit: integer? }>
Encoder.GENERAL = {
  mov = { 0x8b, w = true },
  mov_to8 = { 0x89, w = true },
  mov_to4 = { 0x89 },
  mov_to2 = { 0x89, prefix = 0x66 },
  mov_to1 = { 0x88 },
  mov4 = { 0x8b },
  movzx2 = { 0x0f, 0xb7, w = true },
  movzx1 = { 0x0f, 0xb6, w = true },
  movsx4 = { 0x63, w = true },
  movsx2 = { 0x0f, 0xbf, w = true },
  movsx1 = { 0x0f, 0xbe, w = true },
  lea = { 0x8d, w = true },
  add = { 0x03, w = true },
  sub = { 0x2b, w = true },
  imul = { 0x0f, 0xaf, w = true },
  ["and"] = { 0x23, w = true },
  ["or"] = { 0x0b, w = true },
  cmp = { 0x3b, w = true },
  cmove = { 0x0f, 0x44, w = true },
  cmova = { 0x0f, 0x47, w = true },
  bsf = { 0x0f, 0xbc, w = true },
  popcnt = { 0x0f, 0xb8, w = true, prefix = 0xf3 },
  test_to4 = { 0x85 },
  test_to8 = { 0x85, w = true },
  bt_to8 = { 0x0f, 0xa3, w = true },
  -- These four end in a 32-bit constant.
  mov_constant = { 0xc7, w = true, digit = 0 },
  add_constant = { 0x81, w = true, digit = 0 },
  cmp_constant = { 0x81, w = true, digit = 7 },
  imul_constant = { 0x69, w = true },
  call = { 0xff, digit = 2 },
  push = { 0xff, digit = 6 },
  pop = { 0x8f, digit = 0 },
}

Encoder.CONDITIONS = { b = 2, ae = 3, e = 4, ne = 5, a = 7, l = 12, ge = 13 }

---@param width integer
---@return weft.compiler.Encoder
function Encoder.new(width)
  return setmetatable({ bytes = {}, size = 0, width = width, jumps = {} }, Encoder)
end

local function put32(bytes, at, value)
  bytes[at + 1], bytes[at + 2] = band(value, 255), band(rshift(value, 8), 255)
  bytes[at + 3], bytes[at + 4] = band(rshift(value, 16), 255), rshift(value, 24)
  return at + 4
end

local SCALES = { 0, 64, [4] = 128, [8] = 192 }

-- EVEX scales a short offset by the operand's size, so there every offset is long.
local function put_operand(bytes, at, register, operand, may_be_short)
  local middle = lshift(band(register, 7), 3)
  if type(operand) == "number" then
    bytes[at + 1] = 0xc0 + middle + band(operand, 7)
    return at + 1
  end
  local base, offset, index = band(operand.base, 7), operand.offset, operand.index
  local mode = (offset == 0 and base ~= 5) and 0
    or (may_be_short and offset >= -128 and offset < 128) and 0x40
    or 0x80
  if index or base == 4 then
    bytes[at + 1] = mode + middle + 4
    bytes[at + 2] = SCALES[operand.scale or 1] + lshift(band(index or 4, 7), 3) + base
    at = at + 2
  else
    bytes[at + 1], at = mode + middle + base, at + 1
  end
  if mode == 0x40 then
    bytes[at + 1] = band(offset, 255)
    return at + 1
  end
  return mode == 0 and at or put32(bytes, at, offset)
end

-- The bits R, X and B, which extend the registers' numbers.
local function extensions(register, operand)
  local r = band(rshift(register, 1), 4)
  if type(operand) == "number" then
    return r + rshift(operand, 3)
  end
  return r + band(rshift(operand.index or 0, 2), 2) + rshift(operand.base, 3)
end

--- Encodes a vector or mask instruction.
---@param name string
---@param register integer
---@param source integer? the operand between the other two
---@param operand weft.compiler.Operand
---@param constant integer? a last byte
---@param width integer? in bytes, if it is not a whole vector
---@param mask integer? under EVEX, the mask register; with 128 added, other lanes become zero
function Encoder:vector(name, register, source, operand, constant, width, mask)
  local form, bytes, at = Encoder.VECTOR[name], self.bytes, self.size
  local is_evex = self.width == 64 and not form.width
  local high = 0xe0 - lshift(extensions(register, operand), 5) + form.map
  local middle = 0x78 - lshift(band(source or 0, 15), 3) + form.prefix
  width = form.width or width or self.width
  if is_evex then
    bytes[at + 1], bytes[at + 2] = 0x62, high + 16 - band(register, 16)
    bytes[at + 3] = lshift(form.evex_w, 7) + middle + 4
    bytes[at + 4] = bor(band(width, 0x60), 8 - band(rshift(source or 0, 1), 8), mask or 0)
    at = at + 5
  else
    bytes[at + 1], bytes[at + 2] = 0xc4, high
    bytes[at + 3], at = lshift(form.vex_w, 7) + middle + (width == 32 and 4 or 0), at + 4
  end
  bytes[at] = form.opcode
  at = put_operand(bytes, at, register, operand, not is_evex)
  bytes[at + 1] = constant
  self.size = constant and at + 1 or at
end

--- Encodes an instruction on general registers.
---@param name string
---@param register integer? nil where the instruction has none
---@param operand weft.compiler.Operand
---@param constant integer?
function Encoder:general(name, register, operand, constant)
  local form, bytes, at = Encoder.GENERAL[name], self.bytes, self.size
  register = register or form.digit --[[@as integer]]
  if form.prefix then
    bytes[at + 1], at = form.prefix, at + 1
  end
  bytes[at + 1] = (form.w and 0x48 or 0x40) + extensions(register, operand)
  bytes[at + 2], bytes[at + 3] = form[1], form[2]
  at = put_operand(bytes, at + 1 + #form, register, operand, true)
  self.size = constant and put32(bytes, at, constant) or at
end

local PLAIN =
  { ret = { 0xc3 }, vzeroupper = { 0xc5, 0xf8, 0x77 }, endbr64 = { 0xf3, 15, 0x1e, 0xfa } }

---@param name "ret"|"vzeroupper"|"endbr64"
function Encoder:plain(name)
  for _, byte in ipairs(PLAIN[name]) do
    self.size = self.size + 1
    self.bytes[self.size] = byte
  end
end

--- Puts a label here. Any table can be one.
---@param label table
---@return table label
function Encoder:place(label)
  label.address = self.size
  return label
end

---@param condition string? nil always jumps
---@param label table
---@return table label
function Encoder:jump(condition, label)
  local bytes, at = self.bytes, self.size
  if condition then
    bytes[at + 1], bytes[at + 2], at = 0x0f, 0x80 + Encoder.CONDITIONS[condition], at + 2
  else
    bytes[at + 1], at = 0xe9, at + 1
  end
  self.jumps[#self.jumps + 1] = { at = at, label = label }
  self.size = put32(bytes, at, 0)
  return label
end

local MOST_AT_ONCE = 4096

--- The machine code. Every label must have been placed.
---@return string
function Encoder:finish()
  for _, jump in ipairs(self.jumps) do
    put32(self.bytes, jump.at, jump.label.address - jump.at - 4)
  end
  local parts = {}
  for first = 1, self.size, MOST_AT_ONCE do
    local last = math.min(first + MOST_AT_ONCE - 1, self.size)
    parts[#parts + 1] = string.char(unpack(self.bytes, first, last))
  end
  return table.concat(parts)
end

jit.off(true, true)

return Encoder
