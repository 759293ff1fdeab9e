-- Lets a trace hold many tail calls.
--
-- LuaJIT counts them against its limit on unrolling loops, which is 15. A vector class makes two
-- for each operator, as in `return new(...)` and `return setmetatable(...)`, so eight temporaries
-- would leave an expression to the interpreter. A higher limit for all would also unroll short
-- inner loops, which is slower. So it is raised only for a trace that has failed in this way.

local Sites = require("weft.luajit.sites")
local aborts = require("weft.luajit.aborts")
local events = require("weft.luajit.events")
local instructions = require("weft.luajit.instructions")
local options = require("weft.luajit.options")

local tail_calls = {}

local TAIL_CALLS = instructions.set("CALLT CALLMT")

function tail_calls.start()
  local needy = Sites.new()
  events.on("abort", function(recording, code)
    if code == aborts.UNROLL_LIMIT and TAIL_CALLS[recording.op] then
      needy:set(recording.fn, recording.position, true)
    end
  end)
  events.on("start", function(recording)
    if needy:get(recording.fn, recording.position) then
      options.change("trace", "loopunroll=400", "loopunroll=15")
    end
  end)
end

jit.off(true, true)

return tail_calls
