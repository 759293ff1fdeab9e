-- The world's methods that declare things.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local reentry = require("weft.reentry")
local shapes = require("weft.data.shapes")
local states = require("weft.world.state")
local store = require("weft.data.store")
local types = require("weft.data.types")
local values = require("weft.data.values")

local methods = { methods = require("weft.world.methods").give }

-- A field list that does not parse is left for the declaration to report, which knows its name.
local function pack_defaults(state, name, kind, fields, defaults)
  ---@type any
  local layout = ffi.new("const weft_layout *[1]")
  if C.weft_layout_parse(state.pointer, fields, layout) ~= 0 then
    return nil
  end
  local shape = shapes.of(layout[0], name, kind)
  C.weft_layout_release(state.pointer, layout[0])
  if shape.kind ~= "struct" then
    return nil
  end
  local packer = store.packer(shape)
  packer.pack(defaults, packer.zeros)
  return packer.data
end

local Id, Desc = ffi.typeof("weft_type[1]"), ffi.typeof("weft_type_desc")

local function declare(state, kind, name, desc)
  desc.name, desc.kind = arguments.text(name, "the name"), types.KINDS[kind]
  desc.reloadable = state.stage ~= nil
  ---@type any
  local id = Id()
  errors.check(C.weft_type_declare(state.pointer, Desc(desc), id))
  return types.by_id(state, id[0]).handle
end

local function fields_of(name, fields)
  return arguments.text(fields, "the fields of " .. arguments.text(name, "the name"))
end

for _, kind in ipairs({ "component", "resource", "context" }) do
  methods[kind] = function(world, name, fields, defaults)
    local state, desc = states.of(world), { fields = fields_of(name, fields) }
    if type(defaults) ~= "nil" then
      desc.defaults = pack_defaults(state, name, kind, fields, defaults)
    end
    return declare(state, kind, name, desc)
  end
end

function methods.struct(world, name, fields, extra)
  local state = states.of(world)
  if type(extra) ~= "nil" then
    errors.fail("world:struct takes no defaults; give them to what has it as a field")
  end
  return declare(state, "struct", name, { fields = fields_of(name, fields) })
end

local function refuse_fields(kind, extra)
  if type(extra) ~= "nil" then
    errors.fail("world:%s takes only a name; for fields, use world:component", kind)
  end
end

function methods.tag(world, name, extra)
  local state = states.of(world)
  refuse_fields("tag", extra)
  return declare(state, "tag", name, {})
end

local OBJECT_OPTIONS = arguments.set("save load")

function methods.object(world, name, options)
  local state, converter = states.of(world), nil
  refuse_fields("object", type(options) == "string" and options or nil)
  options = arguments.options(options, OBJECT_OPTIONS, "world:object")
  if next(options) then
    converter = { name = name, save = arguments.callback(options.save, "the object's save") }
    converter.load = arguments.callback(options.load, "the object's load")
  end
  local desc = { count = C.weft_lua_count_object, user = state.objects.header }
  local handle = declare(state, "object", name, desc)
  if converter then
    states.add_callback(state, "converters", converter)
  end
  return handle
end

function methods.buffer(world, name, element, length)
  local state, desc = states.of(world), { fields = fields_of(name, element) }
  desc.length = arguments.integer(length, "the length of " .. name, 0, C.WEFT_MAX_BUFFER_LENGTH)
  return declare(state, "buffer", name, desc)
end

local EVENT_OPTIONS = arguments.set("capacity")

function methods.event(world, name, fields, options)
  local state, desc = states.of(world), { fields = fields_of(name, fields) }
  local capacity = arguments.options(options, EVENT_OPTIONS, "world:event").capacity
  desc.capacity = arguments.optional_integer(capacity, "capacity", 1, C.WEFT_MAX_EVENT_CAPACITY)
  return declare(state, "event", name, desc)
end

local RELATION_OPTIONS = arguments.set("fields defaults many on_destroy")
local ON_DESTROY = { unlink = C.WEFT_UNLINK_SOURCES, destroy = C.WEFT_DESTROY_SOURCES }

