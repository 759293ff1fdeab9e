-- With `debug = true`, a row expires with the call that it was given to.

local ffi = require("ffi")
local support = require("tests.lua.support")
local weft = require("weft")

local EXPIRED = "is used after the call that it was given to"

local function scene(options)
  local world, schedule = support.scene(options or { debug = true })
  world:component("Point", "float x, y;")
  local it = { world = world, schedule = schedule }
  it.Unit = world:component("Unit", "float x; int hp; Point at; char name[8]; int64_t big; bool b;")
  it.Stats, it.Hit = world:resource("Stats", "float x;"), world:event("Hit", "float x;")
  it.Points = world:buffer("Points", "float x;", 2)
  world:grid({ position = world:find("Point"), cell_size = 1, columns = 2, rows = 2 })
  for index = 1, 2 do
    it.entity = world:spawn({ [it.Unit] = { x = index, name = "ant" }, [world:find("Point")] = {} })
  end
  return it
end

-- Each expression gives a row that has an `x`.
local ROWS = {
  each = {
    "unit",
    "unit.at",
    "ctx:get(e, Unit)",
    "ctx:read(Stats)",
    "ctx:read(Points)[1]",
    "ctx:events(Hit)()",
    "(function() for _, units in ctx:neighbors(around) do return units[0] end end)()",
  },
  batch = { "unit[0]" },
}

local KEEPER = [[
local Unit, Stats, Points, Hit, around = ...
return function(ctx, %s e, unit)
  local scratch = ctx.scratch
  if scratch.kept then return scratch.kept.x end
  scratch.kept = %s
  assert(scratch.kept.x)
end
]]

describe("a kept row is a fault", function()
  for kind, expressions in pairs(ROWS) do
    for _, expression in ipairs(expressions) do
      for _, parallel in ipairs({ true, false }) do
        it(("from %s, with parallel = %s"):format(expression, parallel), function()
          local s = scene()
          local code = KEEPER:format(kind == "batch" and "_," or "", expression)
          local around = s.world:query({ s.Unit })
          s.schedule:system("emit", {
            writes = { s.Hit },
            run = function(ctx)
              ctx:emit(s.Hit)
            end,
          })
          s.schedule:query_system("keep", {
            query = { weft.Entity, s.Unit },
            reads = { s.Unit, s.Stats, s.Points, s.Hit },
            neighbors = 4,
            parallel = parallel,
            [kind] = loadstring(code, "=keep")(s.Unit, s.Stats, s.Points, s.Hit, around),
          })
          support.run(s.schedule, kind == "batch" and 1 or 0)
          support.faults(s.schedule, "keep:4: this row of", EXPIRED)
        end)
      end
    end
  end

  it("from a record", function()
    local s = scene()
    s.schedule:chunked_system("keep", {
      chunks = 2,
      record = "float x;",
      prepare = function(_, plan)
        plan:reset(2)[0].x = 1
      end,
      execute = function(ctx, record)
        ctx.scratch.kept = ctx.scratch.kept or record
        ctx.scratch.kept.x = 2
      end,
    })
    support.faults(s.schedule, EXPIRED)
  end)

  it("in a coroutine, and the entity that took its place stays as it is", function()
    local s = scene()
    local walk = coroutine.wrap(function(unit)
      while true do
        unit.x = unit.x + 10
        coroutine.yield()
      end
    end)
    s.world:query({ weft.mut(s.Unit) }):each(function(unit)
      return unit.x == 2 and walk(unit)
    end)
    s.world:destroy(s.entity)
    local bystander = s.world:spawn({ [s.Unit] = { x = 5 }, [s.world:find("Point")] = {} })
    support.contains(select(2, pcall(walk)), "leases_spec.lua", EXPIRED)
    assert.equal(5, s.world:get(bystander, s.Unit).x)
  end)

  it("from the owner's loops and spawn_many, also after an error", function()
    local s, kept = scene(), nil
    local query = s.world:query({ s.Unit })
    local function keep(unit)
      kept = unit
      error("stop")
    end
    for _, loop in ipairs({
      function()
        query:each(keep)
      end,
      function()
        query:batch(function(_, units)
          keep(units[0])
        end)
      end,
      function()
        s.world:spawn_many(1, { [s.Unit] = {} }, function(_, _, row)
          keep(row[s.Unit])
        end)
      end,
    }) do
      assert.has_error(loop, "stop")
      local old = kept
      assert.has_error(loop, "stop")
      support.raises(function()
        old.x = kept.x
      end, EXPIRED)
      support.raises(function()
        old.x = 1
      end, EXPIRED)
      assert.equal("Unit", tostring(old))
    end
  end)
end)

describe("a leased row", function()
  local function observe(options)
    local s, seen = scene(options), {}
    local query = s.world:query({ weft.mut(s.Unit) })
    query:each(function(unit)
      unit.hp, unit.at, unit.big, unit.b = 2 ^ 31, { y = 3 }, unit.big + 7, 1
      unit.at.x, unit.name[0] = true, 65
      s.world:set(s.entity, s.world:find("Point"), unit.at)
      query:each(function(other)
        seen[#seen + 1] = other == unit and unit.x
      end)
      for name, value in pairs(unit) do
        seen[#seen + 1] = name .. " " .. type(value) .. " " .. tostring(value)
      end
      seen[#seen + 1] = { #unit.name, unit.name == "Ant", unit.name .. "!", tostring(unit) }
      seen[#seen + 1] = { ffi.sizeof(unit), ffi.cast("float *", unit)[0] }
      for _, mistake in ipairs({ "u.x = {}", "u.hpp = 1", "u.name[8] = 1", "return u.at.z" }) do
        seen[#seen + 1] = { pcall(loadstring("local u = ... " .. mistake, "=mistake"), unit) }
      end
    end)
    local constant = s.world:query({ s.Unit })
    seen[#seen + 1] = { pcall(constant.each, constant, loadstring("(...).x = 1", "=mistake")) }
    return { seen, s.world:hash() }
  end

  it("acts as any other during its call", function()
    assert.same(observe({}), observe({ debug = true }))
  end)
end)
