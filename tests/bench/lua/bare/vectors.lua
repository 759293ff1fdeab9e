local arrays = require("bare.arrays")
local data = require("data")
local seek = require("seek")

-- The limit that Weft gives a trace with this many tail calls. With its default, LuaJIT would
-- leave the loop to the interpreter.
if jit.opt then
  jit.opt.start("loopunroll=400")
end

return function(count)
  local chunk = arrays.make(count, data.generator())

  local function step(dt)
    local positions, velocities = chunk.positions, chunk.velocities
    for i = 0, count - 1 do
      seek(positions[i], velocities[i], dt)
    end
  end

  return step, arrays.visitor({ chunk })
end
