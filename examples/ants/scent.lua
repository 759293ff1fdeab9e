-- Laying the pheromones, and letting them spread and fade.

local terrain = require("terrain")

local floor, max, min, rshift = math.floor, math.max, math.min, bit.rshift
local WIDTH, HEIGHT, CELL = terrain.WIDTH, terrain.HEIGHT, terrain.CELL
local ROW = WIDTH * 2

local KEEP = 0.99 -- of a tile's scent is left after a tick
local SPREAD = 0.07 -- of it goes to each of its four neighbours
local TRACE = 1e-12 -- is always left, since denormal numbers are slow
local BAND = 8 -- rows in a chunk

local scent = {}

---@param world weft.World
---@param schedule weft.Schedule
---@param T ants.Types
function scent.declare(world, schedule, T)
  local Ground, Scent = T.Ground, T.Scent
  local OldScent = world:buffer("OldScent", "float", HEIGHT * ROW)
  local box = "int32_t left, top, right, bottom;"
  -- Around the cells that an ant has ever been in.
  local Explored = world:resource("Explored", box, { left = WIDTH, top = HEIGHT })

  -- An ant marks the four tiles around it, and at the edge of its cell some of those are in the
  -- next cell, also across a corner. With four colours, cells that run together never touch, so no
  -- two threads add to one tile, and each tile's sum has the same order on any number of threads.
  schedule:query_system("mark", {
    query = { T.Position, T.Ant },
    writes = { Scent },
    reduce = { [Explored] = { left = "min", top = "min", right = "max", bottom = "max" } },
    parallel = true,
    checkerboard = { neighbors = 8 },
    batch = function(ctx, count, positions, ants)
      if count == 0 then
        return
      end
      local before, now, field = ctx:read(Explored), ctx:write(Explored), ctx:write(Scent)
      now.left, now.right = min(before.left, ctx.cell_x), max(before.right, ctx.cell_x)
      now.top, now.bottom = min(before.top, ctx.cell_y), max(before.bottom, ctx.cell_y)
      for i = 0, count - 1 do
        local x, y = positions[i].x - 0.5, positions[i].y - 0.5
        local column, row = floor(x), floor(y)
        local east, lower = x - column, (y - row) * ants[i].vigor
        local upper, at = ants[i].vigor - lower, row * ROW + column * 2 + 1 - ants[i].laden
        field[at] = field[at] + upper * (1 - east)
        field[at + 2] = field[at + 2] + upper * east
        field[at + ROW] = field[at + ROW] + lower * (1 - east)
        field[at + ROW + 2] = field[at + ROW + 2] + lower * east
      end
    end,
  })

  -- There is no scent where no ant has been, so `prepare` cuts only the explored area into bands.
  schedule:chunked_system("spread", {
    chunks = HEIGHT / BAND,
    record = box,
    reads = { Ground, Explored },
    writes = { Scent, OldScent },
    prepare = function(ctx, plan)
      local ever = ctx:read(Explored)
      -- A cell more on each side, but not the map's outermost tiles, which lack a neighbour.
      local left, right = max((ever.left - 1) * CELL, 1), min((ever.right + 2) * CELL, WIDTH - 1)
      local top, bottom = max((ever.top - 1) * CELL, 1), min((ever.bottom + 2) * CELL, HEIGHT - 1)
      local count = max(math.ceil((bottom - top) / BAND), 0)
      local bands = plan:reset(count)
      for i = 0, count - 1 do
        local band = bands[i]
        band.left, band.right = left, right
        band.top, band.bottom = top + i * BAND, min(top + (i + 1) * BAND, bottom)
      end
      ctx:swap(Scent, OldScent)
      return count
    end,
    execute = function(ctx, band)
      local ground, old, new = ctx:read(Ground), ctx:read(OldScent), ctx:write(Scent)
      for y = band.top, band.bottom - 1 do
        for at = y * ROW + band.left * 2, y * ROW + band.right * 2 - 1 do
          local around = old[at - 2] + old[at + 2] + old[at - ROW] + old[at + ROW]
          local mixed = old[at] * (1 - 4 * SPREAD) + around * SPREAD
          new[at] = (mixed * KEEP + TRACE) * ground[rshift(at, 1)]
        end
      end
    end,
  })
end

return scent
