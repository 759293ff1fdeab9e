-- Commands and events. A call notes its arguments for each lane, and at the end of the rows the
-- notes go to the core in the order of the rows.

local C = require("weft.core")
local cells = require("weft.compiler.front.cells")
local ffi = require("ffi")
local handles = require("weft.compiler.data.handles")
local numbers = require("weft.compiler.ir.numbers")
local scalars = require("weft.compiler.data.scalars")
local sites = require("weft.compiler.data.sites")
local structs = require("weft.compiler.data.structs")
local tables = require("weft.compiler.front.tables")
local types = require("weft.data.types")
local values = require("weft.compiler.front.values")

local NIL, OF = values.NIL, types.OF

local COMMAND, VALUES = ffi.typeof("weft_lua_command *"), ffi.typeof("weft_value *")
local PIECES = ffi.typeof("weft_lua_piece *")

local commands = {}

--- A weft_lua_command that is being put together. Its numbers are offsets in the frame.
---@class weft.compiler.Command
---@field at integer
---@field nodes weft.compiler.Node[] the arguments that go into pieces
---@field pieces { to: integer, size: integer, from: any, is_float: boolean? }[]
---@field values { type: integer, data: integer?, mask: integer?, marked: table[]? }[]
---@field name? string

---@return weft.compiler.Command
local function new_command(t)
  local at = t.ir:reserve(assert(ffi.sizeof("weft_lua_command")))
  return { at = at, nodes = {}, pieces = {}, values = {} }
end

local function add_entity(t, command, member, value)
  table.insert(command.nodes, scalars.entity(t, value))
  table.insert(
    command.pieces,
    { to = command.at + ffi.offsetof("weft_lua_command", member), size = 8 }
  )
end

-- Without defaults, the fields that are not given are zero, and a mask tells which those are.
local function add_value(t, command, id, shape, given, defaults)
  local value = { type = id }
  table.insert(command.values, value)
  if not given then
    return value
  elseif shape.has_hooks then
    t:decline("it sends %s, which only C can copy", shape.label)
  elseif shape.owns_memory then
    t:decline("it sends %s, which has a string or a list; send one of numbers", shape.label)
  end
  value.data, value.marked = t.ir:reserve(shape.size, 64), structs.pieces(t, shape, given)
  if defaults then
    table.insert(command.pieces, { to = value.data, size = shape.size, from = defaults })
  end
  for _, piece in ipairs(value.marked) do
    local own = piece.shape
    table.insert(command.nodes, scalars.hold(t, own, structs.checked(t, piece)))
    table.insert(
      command.pieces,
      { to = value.data + piece.offset, size = own.size, is_float = own.ctype == "float" }
    )
  end
  return value
end

local function add_component(t, command, info, given, is_merged)
  if given == NIL or given == t.ir.TRUE then
    return add_value(t, command, info.id)
  elseif not info.shape then
    t:decline("it gives %s to the tag %s; give it true", values.describe(given), info.name)
  end
  local value = add_value(t, command, info.id, info.shape, given, not is_merged and info.defaults)
  value.mask = is_merged and t.ir:reserve(info.shape.size) or nil
  return value
end

local function write_command(command, code, frame, offsets)
  ---@type any, any, any
  local struct, list, pieces =
    ffi.cast(COMMAND, frame + command.at),
    ffi.cast(VALUES, frame + offsets.values),
    ffi.cast(PIECES, frame + offsets.pieces)
  struct.code, struct.values, struct.value_count = C["WEFT_LUA_" .. code], list, #command.values
  struct.pieces, struct.piece_count, struct.argument_count = pieces, #command.pieces, #command.nodes
  for index, value in ipairs(command.values) do
    local item = list[index - 1]
    item.type, item.data = value.type, value.data and frame + value.data
    item.mask = value.mask and frame + value.mask
    for _, piece in ipairs(value.mask and value.marked or {}) do
      ffi.fill(frame + value.mask + piece.offset, piece.shape.size, 1)
    end
  end
  for index, piece in ipairs(command.pieces) do
    local item = pieces[index - 1]
    item.to, item.from, item.size, item.is_float =
      frame + piece.to, piece.from, piece.size, piece.is_float == true
  end
  if command.name then
    struct.name = frame + offsets.name
    ffi.copy(frame + offsets.name, command.name)
  end
  return struct
end

