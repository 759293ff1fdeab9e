-- Keeps Weft's own loops over tables from hanging in a finalizer.
--
-- A trace that begins at the step of a `pairs` loop leaves at once if a key or a value has a new
-- type. Until August 2023, LuaJIT then enters the same trace again, and gets out only by compiling
-- a side trace, which it never does inside a __gc. So no trace may begin there. After a few
-- refusals the JIT turns the step into a plain call of `next`, which it compiles safely.

local events = require("weft.luajit.events")
local instructions = require("weft.luajit.instructions")
---@type any
local util = require("jit.util")

local table_loops = {}

--- Whether this release may have the fault. A probe that provoked it would never return.
table_loops.can_hang = jit.version:find("beta3", 1, true) ~= nil

local ITERN = instructions.OP.VARG - 1

--- Guards what is compiled from now on.
function table_loops.start()
  events.on("start", function(recording)
    local fn = recording.fn
    if
      not recording.is_side
      and (util.funcbc(fn, recording.position) or 0) % 256 == ITERN
      and util.funcinfo(fn).source:find("^=%[weft/")
    then
      events.refuse("this LuaJIT could hang in the loop")
    end
  end)
end

jit.off(true, true)

return table_loops
