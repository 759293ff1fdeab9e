local support = require("tests.lua.support")
local weft = require("weft")

local mut, raises, rejects = weft.mut, support.raises, support.rejects

local function nothing() end

describe("a schedule", function()
  local world, schedule, Position, Velocity
  before_each(function()
    world, schedule, Position, Velocity = support.scene({ threads = 2 })
  end)

  it("runs startups once, then phases, edges and declaration order", function()
    local order = {}
    local function add(name, options)
      options.run = function(ctx)
        order[#order + 1] = name .. ctx.tick
      end
      schedule:system(name, options)
    end
    schedule:phases("early", "late")
    add("d", { phase = "late" })
    add("b", { after = "a", reads = {} })
    add("a", { reads = {}, before = { "c" } })
    add("c", { reads = {} })
    schedule:startup("start", function(ctx)
      order[#order + 1] = "start" .. ctx.dt
    end)
    support.run(schedule, 2, 0.1)
    assert.equal("start0.1 a0 b0 c0 d0 a1 b1 c1 d1", table.concat(order, " "))
    assert.equal(2, schedule:tick())
  end)

  it("takes a new system between runs, and switches one off", function()
    local runs = 0
    support.run(schedule)
    schedule:system("count", {
      should_run = function(ctx)
        return ctx.tick ~= 2
      end,
      run = function()
        runs = runs + 1
      end,
    })
    support.run(schedule, 3)
    schedule:enable("count", false)
    support.run(schedule)
    assert.equal(2, runs)
    raises(function()
      schedule:enable("cuont", true)
    end, 'did you mean "count"')
  end)

  it("runs from a coroutine, and lets a body use its own", function()
    local seen = 0
    schedule:observe("add", Position, function()
      seen = seen + 1
    end)
    schedule:system("spawn", {
      run = function()
        coroutine.wrap(function()
          world:spawn({ [Position] = {} })
        end)()
      end,
    })
    coroutine.wrap(support.run)(schedule, 300)
    assert.equal(300, seen)
  end)

  it("mixes native and Lua bodies and hooks", function()
    local entity = world:spawn({ [Position] = {}, [Velocity] = { x = 1 } })
    schedule:query_system("double", {
      query = { mut(Velocity) },
      should_run = support.native("on_even_ticks"),
      parallel = true,
      each = function(_, velocity)
        velocity.x = velocity.x * 2
      end,
    })
    schedule:query_system("move", {
      query = { mut(Position), Velocity },
      should_run = function(ctx)
        return ctx.tick > 0
      end,
      parallel = true,
      native = support.native("move"),
    })
    support.run(schedule, 3)
    assert.equal(2 + 4, world:get(entity, Position).x)
  end)

  it("gives a bound context to hooks and chunks", function()
    local Wind = world:context("Wind", "float speed, gust;", { gust = 1 })
    local Out = world:buffer("Out", "float", 2)
    schedule:chunked_system("blow", {
      chunks = 2,
      context = Wind,
      writes = { Out },
      should_run = function(ctx)
        ctx.context.gust = ctx.context.gust + 1
        return true
      end,
      execute = function(ctx)
        ctx:write(Out)[ctx.chunk_index] = ctx.context.speed * ctx.context.gust
        if ctx.tick == 2 then
          ctx.context.speed = 0
        end
      end,
    })
    raises(function()
      schedule:run(1)
    end, "Wind", "bound")
    schedule:bind(Wind, { speed = 10 })
    support.run(schedule, 2)
    assert.equal(30, world:read(Out)[1])
    support.faults(schedule, 'system "blow" writes Wind')
  end)

  describe("refuses at the declaration", function()
    for _, case in ipairs({
      { { paralel = true }, 'no option "paralel"; did you mean "parallel"' },
      { { run = nothing }, 'no option "run"' },
      { { batch = nothing }, "both each and batch" },
      { { each = false }, "must be a function" },
      { { native = "fast" }, "both each and native" },
      { { query = false }, "must be a list" },
      { { tier = {} }, "empty set" },
      { { tier = { 4 } }, "0, 1, 2 or 3" },
      { { cell_amortize = 0 }, "at least 1" },
      { { chunks_per_worker = 0.5 }, "an integer" },
      { { neighbors = 6 }, "4 or 8" },
      { { checkerboard = { neighbours = 8 } }, 'did you mean "neighbors"' },
      { { checkerboard = 4 }, "checkerboard" },
      { { after = { 1 } }, "a string" },
      { { reads = { "Position" } }, "item 1 of reads" },
      { { reduce = { "sum" } }, "reduce" },
      { { should_run = "absent" }, "registered no such function" },
      { { phase = "a\0b" }, "NUL" },
    }) do
      it(case[2], function()
        local options = { query = { Position }, each = nothing }
        for key, value in pairs(case[1]) do
          options[key] = value
        end
        raises(function()
          schedule:query_system("move", options)
        end, 'system "move"', case[2])
        assert.equal(0, #schedule:stats().systems)
      end)
    end

    it("a system without a body or a name, and an unknown observer", function()
      raises(function()
        schedule:system("idle", {})
      end, "needs a body")
      raises(function()
        schedule:system({ run = nothing })
      end, "name")
      raises(function()
        schedule:observe("added", Position, nothing)
      end, '"add", "set" or "remove"')
    end)
  end)

  describe("rejects at the build", function()
    for _, case in ipairs({
      { { checkerboard = true }, "needs parallel" },
      { { cell_amortize = 2 }, "needs tier" },
      { { chunks = 2 }, "chunks is only for chunked" },
      { { prepare = nothing }, "prepare is only for chunked" },
      { { parallel = true, exclusive = true }, "exclusive" },
      { { after = "absent" }, "absent" },
      { { phase = "absent" }, "absent" },
    }) do
      it("a query system: " .. case[2], function()
        case[1].query, case[1].each = { Position }, nothing
        schedule:query_system("move", case[1])
        rejects(schedule, "systems_spec.lua:", "move", case[2])
      end)
    end

    for key, value in pairs({
      parallel = true,
      checkerboard = true,
      tier = { 0 },
      cell_amortize = 2,
      chunks_per_worker = 2,
      neighbors = 4,
      include_sleeping = true,
      changed = {},
    }) do
      it(key .. " on a chunked system", function()
        schedule:chunked_system("sum", { chunks = 1, execute = nothing, [key] = value })
        rejects(schedule, "sum", key .. " is only for query systems")
      end)
    end

    it("a chunked system without chunks", function()
      schedule:chunked_system("sum", { execute = nothing })
      rejects(schedule, "sum", "needs chunks")
    end)

    it("a resource that a parallel body writes", function()
      local Score = world:resource("Score", "int n;")
      schedule:chunked_system("sum", { chunks = 1, writes = { Score }, execute = nothing })
      rejects(schedule, "Score", "reduce")
    end)

    it("a cycle, with its path", function()
      schedule:system("hen", { after = "egg", run = nothing })
      schedule:system("egg", { after = "hen", run = nothing })
      rejects(schedule, "hen", "egg", "cycle")
      assert.is_false(pcall(schedule.run, schedule, 1))
      assert.is_false(schedule:faulted())
    end)

    it("a name that is used twice", function()
      schedule:system("twin", { run = nothing })
      schedule:system("twin", { run = nothing })
      rejects(schedule, "twin")
    end)

    it("a body that captures the world, a schedule or a view", function()
      local captured = { world, schedule, world:write(world:buffer("Heat", "float", 1)) }
      for index, advice in ipairs({ "use ctx", "owner system", "from ctx" }) do
        local other, value = world:schedule(), captured[index]
        other:chunked_system("use", {
          chunks = 1,
          execute = function()
            return value
          end,
        })
        rejects(other, "systems_spec.lua:", "'value'", advice)
      end
    end)
  end)
end)
