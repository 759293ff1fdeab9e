local ffi = require("ffi")
local support = require("tests.lua.support")
local weft = require("weft")

local raises, scene = support.raises, support.scene

local function new_class()
  local Vec = {}
  Vec.__index = Vec
  local function vec(x, y)
    return setmetatable({ x = x, y = y }, Vec)
  end
  function Vec.__add(a, b)
    return vec(a.x + b.x, a.y + b.y)
  end
  function Vec.__mul(a, b)
    return type(a) == "number" and b * a or vec(a.x * b, a.y * b)
  end
  function Vec.__unm(a)
    return a * -1
  end
  function Vec.__eq(a, b)
    return a.x == b.x and a.y == b.y
  end
  function Vec.__lt(a, b)
    return a:length() < b:length()
  end
  function Vec.__tostring(a)
    return ("(%g, %g)"):format(a.x, a.y)
  end
  function Vec:length()
    return math.sqrt(self.x ^ 2 + self.y ^ 2)
  end
  function Vec:clear()
    self.x, self.y = 0, 0
  end
  return Vec, vec
end

describe("world:struct", function()
  it("declares a type that only nests", function()
    local world, schedule = scene()
    local Vec2 = world:struct("Vec2", "float x, y;")
    local Body = world:component("Body", "Vec2 at, corners[2];", { at = { y = 2 } })
    assert.equal(2, world:get(world:spawn({ [Body] = true }), Body).at.y)
    assert.equal(Vec2, world:find("Vec2"))
    raises(function()
      world:spawn({ [Vec2] = true })
    end, "a component is needed here, but this is struct Vec2")
    schedule:system("wrong", { reads = { Vec2 }, run = function() end })
    support.rejects(schedule, "Vec2 is a struct")
  end)

  it("takes any table or cdata with its fields", function()
    local world, _, Position = scene()
    world:struct("Cell", "int x, y;")
    local Body = world:component("Body", "Cell at;")
    local e = world:spawn({ [Body] = true, [Position] = { x = 7.5, y = 8 } })
    local Foreign = ffi.typeof("struct { double z, y, x; }")
    local instance = setmetatable({ x = 3, y = 4, cached = true }, {})
    local inherited = setmetatable({ x = 5 }, { __index = { y = 6 } })
    local values =
      { { x = 1, y = 2 }, instance, inherited, world:get(e, Position), Foreign(0, 10, 9) }
    for index, value in ipairs(values) do
      local function check()
        local at = world:mut(e, Body).at
        assert.same({ 2 * index - 1, 2 * index }, { at.x, at.y })
        at.x, at.y = 0, 0
      end
      world:mut(e, Body).at = value
      check()
      world:set(e, Body, { at = value })
      check()
      world:query({ weft.mut(Body) }):each(function(body)
        body.at = value
      end)
      check()
    end
    raises(function()
      world:mut(e, Body).at = ffi.new("struct { float x; }")
    end, "Body.at cannot be copied from", "has no field y")
    raises(function()
      world:mut(e, Body).at = { x = 1, y = 2, z = 3 }
    end, 'Body.at has no field "z"')
  end)
end)

describe("world:methods", function()
  local world, schedule, Vec, vec, Vec2, Body
  local function open(options)
    world, schedule = scene(options)
    Vec, vec = new_class()
    Vec2 = world:struct("Vec2", "float x, y;")
    world:struct("Size", "float x, y;")
    Body = world:component("Body", "Vec2 at, speed, trail[]; Size size;")
    world:methods(Vec2, Vec)
  end
  before_each(open)

  it("gives methods and operators to rows, views and elements", function()
    local e = world:spawn({ [Body] = { at = vec(3, 4), trail = { vec(3, 4) } } })
    local function check(at)
      assert.equal(5, at:length())
      assert.equal("(-9, -12)", tostring(-at + -2 * at))
      assert.equal("(3, 4)", tostring(at))
      assert.is_true(at == vec(3, 4) and at ~= nil and at <= at and at < 2 * at)
    end
    check(world:get(e, Body).at)
    check(world:get(e, Body).trail[0])
    world:query({ Body }):each(function(body)
      check(body.at)
      check(body.trail[0])
    end)
    assert.equal(5, world:mut(e, Body).trail:pop():length())
    world:mut(e, Body).at:clear()
    assert.equal(0, world:get(e, Body).at.y)
  end)

  for _, options in ipairs({ { threads = 4 }, { debug = true } }) do
    it("works in parallel bodies with " .. next(options) .. ", and follows changes", function()
      open(options)
      local gain = 1
      function Vec:boosted()
        return self * gain
      end
      world:spawn_many(5000, { [Body] = { speed = vec(1, 2) } })
      schedule:query_system("move", {
        query = { weft.mut(Body) },
        parallel = true,
        each = function(ctx, body)
          body.at = body.at + body.speed:boosted() * ctx.dt
        end,
      })
      schedule:run(1)
      gain = 10
      schedule:run(1)
      world:methods(Vec2, setmetatable({ boosted = Vec.__unm }, Vec))
      schedule:run(1)
      world:query({ Body }):each(function(body)
        assert(body.at.x == 10 and body.at.y == 20)
      end)
    end)
  end

  it("reaches a for_each, and systems that ran before it was called", function()
    local Points, Tally = world:buffer("Points", "Vec2", 64), world:component("Tally", "int n;")
    local e = world:spawn({ [Tally] = true })
    schedule:query_system("count", {
      query = { weft.mut(Tally) },
      parallel = true,
      each = function(ctx, tally)
        tally.n = ctx.tick > 0 and tally:doubled() or 4
      end,
    })
    schedule:run(1)
    world:methods(Tally, {
      __index = {
        doubled = function(tally)
          return 2 * tally.n
        end,
      },
    })
    world:for_each(64, function(ctx, index)
      local points = ctx:write(Points)
      points[index] = { x = 3, y = 4 }
      points[index].x = points[index]:length()
    end, { writes = { Points } })
    schedule:run(1)
    assert.same({ 8, 5 }, { world:get(e, Tally).n, world:read(Points)[63].x })
  end)

  it("keeps to its type and its world", function()
    local e = world:spawn({ [Body] = true })
    raises(function()
      world:get(e, Body).size:length()
    end, 'Body.size has no field "length"')
    raises(function()
      return world:get(e, Body).at / 2
    end, "Body.at has no __div")
    local first, First = world, Body
    open()
    function Vec.length()
      return "second"
    end
    world:spawn({ [Body] = true })
    first:query({ First }):each(function(one)
      world:query({ Body }):each(function(other)
        assert.same({ 0, "second" }, { one.at:length(), other.at:length() })
      end)
    end)
  end)

  it("does not keep a world alive", function()
    local alive = setmetatable({}, { __mode = "v" })
    local function make()
      local own, _, Position = scene()
      own:methods(Position, { world = own })
      alive[1] = own:get(own:spawn({ [Position] = true }), Position).world
    end
    jit.off(make)
    make()
    jit.flush()
    for _ = 1, 3 do
      collectgarbage()
    end
    assert.is_nil(alive[1])
  end)

  it("refuses what can have none", function()
    raises(function()
      world:methods(world:tag("Frozen"), {})
    end, "a type with fields is needed")
    raises(function()
      world:methods(world:buffer("Points", "Vec2", 1), {})
    end, "give the methods to that")
    raises(function()
      world:methods(Vec2, { x = print })
    end, "the method x has the name of a field of Vec2")
  end)
end)
