local support = require("tests.lua.support")
local weft = require("weft")

describe("an object", function()
  local world, schedule, Position, Sprite, alive
  before_each(function()
    world, schedule, Position = support.scene()
    Sprite, alive = world:object("Sprite"), setmetatable({}, { __mode = "k" })
  end)

  local function tracked()
    local value = {}
    alive[value] = true
    return value
  end

  local function count_alive()
    -- A trace may hold on to a value that it has seen.
    jit.flush()
    collectgarbage()
    local count = 0
    for _ in pairs(alive) do
      count = count + 1
    end
    return count
  end

  it("is given and returned as itself", function()
    for _, value in ipairs({ {}, "text", 0, false, true, print }) do
      local entity = world:spawn({ [Sprite] = value })
      assert.equal(value, world:get(entity, Sprite))
      local seen = {}
      world:query({ weft.optional(Sprite) }):each(function(sprite)
        seen[1] = sprite
      end)
      world:query({ Sprite }):batch(function(_, sprites)
        seen[2] = sprites[0]
      end)
      assert.same({ value, value }, seen)
      world:destroy(entity)
    end
  end)

  it("is released when it is replaced, removed or destroyed", function()
    local ids = {}
    for index = 1, 300 do
      ids[index] = world:spawn({ [Sprite] = tracked() })
    end
    for index = 1, 100 do
      world:set(ids[index], Sprite, "plain")
      world:remove(ids[index + 100], Sprite)
    end
    world:destroy(ids[300])
    assert.equal(99, count_alive())
  end)

  it("lasts while any of the entities that share it has it", function()
    local ids = {}
    world:spawn_many(3, { [Sprite] = tracked() }, function(i, entity, row)
      ids[i] = entity
      world:remove(entity, Position)
      assert(alive[row[Sprite]])
    end)
    world:destroy(ids[0])
    world:destroy(ids[1])
    assert.equal(1, count_alive())
    world:destroy(ids[2])
    assert.equal(0, count_alive())
  end)

  it("can be given to each entity in init", function()
    local ids = {}
    world:spawn_many(3, { [Sprite] = "none" }, function(i, entity, row)
      ids[i], row[Sprite] = entity, i
    end)
    assert.equal(2, world:get(ids[2], Sprite))
  end)

  it("is released by a failed call, a skipped command and a dropped one", function()
    local dead = world:spawn()
    world:destroy(dead)
    assert.is_false(pcall(world.set, world, dead, Sprite, tracked()))
    schedule:system("queue", {
      reads = {},
      run = function(ctx)
        ctx:set(dead, Sprite, tracked())
        ctx:spawn({ [Sprite] = tracked() })
        assert(ctx.tick == 0, "stop")
      end,
    })
    support.run(schedule)
    support.faults(schedule, "stop")
    assert.equal(1, count_alive())
  end)

  it("reaches an owner system", function()
    local value, seen = {}, {}
    world:spawn({ [Sprite] = value })
    schedule:query_system("draw", {
      query = { weft.Entity, Sprite },
      each = function(ctx, entity, sprite)
        seen = { sprite == value, ctx:get(entity, Sprite) == value }
      end,
    })
    support.run(schedule)
    assert.same({ true, true }, seen)
  end)

  it("is refused to a worker body and to a native one", function()
    schedule:query_system("worker", { query = { Sprite }, parallel = true, each = function() end })
    support.rejects(schedule, "worker", "Sprite")
    local other = world:schedule()
    other:query_system("native", { query = { Sprite }, native = support.native("fail") })
    support.rejects(other, "native", "Sprite")
  end)

  it("is refused in a worker's command", function()
    schedule:chunked_system("none", { chunks = 1, execute = function() end })
    world:spawn({ [Position] = {} })
    schedule:query_system("worker", {
      query = { Position },
      parallel = true,
      each = function(ctx)
        ctx:spawn({ [Sprite] = "x" })
      end,
    })
    support.faults(schedule, "Sprite is an object")
  end)
end)
