-- Loading and reloading. The core stages its declarations and the loader its modules; a weft.Stage
-- holds the rest, and all three are kept or undone together.

local C = require("weft.core")
local arguments = require("weft.arguments")
local classes = require("weft.world.methods")
local errors = require("weft.errors")
local glue = require("weft.glue")
local instances = require("weft.scripts.instances")
local libraries = require("weft.libraries")
local loader = require("weft.loader")
local reentry = require("weft.reentry")
local schedules = require("weft.schedule.state")
local states = require("weft.world.state")
local types = require("weft.data.types")

---@class weft.LoadedScript
---@field file weft.loader.Script
---@field args any
---@field schedules weft.ScheduleState[] the one that it is given, then those that it makes
---@field is_closed? boolean

---@class weft.Stage
---@field is_reload boolean
---@field script weft.LoadedScript the one that is running
---@field asked integer how many of its schedules it has got so far
---@field changes weft.Change[]
---@field made weft.ScheduleState[]
---@field type_count integer
---@field libraries weft.Library[] those that the scripts use
---@field queries table[]
---@field readers weft.ReaderState[]
---@field tables string[] the names that world:state did not have before
---@field callbacks table<string, table[]> by the name of their list
---@field methods table<string, table> the world's from before, as is the next
---@field script_methods table<string, true>
---@field classes? weft.ClassPlan

local methods = {}

local function begin(state, is_reload)
  -- While types are staged the core describes them as they will be, but stores them as they are.
  local type_count = C.weft_type_count(state.pointer)
  for id = 1, type_count do
    types.by_id(state, id)
  end
  errors.check(C.weft_stage_begin(state.pointer))
  local stage = { is_reload = is_reload, type_count = type_count, changes = {}, made = {} }
  stage.queries, stage.readers, stage.tables, stage.callbacks = {}, {}, {}, {}
  stage.libraries = {}
  for _, list in ipairs(states.CALLBACKS) do
    stage.callbacks[list] = {}
  end
  state.stage = stage
  classes.begin(state, stage)
  if state.workers_open and not state.debug then
    glue.load_spares(state.runtime)
  end
  return stage
end

local function undo(state, stage)
  for _, change in ipairs(stage.changes) do
    change.group:close()
  end
  for _, schedule in ipairs(stage.made) do
    schedules.forget(schedule)
  end
  for id, info in pairs(state.infos) do
    if id > stage.type_count then
      state.infos[id], state.types[info.handle], info.id = nil, nil, false
    end
  end
  for _, handle in ipairs(stage.queries) do
    local query = state.queries[handle]
    state.queries[handle], state.query_handles[query.key], query.pointer = nil, nil, false
  end
  for _, reader in ipairs(stage.readers) do
    reader.pointer = false
  end
  for _, name in ipairs(stage.tables) do
    state.tables[name] = nil
  end
end

