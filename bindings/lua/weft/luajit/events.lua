-- Tells the other parts what the JIT is doing, since a VM has room for one handler of each event.
--
-- - A listener sees only its arguments. Newer releases run handlers on a stack of their own, where
--   the debug library does not find the code that is being compiled.
-- - A handler may be called with the stack nearly full, and LuaJIT prints whatever it raises. While
--   a trace is recorded, even pcall needs room. So a recording that begins near the stack's end is
--   refused, and its events are ignored.
-- - Older releases loop for ever if a recording begins with no room even to call the handler. So
--   code that runs after a stack overflow must have the JIT off.
-- - A handler runs between any two instructions, also where weft.reentry counts on there being no
--   allocation. So in a VM that can own a world it holds the collector, lest a finalizer run.
-- - The handler of instructions runs for each one that is recorded, and calls are slow there.

local options = require("weft.luajit.options")
---@type any
local util = require("jit.util")

local funcbc, pcall, instruction_undo = util.funcbc, pcall, options.undo.instruction
local collectgarbage = collectgarbage

local events = {}

--- The trace that is being recorded.
---@class weft.luajit.Recording
---@field trace integer its number
---@field fn? function where it began; nil between recordings
---@field position integer
---@field is_side boolean it continues another trace
---@field depth integer of the call in which the latest Lua instruction is
---@field functions table<integer, function> by depth, as are the positions
---@field positions table<integer, integer>
---@field refusal? string why a listener has aborted it
---@field op? integer the latest Lua instruction's opcode
---@field previous_op? integer that of the one before
local recording = { trace = 0, position = 0, is_side = false, depth = 0 }
recording.functions, recording.positions = {}, {}

---@type table<any, function[]>
local listeners = {}

--- Calls `listener(recording, ...)` for an event:
--- "start", "stop", "flush", "abort" (with the error's number and detail), an opcode (with the
--- function and position) or a built-in function. The last two come before they are recorded.
---@param event string|integer|function
---@param listener fun(recording: weft.luajit.Recording, ...)
function events.on(event, listener)
  listeners[event] = listeners[event] or {}
  table.insert(listeners[event], listener)
end

---@type function[]?
local waiting

--- Calls `listener(recording)` once, when the present Lua instruction has been recorded, with the
--- built-in functions that it calls.
---@param listener fun(recording: weft.luajit.Recording)
function events.after(listener)
  waiting = waiting or {}
  table.insert(waiting, listener)
end

--- Aborts the recording, so that its code stays with the interpreter.
---@param reason string for the advice
function events.refuse(reason)
  recording.refusal = reason
  options.change("trace", "maxrecord=0", "maxrecord=" .. options.LONGEST_TRACE)
end

local function tell_waiting()
  local list = waiting or {}
  waiting = nil
  for _, listener in ipairs(list) do
    listener(recording)
  end
end

local function tell(event, ...)
  local list = listeners[event]
  for index = 1, list and #list or 0 do
    list[index](recording, ...)
  end
end

--- A handler of ours, and the one whose place it took.
---@class weft.luajit.Hook
---@field event string
---@field handler function
---@field key? integer in the VM's table of handlers
---@field other? function

---@type weft.luajit.Hook, weft.luajit.Hook
local trace_hook, record_hook
local attached

-- The other handler, such as jit.v's, is called from ours. Its owner can then no longer detach it,
-- so it is dropped when it fails, as it does once its output is closed.
local function attach(hook)
  local before = {}
  for key, handler in pairs(attached or debug.getregistry()._VMEVENTS or {}) do
    before[key] = handler
  end
  jit.attach(hook.handler, hook.event) ---@diagnostic disable-line: undefined-field
  attached = debug.getregistry()._VMEVENTS
  for key, handler in pairs(attached) do
    if handler == hook.handler and before[key] ~= handler then
      hook.key, hook.other = key, before[key]
    end
  end
end

-- A trace goes at most 250 slots deep, and the listeners need some more.
local SLOTS_NEEDED = 400
local NILS = require("table.new")(SLOTS_NEEDED, 0)
local has_room = true

local function check_room()
  options.restore("trace")
  has_room = pcall(unpack, NILS, 1, SLOTS_NEEDED)
  if not has_room then
    events.refuse("the stack is nearly full")
  end
  return has_room
end

local function on_trace(event, trace, fn, position, code, detail)
  if trace_hook.other and not pcall(trace_hook.other, event, trace, fn, position, code, detail) then
    trace_hook.other = nil
  end
  options.restore("instruction")
  options.restore("trace")
  if event == "start" then
    if attached[record_hook.key] ~= record_hook.handler then
      attach(record_hook)
    end
    recording.trace, recording.fn, recording.position = trace, fn, position
    recording.is_side, recording.depth = code ~= nil, 0
    recording.functions[0], recording.positions[0] = fn, position
    recording.op, recording.refusal, waiting = nil, nil, nil
    tell(event)
  elseif event == "flush" then
    tell(event)
  elseif recording.fn then
    tell(event, code, detail)
    recording.fn, recording.functions = nil, {}
  end
end

local function on_record(trace, fn, position, depth)
  if record_hook.other and not pcall(record_hook.other, trace, fn, position, depth) then
    record_hook.other = nil
  end
  if attached[trace_hook.key] ~= trace_hook.handler then
    attach(trace_hook)
    if check_room() then
      on_trace("start", trace, fn, position, trace)
    end
  end
  if instruction_undo[1] then
    options.restore("instruction")
  end
  local event = fn
  if position >= 0 then
    if waiting then
      tell_waiting()
      -- The place that is to blame is the one before.
      if recording.refusal then
        return
      end
    end
    event = funcbc(fn, position) % 256
    recording.depth, recording.previous_op, recording.op = depth, recording.op, event
    recording.functions[depth], recording.positions[depth] = fn, position
  end
  if listeners[event] then
    tell(event, fn, position)
  end
end

-- Calls a handler. In a VM that can own a world it is the function below.
local guard = pcall

local function without_collector(handler, ...)
  ---@diagnostic disable-next-line: param-type-mismatch
  local was_running = collectgarbage("isrunning")
  collectgarbage("stop")
  pcall(handler, ...)
  if was_running then
    collectgarbage("restart")
  end
end

local function on_trace_safely(...)
  if ... == "start" then
    has_room = false
    pcall(check_room)
  end
  if has_room then
    pcall(guard, on_trace, ...)
  end
end

-- Most instructions have no listener and nothing to undo, and those need no call of ours.
local function on_record_safely(trace, fn, position, depth)
  if not has_room then
    return
  end
  local is_quiet = not (waiting or instruction_undo[1] or record_hook.other)
    and attached[trace_hook.key] == trace_hook.handler
  local event = position < 0 and fn or funcbc(fn, position) % 256
  if listeners[event] or not is_quiet then
    pcall(guard, on_record, trace, fn, position, depth)
  elseif position >= 0 then
    recording.depth, recording.previous_op, recording.op = depth, recording.op, event
    recording.functions[depth], recording.positions[depth] = fn, position
  end
end

trace_hook = { event = "trace", handler = on_trace_safely }
record_hook = { event = "record", handler = on_record_safely }

--- Takes the VM's events, or takes them back from a handler that was attached since.
function events.attach()
  attach(trace_hook)
  attach(record_hook)
end

--- Keeps finalizers out of the handlers from now on. The collector then begins its cycles sooner.
function events.hold_collector()
  guard = without_collector
end

jit.off(true, true)

return events
