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
local entity_of, info_of, OF_HELD = arguments.entity, types.info, types.OF.held
local list, settle, state_of = values.list, states.settle, states.of
local SLOT = ffi.typeof("const uint32_t *")

local methods = {}

-- The casts keep nothing alive, so the functions below must also use the arrays.
---@type any, any
local made, row = ffi.new("weft_entity[1]"), ffi.new("void *[1]")
local made_pointer, const_row = cast("weft_entity *", made), cast("const void **", row)

local function spawn_prefab(state, handle, given)
  local id, seen = info_of(state, handle, types.OF.prefab).id, reentry.note()
  local count = values.all(state, given, true)
  local spawn, pointer = state.calls.prefab_spawn, state.pointer
  if reentry.changes ~= seen then
    return (reentry.again(seen, spawn_prefab, state, handle, given))
  end
  local status = spawn(pointer, id, list, count, made_pointer)
  local entity = tonumber(made[0])
  settle(state, status)
  return entity
end

function methods.spawn(world, given, more)
  local state = state_of(world)
  if types.is_prefab(given) then
    return (spawn_prefab(state, given, more))
  end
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

function methods.clone(world, entity)
  local state = state_of(world)
  local status = state.calls.entity_clone(state.pointer, entity_of(entity), made_pointer)
  local copy = tonumber(made[0])
  settle(state, status)
  return copy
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
  local id = info_of(state, handle, OF_HELD).id
  settle(state, state.calls.entity_remove(state.pointer, entity_of(entity), id))
end

function methods.alive(world, entity)
  return (C.weft_entity_alive(state_of(world).pointer, entity_of(entity)))
end

function methods.has(world, entity, handle, target)
  local state = state_of(world)
  local info = info_of(state, handle, OF_HELD)
  if type(target) ~= "nil" and info.kind == "relation" then
    return (C.weft_entity_linked(state.pointer, entity_of(entity), info.id, entity_of(target)))
  end
  return (C.weft_entity_has(state.pointer, entity_of(entity), info.id))
end

local function view_of_link(state, info, entity, writable, target)
  if type(target) == "nil" then
    target = tonumber(C.weft_entity_target(state.pointer, entity, info.id))
  end
  if not C.weft_entity_linked(state.pointer, entity, info.id, entity_of(target)) then
    return nil
  end
  return not info.shape or followers.of_entity(state, info, entity, writable, target)
end

local function view_of(world, entity, handle, writable, target)
  local state = state_of(world)
  local info = info_of(state, handle, OF_HELD)
  entity_of(entity)
  local seen = reentry.changes
  if info.kind == "tag" then
    return C.weft_entity_has(state.pointer, entity, info.id) or nil
  elseif info.kind == "relation" then
    return (view_of_link(state, info, entity, writable, target))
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

function methods.get(world, entity, handle, target)
  return (view_of(world, entity, handle, false, target))
end

function methods.mut(world, entity, handle, target)
  return (view_of(world, entity, handle, true, target))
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
