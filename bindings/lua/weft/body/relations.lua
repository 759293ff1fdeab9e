-- The calls of ctx on links, and on the names of entities and whether they are enabled.

local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local links = require("weft.data.links")
local reentry = require("weft.reentry")
local states = require("weft.body.state")
local types = require("weft.data.types")
local values = require("weft.data.values")

local check, context_of, state_of, tonumber = states.check, states.context, states.of, tonumber
local entity_of, info_of, OF_RELATION = arguments.entity, types.info, types.OF.relation

local methods = {}

function methods.link(ctx, entity, handle, target, fields)
  local state = state_of(ctx)
  local c = context_of(state)
  entity_of(entity)
  entity_of(target)
  local link, seen = c.calls.link, reentry.note()
  values.link(state.realm, handle, fields)
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.link, ctx, entity, handle, target, fields)
  end
  link(c, entity, values.list, target)
  check(c)
end

function methods.unlink(ctx, entity, handle, target)
  local state = state_of(ctx)
  local c, id = context_of(state), info_of(state.realm, handle, OF_RELATION).id
  if type(target) == "nil" then
    c.calls.remove(c, entity_of(entity), id)
  else
    c.calls.unlink(c, entity_of(entity), id, entity_of(target))
  end
  check(c)
end

function methods.target(ctx, entity, handle)
  local state = state_of(ctx)
  local c, id = context_of(state), info_of(state.realm, handle, OF_RELATION).id
  local target = tonumber(c.calls.target(c, entity_of(entity), id))
  check(c)
  return target
end

-- Links stand still while a body that is not exclusive runs, so the loop's own variable is all that
-- a walk needs.
local function new_step(state, side, handle)
  local id = info_of(state.realm, handle, OF_RELATION).id --[[@as integer]]
  local function step(entity, previous)
    local c = context_of(state)
    local other = links.next(c.calls[side], c, entity, id, previous)
    check(c)
    return other
  end
  state.link_steps[side][handle] = step
  return step
end

for _, side in ipairs({ "targets", "sources" }) do
  methods[side] = function(ctx, entity, handle)
    local state = state_of(ctx)
    local c, id = context_of(state), info_of(state.realm, handle, OF_RELATION).id --[[@as integer]]
    local list = links.list(c.calls[side], c, entity_of(entity), id)
    check(c)
    return list
  end
  methods["each_" .. side:sub(1, -2)] = function(ctx, entity, handle)
    local state = state_of(ctx)
    context_of(state)
    if state.spec.exclusive then
      local id = info_of(state.realm, handle, OF_RELATION).id --[[@as integer]]
      local step, walk = links.walk(state.realm, side, entity_of(entity), id)
      return step, walk
    end
    return state.link_steps[side][handle] or new_step(state, side, handle), entity_of(entity), 0
  end
end

function methods.name(ctx, entity)
  local c, seen = context_of(state_of(ctx)), reentry.changes
  local name = c.calls.name(c, entity_of(entity))
  check(c)
  if reentry.changes ~= seen then
    return (methods.name(ctx, entity))
  end
  return name ~= nil and ffi.string(name) or nil
end

function methods.lookup(ctx, name)
  local c = context_of(state_of(ctx))
  local entity = tonumber(c.calls.lookup(c, arguments.text(name, "the name to look up")))
  check(c)
  return entity ~= 0 and entity or nil
end

function methods.set_enabled(ctx, entity, on)
  local c = context_of(state_of(ctx))
  if type(on) ~= "boolean" then
    errors.expected("the second argument of set_enabled", "true or false", on)
  end
  c.calls.set_enabled(c, entity_of(entity), on)
  check(c)
end

function methods.enabled(ctx, entity)
  local c = context_of(state_of(ctx))
  local enabled = c.calls.enabled(c, entity_of(entity))
  check(c)
  return enabled
end

return methods
