-- The schedule's methods that set it up, run it and close it.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local fault_of = require("weft.schedule.fault")
local glue = require("weft.glue")
local options = require("weft.schedule.options")
local reentry = require("weft.reentry")
local schedules = require("weft.schedule.state")
local token = require("weft.token")
local types = require("weft.data.types")
local values = require("weft.data.values")
local worlds = require("weft.world.state")

local check, state_of = errors.check, schedules.of
local methods = schedules.methods

for _, part in ipairs({ require("weft.schedule.systems"), (require("weft.schedule.profile")) }) do
  for name, method in pairs(part) do
    methods[name] = method
  end
end

function methods.phases(handle, ...)
  local self, names = state_of(handle), { ... }
  for index = 1, select("#", ...) do
    arguments.text(names[index], "the name of a phase")
  end
  local list = options.array("const char *", names)
  check(C.weft_schedule_phases((schedules.target(self)), list.items, list.count))
  self.is_ready = false
end

local DORMANCY_OPTIONS = arguments.set("after heartbeat")

function methods.dormancy(handle, given)
  local self = state_of(handle)
  given = arguments.options(given, DORMANCY_OPTIONS, "schedule:dormancy")
  local after = arguments.integer(given.after, "after of the dormancy", 1)
  local heartbeat = arguments.optional_integer(given.heartbeat, "heartbeat of the dormancy", 1)
  check(C.weft_schedule_dormancy((schedules.target(self)), after, heartbeat))
  self.is_ready = false
end

function methods.enable(handle, name, on)
  local self = state_of(handle)
  arguments.text(name, "the name of a system")
  if type(on) ~= "boolean" then
    errors.expected("the second argument of enable", "true or false", on)
  end
  check(C.weft_schedule_enable((schedules.target(self)), name, on))
end

function methods.bind(handle, context, fields)
  local self = state_of(handle)
  local info = types.info(self.world, context, types.OF.context)
  local pointer = schedules.build(self)
  local seen = reentry.note()
  local data = values.whole(types.as_declared(self.world, info), fields)
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.bind, handle, context, fields)
  end
  check(C.weft_schedule_bind_copy(pointer, info.id, data))
end

function methods.build(handle)
  schedules.build(state_of(handle))
  return true
end

local RUN_OPTIONS = arguments.set("token")

local function token_of(given)
  local handle = arguments.options(given, RUN_OPTIONS, "schedule:run").token
  return handle ~= nil and (token.pointer(handle) or errors.expected("token", "a token", handle))
end

function methods.run(handle, dt, given)
  local self = state_of(handle)
  local world, pointer = self.world, given ~= nil and token_of(given) or nil
  arguments.number(dt, "dt")
  -- The descriptor and the token below belong to the run that is under way, if there is one.
  worlds.require_idle(world, "run a schedule")
  if world.inspector then
    world.inspector:before_run()
  end
  if not self.is_ready and not world.stage then
    schedules.build(self)
  end
  self.run.dt, self.run.token, self.token = dt, pointer, pointer and given.token
  local status = glue.schedule_run_with(self.pointer, self.run)
  local has_failed = status == C.WEFT_ERROR_FAULT or status == C.WEFT_ERROR_CANCELLED
  local is_refused = status == C.WEFT_ERROR_FAULTED
  local fault = (has_failed or is_refused) and fault_of(self.pointer, is_refused)
  worlds.settle(world, fault and 0 or status)
  worlds.gather_advice(world)
  if fault then
    return nil, fault
  end
  return true
end

function methods.tick(handle)
  return (tonumber(C.weft_schedule_tick(state_of(handle).pointer)))
end

function methods.faulted(handle)
  return (C.weft_schedule_faulted(state_of(handle).pointer))
end

function methods.reset(handle)
  check(C.weft_schedule_reset(state_of(handle).pointer))
end

function methods.close(handle)
  if schedules.is_closed(handle) then
    return
  end
  local self = state_of(handle)
  if self.world.stage then
    errors.fail("cannot close a schedule while a script is loading")
  end
  reentry.refuse(self.world, "close a schedule")
  check(schedules.close(self))
  worlds.settle(self.world, 0)
end

for _, name in ipairs({ "phases", "dormancy", "close" }) do
  jit.off(methods[name])
end

local schedule = {}

--- world:schedule. A script that runs again gets the ones that it made before, in the same order.
function schedule.new(handle)
  local world = worlds.of(handle)
  local stage = world.stage
  if not stage then
    return schedules.new(world)
  end
  stage.asked = stage.asked + 1
  local known = stage.script.schedules[stage.asked]
  if not (known and known.pointer) then
    known = state_of(schedules.new(world))
    stage.script.schedules[stage.asked] = known
  end
  return schedules.handle(known)
end

--- world:schedules.
function schedule.list(handle)
  local list = {}
  for index, self in ipairs(worlds.of(handle).schedules) do
    list[index] = schedules.handle(self)
  end
  return list
end

return schedule
