-- The owner's record of what the workers have: a node for each shipped thing, holding a shadow of
-- its shipped contents. Every change to a shadow is written to the wire as it is made.

local compare = require("weft.capture.compare")
local wire = require("weft.capture.wire")

local same, is_simple = compare.same, compare.is_simple

---@class weft.capture.Graph
---@field encode fun(value: any): string|false|nil, string?
---@field objects table<any, weft.capture.Node> by the value
---@field cells table<userdata, weft.capture.Node> by upvalue id
---@field scopes table<table, weft.capture.Node> by environment or library
---@field modules table<string, any> the game's modules that bodies require, by name
---@field codes table<weft.capture.Scan, weft.capture.Node>
---@field shipped weft.capture.Node[] in an order that makes each after its parts
---@field writer weft.capture.Writer
---@field stamp integer of the latest traversal
---@field version integer raised when lists of reached nodes go out of date
---@field last_id integer
---@field values integer entries in all shadows
---@field sweep_at integer the weight at which a sweep is worth its cost
local Graph = {}
Graph.__index = Graph

local SWEEP_SLACK = 256

local length_of = rawget(_G, "rawlen") or function(object)
  return #object
end

---@return weft.capture.Graph
function Graph.new(encode)
  local objects = {}
  return setmetatable({
    encode = encode,
    objects = objects,
    cells = {},
    scopes = {},
    codes = {},
    modules = {},
    shipped = {},
    writer = wire.writer(objects),
    stamp = 0,
    version = 0,
    last_id = 0,
    values = 0,
    sweep_at = SWEEP_SLACK,
  }, Graph)
end

local function is_direct(scan)
  for _, use in ipairs(scan.globals) do
    if use.escapes and wire.DIRECT_GLOBALS[use.name] then
      return false
    end
  end
  return true
end

