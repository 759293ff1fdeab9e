-- Live instances take the new versions of their classes.

local Game = require("tests.lua.reload.game")

-- Each defines Animal, with `legs`, and Wolf, which inherits from it and has `bite`. They are
-- written in the ways of the usual class libraries.
local STYLES = {}

STYLES["plain metatables"] = [[
  local Animal = {} Animal.__index = Animal
  local Wolf = setmetatable({}, Animal) Wolf.__index = Wolf
  local function new() return setmetatable({}, Wolf) end]]

STYLES["a constructor that sets __index"] = [[
  local Animal = {}
  function Animal:new() self.__index = self return setmetatable({}, self) end
  local Wolf = Animal:new()
  local function new() return Wolf:new() end]]

STYLES["a metatable for each instance"] = [[
  local Animal = {}
  local Wolf = setmetatable({}, { __index = Animal })
  local function new() return setmetatable({}, { __index = Wolf }) end]]

STYLES["a protected metatable"] = [[
  local Animal = {} Animal.__index = Animal
  local Wolf = setmetatable({ __metatable = "hands off", __newindex = error }, Animal)
  Wolf.__index = Wolf
  local function new() return setmetatable({}, Wolf) end]]

STYLES["a dictionary of methods apart from the class"] = [[
  local function class(base)
    local methods = setmetatable({}, base and base.__instanceDict)
    methods.__index = methods
    return setmetatable({ __instanceDict = methods }, { __newindex = methods })
  end
  local Animal = class()
  local Wolf = class(Animal)
  local function new() return setmetatable({ class = Wolf }, Wolf.__instanceDict) end]]

STYLES["Penlight's class"] = [[
  local class = require("pl.class")
  local Animal = class()
  function Animal.legs() return VERSION * 10 end
  local Wolf = class(Animal)
  local function new() return Wolf() end]]

local function zoo(version, style)
  local text = (style or STYLES["plain metatables"])
    .. [[
    function Animal.legs() return VERSION * 10 end
    function Wolf.bite() return VERSION end
    return { Animal = Animal, Wolf = Wolf, make = new, tuning = { speed = VERSION } }]]
  return (text:gsub("VERSION", version))
end

