local Folder = require("tests.lua.loader.folder")
local support = require("tests.lua.support")
local weft = require("weft")

local contains = support.contains

describe("a schedule shows", function()
  local world, schedule, Position, logged
  before_each(function()
    logged = {}
    world, schedule, Position = support.scene({
      threads = 2,
      log = function(kind, message)
        logged[#logged + 1] = kind .. ": " .. message
      end,
    })
    world:spawn_many(10, { [Position] = {} })
    local large = { ("x"):rep(7000):byte(1, -1) }
    large.twin = { unpack(large) }
    schedule:query_system("square", {
      query = { weft.mut(Position) },
      parallel = true,
      each = function(ctx, position)
        position.x = position.y ^ 2 + #large
        ctx:destroy(0)
      end,
    })
    schedule:system("read", { reads = { Position }, run = function() end })
  end)

  it("its counts #threads", function()
    schedule:measure(true)
    support.run(schedule, 3)
    local stats = schedule:stats()
    local square = stats.systems.square
    assert.equal(square, stats.systems[1])
    assert.same({ 3, 3, 2 }, { stats.ticks, stats.timed_ticks, #stats.threads })
    assert.same({ 3, 30, 30 }, { square.runs, square.entities, square.skipped_commands })
    assert.same({ "square", "read" }, stats.critical_path)
  end)

  it("its graph", function()
    contains(schedule:graph(), "digraph", "square", "Position")
  end)

  it("its warnings, and logs each once", function()
    contains(schedule:warnings()[1], "profile_spec.lua:", "buffer")
    support.run(schedule)
    schedule:system("more", { run = function() end })
    support.run(schedule)
    assert.same({ "warning: " .. schedule:warnings()[1] }, logged)
  end)

  for _, ending in ipairs({ "stop_trace", "close" }) do
    it("a trace that " .. ending .. " completes", function()
      local folder = Folder.new()
      world:start_trace(folder:path("trace.json"))
      support.run(schedule)
      schedule:close()
      world[ending](world)
      local text = folder:read("trace.json")
      folder:remove()
      contains(text, '"square"')
      assert.matches("[%]}]%s*$", text)
    end)
  end

  it("why a trace cannot start or stop", function()
    support.raises(function()
      world:start_trace(support.build_dir .. "/no/such/folder/trace.json")
    end, "no/such/folder")
    support.raises(function()
      world:stop_trace()
    end, "no trace")
  end)
end)