local function write_node(writer, node)
  local kind = node.kind
  if kind == "function" then
    writer:put(wire.FUNCTION, node.id)
    writer:node(node.code)
    writer:node(node.scope)
    writer:value(node.recurs)
    writer:value(is_direct(node.code.scan))
    writer:value(#node.cells)
    for _, cell in ipairs(node.cells) do
      writer:node(cell)
    end
  elseif kind == "cell" then
    writer:put(wire.CELL, node.id)
  elseif kind == "table" then
    writer:put(wire.TABLE, node.id)
    writer:value(node.name)
  elseif kind == "scope" then
    writer:put(wire.SCOPE, node.id)
    writer:value(node.library)
  elseif kind == "code" then
    writer:put(wire.CODE, node.id)
    writer:value(node.scan.bytes)
  elseif kind ~= "slot" then
    writer:put(kind == "handle" and wire.HANDLE or wire.NAMED, node.id)
    writer:value(node.text)
  end
end

local function write_variable(writer, node)
  if node.kind == "cell" then
    writer:put(wire.SET_CELL, node.id)
  else
    writer:put(wire.SET_SLOT, node.scope.id)
    writer:value(node.identity)
  end
  writer:value(node.value)
end

local function write_entry(writer, node, key, value)
  writer:put(wire.SET_ENTRY, node.id)
  writer:value(key)
  writer:value(value)
end

-- The length goes too: with holes, `#` depends on the order in which a table was filled.
local function write_shape(writer, node)
  writer:put(wire.SET_SHAPE, node.id)
  writer:value(node.length)
  writer:value(node.metatable)
end

function Graph:sync_table(node)
  local object, shadow, writer = node.object, node.shadow, self.writer
  local count, added = 0, 0
  for key, value in next, object do
    local old = shadow[key]
    if not same(old, value) then
      added = type(old) == "nil" and added + 1 or added
      shadow[key] = value
      write_entry(writer, node, key, value)
    end
    count = count + 1
  end
  if count - added ~= node.count then
    for key in next, shadow do
      if type(rawget(object, key)) == "nil" then
        shadow[key] = nil
        write_entry(writer, node, key, nil)
      end
    end
  end
  self.values, node.count = self.values + count - node.count, count
  local length, metatable = length_of(object), debug.getmetatable(object)
  if length ~= node.length or not rawequal(metatable, node.metatable) then
    node.length, node.metatable = length, metatable
    write_shape(writer, node)
  end
end

--- Brings a node's shadow up to date. All that it now refers to must be shipped.
---@param node weft.capture.Node
function Graph:sync(node)
  if node.kind == "table" then
    self:sync_table(node)
  elseif node.read then
    local value = node.read()
    if not (node.synced and same(node.value, value)) then
      node.value, node.synced = value, true
      write_variable(self.writer, node)
    end
  end
end

function Graph:create(node)
  self.last_id = self.last_id + 1
  self.shipped[#self.shipped + 1] = node
  node.id = self.last_id
  write_node(self.writer, node)
end

--- Ships the result of a walk.
---@param nodes weft.capture.Node[]
---@param recurring boolean whether new closures are likely to be replaced by others like them
function Graph:commit(nodes, recurring)
  local outdated, is_first = false, self.last_id == 0
  for _, node in ipairs(nodes) do
    if node.id and not outdated and not node.private and (node.read or node.shadow) then
      outdated = compare.is_structural(node)
    elseif not node.id and node.kind ~= "function" then
      self:create(node)
    end
  end
  if outdated then
    self.version = self.version + 1
  end
  for _, node in ipairs(nodes) do
    if not node.id then
      node.recurs = recurring and not node.private
      self:create(node)
    end
  end
  for _, node in ipairs(nodes) do
    self:sync(node)
  end
  if is_first then
    -- A walk has just reached all that there is.
    self:put_off_sweep()
  end
end

---@private
function Graph:put_off_sweep()
  self.sweep_at = 2 * (#self.shipped + self.values) + SWEEP_SLACK
end

-- Follows the shadows, since those are what the workers still refer to.
function Graph:mark(roots)
  self.stamp = self.stamp + 1
  local stamp, objects, stack = self.stamp, self.objects, {}
  local function reach(node)
    if node and node.seen ~= stamp then
      node.seen, stack[#stack + 1] = stamp, node
    end
  end
  local function reach_value(value)
    reach(not is_simple(value) and objects[value])
  end
  for _, root in pairs(roots) do
    reach(root.node)
  end
  while #stack > 0 do
    local node = table.remove(stack)
    reach(node.scope)
    reach(node.code)
    reach_value(node.value)
    if node.kind == "table" then
      reach_value(node.metatable)
      for key, value in next, node.shadow do
        reach_value(key)
        reach_value(value)
      end
    elseif node.kind == "function" then
      for _, edges in ipairs({ node.cells, node.edges }) do
        for _, edge in ipairs(edges) do
          reach(edge)
        end
      end
    end
  end
end

--- Frees the nodes that no root reaches, once enough has been shipped to pay for finding them.
---@param roots table<integer, weft.capture.Root>
function Graph:collect(roots)
  if #self.shipped + self.values < self.sweep_at then
    return
  end
  self:mark(roots)
  local kept = {}
  for _, node in ipairs(self.shipped) do
    if node.seen == self.stamp then
      kept[#kept + 1] = node
    else
      if node.home then
        node.home[node.identity] = nil
      end
      self.values = self.values - (node.count or 0)
      self.writer:put(wire.FREE, node.id)
    end
  end
  if #kept < #self.shipped then
    self.version = self.version + 1
  end
  self.shipped = kept
  self:put_off_sweep()
end

--- Writes every node as it is shadowed.
---@param writer weft.capture.Writer
function Graph:write_all(writer)
  for _, node in ipairs(self.shipped) do
    write_node(writer, node)
  end
  for _, node in ipairs(self.shipped) do
    if node.kind == "table" then
      for key, value in next, node.shadow do
        write_entry(writer, node, key, value)
      end
      write_shape(writer, node)
    elseif node.read then
      write_variable(writer, node)
    end
  end
end

jit.off(true, true) -- see init.lua

return Graph
