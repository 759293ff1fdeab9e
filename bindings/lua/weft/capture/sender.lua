-- The owner's side: the bodies to ship, and the deltas that keep the workers' copies up to date.

local Graph = require("weft.capture.graph")
local compare = require("weft.capture.compare")
local limits = require("weft.capture.limits")
local names = require("weft.capture.names")
local new_node = require("weft.capture.node")
local util = require("jit.util")
local variables = require("weft.capture.variables")
local walk = require("weft.capture.walk")
local wire = require("weft.capture.wire")

---@class weft.capture.SenderOptions
---@field encode fun(value: any): string|false|nil, string? a handle's text, or false and advice

---@class weft.capture.Sender
---@field private graph weft.capture.Graph
---@field private roots table<integer, weft.capture.Root>
---@field private lasting { roots: weft.capture.Root[], watch: weft.capture.Watch? }
---@field private by_function table<function, weft.capture.Root>
---@field private by_prototype table<any, weft.capture.Root>
---@field private transient_count integer
---@field private last_root integer
---@field private pending string[] segments that no update has returned yet
---@field private serial integer
---@field private changed weft.capture.Node[]
---@field private warned table<string, string>
---@field private torn boolean an error, such as out of memory, cut a change short
local Sender = {}
Sender.__index = Sender

-- Code that is loaded anew for each for_each must not pile up.
local MAX_TRANSIENT_ROOTS = 1024

---@param options weft.capture.SenderOptions
---@return weft.capture.Sender
function Sender.new(options)
  return setmetatable({
    graph = Graph.new(options.encode),
    roots = {},
    lasting = { roots = {} },
    by_function = {},
    by_prototype = {},
    transient_count = 0,
    last_root = 0,
    pending = {},
    serial = 0,
    changed = {},
    warned = {},
    torn = false,
  }, Sender)
end

---@private
function Sender:begin_change()
  if self.torn then
    -- The shadows are ahead of what was written, so the workers need all of them again.
    self.graph.writer:clear()
    self.graph.version, self.serial = self.graph.version + 1, self.serial + 1
    self.pending = { self:snapshot() }
  end
  self.torn = true
end

