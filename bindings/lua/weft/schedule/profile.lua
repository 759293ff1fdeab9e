-- The schedule's methods that show what it does.

local C = require("weft.core")
local arguments = require("weft.arguments")
local compiling = require("weft.schedule.compiling")
local errors = require("weft.errors")
local ffi = require("ffi")
local schedules = require("weft.schedule.state")
local worlds = require("weft.world.state")

local methods = { explain = compiling.explain }

function methods.graph(handle)
  local pointer = schedules.build(schedules.of(handle))
  local status, text = worlds.text_of(C.weft_schedule_write_graph, pointer)
  errors.check(status)
  return text
end

function methods.warnings(handle)
  local self = schedules.of(handle)
  schedules.build(self)
  return schedules.warnings(self)
end

function methods.measure(handle, on)
  local self = schedules.of(handle)
  errors.check(C.weft_schedule_measure(self.pointer, on == nil or arguments.flag(on, "on")))
end

local function numbers(struct, names)
  local result = {}
  for name in names:gmatch("%S+") do
    result[name] = tonumber(struct[name])
  end
  return result
end

local OF_SCHEDULE = [[ticks timed_ticks seconds critical_seconds playback_seconds rebin_seconds
  serial_seconds]]
local OF_SYSTEM = "runs skips entities units skipped_commands lost_events seconds busy_seconds"

local function add_systems(self, stats, pointer, count)
  local by_name, bodies = {}, compiling.bodies(self)
  stats.systems, stats.critical_path = setmetatable({}, { __index = by_name }), {}
  ---@type any
  local struct = ffi.new("weft_system_stats")
  for index = 1, count do
    errors.check(C.weft_schedule_get_system_stats(pointer, index - 1, struct))
    local system = numbers(struct, OF_SYSTEM)
    system.name, system.critical = ffi.string(struct.name), struct.critical
    system.compiled = compiling.set_of(self, bodies[system.name])
    system.phase = struct.phase ~= nil and ffi.string(struct.phase) or ""
    stats.systems[index], by_name[system.name] = system, system
    stats.critical_path[#stats.critical_path + 1] = system.critical and system.name or nil
  end
end

function methods.stats(handle)
  local self = schedules.of(handle)
  local pointer = schedules.build(self)
  ---@type any, any
  local struct, share = ffi.new("weft_schedule_stats"), ffi.new("double[1]")
  errors.check(C.weft_schedule_get_stats(pointer, struct))
  local stats = numbers(struct, OF_SCHEDULE)
  add_systems(self, stats, pointer, struct.system_count)
  stats.threads = {}
  for index = 1, self.world.runtime.thread_count do
    errors.check(C.weft_schedule_get_thread_use(pointer, index - 1, share))
    stats.threads[index] = share[0]
  end
  return stats
end

jit.off(true, true)

return methods
