local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

describe("entities", function()
  local world, Position, Health, Frozen
  before_each(function()
    world = weft.world()
    Position = world:component("Position", "float x, y;")
    Health = world:component("Health", "float hp, most;", { hp = 10, most = 20 })
    Frozen = world:tag("Frozen")
  end)

  it("are numbers below 2^46 that stay dead", function()
    local first = world:spawn()
    world:destroy(first)
    local second = world:spawn({ [Frozen] = true })
    assert.is_true(second ~= first and second > 0 and second < 2 ^ 46)
    assert.same({ false, true, false }, { world:alive(first), world:alive(second), world:alive(0) })
    assert.equal(1, world:count())
  end)

  it("take defaults for what their values leave out", function()
    local entity = world:spawn({ [Health] = { hp = 1 }, [Position] = true, [Frozen] = false })
    assert.same({ 1, 20 }, { world:get(entity, Health).hp, world:get(entity, Health).most })
    assert.same({ true, false }, { world:has(entity, Position), world:has(entity, Frozen) })
  end)

  it("take many components at once", function()
    local values = {}
    for index = 1, 40 do
      values[world:component("C" .. index, "int n;")] = { n = index }
    end
    local entity = world:spawn(values)
    for C, fields in pairs(values) do
      assert.equal(fields.n, world:get(entity, C).n)
    end
  end)

  it("merge a set into the present value, or into the defaults", function()
    local entity = world:spawn()
    world:set(entity, Health, { hp = 1 })
    world:set(entity, Health, { most = 30 })
    world:set(entity, Health)
    assert.same({ 1, 30 }, { world:get(entity, Health).hp, world:get(entity, Health).most })
    world:remove(entity, Health)
    world:remove(entity, Health)
    assert.is_nil(world:get(entity, Health))
  end)

  it("copy a view of the same layout", function()
    local from, to = world:spawn({ [Position] = { x = 3 } }), world:spawn()
    world:set(to, Position, world:get(from, Position))
    assert.equal(3, world:get(to, Position).x)
    raises(function()
      world:set(to, Health, world:get(from, Position))
    end, "Health cannot be copied from Position")
  end)

  it("stay as they were after bad input", function()
    local entity, dead = world:spawn({ [Position] = { x = 1 } }), world:spawn()
    local Score = world:resource("Score", "int n;")
    world:destroy(dead)
    local hash = world:hash()
    for _, case in ipairs({
      { "set", { entity, Position, { x = 2, z = 3 } }, 'Position has no field "z"' },
      { "set", { entity, Position, { x = 2, y = "3" } }, "Position.y must be a number" },
      { "set", { entity, Position, { 1, 2 } }, "go by name" },
      { "set", { entity, Position, 5 }, "a field table" },
      { "set", { entity, Frozen, { x = 1 } }, "Frozen is a tag" },
      { "set", { entity, Score, {} }, "a component is needed here, but this is resource Score" },
      { "set", { dead, Position, {} }, "not alive" },
      { "set", { entity + 0.5, Position, {} }, "whole number" },
      { "destroy", { dead }, "not alive" },
      { "destroy", { -1 }, "not alive" },
      { "destroy", {}, "an entity must be" },
      { "remove", { entity }, "this is nil" },
      { "spawn", { { Position = {} } }, 'this is "Position"' },
      { "spawn", { { Position } }, "this is 1" },
      { "spawn", { Position }, "the values must be" },
      { "spawn_many", { -1, {} }, "at least 0" },
      { "spawn_many", { 1e12, {} }, "limit" },
    }) do
      raises(function()
        world[case[1]](world, unpack(case[2]))
      end, case[3])
    end
    assert.equal(hash, world:hash())
  end)

  it("have a misspelt field caught in compiled code too", function()
    local entity, good, bad = world:spawn(), { x = 1 }, { x = 1, z = 1 }
    raises(function()
      for index = 1, 1000 do
        world:set(entity, Position, index < 1000 and good or bad)
      end
    end, 'no field "z"')
  end)

  it("have an unknown key caught wherever its table keeps it", function()
    local entity = world:spawn()
    for size = 0, 20 do
      for _, key in ipairs({ 0, 1, size + 1, 0.5, "z", true }) do
        local fields = require("table.new")(size, size)
        fields.x, fields.y, fields[key] = 1, 2, false
        assert.is_false(pcall(world.set, world, entity, Position, fields))
        fields[key] = nil
        world:set(entity, Position, fields)
      end
    end
    assert.equal(2, world:get(entity, Position).y)
  end)

  describe("in a view", function()
    it("are followed through moves", function()
      local first, entity =
        world:spawn({ [Position] = {} }), world:spawn({ [Position] = { x = 1 } })
      local view = world:mut(entity, Position)
      world:destroy(first)
      world:set(entity, Frozen)
      world:spawn_many(5000, { [Position] = {}, [Frozen] = true })
      view.y = view.x + 1
      assert.equal(2, world:get(entity, Position).y)
    end)

    it("raise once they are gone", function()
      local entity = world:spawn({ [Position] = {} })
      local view = world:get(entity, Position)
      local function read()
        return view.x
      end
      world:remove(entity, Position)
      raises(read, "Position", "no longer has it")
      world:destroy(entity)
      raises(read, "not alive")
      world:close()
      raises(read, "closed")
    end)

    it("are deeply read-only from get, and bounds-checked", function()
      local Path = world:component("Path", "Position points[2];")
      local entity = world:spawn({ [Path] = {} })
      raises(function()
        world:get(entity, Path).points[1].x = 1
      end, "writes Path, which it only reads")
      raises(function()
        world:mut(entity, Path).points[2].x = 1
      end, "index 2 is out of bounds")
      world:mut(entity, Path).points[1] = { y = 4 }
      assert.equal(4, world:get(entity, Path).points[1].y)
    end)
  end)

  describe("from spawn_many", function()
    it("are numbered from 0 and writable in place", function()
      local ids = {}
      world:spawn_many(3000, { [Position] = { y = 7 }, [Health] = {} }, function(i, entity, row)
        ids[i], row[Position].x, row[Health] = entity, i, { hp = 2 * i }
      end)
      for i = 0, 2999 do
        local position, health = world:get(ids[i], Position), world:get(ids[i], Health)
        assert.is_true(position.x == i and position.y == 7 and health.hp == 2 * i)
      end
    end)

    it("may be none, or have only a tag", function()
      world:spawn_many(0, { [Position] = {} }, error)
      world:spawn_many(5, { [Frozen] = true })
      assert.same({ 5, 5 }, { world:count(), world:query({ Frozen }):count() })
      world:close()
    end)

    it("keep their values when init spawns others", function()
      world:spawn_many(3000, { [Position] = { x = 1 } }, function()
        world:spawn({ [Position] = { x = 2 }, [Frozen] = true })
      end)
      local sum = 0
      world:query({ Position }):each(function(position)
        sum = sum + position.x
      end)
      assert.equal(9000, sum)
    end)

    it("are none if init raises", function()
      local kept
      raises(function()
        world:spawn_many(2000, { [Position] = {} }, function(i, _, row)
          kept = i == 1500 and row[Health] or row
        end)
      end, "Health is not among the values")
      assert.equal(0, world:count())
      raises(function()
        kept[Position].x = 1
      end, "after init returned")
    end)
  end)

  describe("in a hierarchy", function()
    it("keep their children in attach order, and refuse a cycle", function()
      local root, a, b = world:spawn(), world:spawn(), world:spawn()
      world:set_parent(b, root)
      world:set_parent(a, root)
      assert.same(
        { { b, a }, root, 0 },
        { world:children(root), world:parent(a), world:parent(root) }
      )
      raises(function()
        world:set_parent(root, a)
      end, "cycle")
    end)

    it("die with their parent unless detached", function()
      local root, gone, free, child = world:spawn(), world:spawn(), world:spawn(), world:spawn()
      for _, entity in ipairs({ gone, free, child }) do
        world:set_parent(entity, root)
      end
      world:destroy(gone)
      world:set_parent(free, 0)
      world:destroy(root)
      assert.same({ true, false, 1 }, { world:alive(free), world:alive(child), world:count() })
    end)
  end)
end)

