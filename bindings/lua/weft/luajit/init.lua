-- Sets a VM's JIT up for bodies. All that knows LuaJIT's internals or versions is in this folder.

local aborts = require("weft.luajit.aborts")
local build = require("weft.luajit.build")
local events = require("weft.luajit.events")
local lengths = require("weft.luajit.lengths")
local numbers = require("weft.luajit.numbers")
local options = require("weft.luajit.options")
local replacements = require("weft.luajit.replacements")
local sweep = require("weft.luajit.sweep")
local table_loops = require("weft.luajit.table_loops")
local tail_calls = require("weft.luajit.tail_calls")
local trace_guard = require("weft.luajit.trace_guard")
---@type any
local util = require("jit.util")

local luajit = {}

--- Calls a function each time that the VM drops its compiled code for lack of room.
---@param listener fun(traces: integer, megabytes: integer) gets the limits
function luajit.on_full(listener)
  local is_full = false
  events.on("start", function(recording)
    is_full = recording.trace >= options.MOST_TRACES - 1
  end)
  events.on("abort", function(recording, code)
    -- With few traces, it is the address space that is lacking.
    is_full = is_full or (code == aborts.NO_ROOM and recording.trace > 1000)
  end)
  events.on("flush", function()
    if is_full then
      is_full = false
      listener(options.MOST_TRACES, options.MOST_MEGABYTES)
    end
  end)
end

--- Whether a new world's bodies are to be compiled. It switches off a JIT that gives wrong results.
---@return boolean
function luajit.decide_to_compile()
  if build.miscompiles then
    jit.off()
    jit.flush()
  end
  return (jit.status())
end

local is_started, makes_code = false, false

--- To be called for each world that uses the VM.
---@param compiles boolean whether the JIT is to run now. Otherwise no probe may try it
---@param is_fresh boolean no code but Weft's has run in the VM
function luajit.start(compiles, is_fresh)
  if not build.has_jit then
    return
  elseif not is_started then
    is_started = true
    options.raise_limits()
    local go_stale = not compiles or lengths.go_stale()
    makes_code = util.traceinfo(1) ~= nil
    if go_stale then
      lengths.start()
    end
    if trace_guard.is_needed then
      trace_guard.start()
    end
    if table_loops.can_hang and not is_fresh then
      table_loops.start()
    end
    numbers.start()
    tail_calls.start()
    if not is_fresh then
      events.hold_collector()
      sweep(replacements)
      -- What was compiled until now did not follow the rules.
      jit.flush()
    end
  end
  events.attach()
end

--- For a VM that Weft has made. Newer releases of LuaJIT report these themselves, but only in a
--- state from luaL_newstate.
function luajit.report_finalizer_errors()
  ---@diagnostic disable-next-line: undefined-field
  jit.attach(function(message)
    io.stderr:write("ERROR in finalizer: ", tostring(message), "\n")
  end, "errfin")
end

--- For a VM in which all code is hot. The interpreter is at its slowest with FFI values, so this
--- shortens the first tick after a load.
function luajit.compile_sooner()
  jit.opt.start("hotloop=16", "hotexit=5")
end

--- Whether a fresh VM really made machine code at its start, which jit.status does not tell.
---@return boolean
function luajit.makes_code()
  return makes_code
end

jit.off(true, true)

return luajit
