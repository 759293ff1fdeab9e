-- Which lanes are at a point of the body.
--
-- A branch splits a path in two, so paths form a tree. Each knows its share of its parent, as if
-- every branch were taken half of the time. Where paths meet and their shares add up to a whole
-- ancestor, they are that ancestor again, and the code after an `if` needs no mask of its own.

local paths = {}

---@class weft.compiler.Path
---@field parent? weft.compiler.Path
---@field condition weft.compiler.Node which of the parent's lanes it has
---@field share number NaN if it is not known
---@field depth integer
---@field mask? weft.compiler.Node

local UNKNOWN, LEAST_EXACT = 0 / 0, 2 ^ -40

---@param ir weft.compiler.Ir
---@return weft.compiler.Path
function paths.all(ir)
  return { condition = ir.TRUE, mask = ir.TRUE, share = 1, depth = 0 }
end

--- Some of a path's lanes.
---@param parent weft.compiler.Path
---@param condition weft.compiler.Node
---@param share? number
---@return weft.compiler.Path
function paths.part(parent, condition, share)
  return {
    parent = parent,
    condition = condition,
    share = share or UNKNOWN,
    depth = parent.depth + 1,
  }
end

---@param ir weft.compiler.Ir
---@param path weft.compiler.Path
---@return weft.compiler.Node
function paths.mask(ir, path)
  path.mask = path.mask or ir:add("both", paths.mask(ir, assert(path.parent)), path.condition)
  return path.mask
end

--- The lanes in which a condition holds, and the others. Each is nil if it surely has none.
---@param ir weft.compiler.Ir
---@param path weft.compiler.Path
---@param condition weft.compiler.Node
---@return weft.compiler.Path? yes
---@return weft.compiler.Path? no
function paths.split(ir, path, condition)
  if condition == ir.TRUE then
    return path, nil
  elseif condition == ir.FALSE then
    return nil, path
  end
  return paths.part(path, condition, 0.5), paths.part(path, ir:invert(condition), 0.5)
end

--- What tells a path's lanes from the other lanes of an ancestor. For any other path, its mask.
---@param ir weft.compiler.Ir
---@param path weft.compiler.Path
---@param ancestor weft.compiler.Path
---@return weft.compiler.Node
function paths.within(ir, path, ancestor)
  if path == ancestor or not path.parent then
    return ir.TRUE
  end
  return ir:add("both", paths.within(ir, path.parent, ancestor), path.condition)
end

local function common_ancestor(a, b)
  while a ~= b do
    if a.depth > b.depth then
      a = a.parent
    else
      b = b.parent
    end
  end
  return a
end

--- The lanes of several paths that have none in common.
---@param ir weft.compiler.Ir
---@param list { path: weft.compiler.Path }[]
---@return weft.compiler.Path joined
---@return weft.compiler.Path ancestor
function paths.join(ir, list)
  local ancestor, total = list[1].path, 0
  for _, item in ipairs(list) do
    ancestor = common_ancestor(ancestor, item.path)
  end
  for _, item in ipairs(list) do
    local path, share = item.path, 1
    while path ~= ancestor do
      path, share = assert(path.parent), share * path.share
    end
    total = total + (share >= LEAST_EXACT and share or UNKNOWN)
  end
  if total == 1 then
    return ancestor, ancestor
  end
  local condition = ir.FALSE
  for _, item in ipairs(list) do
    condition = ir:add("either", condition, paths.within(ir, item.path, ancestor))
  end
  return paths.part(ancestor, condition, total), ancestor
end

jit.off(true, true)

return paths
