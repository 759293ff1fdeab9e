-- The Lua end of src/snapshots.c: what happens inside the core's snapshots and restores.
--
-- When Lua takes or restores a snapshot, it handles the Lua values around its call of the core, and
-- the hooks have little to do. Any other snapshot may become bytes without Lua hearing of it, so it
-- gets its section at once: that is a save, or one that a C host takes. The latter also gets a copy
-- as its memento, which lies in a slot of the objects for as long as the core counts that.

local C = require("weft.core")
local build = require("weft.luajit.build")
local clear = require("table.clear")
local copies = require("weft.snapshot.copies")
local encode = require("weft.snapshot.encode")
local errors = require("weft.errors")
local ffi = require("ffi")
local format = require("weft.snapshot.format")
local glue = require("weft.glue")
local plans = require("weft.snapshot.plan")
local reentry = require("weft.reentry")
local states = require("weft.world.state")
local types = require("weft.data.types")

local next = next

local hooks = {}

---@class weft.SnapshotHooks
---@field struct any the weft_lua_snapshot_hooks
---@field anchors any[]
---@field plan weft.Plan of the restore that is under way
---@field is_prepared? boolean Lua is calling the core, whose next hook has nothing to do
---@field is_saving? boolean Lua is writing a save, which needs no memento
---@field has_failed? boolean
---@field failure? any what the latest hook raised
---@field probe? fun(system: string, point: integer)

local function gather_objects(state, list, objects, count)
  local values = state.objects.values
  for index = 1, count do
    local object = objects[index - 1]
    if types.by_id(state, object.type).kind == "object" then
      list[index] = values[object.handle]
    end
  end
end

--- Points a copy at the values of a snapshot that was just taken.
---@param state weft.WorldState
---@param snapshot any
---@param copy weft.Copy
function hooks.gather_roots(state, snapshot, copy)
  clear(copy.objects)
  clear(copy.tables)
  clear(copy.excluded)
  for name, root in next, state.tables do
    if state.excluded[name] then
      copy.excluded[root] = name
    else
      copy.tables[name] = root
    end
  end
  -- Even to ask the core makes garbage.
  if next(state.objects.values) then
    gather_objects(state, copy.objects, format.objects(snapshot))
  end
end

local SNAPSHOT, DESC = ffi.typeof("weft_snapshot *"), ffi.typeof("weft_restore_desc *")
local HANDLERS = {}

local function message_of(value)
  return type(value) == "string" and value or "a script raised " .. errors.show(value)
end

local function add_section(state, snapshot, roots)
  local options = { loader = state.loader, converters = state.converters, is_live = true }
  format.store(snapshot, encode(snapshot, roots, options))
end

local function add_memento(state, snapshot, copy, refusal)
  ---@type any
  local memento = ffi.new("weft_memento", 0, C.weft_lua_count_object, state.objects.header, refusal)
  copies.take(copy)
  state.copies[copy] = true
  memento.handle = state.objects:add(copy)
  errors.check(C.weft_snapshot_set_memento(snapshot, memento))
end

HANDLERS[C.WEFT_LUA_ON_SNAPSHOT] = function(state, address)
  if not (next(state.tables) or C.weft_lua_has_values(address)) then
    return
  end
  local snapshot, copy = ffi.cast(SNAPSHOT, address), copies.new()
  hooks.gather_roots(state, snapshot, copy)
  if state.snapshot_hooks.is_saving then
    add_section(state, snapshot, copy)
  else
    local is_stored, raised = pcall(add_section, state, snapshot, copy)
    add_memento(state, snapshot, copy, not is_stored and message_of(raised) or nil)
  end
end

HANDLERS[C.WEFT_LUA_BEFORE_RESTORE] = function(state, address, desc_address)
  local plan, slot =
    state.snapshot_hooks.plan, C.weft_snapshot_memento(address, state.objects.header)
  plans.reset(plan)
  if slot ~= 0 then
    plans.make(state, plan, plans.from_same_world, state.objects.values[slot])
  elseif next(state.tables) or C.weft_lua_has_values(address) then
    ---@type any
    local desc = ffi.cast(DESC, desc_address)
    plans.make(state, plan, plans.from_section, ffi.cast(SNAPSHOT, address))
    if plan.handles then
      desc.handles = plan.handles
    end
  end
end

HANDLERS[C.WEFT_LUA_ON_RESTORE] = function(state)
  reentry.note()
  plans.apply(state, state.snapshot_hooks.plan)
  states.settle(state, 0)
  local restorers, failed, first = state.restorers, false, nil
  -- The core is still inside the restore, so the world must stay open.
  state.restoring = state.restoring + 1
  for index = 1, #restorers do
    local raised, value = glue.protect(errors.pass, restorers[index].fn, restorers[index].world)
    if raised and not failed then
      failed, first = true, value
    end
  end
  state.restoring = state.restoring - 1
  if failed then
    error(first, 0)
  end
end

HANDLERS[C.WEFT_LUA_ON_PROBE] = function(state, system, point)
  state.snapshot_hooks.probe(ffi.string(system), ffi.cast("const int *", point)[0])
end

--- Gives a new world its hooks.
---@param state weft.WorldState
---@return integer status
function hooks.attach(state)
  local own = { struct = ffi.new("weft_lua_snapshot_hooks"), plan = plans.new() }
  local thread, store, status = glue.set_snapshot_hooks(state.pointer, own.struct, function(...)
    if own.is_prepared then
      own.is_prepared = false
      return nil
    end
    local event, subject, detail = ...
    local failed, value = glue.protect(errors.pass, HANDLERS[event], state, subject, detail)
    if not failed then
      return nil
    end
    own.has_failed, own.failure = true, value
    local message, latest = message_of(value), errors.latest
    return message, latest.message == message and latest.status or C.WEFT_ERROR_SCRIPT
  end)
  own.anchors, state.snapshot_hooks = { thread, store }, own
  return status
end

--- Calls the core through the glue. If a hook raised, it raises that very value.
---@param state weft.WorldState
---@param call function
---@return integer status
function hooks.call(state, call, first, second)
  local own = state.snapshot_hooks
  own.is_saving, own.has_failed = call == glue.world_save, false
  own.is_prepared = not own.is_saving
  local status = call(state.pointer, first, second)
  local has_failed, failure = own.has_failed and status ~= 0, own.failure
  own.is_prepared, own.is_saving, own.has_failed, own.failure = false, false, false, nil
  if has_failed and failure == errors.latest.message and not failure:find("^.-:%d+: ") then
    -- The hooks' coroutine has none of the caller's lines.
    errors.raise(status, "%s", failure)
  elseif has_failed then
    error(failure, 0)
  end
  return status
end

jit.off(true, true)
build.allow_jit(gather_objects)

return hooks
