local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")
local agreed = support.agreed

--- Sets a field until the test ends.
local restorers = {}
local function lend(object, key, value)
  local before = rawget(object, key)
  table.insert(restorers, 1, function()
    rawset(object, key, before)
  end)
  rawset(object, key, value)
end

describe("in a worker", function()
  after_each(function()
    for _, restore in ipairs(restorers) do
      restore()
    end
    restorers = {}
  end)

  it("_G.name is the bare name", function()
    lend(_G, "SETTINGS", { speed = 3 })
    local source = [[return function()
      return _G.type({}), _G.SETTINGS == SETTINGS, _G.math == math, _G._G == _G, _G.UNSET,
        rawget(_G, "SETTINGS").speed, _G["to" .. "string"](1), package.loaded.string == string
    end]]
    assert.equal("table true true true nil 3 1 true", agreed(source))
  end)

  it("_G follows the owner's changes", function()
    local link = support.ship("return function() return _G.LEVEL and _G.LEVEL.n end")
    assert.equal("nil", link:call())
    lend(_G, "LEVEL", { n = 2 })
    assert.equal("2", link:call())
  end)

  it("a global table that only a computed name leads to is a fault", function()
    lend(_G, "HIDDEN_1", { n = 1 })
    lend(_G, "HIDDEN_2", 2)
    assert.equal(
      "2 table",
      agreed("return function() return _G['HIDDEN_' .. 2], type(_G['HIDDEN_' .. 1]) end")
    )
    local message = support.fault("return function() return _G['HIDDEN_' .. 1].n end")
    general.contains(message, "'_G.HIDDEN_1'", "name it directly")
  end)

  it("a table may fall back on _G", function()
    lend(_G, "GRAVITY", { y = 9 })
    local source = [[
      local module = setmetatable({ own = 1 }, { __index = _G })
      return function()
        return module.own, module.GRAVITY.y, module.math.floor(2.5), module.none
      end]]
    assert.equal("1 9 2 nil", agreed(source))
  end)

  it("a guard on undefined globals raises as in the owner", function()
    local source = [[
      local guarded = setmetatable({ pcall = pcall, KNOWN = 1 }, {
        __index = function(_, name) error("no such global: " .. name, 2) end,
      })
      return setfenv(function()
        return KNOWN, pcall(function() return max_sped or 1 end)
      end, guarded), guarded]]
    assert.equal("1 false game.lua:5: no such global: max_sped", agreed(source))
    local link, guarded = support.ship(source)
    link:call()
    guarded.max_sped = 4
    assert.equal("1 true 4", link:call())
  end)

  it("a wrapped standard function is the wrapper, and calls the original", function()
    local cosh, getn = math.cosh, table.getn -- luacheck: ignore 143
    lend(math, "cosh", function(x)
      return cosh(x) + 100
    end)
    lend(table, "getn", function(list)
      return "length " .. getn(list)
    end)
    lend(math, "tanh", math.sqrt)
    local source = "return function() return math.cosh(0), table.getn({ 7 }), math.tanh(9) end"
    assert.equal("101 length 1 3", agreed(source))
  end)

  it("a wrapper of pairs or math.random gets the worker's", function()
    local source = [[
      local pairs, random = pairs, math.random
      local function keys(t) local all = "" for k in pairs(t) do all = all .. k end return all end
      return function(ctx) return keys({ d = 1, c = 1, b = 1, a = 1 }), random(1e9) end]]
    local drawn = support.result("return function(ctx) return ctx:random(1e9) end")
    assert.equal("abcd " .. drawn, support.result(source))
  end)

  it("what a body compiles sees the owner's globals", function()
    lend(_G, "SPEED", 4)
    assert.equal(
      "6",
      agreed("return function() return loadstring('return SPEED + math.sqrt(4)')() end")
    )
    assert.equal(
      "5",
      agreed("return function() return load('return n', 'n', 't', { n = 5 })() end")
    )
  end)

  it("strings have the owner's operators and methods, for as long as it has", function()
    local strings = getmetatable("")
    local link = support.ship([[return function()
      return select(2, pcall(function() return "hp %d" % 12 end)), ("ab")[2]
    end]])
    assert.matches("attempt to perform arithmetic.* nil$", link:call())
    lend(strings, "__mod", string.format)
    lend(strings, "__index", function(text, key)
      return type(key) == "number" and string.sub(text, key, key) or string[key]
    end)
    assert.equal("hp 12 b", link:call())
    strings.__mod, strings.__index = nil, string
    assert.matches("attempt to perform arithmetic.* nil$", link:call())
  end)

  it("each schedule's strings have the methods of its own tick's start", function()
    local world, first = general.scene()
    local second, Out, suffix = world:schedule(), world:buffer("Out", "int", 1), 1
    lend(string, "scaled", function(text)
      return #text * suffix
    end)
    for _, schedule in ipairs({ first, second }) do
      schedule:chunked_system("use", {
        chunks = 1,
        writes = { Out },
        execute = function(ctx)
          ctx:write(Out)[0] = ("abc"):scaled()
        end,
      })
    end
    for _, step in ipairs({ { first, 1 }, { second, 2 }, { first, 1 }, { second, 2 } }) do
      suffix = step[2]
      general.run(step[1])
      assert.equal(3 * suffix, world:read(Out)[0])
    end
  end)

  it("string.buffer takes a captured table", function()
    if not package.preload["string.buffer"] then
      return pending("this LuaJIT has no string.buffer")
    end
    local source = [[
      local buffer, data = require("string.buffer"), { 1, { name = "ant" } }
      return function()
        return buffer.decode(buffer.encode(data))[2].name, buffer.new():put("a")
      end]]
    assert.equal("ant a", agreed(source))
  end)
end)
