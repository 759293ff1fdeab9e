-- Finds every node that some bodies reach right now, and checks that each can cross.
--
-- A walk reads the live values and leaves the shadows alone, so one that fails has changed nothing
-- that a receiver could see. It goes breadth first, so a message gives the shortest path.

local limits = require("weft.capture.limits")
local messages = require("weft.capture.messages")
local names = require("weft.capture.names")
local new_node = require("weft.capture.node")
local scan = require("weft.capture.scan")
local variables = require("weft.capture.variables")

---@class weft.capture.Node
---@field kind "table"|"function"|"cell"|"slot"|"scope"|"code"|"handle"|"named"
---@field id? integer set once the node is shipped
---@field home? table the index that finds the node, under `identity`
---@field identity? any
---@field [string] any what its kind needs, and the trail of the latest walk

---@class weft.capture.Root
---@field id integer
---@field label string
---@field node weft.capture.Node
---@field [string] any

local PRIMITIVE = { number = true, string = true, boolean = true, ["nil"] = true }
-- Scripts add helpers to these, and may reach them through any alias, or as a string's methods.
local EXTENDED = { math, string, table, require("bit") }
local NEVER_PATCHED = { package = true, jit = true }

local Walk = {}
Walk.__index = Walk

local function register(home, identity, node)
  node.home, node.identity, home[identity] = home, identity, node
  return node
end

