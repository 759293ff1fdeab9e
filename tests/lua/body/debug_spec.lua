local support = require("tests.lua.support")
local weft = require("weft")

local function scatter(options)
  local world, schedule, Position, Velocity = support.scene(options)
  world:grid({ position = Position, cell_size = 10, columns = 8, rows = 8 })
  for _ = 1, 300 do
    world:spawn({ [Position] = { x = world:random(79), y = world:random(79) }, [Velocity] = {} })
  end
  local steps = { 1, 2, 3 }
  local function push(ctx, _, velocity)
    local choices = steps
    velocity.x = velocity.x + choices[ctx:random(3)] + math.random()
  end
  schedule:query_system("push", {
    query = { Position, weft.mut(Velocity) },
    parallel = true,
    checkerboard = true,
    each = push,
  })
  return world, schedule, debug.getinfo(push, "S").linedefined + 1
end

describe("with debug = true", function()
  it("a line hook fires in a checkerboard body, and sees its locals", function()
    local _, schedule, line = scatter({ debug = true, threads = 4 })
    local stops = 0
    debug.sethook(function(_, current)
      if current == line and debug.getinfo(2, "S").source:find("debug_spec") then
        stops = stops + (debug.getlocal(2, 3) == "velocity" and 1 or 0)
      end
    end, "l")
    local finished = schedule:run(1)
    debug.sethook()
    assert.is_true(finished)
    assert.equal(300, stops)
  end)

  it("the result is that of an ordinary run", function()
    local hashes = {}
    for _, is_debug in ipairs({ true, false }) do
      local world, schedule = scatter({ debug = is_debug, threads = 4 })
      support.run(schedule, 5)
      hashes[is_debug] = world:hash()
    end
    assert.equal(hashes[false], hashes[true])
  end)

  it("a body still cannot change what it captured", function()
    local world = weft.world({ debug = true })
    local seen = {}
    assert.error_matches(function()
      world:for_each(1, function()
        seen.it = true
      end)
    end, "cannot set 'it'")
    assert.is_nil(seen.it)
  end)
end)
