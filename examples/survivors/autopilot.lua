-- Stands in for a keyboard: it presses the keys of a fixed route, over and over.

-- A direction, and for how many seconds it is held. The route ends where it began.
local ROUTE = {
  { x = 1, y = 0, seconds = 2 },
  { x = 0, y = 0, seconds = 1 },
  { x = -1, y = 1, seconds = 1.5 },
  { x = -1, y = 0, seconds = 2 },
  { x = 0, y = 0, seconds = 1 },
  { x = 1, y = -1, seconds = 1.5 },
}

---@param world weft.World
---@param schedule weft.Schedule
---@param types arena.Types
return function(world, schedule, types)
  local Route = world:resource("Route", "uint32_t steps; float seconds;")

  schedule:system("autopilot", {
    writes = { types.Input, Route },
    run = function(ctx)
      local route, input = ctx:write(Route), ctx:write(types.Input)
      local step = ROUTE[route.steps % #ROUTE + 1]
      input.x, input.y = step.x, step.y
      route.seconds = route.seconds + ctx.dt
      if route.seconds >= step.seconds then
        route.steps, route.seconds = route.steps + 1, 0
      end
    end,
  })
end
