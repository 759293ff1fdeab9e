-- Making and closing a world, and its handle.
--
-- Nothing global refers to a world's state, and all that belongs to it refers back to it. So it is
-- collected in one piece, and one finalizer frees it all in the right order.

local C = require("weft.core")
local Objects = require("weft.world.objects")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local loops = require("weft.world.loops")
local luajit = require("weft.luajit")
local plans = require("weft.snapshot.plan")
local reentry = require("weft.reentry")
local runner = require("weft.body.runner")
local schedule_methods = require("weft.schedule")
local schedules = require("weft.schedule.state")
local snapshot_hooks = require("weft.snapshot.hooks")
local states = require("weft.world.state")
local weight = require("weft.world.weight")

local methods = { schedule = schedule_methods.new, for_each = loops.for_each }
methods.schedules = schedule_methods.list

local PARTS = {
  require("weft.world.declarations"),
  require("weft.world.entities"),
  require("weft.world.queries"),
  require("weft.world.reflection"),
  require("weft.world.relations"),
  require("weft.world.shared"),
  require("weft.world.spawn_many"),
  require("weft.snapshot"),
  (require("weft.scripts")),
}
for _, part in ipairs(PARTS) do
  for name, method in pairs(part) do
    methods[name] = method
  end
end

local World = {
  __index = methods,
  __tostring = function(world)
    return world["#world"].pointer and "a world" or "a closed world"
  end,
}
errors.handles[World] = true

function methods.poll(world)
  local loader = states.of(world).loader
  if loader and loader:changed() then
    return methods.reload(world)
  end
  return false
end

function methods.inspect(world, options)
  local state = states.of(world)
  if not glue.http_open then
    errors.raise(
      C.WEFT_ERROR_PLATFORM,
      "this Weft was built without the inspector, which needs a Unix system, libmicrohttpd and "
        .. "the CMake option WEFT_INSPECTOR"
    )
  end
  return (require("weft.inspector").open(world, state, options))
end

function methods.state(world, name, init)
  local state = states.of(world)
  if not state.tables[arguments.text(name, "the name of a state")] then
    local value = init == nil and {} or init
    if type(init) == "function" then
      value = init()
    end
    if type(value) ~= "table" then
      errors.expected("a state's first value", "a table, or a function that returns one", value)
    end
    state.tables[name] = value
    plans.note_first_value(state, name, init)
    table.insert(state.stage and state.stage.tables or {}, name)
  end
  return state.tables[name]
end

function methods.quit(world)
  states.of(world).quitting = true
end

function methods.quitting(world)
  return states.of(world).quitting
end

function methods.thread_count(world)
  return states.of(world).runtime.thread_count
end

function methods.advice(world)
  local state = states.of(world)
  states.require_idle(state, "ask for advice")
  states.gather_advice(state)
  return { unpack(state.advised) }
end

function methods.start_trace(world, path)
  local state = states.of(world)
  states.require_idle(state, "start a trace")
  if state.trace then
    errors.fail("a trace is being written already; call stop_trace first")
  end
  local file = C.weft_lua_file_open(arguments.text(path, "the trace's path"))
  if file == nil then
    errors.fail("cannot write the trace to %s: %s", path, errors.last())
  end
  local status = C.weft_trace_start(state.pointer, C.weft_lua_file_write, file)
  if status ~= 0 then
    C.weft_lua_file_close(file)
  end
  errors.check(status)
  state.trace = file
end

function methods.stop_trace(world)
  local state = states.of(world)
  states.require_idle(state, "stop a trace")
  local file = state.trace or errors.fail("no trace is being written")
  local status = C.weft_trace_stop(state.pointer)
  state.trace = nil
  if not C.weft_lua_file_close(file) and status == 0 then
    errors.fail("the end of the trace could not be written")
  end
  errors.check(status)
end

function methods.on_close(world, fn)
  local state = states.of(world)
  states.add_callback(state, "closers", { fn = arguments.callback(fn, "the argument of on_close") })
end

-- If the core refuses, threads may be in the worker VMs, so those stay.
local function destroy(state)
  for index = #state.schedules, 1, -1 do
    local status = schedules.close(state.schedules[index])
    if status ~= 0 then
      return status
    end
  end
  C.weft_world_hold(state.pointer, false)
  local status = C.weft_world_close(state.pointer)
  if status ~= 0 then
    C.weft_world_hold(state.pointer, true)
  else
    state.pointer = false
    if state.inspector then
      state.inspector:close()
    end
    glue.close_workers(state.runtime)
    if state.trace then
      C.weft_lua_file_close(state.trace)
    end
    state.objects, state.tables, state.loops, state.loader = Objects.new(), {}, nil, nil
  end
  return status
end

