-- Throws away machine code that would crash.
--
-- On x64, LuaJIT from late 2021 to April 2022 (Debian 12's, for one) sometimes follows a compiled
-- `next` or `pairs` with a 32-bit exchange of registers, which cuts a pointer in half. That depends
-- on register allocation, so no way of writing Lua avoids it. Each new trace is therefore searched
-- before it first runs. A bad one is compiled again with an optimisation off, which moves the
-- registers, and only as a last resort is its function left to the interpreter.

local Sites = require("weft.luajit.sites")
local events = require("weft.luajit.events")
local options = require("weft.luajit.options")
---@type any
local util = require("jit.util")

local trace_guard = {}

--- Whether this release may have the fault. No probe can be sure to provoke it.
trace_guard.is_needed = jit.arch == "x64" and jit.version:find("beta3", 1, true) ~= nil

local CALL, EXCHANGE_EAX_EDX = 0xe8, "\146"
local RETRIES = { "fuse", "fwd", "cse" }

local helpers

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

--- Whether machine code has that exchange right after a call of one of the VM's helpers.
---@param code string
---@param address number of its first byte
---@return boolean
function trace_guard.is_broken(code, address)
  local at = code:find(EXCHANGE_EAX_EDX, 6, true)
  while at do
    local opcode, b0, b1, b2, b3 = code:byte(at - 5, at - 1)
    local distance = b0 + 0x100 * b1 + 0x10000 * b2 + 0x1000000 * (b3 < 128 and b3 or b3 - 256)
    if opcode == CALL and is_helper(address + at - 1 + distance) then
      return true
    end
    at = code:find(EXCHANGE_EAX_EDX, at + 1, true)
  end
  return false
end

--- Checks what is compiled from now on.
function trace_guard.start()
  -- How often the trace from a place has come out bad.
  local failures = Sites.new()
  events.on("start", function(recording)
    local option = RETRIES[failures:get(recording.fn, recording.position)]
    if option then
      options.suspend("trace", option)
    end
  end)
  events.on("stop", function(recording)
    if trace_guard.is_broken(util.tracemc(recording.trace)) then
      local count = (failures:get(recording.fn, recording.position) or 0) + 1
      failures:set(recording.fn, recording.position, count)
      -- A side trace cannot be flushed alone.
      jit.flush()
      if count > #RETRIES then
        jit.off(recording.fn)
      end
    end
  end)
end

jit.off(true, true)

return trace_guard