local SCRIPT = [[
  local zoo = require("zoo")
  local Brain = world:object("Brain")
  schedule:startup("spawn", function() world:spawn({ [Brain] = zoo.make() }) end)
  schedule:query_system("act", { query = { Brain }, each = function(_, wolf)
    log[#log + 1] = wolf:bite() .. "/" .. wolf:legs()
  end })]]

describe("after a reload", function()
  local game, state

  local function start(script, files)
    game = Game.start(script or "require('zoo')", files or { ["zoo.lua"] = zoo(1) })
    state = not script and game.world:state("kept") or nil
    return package.loaded.zoo
  end

  local function reload(text)
    game.files["zoo.lua"] = text
    assert(game.world:reload())
    return package.loaded.zoo
  end

  after_each(function()
    game:close()
  end)

  for name, style in pairs(STYLES) do
    it("an object has its class's new methods, with " .. name, function()
      start(SCRIPT, { ["zoo.lua"] = zoo(1, style) })
      assert.equal("1/10", game:run())
      for version = 2, 3 do
        reload(zoo(version, style))
        assert.equal(version .. "/" .. version * 10, game:run())
      end
    end)
  end

  it("instances keep their identity and fields at any depth, in cycles and as keys", function()
    local old = start()
    local leader, cub, key, last = old.make(), old.make(), old.make(), state
    leader.cub, cub.mother, cub.age = cub, leader, 3
    state.packs = { { leader }, [key] = "key" }
    for _ = 1, 200000 do
      last.next = {}
      last = last.next
    end
    last.wolf = old.make()
    local new = reload(zoo(2))
    for _, wolf in ipairs({ leader, cub, key, last.wolf }) do
      assert.equal(new.Wolf, getmetatable(wolf))
    end
    assert.equal(leader, state.packs[1][1].cub.mother)
    assert.same({ 3, "key" }, { cub.age, state.packs[key] })
  end)

  it("classes in fields and keys are new, and a module's data is not", function()
    local style = STYLES["a dictionary of methods apart from the class"]
    local old = start(nil, { ["zoo.lua"] = zoo(1, style) })
    state.wolf, state.born, state.tuning = old.make(), { [old.Wolf] = 7 }, old.tuning
    local new = reload(zoo(2, style))
    assert.equal(new.Wolf, state.wolf.class)
    assert.equal(7, state.born[new.Wolf])
    assert.is_nil(state.born[old.Wolf])
    assert.equal(old.tuning, state.tuning)
  end)

  it("a state table that is an instance has the new class", function()
    local old = start()
    local wolf = game.world:state("wolf", old.make)
    reload(zoo(2))
    assert.equal(2, wolf:bite())
  end)

  it("a class that no module holds inherits from the new base", function()
    local old = start()
    local Pup = setmetatable({ super = old.Wolf }, old.Wolf)
    Pup.__index = Pup
    state.pup = setmetatable({}, Pup)
    local new = reload(zoo(2))
    assert.equal(2, state.pup:bite())
    assert.equal(new.Wolf, state.pup.super)
  end)

  it("a worker sees the new methods of a captured instance", function()
    start(
      [[
      local pack = world:state("pack", function() return { leader = require("zoo").make() } end)
      require("zoo")
      local Bite = world:component("Bite", "int32_t n;")
      schedule:startup("spawn", function() world:spawn({ [Bite] = {} }) end)
      schedule:query_system("bite", { query = { weft.mut(Bite) }, parallel = true,
        each = function(_, bite) bite.n = pack.leader:bite() end })
      schedule:query_system("tell", { query = { Bite }, each = function(_, b) log[1] = b.n end })]]
    )
    assert.equal("1", game:run())
    reload(zoo(2))
    assert.equal("2", game:run())
  end)

  it("no instance has changed if the reload failed at its last step", function()
    start(SCRIPT)
    assert.equal("1/10", game:run())
    game.files["zoo.lua"] = zoo(2)
    local broken = SCRIPT .. ' schedule:system("late", { after = { "absent" }, run = print })'
    assert.is_nil((game:reload(broken)))
    assert.equal("1/10", game:run())
    assert(game:reload(SCRIPT))
    assert.equal("2/20", game:run())
  end)

  it("an instance keeps a class that is gone, until it comes back", function()
    state = { wolf = start().make() }
    game.world:state("pack", state)
    for _, text in ipairs({ "return {}", "return { Wolf = { Grey = {} } }", "return {}" }) do
      reload(text)
      assert.equal(1, state.wolf:bite())
    end
    reload(zoo(4))
    assert.equal(4, state.wolf:bite())
  end)

  it("a class is not mistaken for what has taken over an alias of it", function()
    local script = "require('zoo') require('favourite')"
    local function pair(first, second)
      return ([[
        local Wolf, Bear = { name = "wolf" }, { name = "bear" }
        Wolf.__index, Bear.__index = Wolf, Bear
        return { %s, %s, kinds = { Wolf = Wolf, Bear = Bear } }]]):format(first, second)
    end
    local files = { ["zoo.lua"] = pair("Wolf", "Bear") }
    files["favourite.lua"] = "return require('zoo')[1]"
    local wolf = setmetatable({}, start(script, files).kinds.Wolf)
    game.world:state("wolf", wolf)
    local new = reload(pair("Bear", "Wolf"))
    assert.equal(new.kinds.Wolf, getmetatable(wolf))
  end)

  it("a class whose module only a body requires is new too", function()
    local script = SCRIPT:gsub("local zoo = [^\n]*", ""):gsub("zoo%.make", "require('zoo').make")
    start(script)
    assert.equal("1/10", game:run())
    for version = 2, 3 do
      reload(zoo(version))
      assert.equal(version .. "/" .. version * 10, game:run())
    end
  end)

  it("what only the globals or another world hold is left alone", function()
    local old = start()
    local other = Game.start(SCRIPT, { ["zoo.lua"] = zoo(1) })
    other:run()
    rawset(_G, "LOOSE_WOLF", old.make())
    finally(function()
      rawset(_G, "LOOSE_WOLF", nil)
      other:close()
    end)
    other.world:state("wolf", old.make)
    state.globals, state.world = _G, other.world
    reload(zoo(2))
    assert.equal(1, rawget(_G, "LOOSE_WOLF"):bite())
    assert.equal(1, other.world:state("wolf"):bite())
    assert.equal("1/10", other:run())
  end)

  it("the modules were not searched if the world has no objects or state", function()
    local function garbage_of_reload()
      collectgarbage()
      collectgarbage("stop")
      local before = collectgarbage("count")
      assert(game.world:reload())
      local kilobytes = collectgarbage("count") - before
      collectgarbage("restart")
      return kilobytes
    end
    local tables = "local list = {} for i = 1, 20000 do list[i] = {} end return list"
    start("require('zoo')", { ["zoo.lua"] = tables })
    local without = garbage_of_reload()
    game.world:state("kept")
    assert.is_true(garbage_of_reload() > 2 * without)
  end)
end)
