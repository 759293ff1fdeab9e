-- The owner's side: the bodies to ship, and the deltas that keep the workers' copies up to date.
--
-- Whatever cannot cross is shipped as a stand-in, which faults if it is used. So a body is refused
-- only for what it does itself, for what it holds as plain data, or for passing a limit.

local Graph = require("weft.capture.graph")
local bit = require("bit")
local builtins = require("weft.luajit.builtins")
local instructions = require("weft.luajit.instructions")
local messages = require("weft.capture.messages")
local needs = require("weft.capture.needs")
local scan = require("weft.luajit.scan")
local trail = require("weft.capture.trail")
local variables = require("weft.capture.variables")
local wire = require("weft.capture.wire")

---@class weft.capture.SenderOptions
---@field encode fun(value: any): table|false|nil, string? a handle as data, or false and advice
---@field common? fun(): any gives a value that every body can reach without naming it

---@class weft.capture.Root: weft.capture.Body
---@field id integer
---@field node? weft.capture.Node nil until it is in the graph
---@field prototype? userdata of a transient one

--- Bodies that are updated together.
---@class weft.capture.Party
---@field roots weft.capture.Root[]
---@field mask integer
---@field checked? integer the graph's `refusals` when the roots were last found acceptable

---@class weft.capture.Sender
---@field package encode fun(value: any): table|false|nil, string?
---@field package common? fun(): any
---@field package graph? weft.capture.Graph nil after an error or a limit cut a change short
---@field package roots table<integer, weft.capture.Root>
---@field package lasting weft.capture.Party
---@field package transient table<integer, weft.capture.Party> by the id of its one root
---@field package by_function table<function, weft.capture.Root>
---@field package by_prototype table<userdata, weft.capture.Root>
---@field package last_root integer
---@field package pending string[] segments that no update has returned yet
---@field package serial integer
---@field warning? string about what is allowed but probably a mistake
local Sender = {}
Sender.__index = Sender

-- Code that is loaded anew for each for_each must not pile up.
local KEPT_TRANSIENT_ROOTS = 1024

---@param options weft.capture.SenderOptions
---@return weft.capture.Sender
function Sender.new(options)
  local self = { encode = options.encode, last_root = 0, serial = 0, pending = {} }
  self.roots, self.by_function, self.by_prototype, self.transient = {}, {}, {}, {}
  self.lasting, self.common = { roots = {}, mask = -1 }, options.common
  return setmetatable(self, Sender)
end

local function write_root(writer, root)
  writer:put(wire.SET_ROOT, root.id)
  if root.node then
    writer:node(root.node)
  else
    writer:value(nil)
  end
end

local function plant(graph, root)
  if root.prototype then
    root.node = graph:create(needs.new_function(graph, root.fn, true))
    graph:reach(root.node, wire.bit_of(root.id))
  else
    root.node = graph:admit(root.fn, wire.bit_of(root.id))
  end
  write_root(graph.writer, root)
end

---@package
function Sender:new_graph()
  self.pending, self.lasting.checked = {}, nil
  for id, root in pairs(self.roots) do
    root.node = nil
    if root.prototype then
      self.transient[id].checked = nil
    end
  end
  return Graph.new(self.encode, self.common)
end

