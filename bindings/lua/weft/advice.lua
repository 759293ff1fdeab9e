-- Notices bodies that are slow because the JIT cannot compile them, and says why.
--
-- A failed trace proves little: the JIT may succeed at its next try, or the code may seldom run.
-- So failures only put a body under suspicion. Its next calls are then measured, and advice is
-- given if the interpreter really does the work.

local C = require("weft.core")
local aborts = require("weft.luajit.aborts")
local build = require("weft.luajit.build")
local errors = require("weft.errors")
local events = require("weft.luajit.events")
local ffi = require("ffi")
local luajit = require("weft.luajit")

local advice = {}

---@class weft.Advice
---@field list string[] the messages that the owner has not collected

--- Why a body's traces have failed, and how far its measuring is.
---@class weft.Suspicion
---@field counts table<string, integer> of aborts, by place and reason
---@field cause? weft.luajit.Cause the one that explains most
---@field count integer of that cause
---@field calls integer since the last abort
---@field rows number in the last measured call
---@field driver? function the body's own, while it is measured

advice.memory = ffi.new("double[1]")
--- Drivers add the rows and items that they visit to element 0.
---@type any
local tally = ffi.cast("double *", advice.memory)
advice.tally = tally

---@type table<weft.Realm, true>
local realms = setmetatable({}, { __mode = "k" })

--- Adds a message, and lets the owner know.
---@param realm weft.Realm
---@param message string
function advice.add(realm, message)
  table.insert(realm.advice.list, message)
  realm.runtime.has_advice = true
end

-- What a body does on its first call only aborts a trace once or twice.
local ABORTS_THAT_MATTER = 3
-- After these calls without an abort, only one in as many is measured.
local CLOSELY_WATCHED_CALLS = 16
-- Fewer interpreted instructions in a call cost too little to mention.
local LEAST_INSTRUCTIONS, INSTRUCTIONS_PER_ROW = 2000, 3
-- With more time for each, compiled code has had most of it. A slow machine gets that of so many
-- rounds of an empty loop.
local MOST_SECONDS_PER_INSTRUCTION, EMPTY_ROUNDS = 150e-9, 40

local most_seconds

local function most_seconds_per_instruction()
  if not most_seconds then
    local least = math.huge
    for _ = 1, 5 do
      local start = C.weft_clock_seconds()
      for _ = 1, EMPTY_ROUNDS * 100 do
      end
      least = math.min(least, C.weft_clock_seconds() - start)
    end
    most_seconds = math.max(MOST_SECONDS_PER_INSTRUCTION, least / 100)
  end
  return most_seconds
end

local compiled_traces, alarm_time = 0, nil

-- A hook counts only interpreted instructions. It goes off once, as it aborts any recording.
local function alarm()
  alarm_time = C.weft_clock_seconds()
  debug.sethook()
end

local function advise(realm, id, state)
  local suspicion = state.suspicion
  local text = "%s: %s runs far slower than it could, since the JIT cannot compile it: %s"
  advice.add(realm, text:format(suspicion.cause.place, state.spec.title, suspicion.cause.reason))
  realm.drivers[id] = suspicion.driver
end

local function measuring(realm, id, state)
  local suspicion = state.suspicion
  return function()
    suspicion.calls = suspicion.calls + 1
    local is_due = suspicion.calls % CLOSELY_WATCHED_CALLS == 0
    if debug.gethook() or not (is_due or suspicion.calls < CLOSELY_WATCHED_CALLS) then
      return (suspicion.driver())
    end
    local instructions = math.max(LEAST_INSTRUCTIONS, INSTRUCTIONS_PER_ROW * suspicion.rows)
    local first_row, traces, start = tally[0], compiled_traces, C.weft_clock_seconds()
    alarm_time = nil
    debug.sethook(alarm, "", math.min(instructions, 2 ^ 30))
    local result = suspicion.driver()
    if debug.gethook() == alarm then
      debug.sethook()
    end
    suspicion.rows = tally[0] - first_row
    local is_conclusive = traces == compiled_traces and instructions >= suspicion.rows
    if is_conclusive and alarm_time then
      if alarm_time - start < instructions * most_seconds_per_instruction() then
        advise(realm, id, state)
      end
    end
    return result
  end
end

local function explains_more(cause, count, suspicion)
  local known = suspicion.cause
  if known and known.is_vague ~= cause.is_vague then
    return known.is_vague
  end
  return count > suspicion.count
end

local function suspect(realm, id, state, cause)
  state.suspicion = state.suspicion or { counts = {}, count = 0, calls = 0, rows = 0 }
  local suspicion, key = state.suspicion, cause.place .. cause.reason
  local count = (suspicion.counts[key] or 0) + 1
  suspicion.counts[key], suspicion.calls = count, 0
  if count >= ABORTS_THAT_MATTER and explains_more(cause, count, suspicion) then
    suspicion.cause, suspicion.count = cause, count
    if not suspicion.driver then
      suspicion.driver = realm.drivers[id]
      realm.drivers[id] = measuring(realm, id, state)
    end
  end
end

-- Code that runs once per tick or per cluster loses nothing by being interpreted.
local function is_hot(spec, recording)
  local origin = debug.getinfo(recording.fn, "S").source
  if spec.kind == "each" or spec.kind == "item" or origin == "=[weft/each]" then
    return true
  end
  return not recording.is_side and recording.position > 0 and not errors.is_internal(origin)
end

local function on_abort(recording, code, detail)
  local cause = aborts.explain(recording, code, detail)
  for realm in pairs(cause and realms or {}) do
    local slot = realm.pointer and realm.vm.slot
    local state = slot and slot ~= nil and realm.states[slot.body_id]
    if state and is_hot(state.spec, recording) then
      suspect(realm, slot.body_id, state, cause)
    end
  end
end

local function on_full(traces, megabytes)
  local text = "the bodies need more compiled code than the limit of a VM, %d traces or %d MB, so "
    .. "the JIT keeps starting over; merge systems, or give them fewer branches"
  for realm in pairs(realms) do
    if realm.pointer then
      advice.add(realm, text:format(traces, megabytes))
    end
  end
end

events.on("abort", on_abort)
events.on("stop", function()
  compiled_traces = compiled_traces + 1
end)
luajit.on_full(on_full)

--- Sets the JIT of a realm's VM up, and starts to watch the realm's bodies.
---@param realm weft.Realm
function advice.watch(realm)
  local is_worker, compiles = realm.thread_index ~= nil and not realm.debug, realm.runtime.compile
  -- For a debugger, bodies are interpreted on purpose.
  realm.advice, realms[realm] = { list = {} }, not realm.debug or nil
  luajit.start(compiles, is_worker)
  if is_worker and compiles and build.has_jit and not luajit.makes_code() then
    local text = "the VM of thread %d cannot make machine code, so its bodies run far slower; "
      .. "the process may forbid it, or have no free memory near LuaJIT"
    advice.add(realm, text:format(realm.thread_index))
  elseif build.miscompiles and not realm.thread_index then
    local text = "this LuaJIT makes wrong machine code on arm64, so its JIT was switched off and "
      .. "Lua runs far slower; use a LuaJIT from 2023 or later"
    advice.add(realm, text)
  end
end

jit.off(true, true)

return advice
