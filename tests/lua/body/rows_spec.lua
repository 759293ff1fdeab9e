local support = require("tests.lua.support")
local weft = require("weft")

local expect, raises = support.expect, support.raises

describe("a row", function()
  local world, schedule, Position, Unit, entity

  before_each(function()
    world, schedule, Position = support.scene()
    Unit = world:component("Unit", "int hp; char kind[4], other[8]; Position at; float list[2];")
    local fields = { hp = 3, kind = "orc", other = "orc", at = { x = 1 }, list = { 5, 6 } }
    entity = world:spawn({ [Unit] = fields })
  end)

  --- Calls `check` with a kept view, and with a row in the owner VM and in a worker VM.
  local function everywhere(check)
    check(world:mut(entity, Unit))
    for _, parallel in ipairs({ false, true }) do
      schedule:query_system(tostring(parallel), {
        query = { weft.mut(Unit) },
        parallel = parallel,
        each = function(_, unit)
          -- Often enough to be compiled.
          for _ = 1, 200 do
            check(unit)
          end
        end,
      })
    end
    support.run(schedule)
  end

  it("lists its fields in order, and an array its elements from 0", function()
    everywhere(function(unit)
      local found = {}
      for name, value in pairs(unit) do
        found[#found + 1] = type(value) == "number" and name .. value or name
      end
      for _, part in ipairs({ unit.at, unit.list }) do
        for key, value in pairs(part) do
          found[#found + 1] = key .. "=" .. value
        end
      end
      for index, value in ipairs(unit.list) do
        found[#found + 1] = index + value
      end
      local text = table.concat(found, " ")
      expect(text == "hp3 kind other at list x=1 y=0 0=5 1=6 5 7", text)
    end)
  end)

  it("has char arrays that equal their text", function()
    everywhere(function(unit)
      unit.kind = "orc"
      expect(unit.kind == "orc" and unit.kind == unit.other and unit.kind ~= nil)
      expect(unit.kind ~= "or" and unit.kind ~= "orcs" and unit.kind ~= 1 and unit.list ~= "")
      expect("an " .. unit.kind .. 1 == "an orc1")
      unit.kind = "full"
      expect(unit.kind == "full" and unit.kind ~= unit.other)
      unit.kind[1] = 0
      expect(unit.kind == "f" and tostring(unit.kind) == "f")
    end)
  end)

  it("goes by its name in LuaJIT's own messages", function()
    local mistakes = {}
    for index, code in ipairs({ "r + 1", "r < 1", "r()", "r .. {}", "r[{}]", "#r + r" }) do
      mistakes[index] = loadstring("local r = ... return " .. code)
    end
    local function check(value, name)
      for _, mistake in ipairs(mistakes) do
        local passed, message = pcall(mistake, value)
        assert(not passed and not message:find("struct %d"), message)
      end
      support.contains(select(2, pcall(mistakes[1], value)), name)
    end
    check(world:get(entity, Unit), "view")
    world:query({ weft.Entity, Unit }):batch(function(_, entities, units)
      check(entities, "entities")
      check(units, "Unit")
      check(units[0], "Unit")
      check(units[0].at, "Unit.at")
      check(units[0].list, "Unit.list")
    end)
  end)

  it("names an integer field that is given no number", function()
    world:query({ weft.mut(Unit) }):each(function(unit)
      raises(function()
        unit.hp = nil
      end, "Unit.hp must be a number, but is nil")
    end)
  end)

  it("can have more integer fields than are found by comparison", function()
    local names = {}
    for index = 1, 50 do
      names[index] = "n" .. index
    end
    local Wide = world:component("Wide", "int " .. table.concat(names, ", ") .. ";")
    world:spawn_many(300, { [Wide] = { n50 = 2 ^ 31 - 1 } })
    world:query({ weft.mut(Wide) }):each(function(wide)
      wide.n49 = wide.n50 + wide.n50
      expect(wide.n49 == -2)
    end)
  end)

  it("takes a table through a raw pointer, integers too", function()
    local pointer = world:pointer(world:buffer("Pairs", "int a; float b;", 2))
    pointer[1] = { a = 1, b = 2 }
    assert.same({ 1, 2 }, { pointer[1].a, pointer[1].b })
  end)

  describe("from a field table", function()
    it("refuses NaN and infinity for an integer, but not for a float", function()
      local List = world:component("List", "int16_t items[2];")
      for _, value in ipairs({ 0 / 0, 1 / 0, -1 / 0 }) do
        raises(function()
          world:set(entity, Unit, { hp = value })
        end, "Unit.hp is an integer, and cannot hold")
        raises(function()
          world:spawn({ [List] = { items = { 1, value } } })
        end, "List.items is an integer")
        world:set(entity, Position, { x = value })
      end
      assert.same({ 1, 3 }, { world:count(), world:get(entity, Unit).hp })
    end)

    it("does not let an inherited field hide a misspelt one", function()
      raises(function()
        world:set(entity, Position, setmetatable({ xx = 1 }, { __index = { y = 2 } }))
      end, 'no field "xx"')
    end)
  end)

  describe("from values that inherit", function()
    local Boss, Calm, base

    before_each(function()
      Boss, Calm = world:tag("Boss"), world:tag("Calm")
      local root = { [Boss] = true, [Unit] = { hp = 1 }, describe = print }
      base = setmetatable({ [Calm] = true, [Unit] = { hp = 2 } }, { __index = root })
      base.__index = base
    end)

    local function check(made)
      assert.same({ true, false }, { world:has(made, Boss), world:has(made, Calm) })
      assert.same({ 2, 7 }, { world:get(made, Unit).hp, world:get(made, Position).x })
    end

    it("takes the nearest of each component, and leaves one out for false", function()
      check(world:spawn(setmetatable({ [Position] = { x = 7 }, [Calm] = false }, base)))
    end)

    it("asks an __index function for each component", function()
      local function inherit(_, key)
        return base[key]
      end
      local values = { [Position] = { x = 7 }, [Calm] = false }
      check(world:spawn(setmetatable(values, { __index = inherit })))
    end)

    it("does so in a worker body", function()
      base.describe, getmetatable(base).__index.describe = nil, nil
      local values = setmetatable({ [Position] = { x = 7 }, [Calm] = false }, base)
      schedule:query_system("spawn", {
        query = { Unit },
        parallel = true,
        each = function(ctx)
          ctx:spawn(values)
        end,
      })
      support.run(schedule)
      local made
      world:query({ weft.Entity, Boss }):each(function(found)
        made = found
      end)
      check(made)
    end)
  end)
end)

describe("events", function()
  -- The larger counts are past what is copied, by number and by size.
  for _, case in ipairs({ { 40, 0 }, { 70000, 0 }, { 300, 20000 } }) do
    local count, padding = case[1], case[2]
    it(("can be kept, and walked in nested loops, when there are %d"):format(count), function()
      local world, schedule = support.scene()
      local fields = ("int n; char padding[%d];"):format(padding + 1)
      local Hit = world:event("Hit", fields, { capacity = 2 * count })
      local seen
      schedule:system("read", {
        reads = { Hit },
        run = function(ctx)
          local first, outer, inner = nil, 0, 0
          for hit in ctx:events(Hit) do
            first, outer = first or hit, outer + 1
            expect(hit.n == outer)
            for other in ctx:events(Hit) do
              inner = inner + 1
              if other.n == 3 then
                break
              end
            end
          end
          seen = { first and first.n, outer, inner }
        end,
      })
      for _, emitted in ipairs({ 5, count, 0, 3 }) do
        for n = 1, emitted do
          world:emit(Hit, { n = n })
        end
        support.run(schedule)
        assert.same({ emitted > 0 and 1 or nil, emitted, 3 * emitted }, seen)
      end
    end)
  end
end)

describe("a second plan:reset", function()
  for _, checks in ipairs({ true, false }) do
    local function scene(prepare)
      local world, schedule = support.scene({ checks = checks })
      local Seen = world:buffer("Seen", "double", 3)
      schedule:chunked_system("work", {
        chunks = 1,
        record = "double a;",
        writes = { Seen },
        prepare = prepare,
        execute = function(ctx, record)
          ctx:write(Seen)[ctx.chunk_index] = record.a
        end,
      })
      return schedule, world:read(Seen)
    end

    it("replaces the records, with checks = " .. tostring(checks), function()
      local schedule, seen = scene(function(ctx, plan)
        plan:reset(2)[1].a = 9
        plan:reset(1e5)[0].a = 9
        plan:reset(3)[2].a = ctx.tick + 1
        return 3
      end)
      support.run(schedule, 2)
      assert.same({ 0, 0, 2 }, { seen[0], seen[1], seen[2] })
    end)

    it("makes a write to an earlier record a fault, with checks = " .. tostring(checks), function()
      local schedule = scene(function(_, plan)
        local row = plan:reset(1e5)[5e4]
        plan:reset(4e5)
        row.a = 1
        return 1
      end)
      support.faults(schedule, "a record from before its last plan:reset")
    end)
  end
end)

describe("a row whose field is named by a variable", function()
  it("gives and takes each kind of field, after a loop was traced for another kind", function()
    local world = weft.world()
    local Stats = world:component("Stats", "int16_t level; float speed; enum { a, b } mode;")
    world:spawn({ [Stats] = { level = 3, speed = 0.5, mode = "b" } })
    local function last_of(row, key)
      local value
      for _ = 1, 300 do
        value = row[key]
        row[key] = value
      end
      return value
    end
    local seen = {}
    world:query({ weft.mut(Stats) }):each(function(row)
      for index, key in ipairs({ "level", "speed", "mode", "speed", "level" }) do
        seen[index] = last_of(row, key)
      end
    end)
    assert.same({ 3, 0.5, "b", 0.5, 3 }, seen)
  end)
end)
