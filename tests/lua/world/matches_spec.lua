local support = require("tests.lua.support")
local weft = require("weft")

local Entity, mut, raises = weft.Entity, weft.mut, support.raises

describe("a query's", function()
  local world, schedule, Position, Velocity, Marked, ids

  before_each(function()
    world, schedule, Position, Velocity = support.scene({ threads = 3 })
    Marked, ids = world:tag("Marked"), {}
    for x = 1, 6 do
      ids[x] = world:spawn({ [Position] = { x = x, y = -x }, [Marked] = x % 2 == 0 })
    end
  end)

  local function x_of(index)
    return world:get(ids[index], Position).x
  end

  describe("iter", function()
    it("gives the arguments of each match, writable where the term says so", function()
      local marks = 0
      for entity, position, marked in
        world:query({ Entity, mut(Position), weft.optional(Marked) }):iter()
      do
        position.x, marks = entity * 10, marks + (marked and 1 or 0)
      end
      assert.same({ 3, ids[5] * 10 }, { marks, x_of(5) })
    end)

    it("leaves nothing open when the loop is left", function()
      local function any()
        for position in world:query({ Position }):iter() do
          if position.x > 0 then
            return position
          end
        end
      end
      assert.equal(1, any().x)
      assert.is_true(world:alive(world:spawn()))
      support.run(schedule)
    end)

    it("lets the loop change the world, and visits only what matched and still does", function()
      local seen = {}
      for entity, position in world:query({ Entity, Position }):iter() do
        world:spawn_many(100, { [Position] = true })
        world:set(entity, Velocity)
        seen[#seen + 1] = position.x
        if entity == ids[1] then
          world:destroy(ids[3])
          world:remove(ids[4], Position)
        end
      end
      assert.same({ 1, 5, 2, 6 }, seen)
    end)

    it("gives true without arguments, and refuses to begin with one that may be nil", function()
      local count = 0
      for _ in world:query({ Marked }):iter() do
        count = count + 1
      end
      assert.equal(3, count)
      raises(function()
        world:query({ weft.optional(Velocity), Position }):iter()
      end, "optional term first")
    end)
  end)

  it("first gives the arguments of one match, or nil", function()
    local velocity, position = world:query({ weft.optional(Velocity), Position, Marked }):first()
    assert.same({ true, 2 }, { velocity == nil, position.x })
    assert.is_nil(world:query({ Velocity }):first())
    assert.is_true(world:query({ Marked }):first())
  end)

  it("sorted goes by the field, also inside itself", function()
    local query, order = world:query({ Position }), {}
    query:sorted(Position, "y", function(position)
      local x = position.x
      order[#order + 1] = x
      query:sorted(Position, "x", function(inner)
        order[#order + 1] = x == 4 and inner.x * 10 or nil
      end)
    end)
    assert.same({ 6, 5, 4, 10, 20, 30, 40, 50, 60, 3, 2, 1 }, order)
    raises(function()
      query:sorted(Position, "xx", print)
    end, 'did you mean "x"')
  end)

  it("set, remove and destroy change every match, and tell the observers", function()
    local marked, heard = world:query({ Marked }), {}
    for _, kind in ipairs({ "add", "remove" }) do
      schedule:observe(kind, Velocity, function()
        heard[kind] = (heard[kind] or 0) + 1
      end)
    end
    marked:set(Velocity, { y = 2 })
    marked:set(Position, { x = 0 })
    assert.same({ 2, 0, -4, 3 }, {
      world:get(ids[4], Velocity).y,
      x_of(4),
      world:get(ids[4], Position).y,
      x_of(3),
    })
    world:query({ Position }):remove(Velocity)
    assert.same({ add = 3, remove = 3 }, heard)
    world:set_parent(ids[1], ids[2])
    marked:destroy()
    assert.equal(2, world:count())
    raises(function()
      marked:destroy(ids[3])
    end, "every match")
    raises(function()
      marked:set(Position, { z = 1 })
    end, '"z"')
  end)

  it("set gives every match the object, which goes with the last of them", function()
    local Name, all = world:object("Name"), world:query({ Position })
    local watch = setmetatable({ {} }, { __mode = "v" })
    all:set(Name, watch[1])
    world:query({ Marked }):destroy()
    collectgarbage()
    assert.is_true(watch[1] ~= nil and world:get(ids[5], Name) == watch[1])
    all:remove(Name)
    jit.flush()
    collectgarbage()
    assert.is_nil(watch[1])
  end)

  it("set gives each match a string and a list of its own", function()
    local Bag, all = world:component("Bag", "string label; int items[];"), world:query({ Position })
    all:set(Bag, { label = "loot", items = { 1, 2 } })
    all:each(function()
      world:query({ Marked }):set(Bag, { label = "marked" })
    end)
    world:mut(ids[1], Bag).items:push(3)
    local first, second = world:get(ids[1], Bag), world:get(ids[2], Bag)
    assert.same(
      { "loot", 3, "marked", 2 },
      { first.label, #first.items, second.label, #second.items }
    )
  end)

  describe("parallel_each", function()
    it("runs now, with the captures of the moment, and plays its commands", function()
      local query = world:query({ Entity, mut(Position) })
      for _, gain in ipairs({ 10, 100 }) do
        query:parallel_each(function(ctx, entity, position)
          position.x = position.x + gain
          ctx:set(entity, Velocity, { x = position.x })
        end)
      end
      assert.same({ 115, 115 }, { x_of(5), world:get(ids[5], Velocity).x })
    end)

    it("takes one function for several queries, and for for_each", function()
      local function bump(_, first)
        if type(first) ~= "number" then
          first.x = first.x + 1
        end
      end
      world:set(ids[1], Velocity)
      world:query({ mut(Position) }):parallel_each(bump)
      world:for_each(3, bump)
      world:query({ mut(Velocity) }):parallel_each(bump)
      assert.same({ 2, 1 }, { x_of(1), world:get(ids[1], Velocity).x })
    end)

    it("works in owner and worker bodies, within their access", function()
      local Sum = world:buffer("Sum", "double", 1)
      local readers, writers = world:query({ Position }), world:query({ mut(Position) })
      schedule:system("owner", {
        writes = { Position },
        run = function()
          writers:parallel_each(function(_, position)
            position.x = position.x * 2
          end)
        end,
      })
      schedule:system("worker", {
        worker = true,
        reads = { Position },
        writes = { Sum },
        run = function(ctx)
          local sum = 0
          readers:parallel_each(function(_, position)
            sum = sum + position.x
          end)
          ctx:write(Sum)[0] = sum
        end,
      })
      support.run(schedule, 2)
      assert.equal(84, world:read(Sum)[0])
      schedule:system("greedy", {
        reads = { Position },
        run = function()
          writers:parallel_each(function() end)
        end,
      })
      support.faults(schedule, "greedy", "Position")
    end)

    it("raises what its body does", function()
      local Speed = world:resource("Speed", "float top;")
      local done, message = pcall(function()
        world:query({ Position }):parallel_each(function(ctx)
          ctx:read(Speed)
        end)
      end)
      assert.is_false(done)
      support.contains(message, "matches_spec.lua:", "Speed")
    end)
  end)

  it("searches follow the grid's axes, and a grid that takes its place", function()
    local Place = world:component("Place", "float x, y, z;")
    local tall, all = world:spawn({ [Place] = { x = 1, y = 50, z = 2 } }), world:query({ Entity })
    world:grid({ position = Position, cell_size = 2, columns = 4, rows = 4, wrap = true })
    assert.equal(ids[1], (all:nearest(9, 7, 0)))
    world:grid({ position = Place, axes = { "x", "z" }, cell_size = 1, columns = 9, rows = 9 })
    assert.same({ tall, 5 }, { all:nearest(4, 6, 5) })
    for axes, text in pairs({
      [{ "x" }] = "two axes",
      [{ "x", "w" }] = '"w"',
      [{ "x", "a_very_long_name" }] = "limit of 11",
    }) do
      raises(function()
        world:grid({ position = Place, axes = axes, cell_size = 1, columns = 1, rows = 1 })
      end, text)
    end
    assert.same({ 4, 6 }, { world:cell_of(4, 6) })
  end)
end)
