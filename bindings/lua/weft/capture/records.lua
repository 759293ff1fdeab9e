-- Writes a graph's nodes and their contents to the wire, for a delta and a snapshot alike.

local builtins = require("weft.luajit.builtins")
local ffi = require("ffi")
local glue = require("weft.glue")
local wire = require("weft.capture.wire")

local records = {}

--- Whether a table leads to all of the program. Such a table crosses without the entries that
--- shipped code does not name.
---@param object table
---@return boolean
function records.is_partial(object)
  return rawequal(object, _G) or rawequal(object, package) or rawequal(object, package.loaded)
end

--- The name of a table that every VM has a version of.
---@param object table
---@return string?
function records.library_name(object)
  return rawequal(object, _G) and "_G" or builtins.libraries[object]
end

local function is_hidden(graph, node, key, value)
  if not node.is_partial or graph.mentioned[key] then
    return false
  elseif type(value) == "function" then
    return not builtins.is_native(value)
  elseif type(value) == "table" then
    return not records.library_name(value)
  end
  return type(value) == "userdata" or type(value) == "thread" or type(value) == "cdata"
end

-- Such as io.stdout, of which the worker has its own.
local function is_left_out(node, value)
  return type(value) == "userdata" and node.library and not node.is_partial
end

--- Whether an entry's value crosses with its table.
---@param graph weft.capture.Graph
---@param node weft.capture.Node
---@return boolean
function records.is_sent(graph, node, key, value)
  return not (is_hidden(graph, node, key, value) or is_left_out(node, value))
end

---@param writer weft.capture.Writer
---@param node weft.capture.Node
function records.node(writer, node)
  local operation = node.operation
  if not operation then
    return
  end
  writer:put(operation, node.id)
  if operation == wire.FUNCTION then
    writer:node(node.code)
    writer:node(node.scope)
    writer:value(node.recurs)
    writer:value(#node.cells)
    for _, cell in ipairs(node.cells) do
      writer:node(cell)
    end
  elseif operation == wire.TABLE then
    writer:value(node.array_room)
    writer:value(node.hash_room)
    writer:value(node.library)
  elseif operation ~= wire.CELL then
    writer:data(node.data)
  end
end

---@param writer weft.capture.Writer
---@param graph weft.capture.Graph
---@param node weft.capture.Node
function records.entry(writer, graph, node, key, value)
  local hides = is_hidden(graph, node, key, value)
  if not is_left_out(node, value) then
    writer:put(hides and wire.HIDE_ENTRY or wire.SET_ENTRY, node.id)
    writer:value(key)
    writer:value(hides and type(value) or value)
  end
end

--- The length goes too: with holes, `#` depends on the order in which a table was filled.
---@param writer weft.capture.Writer
---@param node weft.capture.Node
function records.shape(writer, node)
  writer:put(wire.SET_SHAPE, node.id)
  writer:value(node.length)
  writer:value(node.array_room)
  writer:value(node.metatable)
end

---@param writer weft.capture.Writer
---@param node weft.capture.Node
function records.bytes(writer, node)
  writer:put(wire.SET_BYTES, node.id)
  writer:value(node.image or ffi.string(glue.contents_of(node.object), node.data.size))
end

---@param writer weft.capture.Writer
---@param node weft.capture.Node
function records.mask(writer, node)
  writer:put(wire.SET_MASK, node.id)
  writer:value(node.mask)
end

---@param writer weft.capture.Writer
---@param node weft.capture.Node
function records.variable(writer, node)
  if node.operation == wire.CELL then
    writer:put(wire.SET_CELL, node.id)
    writer:value(node.value)
  else
    writer:put(wire.SET_SLOT, node.scope.id)
    writer:value(node.identity)
    writer:value(node.value)
    writer:value(node.raises)
  end
end

--- All that a node holds.
---@param writer weft.capture.Writer
---@param graph weft.capture.Graph
---@param node weft.capture.Node
function records.contents(writer, graph, node)
  if node.read then
    records.variable(writer, node)
  elseif node.shadow then
    for key, value in next, node.shadow do
      records.entry(writer, graph, node, key, value)
    end
    records.shape(writer, node)
  elseif node.operation == wire.CDATA and node.data.size then
    records.bytes(writer, node)
  end
  if node.index then
    records.mask(writer, node)
  end
end

jit.off(true, true)

return records
