-- The red/black diffusion of native/diffusion.c.

local data = require("data")
local weft = require("weft")

local SIDE = 64

return function(world, schedule, args)
  local count = tonumber(args[1])
  local Position = world:component("Position", "float x, y;")
  local Heat = world:component("Heat", "float value;")
  local Conductivity = world:component("Conductivity", "float value;", { value = 0.25 })
  world:grid({ position = Position, cell_size = 1, columns = SIDE, rows = SIDE, wrap = true })
  local heats = world:query({ Heat })

  schedule:startup("populate", function()
    local random, per_cell = data.generator(), count / (SIDE * SIDE)
    local values = { [Position] = true, [Heat] = true, [Conductivity] = true }
    world:spawn_many(count, values, function(i, _, row)
      local cell = math.floor(i / per_cell)
      row[Position].x, row[Position].y = cell % SIDE + 0.5, math.floor(cell / SIDE) + 0.5
      row[Heat].value = random() * 100
    end)
  end)

  schedule:query_system("diffuse", {
    query = { weft.mut(Heat), Conductivity },
    parallel = true,
    checkerboard = true,
    batch = function(ctx, n, heat, conductivity)
      local total, near = 0, 0
      for size, other in ctx:neighbors(heats) do
        for i = 0, size - 1 do
          total = total + other[i].value
        end
        near = near + size
      end
      local goal = total / near + (ctx.tick % 2 == 1 and 1 or -1)
      for i = 0, n - 1 do
        heat[i].value = heat[i].value + (goal - heat[i].value) * conductivity[i].value
      end
    end,
  })
end
