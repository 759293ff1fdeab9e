-- Notices bodies that the JIT cannot compile, and says why.

local errors = require("weft.errors")
local guard = require("weft.trace_guard")
---@type any
local util = require("jit.util")

local advice = {}

---@class weft.Advice
---@field list string[] one message for each place and cause
---@field aborts table<string, integer>
---@field advised table<string, true> by title

local function opcode(fn, position)
  return util.funcbc(fn, position) % 256
end

local CLOSURE = "it makes a closure; define that function once, outside the body"

-- The numbers of opcodes differ between releases, and jit.vmdef may not be installed.
local function makes_closure()
  return function() end
end
local BYTECODES = { [opcode(makes_closure, 1)] = CLOSURE, [opcode(makes_closure, 2)] = CLOSURE }
BYTECODES[opcode(function(...)
  return ...
end, 1)] =
  'it uses "..." in a way that the JIT lacks; name the parameters'

local function name_of(fn)
  for _, library in ipairs({ "_G", "string", "table", "math", "ffi", "bit", "io", "os" }) do
    for name, value in next, package.loaded[library] or {} do
      if rawequal(value, fn) then
        return library == "_G" and name or library .. "." .. name
      end
    end
  end
  return "a built-in function"
end

local TOO_LARGE = "one pass through it is too large for the JIT; split it or shorten its branches"
local GAVE_UP, NO_BYTECODE, SWITCHED_OFF, NO_BUILTIN = 5, 7, 12, 15
local IN_SETUP = { [NO_BYTECODE] = true, [SWITCHED_OFF] = true, [NO_BUILTIN] = true }

-- By the number of the trace error. Those that are missing are routine, and pass by themselves.
local REASONS = {
  [2] = TOO_LARGE,
  [3] = "its calls nest too deeply for the JIT",
  [4] = TOO_LARGE,
  [GAVE_UP] = "it has a loop or calls a function that the JIT has given up on",
  [NO_BYTECODE] = function(code)
    return BYTECODES[code] or "it uses a feature of Lua that the JIT lacks"
  end,
  [SWITCHED_OFF] = "it calls a function for which the JIT is switched off",
  [NO_BUILTIN] = function(fn)
    return ("it calls %s in a way that the JIT lacks"):format(name_of(fn))
  end,
  [20] = "it uses a table with numeric keys that is partly a list and partly sparse",
  [22] = "it converts a C value in a way that the JIT lacks, such as a table to a struct",
  [23] = "it calls a C function of a kind that the JIT lacks, such as with a struct by value",
  [27] = "there is no room for machine code near this VM",
  [28] = TOO_LARGE,
  [30] = "it keeps too many values at once for the JIT; split it",
}

-- What a body does on its first call only aborts a trace once or twice.
local ABORTS_THAT_MATTER = 3

---@type table<weft.Realm, true>
local realms = setmetatable({}, { __mode = "k" })

--- Adds a message, and lets the owner know.
---@param realm weft.Realm
---@param message string
function advice.add(realm, message)
  table.insert(realm.advice.list, message)
  realm.runtime.has_advice = true
end

local started_in, started_at, is_side_trace

-- Code that runs once per tick or per cluster loses nothing by being interpreted.
local function is_hot(spec)
  local origin = util.funcinfo(started_in).source or ""
  if spec.kind == "each" or spec.kind == "item" or origin == "=[weft/each]" then
    return true
  end
  return not is_side_trace and started_at > 0 and not errors.is_internal(origin)
end

---@return string? place nil if the user is not to blame
local function place_of(fn, position, code)
  local info = util.funcinfo(fn, position)
  if info.currentline and not errors.is_internal(info.source) then
    return info.source:match("^@") and info.source:sub(2) .. ":" .. info.currentline or info.loc
  end
  -- Weft's own code does what the JIT lacks only to set something up, at its first use. The
  -- exception is the code that stands in for the standard library in a worker.
  local is_setup = IN_SETUP[code] and not (info.source or ""):find("=[weft/capture/", 1, true)
  return not is_setup and errors.caller() or nil
end

local function count_abort(realm, spec, place, code, detail)
  local reason = REASONS[code]
  reason = type(reason) == "function" and reason(detail) or reason
  local text = "%s: %s runs far slower than it could, since the JIT cannot compile it: %s"
  local message, own = text:format(place, spec.title, reason), realm.advice
  local key = reason == CLOSURE and spec.title or message
  own.aborts[key] = (own.aborts[key] or 0) + 1
  if
    own.aborts[key] == ABORTS_THAT_MATTER and not (code == GAVE_UP and own.advised[spec.title])
  then
    own.advised[spec.title] = true
    advice.add(realm, message)
  end
end

local function on_abort(fn, position, code, detail)
  for realm in pairs(realms) do
    local slot = realm.pointer and realm.vm.slot
    local state = slot and slot ~= nil and realm.states[slot.body_id]
    local place = state and is_hot(state.spec) and place_of(fn, position, code)
    if state and place then
      count_abort(realm, state.spec, place, code, detail)
    end
  end
end

local function on_trace(event, trace, fn, position, code, detail)
  if guard then
    guard(event, trace, fn, position)
  end
  if event == "start" then
    started_in, started_at, is_side_trace = fn, position, code ~= nil
    return
  end
  if event == "abort" and REASONS[code] and started_in then
    on_abort(fn, position, code, detail)
  end
  started_in = nil
end

-- The first two are for many systems. The rest are for one body with many calls of ctx, which all
-- become part of its trace.
local LIMITS =
  { "maxtrace=16000", "maxmcode=32768", "maxrecord=16000", "maxirconst=4000", "maxsnap=2000" }

-- A VM has room for one handler, so one that was there, such as jit.v's, is called from this one.
-- Its owner can then no longer detach it, and it fails once its output is closed.
local function attach()
  local before, previous = {}, nil
  for key, handler in pairs(debug.getregistry()._VMEVENTS or {}) do
    before[key] = handler
  end
  local function handler(...)
    previous = previous and pcall(previous, ...) and previous
    on_trace(...)
  end
  jit.attach(handler, "trace") ---@diagnostic disable-line: undefined-field
  for key, attached in pairs(debug.getregistry()._VMEVENTS) do
    previous = attached == handler and before[key] or previous
  end
end

local is_watching = false

--- Starts to watch a realm's bodies, and gives its VM the limits that many systems need.
---@param realm weft.Realm
---@return weft.Advice
function advice.watch(realm)
  if not is_watching and jit.opt then
    is_watching = true
    jit.opt.start(unpack(LIMITS))
    attach()
  end
  realms[realm] = true
  return { list = {}, aborts = {}, advised = {} }
end

--- Whether this new VM really makes machine code, which jit.status does not tell.
---@return boolean
function advice.probe()
  assert(loadstring("local sum = 0 for i = 1, 500 do sum = sum + i end", "=[weft/probe]"))()
  return util.traceinfo(1) ~= nil
end

jit.off(true, true)

return advice
