-- Makes the nodes of functions and cells. They gain their fields one by one, and growing a table
-- takes longer than filling it, so they start with room for all.

local new_table = require("table.new")

local FIELDS = 16

---@param kind "function"|"cell"
---@param private? weft.capture.Root the transient root that it belongs to alone
---@return weft.capture.Node
local function new_node(kind, private)
  local node = new_table(0, FIELDS)
  node.kind, node.private = kind, private
  return node
end

jit.off(true, true) -- see init.lua

return new_node
