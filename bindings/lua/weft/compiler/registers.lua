-- Register allocation, by a linear scan over the instructions of one top block.
--
-- A value has one place for its whole life: a register, or else its home in the frame. Where there
-- are too few registers, the value that is used least for the time that it would hold one is
-- spilled. Constants, and what `setup` leaves for `unit`, are always at home.

local registers = {}

-- A use inside a loop counts for this many outside it.
local ROUNDS = 8
local NONE = {}

local function note_use(node, position, loops)
  if not node.defined or node.is_shared then
    return
  end
  -- What a loop uses from before it must last for all its rounds.
  local last = position
  for depth = #loops, 1, -1 do
    last = loops[depth].position > node.defined and loops[depth].again.position or last
  end
  node.last, node.uses = math.max(node.last, last), node.uses + ROUNDS ^ #loops
end

local function define(node, position, depth)
  node.defined, node.last, node.uses = position, position, ROUNDS ^ depth
end

local function measure(line)
  for position, node in ipairs(line) do
    if node.op == "enter" or node.op == "again" or node.op == "call" then
      node.position = position
    end
  end
  local loops = {}
  for position, node in ipairs(line) do
    for index = 1, #node do
      note_use(node[index], position, loops)
    end
    if node.op == "enter" then
      loops[#loops + 1] = node
      for _, phi in ipairs(node.phis) do
        define(phi, position, #loops)
        phi.next.successor = phi
      end
    elseif node.op == "again" then
      for _, phi in ipairs(node.enter.phis) do
        note_use(phi.next, position, loops)
      end
      loops[#loops] = nil
    elseif node.kind ~= "none" then
      define(node, position, #loops)
    end
  end
end

local function worth(node)
  return node.uses / (node.last - node.defined + 1)
end

-- A register is free once its holder has had its last use, which may be by this very instruction.
local function assign(file, node, position)
  local holders = file.holders
  local wanted = node.successor and node.successor.register
  if wanted and holders[wanted].last <= position then
    node.register, holders[wanted] = wanted, node
    return
  end
  for index = 1, #file do
    local holder = holders[file[index]]
    if not holder or holder.last <= position then
      node.register, holders[file[index]] = file[index], node
      return
    end
  end
  local cheapest = holders[file[1]]
  for index = 2, #file do
    local holder = holders[file[index]]
    cheapest = worth(holder) < worth(cheapest) and holder or cheapest
  end
  if worth(cheapest) < worth(node) then
    node.register, holders[cheapest.register] = cheapest.register, node
    cheapest.register = nil
  end
end

--- Marks what one top block computes for another.
---@param setup weft.compiler.Node[]
---@param unit weft.compiler.Node[]
function registers.share(setup, unit)
  local is_setup = {}
  for _, node in ipairs(setup) do
    is_setup[node] = true
  end
  for _, node in ipairs(unit) do
    for _, operand in ipairs(node) do
      if is_setup[operand] then
        operand.is_shared = true
      end
    end
    for _, phi in ipairs(node.phis or NONE) do
      phi.next.is_shared = is_setup[phi.next]
    end
  end
end

--- Gives each value that gets a register its `register`, and all their `defined` and `last`.
---@param line weft.compiler.Node[]
---@param available table<string, integer[]> by the kind of value. Kinds may share a list
---@return weft.compiler.Node[] values
function registers.allocate(line, available)
  measure(line)
  local files, values = {}, {}
  for _, list in pairs(available) do
    files[list] = { holders = {}, unpack(list) }
  end
  local function place(value, position)
    if value.kind ~= "none" and not value.is_shared then
      values[#values + 1] = value
      assign(files[available[value.kind]], value, position)
    end
  end
  for position, node in ipairs(line) do
    place(node, position)
    for _, phi in ipairs(node.phis or NONE) do
      place(phi, position)
    end
  end
  return values
end

jit.off(true, true)

return registers
