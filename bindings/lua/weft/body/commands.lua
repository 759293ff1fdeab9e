-- The calls of ctx that queue something for later.

local arguments = require("weft.arguments")
local errors = require("weft.errors")
local reentry = require("weft.reentry")
local shapes = require("weft.data.shapes")
local states = require("weft.body.state")
local store = require("weft.data.store")
local types = require("weft.data.types")
local values = require("weft.data.values")

local check, context_of, state_of = states.check, states.context, states.of
local entity_of, info_of, OF, list = arguments.entity, types.info, types.OF, values.list

local commands = {}

local function spawn_prefab(state, handle, given)
  local c, id = context_of(state), info_of(state.realm, handle, OF.prefab).id
  local spawn, seen = c.calls.spawn_prefab, reentry.note()
  local count = values.all(state.realm, given, true)
  if reentry.changes ~= seen then
    return (reentry.again(seen, spawn_prefab, state, handle, given))
  end
  local entity = spawn(c, id, list, count)
  check(c)
  return (tonumber(entity))
end

function commands.spawn(ctx, given, more)
  local state = state_of(ctx)
  if types.is_prefab(given) then
    return (spawn_prefab(state, given, more))
  end
  values.refuse_more(more)
  local c = context_of(state)
  local spawn, seen = c.calls.spawn, reentry.note()
  local count = values.all(state.realm, given)
  if reentry.changes ~= seen then
    return (reentry.again(seen, commands.spawn, ctx, given))
  end
  local entity = spawn(c, list, count)
  check(c)
  return (tonumber(entity))
end

function commands.destroy(ctx, entity)
  local c = context_of(state_of(ctx))
  c.calls.destroy(c, entity_of(entity))
  check(c)
end

function commands.set(ctx, entity, handle, fields)
  local state = state_of(ctx)
  local c = context_of(state)
  entity_of(entity)
  local set, seen = c.calls.set, reentry.note()
  values.one(state.realm, handle, fields)
  if reentry.changes ~= seen then
    return reentry.again(seen, commands.set, ctx, entity, handle, fields)
  end
  set(c, entity, list)
  check(c)
end

function commands.remove(ctx, entity, handle)
  local state = state_of(ctx)
  local c = context_of(state)
  c.calls.remove(c, entity_of(entity), info_of(state.realm, handle, OF.held).id)
  check(c)
end

function commands.set_parent(ctx, entity, parent)
  local c = context_of(state_of(ctx))
  c.calls.set_parent(c, entity_of(entity), entity_of(parent))
  check(c)
end

function commands.emit(ctx, handle, fields)
  local state = state_of(ctx)
  local c, info = context_of(state), info_of(state.realm, handle, OF.event)
  local emit, seen = c.calls.emit, reentry.note()
  local data = values.whole(info, fields)
  if reentry.changes ~= seen then
    return reentry.again(seen, commands.emit, ctx, handle, fields)
  end
  emit(c, info.id, data)
  check(c)
end

local function follow_up_packer(state, c, name)
  local layout = c.calls.layout(c, name)
  check(c)
  if layout == nil then
    return errors.fail('the follow-up "%s" was declared without fields', name)
  end
  -- A for_each body may serve several schedules, each with its own follow-up of that name.
  local known = state.follow_ups[name]
  if not known or known.signature ~= layout.signature then
    local packer = store.packer(shapes.of(layout, ('the follow-up "%s"'):format(name), "record"))
    known = { signature = layout.signature, packer = packer }
    state.follow_ups[name] = known
  end
  return known.packer
end

function commands.defer(ctx, name, fields)
  local state = state_of(ctx)
  local c, data = context_of(state), nil
  local defer, seen = c.calls.defer, reentry.note()
  if type(name) ~= "string" then
    errors.expected("the name of a follow-up", "a string", name)
  elseif type(fields) ~= "nil" then
    local packer = follow_up_packer(state, c, name)
    packer.pack(fields, packer.zeros)
    data = packer.data
  end
  if reentry.changes ~= seen then
    return reentry.again(seen, commands.defer, ctx, name, fields)
  end
  defer(c, name, data)
  check(c)
end

return commands
