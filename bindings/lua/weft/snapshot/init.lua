-- The world's methods on snapshots and saves. Once warm, those of a rollback make no garbage in a
-- world without objects.

local C = require("weft.core")
local arguments = require("weft.arguments")
local copies = require("weft.snapshot.copies")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local hooks = require("weft.snapshot.hooks")
local plans = require("weft.snapshot.plan")
local records = require("weft.snapshot.record")
local states = require("weft.world.state")
local types = require("weft.data.types")

local methods = {}

local function idle_state(world, action)
  local state = states.of(world)
  states.require_idle(state, action)
  if state.stage then
    errors.raise(C.WEFT_ERROR_STATE, "cannot %s while a script is loading", action)
  elseif state.is_planning then
    errors.raise(C.WEFT_ERROR_STATE, "cannot %s in the middle of a restore", action)
  end
  return state
end

local function memory_of(state)
  return tonumber(C.weft_world_memory_used(state.pointer))
end

-- A snapshot from elsewhere stays whole until there is one to take its place.
local function take_new(record, state)
  local place, before = records.new_place(), memory_of(state)
  errors.check(hooks.call(state, glue.world_snapshot, place))
  local bytes = memory_of(state) - before
  records.close(record)
  if record.world then
    record.world.copies[record.copy] = nil
  end
  record.place, record.pointer, record.world, record.copy = place, place[0], state, copies.new()
  state.copies[record.copy] = true
  return bytes
end

local function take(record, state)
  local bytes = 0
  if record.world == state then
    errors.check(hooks.call(state, glue.world_snapshot, record.place))
  else
    bytes = take_new(record, state)
  end
  record.loader = state.loader
  hooks.gather_roots(state, record.pointer, record.copy)
  copies.take(record.copy)
  states.settle(state, 0)
  records.weigh(bytes)
end

function methods.snapshot(world, old)
  local state = idle_state(world, "take a snapshot")
  local handle = type(old) == "nil" and records.new() or old
  local record = records.of(handle, "the argument of world:snapshot")
  if record.readers > 0 then
    errors.fail("cannot overwrite a snapshot in the middle of a call that uses it")
  end
  records.hold(record, take, state)
  return handle
end

-- The report is complete before any of the game's code runs, so all restores can share these.
---@type any, any
local desc, report = ffi.new("weft_restore_desc"), ffi.new("weft_lua_report")
desc.report, desc.user = C.weft_lua_report_write, report

local function log_report(state)
  local text = report.text
  local lines = ffi.string(text.data, text.length)
  C.weft_lua_text_free(text)
  report.is_written = false
  for line in lines:gmatch("[^\n]+") do
    states.log(state, "warning", line)
  end
end

local function restore(record, state, drop)
  local plan = state.snapshot_hooks.plan
  if not record.copy then
    plans.make(state, plan, plans.from_section, record.pointer)
  elseif record.world == state then
    plans.make(state, plan, plans.from_same_world, record.copy)
  else
    plans.make(state, plan, plans.from_other_world, record)
  end
  desc.drop, desc.handles = drop, plan.handles
  local status = hooks.call(state, glue.world_restore, record.pointer, desc)
  plans.reset(plan)
  states.settle(state, status)
  if report.is_written then
    log_report(state)
  end
end

local RESTORE_OPTIONS = arguments.set("drop")

local function drop_of(options, owner)
  return arguments.flag(arguments.options(options, RESTORE_OPTIONS, owner).drop, "drop")
end

function methods.restore(world, snapshot, options)
  local state = idle_state(world, "restore a snapshot")
  local record = records.of(snapshot, "the argument of world:restore")
  records.hold(record, restore, state, drop_of(options, "world:restore"))
end

function methods.save(world, path)
  local state = idle_state(world, "save the world")
  errors.check(hooks.call(state, glue.world_save, arguments.text(path, "the save's path")))
end

function methods.resume(world, path, options)
  local state, drop = idle_state(world, "resume from a save"), drop_of(options, "world:resume")
  local _, record = records.from_file(arguments.text(path, "the save's path"))
  local finished, raised = pcall(records.hold, record, restore, state, drop)
  records.close(record)
  if not finished then
    error(raised, 0)
  end
end

function methods.exclude(world, what)
  local state = states.of(world)
  states.require_idle(state, "exclude something from snapshots")
  if type(what) == "string" then
    state.excluded[what], state.first_values[what] = true, nil
    for copy in next, state.copies do
      copies.exclude(copy, what)
    end
  elseif types.is_handle(what) then
    local id = types.info(state, what, types.OF.shared).id
    errors.check(C.weft_world_exclude(state.pointer, id, true))
  else
    errors.expected("the argument of exclude", "a resource, a buffer or a state's name", what)
  end
end

function methods.on_restore(world, fn)
  local state = states.of(world)
  local restorer = { fn = arguments.callback(fn, "the argument of on_restore"), world = world }
  states.add_callback(state, "restorers", restorer)
end

jit.off(true, true)

return methods
