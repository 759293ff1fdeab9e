-- The world's methods on single entities.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local followers = require("weft.data.followers")
local reentry = require("weft.reentry")
local states = require("weft.world.state")
local types = require("weft.data.types")
local values = require("weft.data.values")

local cast, check, tonumber = ffi.cast, errors.check, tonumber
local entity_of, info_of, OF_ENTITY = arguments.entity, types.info, types.OF.entity
local list, settle, state_of = values.list, states.settle, states.of
local SLOT = ffi.typeof("const uint32_t *")

local methods = {}

-- The casts keep nothing alive, so the functions below must also use the arrays.
---@type any, any
local made, row = ffi.new("weft_entity[1]"), ffi.new("void *[1]")
local made_pointer, const_row = cast("weft_entity *", made), cast("const void **", row)

function methods.spawn(world, given, more)
  local state = state_of(world)
  values.refuse_more(more)
  local seen = reentry.note()
  local count = values.all(state, given)
  local spawn, pointer = state.calls.entity_spawn, state.pointer
  if reentry.changes ~= seen then
    return (reentry.again(seen, methods.spawn, world, given))
  end
  local status = spawn(pointer, list, count, made_pointer)
  local entity = tonumber(made[0])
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
  local seen = reentry.note()
  values.one(state, handle, fields)
  local set, pointer = state.calls.entity_set, state.pointer
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.set, world, entity, handle, fields)
  end
  settle(state, set(pointer, entity, list))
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
  local seen = reentry.changes
  if info.kind == "tag" then
    return C.weft_entity_has(state.pointer, entity, info.id) or nil
  elseif writable then
    check(C.weft_entity_mut(state.pointer, entity, info.id, row))
  else
    check(C.weft_entity_get(state.pointer, entity, info.id, const_row))
  end
  local address = row[0]
  if address == nil then
    return nil
  elseif info.kind == "object" then
    address = cast(SLOT, address)
    if reentry.changes ~= seen then
      return (view_of(world, entity, handle, writable))
    end
    return state.objects.values[address[0]]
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
