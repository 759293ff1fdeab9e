-- A program in the IR, and how it is built.
--
-- Invariants:
-- - Each value is defined once. There are no branches: a mask says which lanes an effect is for,
--   and every operation is safe in the lanes outside its mask.
-- - The only control flow is loops, which run at least once and may nest. A value of a loop that
--   has ended is that of its last round.
-- - An operation without effects is added only once, to the outermost block that has its operands.
--   So nothing is computed twice, and nothing in a loop that could be before it.
--
-- There are two top blocks. `setup` runs when a thread enters the body, and `unit` for each
-- cluster, chunk or item. All their memory is one frame, which starts with a weft_lua_kernel.

local ffi = require("ffi")
local operations = require("weft.compiler.ir.operations")

local KINDS, SIMPLIFY = operations.KINDS, operations.SIMPLIFY

---@class weft.compiler.Node
---@field [integer] weft.compiler.Node its operands
---@field id integer
---@field op string
---@field kind string
---@field block weft.compiler.Block
---@field is_uniform boolean all lanes have the same value
---@field detail? any what the operation needs beside its operands
---@field value? any of a constant
---@field [string] any

--- The top blocks, or the body of a loop.
---@class weft.compiler.Block
---@field [integer] weft.compiler.Node
---@field depth integer
---@field parent? weft.compiler.Block
---@field is_closed? boolean
---@field first_id? integer a loop's own nodes have greater ids
---@field phis? weft.compiler.Node[] a loop's variables: operand 1 starts one, and `next` follows

---@class weft.compiler.Ir
---@field lanes integer
---@field setup weft.compiler.Block
---@field unit weft.compiler.Block
---@field block weft.compiler.Block the innermost open one
---@field count integer of nodes
---@field size integer of the frame so far, in bytes
---@field blank_size integer of the zeros that stand in for an item that no lane wants
---@field fillers fun(frame: any)[] they give a new frame its contents
---@field frame weft.compiler.Node its address
---@field epoch weft.compiler.Node see `barrier`
---@field TRUE weft.compiler.Node
---@field FALSE weft.compiler.Node
---@field private known table<any, weft.compiler.Node> the constants
---@field private shared table<string, table<number, weft.compiler.Node>> by key, then by operands
local Ir = {}
Ir.__index = Ir

---@param lanes integer
---@return weft.compiler.Ir
function Ir.new(lanes)
  local self = setmetatable({ lanes = lanes, count = 0, known = {}, shared = {} }, Ir)
  self.fillers = {}
  self.size, self.blank_size = assert(ffi.sizeof("weft_lua_kernel")), 8
  self.setup = { depth = 0 }
  self.unit = { depth = 1, parent = self.setup }
  self.block, self.frame = self.unit, self:leaf("frame", "word")
  self.TRUE, self.FALSE = self:leaf("constant", "boolean"), self:leaf("constant", "boolean")
  self.TRUE.value, self.FALSE.value = true, false
  self:barrier()
  return self
end

--- A node that is in no block's list, since it needs no code there.
---@param op string
---@param kind string
---@return weft.compiler.Node
function Ir:leaf(op, kind)
  self.count = self.count + 1
  return { id = self.count, op = op, kind = kind, block = self.setup, is_uniform = true }
end

--- Takes room in the frame.
---@param size integer
---@param alignment? integer
---@return integer offset
function Ir:reserve(size, alignment)
  local offset = self.size + -self.size % (alignment or 8)
  self.size = offset + size
  return offset
end

---@param value number|boolean
---@return weft.compiler.Node
function Ir:constant(value)
  if type(value) == "boolean" then
    return value and self.TRUE or self.FALSE
  end
  local key = (value ~= value or value == 0) and tostring(1 / value) or value
  local node = self.known[key]
  if not node then
    node = self:leaf("constant", "number")
    self.known[key], node.value = node, value
  end
  return node
end

---@param value integer
---@return weft.compiler.Node
function Ir:word(value)
  local key = ("w%.0f"):format(value + 0)
  local node = self.known[key]
  if not node then
    node = self:leaf("constant", "word")
    self.known[key], node.value = node, value
  end
  return node
end

--- Constant bits, as halves of lanes from the lowest. A list of two stands for every lane.
---@param halves integer[]
---@return weft.compiler.Node
function Ir:halves(halves)
  local key = "h" .. table.concat(halves, " ")
  local node = self.known[key]
  if not node then
    node = self:leaf("constant", "bits")
    self.known[key], node.halves, node.is_uniform = node, halves, #halves == 2
  end
  return node
end

--- The same bits in every lane.
---@param low integer
---@param high? integer
---@return weft.compiler.Node
function Ir:bits(low, high)
  return self:halves({ low, high or 0 })
end

