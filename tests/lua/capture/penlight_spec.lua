-- A real library, unmodified, from a parallel body.

local support = require("tests.lua.capture.support")

local PRELUDE = [[
  local List, Set, Map = require("pl.List"), require("pl.Set"), require("pl.Map")
  local class, tablex, stringx = require("pl.class"), require("pl.tablex"), require("pl.stringx")
  local seq, pretty, utils = require("pl.seq"), require("pl.pretty"), require("pl.utils")
  local array2d, operator = require("pl.array2d"), require("pl.operator")
  local Animal = class()
  function Animal:_init(name) self.name = name end
  function Animal:speak() return self.name .. " speaks" end
  function Animal:__eq(other) return self.name == other.name end
  local Dog = class(Animal)
  function Dog:speak() return Animal.speak(self) .. " loudly" end
  local rex, primes, vowels = Dog("rex"), List({ 2, 3, 5, 7 }), Set({ "a", "e", "i" })
]]

describe("Penlight, in a worker", function()
  for expression, expected in pairs({
    ["Dog('fido'):speak(), rex:is_a(Animal), Dog('rex') == rex"] = "fido speaks loudly true true",
    ["primes:map(operator.mul, 2):filter(operator.gt, 5)"] = "{6,10,14}",
    ["primes == List({ 2, 3, 5, 7 }), primes:slice(2, 3) .. primes:slice(1, 1)"] = "true {3,5,2}",
    ["Set({ 'a', 'z' }) * vowels, Set({ 'e' }) < vowels"] = "[a] true",
    ["Map({ hp = 3 }):keys(), Map({ hp = 3 }):get('hp')"] = "{hp} 3",
    ["tablex.deepcompare(tablex.deepcopy({ primes }), { primes }), tablex.size(vowels)"] = "true 3",
    ["stringx.split('a b  c'), stringx.title('red ant')"] = "{a,b,c} Red Ant",
    ["stringx.center('x', 3, '-')"] = "-x-",
    ["seq.sum(seq.map(operator.unm, seq.list(primes)))"] = "-17 4",
    ["pretty.write({ 1, { name = 'ant' } }, '')"] = '{1,{name="ant"}}',
    ["array2d.product(operator.mul, { 1, 2 }, primes)[4][2], utils.split('a,b', ',')[2]"] = "14 b",
  }) do
    it("gives " .. expression, function()
      local source = PRELUDE .. "return function() return " .. expression .. " end"
      assert.equal(expected, support.agreed(source))
    end)
  end

  it("faults where it would change what the workers share", function()
    local message = support.fault(PRELUDE .. "return function() primes:append(11) end")
    assert.matches("cannot set [5] in a table captured through 'primes'", message, 1, true)
  end)
end)
