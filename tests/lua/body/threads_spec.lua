local support = require("tests.lua.support")
local weft = require("weft")

local expect, meet = support.expect, support.meet

describe("on two threads", function()
  local world, schedule, Position, Flags
  before_each(function()
    world, schedule, Position = support.scene({ threads = 2 })
    Flags = world:buffer("Flags", "int", 4)
  end)

  it("two bodies of one query system run at once, in VMs of their own #threads", function()
    local compiles = support.compiles
    world:spawn({ [Position] = { x = 0 } })
    world:spawn({ [Position] = { x = 1 }, [world:tag("Second")] = true })
    schedule:query_system("meet", {
      query = { Position },
      writes = { Flags },
      parallel = true,
      each = function(ctx, position)
        meet(ctx, Flags, position.x, 1 - position.x)
        ctx.scratch.calls = (ctx.scratch.calls or 0) + 1
        ctx:write(Flags)[2 + ctx.thread_index] = ctx.scratch.calls
        expect(jit.status() == compiles)
      end,
    })
    support.run(schedule)
    assert.same({ 1, 1 }, { world:read(Flags)[2], world:read(Flags)[3] })
  end)

  it("an owner body overlaps an independent worker body #threads", function()
    local token, answer = weft.token(), weft.token()
    local function wait_for(signal)
      local deadline = weft.clock() + 60
      while not signal:cancelled() do
        expect(weft.clock() < deadline, "the other body never came")
      end
    end
    schedule:chunked_system("worker", {
      chunks = 1,
      execute = function()
        token:cancel()
        wait_for(answer)
      end,
    })
    schedule:system("owner", {
      reads = {},
      run = function()
        wait_for(token)
        answer:cancel()
      end,
    })
    support.run(schedule)
    assert.is_true(answer:cancelled())
  end)

  it("conflicting systems never overlap", function()
    for index = 1, 6 do
      schedule:chunked_system("step" .. index, {
        chunks = 4,
        writes = { Flags },
        execute = function(ctx)
          local flags, step = ctx:write(Flags), ctx.tick * 6 + index
          for other = 0, 3 do
            expect(math.abs(flags[other] - step + 0.5) == 0.5)
          end
          flags[ctx.chunk_index] = step
        end,
      })
    end
    support.run(schedule, 200)
    assert.equal(1200, world:read(Flags)[0])
  end)

  it("captures are those of the tick's start, after the startups", function()
    local speed = 1
    schedule:startup("tune", function()
      speed = 2
    end)
    schedule:system("change", {
      run = function()
        speed = speed + 1
      end,
    })
    schedule:chunked_system("note", {
      chunks = 1,
      writes = { Flags },
      execute = function(ctx)
        ctx:write(Flags)[ctx.tick] = speed
      end,
    })
    support.run(schedule, 2)
    assert.same({ 2, 3 }, { world:read(Flags)[0], world:read(Flags)[1] })
  end)

  it("a worker body has the module, its terms and its functions", function()
    local term, clock, Foreign = weft.mut(Position), weft.clock, weft.world():tag("Foreign")
    schedule:chunked_system("use", {
      chunks = 1,
      execute = function(ctx)
        expect(tostring(term) == tostring(weft.mut(Position)) and clock == weft.clock)
        expect(Position.name == "Position" and require("weft") == weft)
        expect(ctx.tick == 0 or weft.world())
      end,
    })
    support.run(schedule)
    support.faults(schedule, "weft.world cannot be called in a worker body")
    local other = world:schedule()
    other:chunked_system("foreign", {
      chunks = 1,
      execute = function()
        return Foreign
      end,
    })
    support.rejects(other, "'Foreign'", "another world")
  end)
end)
