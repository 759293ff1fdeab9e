-- Every instruction of the encoder, with many operands, reads back as itself through objdump.

local ffi = require("ffi")
local support = require("tests.lua.compiler.support")

local Encoder = support.internal("compiler.x64.encoder")

local function set(text)
  local members = {}
  for word in text:gmatch("%S+") do
    members[word] = true
  end
  return members
end

local WORDS = { [0] = "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi" }
local function word(number, size)
  local name = WORDS[number] and WORDS[number]:sub(2)
  if not name then
    return "r" .. number .. ({ "b", "w", [4] = "d", [8] = "" })[size or 8]
  end
  return ({ name:gsub("x", "") .. "l", name, [4] = "e" .. name, [8] = "r" .. name })[size or 8]
end

local function vector(number, width)
  return ({ [16] = "xmm", [32] = "ymm", [64] = "zmm" })[math.max(width, 16)] .. number
end

local MEMORY = {
  { base = 0, offset = 0 },
  { base = 4, offset = 32 },
  { base = 5, offset = 0 },
  { base = 12, offset = -4 },
  { base = 13, offset = 4096 },
  { base = 3, offset = 128, index = 1, scale = 8 },
  { base = 10, offset = 64, index = 9, scale = 1 },
}

local function memory(operand, index)
  index = index or operand.index and word(operand.index)
  local offset = operand.offset == 0 and ""
    or ("%s0x%x"):format(operand.offset < 0 and "-" or "+", math.abs(operand.offset))
  return ("[%s%s%s]"):format(
    word(operand.base),
    index and ("+%s*%d"):format(index, operand.scale or 1) or "",
    offset
  )
end

-- The operands of each instruction, in the order of Intel's syntax. A letter is a vector, half of
-- one (h), 16 bytes (x), a mask (k), or a general register of 64 (q) or 32 bits (d). A capital may
-- also be memory, M must be, and i is a constant.
local SHAPES = {
  ["v v V"] = [[vaddpd vmulpd vsubpd vdivpd vminpd vmaxpd vandpd vandnpd vorpd vxorpd vpaddq vpsubq
    vpmuludq vpermps vpsllvq vpsrlvq vpsllvd vpsrlvd vpsravd vblendmpd vpermi2ps vpmullq]],
  ["v V"] = "vmovupd vmovups vsqrtpd vtestpd vtestps vcvttpd2qq vcvtqq2pd vcvtuqq2pd",
  ["M v"] = "vmovupd_to vmovups_to",
  ["v V i"] = "vroundpd",
  ["v H"] = "vcvtps2pd vpmovzxdq",
  ["h V"] = "vcvtpd2ps",
  ["v X"] = "vbroadcastss vbroadcastsd",
  ["c v V"] = "vpcmpeqq vpcmpgtq vcmppd",
  ["v v V i"] = "vblendps vpternlogd",
  ["v v V r"] = "vblendvpd vblendvps",
  ["d v"] = "vmovmskpd",
  ["v v M"] = "vmaskmovps",
  ["M v v"] = "vmaskmovps_to",
  ["v k"] = "vpmovm2q",
  ["k v"] = "vpmovd2m",
  ["k K"] = "kmovb",
  ["M k"] = "kmovb_to",
  ["d k"] = "kmovb_out",
  ["k k"] = "kortestb ktestb",
  ["k k k"] = "kandb kandnb korb kxorb",
  ["x q"] = "vmovq",
  ["q x"] = "vcvttsd2si",
  ["x x q"] = "vcvtsi2sd",
  ["x x X"] = "vunpcklps vunpckhps vxorps vcvtss2sd vcvtsd2ss"
    .. " vaddsd vmulsd vsubsd vdivsd vminsd vmaxsd",
  ["x x X i"] = "vshufps vinsertps",
  ["x x M"] = "vmovhps",
  ["M v i"] = "vextractf128",
  ["v v X i"] = "vinsertf128",
  ["x M"] = "vmovsd vmovss vmovdqu",
  ["M x"] = "vmovsd_to vmovss_to vmovdqu_to",
}
local ONLY = {
  [32] = set([[vblendvpd vblendvps vblendps vmovmskpd vmaskmovps vmaskmovps_to vtestpd vtestps
    vextractf128 vinsertf128]]),
  [64] = set([[vblendmpd vpternlogd vpmovm2q vpmovd2m vpermi2ps vpmullq vcvttpd2qq
    vcvtqq2pd vcvtuqq2pd]]),
}
local MASKED = set("vmovups vmovups_to vmovupd vmovupd_to vblendmpd")