local function note(t, command, code)
  local ir, rows = t.ir, t.rows
  local offsets = {
    values = ir:reserve(#command.values * ffi.sizeof("weft_value")),
    pieces = ir:reserve(#command.pieces * ffi.sizeof("weft_lua_piece")),
    name = ir:reserve(#(command.name or "") + 1),
  }
  local site = sites.new(t, "NOTE", function(own, frame)
    own.target = write_command(command, code, frame, offsets)
  end)
  local mask = rows and t:mask() or ir:add("both", t:mask(), numbers.first_lanes(ir, ir:word(1)))
  sites.call(t, site, mask, ir:add("lane_bits", mask), unpack(command.nodes))
  if rows then
    rows.commands = rows.commands or { name = "commands", value = ir.FALSE, owner = rows }
    cells.write(t, rows.commands, ir.TRUE)
  else
    sites.call(t, sites.new(t, "ISSUE"), mask)
  end
  return values.list()
end

-- Defines a method that is translated for each alternative of one of its arguments.
local function define(name, position, translate)
  local function for_one(t, given, arguments)
    return translate(t, new_command(t), arguments, given)
  end
  commands[name] = function(t, arguments)
    local given = arguments[position] or NIL
    return given.kind == "union" and t:each(given, for_one, arguments)
      or for_one(t, given, arguments)
  end
end

define("destroy", 1, function(t, command, _, entity)
  add_entity(t, command, "entity", entity)
  return note(t, command, "DESTROY")
end)

define("set_parent", 2, function(t, command, arguments, parent)
  add_entity(t, command, "entity", arguments[1])
  add_entity(t, command, "other", parent)
  return note(t, command, "SET_PARENT")
end)

define("remove", 2, function(t, command, arguments, handle)
  add_entity(t, command, "entity", arguments[1])
  add_value(t, command, handles.type(t, handle, OF.entity).id)
  return note(t, command, "REMOVE")
end)

define("set", 3, function(t, command, arguments, given)
  add_entity(t, command, "entity", arguments[1])
  add_component(t, command, handles.type(t, arguments[2], OF.entity), given, true)
  return note(t, command, "SET")
end)

define("link", 4, function(t, command, arguments, given)
  local info = handles.type(t, arguments[2], OF.relation)
  add_entity(t, command, "entity", arguments[1])
  add_entity(t, command, "other", arguments[3])
  if given ~= NIL and not info.shape then
    t:fault()
  end
  add_component(t, command, info, given, true)
  return note(t, command, "LINK")
end)

define("unlink", 3, function(t, command, arguments, target)
  add_entity(t, command, "entity", arguments[1])
  add_value(t, command, handles.type(t, arguments[2], OF.relation).id)
  if target ~= NIL then
    add_entity(t, command, "other", target)
  end
  return note(t, command, target == NIL and "REMOVE" or "UNLINK")
end)

define("set_enabled", 2, function(t, command, arguments, on)
  add_entity(t, command, "entity", arguments[1])
  local ir = t.ir
  local number =
    ir:add("select", on.kind == "boolean" and on or t:fault(), ir:constant(1), ir:constant(0))
  add_entity(t, command, "other", number)
  return note(t, command, "SET_ENABLED")
end)

define("emit", 2, function(t, command, arguments, given)
  local info = handles.type(t, arguments[1], OF.event)
  add_value(t, command, info.id, info.shape, given ~= NIL and given, info.defaults)
  return note(t, command, "EMIT")
end)

define("defer", 2, function(t, command, arguments, given)
  command.name = (arguments[1] or NIL).text
  if not command.name or command.name:find("%z") then
    t:decline("it picks a follow-up as it runs; make one call for each")
  end
  local shape = given ~= NIL and (t.job.record_shape(command.name) or t:fault())
  add_value(t, command, 0, shape, shape and given)
  return note(t, command, "DEFER")
end)

local MOST_COMPONENTS = 32
local PROVISIONAL =
  values.unknown("it uses the id that ctx:spawn gives; spawn in a follow-up instead")

local function listed_types(t, given)
  local keys = tables.is_table(given)
    and tables.metatable(t, given) == NIL
    and tables.keys(t, given, MOST_COMPONENTS)
  if not keys then
    t:decline(
      "it spawns from %s; give ctx:spawn a plain table of components",
      values.describe(given)
    )
  end
  local list = {}
  for index, key in
    ipairs(keys --[[@as table]])
  do
    list[index] = handles.type(t, handles.recognise(t.job.realm, key), OF.entity)
  end
  table.sort(list, function(a, b)
    return a.id < b.id
  end)
  return list
end

define("spawn", 1, function(t, command, arguments, given)
  if (arguments[2] or NIL) ~= NIL then
    t:decline("it spawns from a prefab; give ctx:spawn a plain table of components")
  end
  for _, info in ipairs(given ~= NIL and listed_types(t, given) or {}) do
    local value = tables.field(t, given, info.handle)
    if value.kind == "union" or (value.kind == "boolean" and value.op ~= "constant") then
      t:decline("its spawn gives %s in more than one way; make one call for each", info.name)
    elseif value ~= t.ir.FALSE then
      add_component(t, command, info, value, false)
    end
  end
  note(t, command, "SPAWN")
  return values.list(PROVISIONAL)
end)

jit.off(true, true)

return commands
