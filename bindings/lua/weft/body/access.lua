-- The calls of ctx that reach data in place.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local events = require("weft.body.events")
local ffi = require("ffi")
local followers = require("weft.data.followers")
local reentry = require("weft.reentry")
local rows = require("weft.data.rows")
local states = require("weft.body.state")
local types = require("weft.data.types")
local views = require("weft.data.views")

local cast, tonumber = ffi.cast, tonumber
local check, context_of, state_of = states.check, states.context, states.of
local entity_of, info_of, OF, OF_HELD = arguments.entity, types.info, types.OF, types.OF.held
local VOID, SLOT = ffi.typeof("void *"), ffi.typeof("const uint32_t *")

local access = {}
local methods = { events = events }
access.methods = methods

---@type any, any
local found, length = ffi.new("const void *[1]"), ffi.new("uint32_t[1]")

local function new_entry(state, info, writable)
  if info.kind == "buffer" then
    local view = views.new(info.shape, writable, state.realm.checks, state.lender)
    return { view = view, value = view }
  end
  local pointer = writable and info.row_pointer or info.const_pointer
  return { view = views.marker(), keeper = rows.keeper(pointer, true) }
end

local function open(state, entries, handle, writable)
  local c, info = context_of(state), info_of(state.realm, handle, OF.shared)
  local address
  if writable then
    address = c.calls.write(c, info.id, length)
  else
    address = cast(VOID, c.calls.read(c, info.id, length))
  end
  check(c)
  local entry = entries[handle]
  if not entry then
    entry = new_entry(state, info, writable)
    entries[handle] = entry
  end
  views.open(entry.view, address, length[0], state.slot)
  if entry.keeper then
    entry.value = entry.keeper(address)
  end
  return entry
end

function methods.read(ctx, handle)
  local state = state_of(ctx)
  local entry = state.reads[handle]
  if not entry or entry.view["#live"] == 0 then
    entry = open(state, state.reads, handle, false)
  end
  return entry.value
end

function methods.write(ctx, handle)
  local state = state_of(ctx)
  local entry = state.writes[handle]
  -- A resource may be reduced, and then each unit has its own.
  if not entry or entry.keeper or entry.view["#live"] == 0 then
    entry = open(state, state.writes, handle, true)
  end
  return entry.value
end

local function repoint(entry)
  if entry and entry.view["#live"] ~= 0 then
    entry.view["#data"], entry.view["#length"] = cast(VOID, found[0]), length[0]
  end
end

--- Points the views that running bodies have of a buffer at where it is now.
---@param realm weft.Realm
---@param info weft.TypeInfo
function access.buffer_moved(realm, info)
  if realm.vm.slot == nil then
    return
  end
  local slot = realm.vm.slot
  if realm.thread_index then
    found[0] = slot.context.calls.write(slot.context, info.id, length)
  else
    errors.check(C.weft_world_read(realm.pointer, info.id, found, length))
  end
  while slot ~= nil do
    local state = realm.states[slot.body_id]
    repoint(state.reads[info.handle])
    repoint(state.writes[info.handle])
    slot = slot.outer
  end
end

function methods.swap(ctx, first, second)
  local state = state_of(ctx)
  local c, realm = context_of(state), state.realm
  first, second = info_of(realm, first, OF.buffer), info_of(realm, second, OF.buffer)
  c.calls.swap(c, first.id, second.id)
  check(c)
  reentry.note()
  access.buffer_moved(realm, first)
  access.buffer_moved(realm, second)
end

local function fields_of_link(state, info, entity, writable, target)
  local c = context_of(state)
  if type(target) == "nil" then
    target = tonumber(c.calls.target(c, entity, info.id))
  end
  local address
  if not info.shape then
    address = c.calls.linked(c, entity, info.id, entity_of(target)) or nil
  elseif writable then
    address = c.calls.link_mut(c, entity, info.id, entity_of(target))
  else
    address = c.calls.link_get(c, entity, info.id, entity_of(target))
  end
  if address == nil then
    check(c)
    return nil
  elseif not info.shape or state.spec.exclusive then
    return not info.shape or followers.of_entity(state.realm, info, entity, writable, target)
  end
  return cast(writable and info.row_pointer or info.const_pointer, address)[0]
end

local function row_of(ctx, entity, handle, writable, target)
  local state = state_of(ctx)
  local c, info = context_of(state), info_of(state.realm, handle, OF_HELD)
  entity_of(entity)
  if info.kind == "tag" then
    return c.calls.has(c, entity, info.id) or nil
  elseif info.kind == "relation" then
    return (fields_of_link(state, info, entity, writable, target))
  end
  local seen = reentry.changes
  local address
  if writable then
    address = c.calls.mut(c, entity, info.id)
  else
    address = c.calls.get(c, entity, info.id)
  end
  if address == nil then
    check(c)
    return nil
  elseif info.kind == "object" then
    address = cast(SLOT, address)
    if reentry.changes ~= seen then
      return (row_of(ctx, entity, handle, writable))
    end
    return state.realm.objects.values[address[0]]
  elseif state.spec.exclusive then
    return (followers.of_entity(state.realm, info, entity, writable))
  end
  return cast(writable and info.row_pointer or info.const_pointer, address)[0]
end

function methods.get(ctx, entity, handle, target)
  return (row_of(ctx, entity, handle, false, target))
end

function methods.mut(ctx, entity, handle, target)
  return (row_of(ctx, entity, handle, true, target))
end

function methods.has(ctx, entity, handle, target)
  local state = state_of(ctx)
  local c, info = context_of(state), info_of(state.realm, handle, OF_HELD)
  if type(target) ~= "nil" and info.kind == "relation" then
    return (c.calls.linked(c, entity_of(entity), info.id, entity_of(target)))
  end
  return (c.calls.has(c, entity_of(entity), info.id))
end

function methods.alive(ctx, entity)
  local c = context_of(state_of(ctx))
  return (c.calls.alive(c, entity_of(entity)))
end

function methods.parent(ctx, entity)
  local c = context_of(state_of(ctx))
  return (tonumber(c.calls.parent(c, entity_of(entity))))
end

function methods.children(ctx, entity)
  local c, list, child = context_of(state_of(ctx)), {}, 0
  entity_of(entity)
  repeat
    child = tonumber(c.calls.next_child(c, entity, child)) --[[@as integer]]
    list[#list + 1] = child ~= 0 and child or nil
  until child == 0
  return list
end

return access