local function add_vector(code, lines, name, shape, round)
  local width, texts, operands, constant = code.width, {}, {}, nil
  local is_evex = width == 64 and not Encoder.VECTOR[name].width
  local mask = is_evex and MASKED[name] and round % 7 + 1 or nil
  local own_width = name:find("^vmovups") and round % 2 == 0 and width / 2 or width
  for position, letter in ipairs({ shape:match("(%a) ?(%a?) ?(%a?) ?(%a?)") }) do
    local kind = letter == "c" and (is_evex and "k" or "v") or letter:lower()
    local number = (round * 7 + position * 11) % (kind == "k" and 8 or is_evex and 32 or 16)
    if letter == "M" or (letter:find("%u") and round % 3 > 0) then
      operands[position] = MEMORY[round % #MEMORY + 1]
      texts[position] = memory(operands[position])
    elseif kind == "i" or kind == "r" then
      constant, texts[position] =
        kind == "r" and 16 * number or 9, kind == "r" and vector(number, width) or "0x9"
    elseif kind ~= "" then
      operands[position] = number
      texts[position] = kind == "k" and "k" .. number
        or (kind == "q" or kind == "d") and word(number, kind == "q" and 8 or 4)
        or vector(number, kind == "x" and 16 or kind == "h" and width / 2 or own_width)
    end
  end
  local is_store, is_zeroing = shape:find("^M"), mask and name:find("^vmovup.$")
  local register, operand =
    operands[is_store and #operands or 1], operands[is_store and 1 or #operands]
  local source = operands[3] and operands[2]
  code:vector(
    name,
    register,
    source,
    operand,
    name == "vcmppd" and 0x11 or constant,
    own_width,
    mask and mask + (is_zeroing and 128 or 0)
  )
  texts[1] = texts[1] .. (mask and "{k" .. mask .. "}" or "") .. (is_zeroing and "{z}" or "")
  local mnemonic = name == "vcmppd" and "vcmplt_oqpd"
    or name == "vroundpd" and is_evex and "vrndscalepd"
    or name:match("^[^_]*")
  lines[#lines + 1] = mnemonic .. " " .. table.concat(texts, ",")
end

local function add_gathers(code, lines)
  for name, size in pairs({ vgatherqps = 32, vgatherqpd = 64 }) do
    for index = 1, 15 do
      local operand = { base = index - 1, offset = 8, index = index }
      code:vector(name, 0, nil, operand, nil, nil, 7)
      local address = memory(operand, vector(index, 64))
      lines[#lines + 1] = ("%s %s{k7},%s"):format(name, vector(0, size), address)
    end
  end
end

local function add_general(code, lines, name, round)
  local register, form = round % 16, Encoder.GENERAL[name]
  local mnemonic, size = name:match("^%a+"), tonumber(name:match("%d"))
  local is_memory = size and mnemonic ~= "test" or name == "lea" or round % 2 == 0
  local operand = is_memory and MEMORY[round % #MEMORY + 1] or (round * 5 + 1) % 16
  local own_size = (name:find("_to") or name == "mov4") and size or 8
  local texts =
    { word(register, own_size), is_memory and memory(operand) or word(operand, own_size) }
  if name:find("_to") then
    texts = { texts[2], texts[1] }
  elseif form.digit then
    table.remove(texts, 1)
  end
  texts[#texts + 1] = name:find("constant") and "0x1234" or nil
  code:general(
    name,
    not form.digit and register or nil,
    operand,
    name:find("constant") and 0x1234 or nil
  )
  lines[#lines + 1] = (name == "movsx4" and "movsxd" or mnemonic) .. " " .. table.concat(texts, ",")
end

local function disassemble(bytes)
  local path = os.tmpname()
  local file = assert(io.open(path, "wb"))
  file:write(bytes)
  file:close()
  local command = "objdump -D -b binary -m i386:x86-64 -M intel --no-show-raw-insn '%s'"
  local pipe, lines = assert(io.popen(command:format(path))), {}
  for line in pipe:lines() do
    local text = line:match("^%s*%x+:\t(.-)%s*$")
    text = text
      and text:gsub("^rex%S* ", ""):gsub("{evex} ", ""):gsub("%u+ PTR ", ""):gsub("%s+", " ")
    lines[#lines + 1] = text and text:gsub("%+0x0%]", "]")
  end
  pipe:close()
  os.remove(path)
  return lines
end

local function check(code, expected)
  local actual = disassemble(code:finish())
  for index, line in ipairs(expected) do
    assert.equal(line, actual[index])
  end
  assert.equal(#expected, #actual)
end

describe("the encoder", function()
  if ffi.arch ~= "x64" or ffi.os ~= "Linux" then
    return pending("needs an objdump for x86-64")
  end

  for _, width in ipairs({ 32, 64 }) do
    it(("writes the instructions for vectors of %d bytes"):format(width), function()
      local code, lines, untried = Encoder.new(width), {}, {}
      for name in pairs(Encoder.VECTOR) do
        untried[name] = not name:find("^vgather") or nil
      end
      for shape, names in pairs(SHAPES) do
        for name in names:gmatch("%S+") do
          untried[name] = nil
          for round = 1, ONLY[96 - width][name] and 0 or 42 do
            add_vector(code, lines, name, shape, round)
          end
        end
      end
      assert.same({}, untried)
      if width == 64 then
        add_gathers(code, lines)
      end
      check(code, lines)
    end)
  end

  it("writes the instructions for general registers", function()
    local code, lines = Encoder.new(32), {}
    for name in pairs(Encoder.GENERAL) do
      for round = 1, 48 do
        add_general(code, lines, name, round)
      end
    end
    check(code, lines)
  end)

  it("writes jumps both ways", function()
    local code, lines, start, finish = Encoder.new(32), { "endbr64", "jmp 0x0" }, {}, {}
    code:place(start)
    code:plain("endbr64")
    code:jump(nil, start)
    for condition in pairs(Encoder.CONDITIONS) do
      code:jump(condition, finish)
      lines[#lines + 1] = "j" .. condition .. " 0x33"
    end
    code:place(finish)
    code:plain("vzeroupper")
    code:plain("ret")
    lines[#lines + 1], lines[#lines + 2] = "vzeroupper", "ret"
    check(code, lines)
  end)
end)
