local Game = require("tests.lua.reload.game")
local support = require("tests.lua.support")
local weft = require("weft")

local raises, run = support.raises, support.run

describe("a restore", function()
  local world, schedule, Position

  before_each(function()
    world, schedule, Position = support.scene({ threads = 2 })
  end)

  it("brings a destroyed entity back, each time with the same hash", function()
    local entity = world:spawn({ [Position] = { x = 3 } })
    local hash, snapshot = world:hash(), nil
    for _ = 1, 2 do
      snapshot = world:snapshot(snapshot)
      world:destroy(entity)
      world:restore(snapshot)
      assert.equal(3, world:get(entity, Position).x)
      assert.equal(hash, world:hash())
    end
    assert.equal(snapshot, world:snapshot(snapshot))
  end)

  it("kills what was made since, and a replay issues the same ids", function()
    local snapshot = world:snapshot()
    local entity = world:spawn({ [Position] = true })
    world:restore(snapshot)
    assert.is_false(world:alive(entity))
    assert.equal(entity, world:spawn())
  end)

  it("leaves a peer that rolled back across a spawn like one that did not", function()
    local function play(rolls_back)
      local game = Game.start([[
        local Age = world:component("Age", "int n;")
        schedule:system("breed", { run = function(ctx)
          world:spawn({ [Age] = { n = ctx:random(5) } }) end })
        schedule:query_system("age", { query = { weft.Entity, weft.mut(Age) }, parallel = true,
          each = function(ctx, e, age) age.n = age.n - 1 if age.n < 0 then ctx:destroy(e) end end })
      ]])
      local rows, Age = {}, game.world:find("Age")
      game:run(10)
      if rolls_back then
        local snapshot = game.world:snapshot()
        game.world:spawn_many(50, { [Age] = true })
        game:run(3)
        game.world:restore(snapshot)
      end
      game:run(10)
      game.world:query({ weft.Entity, Age }):each(function(entity)
        rows[#rows + 1] = entity
      end)
      return { rows, game.world:hash(), game.schedule:tick() }
    end
    assert.same(play(false), play(true))
  end)

  it("has kept views follow", function()
    local Score, Map = world:resource("Score", "int n;"), world:buffer("Map", "int", 2)
    local entity = world:spawn({ [Position] = { x = 1 } })
    local position, score, map = world:mut(entity, Position), world:write(Score), world:write(Map)
    map[1] = 7
    local snapshot = world:snapshot()
    score.n = 5
    world:resize(Map, 1000)
    world:destroy(entity)
    world:restore(snapshot)
    assert.same({ 1, 0, 2, 7 }, { position.x, score.n, #map, map[1] })
  end)

  it("reaches the worker bodies that captured a state", function()
    local wind, entity = world:state("wind", { gusts = { 1 } }), world:spawn({ [Position] = true })
    schedule:query_system("blow", {
      query = { weft.mut(Position) },
      parallel = true,
      each = function(_, position)
        position.x = wind.gusts[#wind.gusts]
      end,
    })
    local snapshot = world:snapshot()
    for _, source in ipairs({ snapshot, weft.snapshot(snapshot:bytes()) }) do
      table.insert(wind.gusts, 2)
      run(schedule)
      assert.equal(2, world:get(entity, Position).x)
      world:restore(source)
      run(schedule)
      assert.equal(1, world:get(entity, Position).x)
    end
  end)

  it("clears a fault", function()
    local is_broken = true
    schedule:system("fuse", {
      run = function()
        assert(not is_broken)
      end,
    })
    local snapshot = world:snapshot()
    assert.is_nil(schedule:run(1))
    is_broken = false
    world:restore(snapshot)
    run(schedule)
  end)

  it("leaves alone what is excluded, also in a snapshot from before", function()
    local Camera, camera = world:resource("Camera", "int x;"), world:state("camera", { at = { 1 } })
    local game = world:state("game", { camera = camera, level = 1 })
    local early = world:snapshot()
    world:exclude(Camera)
    world:exclude("camera")
    local late = world:snapshot()
    for index, snapshot in ipairs({ early, late, weft.snapshot(late:bytes()) }) do
      world:write(Camera).x, camera.at[1], game.level, game.camera = index, index, 9, nil
      world:restore(snapshot)
      assert.same({ index, index, 1 }, { world:read(Camera).x, camera.at[1], game.level })
      assert.equal(camera, game.camera)
    end
    raises(function()
      world:exclude(Position)
    end, "a resource or a buffer is needed")
  end)

  it("calls every on_restore, which may change the world and run it", function()
    local seen = {}
    schedule:observe("add", Position, function()
      seen[#seen + 1] = "add"
    end)
    world:on_restore(function()
      error({ code = 7 })
    end)
    world:on_restore(function(given)
      seen[#seen + 1] = given:count()
      given:spawn({ [Position] = true })
      run(schedule)
      seen[#seen + 1] = select(2, pcall(given.close, given)):match("in the middle of a restore")
    end)
    schedule:build()
    local snapshot = world:snapshot()
    world:spawn()
    assert.same({ false, { code = 7 } }, { pcall(world.restore, world, snapshot) })
    assert.same({ 0, "add", "in the middle of a restore" }, seen)
  end)

  it("is refused in a body, and with anything but a snapshot", function()
    local snapshot = world:snapshot()
    schedule:system("cheat", {
      run = function()
        world:restore(snapshot)
      end,
    })
    support.faults(schedule, "cannot restore a snapshot during a run")
    raises(function()
      world:restore(snapshot:bytes())
    end, "must be a snapshot")
    raises(function()
      world:restore(snapshot, { dorp = true })
    end, 'did you mean "drop"')
    raises(function()
      world:snapshot({})
    end, "must be a snapshot")
  end)

  it("works from a world that has closed, and a snapshot can change worlds", function()
    world:spawn({ [Position] = { x = 4 }, [world:object("Bag")] = { "key" } })
    local snapshot, hash = world:snapshot(), world:hash()
    schedule:close()
    world:close()
    for _, source in ipairs({ snapshot, weft.snapshot(snapshot:bytes()) }) do
      local other = support.scene()
      local Bag = other:object("Bag")
      other:restore(source)
      other:restore(other:snapshot(source))
      assert.equal(hash, other:hash())
      other:query({ Bag }):each(function(bag)
        assert.same({ "key" }, bag)
      end)
    end
  end)

  it("makes no garbage once warm, in a world without objects", function()
    local progress = world:state("progress", { level = 1, found = { "key" } })
    world:spawn_many(1000, { [Position] = true })
    world:on_restore(function() end)
    local snapshot
    local function roll()
      for _ = 1, 100 do
        snapshot = world:snapshot(snapshot)
        progress.level = progress.level + 1
        world:restore(snapshot)
      end
      return collectgarbage("count")
    end
    jit.off(roll)
    collectgarbage("stop")
    -- A new trace counts as garbage too, and rare paths compile late.
    local growth
    for _ = 1, 200 do
      local before = collectgarbage("count")
      growth = roll() - before
      if growth == 0 then
        break
      end
    end
    collectgarbage("restart")
    assert.equal(0, growth)
  end)
end)

describe("a snapshot from before a reload", function()
  local SCRIPT = [[
    local Pet, Body = world:object("Pet"), world:component("Body", "%s")
    local Dog = require("dog")
    world:state("home", { dog = setmetatable({}, Dog) })
    schedule:startup("adopt", function()
      world:spawn({ [Pet] = setmetatable({}, Dog), [Body] = { x = 2 } }) end)
    world:on_restore(function() log[#log + 1] = "%s" end)
  ]]
  local DOG = "local Dog = {} Dog.__index = Dog function Dog.speak() return '%s' end return Dog"

  it("gets the new layouts, classes and on_restore", function()
    local game = Game.start(SCRIPT:format("int x;", "old"), { ["dog.lua"] = DOG:format("woof") })
    local world = game.world
    game:run()
    local snapshot, entity = world:snapshot(), world:query({ weft.Entity }):count()
    world:query({ weft.Entity, world:find("Pet") }):each(function(found)
      entity = found
    end)
    world:destroy(entity)
    world:state("home").dog = nil
    game.files["dog.lua"] = DOG:format("yap")
    assert(
      game:reload(SCRIPT:format("float y, x;", "new") .. "world:state('later', { n = { 1 } })")
    )
    local later = world:state("later")
    later.n[1], later.extra = 2, true
    for _, source in ipairs({ snapshot, weft.snapshot(snapshot:bytes()) }) do
      world:restore(source)
      assert.same({ x = 2, y = 0 }, world:copy(entity, world:find("Body")))
      assert.equal("yap", world:get(entity, world:find("Pet")).speak())
      assert.equal("yap", world:state("home").dog.speak())
      assert.same({ n = { 1 } }, later)
      assert.equal("new", game:run())
    end
  end)
end)