function methods.relation(world, name, options)
  local state, title = states.of(world), "the relation " .. arguments.text(name, "the name")
  options = arguments.options(options, RELATION_OPTIONS, title)
  local desc = { name = name, reloadable = state.stage ~= nil }
  desc.many = arguments.flag(options.many, "many of " .. title)
  desc.on_destroy = ON_DESTROY[type(options.on_destroy) == "nil" and "unlink" or options.on_destroy]
    or errors.expected("on_destroy of " .. title, '"unlink" or "destroy"', options.on_destroy)
  if type(options.fields) ~= "nil" or type(options.defaults) ~= "nil" then
    desc.fields = fields_of(name, options.fields)
  end
  if type(options.defaults) ~= "nil" then
    desc.defaults = pack_defaults(state, name, "relation", desc.fields, options.defaults)
  end
  ---@type any
  local id = Id()
  errors.check(C.weft_relation_declare(state.pointer, ffi.new("weft_relation_desc", desc), id))
  return types.by_id(state, id[0]).handle
end

local function prefab_id(state, handle, what)
  if not types.is_prefab(handle) then
    errors.expected(what, "a prefab", handle)
  end
  return types.info(state, handle, types.OF.prefab).id
end

local PREFAB_OPTIONS = arguments.set("values base children")

function methods.prefab(world, name, given)
  local state, title = states.of(world), "the prefab " .. arguments.text(name, "the name")
  if type(given) == "table" and types.is_handle((next(given))) then
    errors.fail("the components of %s go under values, as in { values = { [C] = {} } }", title)
  end
  local options = arguments.options(given, PREFAB_OPTIONS, title)
  local children = type(options.children) == "nil" and {}
    or arguments.list(options.children, "the children of " .. title)
  ---@type any, any, any
  local desc, ids, id = ffi.new("weft_prefab_desc"), ffi.new("weft_type[?]", #children), Id()
  for index, child in ipairs(children) do
    ids[index - 1] = prefab_id(state, child, ("child %d of %s"):format(index, title))
  end
  if type(options.base) ~= "nil" then
    desc.base = prefab_id(state, options.base, "the base of " .. title)
  end
  desc.name, desc.values, desc.children, desc.child_count = name, values.list, ids, #children
  local seen = reentry.note()
  desc.value_count = values.all(state, options.values, true)
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.prefab, world, name, given)
  end
  states.settle(state, C.weft_prefab_declare(state.pointer, desc, id))
  return types.by_id(state, id[0]).handle
end

function methods.find(world, name)
  local state = states.of(world)
  local id = C.weft_type_find(state.pointer, arguments.text(name, "the name"))
  return id ~= 0 and types.by_id(state, id).handle or nil
end

local GRID_OPTIONS = arguments.set("position cell_size columns rows origin wrap axes")
local ORIGIN = { true, true, x = true, y = true }

local function origin_of(origin)
  if type(origin) == "nil" then
    return 0, 0
  end
  origin = arguments.options(origin, ORIGIN --[[@as table]], "the grid's origin")
  return arguments.number(origin.x or origin[1], "the origin's x"),
    arguments.number(origin.y or origin[2], "the origin's y")
end

local function axes_of(given)
  local axes = arguments.list(given, "the grid's axes")
  if #axes ~= 2 then
    errors.fail('the grid has two axes, as in { "x", "z" }, but axes names %d', #axes)
  end
  for _, name in ipairs(axes) do
    if arguments.text(name, "an axis of the grid") == "" then
      errors.expected("an axis of the grid", "the name of a field", name)
    elseif #name > C.WEFT_MAX_AXIS_LENGTH then
      local text = 'the name of the axis "%s" is past the limit of %d bytes'
      errors.raise(C.WEFT_ERROR_LIMIT, text, name, C.WEFT_MAX_AXIS_LENGTH)
    end
  end
  return axes
end

function methods.grid(world, options)
  local state = states.of(world)
  options = arguments.options(options, GRID_OPTIONS, "world:grid")
  if not types.is_handle(options.position) then
    errors.expected("the grid's position", "a component", options.position)
  end
  local desc = {
    position = types.info(state, options.position, types.OF.entity).id,
    cell_size = arguments.number(options.cell_size, "the grid's cell_size"),
    columns = arguments.integer(options.columns, "the grid's columns", 1, C.WEFT_MAX_GRID_SIDE),
    rows = arguments.integer(options.rows, "the grid's rows", 1, C.WEFT_MAX_GRID_SIDE),
    wrap = arguments.flag(options.wrap, "the grid's wrap"),
  }
  desc.origin_x, desc.origin_y = origin_of(options.origin)
  ---@type any
  local struct = ffi.new("weft_grid_desc", desc)
  for index, name in ipairs(type(options.axes) ~= "nil" and axes_of(options.axes) or {}) do
    ffi.copy(struct.axes[index - 1], name)
  end
  states.settle(state, C.weft_grid_declare(state.pointer, struct))
end

jit.off(true, true)

return methods
