-- The owner's record of what the workers have: a node for each shipped thing, with its shipped
-- contents. Every change to a node is written to the wire as it is made.
--
-- Each body has a bit, and a node's mask has the bits of the bodies that may reach it. So a search
-- for changes can leave out what one body cannot reach. Masks only grow, and a node that nothing
-- reaches any more stays until the next sweep; both cost time, but never change a result.

local Watch = require("weft.luajit.watch")
local bit = require("bit")
local classify = require("weft.capture.classify")
local limits = require("weft.capture.limits")
local needs = require("weft.capture.needs")
local records = require("weft.capture.records")
local tables = require("weft.luajit.tables")
local variables = require("weft.capture.variables")
local wire = require("weft.capture.wire")

local band, same = bit.band, variables.same

---@class weft.capture.Node: weft.luajit.Watched
---@field operation? integer the one that makes it; a slot has none
---@field id integer
---@field mask integer
---@field data? any for the operation
---@field home? table the index that finds the node, under `identity`
---@field identity? any
---@field edges? weft.capture.Node[] what it needs, other than its contents
---@field read? fun(): any, string? of a cell or slot; `value` and `raises` are as shipped
---@field is_filled? boolean its contents have been sent
---@field [string] any what its kind needs

---@class weft.capture.Graph
---@field encode fun(value: any): table|false|nil, string?
---@field common? fun(): any
---@field writer weft.capture.Writer
---@field objects table<any, weft.capture.Node> by the value
---@field cells table<userdata, weft.capture.Node> by upvalue id
---@field scopes table<table|string, weft.capture.Node> by environment or role
---@field codes table<weft.luajit.Scan, weft.capture.Node>
---@field mentioned table<string, true> the string constants of the shipped code
---@field is_recurring boolean whether new closures are likely to be replaced by others like them
---@field refusals integer how often a stand-in has been sent
---@field values integer the weight of all that is watched
---@field large? any the value that brought that past the advised number
---@field excess? { value: any, problem: string } what passed a limit; the graph is unusable then
---@field package watch weft.luajit.Watch
---@field package variables weft.capture.Node[]
---@field package partial weft.capture.Node[]
---@field package shipped weft.capture.Node[] in an order that makes each after its parts
---@field package queue weft.capture.Node[] those whose mask has grown
---@field package last_id integer
---@field package sweep_at integer the weight at which a sweep is worth its cost
local Graph = {}
Graph.__index = Graph

local SWEEP_SLACK = 256
local NONE = {}
local PRIMITIVE = { number = true, string = true, boolean = true, ["nil"] = true }

---@param encode fun(value: any): table|false|nil, string?
---@param common? fun(): any
---@return weft.capture.Graph
function Graph.new(encode, common)
  local self = setmetatable({ encode = encode, watch = Watch.new(), is_recurring = false }, Graph)
  self.objects, self.cells, self.scopes, self.codes, self.mentioned = {}, {}, {}, {}, {}
  self.variables, self.partial, self.shipped, self.queue = {}, {}, {}, {}
  self.last_id, self.refusals, self.values = 0, 0, 0
  self.writer, self.common = wire.writer(self.objects), common
  self.writer:put(wire.RESET, 0)
  needs.of_every_body(self)
  return self
end