local function adopt_callbacks(state, stage, list)
  local kept = {}
  for _, callback in ipairs(state[list]) do
    if not (stage.is_reload and callback.script and not callback.script.is_closed) then
      kept[#kept + 1] = callback
    end
  end
  for _, callback in ipairs(stage.callbacks[list]) do
    kept[#kept + 1] = callback
  end
  state[list] = kept
end

-- The FFI never frees a type, nor the JIT a trace of live code, so the workers start afresh.
local function adopt(state, stage)
  if stage.classes then
    instances.apply(stage.classes)
  end
  local has_changed = false
  for _, info in pairs(state.infos) do
    has_changed = types.refresh(state, info) or has_changed
  end
  if has_changed then
    state.vm.generation = state.vm.generation + 1
  end
  for _, query in pairs(state.queries) do
    query.loops = { each = {}, batch = {} }
  end
  glue.forget_channel(state.runtime, 0)
  glue.retire_workers(state.runtime)
  state.workers_open, state.loops = false, nil
  for _, change in ipairs(stage.changes) do
    schedules.adopt(change)
  end
  for _, schedule in ipairs(state.schedules) do
    schedule.is_ready = false
  end
  for _, list in ipairs(states.CALLBACKS) do
    adopt_callbacks(state, stage, list)
  end
  if stage.is_reload then
    state.logged, state.advised = {}, {}
    state.advice.list = {}
  end
end

-- Until `adopt` is done, Lua has the old layouts and bodies and the core the new. An empty stage
-- keeps finalizers out of the world meanwhile, as they were during the script.
local function commit(pointer, write, sink)
  local status = C.weft_stage_commit(pointer, write, sink)
  return status == 0 and C.weft_stage_begin(pointer) or status
end

local function check_libraries(state, stage)
  local checked = {}
  for _, library in ipairs(stage.libraries) do
    if not checked[library] then
      checked[library] = true
      libraries.check(library, state.pointer)
    end
  end
end

local function transact(world, state, scripts, is_reload)
  local stage, report = begin(state, is_reload), ""
  -- A script may load the scripts of another world.
  local outer_reader, outer_list = libraries.read_with(function(path)
    return state.loader:read_library(path, stage.script.file)
  end, stage.libraries)
  local done, message = state.loader:transaction(function(run)
    for _, script in ipairs(scripts) do
      stage.script, stage.asked = script, 0
      schedules.draft(script)
      run(script.file, world, world:schedule(), script.args)
    end
    check_libraries(state, stage)
    stage.classes = is_reload and instances.plan(state) or nil
    for _, change in ipairs(is_reload and stage.changes or {}) do
      change.group:ship()
    end
    local status
    status, report = states.text_of(commit, state.pointer)
    if status ~= 0 then
      error(errors.last(), 0)
    end
  end, is_reload)
  libraries.read_with(outer_reader, outer_list)
  states.end_assist(state)
  local finish = done and adopt or undo
  finish(state, stage)
  state.stage = nil
  errors.check(C.weft_stage_abort(state.pointer))
  if not done then
    classes.undo(state, stage)
    return nil, type(message) == "string" and errors.as_utf8(message) or message
  end
  for line in report:gmatch("[^\n]+") do
    states.log(state, "reload", line)
  end
  return true
end

local function require_unstaged(state, action)
  states.require_idle(state, action)
  if state.stage then
    errors.fail("cannot %s while a script is loading; use require for its modules", action)
  end
end

local LOAD_OPTIONS = arguments.set("args read mtime")

function methods.load(world, path, options)
  local state = states.of(world)
  arguments.text(path, "the script's path")
  options = arguments.options(options, LOAD_OPTIONS, "world:load")
  for _, key in ipairs({ "read", "mtime" }) do
    if type(options[key]) ~= "nil" then
      arguments.callback(options[key], key)
    end
  end
  require_unstaged(state, "load a script")
  reentry.refuse(state, "load a script")
  state.loader = state.loader or loader.new()
  local script = { file = state.loader:add(path, options), args = options.args, schedules = {} }
  script.args = script.args == nil and {} or script.args
  local done, message = transact(world, state, { script }, false)
  if not done then
    state.loader:remove(script.file)
    error(message, 0)
  end
  table.insert(state.scripts, script)
  return schedules.handle(script.schedules[1])
end

function methods.reload(world)
  local state = states.of(world)
  require_unstaged(state, "reload")
  reentry.refuse(state, "reload")
  if not state.scripts[1] then
    if state.loader then
      state.loader:catch_up()
    end
    return true
  end
  local done, message = transact(world, state, state.scripts, true)
  if state.inspector then
    state.inspector:note_reload(message)
  end
  if not done then
    return nil, message
  end
  return true
end

function methods.watch(world, path)
  local state = states.of(world)
  arguments.text(path, "the path to watch")
  state.loader = state.loader or loader.new()
  state.loader:watch(path, state.stage and state.stage.script.file)
end

jit.off(true, true)

return methods
