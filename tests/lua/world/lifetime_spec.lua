local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

local function busy_scene()
  local world, schedule, Position = support.scene({ threads = 3 })
  world:spawn_many(3000, { [Position] = {} })
  schedule:query_system("move", {
    query = { weft.mut(Position) },
    parallel = true,
    each = function(_, position)
      position.x = position.x + 1
    end,
  })
  schedule:system("count", {
    run = function()
      world:count()
    end,
  })
  support.run(schedule)
  return world, schedule, Position
end

describe("a world", function()
  it("refuses to close before its schedules, and to work after", function()
    local world, schedule = busy_scene()
    raises(function()
      world:close()
    end, "before its schedules")
    support.run(schedule)
    schedule:close()
    schedule:close()
    raises(function()
      schedule:run(1)
    end, "the schedule is closed")
    world:close()
    world:close()
    raises(function()
      world:spawn()
    end, "the world is closed")
  end)

  it("closes a schedule whose handle was collected", function()
    local world = weft.world()
    coroutine.wrap(function()
      world:schedule():system("idle", { run = function() end })
    end)()
    collectgarbage()
    world:close()
    assert.equal("a closed world", tostring(world))
  end)

  it("keeps the observers of a schedule whose handle was collected", function()
    local world, calls = weft.world(), 0
    local Frozen = world:tag("Frozen")
    world:schedule():observe("add", Frozen, function()
      calls = calls + 1
    end)
    collectgarbage()
    world:schedule()
    world:spawn({ [Frozen] = true })
    assert.equal(1, calls)
  end)

  it("runs its other schedules after one is closed", function()
    local world, schedule, Position = busy_scene()
    local other = world:schedule()
    other:chunked_system("idle", { chunks = 8, execute = function() end })
    support.run(other)
    other:close()
    support.run(schedule)
    world:query({ Position }):each(function(position)
      assert(position.x == 2)
    end)
  end)

  for name, misuse in pairs({
    ["close the world"] = function(world)
      world:close()
    end,
    ["close a schedule"] = function(_, schedule)
      schedule:close()
    end,
    ["run a schedule"] = function(world)
      world:schedule():run(1)
    end,
    ["run itself"] = function(_, schedule)
      schedule:run(1)
    end,
    ["reload"] = function(world)
      world:reload()
    end,
    ["add a system"] = function(_, schedule)
      schedule:startup("late", print)
    end,
  }) do
    it("refuses a body that tries to " .. name, function()
      local world, schedule = support.scene()
      schedule:system("misuse", {
        run = function()
          misuse(world, schedule)
        end,
      })
      support.faults(schedule, "lifetime_spec.lua", "run")
      schedule:close()
      world:close()
    end)
  end

  it("calls on_close in order while its data is there, and closes despite an error", function()
    local world, calls = weft.world(), {}
    world:spawn()
    world:on_close(function()
      calls[1] = "first"
      error("broken")
    end)
    world:on_close(function(closing)
      calls[#calls + 1] = closing:count()
    end)
    support.contains(select(2, pcall(world.close, world)), "broken")
    assert.same({ "first", 1 }, calls)
    assert.equal("a closed world", tostring(world))
  end)

  it("closes with remove observers that read a resource", function()
    local world, schedule, Position = support.scene()
    local Score, reads = world:resource("Score", "int n;"), 0
    schedule:observe("remove", Position, function(ctx)
      reads = reads + 1 + ctx:read(Score).n
    end)
    world:spawn_many(10, { [Position] = {} })
    schedule:close()
    world:close()
    assert.equal(0, reads)
  end)

  it("is collected although its own systems refer to it", function()
    local worlds = setmetatable({}, { __mode = "k" })
    coroutine.wrap(function()
      worlds[busy_scene()] = true
    end)()
    jit.flush()
    collectgarbage()
    collectgarbage()
    assert.is_nil(next(worlds))
  end)

  it("weighs on the collector with the memory that it has in C", function()
    local worlds, most = setmetatable({}, { __mode = "k" }), 0
    -- With so long a pause, Lua's own garbage brings on no cycle.
    local pause = collectgarbage("setpause", 10000)
    collectgarbage()
    for _ = 1, 40 do
      local world, open = weft.world(), 0
      world:buffer("Heavy", "char", 2 ^ 24)
      worlds[world] = true
      for _ in pairs(worlds) do
        open = open + 1
      end
      most = math.max(most, open)
    end
    collectgarbage("setpause", pause)
    collectgarbage()
    assert.is_true(most < 16, most)
  end)

  it("is kept alive by any of its handles", function()
    local query, reader, schedule
    coroutine.wrap(function()
      local world, _, Position = busy_scene()
      query = world:query({ Position })
      world = busy_scene()
      reader = world:reader(world:event("Ping", "int n;"))
      schedule = select(2, busy_scene())
    end)()
    collectgarbage()
    collectgarbage()
    support.run(schedule)
    assert.same({ 3000, 0 }, { query:count(), reader:lost() })
  end)

  it("survives the collection of other worlds and of its own handles during a run", function()
    local world, schedule = busy_scene()
    local Ping = world:event("Ping", "int n;")
    schedule:system("litter", {
      run = function()
        busy_scene()
        world:reader(Ping)
        collectgarbage()
      end,
    })
    support.run(schedule, 5)
    assert.equal(6, schedule:tick())
  end)

  it("is closed, not freed, to a finalizer that runs after its own", function()
    local message
    coroutine.wrap(function()
      local late, world = newproxy(true), nil
      getmetatable(late).__gc = function()
        message = select(2, pcall(world.spawn, world))
      end
      world = busy_scene()
    end)()
    jit.flush()
    collectgarbage()
    collectgarbage()
    support.contains(message, "the world is closed")
  end)

  it("refuses math.random to a finalizer that runs as a worker VM closes", function()
    local output, done = support.process([[
      local schedule = require("weft").world():schedule()
      schedule:chunked_system("keep", { chunks = 1, execute = function(ctx)
        ctx.scratch.proxy = newproxy(true)
        getmetatable(ctx.scratch.proxy).__gc = function() print(pcall(math.random)) end
      end })
      assert(schedule:run(1))
      os.exit(0, true)]])
    assert.is_true(done)
    support.contains(output, "false", "math.random", "no body is running")
  end)

  it("reports a finalizer's error in a worker VM as LuaJIT does in the owner's", function()
    local output = support.process([[
      local function fails_at_the_end(message)
        local proxy = newproxy(true)
        getmetatable(proxy).__gc = function() error(message, 0) end
        return proxy
      end
      local own, schedule = fails_at_the_end("owner"), require("weft").world():schedule()
      schedule:chunked_system("keep", { chunks = 1, execute = function(ctx)
        ctx.scratch.proxy = fails_at_the_end("worker")
      end })
      assert(schedule:run(1))
      io.stdout:write("ran\n")
      os.exit(own and 0, true)]])
    support.contains(output, "ran")
    assert.equal(output:match("(ERROR[^\n]*)owner"), output:match("(ERROR[^\n]*)worker"))
  end)

  for name, ending in pairs({
    ["ends with workers alive"] = "",
    ["closes its state from a body"] = [[
      schedule:system("leave", { run = function() os.exit(0, true) end })
      schedule:run(1)
      os.exit(1)]],
  }) do
    it("lets a program exit cleanly that " .. name, function()
      local output, done = support.process([[
        local schedule = require("weft").world({ threads = 4 }):schedule()
        schedule:chunked_system("idle", { chunks = 64, execute = function() end })
        assert(schedule:run(1))
      ]] .. ending)
      assert.same({ "", true }, { output, done })
    end)
  end
end)