--- Bits that are `step` times the lane's number.
---@param step integer
---@return weft.compiler.Node
function Ir:ramp(step)
  local halves = {}
  for lane = 0, self.lanes - 1 do
    halves[2 * lane + 1], halves[2 * lane + 2] = lane * step, 0
  end
  return self:halves(halves)
end

local function open_block(node)
  local block = node.block
  while block.is_closed do
    block = block.parent
  end
  return block
end

--- Adds a node to a block as it is. Its operands are in it already.
---@param block weft.compiler.Block
---@param node table
---@return weft.compiler.Node
function Ir:append(block, node)
  self.count = self.count + 1
  node.id, node.block, block[#block + 1] = self.count, block, node
  return node
end

-- Up to three ids fit into one number, which is a quicker key than a string.
local MOST_IDS = 2 ^ 17

--- The node that equals the given one, which is added if there is none.
---@param key string says all that the node is, but for its operands
---@param node table
---@param after? { block: weft.compiler.Block } it goes into no block further out than this one's
---@return weft.compiler.Node
function Ir:share(key, node, after)
  local block, is_uniform = after and open_block(after) or self.setup, true
  local ids = 0
  for index = 1, #node do
    local operand = node[index]
    local other, id = operand.block, operand.id
    other = other.is_closed and open_block(operand) or other
    block, is_uniform =
      other.depth > block.depth and other or block, is_uniform and operand.is_uniform
    if index <= 3 and id < MOST_IDS then
      ids = ids * MOST_IDS + id
    else
      key = ("%s %d=%d"):format(key, index, id)
    end
  end
  local alike = self.shared[key] or {}
  if not alike[ids] then
    node.is_uniform = is_uniform or node.kind == "word"
    self.shared[key], alike[ids] = alike, self:append(block, node)
  end
  return alike[ids]
end

--- Adds an operation whose result follows from its operands.
---@param op string
---@param a weft.compiler.Node
---@param b? weft.compiler.Node
---@param c? weft.compiler.Node
---@return weft.compiler.Node
function Ir:add(op, a, b, c)
  local simplify, kind = SIMPLIFY[op], KINDS[op]
  local simpler = simplify and simplify(self, a, b, c)
  kind = kind == "same" and (c or a).kind or kind
  -- A table that starts with its fields need not grow.
  return simpler
    or self:share(op, { a, b, c, op = op, kind = kind, id = 0, block = false, is_uniform = false })
end

---@param mask weft.compiler.Node
---@return weft.compiler.Node
function Ir:invert(mask)
  return self:add("except", self.TRUE, mask)
end

--- Says that memory may have changed. A load that is `after` the epoch is not shared with an
--- earlier one, and stays in the present loop.
function Ir:barrier()
  self.epoch = self:leaf("epoch", "none")
  self.epoch.block = self.block
end

--- Where and how much a load or store reaches.
---@class weft.compiler.Access
---@field offset integer
---@field size integer in bytes
---@field is_signed? boolean

--- Adds a load.
---@param op string
---@param access weft.compiler.Access
---@param after? weft.compiler.Node|{ block: weft.compiler.Block, id: integer }
---@param ... weft.compiler.Node
---@return weft.compiler.Node
function Ir:load(op, access, after, ...)
  local key = op .. access.offset .. (access.is_signed and "s" or "u") .. access.size
  local node = { op = op, kind = KINDS[op], detail = access, ... }
  return self:share(after and key .. "@" .. after.id or key, node, after)
end

--- Adds an operation that stays where it is, whether or not its result is used.
---@param node table
---@return weft.compiler.Node
function Ir:effect(node)
  node.kind, node.is_effect = node.kind or "none", true
  return self:append(self.block, node)
end

function Ir:open_loop()
  self.block = { depth = self.block.depth + 1, parent = self.block, phis = {} }
  self.block.first_id = self.count
  return self.block
end

--- A variable of a loop that is open. The caller sets its `next`.
---@param loop weft.compiler.Block
---@param first weft.compiler.Node
---@param is_uniform boolean
---@return weft.compiler.Node
function Ir:phi(loop, first, is_uniform)
  local phi = self:leaf("phi", first.kind)
  phi[1], phi.next, phi.block, phi.is_uniform = first, phi, loop, is_uniform
  table.insert(loop.phis, phi)
  return phi
end

--- Ends the innermost loop. It repeats while the mask has a lane, and the counter is below the
--- limit.
---@param mask weft.compiler.Node
---@param counter? weft.compiler.Node
---@param limit? weft.compiler.Node
function Ir:close_loop(mask, counter, limit)
  local loop = self.block
  loop.is_closed, self.block = true, assert(loop.parent)
  self:effect({ mask, counter, limit, op = "loop", body = loop })
end

jit.off(true, true)

return Ir