function Walk:reach(node, parent, step, key)
  if node.seen == self.stamp or (self.shallow and node.id and not node.private) then
    return
  end
  node.seen, node.parent, node.step, node.key = self.stamp, parent, step, key
  node.root, node.depth = parent and parent.root, parent and parent.depth or 0
  self.nodes[#self.nodes + 1] = node
end

function Walk:refuse(...)
  self.failure = self.failure or messages.refusal(...)
end

function Walk:classify(value, parent, step, key)
  local kind, objects = type(value), self.graph.objects
  local name = names.of(value)
  if name then
    return register(objects, value, { kind = "named", text = name })
  end
  local text, advice = self.graph.encode(value)
  if text then
    return register(objects, value, { kind = "handle", text = text })
  elseif text == false then
    self:refuse(parent, step, key, "which cannot cross to a worker VM", advice)
  elseif kind == "table" and not rawequal(value, _G) then
    return register(objects, value, { kind = "table", object = value, shadow = {}, count = 0 })
  elseif kind == "function" and not names.is_native(value) then
    local node = new_node("function")
    node.object = value
    return register(objects, value, node)
  else
    self:refuse(parent, step, key, messages.describe(value))
  end
end

function Walk:value(value, parent, step, key)
  local kind = type(value)
  if not PRIMITIVE[kind] then
    local node = self.graph.objects[value] or self:classify(value, parent, step, key)
    if node then
      self:reach(node, parent, step, key)
    end
  elseif kind == "string" and #value > limits.string_bytes then
    self:refuse(parent, step, key, messages.TOO_LONG, messages.USE_A_BUFFER)
  end
end

function Walk:table(node)
  local values = self.values
  node.name = node.parent.name
  for key, value in next, node.object do
    values = values + 1
    if values > limits.values then
      return self:refuse(node.parent, node.step, node.key, messages.TOO_MANY, messages.USE_A_BUFFER)
    end
    self:value(key, node, "key")
    self:value(value, node, "entry", key)
  end
  if self.values <= limits.advised_values and values > limits.advised_values then
    self.warnings.large = messages.large(node, values)
  end
  self.values = values
  self:value(debug.getmetatable(node.object), node, "metatable")
end

function Walk:scope(object, fn)
  local scopes = self.graph.scopes
  local library = names.libraries[object] or (object == self.graph.modules and "require" or nil)
  local scope = scopes[object]
    or register(scopes, object, { kind = "scope", slots = {}, library = library })
  self:reach(scope, fn)
  return scope
end

function Walk:variable(node, fn, name, line)
  node.name, node.line = name, line
  fn.edges[#fn.edges + 1] = node
  self:reach(node, fn)
end

function Walk:slot(object, name, fn, line)
  local scope = self:scope(object, fn)
  local node = scope.slots[name]
    or register(scope.slots, name, {
      kind = "slot",
      scope = scope,
      read = variables.slot(object, name),
    })
  if node.seen == self.stamp then
    fn.edges[#fn.edges + 1] = node
  else
    self:variable(node, fn, scope.library and scope.library .. "." .. name or name, line)
  end
  return node
end

-- Workers read no files, so a module that a body requires is run here, and captured.
function Walk:modules(require_module, use, fn)
  for name in pairs(use.arguments or {}) do
    local ran, module = pcall(require_module, name, true)
    if not ran then
      self.failure = self.failure or tostring(module)
    elseif module then
      self.graph.modules[name] = module
      self:slot(self.graph.modules, name, fn, use.line)
    end
  end
end

-- A library goes by name, so the fields that a script put there have to go one by one.
function Walk:library_fields(library, use, fn)
  if names.requires[library] then
    return self:modules(library, use, fn)
  end
  local name = names.libraries[library]
  if name and not NEVER_PATCHED[name] then
    for field in pairs(use.fields) do
      if type(rawget(library, field)) ~= "userdata" then
        self:slot(library, field, fn, use.line)
      end
    end
  end
end

function Walk:extensions(fn)
  for field, line in pairs(fn.code.scan.strings) do
    for _, library in ipairs(EXTENDED) do
      local value = rawget(library, field)
      if value and not (type(value) == "function" and names.is_native(value)) then
        self:slot(library, field, fn, line)
      end
    end
  end
end

function Walk:cell(fn, index)
  -- A private function's cells follow one closure after another, so no other function shares them.
  local cells, identity = self.graph.cells, debug.upvalueid(fn.object, index)
  if not fn.private and cells[identity] then
    return cells[identity]
  end
  local cell = new_node("cell", fn.private)
  cell.read = variables.upvalue(fn.object, index)
  return fn.private and cell or register(cells, identity, cell)
end

function Walk:prepare(node)
  local codes, found = self.graph.codes, scan(node.object)
  node.code = codes[found] or register(codes, found, { kind = "code", scan = found })
  node.environment, node.cells = getfenv(node.object), {}
  for index = 1, #found.upvalues do
    node.cells[index] = self:cell(node, index)
  end
  for _, line in ipairs(found.powers) do
    local place = found.file .. ":" .. line
    self.warnings[place] = self.warnings[place] or messages.power(node, line)
  end
end

Walk["function"] = function(self, node)
  if not node.id then
    self:prepare(node)
  end
  local found = node.code.scan
  node.scope, node.edges = self:scope(node.environment, node), {}
  self:reach(node.code, node)
  for index, use in ipairs(found.upvalues) do
    local cell = node.cells[index]
    if cell.seen ~= self.stamp then
      self:variable(cell, node, use.name, use.line)
    end
    self:library_fields(cell.read(), use, node)
  end
  for _, use in ipairs(found.globals) do
    self:library_fields(self:slot(node.environment, use.name, node, use.line).read(), use, node)
  end
  self:extensions(node)
  if found.assignment then
    self.failure = self.failure or messages.assignment(node)
  end
end

function Walk:visit(node)
  local kind = node.kind
  if kind == "cell" or kind == "slot" then
    self:value(node.read(), node)
  elseif kind == "table" or kind == "function" then
    node.depth = node.depth + 1
    if node.depth > limits.depth then
      self:refuse(node.parent, node.step, node.key, messages.TOO_DEEP, "flatten it")
    else
      self[kind](self, node)
    end
  end
end

---@param graph weft.capture.Graph
---@param roots weft.capture.Root[]
---@param shallow? boolean stop at what is shipped already
---@return weft.capture.Node[]? nodes
---@return string|table<string, string> result the failure, or the warnings by their cause
local function walk(graph, roots, shallow)
  graph.stamp = graph.stamp + 1
  local nodes = {}
  local self = setmetatable({
    graph = graph,
    stamp = graph.stamp,
    shallow = shallow,
    nodes = nodes,
    values = 0,
    warnings = {},
  }, Walk)
  for _, root in ipairs(roots) do
    self:reach(root.node)
    root.node.root = root
  end
  local visited = 0
  while visited < #nodes and not self.failure do
    visited = visited + 1
    self:visit(nodes[visited])
  end
  for _, node in ipairs(nodes) do
    -- A trail that stayed would keep replaced tables alive.
    node.parent, node.key, node.root = nil, nil, nil
    if self.failure and not node.id and node.home then
      node.home[node.identity] = nil
    end
  end
  if self.failure then
    return nil, self.failure
  end
  return nodes, self.warnings
end

jit.off(true, true) -- see init.lua

return walk
