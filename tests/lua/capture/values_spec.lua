local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")
local result = support.result

describe("what a body captures", function()
  it("includes numbers, strings, booleans and nil, exactly", function()
    local text = result(
      [[
      local third, zero, nan, huge = 1 / 3, ..., 0 / 0, -1 / 0
      local text, yes, no, none = "a\0b", true, false
      return function()
        return third == 1 / 3, 1 / zero, nan ~= nan, huge, #text, text:byte(3), yes, no, none
      end]],
      -1 / math.huge
    )
    assert.equal("true -inf true -inf 3 98 true false nil", text)
  end)

  it("keeps cycles and the identity of shared tables", function()
    assert.equal(
      "true true 7",
      result([[
      local shared = { n = 7 }
      local a, b = { shared = shared }, { [shared] = true }
      a.self = a
      return function() return a.self.self == a, b[a.shared], next(b).n end]])
    )
  end)

  it("may be nested to any depth", function()
    local source = [[
      local list
      for index = 1, 20000 do list = { next = list, index } end
      return function()
        local sum, at = 0, list
        while at do sum, at = sum + at[1], at.next end
        return sum
      end]]
    assert.equal("200010000", result(source))
  end)

  it("includes recursive and mutually recursive functions", function()
    assert.equal(
      "55 true",
      result([[
      local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
      local is_odd
      local function is_even(n) return n == 0 or is_odd(n - 1) end
      function is_odd(n) return n ~= 0 and is_even(n - 1) end
      return function() return fibonacci(10), is_even(10) end]])
    )
  end)

  it("keeps lines and variable names for errors", function()
    local message = support.fault("local missing\nreturn function()\nreturn missing.x end")
    assert.matches("game.lua:3: attempt to index upvalue 'missing'", message, 1, true)
  end)

  it("includes the globals that it reads, also in nested functions", function()
    assert.equal(
      "12 nil",
      result([[
      SPEED = 3
      function scale(x) return x * SPEED end
      return function() return (function() return scale(4) end)(), UNSET end]])
    )
  end)

  it("follows setfenv", function()
    assert.equal(
      "1 2",
      result([[
      local first = setfenv(function() return N end, { N = 1 })
      local second = setfenv(function() return N end, { N = 2 })
      return function() return first(), second() end]])
    )
  end)

  it("takes the standard libraries and their functions by name", function()
    assert.equal(
      "3 4 0.5 8 2 function",
      result([[
      local ffi, sqrt, bits, new = require("ffi"), math.sqrt, require("bit"), require("table.new")
      local libraries, degrees = { math = math }, math.deg
      return function()
        return sqrt(9), ffi.sizeof("float"), libraries.math.abs(-0.5), bits.lshift(1, 3),
          #new(4, 0) + 2, degrees(0) == 0 and type(io.stderr.write)
      end]])
    )
  end)

  it("includes what the script added to a library", function()
    finally(function()
      for library, name in pairs({ [math] = "twice", [string] = "shout", [table] = "spread" }) do
        rawset(library, name, nil)
      end
    end)
    assert.equal(
      "8 6 HI 1 2",
      result([[
      function math.twice(x) return 2 * x end
      function string.shout(text) return text:upper() end
      table.spread = unpack
      local held, list = { math }, { 1, 2 }
      return function()
        return math.twice(4), held[1].twice(3), ("hi"):shout(), table.spread(list)
      end]])
    )
  end)

  it("includes handles, also as keys", function()
    local world, schedule, Position, Velocity = general.scene()
    local speeds = { [Velocity] = 2, [Position] = 1 }
    schedule:chunked_system("use", {
      chunks = 1,
      execute = function()
        local first, speed = next(speeds)
        general.expect(first == Position and speed == 1 and speeds[Velocity] == 2)
      end,
    })
    general.run(schedule)
    assert.same({}, world:advice())
  end)

  it("has a fault for a C function of the host that the worker lacks", function()
    _G.host_noise = coroutine.wrap(function() end)
    finally(function()
      _G.host_noise = nil
    end)
    local message = support.fault("return function() host_noise() end")
    assert.matches("game.lua:1: the C function host_noise cannot be used", message, 1, true)
  end)

  it("routes math.random to the body's stream", function()
    local drawn = result("local random = math.random return function() return random(1e9) end")
    assert.equal(drawn, result("return function(ctx) return ctx:random(1e9) end"))
    assert.matches("seed", support.fault("return function() math.randomseed(1) end"))
  end)

  it("can require a module that the owner has loaded", function()
    package.loaded.spec_helpers = { answer = 42 }
    finally(function()
      package.loaded.spec_helpers = nil
    end)
    assert.equal(
      "42",
      support.agreed("return function() return require('spec_helpers').answer end")
    )
    assert.equal("true", result("return function() return require('math') == math end"))
  end)

  it("can require LuaJIT's modules, but no file", function()
    assert.equal("8", result("return function() return require('ffi').sizeof('double') end"))
    local message = support.fault("return function() require('helpers') end")
    assert.matches("game.lua:1: cannot require 'helpers' in a worker body", message, 1, true)
  end)

  it("gets a warning when it is large enough to slow each tick", function()
    local link = support.ship([[
      local map = { tiles = {} }
      for index = 1, 20000 do map.tiles[index] = index end
      return function() return map.tiles[20000] end]])
    assert.equal("20000", link:call())
    assert.matches("^game.lua:3: .*'map.tiles'.*buffer", link.schedule:warnings()[1])
  end)
end)
