local support = require("tests.lua.support")

local meet, run = support.meet, support.run

describe("a system", function()
  local world, schedule, Position

  before_each(function()
    world, schedule, Position = support.scene({ threads = 3 })
  end)

  describe("with worker = true", function()
    it("overlaps another #threads", function()
      -- Each declares a buffer of its own, so nothing orders them. They meet through raw memory.
      local ffi = require("ffi")
      local flags = world:buffer("Flags", "int32_t", 2)
      local address = tonumber(ffi.cast("intptr_t", (world:pointer(flags))))
      local latch = {
        write = function()
          return ffi.cast("volatile int32_t *", address)
        end,
      }
      local Met = { world:resource("A", "int thread;"), world:resource("B", "int thread;") }
      world:spawn({ [Position] = true })
      schedule:system("callback", {
        worker = true,
        writes = { Met[1] },
        run = function(ctx)
          meet(latch, nil, 0, 1)
          ctx:write(Met[1]).thread = ctx.thread_index
        end,
      })
      schedule:query_system("query", {
        worker = true,
        query = { Position },
        writes = { Met[2] },
        each = function(ctx)
          meet(latch, nil, 1, 0)
          ctx:write(Met[2]).thread = ctx.thread_index
        end,
      })
      run(schedule)
      assert.are_not.equal(world:read(Met[1]).thread, world:read(Met[2]).thread)
    end)

    it("may do what a serial body may", function()
      local Front, Back = world:buffer("Front", "int", 40), world:buffer("Back", "int", 40)
      local Input, entity = world:context("Input", "int presses;"), world:spawn({ [Position] = {} })
      schedule:system("serial", {
        worker = true,
        context = Input,
        writes = { Front, Back, Position },
        run = function(ctx)
          local front, total = ctx:write(Front), 0
          ctx:for_each(40, function(inner, i)
            inner:write(Back)[i], total = i, total + 1
          end, { chunk = 1 })
          ctx:swap(Front, Back)
          ctx.context.presses = ctx.context.presses + 1
          ctx:mut(entity, Position).x = front[39] + total + ctx.context.presses
        end,
      })
      schedule:bind(Input)
      run(schedule, 2)
      assert.equal(81, world:get(entity, Position).x)
    end)

    it("is never exclusive, and cannot capture the world", function()
      support.raises(function()
        schedule:system("both", { worker = true, exclusive = true, run = print })
      end, "both exclusive and in a worker VM")
      schedule:system("direct", {
        worker = true,
        run = function()
          world:spawn()
        end,
      })
      support.rejects(schedule, "direct", "the world")
    end)
  end)

  it("needs no chunks if prepare gives the count, or the records", function()
    local Counts, answer = world:buffer("Counts", "int", 1), 3
    schedule:chunked_system("count", {
      record = "int n;",
      writes = { Counts },
      prepare = function(_, plan)
        local _ = answer ~= "none" and plan:reset(5)
        return tonumber(answer)
      end,
      execute = function(ctx)
        if ctx.chunk_index == 0 then
          ctx:write(Counts)[0] = ctx.chunk_count
        end
      end,
    })
    run(schedule)
    assert.equal(3, world:read(Counts)[0])
    answer = nil
    run(schedule)
    assert.equal(5, world:read(Counts)[0])
    answer = "none"
    support.faults(schedule, "no count of chunks")
  end)

  it("is switched by an exclusive body for the next tick, and by no other", function()
    local ticks = {}
    schedule:system("switch", {
      run = function(ctx)
        schedule:enable("note", ctx.tick ~= 1 and ctx.tick ~= 2)
      end,
    })
    schedule:system("note", {
      reads = {},
      run = function(ctx)
        ticks[#ticks + 1] = ctx.tick
        if ctx.tick == 5 then
          schedule:enable("note", false)
        end
      end,
    })
    run(schedule, 5)
    assert.same({ 0, 1, 4 }, ticks)
    support.faults(schedule, "exclusive body")
  end)

  for _, exclusive in ipairs({ false, true }) do
    it("with catch_up = false misses what came before it, or while it was off", function()
      local Ping, seen = world:event("Ping", "int n;"), { late = {}, eager = {} }
      world:emit(Ping, { n = 1 })
      for name, list in pairs(seen) do
        schedule:system(name, {
          reads = not exclusive and { Ping } or nil,
          catch_up = name == "eager",
          run = function(ctx)
            for ping in ctx:events(Ping) do
              list[#list + 1] = ping.n
            end
          end,
        })
      end
      for n, on in ipairs({ true, false, true, true }) do
        world:emit(Ping, { n = 10 * n })
        schedule:enable("late", on)
        schedule:enable("eager", on)
        run(schedule)
      end
      assert.same({ late = { 10, 40 }, eager = { 1, 10, 20, 30, 40 } }, seen)
    end)
  end

  it("with catch_up = false that a reload adds starts at the present, and stays there", function()
    local script = [[return function(world, schedule)
      local Ping, Seen = world:event("Ping", "int n;"), world:resource("Seen", "int sum;")
      %s
    end]]
    local system =
      [[schedule:system("listen", { reads = { Ping }, writes = { Seen }, catch_up = false,
      run = function(ctx)
        for ping in ctx:events(Ping) do ctx:write(Seen).sum = ctx:write(Seen).sum + ping.n end
      end })]]
    local loaded, rewrite = support.load(world, script:format(""))
    rewrite(script:format(system))
    for _, n in ipairs({ 1, 10 }) do
      world:emit(world:find("Ping"), { n = n })
      assert(world:reload())
    end
    run(loaded)
    assert.equal(10, world:read(world:find("Seen")).sum)
  end)
end)
