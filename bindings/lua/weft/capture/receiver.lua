-- A worker's side: rebuilds the sender's nodes as values of this VM.

local Library = require("weft.capture.library")
local dump = require("weft.capture.dump")
local order = require("weft.capture.order")
local proxy = require("weft.capture.proxy")
local wire = require("weft.capture.wire")

---@class weft.capture.ReceiverOptions
---@field decode fun(text: string): any the value for what the sender's `encode` gave
---@field random fun(m?: number, n?: number): number stands in for math.random

---@class weft.capture.Receiver
---@field private decode fun(text: string): any
---@field private library weft.capture.Library
---@field private reader weft.capture.Reader
---@field private nodes table<integer, any>
---@field private former table<integer, any> during a snapshot, the nodes from before it
---@field private roots table<integer, function>
---@field private heirs table<userdata, true> the proxies that have, or just lost, a metatable
---@field private stale boolean whether a metatable or its metamethods changed
---@field private serial integer
local Receiver = {}
Receiver.__index = Receiver

local NONE = {}

---@param options weft.capture.ReceiverOptions
---@return weft.capture.Receiver
function Receiver.new(options)
  local nodes = {}
  return setmetatable({
    decode = options.decode,
    library = Library.new(options.random),
    reader = wire.reader(nodes),
    nodes = nodes,
    former = NONE,
    roots = {},
    heirs = setmetatable({}, { __mode = "k" }),
    stale = false,
    serial = 0,
  }, Receiver)
end

-- The JIT folds an upvalue that nothing assigns into a constant. The setter's is assigned, so code
-- that is joined to it sees each update.
local function new_cell()
  local value -- luacheck: ignore 231
  return function(new)
    value = new
  end
end

local operations = {}

-- A snapshot reuses the nodes that the receiver has, which keeps its functions compiled.
operations[wire.RESET] = function(self)
  self.former, self.roots = {}, {}
  for id, node in pairs(self.nodes) do
    self.former[id], self.nodes[id] = node, nil
  end
end

operations[wire.TABLE] = function(self, id, reader)
  local name, node = reader:value(), self.former[id]
  if node then
    proxy.clear(node)
  end
  self.nodes[id] = node or proxy.new(name)
  order.ranks[self.nodes[id]] = id
end

operations[wire.CELL] = function(self, id)
  self.nodes[id] = self.former[id] or new_cell()
end

operations[wire.SCOPE] = function(self, id, reader)
  local library = reader:value()
  self.nodes[id] = library or self.former[id] or { guarded = {}, direct = {} }
end

operations[wire.CODE] = function(self, id, reader)
  local bytes = reader:value()
  self.nodes[id] = self.former[id] or { bytes = bytes }
end

operations[wire.HANDLE] = function(self, id, reader)
  local text = reader:value()
  self.nodes[id] = self.former[id] or self.decode(text)
  order.ranks[self.nodes[id]] = text
end

operations[wire.NAMED] = function(self, id, reader)
  self.nodes[id] = self.library:resolve(reader:value())
end

operations[wire.FUNCTION] = function(self, id, reader)
  local code, scope = reader:value(), reader:value()
  local recurs, direct = reader:value(), reader:value()
  local known = self.former[id]
  local fn = known
  if not known then
    -- Lasting closures get a prototype each, so that each has traces for its own types.
    code.factory = code.factory or (recurs and dump.factory(code.bytes))
    fn = recurs and code.factory() or assert(loadstring(code.bytes))
    setfenv(fn, direct and scope.direct or scope.guarded)
  end
  for index = 1, reader:value() do
    local cell = reader:value()
    if not known then
      debug.upvaluejoin(fn, index, cell, 1)
    end
  end
  self.nodes[id], order.ranks[fn] = fn, id
end

operations[wire.SET_ENTRY] = function(self, id, reader)
  local key = reader:value()
  proxy.set(self.nodes[id], key, reader:value())
  if type(key) == "string" and key:sub(1, 2) == "__" then
    self.stale = true
  end
end

operations[wire.SET_SHAPE] = function(self, id, reader)
  local node = self.nodes[id]
  local record = getmetatable(node)
  record.length = reader:value() or 0
  local metatable = reader:value()
  if not rawequal(metatable, record.metatable) then
    record.metatable, self.heirs[node], self.stale = metatable, true, true
  end
end

operations[wire.SET_CELL] = function(self, id, reader)
  self.nodes[id](reader:value())
end

operations[wire.SET_SLOT] = function(self, id, reader)
  local scope, name, value = self.nodes[id], reader:value(), reader:value()
  if scope == "require" then
    self.library.modules[name] = value
    return
  elseif type(scope) == "string" then
    self.library:patch(scope, name, value)
    return
  elseif type(value) == "nil" then
    -- The host may have given the worker VMs a global that the owner VM lacks.
    value = rawget(_G, name)
  end
  scope.guarded[name] = value
  scope.direct[name] = wire.DIRECT_GLOBALS[name] and proxy.unwrap(value) or value
end

operations[wire.SET_ROOT] = function(self, id, reader)
  self.roots[id] = reader:value()
end

operations[wire.FREE] = function(self, id)
  self.nodes[id] = nil
end

---@private
function Receiver:apply_segment()
  local reader = self.reader
  local operation, id = reader:take()
  while operation do
    operations[operation](self, id, reader)
    operation, id = reader:take()
  end
  self.former = NONE
end

--- Applies a delta or a snapshot. After an error, only a snapshot is accepted.
---@param text string
function Receiver:apply(text)
  local reader = self.reader
  reader:open(text)
  local serial, is_snapshot = reader:segment()
  while serial do
    if serial > self.serial then
      assert(is_snapshot or serial == self.serial + 1, "a worker VM missed an update of captures")
      self.serial = -1
      self:apply_segment()
      self.serial = serial
    end
    serial, is_snapshot = reader:segment()
  end
  if self.stale then
    for node in pairs(self.heirs) do
      proxy.inherit(node)
      self.heirs[node] = getmetatable(node).metatable and true
    end
    self.stale = false
  end
end

--- The worker's copy of a body. For one id it is always the same function.
---@param id integer
---@return function
function Receiver:get(id)
  return self.roots[id]
end

jit.off(true, true) -- see init.lua

return Receiver
