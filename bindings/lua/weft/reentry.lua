-- Calls that begin while another is under way. A finalizer can run at any allocation, and an
-- __index wherever a user's table is read. Either may call Weft.
--
-- A call is at risk while it holds the address of a row, or has values in memory that all calls
-- share. So whatever can move a row or use that memory counts itself in `changes`. A call at risk
-- compares the count just before its one step that has an effect, and starts again if it was
-- disturbed. Nothing needs undoing after an error. Between the comparison and that step there must
-- be no allocation, and no branch or type that varies: LuaJIT also collects on leaving a trace.

local errors = require("weft.errors")
local glue = require("weft.glue")

local reentry = { changes = 0 }

--- Counts a change, and returns the count.
---@return integer
function reentry.note()
  local count = reentry.changes + 1
  reentry.changes = count
  return count
end

--- False inside a finalizer, and while the program has stopped the collector.
---@return boolean
function reentry.collector_runs()
  ---@diagnostic disable-next-line: param-type-mismatch, return-type-mismatch
  return collectgarbage("isrunning")
end

local MOST_ATTEMPTS = 3
local attempts, count_of_retry = 0, nil

--- Repeats a call that was disturbed, once the finalizers that are due have run.
---@param seen integer the count that the call began with
---@param call function
function reentry.again(seen, call, ...)
  attempts = seen == count_of_retry and attempts + 1 or 1
  if attempts == MOST_ATTEMPTS then
    errors.fail("these values change a world each time that they are read; make that change first")
  end
  if reentry.collector_runs() then
    collectgarbage("step", 2 ^ 20)
  end
  count_of_retry = reentry.changes + 1
  return call(...)
end
jit.off(reentry.again)

local function works_on(level, world)
  for index = 1, math.huge do
    local name, value = debug.getlocal(level + 1, index)
    if not name then
      return false
    elseif type(value) == "table" then
      if rawequal(value, world) or rawequal(rawget(value, "world"), world) then
        return true
      end
    end
  end
end
jit.off(works_on)

--- For a method that frees what other calls hold on to, so that they could not start again. It
--- raises if that method, which calls this directly, has interrupted a call on the same world.
---@param world weft.WorldState
---@param action string
function reentry.refuse(world, action)
  local interrupts = not reentry.collector_runs() and glue.is_in_finalizer()
  for level = 2, world.closing and 0 or 200 do
    local info = debug.getinfo(level, "Sn")
    if not info then
      break
    elseif
      interrupts
      and level > 2
      and errors.is_internal(info.source)
      and works_on(level, world)
    then
      errors.fail("cannot %s from a __gc or __index that interrupts a call on the world", action)
    end
    interrupts = interrupts or info.namewhat == "metamethod"
  end
end
jit.off(reentry.refuse)

return reentry
