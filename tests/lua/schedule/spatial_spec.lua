local support = require("tests.lua.support")
local weft = require("weft")

local expect = support.expect
local mut = weft.mut
local SIDE = 6

describe("on a grid", function()
  local world, schedule, Position, Value, ids

  local function setup(options)
    world, schedule, Position = support.scene(options)
    Value, ids = world:component("Value", "int n, color;"), {}
    world:grid({ position = Position, cell_size = 1, columns = SIDE, rows = SIDE })
    world:spawn_many(SIDE * SIDE, { [Position] = {}, [Value] = {} }, function(i, entity, row)
      ids[i], row[Position] = entity, { x = i % SIDE + 0.5, y = math.floor(i / SIDE) + 0.5 }
    end)
  end

  local function value_at(x, y)
    return world:mut(ids[y * SIDE + x], Value)
  end

  local function add_counter(options)
    options.query = { mut(Value) }
    options.each = function(ctx, value)
      value.n = value.n + ctx.amortized_dt
    end
    schedule:query_system("count", options)
  end

  before_each(function()
    setup({ threads = 3 })
  end)

  for _, case in ipairs({
    { true, 1, 5 },
    { { neighbors = 8 }, 2, 9 },
    { { neighbors = 4, write = true }, 3, 5 },
    { { neighbors = 8, write = true }, 2, 9 },
  }) do
    for _, checks in ipairs({ true, false }) do
      it("a checkerboard gives colours and neighbours", function()
        setup({ threads = 3, checks = checks })
        local around = world:query({ Position, weft.Entity })
        schedule:query_system("look", {
          query = { Position, mut(Value) },
          parallel = true,
          checkerboard = case[1],
          each = function(ctx, position, value)
            expect(ctx.cell_x == position.x - 0.5 and ctx.cell_y == position.y - 0.5)
            value.color = ctx.color
            for n, positions, entities in ctx:neighbors(around) do
              expect(math.abs(positions[0].x - position.x) <= 1 and ctx:alive(entities[0]))
              value.n = value.n + n
            end
          end,
        })
        support.run(schedule)
        assert.same({ case[2], case[3] }, { value_at(2, 3).color, value_at(2, 3).n })
      end)
    end
  end

  it("loops over neighbours nest, and may be left early", function()
    local around = world:query({ Position })
    schedule:query_system("pairs", {
      query = { Position, mut(Value) },
      neighbors = 8,
      each = function(ctx, _, value)
        for _, first in ctx:neighbors(around) do
          for _, second in ctx:neighbors(around) do
            value.n = value.n + 1
            if first[0].x == second[0].x and first[0].y == second[0].y then
              break
            end
          end
        end
      end,
    })
    support.run(schedule)
    assert.same({ 45, 10 }, { value_at(2, 2).n, value_at(0, 0).n })
  end)

  it("a red/black body reads its face neighbours, and nothing further", function()
    local step = 1
    schedule:query_system("read", {
      query = { mut(Value) },
      parallel = true,
      checkerboard = true,
      each = function(ctx, value)
        if ctx.cell_x == 1 and ctx.cell_y == 0 then
          value.n = ctx:get(ids[1 + step], Value).n + 1
        elseif ctx.color == 0 then
          value.n = 10
        end
      end,
    })
    support.run(schedule)
    assert.equal(11, value_at(1, 0).n)
    step = 2
    support.faults(schedule, "spatial_spec.lua", "read", "Value")
  end)

  it("a batch body is called once for an empty colour, and without a cell", function()
    local Loose, Calls = world:component("Loose", "int n;"), world:buffer("Calls", "int", 2)
    world:spawn({ [Loose] = {} })
    schedule:query_system("loose", {
      query = { Loose, weft.Entity },
      writes = { Calls },
      parallel = true,
      checkerboard = true,
      batch = function(ctx, n, loose)
        expect(ctx.cell_x == nil and ctx.cell_y == nil and #loose == n)
        ctx:write(Calls)[ctx.color] = ctx:write(Calls)[ctx.color] + 10 + n
      end,
    })
    support.run(schedule)
    assert.same({ 11, 10 }, { world:read(Calls)[0], world:read(Calls)[1] })
  end)

  it("a system keeps to its tiers, and amortizes", function()
    world:set_tier(2)
    world:set_tier(1, -5, 0, 2, 1e12)
    add_counter({ tier = { 1, 3 }, cell_amortize = 3 })
    support.run(schedule, 3)
    local before = value_at(2, 5).n
    support.run(schedule, 3)
    assert.same({ 3, 0 }, { value_at(2, 5).n - before, value_at(3, 5).n })
  end)

  it("a changed filter visits what changed", function()
    add_counter({ changed = { Position } })
    support.run(schedule, 2)
    world:mut(ids[0], Position).x = 0.25
    support.run(schedule, 2)
    assert.same({ 2, 1 }, { value_at(0, 0).n, value_at(1, 0).n })
  end)

  it("dormancy skips what has settled", function()
    local visits = { awake = 0, all = 0 }
    schedule:dormancy({ after = 2 })
    for name in pairs(visits) do
      schedule:query_system(name, {
        query = { Value },
        include_sleeping = name == "all",
        each = function()
          visits[name] = visits[name] + 1
        end,
      })
    end
    support.run(schedule, 5)
    visits.awake, visits.all = 0, 0
    value_at(1, 1).n = 1
    support.run(schedule)
    assert.same({ awake = 1, all = SIDE * SIDE }, visits)
  end)
end)
