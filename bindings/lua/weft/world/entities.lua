-- The world's methods on single entities.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local followers = require("weft.data.followers")
local states = require("weft.world.state")
local types = require("weft.data.types")
local values = require("weft.data.values")

local cast, check, tonumber = ffi.cast, errors.check, tonumber
local entity_of, info_of, OF_ENTITY = arguments.entity, types.info, types.OF.entity
local list, settle, state_of = values.list, states.settle, states.of
local SLOT = ffi.typeof("const uint32_t *")

local methods = {}

---@type any
local results = ffi.new("union { weft_entity entity; void *row; }[1]")
---@type any, any
local made, const_row = cast("weft_entity *", results), cast("const void **", results)
---@type any
local row = cast("void **", results)

function methods.spawn(world, given, more)
  local state = state_of(world)
  values.refuse_more(more)
  local status = state.calls.entity_spawn(state.pointer, list, values.all(state, given), made)
  local entity = tonumber(results[0].entity)
  settle(state, status)
  return entity
end

function methods.destroy(world, entity)
  local state = state_of(world)
  settle(state, state.calls.entity_destroy(state.pointer, entity_of(entity)))
end

function methods.set(world, entity, handle, fields)
  local state = state_of(world)
  entity_of(entity)
  values.one(state, handle, fields)
  settle(state, state.calls.entity_set(state.pointer, entity, list))
end

function methods.remove(world, entity, handle)
  local state = state_of(world)
  local id = info_of(state, handle, OF_ENTITY).id
  settle(state, state.calls.entity_remove(state.pointer, entity_of(entity), id))
end

function methods.alive(world, entity)
  return (C.weft_entity_alive(state_of(world).pointer, entity_of(entity)))
end

function methods.has(world, entity, handle)
  local state = state_of(world)
  local id = info_of(state, handle, OF_ENTITY).id
  return (C.weft_entity_has(state.pointer, entity_of(entity), id))
end

local function view_of(world, entity, handle, writable)
  local state = state_of(world)
  local info = info_of(state, handle, OF_ENTITY)
  entity_of(entity)
  if info.kind == "tag" then
    return C.weft_entity_has(state.pointer, entity, info.id) or nil
  elseif writable then
    check(C.weft_entity_mut(state.pointer, entity, info.id, row))
  else
    check(C.weft_entity_get(state.pointer, entity, info.id, const_row))
  end
  if row[0] == nil then
    return nil
  elseif info.kind == "object" then
    return state.objects.values[cast(SLOT, row[0])[0]]
  end
  return (followers.of_entity(state, info, entity, writable))
end

function methods.get(world, entity, handle)
  return (view_of(world, entity, handle, false))
end

function methods.mut(world, entity, handle)
  return (view_of(world, entity, handle, true))
end

function methods.set_parent(world, entity, parent)
  check(C.weft_entity_set_parent(state_of(world).pointer, entity_of(entity), entity_of(parent)))
end

function methods.parent(world, entity)
  return (tonumber(C.weft_entity_parent(state_of(world).pointer, entity_of(entity))))
end

function methods.children(world, entity)
  local state, children, child = state_of(world), {}, 0
  entity_of(entity)
  repeat
    child = tonumber(C.weft_entity_next_child(state.pointer, entity, child)) --[[@as integer]]
    children[#children + 1] = child ~= 0 and child or nil
  until child == 0
  return children
end

function methods.count(world)
  return (C.weft_world_entity_count(state_of(world).pointer))
end

return methods
