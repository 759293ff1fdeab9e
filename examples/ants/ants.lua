-- Hatching and walking. walk.c is the same walk in C.

local terrain = require("terrain")
local weft = require("weft")

local floor, sqrt, mut = math.floor, math.sqrt, weft.mut
local WIDTH, NEST = terrain.WIDTH, terrain.NEST

local SPEED = 0.8 -- tiles per tick
local AHEAD, ASIDE = 6, 3.5 -- where the antennae are
local TURN, WANDER = 0.42, 0.27 -- the most that scent, and chance, turn an ant in a tick
local FAINT = 1e-7 -- an ant hardly notices less scent than this
local TIRING = 0.965 -- of its vigor an ant keeps each tick, so that scent fades with distance

local ants = {}

---@param world weft.World
---@param T ants.Types
---@param count integer
function ants.hatch(world, T, count)
  local values = { [T.Position] = true, [T.Heading] = true, [T.Ant] = true }
  world:spawn_many(count, values, function(_, _, row)
    local position, heading = row[T.Position], row[T.Heading]
    local angle, distance = world:random() * 2 * math.pi, sqrt(world:random()) * NEST.radius * 4
    heading.x, heading.y = math.cos(angle), math.sin(angle)
    position.x, position.y = NEST.x + heading.x * distance, NEST.y + heading.y * distance
    -- Those that hardly heed the scent of food are the scouts.
    local keenness = world:random()
    row[T.Ant].keenness = keenness * keenness
  end)
end

local function tile_at(x, y)
  return floor(y) * WIDTH + floor(x)
end

---@param world weft.World
---@param schedule weft.Schedule
---@param T ants.Types
---@param native? boolean
function ants.declare(world, schedule, T, native)
  local Ground, Scent = T.Ground, T.Scent

  local function walk(ctx, position, heading, ant)
    local ground, scent = ctx:read(Ground), ctx:read(Scent)
    local x, y, dx, dy = position.x, position.y, heading.x, heading.y

    local front_x, front_y = x + dx * AHEAD, y + dy * AHEAD
    local left = scent[tile_at(front_x + dy * ASIDE, front_y - dx * ASIDE) * 2 + ant.laden]
    local right = scent[tile_at(front_x - dy * ASIDE, front_y + dx * ASIDE) * 2 + ant.laden]
    local keenness = ant.laden == 1 and 1 or ant.keenness
    local pull = keenness * (right - left) / (right + left + FAINT)
    local turn = TURN * pull + WANDER * (ctx:random() * 2 - 1)
    dx, dy = dx - dy * turn, dy + dx * turn
    local shrink = 1 / sqrt(dx * dx + dy * dy)
    dx, dy = dx * shrink, dy * shrink

    x, y = x + dx * SPEED, y + dy * SPEED
    if ground[tile_at(x, y)] > 0 then
      position.x, position.y, heading.x, heading.y = x, y, dx, dy
    else
      -- Before rock, the ant stays and turns a quarter.
      heading.x, heading.y = -dy, dx
    end
    ant.vigor = ant.vigor * TIRING + 1e-12 -- never a denormal number, which is slow
  end

  -- A native body captures nothing, so it gets the constants in a resource.
  local fields = "int32_t width; float speed, ahead, aside, turn, wander, faint, tiring;"
  local Gait = world:resource("Gait", fields, {
    width = WIDTH,
    speed = SPEED,
    ahead = AHEAD,
    aside = ASIDE,
    turn = TURN,
    wander = WANDER,
    faint = FAINT,
    tiring = TIRING,
  })

  schedule:query_system("walk", {
    query = { mut(T.Position), mut(T.Heading), mut(T.Ant) },
    reads = { Ground, Scent, Gait },
    parallel = true,
    each = not native and walk or nil,
    native = native and weft.native("weft_examples", "ants_follow_scent") or nil,
  })
end

return ants
