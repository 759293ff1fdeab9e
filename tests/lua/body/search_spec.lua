local support = require("tests.lua.support")
local weft = require("weft")

local Entity, expect, mut = weft.Entity, support.expect, weft.mut
local COUNT, SIDE = 300, 40

describe("a search by distance", function()
  local world, schedule, Position, Found, points

  local function setup(options, wrap)
    world, schedule, Position = support.scene(options)
    Found = world:component("Found", "double count, ids, dx, nearest, distance;")
    world:grid({ position = Position, cell_size = 4, columns = 10, rows = 10, wrap = wrap })
    points = {}
    for index = 1, COUNT do
      local point = { x = world:random(-20, 180) / 4, y = world:random(-20, 180) / 4 }
      point.id, points[index] = world:spawn({ [Position] = point, [Found] = {} }), point
    end
  end

  local function scan(from, radius, wrap)
    local result, least = { count = 0, ids = 0, dx = 0, nearest = 0, distance = -1 }, math.huge
    for _, point in ipairs(points) do
      local dx, dy = point.x - from.x, point.y - from.y
      if wrap then
        dx, dy = (dx + SIDE / 2) % SIDE - SIDE / 2, (dy + SIDE / 2) % SIDE - SIDE / 2
      end
      local squared = dx * dx + dy * dy
      if squared <= radius * radius then
        result.count, result.ids, result.dx =
          result.count + 1, result.ids + point.id, result.dx + dx
        if point ~= from and squared < least then
          least, result.nearest, result.distance = squared, point.id, math.sqrt(squared)
        end
      end
    end
    return result
  end

  for name, options in pairs({
    parallel = { parallel = true },
    serial = {},
    exclusive = { exclusive = true },
  }) do
    for _, case in ipairs({ { 1.25, true }, { 5, false }, { 19, true }, { math.huge, false } }) do
      local radius, wrap = case[1], case[2]
      it(("agrees with a scan in a %s body, at radius %g"):format(name, radius), function()
        setup({ threads = 3, checks = radius ~= 5 }, wrap)
        local others = world:query({ Entity, Position })
        schedule:query_system("look", {
          query = { Entity, Position, mut(Found) },
          parallel = options.parallel,
          exclusive = options.exclusive,
          each = function(ctx, own, position, found)
            for other, at, dx, dy in ctx:within(others, position.x, position.y, radius) do
              expect((at.y - position.y - dy) % SIDE == 0)
              found.count, found.ids, found.dx = found.count + 1, found.ids + other, found.dx + dx
            end
            local nearest, distance = ctx:nearest(others, position.x, position.y, radius, own)
            found.nearest, found.distance = nearest or 0, distance or -1
          end,
        })
        support.run(schedule)
        for _, point in ipairs(points) do
          local wanted, ids = scan(point, radius, wrap), 0
          for field, value in pairs(wanted) do
            assert.equal(value, world:get(point.id, Found)[field], field)
          end
          others:within(point.x, point.y, radius, function(other)
            ids = ids + other
          end)
          assert.equal(wanted.ids, ids)
          local nearest, distance = others:nearest(point.x, point.y, radius, point.id)
          assert.same({ wanted.nearest, wanted.distance }, { nearest or 0, distance or -1 })
        end
      end)
    end
  end

  local function run(body, options)
    options = options or { reads = { Position }, writes = { Found } }
    options.run = body
    schedule:system("look", options)
    return schedule
  end

  it("nests, may be left early any number of times, and gives rows that can be kept", function()
    setup({ threads = 1 })
    local others, pairs_seen, kept = world:query({ Position, Entity }), 0, {}
    support.run(run(function(ctx)
      for _ = 1, 3 do
        for position, entity in ctx:within(others, 20, 20, 100) do
          kept[entity] = position
          for _ in ctx:within(others, position.x, position.y, 1) do
            pairs_seen = pairs_seen + 1
            if pairs_seen > 0 then
              break
            end
          end
        end
      end
      for _, point in ipairs(points) do
        assert.equal(point.x, kept[point.id].x)
      end
    end))
    assert.equal(3 * COUNT, pairs_seen)
  end)

  it("refuses to go on once too many searches inside a step were left open", function()
    setup({ threads = 1 })
    local others = world:query({ Position })
    support.faults(
      run(function(ctx)
        for _ in ctx:within(others, 20, 20, 100) do
          for _ = 1, 256 do
            ctx:within(others, 0, 0, 1)
          end
        end
      end),
      "limit of 255"
    )
  end)

  it("gives optional terms, tags and objects, and writes through weft.mut", function()
    setup({ threads = 1 })
    local Boss, Name = world:tag("Boss"), world:object("Name")
    world:set(points[1].id, Boss)
    world:set(points[2].id, Name, "Ada")
    local others = world:query({ mut(Found), weft.optional(Boss), weft.optional(Name) })
    support.run(run(function(ctx)
      for found, boss, name in ctx:within(others, 0, 0, 99) do
        found.count = 1 + (boss == true and 10 or 0) + (name and #name or 0)
      end
    end, { reads = { Position, Name }, writes = { Found } }))
    for index, count in ipairs({ 11, 4, 1 }) do
      assert.equal(count, world:get(points[index].id, Found).count)
    end
  end)

  it("lets an exclusive body destroy what it finds, and what it has yet to find", function()
    setup({ threads = 1 })
    local others, visits = world:query({ Entity, Position }), 0
    support.run(run(function(ctx)
      for entity, position in ctx:within(others, 0, 0, 99) do
        local nearest = others:nearest(position.x, position.y, 99, entity)
        world:destroy(nearest)
        world:destroy(entity)
        visits = visits + 1
      end
    end, {}))
    assert.same({ COUNT / 2, 0 }, { visits, world:count() })
  end)

  it("names what is wrong with its arguments", function()
    setup({ threads = 1 })
    local others = world:query({ Position })
    support.raises(function()
      others:within(0, 0, -1, print)
    end, "radius", "negative")
    support.raises(function()
      others:nearest(0, 0, 0 / 0)
    end, "radius", "NaN")
    local optional, kept = world:query({ weft.optional(Found), Position }), nil
    support.run(run(function(ctx)
      support.raises(function()
        ctx:within(others, 0, 0)
      end, "radius", "a number")
      support.raises(function()
        ctx:nearest(others, 0, 0, -3)
      end, "negative (-3)")
      support.raises(function()
        ctx:within(Position, 0, 0, 1)
      end, "a query")
      support.raises(function()
        ctx:within(optional, 0, 0, 1)
      end, "optional term first")
      kept = { ctx:within(others, 0, 0, 99) }
    end))
    support.raises(function()
      kept[1](kept[2])
    end, "after its body returned")
  end)
end)