describe("a number beyond all ids", function()
  it("is not taken for 0 or for another entity", function()
    local world = weft.world()
    world:spawn_many(5000, {})
    world:set_parent(1, 2)
    for _, number in ipairs({ 2 ^ 64, -2 ^ 64, 2 ^ 64 + 4096, 1e300 }) do
      support.raises(function()
        world:set_parent(1, number)
      end, "an id that spawn gave")
    end
    support.raises(function()
      world:set_parent(1, -1)
    end, "not alive")
    assert.equal(2, world:parent(1))
  end)
end)

describe("a change that has to wait", function()
  it("is made when an exclusive query system or an observer ends", function()
    local world, schedule, Position, Velocity = support.scene()
    local seen, made = {}, {}
    local function spawn_and_look()
      local entity = world:spawn({ [Velocity] = {} })
      made[#made + 1], seen[#seen + 1] = entity, world:alive(entity)
      world:set(entity, Velocity, { x = #made })
    end
    schedule:observe("add", Position, spawn_and_look)
    world:spawn({ [Position] = {} })
    schedule:query_system(
      "spawn",
      { query = { Position }, exclusive = true, each = spawn_and_look }
    )
    support.run(schedule)
    assert.same({ false, false }, seen)
    assert.same({ 1, 2 }, { world:get(made[1], Velocity).x, world:get(made[2], Velocity).x })
  end)
end)
