local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")

local function with_list(expression)
  return "local list = { 10, 20, 30, inner = {} }\nreturn function()\n" .. expression .. "\nend"
end

local VECTOR = [[
  local Vector = {}
  Vector.__index = Vector
  local function new(x) return setmetatable({ x = x }, Vector) end
  function Vector:twice() return 2 * self.x end
  function Vector.__add(a, b) return new(a.x + b.x) end
  function Vector.__eq(a, b) return a.x == b.x end
  function Vector.__lt(a, b) return a.x < b.x end
  function Vector:__call(y) return self.x * y end
  function Vector:__tostring() return "<" .. self.x .. ">" end
  local one, also_one, two = new(1), new(1), new(2)
]]

describe("a captured table", function()
  local READS = {
    ["#list, type(list), rawget(list, 2), list.absent"] = "3 table 20 nil",
    ["unpack(list)"] = "10 20 30",
    ["unpack(list, 2, 2)"] = "20",
    ["table.concat(list, '-', 2), table.maxn(list), table.getn(list)"] = "20-30 3 3",
    ["('2 4'):gsub('%d', { ['2'] = list[1] }), ('inner'):gsub('x', list)"] = "10 4 inner 0",
    ["require('ffi').new('int[3]', list)[2]"] = "30",
    ["next(list)"] = "1 10",
    ["next(list.inner)"] = "nil",
    ["table.move(list, 1, 3, 1, {})[3]"] = "30",
    ["tostring(list):match('^table: 0x%x+$') ~= nil, getmetatable(list)"] = "true nil",
    ["type(newproxy()), type(nil), type({})"] = "userdata nil table",
  }
  for expression, expected in pairs(READS) do
    it("gives " .. expression, function()
      assert.equal(expected, support.result(with_list("return " .. expression)))
    end)
  end

  it("works with ipairs", function()
    local loop = "local sum = 0 for i, v in ipairs(list) do sum = sum + i * v end return sum"
    assert.equal("140", support.result(with_list(loop)))
  end)

  it("has the owner's length, also with holes", function()
    local holed = { 1, 2, 3, 4, 5, 6, 7, 8 }
    holed[2] = nil
    local source = "local t = ... return function() return #t, select('#', unpack(t)) end"
    assert.equal(#holed .. " " .. #holed, support.result(source, holed))
  end)

  for _, write in ipairs({
    "list[1] = 0",
    "list.new = 0",
    "list.inner.x = 0",
    "rawset(list, 1, 0)",
    "table.insert(list, 0)",
    "table.remove(list)",
    "table.sort(list, function(a, b) return a > b end)",
    "table.move({ 1 }, 1, 1, 1, list)",
    "require('table.clear')(list)",
    "setmetatable(list, {})",
    "for _, value in pairs(list) do if type(value) == 'table' then value[1] = 0 end end",
  }) do
    it("refuses " .. write, function()
      local message = support.fault(with_list(write))
      assert.matches("^game.lua:3: .* cannot .* captured through 'list.*ctx.scratch", message)
    end)
  end

  it("refuses a write into a library", function()
    assert.matches("cannot set 'pi'", support.fault("return function() math.pi = 3 end"))
    assert.matches("cannot set 'x'", support.fault("return function() _G.x = 3 end"))
  end)

  it("names the field and the line that changed it", function()
    local message = support.fault([[
      local config = { limits = { speed = 1 } }
      local function slow(limits)
        limits.speed = 0
      end
      return function() slow(config.limits) end]])
    local expected = "game.lua:3: system \"move\", through 'slow', cannot set 'speed' in a table "
    assert.matches(expected .. "captured through 'config.limits'", message, 1, true)
  end)

  it("is whole again after a body has changed it", function()
    local link, set = support.ship([[
      local list, spoils = { 1, 2, name = "a" }, true
      return function()
        if spoils then
          for index = 1, 100 do list[index] = 0 end
          list.name, list.extra = nil, true
          setmetatable(list, {})
          error("and then it fails")
        end
        return #list, list[2], list.name, list.extra, getmetatable(list)
      end, function(new) spoils = new end]])
    assert.matches("and then it fails", link:fault())
    set(false)
    assert.equal("2 2 a nil nil", link:call())
  end)

  it("may be changed for a moment, as in plain Lua", function()
    assert.equal(
      "1 nil",
      support.agreed([[
      local seen = {}
      return function()
        seen.a = 1
        local count = 0
        for key in pairs(seen) do count, seen[key] = count + 1, nil end
        return count, next(seen)
      end]])
    )
  end)

  it("blames the system that changed it, among many that share it", function()
    local world, schedule = general.scene({ threads = 4 })
    local make = support.script([[
      local shared = { n = 0 }
      return function(writes) return function() if writes then shared.n = 1 end end end]])
    for index = 1, 70 do
      schedule:chunked_system("s" .. index, { chunks = 8, execute = make(index == 40) })
    end
    -- Each thread that got one of its chunks has an error.
    for _, failure in ipairs(general.faults(schedule).errors) do
      general.contains(failure.message, 'system "s40" cannot set')
    end
    assert.has_error(function()
      world:for_each(100, make(true))
    end)
    world:for_each(100, make(false))
  end)

  it("leaves the body's own tables writable", function()
    assert.equal(
      "1,20,30",
      support.result(with_list([[
      local own = { unpack(list) }
      table.insert(own, 1)
      table.remove(own, 1)
      table.sort(own)
      return table.concat(own, ",")]]))
    )
  end)

  it("keeps its methods and operators", function()
    assert.equal(
      "4 <3> true true 10 true true true false",
      support.result(VECTOR .. [[
      return function()
        return two:twice(), one + two, one == also_one, one < two, two(5),
          getmetatable(one) == Vector, new(1) == one, new(0) < one, one < new(0)
      end]])
    )
  end)

  it("can be the metatable of a table that the body made", function()
    assert.equal(
      "10 <6> true",
      support.result(
        VECTOR
          .. [[
      return function() return new(5):twice(), new(5) + one, getmetatable(new(5)) == Vector end]]
      )
    )
  end)

  it("inherits through a chain of tables and an __index function", function()
    assert.equal(
      "base own:other nil",
      support.result([[
      local root = setmetatable({ name = "own" }, {
        __index = function(self, key) return self.name .. ":" .. key end,
      })
      local base = setmetatable({ kind = "base" }, { __index = root })
      local leaf = setmetatable({}, { __index = base })
      return function() return leaf.kind, leaf.other, rawget(leaf, "kind") end]])
    )
  end)

  it("follows changes of its metatable", function()
    local link, object, metatable = support.ship([[
      local object, metatable = {}, {}
      return function() return object.x end, object, metatable]])
    setmetatable(object, metatable)
    assert.equal("nil", link:call())
    metatable.__index = { x = 1 }
    assert.equal("1", link:call())
    setmetatable(object, nil)
    assert.equal("nil", link:call())
  end)

  it("keeps the owner's length while holes come and go", function()
    local link, list = support.ship("local t = {} return function() return #t end, t")
    local random = general.random(7)
    for step = 1, 600 do
      local size = step % 200 < 100 and 40 or 6
      for _ = 1, random(5) do
        list[random(size)], list["k" .. random(9)] = random(3) > 1 or nil, random(2) > 1 or nil
      end
      assert.equal(tostring(#list), link:call())
    end
  end)
end)
