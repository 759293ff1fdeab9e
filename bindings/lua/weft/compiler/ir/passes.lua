-- The passes between building the IR and allocating registers: dead code is dropped, and the loops
-- are laid out in a line.

local passes = {}

local function visit(live, node)
  if not live[node] then
    live[node] = true
    for index = 1, #node do
      visit(live, node[index])
    end
    if node.next then
      visit(live, node.next)
    end
  end
end

local function visit_effects(live, block)
  for _, node in ipairs(block) do
    if node.kind == "none" or node.is_effect then
      visit(live, node)
      if node.body then
        visit_effects(live, node.body)
      end
    end
  end
end

--- The nodes that the effects of a block need, or that other roots do.
---@param block weft.compiler.Block
---@param roots? weft.compiler.Node[]
---@param live? table<weft.compiler.Node, true> those that are known already
---@return table<weft.compiler.Node, true>
function passes.needed(block, roots, live)
  live = live or {}
  visit_effects(live, block)
  for _, root in ipairs(roots or {}) do
    visit(live, root)
  end
  return live
end

local CASTS = { cast = true, recast = true }

local function uncast(node)
  while CASTS[node.op] do
    node = node[1]
  end
  return node
end

local function skip_casts(node)
  for index = 1, #node do
    node[index] = uncast(node[index])
  end
end

-- A loop becomes `enter`, whose operands start its variables, then its body, then `again`, whose
-- operands are its conditions.
local function lay_out(line, block, live)
  for _, node in ipairs(block) do
    if live[node] and not CASTS[node.op] then
      skip_casts(node)
      if node.body then
        local enter = { op = "enter", kind = "none", phis = {} }
        for _, phi in ipairs(node.body.phis) do
          if live[phi] then
            phi[1], phi.next = uncast(phi[1]), uncast(phi.next)
            enter[#enter + 1], enter.phis[#enter + 1] = phi[1], phi
          end
        end
        line[#line + 1] = enter
        lay_out(line, node.body, live)
        node.op, node.enter, enter.again = "again", enter, node
      end
      line[#line + 1] = node
    end
  end
  return line
end

--- The instructions of the two top blocks, in order. This changes the nodes, so it comes last.
---@param ir weft.compiler.Ir
---@return weft.compiler.Node[] setup
---@return weft.compiler.Node[] unit
function passes.finish(ir)
  local live = passes.needed(ir.setup, nil, passes.needed(ir.unit))
  return lay_out({}, ir.setup, live), lay_out({}, ir.unit, live)
end

jit.off(true, true)

return passes
