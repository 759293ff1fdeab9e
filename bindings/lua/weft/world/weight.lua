-- The collector does not see the memory of a world, so dropped ones could pile up without ever
-- bringing on a cycle. Making a world therefore collects, once the open ones have doubled.

local C = require("weft.core")
local reentry = require("weft.reentry")

local weight = {}

local LEAST_GROWTH, BYTES_PER_THREAD = 64 * 2 ^ 20, 2 ^ 20

---@type table<weft.WorldState, true>
local worlds = setmetatable({}, { __mode = "k" })
local least_seen, skips = 0, 0

local function weigh()
  local bytes, count = 0, 0
  for state in pairs(worlds) do
    local thread_bytes = state.runtime.thread_count * BYTES_PER_THREAD
    -- It is read last, since an allocation could have the world finalized.
    local pointer = state.pointer
    if pointer then
      bytes = bytes + thread_bytes + tonumber(C.weft_world_memory_used(pointer))
      count = count + 1
    else
      worlds[state] = nil
    end
  end
  -- With many worlds, weighing them all for each new one would be quadratic.
  skips = math.floor(count / 64)
  return bytes
end

--- Counts a new world in.
---@param state weft.WorldState
function weight.add(state)
  skips = skips - 1
  if skips < 0 then
    local bytes = weigh()
    local allowed = math.max(LEAST_GROWTH, least_seen, collectgarbage("count") * 1024)
    if bytes - least_seen > allowed and reentry.collector_runs() then
      collectgarbage()
      least_seen = weigh()
    end
    least_seen = math.min(least_seen, bytes)
  end
  worlds[state] = true
end

jit.off(true, true)

return weight
