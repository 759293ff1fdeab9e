-- Piles of food, and picking it up and bringing it in. Few cells have food or a part of the nest,
-- and tiers keep these systems to those.

local terrain = require("terrain")
local weft = require("weft")

local floor, mut = math.floor, weft.mut
local WIDTH, HEIGHT, CELL, NEST = terrain.WIDTH, terrain.HEIGHT, terrain.CELL, terrain.NEST

local BARE, FOOD, HOME = 0, 1, 2 -- tiers
local PILE_RADIUS, CRUMBS_PER_TILE = 9, 250
local PILE = math.pi * PILE_RADIUS * PILE_RADIUS * CRUMBS_PER_TILE
-- Piles come here in turn: the first few at once, and then one for each that has been eaten.
local SITES = {
  { x = 112, y = 48 },
  { x = 410, y = 52 },
  { x = 398, y = 246 },
  { x = 104, y = 238 },
  { x = 446, y = 140 },
  { x = 68, y = 128 },
  { x = 214, y = 32 },
  { x = 290, y = 256 },
  { x = 470, y = 225 },
  { x = 42, y = 64 },
}
local FIRST_PILES = 6

local food = {}

local function heap(crumbs, site)
  for dy = -PILE_RADIUS, PILE_RADIUS do
    for dx = -PILE_RADIUS, PILE_RADIUS do
      if dx * dx + dy * dy < PILE_RADIUS * PILE_RADIUS then
        crumbs[(site.y + dy) * WIDTH + site.x + dx] = CRUMBS_PER_TILE
      end
    end
  end
end

---@param world weft.World
local function set_tiers(world, crumbs)
  world:set_tier(BARE)
  for tile = 0, WIDTH * HEIGHT - 1 do
    if crumbs[tile] > 0 then
      local x, y = floor(tile % WIDTH / CELL), floor(tile / WIDTH / CELL)
      world:set_tier(FOOD, x, y, x, y)
    end
  end
  local left, top = world:cell_of(NEST.x - NEST.radius, NEST.y - NEST.radius)
  world:set_tier(HOME, left, top, world:cell_of(NEST.x + NEST.radius, NEST.y + NEST.radius))
end

local function turn_back(heading, ant, laden)
  heading.x, heading.y, ant.laden = -heading.x, -heading.y, laden
end

---@param world weft.World
---@param schedule weft.Schedule
---@param T ants.Types
function food.declare(world, schedule, T)
  local Food, Store = T.Food, T.Store
  local Arrivals = world:resource("Arrivals", "int32_t count;")

  -- A reduction replaces its fields, so the running total is kept here.
  schedule:system("stock", {
    run = function()
      local store = world:write(Store)
      store.delivered = store.delivered + world:read(Arrivals).count
      while store.piles < FIRST_PILES + floor(store.delivered / PILE) do
        local crumbs = world:pointer(Food)
        heap(crumbs, SITES[store.piles % #SITES + 1])
        set_tiers(world, crumbs)
        store.piles = store.piles + 1
      end
    end,
  })

  -- The checkerboard gives a whole cell to one thread, so two ants cannot take the same crumb.
  schedule:query_system("pick up", {
    query = { T.Position, mut(T.Heading), mut(T.Ant) },
    writes = { Food },
    tier = { FOOD },
    parallel = true,
    checkerboard = true,
    each = function(ctx, position, heading, ant)
      local crumbs, tile = ctx:write(Food), floor(position.y) * WIDTH + floor(position.x)
      if crumbs[tile] > 0 then
        ant.vigor = 1
        if ant.laden == 0 then
          crumbs[tile] = crumbs[tile] - 1
          turn_back(heading, ant, 1)
        end
      end
    end,
  })

  schedule:query_system("deliver", {
    query = { T.Position, mut(T.Heading), mut(T.Ant) },
    reduce = { [Arrivals] = { count = "sum" } },
    tier = { HOME },
    parallel = true,
    each = function(ctx, position, heading, ant)
      local dx, dy = position.x - NEST.x, position.y - NEST.y
      if dx * dx + dy * dy < NEST.radius * NEST.radius then
        ant.vigor = 1
        if ant.laden == 1 then
          local arrivals = ctx:write(Arrivals)
          arrivals.count = arrivals.count + 1
          turn_back(heading, ant, 0)
        end
      end
    end,
  })
end

return food