-- Each change is a segment of its own, so that a receiver whose snapshot has it can skip it.
---@private
function Sender:end_change()
  local graph = self.graph
  graph:collect(self.roots)
  if not graph.writer:is_empty() then
    self.pending[#self.pending + 1] = graph.writer:finish(self.serial + 1)
    self.serial = self.serial + 1
  end
  self.torn = false
end

--- Walks, and starts a change if all can cross.
---@private
---@return weft.capture.Node[]? nodes
---@return string? message
function Sender:ship(roots, shallow, recurring)
  local nodes, result = walk(self.graph, roots, shallow)
  if not nodes then
    return nil, result --[[@as string]]
  end
  for cause, text in
    pairs(result --[[@as table]])
  do
    self.warned[cause] = self.warned[cause] or text
  end
  self:begin_change()
  self.graph:commit(nodes, recurring)
  return nodes
end

---@private
function Sender:forget(root)
  self.roots[root.id], self.by_prototype[root.prototype] = nil, nil
  self.transient_count = self.transient_count - 1
  self.graph.writer:put(wire.SET_ROOT, root.id)
  self.graph.writer:value(nil)
end

-- A root's node is its own, even if the same function is also captured as a value.
local function new_root(fn, label, prototype)
  local root = { label = label, prototype = prototype }
  root.node, root.roots = new_node("function", prototype and root), { root }
  root.node.object = fn
  return root
end

local function refuse_native(label)
  return nil, label .. " is a C function, which cannot cross to a worker VM; use native ="
end

---@private
function Sender:enrol(root)
  self.last_root = self.last_root + 1
  root.id = self.last_root
  self.graph.writer:put(wire.SET_ROOT, root.id)
  self.graph.writer:node(root.node)
  self.roots[root.id] = root
  if not root.prototype then
    self.by_function[root.node.object], self.lasting.watch = root, nil
    table.insert(self.lasting.roots, root)
  end
end

---@private
function Sender:watch(group, nodes)
  local watch = { version = self.graph.version, variables = {}, tables = {} }
  for _, node in ipairs(nodes) do
    if node.read or node.shadow then
      table.insert(node.read and watch.variables or watch.tables, node)
    end
  end
  group.watch = watch
end

---@private
function Sender:add_root(fn, label, prototype)
  local root = new_root(fn, label, prototype)
  local nodes, message = self:ship(root.roots, true, prototype ~= nil)
  if not nodes then
    return nil, message
  end
  self:enrol(root)
  if prototype then
    local is_full = self.transient_count >= MAX_TRANSIENT_ROOTS
    for _, other in pairs(self.by_prototype) do
      local is_old = other.id <= root.id - MAX_TRANSIENT_ROOTS / 2
      if other.prototype == prototype or (is_full and is_old) then
        self:forget(other)
      end
    end
    self.by_prototype[prototype], self.transient_count = root, self.transient_count + 1
  end
  self:end_change()
  return root.id
end

-- The worker's function stays the same object, so its compiled code stays valid.
---@private
function Sender:rebind(root, fn)
  local structural = false
  for index, cell in ipairs(root.node.cells) do
    cell.read = variables.upvalue(fn, index)
    structural = structural or compare.is_structural(cell)
  end
  root.node.object = fn
  if structural then
    root.watch = nil
    local nodes, message = self:ship(root.roots, true, true)
    if not nodes then
      root.node.object = nil
      return nil, message
    end
    self:end_change()
  end
  return root.id
end

--- Adds a body. The next update carries it.
---@param fn function
---@param label string starts the messages about it, as in `system "move"`
---@param transient? boolean it takes the place of the last closure of the same code, and only an
--- update that names its id looks at it
---@return integer? id
---@return string? message
function Sender:add(fn, label, transient)
  local root = self.by_function[fn]
  if root then
    return root.id
  end
  local prototype = util.funcinfo(fn).proto
  root = self.by_prototype[prototype]
  if transient and root and root.node.environment == getfenv(fn) then
    root.label = label
    if root.node.object == fn then
      return root.id
    end
    return self:rebind(root, fn)
  elseif names.is_native(fn) then
    return refuse_native(label)
  end
  return self:add_root(fn, label, transient and prototype or nil)
end

--- Adds lasting bodies, all or none. One walk serves them all, and the next update too.
---@param bodies { fn: function, title: string }[]
---@return integer[]? ids
---@return string? message
function Sender:add_all(bodies)
  local is_first, added, by_function = not self.lasting.roots[1], {}, {}
  for _, body in ipairs(bodies) do
    local fn = body.fn
    if not (self.by_function[fn] or by_function[fn]) then
      if names.is_native(fn) then
        return refuse_native(body.title)
      end
      by_function[fn] = new_root(fn, body.title)
      added[#added + 1] = by_function[fn]
    end
  end
  local nodes, message = self:ship(added, not is_first, false)
  if not nodes then
    return nil, message
  end
  for _, root in ipairs(added) do
    self:enrol(root)
  end
  self:end_change()
  if is_first then
    self:watch(self.lasting, nodes)
  end
  local ids = {}
  for index, body in ipairs(bodies) do
    ids[index] = self.by_function[body.fn].id
  end
  return ids
end

---@private
---@return string? failure
function Sender:rewalk(group)
  group.watch = nil
  local nodes, message = self:ship(group.roots, false, true)
  if not nodes then
    return message
  end
  self:end_change()
  self:watch(group, nodes)
end

---@private
---@return string? failure
function Sender:refresh(group, count)
  local changed, structural = self.changed, false
  for index = 1, count do
    structural = structural or compare.is_structural(changed[index])
  end
  if not structural then
    self:begin_change()
  end
  for index = 1, count do
    if not structural then
      self.graph:sync(changed[index])
    end
    changed[index] = nil
  end
  if not structural then
    self:end_change()
  end
  if structural or self.graph.values > limits.values then
    return self:rewalk(group)
  end
end

--- Compares what the bodies capture with what the workers have.
---@param id? integer only what this body reaches; default: all that are not transient
---@return string|false|nil delta nil if there is nothing to send
---@return string? message
function Sender:update(id)
  local group = id and self.roots[id] or self.lasting
  local watch, failure = group.watch, nil
  if watch and watch.version == self.graph.version and not self.torn then
    local count = compare.poll(watch, self.changed)
    if count > 0 then
      failure = self:refresh(group, count)
    end
  else
    failure = self:rewalk(group)
  end
  local pending = self.pending
  if failure then
    return false, failure
  elseif not pending[1] then
    return nil
  end
  local delta = pending[2] and table.concat(pending) or pending[1]
  for index = #pending, 1, -1 do
    pending[index] = nil
  end
  return delta
end

--- Gives a string that brings any receiver, new or behind, up to the latest update.
---@return string
function Sender:snapshot()
  local writer = wire.writer(self.graph.objects)
  writer:put(wire.RESET, 0)
  self.graph:write_all(writer)
  for id, root in pairs(self.roots) do
    writer:put(wire.SET_ROOT, id)
    writer:node(root.node)
  end
  return writer:finish(self.serial)
end

--- Lists what is allowed but probably a mistake, each with its file and line.
---@return string[]
function Sender:warnings()
  local list = {}
  for _, text in pairs(self.warned) do
    list[#list + 1] = text
  end
  table.sort(list)
  return list
end

jit.off(true, true) -- see init.lua

return Sender
