local support = require("tests.lua.support")
local weft = require("weft")

local mut, raises = weft.mut, support.raises

describe("an owner's query", function()
  local world, Position, Velocity, Frozen, _
  before_each(function()
    world, _, Position, Velocity = support.scene()
    Frozen = world:tag("Frozen")
  end)

  it("gives one argument for each term that has one, in order", function()
    local entity = world:spawn({ [Position] = { x = 1 }, [Frozen] = true })
    local terms = { Frozen, weft.optional(mut(Velocity)), weft.Entity, weft.with(Position) }
    terms[5], terms[6] = weft.optional(Frozen), Position
    local seen = {}
    world:query(terms):each(function(velocity, id, frozen, position, ...)
      seen[1] = { velocity == nil, id, frozen, position.x, select("#", ...) }
    end)
    world:query(terms):batch(function(n, velocity, id, frozen, position)
      seen[2] = { velocity == nil, id[0], frozen, position[0].x, n - #position }
    end)
    assert.same({ { true, entity, true, 1, 0 }, { true, entity, true, 1, 0 } }, seen)
  end)

  it("filters", function()
    world:spawn_many(1, { [Position] = {} })
    world:spawn_many(2, { [Velocity] = {} })
    world:spawn_many(4, { [Position] = {}, [Frozen] = true })
    assert.equal(1, world:query({ Position, weft.without(Frozen) }):count())
    assert.equal(6, world:query({ weft.any(Velocity, Frozen) }):count())
    assert.equal(4, world:query({ weft.any(Velocity, Frozen), weft.any(Position) }):count())
    assert.equal(7, world:query({ weft.Entity }):count())
  end)

  it("is the same for the same terms", function()
    assert.equal(world:query({ mut(Position) }), world:query({ mut(Position) }))
    assert.not_equal(world:query({ mut(Position) }), world:query({ Position }))
  end)

  it("refuses what is no list of terms", function()
    for _, case in ipairs({
      { Position, "must be a list" },
      { { Position, nil, Velocity }, "item 2 of the query is nil" },
      { { "Position" }, "term 1" },
      { { world:resource("Score", "int n;") }, "resource Score" },
    }) do
      raises(function()
        world:query(case[1])
      end, case[2])
    end
    raises(function()
      mut(Frozen)
    end, "Frozen is a tag")
    raises(function()
      weft.optional(weft.without(Frozen))
    end, "weft.without(Frozen)")
  end)

  it("visits each original once while entities come, go and move", function()
    local ids, visits = {}, {}
    world:spawn_many(2500, { [Position] = {} }, function(i, entity)
      ids[i] = entity
    end)
    world:query({ weft.Entity, Position }):each(function(entity)
      visits[#visits + 1] = entity
      world:spawn({ [Position] = {} })
      world:set(entity, Velocity)
      if #visits % 2 == 0 then
        world:destroy(ids[2500 - #visits])
      end
    end)
    assert.same({ 2500, 3750 }, { #visits, world:count() })
  end)

  it("nests inside itself", function()
    world:spawn_many(3, { [Position] = {} })
    world:spawn_many(2, { [Position] = {}, [Frozen] = true })
    local query, count = world:query({ Position }), 0
    local function visit(depth)
      query:each(function()
        count = count + 1
        if depth > 1 then
          visit(depth - 1)
        end
      end)
    end
    visit(3)
    assert.equal(5 + 25 + 125, count)
  end)

  it("is left in order by 10,000 errors, which pass through as they are", function()
    local query, problem = world:query({ Position }), {}
    world:spawn({ [Position] = {} })
    local function body()
      world:spawn({ [Frozen] = true })
      error(problem)
    end
    for _ = 1, 10000 do
      assert(select(2, pcall(query.each, query, body)) == problem)
    end
    assert.equal(10001, world:count())
    assert.is_true(world:alive(world:spawn()))
  end)

  it("cannot be left open by a yield", function()
    world:spawn({ [Position] = {} })
    local done, message = coroutine.resume(coroutine.create(function()
      world:query({ Position }):each(coroutine.yield)
    end))
    assert.is_false(done)
    support.contains(message, "yield")
    assert.is_true(world:alive(world:spawn()))
  end)

  it("names the term to add for a write to what it reads", function()
    world:spawn({ [Position] = {} })
    raises(function()
      world:query({ Position }):each(function(position)
        position.x = 1
      end)
    end, "writes Position, which it only reads", "weft.mut(Position)")
  end)

  it("has columns that expire", function()
    world:spawn({ [Position] = {} })
    local kept
    world:query({ Position }):batch(function(_, position)
      kept = position
    end)
    world:spawn_many(5000, { [Position] = {} })
    raises(function()
      return kept[0].x
    end, "expired")
  end)

  it("finds the entities in an area", function()
    world:grid({ position = Position, cell_size = 4, columns = 8, rows = 8 })
    world:spawn_many(900, { [Position] = {} }, function(i, _, row)
      row[Position] = { x = i % 30, y = math.floor(i / 30) }
    end)
    local count = 0
    world:query({ Position }):each_in(3, 5, 9, 6, function(position)
      assert(position.x >= 3 and position.x <= 9 and position.y >= 5 and position.y <= 6)
      count = count + 1
    end)
    assert.equal(14, count)
  end)
end)
