local support = require("tests.lua.support")
local weft = require("weft")

local expect = support.expect
local contains, faults = support.contains, support.faults

describe("a fault", function()
  local world, schedule, Position
  before_each(function()
    world, schedule, Position = support.scene({ threads = 2 })
  end)

  it("has the system, the chunk and a traceback to the script's line", function()
    local function helper(index)
      expect(index ~= 5, "bad chunk")
    end
    schedule:chunked_system("work", {
      chunks = 8,
      execute = function(ctx)
        helper(ctx.chunk_index)
      end,
    })
    local fault = faults(schedule, "faults_spec.lua:", "bad chunk")
    local failure = fault.errors[1]
    assert.same({ "work", 5, 5 }, { failure.system, failure.chunk_first, failure.chunk_last })
    assert.is_false(fault.cancelled)
    contains(failure.traceback, "faults_spec.lua:", "helper")
    assert.is_nil(failure.traceback:find("[weft/", 1, true))
    contains("fault: " .. fault, 'system "work" failed in chunk 5', "bad chunk", "traceback")
  end)

  it("keeps the traceback of an error inside a query loop", function()
    world:spawn({ [Position] = {} })
    local function culprit()
      error("deep")
    end
    schedule:system("loop", {
      run = function()
        world:query({ Position }):each(function()
          culprit()
        end)
      end,
    })
    contains(faults(schedule, "deep").errors[1].traceback, "culprit")
  end)

  it("holds the failures of all threads #threads", function()
    local Flags, meet = world:buffer("Flags", "int", 2), support.meet
    schedule:chunked_system("both", {
      chunks = 2,
      writes = { Flags },
      execute = function(ctx)
        meet(ctx, Flags, ctx.chunk_index, 1 - ctx.chunk_index)
        error("chunk " .. ctx.chunk_index)
      end,
    })
    contains(faults(schedule, "chunk 0").errors[2].message, "chunk 1")
  end)

  it("refuses runs until the reset, keeps writes and drops commands", function()
    local entity = world:spawn({ [Position] = {} })
    schedule:query_system("once", {
      query = { weft.mut(Position) },
      each = function(ctx, position)
        position.x = position.x + 1
        ctx:spawn()
        expect(ctx.tick > 0, "first tick")
      end,
    })
    faults(schedule, "first tick")
    assert.is_true(schedule:faulted())
    contains(faults(schedule, "first tick"), "reset")
    assert.same({ 1, 1, 1 }, { schedule:tick(), world:count(), world:get(entity, Position).x })
    schedule:reset()
    support.run(schedule)
    assert.same({ 2, 2, 2 }, { schedule:tick(), world:count(), world:get(entity, Position).x })
  end)

  it("of a startup does not run it again", function()
    schedule:startup("start", error)
    faults(schedule)
    schedule:reset()
    assert.is_true(schedule:run(1))
  end)

  it("comes from a hook without a chunk, and from a native status", function()
    schedule:system("hook", { should_run = error, run = print })
    assert.is_nil(faults(schedule).errors[1].chunk_first)
    local other = world:schedule()
    other:startup("native", support.native("fail"))
    faults(other, "status 7")
  end)

  local function deeper(depth)
    return 1 + deeper(depth + 1)
  end

  local function through_c()
    return (("x"):gsub(".", through_c))
  end

  for name, case in pairs({
    ["a table"] = { "table", error, {} },
    ["nil"] = { "nil", error },
    ["a message with a NUL"] = { "a\\0b", error, "a\0b" },
    ["a broken __tostring"] = {
      "the body raised a",
      error,
      setmetatable({}, { __tostring = error }),
    },
    ["a stack overflow"] = { "stack overflow", deeper, 1 },
    ["recursion through C"] = { "stack overflow", through_c },
    ["a lack of memory"] = { "not enough memory", string.rep, ("x"):rep(4096), 2 ^ 20 },
  }) do
    it("comes from " .. name .. ", and the worker VMs live on #threads", function()
      local Flags, meet = world:buffer("Flags", "int", 2), support.meet
      schedule:chunked_system("work", {
        chunks = 2,
        writes = { Flags },
        execute = function(ctx)
          meet(ctx, Flags, ctx.chunk_index, 1 - ctx.chunk_index)
          if ctx.tick == 0 and ctx.thread_index == 1 then
            case[2](case[3], case[4])
          end
        end,
      })
      faults(schedule, case[1])
      schedule:reset()
      world:write(Flags)[0], world:write(Flags)[1] = 0, 0
      support.run(schedule)
    end)
  end

  it("comes from a body that yields", function()
    schedule:system("wait", { run = coroutine.yield })
    coroutine.wrap(faults)(schedule, "yield")
  end)

  it("is none when the body catches its error", function()
    local message
    schedule:system("try", {
      reads = {},
      run = function(ctx)
        message = select(2, pcall(ctx.get, ctx, 1, Position))
      end,
    })
    support.run(schedule)
    contains(message, "try", "Position")
  end)

  it("comes from a capture that can no longer cross", function()
    local settings = {}
    schedule:chunked_system("work", {
      chunks = 1,
      execute = function()
        return settings.log
      end,
    })
    support.run(schedule)
    settings.log = io.stdout
    faults(schedule, "settings.log", "a file")
    settings.log = nil
    schedule:reset()
    support.run(schedule)
  end)
end)

describe("a token", function()
  it("cuts any kind of loop short, and that is no failure of the body around it", function()
    for _, kind in ipairs({ "ctx", "world", "query" }) do
      local world, schedule, Position = support.scene()
      local token, query, went_on = weft.token(), world:query({ Position }), false
      world:spawn({ [Position] = {} })
      local function cancel()
        token:cancel()
      end
      schedule:system("loop", {
        reads = { Position },
        run = function(ctx)
          if kind == "query" then
            query:parallel_each(cancel)
          else
            (kind == "ctx" and ctx or world):for_each(10, cancel)
          end
          went_on = true
        end,
      })
      local done, fault = schedule:run(1, { token = token })
      assert.same({ nil, true, {}, false }, { done, fault.cancelled, fault.errors, went_on }, kind)
    end
  end)

  it("stops a run from a worker body, between chunks", function()
    local world, schedule = support.scene()
    local Marks, token, later = world:buffer("Marks", "int", 100), weft.token(), false
    schedule:chunked_system("work", {
      chunks = 100,
      writes = { Marks },
      execute = function(ctx)
        if ctx.chunk_index == 3 then
          token:cancel()
        end
        ctx:write(Marks)[ctx.chunk_index] = ctx:cancelled() and 2 or 1
      end,
    })
    schedule:system("later", {
      run = function()
        later = true
      end,
    })
    local done, fault = schedule:run(1, { token = token })
    assert.same({ nil, true, {}, false }, { done, fault.cancelled, fault.errors, later })
    contains(fault, "cancelled")
    local marks = world:read(Marks)
    assert.same({ 1, 2, 0 }, { marks[2], marks[3], marks[4] })
    assert.is_true(token:cancelled() and schedule:faulted())
    schedule:reset()
    support.run(schedule)
    assert.is_true(later)
  end)

  it("is the only option of a run", function()
    local _, schedule = support.scene()
    support.raises(function()
      schedule:run(1, { tokne = weft.token() })
    end, 'did you mean "token"')
    support.raises(function()
      schedule:run(1, { token = {} })
    end, "must be a token")
    support.raises(function()
      schedule:run()
    end, "dt must be a number")
  end)
end)
