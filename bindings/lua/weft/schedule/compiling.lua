-- Which of a schedule's systems run as vector machine code, and why the others do not.

local C = require("weft.core")
local schedules = require("weft.schedule.state")

local compiling = {}

local SETS = { [4] = "avx2", [8] = "avx512" }

-- What keeps a body from the compiler, whatever its code.
local function obstacle(world, body)
  if not body then
    return "its body is native"
  elseif body.struct.vm ~= nil then
    return "it runs in the owner VM; a parallel query system or a chunked system can be compiled"
  elseif body.spec.compile == false then
    return "it has compile = false"
  elseif world.runtime.lanes > 0 then
    return nil
  elseif C.weft_lua_most_lanes() == 0 then
    return "this processor has neither AVX2 nor AVX-512"
  end
  return world.debug and "the world has debug = true"
    or 'the world has compile = "off", or the JIT is off'
end

-- While a script loads, its new bodies stand in for those that the schedule has.
local function groups_of(self)
  local _, target = schedules.target(self)
  return target == self.groups[1] and self.groups or { self.groups[1], target }
end

local function translate(self, body)
  local follow_ups = {}
  for _, group in ipairs(groups_of(self)) do
    group:list_follow_ups(follow_ups)
  end
  return require("weft.compiler.report").translate(self.world, body.spec, follow_ups)
end

--- The Lua bodies of a schedule's systems, by name.
---@param self weft.ScheduleState
---@return table<string, weft.Body>
function compiling.bodies(self)
  local by_name = {}
  for _, group in ipairs(groups_of(self)) do
    for _, body in ipairs(group.bodies) do
      if body.spec.name then
        by_name[body.spec.name] = body
      end
    end
  end
  return by_name
end

-- The lanes that the thread with the newest captures ran a body with: -1 in LuaJIT, 0 if none has.
local function lanes_used(world, body)
  local lanes, version = 0, -1
  for thread = 0, world.runtime.thread_count - 1 do
    local slot = body.slots[thread]
    if
      slot.lanes ~= 0 and (slot.version > version or slot.version == version and slot.lanes > 0)
    then
      lanes, version = slot.lanes, slot.version
    end
  end
  return lanes
end

--- The instruction set that a body runs with, or false. Before its first run, the one that it will.
---@param self weft.ScheduleState
---@param body weft.Body?
---@return string|false
function compiling.set_of(self, body)
  if obstacle(self.world, body) then
    return false
  end
  ---@cast body weft.Body
  local lanes = lanes_used(self.world, body)
  if lanes == 0 and body.compiles == nil then
    body.compiles = not select(2, translate(self, body))
  end
  return SETS[lanes == 0 and body.compiles and self.world.runtime.lanes or lanes] or false
end

local SET_ASIDE = "it compiles, but lately LuaJIT has run it: its rows depend on each other, its "
  .. "captures keep changing their shape, or the system forbids machine code"

--- schedule:explain.
function compiling.explain(handle)
  local self, list = schedules.of(handle), {}
  local systems, bodies = handle:stats().systems, compiling.bodies(self)
  for index, system in ipairs(systems) do
    local body = bodies[system.name]
    local entry = { name = system.name, compiled = false, reason = obstacle(self.world, body) }
    if not entry.reason then
      local t, refusal = translate(self, body)
      if refusal then
        entry.reason, entry.place = refusal.reason, refusal.place
      else
        entry.compiled, entry.reason = system.compiled, not system.compiled and SET_ASIDE or nil
        entry.ir = require("weft.compiler.report").ir(assert(t))
      end
    end
    list[index] = entry
  end
  return list
end

jit.off(true, true)

return compiling
