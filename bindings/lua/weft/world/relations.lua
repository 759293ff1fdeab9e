-- The world's methods on links, and on the names of entities and whether they are enabled.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local links = require("weft.data.links")
local reentry = require("weft.reentry")
local states = require("weft.world.state")
local types = require("weft.data.types")
local values = require("weft.data.values")

local entity_of, info_of, OF_RELATION = arguments.entity, types.info, types.OF.relation
local settle, state_of, tonumber = states.settle, states.of, tonumber

local methods = {}

function methods.link(world, entity, handle, target, fields)
  local state = state_of(world)
  entity_of(entity)
  local seen = reentry.note()
  values.link(state, handle, fields)
  local link, pointer = state.calls.entity_link, state.pointer
  entity_of(target)
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.link, world, entity, handle, target, fields)
  end
  settle(state, link(pointer, entity, values.list, target))
end

function methods.unlink(world, entity, handle, target)
  local state = state_of(world)
  local id = info_of(state, handle, OF_RELATION).id
  if type(target) == "nil" then
    settle(state, state.calls.entity_remove(state.pointer, entity_of(entity), id))
  else
    settle(
      state,
      state.calls.entity_unlink(state.pointer, entity_of(entity), id, entity_of(target))
    )
  end
end

function methods.target(world, entity, handle)
  local state = state_of(world)
  local id = info_of(state, handle, OF_RELATION).id
  return (tonumber(C.weft_entity_target(state.pointer, entity_of(entity), id)))
end

for side, read in pairs({ targets = C.weft_entity_targets, sources = C.weft_entity_sources }) do
  methods[side] = function(world, entity, handle)
    local state = state_of(world)
    local id = info_of(state, handle, OF_RELATION).id --[[@as integer]]
    return (links.list(read, state.pointer, entity_of(entity), id))
  end
  methods["each_" .. side:sub(1, -2)] = function(world, entity, handle)
    local state = state_of(world)
    local id = info_of(state, handle, OF_RELATION).id --[[@as integer]]
    local step, walk = links.walk(state, side, entity_of(entity), id)
    return step, walk
  end
end

function methods.set_name(world, entity, name)
  local state = state_of(world)
  if type(name) ~= "nil" then
    arguments.text(name, "the name of an entity")
  end
  settle(state, C.weft_entity_set_name(state.pointer, entity_of(entity), name))
end

function methods.name(world, entity)
  local seen = reentry.changes
  local name = C.weft_entity_name(state_of(world).pointer, entity_of(entity))
  if reentry.changes ~= seen then
    return (methods.name(world, entity))
  end
  return name ~= nil and ffi.string(name) or nil
end

function methods.lookup(world, name)
  local pointer = state_of(world).pointer
  local entity =
    tonumber(C.weft_entity_lookup(pointer, arguments.text(name, "the name to look up")))
  return entity ~= 0 and entity or nil
end

function methods.set_enabled(world, entity, on)
  local state = state_of(world)
  if type(on) ~= "boolean" then
    errors.expected("the second argument of set_enabled", "true or false", on)
  end
  settle(state, state.calls.entity_set_enabled(state.pointer, entity_of(entity), on))
end

function methods.enabled(world, entity)
  return (C.weft_entity_enabled(state_of(world).pointer, entity_of(entity)))
end

return methods
