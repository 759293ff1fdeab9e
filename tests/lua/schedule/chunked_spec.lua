local support = require("tests.lua.support")
local weft = require("weft")

local expect = support.expect
local faults = support.faults

describe("a chunked system", function()
  local world, schedule, Marks
  before_each(function()
    world = weft.world({ threads = 3, share_always = true })
    schedule, Marks = world:schedule(), world:buffer("Marks", "int", 10)
  end)

  local function marks()
    local list, view = {}, world:read(Marks)
    for index = 0, #view - 1 do
      list[index + 1] = view[index]
    end
    return table.concat(list, " ")
  end

  local function add(options)
    options.chunks, options.writes = options.chunks or 2, { Marks }
    options.execute = not options.native
        and function(ctx, record)
          local view = ctx:write(Marks)
          view[ctx.chunk_index] = view[ctx.chunk_index] + (record and record.amount or 1)
        end
      or nil
    schedule:chunked_system("mark", options)
  end

  it("slices a length into whole shares", function()
    schedule:chunked_system("slice", {
      chunks = 4,
      writes = { Marks },
      execute = function(ctx)
        local first, stop = ctx:slice(10)
        for index = first, stop - 1 do
          ctx:write(Marks)[index] = ctx.chunk_index + ctx.chunk_count
        end
        local _, last = ctx:slice(2 ^ 53 - 1)
        expect(ctx.chunk_index < 3 or last == 2 ^ 53 - 1)
      end,
    })
    support.run(schedule)
    assert.equal("4 4 4 5 5 5 6 6 7 7", marks())
  end)

  it("runs as many chunks as prepare says for that tick", function()
    local answers = { [0] = 0, 5, -1, nil }
    add({
      prepare = function(ctx)
        return answers[ctx.tick]
      end,
    })
    support.run(schedule, 4)
    assert.equal("3 3 1 1 1 0 0 0 0 0", marks())
  end)

  for _, answer in ipairs({ -2, 1.5, 0 / 0, "2", true, 2 ^ 70 }) do
    it("faults when prepare returns " .. tostring(answer), function()
      add({
        prepare = function()
          return answer
        end,
      })
      faults(schedule, "prepare returned")
    end)
  end

  for _, checks in ipairs({ true, false }) do
    it("gives chunk i record i, with checks " .. tostring(checks), function()
      world = weft.world({ threads = 3, share_always = true, checks = checks })
      schedule, Marks = world:schedule(), world:buffer("Marks", "int", 4)
      add({
        record = "int amount;",
        prepare = function(_, plan)
          local records = plan:reset(3)
          records[0].amount, records[2] = 5, { amount = 7 }
          return 3
        end,
      })
      support.run(schedule)
      assert.equal("5 0 7 0", marks())
    end)
  end

  it("faults on too few records, on stale ones, and past their end", function()
    add({
      record = "int amount;",
      prepare = function(ctx, plan)
        if ctx.tick == 0 then
          plan:reset(1)
        elseif ctx.tick == 1 then
          plan:reset(2)[2].amount = 1
        end
      end,
    })
    for _, message in ipairs({ "1 records for 2 chunks", "out of bounds", "0 records" }) do
      faults(schedule, message)
      schedule:reset()
    end
  end)

  it("takes a native body and a native prepare beside a Lua should_run", function()
    add({
      native = support.native("mark"),
      prepare = support.native("three_chunks"),
      should_run = function(ctx)
        return ctx.tick == 1
      end,
    })
    support.run(schedule, 3)
    assert.equal("1 1 1 0 0 0 0 0 0 0", marks())
  end)

  it("has no entities", function()
    local Frozen = world:tag("Frozen")
    schedule:chunked_system("reach", {
      chunks = 1,
      execute = function(ctx)
        expect(ctx.tick == 0 and ctx:spawn() or ctx:has(1, Frozen))
      end,
    })
    faults(schedule, "chunked_spec.lua", "chunked")
    schedule:reset()
    faults(schedule, "chunked_spec.lua", "chunked")
  end)

  it("reduces into a resource", function()
    local Stats = world:resource("Stats", "int sum, low, high, kept;", { sum = 99, kept = 1 })
    schedule:chunked_system("reduce", {
      chunks = 50,
      reduce = { [Stats] = { sum = "sum", low = "min", high = "max" } },
      execute = function(ctx)
        local stats, value = ctx:write(Stats), ctx.chunk_index + 1
        stats.sum = stats.sum + value
        stats.low, stats.high = math.min(stats.low, value), math.max(stats.high, value)
      end,
    })
    support.run(schedule, 2)
    local stats = world:read(Stats)
    assert.same({ 1275, 1, 50, 1 }, { stats.sum, stats.low, stats.high, stats.kept })
  end)
end)
