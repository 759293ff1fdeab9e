-- Remembers something about the places where traces begin, without keeping their code alive.

local prototype = require("weft.luajit.instructions").prototype

---@class weft.luajit.Sites
---@field private known table<any, table<integer, any>>
local Sites = {}
Sites.__index = Sites

---@return weft.luajit.Sites
function Sites.new()
  return setmetatable({ known = setmetatable({}, { __mode = "k" }) }, Sites)
end

---@param fn function
---@param position integer
---@return any
function Sites:get(fn, position)
  local positions = next(self.known) and self.known[prototype(fn)]
  return positions and positions[position]
end

---@param fn function
---@param position integer
function Sites:set(fn, position, value)
  local key = prototype(fn)
  self.known[key] = self.known[key] or {}
  self.known[key][position] = value
end

jit.off(true, true)

return Sites
