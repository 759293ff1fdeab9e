-- Throws away machine code that would crash.
--
-- On x64, LuaJIT from late 2021 to April 2022 (Debian 12's, for one) sometimes follows a compiled
-- `next` or `pairs` with a 32-bit exchange of registers, which cuts a pointer in half. That depends
-- on register allocation, so no way of writing Lua avoids it. Each new trace is therefore searched
-- before it first runs. A bad one is compiled again with an optimisation off, which moves the
-- registers, and only as a last resort is its function left to the interpreter.

local util = require("jit.util")

local CALL, EXCHANGE_EAX_EDX = 0xe8, "\146"
local RETRIES = { "fuse", "fwd", "cse" }

--- How often the trace from a position has come out bad.
---@type table<any, table<integer, integer>>
local failures = setmetatable({}, { __mode = "k" })
local started_in, started_at, switched_off, helpers

local function is_helper(address)
  if not helpers then
    helpers = {}
    -- The numbers differ between releases, and those past the last give nothing.
    for index = 0, 255 do
      helpers[util.ircalladdr(index) or false] = true
    end
  end
  return helpers[address]
end

local function is_broken(trace)
  local code, address = util.tracemc(trace)
  local at = code and code:find(EXCHANGE_EAX_EDX, 6, true)
  while code and at do
    local opcode, b0, b1, b2, b3 = code:byte(at - 5, at - 1)
    local distance = b0 + 0x100 * b1 + 0x10000 * b2 + 0x1000000 * (b3 < 128 and b3 or b3 - 256)
    if opcode == CALL and is_helper(address + at - 1 + distance) then
      return true
    end
    at = code:find(EXCHANGE_EAX_EDX, at + 1, true)
  end
  return false
end

local function counts_of(fn)
  return failures[util.funcinfo(fn).proto or fn]
end

local function on_start(fn, position)
  started_in, started_at = fn, position
  local counts = next(failures) and counts_of(fn)
  local option = counts and RETRIES[counts[position]]
  if not option then
    return
  end
  for _, enabled in ipairs({ jit.status() }) do
    if enabled == option then
      switched_off = option
      jit.opt.start("-" .. option)
    end
  end
end

local function discard()
  local counts = counts_of(started_in) or {}
  failures[util.funcinfo(started_in).proto or started_in] = counts
  counts[started_at] = (counts[started_at] or 0) + 1
  -- A side trace cannot be flushed alone.
  jit.flush()
  if counts[started_at] > #RETRIES then
    jit.off(started_in)
  end
end

local function on_trace(event, trace, fn, position)
  if switched_off then
    jit.opt.start("+" .. switched_off)
    switched_off = nil
  end
  if event == "start" then
    on_start(fn, position)
  elseif event == "stop" and started_in and is_broken(trace) then
    discard()
  end
  started_in = event == "start" and started_in or nil
end

jit.off(true, true)

-- To be called with each trace event; false where LuaJIT does not have the fault.
return jit.arch == "x64" and jit.version:find("beta3", 1, true) ~= nil and on_trace
