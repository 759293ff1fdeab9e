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
    "table.sort(list)",
    "table.move({ 1 }, 1, 1, 1, list)",
    "require('table.clear')(list)",
    "setmetatable(list, {})",
    "for _, value in pairs(list) do if type(value) == 'table' then value[1] = 0 end end",
  }) do
    it("refuses " .. write, function()
      local message = support.fault(with_list(write))
      assert.matches("^game.lua:3: cannot .* captured through 'list'.*ctx.scratch", message)
    end)
  end

  it("refuses a write into a library", function()
    assert.matches("cannot set 'pi'", support.fault("return function() math.pi = 3 end"))
    local aliased = "return function() local m = math local pi = m.pi m.pi = pi end"
    assert.matches("cannot set 'pi'", support.fault(aliased))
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

  local LIST_KEYS = [[
    local function list_keys(object)
      local keys = {}
      for key in pairs(object) do
        keys[#keys + 1] = type(key) == "table" and key.handle or tostring(key)
      end
      return table.concat(keys, " ")
    end
  ]]

  it("is iterated in sorted order", function()
    assert.equal(
      "-1 2.5 10 a b zz false true A B",
      support.result(LIST_KEYS .. [[
      local mixed = { zz = 1, b = 1, a = 1, [10] = 1, [2.5] = 1, [-1] = 1, [true] = 1, [false] = 1 }
      mixed[{ handle = "B" }], mixed[{ handle = "A" }] = 1, 1
      return function() return list_keys(mixed) end]])
    )
  end)

  it("is iterated in the new order after its keys change", function()
    local link, set = support.ship(LIST_KEYS .. [[
      local set = { b = 1, d = 1 }
      return function() return list_keys(set) end, set]])
    assert.equal("b d", link:call())
    set.a, set.c, set.d = 1, 1, nil
    assert.equal("a b c", link:call())
  end)

  it("shares that order with a table that the body made", function()
    assert.equal(
      "a b c d e f g h",
      support.result(LIST_KEYS .. [[
      return function()
        return list_keys({ h = 1, g = 1, f = 1, e = 1, d = 1, c = 1, b = 1, a = 1 })
      end]])
    )
  end)

  it("keeps its methods and operators", function()
    assert.equal(
      "4 <3> true true 10 true",
      support.result(VECTOR .. [[
      return function()
        return two:twice(), one + two, one == also_one, one < two, two(5),
          getmetatable(one) == Vector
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

  it("is unwrapped for code that is not shipped", function()
    local link = support.ship(with_list("return list"))
    link:call()
    local source = "local list = require('weft.capture').unwrap(receiver:get(1)()) "
      .. "return type(list) .. #list"
    assert.equal("table3", link.worker:execute(source))
  end)
end)