--- Ships a node, without its contents. Those follow once it has been reached.
---@param node table
---@param home? table
---@param identity? any
---@return weft.capture.Node
function Graph:create(node, home, identity)
  self.last_id = self.last_id + 1
  node.id, node.mask, node.home, node.identity = self.last_id, 0, home, identity
  self.shipped[#self.shipped + 1] = node
  if home then
    home[identity] = node
  end
  if node.read then
    self.variables[#self.variables + 1] = node
  end
  records.node(self.writer, node)
  return node
end

---@package
function Graph:create_value(value)
  local operation, data = classify(value, self.encode)
  if operation == wire.FUNCTION then
    return self:create(needs.new_function(self, value), self.objects, value)
  end
  local node = { operation = operation, object = value, data = data }
  if operation == wire.TABLE then
    node.is_partial, node.library = records.is_partial(value), records.library_name(value)
    node.array_room, node.hash_room = tables.room(value)
    table.insert(node.is_partial and self.partial or {}, node)
  end
  if
    operation == wire.TABLE or (operation == wire.CDATA and data.size and data.type.is_mutable)
  then
    self.watch:add(node)
  end
  return self:create(node, self.objects, value)
end

--- Notes that the bodies of a mask reach a node.
---@param node weft.capture.Node
---@param mask integer
function Graph:reach(node, mask)
  mask = bit.bor(node.mask, mask)
  if mask ~= node.mask then
    node.mask = mask
    if not node.is_queued then
      node.is_queued, self.queue[#self.queue + 1] = true, node
    end
  end
end

--- Makes a value ready to be written, as part of what the bodies of a mask reach.
---@param value any
---@param mask integer
---@return weft.capture.Node? node nil if it needs none
function Graph:admit(value, mask)
  if not PRIMITIVE[type(value)] then
    local node = self.objects[value] or self:create_value(value)
    self.refusals = self.refusals + (node.operation == wire.STAND_IN and 1 or 0)
    self:reach(node, mask)
    return node
  elseif type(value) == "string" and #value > limits.string_bytes then
    self.excess = { value = value, problem = "string" }
  end
  return nil
end

---@package
---@return boolean is_within_limit
function Graph:weigh(node, weight)
  local before = self.values
  self.values, node.weight = before + weight - (node.weight or 0), weight
  if self.values > limits.values then
    self.excess = { value = node.object, problem = "values" }
  elseif self.values > limits.advised_values and before <= limits.advised_values then
    self.large = node.object
  end
  return not self.excess
end

---@package
function Graph:send_entry(node, key)
  local value = node.shadow[key]
  self:admit(key, node.mask)
  if records.is_sent(self, node, key, value) then
    self:admit(value, node.mask)
  end
  if not self.excess then
    records.entry(self.writer, self, node, key, value)
  end
end

---@package
function Graph:sync_table(node)
  local object = node.object
  -- What every body has does not count against the limit.
  local is_given = node.library or rawequal(object, debug.getmetatable(""))
  if not self:weigh(node, is_given and 0 or tables.count(object)) then
    return
  end
  for _, key in ipairs(self.watch:compare_table(node)) do
    self:send_entry(node, key)
  end
  local length, room, metatable =
    tables.length(object), tables.room(object), debug.getmetatable(object)
  if
    length ~= node.length
    or room ~= node.array_room
    or not rawequal(metatable, node.metatable)
  then
    node.length, node.array_room, node.metatable = length, room, metatable
    self:admit(metatable, node.mask)
    records.shape(self.writer, node)
  end
end

---@package
function Graph:sync_cdata(node)
  local weight = math.ceil(node.data.size / limits.cdata_bytes_per_value)
  if self:weigh(node, weight) and self.watch:compare_cdata(node) then
    records.bytes(self.writer, node)
  end
end

---@package
function Graph:sync_variable(node)
  node.value, node.raises = node.read()
  self:admit(node.value, node.mask)
  if not self.excess then
    records.variable(self.writer, node)
  end
end

--- Sends what has changed in a node's contents.
---@package
function Graph:sync(node)
  if node.read then
    self:sync_variable(node)
  elseif node.shadow then
    self:sync_table(node)
  elseif node.index then
    self:sync_cdata(node)
  elseif node.operation == wire.CDATA and node.data.size then
    records.bytes(self.writer, node)
  end
end

--- Notes a string constant of shipped code. It may be a key that a partial table has kept back.
---@param text string
function Graph:mention(text)
  if not self.mentioned[text] then
    self.mentioned[text] = true
    for _, node in ipairs(self.partial) do
      if type(node.shadow[text]) ~= "nil" then
        self:send_entry(node, text)
      end
    end
  end
end

local function visit_value(graph, value, visit, argument)
  local child = not PRIMITIVE[type(value)] and graph.objects[value]
  if child then
    visit(graph, child, argument)
  end
end

--- Calls `visit(self, child, argument)` for each node that a node's shipped version refers to.
---@package
function Graph:each_child(node, visit, argument)
  for _, edge in ipairs(node.edges or NONE) do
    visit(self, edge, argument)
  end
  visit_value(self, node.value, visit, argument)
  visit_value(self, node.metatable, visit, argument)
  for key, value in next, node.shadow or NONE do
    visit_value(self, key, visit, argument)
    visit_value(self, value, visit, argument)
  end
end

--- Fills the nodes that have been reached, and passes their masks on.
function Graph:drain()
  local queue, position = self.queue, 1
  while queue[position] and not self.excess do
    local node = queue[position]
    position, node.is_queued = position + 1, nil
    if node.is_filled then
      self:each_child(node, Graph.reach, node.mask)
    else
      node.is_filled = true
      self:sync(node)
      needs.add_edges(self, node)
    end
    if node.index then
      self.watch:set_mask(node, node.mask)
      records.mask(self.writer, node)
    end
  end
  self.queue = {}
end

local function next_changed(list, mask, first)
  for index = first, #list do
    local node = list[index]
    if band(node.mask, mask) ~= 0 then
      local value, raises = node.read()
      if not same(node.value, value) or raises ~= node.raises then
        return index
      end
    end
  end
  return nil
end

--- Whether anything that the bodies of a mask reach may have changed. This runs on every tick, and
--- makes no garbage.
---@param mask integer
---@return boolean
function Graph:may_have_changed(mask)
  return self.watch:suspect(mask) ~= nil or next_changed(self.variables, mask, 1) ~= nil
end

--- Sends those changes.
---@param mask integer
function Graph:refresh(mask)
  local index = next_changed(self.variables, mask, 1)
  while index and not self.excess do
    self:sync(self.variables[index])
    index = next_changed(self.variables, mask, index + 1)
  end
  local node = self.watch:suspect(mask)
  while node and not self.excess do
    self:sync(node)
    node = self.watch:suspect(mask, node)
  end
  self:drain()
end

local function mark(_, node, stack)
  if not node.is_marked then
    node.is_marked, stack[#stack + 1] = true, node
  end
end

---@package
function Graph:free(node)
  if node.home then
    node.home[node.identity] = nil
  end
  if node.index then
    self.watch:remove(node)
  end
  self.values = self.values - (node.weight or 0)
  self.writer:put(wire.FREE, node.id)
end

---@package
function Graph:sweep(roots)
  local stack, shipped = {}, self.shipped
  mark(self, self.scopes.vm.slots.strings, stack)
  for _, root in pairs(roots) do
    if root.node then
      mark(self, root.node, stack)
    end
  end
  while stack[1] do
    self:each_child(table.remove(stack), mark, stack)
  end
  self.shipped, self.variables, self.partial = {}, {}, {}
  for _, node in ipairs(shipped) do
    if node.is_marked then
      node.is_marked, self.shipped[#self.shipped + 1] = nil, node
      if node.read or node.is_partial then
        table.insert(node.read and self.variables or self.partial, node)
      end
    else
      self:free(node)
    end
  end
end

--- Frees the nodes that no root reaches, once enough has been shipped to pay for finding them.
---@param roots table<integer, weft.capture.Root>
function Graph:collect(roots)
  local is_due = self.sweep_at and #self.shipped + self.values >= self.sweep_at
  if is_due then
    self:sweep(roots)
  end
  if is_due or not self.sweep_at then
    self.sweep_at = 2 * (#self.shipped + self.values) + SWEEP_SLACK
  end
end

--- Writes every node as it was shipped.
---@param writer weft.capture.Writer
function Graph:write_all(writer)
  for _, node in ipairs(self.shipped) do
    records.node(writer, node)
  end
  for _, node in ipairs(self.shipped) do
    records.contents(writer, self, node)
  end
end

for name, method in pairs(Graph) do
  if type(method) == "function" and name ~= "may_have_changed" then
    jit.off(method, true)
  end
end

return Graph
