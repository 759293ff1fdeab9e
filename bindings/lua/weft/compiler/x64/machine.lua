-- What the emitters share: the registers, where each value is, and moves between those places.

local Encoder = require("weft.compiler.x64.encoder")
local ffi = require("ffi")

local RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11 =
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11

--- One program on its way to machine code.
---@class weft.compiler.Machine
---@field ir weft.compiler.Ir
---@field code weft.compiler.Encoder
---@field has_masks boolean AVX-512's mask registers hold the booleans; otherwise vectors do
---@field available table<string, integer[]>
---@field constants weft.compiler.Node[] those that have a home
---@field convention table
---@field give_up table the label where the code returns, for Lua to take over
---@field values weft.compiler.Node[] of the top block in hand
---@field asides function[] they emit what seldom runs, after the block
---@field arguments? integer where the arguments of calls go
---@field blank integer
---@field private masks? weft.compiler.Memory
local Machine = { RAX = RAX, RCX = RCX, RDX = RDX, RBX = RBX, RSP = RSP, R10 = R10, R11 = R11 }
Machine.__index = Machine

--- The registers of the first two arguments, and those that a function must preserve.
Machine.CONVENTIONS = {
  system_v = { RDI, RSI, saved = { RBX, RBP, 12, 13, 14, 15 }, vectors = 0 },
  windows = { RCX, RDX, saved = { RBX, RBP, RSI, RDI, 12, 13, 14, 15 }, vectors = 10 },
}

local function range(first, last)
  local list = {}
  for register = first, last do
    list[#list + 1] = register
  end
  return list
end

-- RBX holds the frame. The emitters keep for their own use RAX, RCX, RDX, R10 and R11, the vectors
-- 0 to 2, and the masks 0 and 7.
local WORDS, MASKS = { RSI, RDI, R8, R9, RBP, 12, 13, 14, 15 }, range(1, 6)
local VECTORS = { [4] = range(3, 15), [8] = range(3, 31) }
Machine.MASK = 7

---@param ir weft.compiler.Ir
---@param convention string
---@return weft.compiler.Machine
function Machine.new(ir, convention)
  local self = setmetatable({ ir = ir, code = Encoder.new(8 * ir.lanes), constants = {} }, Machine)
  local vectors = VECTORS[ir.lanes]
  self.has_masks, self.convention = ir.lanes == 8, Machine.CONVENTIONS[convention]
  self.available = {
    number = vectors,
    bits = vectors,
    word = WORDS,
    boolean = self.has_masks and MASKS or vectors,
  }
  self.blank = ir:reserve(ir.blank_size)
  ir.frame.register = RBX
  return self
end

--- A member of the frame's weft_lua_kernel.
---@param name string
---@return weft.compiler.Memory
function Machine.member(name)
  return { base = RBX, offset = assert(ffi.offsetof("weft_lua_kernel", name)) }
end

--- Which registers a value goes into.
---@param node weft.compiler.Node
---@return "word"|"mask"|"vector"
function Machine:file(node)
  local kind = node.kind
  return kind == "word" and kind or (kind == "boolean" and self.has_masks) and "mask" or "vector"
end

--- A value's own memory in the frame.
---@param node weft.compiler.Node
---@return weft.compiler.Memory
function Machine:home(node)
  if not node.home then
    local size = self:file(node) == "vector" and self.code.width or 8
    node.home = { base = RBX, offset = self.ir:reserve(size, size) }
    self.constants[#self.constants + 1] = node.op == "constant" and node or nil
  end
  return node.home
end

--- Where the mask of the first lanes is. RAX has their count, which is negated for AVX2: its masks
--- are windows on a vector of ones and one of zeros.
---@return weft.compiler.Memory
function Machine:first_masks()
  if not self.masks then
    local offset, has_masks = self.ir:reserve(64, 64), self.has_masks
    self.masks = { base = RBX, offset = offset + (has_masks and 0 or 32), index = RAX }
    self.masks.scale = has_masks and 1 or 8
    table.insert(self.ir.fillers, function(frame)
      for index = 0, has_masks and 8 or 31 do
        frame[offset + index] = has_masks and 2 ^ index - 1 or 255
      end
    end)
  end
  return self.masks
end

---@param node weft.compiler.Node
---@return weft.compiler.Operand
function Machine:place(node)
  return node.register or node.home or self:home(node)
end

local SCRATCH = { word = RAX, mask = 7, vector = 0 }

---@param file string
---@param to weft.compiler.Operand
---@param from weft.compiler.Operand
function Machine:move(file, to, from)
  if to == from then
    return
  elseif type(to) == "table" and type(from) == "table" then
    self:move(file, SCRATCH[file], from)
    from = SCRATCH[file]
  end
  local is_store = type(to) == "table"
  local register, other = is_store and from or to, is_store and to or from
  ---@cast register integer
  if file == "word" then
    self.code:general(is_store and "mov_to8" or "mov", register, other)
  elseif file == "mask" then
    self.code:vector(is_store and "kmovb_to" or "kmovb", register, nil, other)
  else
    self.code:vector(is_store and "vmovupd_to" or "vmovupd", register, nil, other)
  end
end

--- A register that holds the value: its own, or else the given one.
---@param node weft.compiler.Node
---@param scratch integer
---@return integer
function Machine:use(node, scratch)
  if not node.register then
    self:move(self:file(node), scratch, self:place(node))
  end
  return node.register or scratch
end

--- The register to compute a value in. Operands may be in it, so it is written last.
---@param node weft.compiler.Node
---@return integer
function Machine:target(node)
  return node.register or SCRATCH[self:file(node)]
end

--- Puts a value that was computed in a register into its place.
---@param node weft.compiler.Node
---@param register integer
function Machine:keep(node, register)
  if node.register ~= register then
    self:move(self:file(node), self:place(node), register)
  end
end

--- Sets the zero flag if a mask has no lane.
---@param mask weft.compiler.Node
function Machine:test_any(mask)
  local register = self:use(mask, 0)
  self.code:vector(self.has_masks and "kortestb" or "vtestpd", register, nil, register)
end

local SPARE = { word = RCX, mask = 0, vector = 1 }

local function must_wait(moves, move)
  for _, other in ipairs(moves) do
    if other.from == move.to and other.file == move.file then
      return true
    end
  end
  return false
end

--- Gives a loop's variables their values, all at once.
---@param phis weft.compiler.Node[]
---@param key 1|"next"
---@param is_dry? boolean only tell whether there is anything to move
---@return boolean has_moves
function Machine:assign(phis, key, is_dry)
  local moves = {}
  for _, phi in ipairs(phis) do
    local to, from = self:place(phi), self:place(phi[key])
    moves[#moves + 1] = to ~= from and { file = self:file(phi), to = to, from = from } or nil
  end
  local has_moves = moves[1] ~= nil
  while moves[1] and not is_dry do
    local ready = #moves
    while ready > 0 and must_wait(moves, moves[ready]) do
      ready = ready - 1
    end
    local move = table.remove(moves, math.max(ready, 1))
    if ready == 0 then
      -- Only cycles are left. A copy of one place breaks one of them.
      self:move(move.file, SPARE[move.file], move.to)
      for _, other in ipairs(moves) do
        local reads_it = other.file == move.file and other.from == move.to
        other.from = reads_it and SPARE[move.file] or other.from
      end
    end
    self:move(move.file, move.to, move.from)
  end
  return has_moves
end

jit.off(true, true)

return Machine
