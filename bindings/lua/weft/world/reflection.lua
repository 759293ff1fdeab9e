-- The world's methods that list what it has, for tools.

local C = require("weft.core")
local arguments = require("weft.arguments")
local entities = require("weft.world.entities")
local errors = require("weft.errors")
local ffi = require("ffi")
local plain = require("weft.data.plain")
local reentry = require("weft.reentry")
local states = require("weft.world.state")
local types = require("weft.data.types")

local methods = {}

function methods.types(world)
  local state, list = states.of(world), {}
  for id = 1, C.weft_type_count(state.pointer) do
    list[id] = types.by_id(state, id).handle
  end
  return list
end

function methods.components(world, entity)
  local state, list = states.of(world), {}
  ---@type any
  local found = ffi.new("weft_types")
  local seen = reentry.changes
  errors.check(C.weft_entity_types(state.pointer, arguments.entity(entity), found))
  for index = 1, found.count do
    local items = found.items
    if reentry.changes ~= seen then
      return reentry.again(seen, methods.components, world, entity)
    end
    list[index] = types.by_id(state, items[index - 1]).handle
  end
  return list
end

local function refuse_opaque()
  errors.fail("the component is opaque, in whole or in part: C declared it without fields")
end

function methods.copy(world, entity, handle, target)
  local state, view = states.of(world), entities.get(world, entity, handle, target)
  local info = state.types[handle]
  if not info.shape or type(view) == "nil" then
    return view
  end
  local seen = reentry.changes
  local address = view["#address"]
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.copy, world, entity, handle, target)
  end
  -- The row could move while the tables are made.
  local bytes = ffi.string(address, info.shape.size)
  local function is_gone()
    return info.shape.owns_memory and reentry.changes ~= seen
  end
  local copy = plain.value(info.layout, bytes, { opaque = refuse_opaque, is_gone = is_gone })
  if is_gone() then
    return reentry.again(seen, methods.copy, world, entity, handle, target)
  end
  return copy
end

jit.off(true, true)

return methods
