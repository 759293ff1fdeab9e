local support = require("tests.lua.support")
local weft = require("weft")

local expect, raises = support.expect, support.raises

describe("for_each", function()
  local world, Marks, writes
  before_each(function()
    world = weft.world({ threads = 3, share_always = true })
    Marks = world:buffer("Marks", "int", 1000)
    writes = { writes = { Marks } }
  end)

  local function sum()
    local total, marks = 0, world:read(Marks)
    for index = 0, #marks - 1 do
      total = total + marks[index]
    end
    return total
  end

  it("runs each item once, with the captures of that call", function()
    for amount = 1, 3 do
      world:for_each(1000, function(ctx, i)
        local marks = ctx:write(Marks)
        marks[i] = marks[i] + amount
      end, writes)
    end
    world:for_each(0, function()
      error("no items")
    end)
    assert.equal(6000, sum())
  end)

  it("brings a thread up to date that missed thousands of changes #threads", function()
    local meet, round = support.meet, 0
    local function body(ctx, i)
      if ctx.chunk_count == 2 then
        meet(ctx, Marks, round + i, round + 1 - i)
        ctx:write(Marks)[10 + i] = round
      end
    end
    world:for_each(2, body, writes)
    for step = 1, 2500 do
      round = step
      world:for_each(1, body, writes)
    end
    round = 2
    world:for_each(2, body, writes)
    assert.same({ 2, 2 }, { world:read(Marks)[10], world:read(Marks)[11] })
  end)

  it("takes a native body", function()
    world:for_each(1000, support.native("mark"), writes)
    assert.equal(1000, sum())
  end)

  it("stays on the caller below its minimum", function()
    world:for_each(1000, function(ctx, i)
      ctx:write(Marks)[i] = 1 + ctx.thread_index
    end, { writes = { Marks }, minimum = 1001, chunk = 1 })
    assert.equal(1000, sum())
  end)

  it("stays on its thread inside another", function()
    world:for_each(10, function(outer, i)
      local thread = outer.thread_index
      outer:for_each(100, function(inner, j)
        expect(inner.thread_index == thread)
        inner:write(Marks)[i * 100 + j] = i
      end)
    end, writes)
    assert.equal(4500, sum())
  end)

  it("works from an owner body, within that body's access", function()
    local schedule, Other = world:schedule(), world:buffer("Other", "int", 1)
    schedule:system("fill", {
      writes = { Marks },
      run = function(ctx)
        local target = ctx.tick == 0 and Marks or Other
        ctx:for_each(1000, function(inner, i)
          inner:write(target)[i] = inner.dt
        end)
      end,
    })
    support.run(schedule, 1, 2)
    assert.equal(2000, sum())
    support.faults(schedule, "for_each_spec.lua:", "Other")
  end)

  it("applies commands in item order, with their observers", function()
    local Number, order = world:component("Number", "int n;"), {}
    local schedule = world:schedule()
    schedule:observe("add", Number, function(ctx, entity)
      order[#order + 1] = ctx:get(entity, Number).n
    end)
    world:for_each(200, function(ctx, i)
      ctx:spawn({ [Number] = { n = i + 1 } })
    end, { chunk = 1 })
    for index = 1, 200 do
      assert.equal(index, order[index])
    end
  end)

  it("raises a failure after the join, and works again", function()
    raises(function()
      world:for_each(1000, function(_, i)
        expect(i ~= 500, "bad item")
      end)
    end, "bad item")
    world:for_each(1000, support.native("mark"), writes)
    assert.equal(1000, sum())
  end)

  it("refuses bad arguments and what cannot cross", function()
    raises(function()
      world:for_each(-1, print)
    end, "at least 0")
    raises(function()
      world:for_each(1, print, { chunks = 1 })
    end, 'did you mean "chunk"')
    raises(function()
      local total = 0
      world:for_each(1, function(_, i)
        total = total + i
      end)
    end, "assigns the upvalue 'total'")
  end)
end)