--- Brings the graph up to date for a party, as a segment of its own.
---@package
---@return string? failure
function Sender:send_changes(party)
  local is_fresh = not self.graph
  local graph = self.graph or self:new_graph()
  self.graph, graph.is_recurring = nil, not is_fresh
  graph:refresh(party.mask)
  graph.is_recurring = party ~= self.lasting
  for _, root in ipairs(party.roots) do
    if not root.node then
      plant(graph, root)
    end
  end
  graph:drain()
  if graph.excess then
    -- Nodes that nothing reaches any more count too, and a fresh graph has none.
    return is_fresh and messages.excess(party.roots, graph.excess) or self:send_changes(party)
  elseif graph.large then
    self.warning = self.warning or messages.large(party.roots, graph.large, graph.values)
    graph.large = nil
  end
  graph:collect(self.roots)
  if not graph.writer:is_empty() then
    self.pending[#self.pending + 1] = graph.writer:finish(self.serial + 1)
    self.serial = self.serial + 1
  end
  self.graph = graph
end

-- A module or an instance of a class may hold what only code that never runs would use.
local function is_plain_data(node)
  if not (node and node.shadow) or node.library or node.is_partial or node.metatable then
    return false
  end
  for _, value in next, node.shadow do
    if type(value) == "function" then
      return false
    end
  end
  return true
end

---@return string? refusal
local function check(graph, root)
  local objects = graph.objects
  local function cannot_cross(value)
    return objects[value] and objects[value].operation == wire.STAND_IN
  end
  local function may_enter(value)
    return is_plain_data(objects[value])
  end
  local place = graph.refusals > 0 and trail.find(root.fn, cannot_cross, may_enter)
  return place and messages.refusal(root, place, objects[place.value].data) or root.node.failure
end

---@package
---@return string? failure
function Sender:refresh(party)
  local failure = self:send_changes(party)
  local graph = self.graph
  if graph and party.checked ~= graph.refusals then
    for _, root in ipairs(party.roots) do
      failure = failure or check(graph, root)
    end
    party.checked = not failure and graph.refusals or nil
  end
  return failure
end

---@param body weft.capture.Body
---@return string? refusal
local function check_code(body)
  if builtins.is_native(body.fn) then
    return body.title .. " is a C function, which cannot cross to a worker VM; use native ="
  end
  local assignment = scan(body.fn).assignments[1]
  return assignment and messages.assignment(body, body.fn, assignment)
end

---@package
---@return weft.capture.Root
function Sender:new_root(body)
  self.last_root = self.last_root + 1
  self.roots[self.last_root] = { id = self.last_root, fn = body.fn, title = body.title }
  return self.roots[self.last_root]
end

---@package
function Sender:forget(root)
  self.roots[root.id], self.transient[root.id], root.node = nil, nil, nil
  if root.prototype then
    self.by_prototype[root.prototype] = nil
  else
    self.by_function[root.fn] = nil
  end
  if self.graph then
    write_root(self.graph.writer, root)
  end
end

--- Adds bodies for every update without an id, all or none. The next such update carries them.
---@param bodies weft.capture.Body[]
---@return integer[]? ids
---@return string? message
function Sender:add_all(bodies)
  local lasting, ids, failure = self.lasting, {}, nil
  local before = #lasting.roots
  for index, body in ipairs(bodies) do
    failure = failure or check_code(body)
    if not self.by_function[body.fn] then
      self.by_function[body.fn] = self:new_root(body)
      table.insert(lasting.roots, self.by_function[body.fn])
    end
    ids[index] = self.by_function[body.fn].id
  end
  lasting.checked = nil
  failure = failure or self:refresh(lasting)
  while failure and #lasting.roots > before do
    self:forget(table.remove(lasting.roots))
  end
  return not failure and ids or nil, failure
end

--- Adds a body that only an update with its id looks at. It takes the place, and the id, of the
--- last closure of the same code: the worker's function stays the same, and so stays compiled.
---@param body weft.capture.Body
---@return integer? id
---@return string? message
function Sender:add_transient(body)
  local fn, prototype = body.fn, instructions.prototype(body.fn)
  local root = self.by_prototype[prototype]
  if root and getfenv(root.fn) == getfenv(fn) then
    root.fn = fn
    for index, cell in ipairs(root.node and root.node.cells or {}) do
      cell.read, root.node.object = variables.upvalue(fn, index), fn
    end
    return root.id
  end
  local failure = check_code(body)
  if failure then
    return nil, failure
  end
  local replaced = root or self.roots[self.last_root + 1 - KEPT_TRANSIENT_ROOTS]
  if replaced and replaced.prototype then
    self:forget(replaced)
  end
  root = self:new_root(body)
  root.prototype, self.by_prototype[prototype] = prototype, root
  self.transient[root.id] =
    { roots = { root }, mask = bit.bor(wire.bit_of(root.id), wire.STRINGS_BIT) }
  return root.id
end

--- Compares what the bodies capture with what the workers have.
---@param id? integer of a transient body; default: all the others
---@return string|false|nil delta nil if there is nothing to send
---@return string? message
function Sender:update(id)
  local party, graph = id and self.transient[id] or self.lasting, self.graph
  if not graph or party.checked ~= graph.refusals or graph:may_have_changed(party.mask) then
    local failure = self:refresh(party)
    if failure then
      return false, failure
    end
  end
  local pending = self.pending
  if not pending[1] then
    return nil
  end
  self.pending = {}
  return pending[2] and table.concat(pending) or pending[1]
end

--- Gives a string that brings any receiver, new or behind, up to the latest update.
---@return string
function Sender:snapshot()
  local graph = self.graph
  if not graph then
    -- The next delta will be a snapshot itself.
    return ""
  end
  local writer = wire.writer(graph.objects)
  writer:put(wire.RESET, 0)
  graph:write_all(writer)
  for _, root in pairs(self.roots) do
    write_root(writer, root)
  end
  return writer:finish(self.serial)
end

jit.off(true, true)

return Sender