local function run_closers(world, state)
  local failed, first = false, nil
  state.closing = true
  while state.closers[1] do
    local raised, value = glue.protect(errors.pass, table.remove(state.closers, 1).fn, world)
    if raised and not failed then
      failed, first = true, value
    end
  end
  state.closing = false
  return failed, first
end

function methods.close(world)
  if getmetatable(world) == World and not world["#world"].pointer then
    return
  end
  local state = states.of(world)
  states.require_idle(state, "close the world")
  reentry.refuse(state, "close the world")
  if state.stage or state.closing then
    errors.fail("cannot close the world while a script is loading, or from on_close")
  elseif state.is_planning or state.restoring > 0 then
    errors.fail("cannot close the world in the middle of a restore")
  end
  local open = schedules.count_held(state)
  if open > 0 then
    errors.fail("cannot close the world before its schedules, of which %d are open", open)
  end
  local failed, raised = run_closers(world, state)
  errors.check(destroy(state))
  if failed then
    error(raised, 0)
  end
end

local OPTIONS = arguments.set("threads seed checks log share_always debug compile")

local function describe(options)
  ---@type any
  local desc = ffi.new("weft_world_desc")
  local threads = options.threads
  if threads == "auto" then
    desc.threads = C.WEFT_THREADS_AUTO
  elseif type(threads) == "string" then
    errors.expected("threads", 'a number or "auto"', threads)
  else
    desc.threads = arguments.optional_integer(threads, "threads", 1, C.WEFT_MAX_THREADS)
  end
  -- Bodies run in the owner VM then, which only this thread may enter.
  desc.threads = arguments.flag(options.debug, "debug") and 1 or desc.threads
  local seed = options.seed
  if not ffi.istype("uint64_t", seed) then
    seed = ffi.cast("int64_t", arguments.optional_integer(seed, "seed", -2 ^ 53, 2 ^ 53))
  end
  desc.seed = seed
  desc.share_always = arguments.flag(options.share_always, "share_always")
  return desc
end

local MOST_LANES = { auto = 8, avx2 = 4, off = 0 }

local function lanes_of(options)
  -- A host that has switched the JIT off wants no machine code, unless it says otherwise.
  local default = jit.status() and "auto" or "off"
  local most = MOST_LANES[options.compile == nil and default or options.compile]
    or errors.expected("compile", '"auto", "avx2" or "off"', options.compile)
  return options.debug and 0 or math.min(most, C.weft_lua_most_lanes())
end

local function new_state(options)
  local state =
    { observers = 0, loops_open = 0, last_id = 0, workers_open = false, quitting = false }
  state.schedules, state.schedule_handles = {}, setmetatable({}, { __mode = "v" })
  state.query_handles, state.dropped_readers, state.script_methods = {}, {}, {}
  state.scripts, state.tables, state.closers, state.logged, state.advised = {}, {}, {}, {}, {}
  state.restorers, state.converters, state.first_values, state.excluded = {}, {}, {}, {}
  state.copies, state.restoring = setmetatable({}, { __mode = "k" }), 0
  state.objects, state.loop_body = Objects.new(), loops.body
  state.log = options.log ~= nil and arguments.callback(options.log, "log") or nil
  state.debug = options.debug
  state.runtime = ffi.new("weft_lua_runtime") --[[@as any]]
  state.runtime.checks = options.checks == nil or arguments.flag(options.checks, "checks")
  state.runtime.compile, state.runtime.owner.generation = luajit.decide_to_compile(), 1
  state.runtime.lanes = lanes_of(options)
  state.runtime.shares_heaps = ffi.abi("gc64") or ffi.abi("32bit")
  state.vm = ffi.cast("weft_lua_vm *", state.runtime.owner)
  states.count_observers(state, 0)
  runner.start(state, {})
  state.finalizer = newproxy(true)
  getmetatable(state.finalizer).__gc = function()
    if state.pointer then
      -- If the Lua state closes under a load, the world cannot, and its workers live on.
      states.end_assist(state)
      destroy(state)
    end
  end
  return state
end

local lifetime = {}

--- weft.world.
function lifetime.new_world(options)
  options = arguments.options(options, OPTIONS, "weft.world")
  local desc, state = describe(options), new_state(options)
  ---@type any
  local made = ffi.new("weft_world *[1]")
  glue.apply_options(state.runtime, desc)
  errors.check(C.weft_world_create(desc, made))
  state.pointer = made[0]
  C.weft_world_hold(state.pointer, true)
  local count = C.weft_world_thread_count(state.pointer)
  state.workers = ffi.new("weft_lua_vm[?]", count)
  state.runtime.world, state.runtime.workers = state.pointer, state.workers
  state.runtime.thread_count = count
  local status = snapshot_hooks.attach(state)
  if status ~= 0 then
    destroy(state)
    errors.raise(status, "out of memory for a world")
  end
  weight.add(state)
  return setmetatable({ ["#world"] = state }, World)
end
jit.off(lifetime.new_world)

return lifetime
