local support = require("tests.lua.support")
local weft = require("weft")

describe("weft.math", function()
  it("gives each function's value", function()
    assert.equal(0.8414709848078965, weft.math.sin(1))
    assert.equal(0.5403023058681398, weft.math.cos(1))
    assert.equal(math.pi / 2, weft.math.atan2(1, 0))
    assert.equal(2.718281828459045, weft.math.exp(1))
    assert.equal(2.302585092994046, weft.math.log(10))
    assert.equal(1000, weft.math.pow(10, 3))
    assert.equal(-math.huge, weft.math.log(0))
    assert.equal("nan", tostring(weft.math.log(-1)))
  end)

  it("refuses what is no number, and a base for the logarithm", function()
    for name, fn in pairs(weft.math) do
      support.raises(function()
        fn("1")
      end, "weft.math." .. name, "must be a number")
    end
    support.raises(function()
      weft.math.atan2(1)
    end, "the x of weft.math.atan2 must be a number, but is nil")
    support.raises(function()
      weft.math.log(8, 2)
    end, "takes no base")
  end)

  it("is the same in a worker body, however that reaches it", function()
    local world, schedule = support.scene()
    local Value = world:component("Value", "double x, y;")
    local functions, sin, options = weft.math, weft.math.sin, { ease = weft.math.exp }
    local function formula(x)
      return sin(x) + functions.cos(x) * weft.math.pow(x, 0.3) + options.ease(-x)
    end
    for index = 1, 500 do
      world:spawn({ [Value] = { x = index / 7 } })
    end
    schedule:query_system("compute", {
      query = { weft.mut(Value) },
      parallel = true,
      each = function(_, value)
        value.y = formula(value.x)
      end,
    })
    support.run(schedule)
    world:query({ Value }):each(function(value)
      assert.equal(formula(value.x), value.y)
    end)
  end)
end)
