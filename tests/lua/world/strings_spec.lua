local support = require("tests.lua.support")
local weft = require("weft")

local raises, scene = support.raises, support.scene

local TEXTS = { "", "h\195\169ros", "\255\254\0\195", '"a\\b"', "<script>", ("long"):rep(50000) }

describe("a string", function()
  local world, schedule, Position, Unit
  before_each(function()
    world, schedule, Position = scene({ threads = 4 })
    Unit = world:component("Unit", "int hp; string name, titles[2];", { name = "nobody" })
  end)

  it("holds any bytes, wherever its entity moves", function()
    for _, text in ipairs(TEXTS) do
      local e = world:spawn({ [Unit] = { titles = { [2] = text } } })
      local unit = world:mut(e, Unit)
      assert.same({ "nobody", "", text }, { unit.name, unit.titles[0], unit.titles[1] })
      unit.name = text
      world:set(e, Position)
      world:set(e, Unit, { hp = 2 })
      local twin = world:spawn({ [Unit] = unit })
      unit.name = "changed"
      world:destroy(e)
      assert.equal(text, world:get(twin, Unit).name)
    end
  end)

  it("comes back whole from a save and from world:copy", function()
    for _, text in ipairs(TEXTS) do
      local e = world:spawn({ [Unit] = { name = text } })
      local bytes, copy = world:snapshot():bytes(), world:copy(e, Unit)
      world:set(e, Unit, { name = "other" })
      local difference = weft.diff(weft.snapshot(bytes), world:snapshot())[1]
      assert.same({ text, "other" }, { difference.before, difference.after })
      world:restore(weft.snapshot(bytes))
      assert.equal(text, world:get(e, Unit).name)
      assert.same({ hp = 0, name = text, titles = { "", "" } }, copy)
    end
  end)

  it("is never cut inside a character by a message", function()
    local Mood = world:component("Mood", "enum { calm } mood;")
    local _, message =
      pcall(world.spawn, world, { [Mood] = { mood = "a" .. ("\195\169"):rep(99) } })
    assert.matches("\195\169", message, 1, true)
    assert.is_nil(message:gsub("\195\169", ""):find("[\128-\255]"))
  end)

  it("is hashed by its text, however it came to be", function()
    local function hash(fill)
      local other = scene()
      fill(other, other:component("Name", "string a, b;"))
      return other:hash()
    end
    local direct = hash(function(other, Name)
      other:spawn({ [Name] = { a = "ab", b = "" } })
    end)
    assert.equal(
      direct,
      hash(function(other, Name)
        local name = other:mut(other:spawn({ [Name] = { a = "a longer one", b = "x" } }), Name)
        name.a, name.b = "ab", ""
      end)
    )
    assert.not_equal(
      direct,
      hash(function(other, Name)
        other:spawn({ [Name] = { a = "a", b = "b" } })
      end)
    )
  end)

  it("is read and assigned in parallel bodies, commands, events and buffers", function()
    local Said = world:event("Said", "string text;")
    local Lines, Log = world:buffer("Lines", "string", 8), world:resource("Log", "string last;")
    local Own, reader = Unit, world:reader(Said)
    world:spawn_many(4000, { [Unit] = true }, function(index, _, row)
      row[Unit].hp, row[Unit].name = index, "unit " .. index
    end)
    schedule:query_system("rename", {
      query = { weft.mut(Unit), weft.Entity },
      writes = { Said },
      parallel = true,
      each = function(ctx, unit, e)
        unit.name = unit.name:upper()
        ctx:set(e, Own, { titles = { unit.name .. "!" } })
        if unit.hp % 1000 == 0 then
          ctx:emit(Said, { text = unit.name })
        end
      end,
    })
    schedule:chunked_system("copy", {
      chunks = 8,
      reads = { Said },
      writes = { Lines },
      execute = function(ctx)
        local lines = ctx:write(Lines)
        for said in ctx:events(Said) do
          lines[ctx.chunk_index] = lines[ctx.chunk_index] .. said.text:sub(6, 6)
        end
      end,
    })
    schedule:system("log", {
      reads = { Lines },
      writes = { Log },
      run = function(ctx)
        ctx:write(Log).last = ctx:read(Lines)[7]
      end,
    })
    assert(schedule:run(1))
    world:query({ Unit }):each(function(unit)
      assert(unit.name == "UNIT " .. unit.hp and unit.titles[0] == unit.name .. "!")
    end)
    assert.equal("0123", world:read(Log).last)
    local kept = {}
    for said in reader:read() do
      kept[#kept + 1] = said
    end
    assert(schedule:run(1))
    reader:read()
    assert.same({ 4, "UNIT 3000" }, { #kept, kept[4].text })
  end)

  it("counts as a change only if its text is another", function()
    local e, seen = world:spawn({ [Unit] = { name = "abc" } }), 0
    schedule:query_system("look", {
      query = { Unit },
      changed = { Unit },
      each = function()
        seen = seen + 1
      end,
    })
    local counts = {}
    for index, name in ipairs({ "abc", "abc", "abd", "abd" }) do
      world:mut(e, Unit).name = "between"
      world:mut(e, Unit).name = name
      schedule:run(1)
      world:mut(e, Unit).name = name
      world:set(e, Unit, { name = name })
      schedule:run(1)
      counts[index] = seen
    end
    assert.same({ 1, 2, 3, 4 }, counts)
  end)

  it("is refused by name where it cannot be", function()
    local e = world:spawn({ [Unit] = true })
    raises(function()
      world:mut(e, Unit).name = 5
    end, "Unit.name must be a string, but is 5")
    raises(function()
      world:context("Input", "int key; string typed;")
    end, 'the field "typed" of Input is a string, which a context cannot have')
    raises(function()
      schedule:follow_up("later", "Unit who;", function() end)
    end, '"who"', "holds a string or a list")
    raises(function()
      world:pointer(world:buffer("Lines", "string", 1))
    end, "Lines has strings or lists")
  end)

  it("in an event that outlived its body is never a freed one", function()
    local Said, kept = world:event("Said", "string text;", { capacity = 2 }), nil
    schedule:system("hear", {
      reads = { Said },
      run = function(ctx)
        for said in ctx:events(Said) do
          kept = kept or said
        end
      end,
    })
    world:emit(Said, { text = ("x"):rep(2 ^ 20) })
    assert(schedule:run(1))
    for _ = 1, 9 do
      world:emit(Said, { text = "later" })
    end
    assert.is_true(kept.text == "" or kept.text == "later")
  end)

  it("in a row that outlived its loop is never a freed one", function()
    local kept
    local e = world:spawn({ [Unit] = { name = ("x"):rep(2 ^ 20) } })
    world:query({ Unit }):each(function(unit)
      kept = unit
    end)
    world:set(e, Position)
    world:destroy(e)
    assert.equal("", kept.name)
    world:spawn_many(8, { [Unit] = true })
    collectgarbage()
    assert.is_string(kept.name)
  end)
end)
