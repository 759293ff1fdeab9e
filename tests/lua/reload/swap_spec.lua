local Game = require("tests.lua.reload.game")

local MOVING = [[
  local Position = world:component("Position", "float x, y;")
  local Moved = world:event("Moved", "float x;")
  local STEP = require("rules").step
  world:grid({ position = Position, cell_size = 4, columns = 8, rows = 8, wrap = true })
  schedule:startup("populate", function()
    world:spawn_many(300, { [Position] = {} }, function(i, _, row) row[Position].y = i % 32 end)
  end)
  schedule:query_system("move", { query = { weft.mut(Position) }, writes = { Moved },
    parallel = true, tier = { 0 }, cell_amortize = 3,
    each = function(ctx, position)
      position.x = position.x + ctx:random() * STEP * ctx.amortized_dt
      if ctx:random() < 0.05 then ctx:emit(Moved, { x = position.x }) end
    end })
  schedule:system("breed", { reads = { Moved }, before = "move", run = function(ctx)
    for moved in ctx:events(Moved) do ctx:spawn({ [Position] = { x = moved.x } }) end
  end })
]]

local function logging(name, options)
  local text = "schedule:system(%q, { %s run = function() log[#log + 1] = %q end }) "
  return text:format(name, options or "", name)
end

-- Logs the value of an expression that a worker VM computes.
local function computing(expression)
  return ([[
    local Out = world:buffer("Out", "double", 8)
    schedule:chunked_system("compute", { chunks = 8, writes = { Out },
      execute = function(ctx) ctx:write(Out)[ctx.chunk_index] = %s end })
    schedule:system("show", { reads = { Out }, run = function(ctx)
      local sum = 0
      for index = 0, 7 do sum = sum + ctx:read(Out)[index] end
      log[#log + 1] = sum / 8
    end })
  ]]):format(expression)
end

describe("a reload", function()
  local game

  local function start(...)
    game = Game.start(...)
  end

  local function start_moving()
    start(MOVING, { ["rules.lua"] = "return { step = 2 }" })
  end

  local function hash_without_reload(ticks)
    start_moving()
    game:run(ticks)
    local hash = game.world:hash()
    game:close()
    return hash
  end

  after_each(function()
    game:close()
  end)

  it("of the same text leaves the hash of a run without one", function()
    local expected = hash_without_reload(10)
    start_moving()
    for _ = 1, 5 do
      assert(game.world:reload())
      game:run(2)
    end
    assert.equal(expected, game.world:hash())
    assert.equal(10, game.schedule:tick())
  end)

  local WIDER = MOVING:gsub("float x, y;", "double x, y, z;"):gsub("columns = 8", "columns = 4")
  local FAILURES = {
    ["a syntax error"] = { "if then", "game.lua:%d+:" },
    ["an error at load"] = { "error('early')", "game.lua:%d+: early" },
    ["a missing module"] = { "require('absent')", "'absent' not found" },
    ["a failed build"] = { logging("late", "after = 'nobody',"), "nobody" },
    ["a cycle"] = { logging("late", "after = 'move', before = 'breed',"), "cycle" },
    ["a change of data at the top level"] = { "world:spawn({})", "startup" },
    ["a bad schema"] = { "world:component('Bad', 'float *x;')", "Bad" },
    ["a capture that cannot cross"] = { "local f = io.stdout " .. computing("f and 1"), "'f'" },
    ["a body that assigns an upvalue"] = { "local n " .. computing("1 n = 1"), "upvalue 'n'" },
  }
  for kind, failure in pairs(FAILURES) do
    it("that fails on " .. kind .. " changes nothing", function()
      local expected = hash_without_reload(6)
      start_moving()
      game:run(3)
      local hash, rules = game.world:hash(), package.loaded.rules
      game.files["rules.lua"] = "return { step = 9 }"
      game:save(WIDER .. "world:tag('New') world:state('new', {}).seen = true " .. failure[1])
      local reloaded, message = game.world:poll()
      assert.is_nil(reloaded)
      assert.matches(failure[2], message)
      assert.is_false(game.world:poll())
      assert.equal(hash, game.world:hash())
      assert.equal(rules, package.loaded.rules)
      assert.is_nil(game.world:find("New"))
      game:run(3)
      assert.equal(expected, game.world:hash())
      assert(game:reload(WIDER))
      game:run()
    end)
  end

  it("changes systems, order and phases together", function()
    start(logging("a") .. logging("b") .. logging("gone"))
    assert.equal("a b gone", game:run())
    local phases = "schedule:phases('early', 'late') "
    assert(game:reload(phases .. logging("a", "phase = 'late',") .. logging("b") .. logging("new")))
    assert.equal("b new a", game:run())
  end)

  it("replaces observers", function()
    local source = [[
      local Tag = world:tag("Tag")
      schedule:observe("add", Tag, function() log[#log + 1] = %q end)
      schedule:system("spawn", { run = function() world:spawn({ [Tag] = true }) end })]]
    start(source:format("old"))
    assert.equal("old", game:run())
    assert(game:reload(source:format("new")))
    assert.equal("new", game:run())
  end)

  it("takes changed modules to every worker VM", function()
    local files = { ["a.lua"] = "return { f = require('b') }" }
    files["b.lua"] = "return function() return 1 end"
    start("local a = require('a') " .. computing("a.f()"), files)
    assert.equal("1", game:run())
    assert.is_false(game.world:poll())
    files["b.lua"] = "return function() return 2 end"
    assert.is_true(game.world:poll())
    assert.equal("2", game:run())
  end)

  it("covers a module that only a worker body requires", function()
    local files = { ["late.lua"] = "return { n = 1 }" }
    start(computing("require('late').n * require('ffi').sizeof('char')"), files)
    assert.equal("1", game:run())
    files["late.lua"] = "return {"
    assert.matches("late.lua:1:", select(2, game.world:poll()))
    files["late.lua"] = "return { n = 2 }"
    assert.is_true(game.world:poll())
    assert.equal("2", game:run())
  end)

  it("applies a captured table that becomes a number, or gains a nested table", function()
    start("local t = { n = 1 } " .. computing("t.n"))
    assert.equal("1", game:run())
    assert(game:reload("local t = 2 " .. computing("t")))
    assert.equal("2", game:run())
    assert(game:reload("local t = { inner = { n = 3 } } " .. computing("t.inner.n")))
    assert.equal("3", game:run())
  end)

  it("runs the old schedule on while the file is empty or half written", function()
    start(logging("old"))
    game:save(logging("new"))
    local whole = game.files["game.lua"]
    for length = 0, #whole - 1, 7 do
      game.files["game.lua"] = whole:sub(1, length)
      assert.is_nil(game.world:poll())
      assert.equal("old", game:run())
    end
    game.files["game.lua"] = whole
    assert.is_true(game.world:poll())
    assert.equal("new", game:run())
  end)

  it("runs a startup once per name, and a failed one again", function()
    local startup = "schedule:startup(%q, function() log[#log + 1] = %s end) "
    start(startup:format("one", "1"))
    assert.equal("1", game:run())
    assert(game:reload(startup:format("one", "1") .. startup:format("two", "error('no')")))
    assert.is_nil(game.schedule:run(1))
    assert(game:reload(startup:format("one", "1") .. startup:format("two", "2")))
    assert.is_true(game.schedule:faulted())
    game.schedule:reset()
    assert.equal("2", game:run(2))
  end)

  it("keeps state, bound contexts and switched-off systems", function()
    local source = logging("off")
      .. [[
      local state = world:state("state", { n = 0 })
      local Input = world:context("Input", "int n;")
      schedule:system("count", { context = Input, run = function(ctx)
        state.n = state.n + ctx.context.n
        log[#log + 1] = state.n
      end })]]
    start(source)
    game.schedule:bind(game.world:find("Input"), { n = 5 })
    game.schedule:enable("off", false)
    assert.equal("5", game:run())
    assert(game:reload((source:gsub("int n;", "char pad; double n;"))))
    assert.equal("10", game:run())
  end)

  it("keeps the event cursor of a system that keeps its name", function()
    local reader = [[
      local Ping = world:event("Ping", "int n;")
      schedule:system(%q, { reads = { Ping }, run = function(ctx)
        for ping in ctx:events(Ping) do log[#log + 1] = ping.n end
      end })]]
    start(reader:format("reader"))
    game.world:emit(game.world:find("Ping"), { n = 1 })
    assert.equal("1", game:run())
    game.world:emit(game.world:find("Ping"), { n = 2 })
    assert(game.world:reload())
    assert.equal("2", game:run())
  end)

  it("swaps several scripts together, or none", function()
    local function other(name)
      return "return function(_, schedule, log) " .. logging(name) .. " end"
    end
    start(logging("a"), { ["draw.lua"] = other("x") })
    local draw = game.world:load("draw.lua", {
      args = game.log,
      read = function(path)
        return game.files[path]
      end,
    })
    game.files["draw.lua"] = "("
    assert.is_nil(game:reload(logging("b")))
    assert(draw:run(1))
    assert.equal("x a", game:run())
    game.files["draw.lua"] = other("y")
    assert(game.world:poll())
    assert(draw:run(1))
    assert.equal("y b", game:run())
    draw:close()
    game.files["draw.lua"] = "("
    assert.is_false(game.world:poll())
  end)

  it("is refused inside a run", function()
    start("schedule:system('a', { run = function() world:reload() end })")
    local _, fault = game.schedule:run(1)
    assert.matches("game.lua:2: .*reload", fault.errors[1].message)
  end)

  it("done 10,000 times with 20 components keeps memory flat #slow", function()
    local source = [[
      for index = 1, 20 do
        world:component("C" .. index, ("float a, b, c, d, e, f, g, h%d;"):format(index))
      end
      schedule:query_system("touch", { query = { weft.mut(world:find("C1")) },
        each = function(_, c) c.a = c.a + 1 end })]]
    start(source, nil, {})
    local entity = game.world:spawn({ [game.world:find("C1")] = true })
    local function kilobytes_after(reloads)
      for index = 1, reloads do
        assert(game.world:reload())
        game:run(index % 100 == 0 and 1 or 0)
      end
      jit.flush()
      collectgarbage()
      collectgarbage()
      return collectgarbage("count")
    end
    local before = kilobytes_after(1000)
    assert.is_true(kilobytes_after(9000) - before < 200)
    assert.equal(100, game.world:get(entity, game.world:find("C1")).a)
  end)
end)
