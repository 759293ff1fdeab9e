-- Keeps `#t` fresh in compiled code.
--
-- LuaJIT from May 2020 to May 2022 (Debian 12's, for one) reuses a table's length across a store
-- into another variable that holds the same table. Where the probe finds that, each length is
-- taken anew, and a loop that both takes one and stores into another list is not optimised.

local OP = require("weft.luajit.instructions").OP
local events = require("weft.luajit.events")
local options = require("weft.luajit.options")
---@type any
local util = require("jit.util")

local lengths = {}

local PROBE = [[
local list, same = ...
for item = 1, 200 do same[#list + 1] = item end
return #list
]]

--- Whether compiled code shows the fault. The JIT must be on.
---@return boolean
function lengths.go_stale()
  local list = require("table.new")(256, 0)
  return assert(loadstring(PROBE, "=[weft/probe]"))(list, list) ~= 200
end

-- In the JIT's own instructions, the only load with two references takes a length, and the next
-- opcode stores into a list.
local LOAD_WITH_REFERENCES = 0x40
local store_op

-- What the trace has so far: tables by reference, and the next instruction to look at.
local measured, stored, cursor

local function operands(trace, reference)
  local _, _, first, second = util.traceir(trace, reference)
  return first, second
end

local function scan(trace)
  local modes, op, first = util.traceir(trace, cursor)
  while modes do
    op = math.floor(op / 256)
    if modes % 128 == LOAD_WITH_REFERENCES then
      measured[first], store_op = true, op + 1
    elseif op == store_op then
      -- The store's address is an index into the array of a table.
      stored[operands(trace, (operands(trace, first)))] = true
    end
    cursor = cursor + 1
    modes, op, first = util.traceir(trace, cursor)
  end
end

local function may_alias()
  for one in pairs(measured) do
    for other in pairs(stored) do
      if one ~= other then
        return true
      end
    end
  end
  return false
end

local is_watching = false

local function watch(recording)
  scan(recording.trace)
  if may_alias() then
    options.suspend("trace", "loop")
  elseif next(measured) then
    events.after(watch)
  else
    is_watching = false
  end
end

local function before_length()
  if next(measured) then
    options.suspend("instruction", "fwd")
  end
  if not is_watching then
    is_watching = true
    events.after(watch)
  end
end

--- Mends what is compiled from now on.
function lengths.start()
  events.on("start", function()
    measured, stored, cursor, is_watching = {}, {}, 1, false
  end)
  for _, event in ipairs({ OP.LEN, table.insert, table.concat, rawget(_G, "rawlen") }) do
    events.on(event, before_length)
  end
end

jit.off(true, true)

return lengths
