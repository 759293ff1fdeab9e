local ffi = require("ffi")
local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

describe("the owner's", function()
  local world
  before_each(function()
    world = weft.world({ seed = 3 })
  end)

  it("resource is written in place and read as const", function()
    local Score = world:resource("Score", "int points, lives;", { lives = 3 })
    local seen = world:read(Score)
    world:write(Score).points = 5
    assert.same({ 5, 3 }, { seen.points, seen.lives })
    raises(function()
      seen.points = 1
    end, "writes Score, which it only reads")
    raises(function()
      world:write(Score).pionts = 1
    end, 'did you mean "points"')
  end)

  it("buffer view follows a resize", function()
    local Heat = world:buffer("Heat", "float", 2)
    local heat = world:write(Heat)
    heat[1] = 4
    world:resize(Heat, 100000)
    heat[99999] = 5
    local pointer, length = world:pointer(Heat)
    assert.same({ 100000, 4, 5, 100000 }, { #heat, heat[1], pointer[99999], length })
  end)

  it("buffer view refuses what is no index into it", function()
    local heat = world:write(world:buffer("Heat", "float", 2))
    for _, index in ipairs({ -1, 2, 0 / 0, math.huge, 2 ^ 32, ffi.new("int64_t", 2) }) do
      raises(function()
        heat[index] = 1
      end, "out of bounds", "Heat has 2 elements")
    end
    raises(function()
      heat[0] = "warm"
    end, "must be a number")
  end)

  it("view of a struct element raises once the buffer has shrunk", function()
    local Bones = world:buffer("Bones", "float angle; int parent;", 3)
    world:write(Bones)[2] = { parent = 1 }
    local bone = world:read(Bones)[2]
    assert.equal(1, bone.parent)
    world:resize(Bones, 2)
    raises(function()
      return bone.parent
    end, "out of bounds")
  end)

  it("readers each see every event once, as copies that last", function()
    local Hit = world:event("Hit", "int damage;")
    local first = world:reader(Hit)
    world:emit(Hit, { damage = 1 })
    world:emit(Hit)
    local function drain(reader)
      local list = {}
      for hit in reader:read() do
        list[#list + 1] = hit
      end
      return list
    end
    local hits = drain(first)
    assert.same({ 2, 0, 2 }, { #hits, #drain(first), #drain(world:reader(Hit)) })
    world:close()
    assert.same({ 1, 0 }, { hits[1].damage, hits[2].damage })
    raises(function()
      first:read()
    end, "closed")
  end)

  it("reader counts what was dropped unread", function()
    local Hit = world:event("Hit", "int damage;", { capacity = 4 })
    local reader = world:reader(Hit)
    for damage = 1, 10 do
      world:emit(Hit, { damage = damage })
    end
    local step, window = reader:read()
    assert.same({ 7, 6 }, { step(window).damage, reader:lost() })
  end)

  it("random numbers follow the seed and have math.random's forms", function()
    assert.equal(weft.world({ seed = 3 }):random(), world:random())
    assert.not_equal(weft.world({ seed = -4 }):random(), weft.world({ seed = 3 }):random())
    local seen = {}
    for _ = 1, 200 do
      seen[world:random(3)], seen[world:random(-2, -1)] = true, true
    end
    assert.same({ true, true, true, [-1] = true, [-2] = true }, seen)
    raises(function()
      world:random(0)
    end, "empty")
  end)

  it("hash is hex and follows the data", function()
    local Score = world:resource("Score", "float points;")
    local before = world:hash()
    assert.matches("^" .. ("%x"):rep(16) .. "$", before)
    world:write(Score).points = 1
    assert.not_equal(before, world:hash())
  end)

  it("state is made once", function()
    local state = world:state("game", { level = 1 })
    assert.equal(state, world:state("game", error))
    assert.same({}, world:state("other"))
    assert.same(
      { 2 },
      world:state("made", function()
        return { 2 }
      end)
    )
  end)

  it("wish to quit can be seen", function()
    assert.is_false(world:quitting())
    world:quit()
    assert.is_true(world:quitting())
  end)
end)
