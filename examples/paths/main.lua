-- Walkers cross a maze. They ask for their paths one by one, and for_each solves them together.
-- With --early N, every Nth answer is read as soon as it was asked for. The hash is the same.
--
--   weft run examples/paths/main.lua [-- --walkers N --early N --png FILE]

local Pathfinder = require("pathfinder")
local arguments = require("../common/arguments")
local display = require("../common/display")
local maze = require("maze")
local weft = require("weft")

local floor, mut = math.floor, weft.mut

local OPTIONS = {
  walkers = { default = 1000, min = 1, max = 1000000 },
  early = { default = 10, min = 0, max = 1000000 },
  png = "FILE",
}
local NO_TICKET = -1

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local options = arguments.parse(args, OPTIONS)
  local Open = world:buffer("Open", "bool", maze.TILES)
  local Walker = world:component("Walker", "int16_t tile, goal, step; int32_t ticket, trips;")
  local Way = world:component("Way", Pathfinder.WAY)
  local paths = Pathfinder.new(world, Open, options.walkers)
  local reads = world:state("reads", { early = 0, batched = 0 })

  schedule:startup("dig", function(ctx)
    maze.dig(world, ctx:write(Open))
    world:spawn_many(options.walkers, { [Walker] = true, [Way] = true }, function(_, _, row)
      local walker = row[Walker]
      walker.tile, walker.goal = maze.random_room(world), maze.random_room(world)
    end)
  end)

  local function take_answer(ctx, walker, way)
    local answer = paths:answer(ctx, walker.ticket)
    for i = 0, answer.length - 1 do
      way.tiles[i] = answer.tiles[i]
    end
    way.length, walker.step, walker.ticket = answer.length, 0, NO_TICKET
  end

  display.start_clock(world, schedule)

  schedule:query_system("ask", {
    query = { mut(Walker), mut(Way) },
    reads = { Open },
    writes = paths.access,
    each = function(ctx, walker, way)
      if walker.step == way.length then
        walker.ticket = paths:request(ctx, walker.tile, walker.goal)
        if options.early > 0 and walker.ticket % options.early == 0 then
          take_answer(ctx, walker, way)
          reads.early = reads.early + 1
        end
      end
    end,
  })

  schedule:system("solve", {
    reads = { Open },
    writes = paths.access,
    run = function(ctx)
      paths:solve_all(ctx)
    end,
  })

  schedule:query_system("collect", {
    query = { mut(Walker), mut(Way) },
    writes = paths.access,
    each = function(ctx, walker, way)
      if walker.ticket ~= NO_TICKET then
        take_answer(ctx, walker, way)
        reads.batched = reads.batched + 1
      end
    end,
  })

  schedule:query_system("walk", {
    query = { mut(Walker), Way },
    parallel = true,
    each = function(ctx, walker, way)
      if walker.step < way.length then
        walker.tile, walker.step = way.tiles[walker.step], walker.step + 1
      end
      if walker.tile == walker.goal then
        walker.goal, walker.trips = maze.random_room(ctx), walker.trips + 1
      end
    end,
  })

  local crowd = world:query({ Walker })
  display.show(world, schedule, {
    width = maze.WIDTH,
    height = maze.HEIGHT,
    zoom = 8,
    paint = function(image, scale)
      local open, counts = world:pointer(Open), {}
      crowd:each(function(walker)
        counts[walker.tile] = (counts[walker.tile] or 0) + 1
      end)
      image:fill(scale, function(x, y)
        local tile = floor(y) * maze.WIDTH + floor(x)
        local wall, light = open[tile] and 0.002 or 0.04, (counts[tile] or 0) * 0.5
        return wall + light, wall + light * 0.35, wall * 1.5
      end)
    end,
    describe = function()
      local trips = 0
      crowd:each(function(walker)
        trips = trips + walker.trips
      end)
      local text = "%d trips, %d paths solved together and %d early"
      return text:format(trips, reads.batched, reads.early)
    end,
  }, options.png)
end
