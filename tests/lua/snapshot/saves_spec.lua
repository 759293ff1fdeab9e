local Folder = require("tests.lua.loader.folder")
local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

local int64 = require("ffi").typeof("int64_t")

describe("a save", function()
  local folder, path, world, Position, entity, hash

  before_each(function()
    local _
    folder = Folder.new()
    path, world, _, Position = folder:path("game.save"), support.scene()
    entity = world:spawn({ [Position] = { x = 1, y = 2 }, [world:find("Velocity")] = { x = 3 } })
    world:state("progress", { level = 4 })
    hash = world:hash()
    world:save(path)
  end)

  after_each(function()
    folder:remove()
  end)

  it("runs no observer when it loads, and on_restore sees its values", function()
    local other, schedule, Place = support.scene()
    local progress, seen = other:state("progress"), {}
    schedule:observe("add", Place, function(ctx, added)
      seen.observed = ctx:get(added, Place).x
    end)
    schedule:build()
    other:on_restore(function()
      seen.x, seen.level = other:get(entity, Place).x, progress.level
    end)
    other:resume(path)
    assert.same({ x = 1, level = 4 }, seen)
  end)

  it("gives its hash to a world that was used and emptied", function()
    world:destroy(entity)
    for _ = 1, 100 do
      world:destroy(world:spawn({ [Position] = true }))
    end
    world:resume(path)
    assert.equal(hash, world:hash())
  end)

  it("keeps every value when the game gains a field, loses one and reorders its types", function()
    local warnings = {}
    local other = weft.world({
      log = function(_, message)
        warnings[#warnings + 1] = message
      end,
    })
    local Velocity = other:component("Velocity", "double x, y;")
    local Place = other:component("Position", "float z, y;", { z = 9 })
    other:resume(path)
    assert.same({ z = 9, y = 2 }, other:copy(entity, Place))
    assert.same({ x = 3, y = 0 }, other:copy(entity, Velocity))
    support.contains(warnings[1], "Position", "x")
  end)

  it("is refused if it has data of an unknown type, unless that may be dropped", function()
    local other = weft.world()
    local Place, progress = other:component("Position", "float x, y;"), other:state("progress")
    raises(function()
      other:resume(path)
    end, "Velocity", "drop")
    assert.same({ 0, {} }, { other:count(), progress })
    other:resume(path, { drop = true })
    assert.same({ { Place }, { level = 4 } }, { other:components(entity), progress })
  end)

  it("says what is wrong with a file, and leaves the world as it was", function()
    local bytes = folder:read("game.save")
    world:state("progress").level = 5
    for text, message in pairs({
      [""] = "empty",
      [bytes:sub(1, -9)] = "cut short",
      [bytes:sub(1, 8) .. "\99" .. bytes:sub(10)] = "newer",
      ["return { level = 1 } -- a Lua file"] = "not a Weft save",
      [bytes:sub(1, -40) .. "?" .. bytes:sub(-38)] = "damaged",
    }) do
      folder:write("bad.save", text)
      raises(function()
        world:resume(folder:path("bad.save"))
      end, "bad.save", message)
      raises(function()
        weft.snapshot(text)
      end, message)
    end
    raises(function()
      world:resume(folder:path("absent.save"))
    end, "cannot open", "absent.save")
    assert.same({ hash, 5 }, { world:hash(), world:state("progress").level })
  end)

  it("has the bytes of a snapshot, and stays whole when the next one fails", function()
    local bytes = world:snapshot():bytes()
    assert.equal(bytes, folder:read("game.save"))
    world:state("progress").callback = print
    raises(function()
      world:save(path)
    end, "progress.callback")
    assert.equal(bytes, folder:read("game.save"))
  end)
end)

describe("weft.diff", function()
  it("lists what changed, in C data and in Lua values", function()
    local world, _, Position = support.scene()
    local Name, Map = world:component("Name", "char text[8];"), world:buffer("Map", "int64_t", 3)
    local Bag, progress = world:object("Bag"), world:state("progress", { found = { "key" } })
    local first = world:spawn({ [Position] = true, [Name] = { text = "a" }, [Bag] = { gold = 1 } })
    local second = world:spawn({ [Position] = true })
    local before = world:snapshot()
    assert.same({}, weft.diff(before, world:snapshot()))
    assert.same({}, weft.diff(before, weft.snapshot(before:bytes())))

    world:set(first, Name, { text = "bc" })
    world:remove(first, Position)
    world:destroy(second)
    world:write(Map)[2], world:get(first, Bag).gold, progress.found[2] = 5, 2, {}
    local expected = {
      { kind = "component", entity = first, type = "Position", before = true, after = false },
      { kind = "value", entity = first, type = "Name", field = "text", before = "a", after = "bc" },
      { kind = "entity", entity = second, before = true, after = false },
      { kind = "value", type = "Map", index = 2, before = int64(0), after = int64(5) },
      { kind = "object", entity = first, type = "Bag", field = "gold", before = 1, after = 2 },
      { kind = "state", type = "progress", field = "found[2]", after = "<table>" },
    }
    local after = world:snapshot()
    assert.same(expected, weft.diff(before, after))
    assert.same(expected, weft.diff(weft.snapshot(before:bytes()), weft.snapshot(after:bytes())))
  end)

  it("sees another closure, lost sharing, and a change in a set of tables", function()
    local world = weft.world()
    local function closure(value)
      return function()
        return value
      end
    end
    local state =
      world:state("s", { a = {}, fn = closure(1), set = { [{ 1 }] = true, [{ 2 }] = true } })
    state.b = state.a
    local before, fields = world:snapshot(), {}
    assert.same({}, weft.diff(before, world:snapshot()))
    state.b, state.fn, state.set[{ 3 }] = {}, closure(2), true
    for index, difference in ipairs(weft.diff(before, world:snapshot())) do
      fields[index] = difference.field
    end
    assert.same({ "b", "fn", "set[a table]" }, fields)
  end)

  it("tells of the tick when that is all", function()
    local world, schedule = support.scene()
    local before = world:snapshot()
    support.run(schedule, 2)
    local expected = { kind = "course", field = "tick", index = 0, before = 0, after = 2 }
    assert.same({ expected }, weft.diff(before, world:snapshot()))
  end)
end)
