-- The schedule that native/systems.c builds, with Lua bodies whose captures need checking.

local data = require("data")
local weft = require("weft")

local COMPONENTS, EDGE_EVERY = 64, 10
local BODY = [[
  local share = ...
  return function(_, to, first, second)
    to.value = first.value * share + second.value
  end]]

return function(world, schedule, args)
  local types = {}
  for i = 0, COMPONENTS - 1 do
    types[i] = world:component("Value" .. i, "float value;")
  end
  local random = data.generator()
  for i = 0, args[1] - 1 do
    local first = math.floor(random() * COMPONENTS)
    schedule:query_system("system " .. i, {
      query = {
        weft.mut(types[first]),
        types[(first + 7) % COMPONENTS],
        types[(first + 23) % COMPONENTS],
      },
      parallel = true,
      after = i % EDGE_EVERY == EDGE_EVERY - 1 and "system " .. math.floor(i / 2) or nil,
      each = assert(loadstring(BODY, "=blend"))(1 / (i + 1)),
    })
  end
end
