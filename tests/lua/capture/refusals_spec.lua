local support = require("tests.lua.capture.support")

local general = require("tests.lua.support")
local refusal = support.refusal

local function starts(expected, text)
  assert.equal(expected, text:sub(1, #expected))
end

describe("a body is refused", function()
  for _, value in ipairs({ "x", "'text'", "1.5", "nil", "true" }) do
    it("when it assigns " .. value .. " to an upvalue", function()
      local message = refusal("local count\nreturn function(x)\ncount = " .. value .. " end")
      starts([[game.lua:3: system "move" assigns the upvalue 'count']], message)
      assert.matches("reduce", message)
    end)
  end

  it("when it assigns a global", function()
    local message = refusal("return function()\ntotal = 1 end")
    starts([[game.lua:2: system "move" assigns the global 'total']], message)
  end)

  it("when a function inside it assigns an upvalue", function()
    local message = refusal([[local n
      return function() return function() return function()
        n = 1 end end end]])
    starts([[game.lua:3: system "move" assigns the upvalue 'n']], message)
  end)

  it("but not when a function inside it assigns the body's local, even one that shadows", function()
    assert.equal(
      "11 5",
      support.result([[
      local n = 5
      return function()
        local function outer() return n end
        local n = n * 2
        local function step() n = n + 1 end
        step()
        return n, outer()
      end]])
    )
  end)

  local UNCROSSABLE = {
    ["coroutine.create(print)"] = "a coroutine",
    ["io.stdout"] = "a file",
    ["require('ffi').cast('int *', 64)"] = "cdata with a pointer",
    ["require('ffi').new('struct { int *p; }')"] = "cdata with a pointer",
    ["require('ffi').new('int[2][2]')[1]"] = "a reference into other cdata",
    ["require('ffi').typeof('int (*)(int)')"] = "cdata of a type that cannot be declared again",
    ["newproxy()"] = "a userdata",
    ["coroutine.wrap(function() end)"] = "a C function",
    ["('a'):gmatch('.')"] = "a C function",
  }
  for source, what in pairs(UNCROSSABLE) do
    it("when it captures " .. source, function()
      local message = refusal("local thing = " .. source .. "\nreturn function()\nreturn thing end")
      starts([[game.lua:3: system "move" captures 'thing', ]] .. what .. ", which cannot", message)
      assert.matches("; %a+ ", message)
    end)
  end

  it("with the path to a file three tables deep", function()
    local message = refusal([[
      local config = { outputs = { { ["error log"] = io.stderr } } }
      return function() return config end]])
    assert.matches([['config.outputs[1]["error log"]', a file]], message, 1, true)
  end)

  it("with the path through a key or a global", function()
    local body = " return function() return t end"
    assert.matches("'t.<key>'", refusal("local t = { [io.stdout] = 1 }" .. body), 1, true)
    assert.matches("'t.log'", refusal("t = { log = io.stdout }" .. body), 1, true)
  end)

  it("when it captures the world, with what to use instead", function()
    local message = refusal("local world = ... return function() return world end", general.scene())
    assert.matches("captures 'world', which cannot cross to a worker VM; it is the world", message)
  end)

  it("when it is a C function", function()
    assert.matches("is a C function", refusal("return math.sin"))
  end)

  it("with a short path when that is long", function()
    local message = refusal([[
      local list = { io.stdout }
      for _ = 1, 5000 do list = { next = list } end
      return function() return list end]])
    assert.matches("'list.next.next.*%.%.%.', a file", message)
    assert.is_true(#message < 300)
  end)

  it("past the limit on values, and not below it #slow", function()
    local source =
      "local all = {} for i = 1, ... do all[i] = i end return function() return #all end"
    assert.matches("'all'.*limit of 1000000.*buffer", refusal(source, 1000001))
    assert.equal("999000", support.result(source, 999000))
  end)

  it("past the limit on a string's length #slow", function()
    local source = "local text = ... return function() return text end"
    assert.matches("'text', a string longer", refusal(source, ("x"):rep(64 * 2 ^ 20 + 1)))
  end)

  it("and is built once that is mended", function()
    local schedule, _, config = support.system([[
      local config = { log = io.stdout }
      return function() assert(config.log == 1) end, config]])
    general.rejects(schedule, "'config.log', a file")
    config.log = 1
    general.run(schedule)
  end)

  it("at the next tick, for as long as its data holds what cannot cross", function()
    local schedule, _, config, set = support.system([[
      local config = {}
      return function() return config end, config, function(new) config = new end]])
    general.run(schedule)
    config.extra = { log = io.stdout }
    for _ = 1, 2 do
      general.faults(schedule, "game.lua:2: ", "'config.extra.log', a file")
      schedule:reset()
    end
    set({})
    config.more = io.stderr
    general.run(schedule)
  end)

  it("at the next tick, for as long as its data is too large #slow", function()
    local link, set = support.ship(
      [[
      local all = {}
      return function() return #all end, function(n) all = {} for i = 1, n do all[i] = i end end]]
    )
    set(600000)
    assert.equal("600000", link:call())
    set(600001)
    assert.equal("600001", link:call())
    set(1000001)
    assert.matches("'all'.*limit of 1000000", link:fault())
    set(3)
    assert.equal("3", link:call())
  end)
end)

describe("code that a body reaches", function()
  local KIT = [[
    local kit, calls, out, job = {}, 0, io.stdout, coroutine.create(print)
    local ffi, step = require("ffi"), coroutine.wrap(print)
    local pointer = ffi.cast("int *", 64)
    function kit.half(x, is_counted)
      if is_counted then calls = calls + 1 end
      return x / 2
    end
    function kit.reset() calls = 0 end
    function kit.total() return function() TOTAL = 1 end end
    function kit.log() out:write("") end
    function kit.resume() return coroutine.resume(job) end
    function kit.step() step() end
    function kit.peek() return ffi.cast("char *", pointer)[0] end
    function kit.types() return type(out), type(job), type(step), type(pointer), out == out end
    kit.stream = io.stderr
  ]]
  local function with_kit(code)
    return KIT .. "return function() " .. code .. " end"
  end

  it("may hold what cannot cross, and assign where it does not run", function()
    assert.equal("2", support.agreed(with_kit("return kit.half(4)")))
    support.agreed(with_kit("return kit.types()"))
  end)

  for code, expected in pairs({
    ["kit.half(4, true)"] = [[:5: system "move", through 'kit.half', assigns the upvalue 'calls']],
    ["kit.reset()"] = [[:8: system "move", through 'kit.reset', assigns the upvalue 'calls']],
    ["kit.total()()"] = [[:9: system "move" assigns the global 'TOTAL']],
    ["kit.log()"] = [[:10: system "move", through 'kit.log', captures 'out', a file, which cannot]],
    ["kit.resume()"] = [[:11: system "move", through 'kit.resume', captures 'job', a coroutine]],
    ["kit.step()"] = [[:12: system "move", through 'kit.step', captures 'step', a C function]],
    ["kit.peek()"] = [[:13: system "move", through 'kit.peek', captures 'pointer', cdata with a]],
    ["return #kit.stream"] = [[:16: system "move", through 'fn', captures 'kit.stream', a file]],
  }) do
    it("faults if it runs " .. code, function()
      starts("game.lua" .. expected, support.fault(with_kit(code)))
    end)

    it("faults even if it catches that of " .. code, function()
      starts(
        "game.lua" .. expected,
        support.fault(with_kit("pcall(function() " .. code .. " end)"))
      )
    end)
  end

  it("keeps its other constants where an assignment was taken out", function()
    local words = {}
    for index = 1, 300 do
      words[index] = ("t.k%d = 'v%d'"):format(index, index)
    end
    local source = [[
      local n
      local function fill(t, sets) %s if sets then n, G = 1.5, 2 end
        return function() if sets then n = nil end return t.k1, t.k300, ({ 7 })[1], 2.5 end end
      return function() return fill({})() end]]
    assert.equal("v1 v300 7 2.5", support.agreed(source:format(table.concat(words, " "))))
  end)
end)
