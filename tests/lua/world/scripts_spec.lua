local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

describe("a loaded script", function()
  for _, threads in ipairs({ 1, 2 }) do
    it("moves 100,000 entities on " .. threads .. " threads", function()
      local world = weft.world({ threads = threads })
      local schedule = support.load(
        world,
        [[
        local mut, DRAG = weft.mut, 0.5
        return function(world, schedule)
          local Position = world:component("Position", "float x, y;")
          local Velocity = world:component("Velocity", "float x, y;")
          local Frozen = world:tag("Frozen")
          schedule:startup("populate", function()
            world:spawn_many(100000, { [Position] = {}, [Velocity] = { x = 1, y = 2 } })
          end)
          schedule:query_system("move", {
            query = { mut(Position), mut(Velocity), weft.without(Frozen) },
            parallel = true,
            each = function(ctx, pos, vel)
              vel.x, vel.y = vel.x * DRAG, vel.y * DRAG
              pos.x, pos.y = pos.x + vel.x * ctx.dt, pos.y + vel.y * ctx.dt
            end,
          })
        end]]
      )
      support.run(schedule, 2, 4)
      local right = 0
      world:query({ world:find("Position") }):each(function(position)
        right = right + (position.x == 3 and position.y == 6 and 1 or 0)
      end)
      assert.equal(100000, right)
      schedule:close()
      world:close()
    end)
  end

  it("takes the host's systems, which carry on through a reload", function()
    local world, order = weft.world({ threads = 2, share_always = true }), {}
    local Marks, step = world:buffer("Marks", "int", 4), 1
    local schedule = support.load(
      world,
      [[return function(world, schedule)
        schedule:system("script", { after = "host", run = function() end })
      end]]
    )
    schedule:chunked_system("host", {
      chunks = 4,
      writes = { Marks },
      execute = function(ctx)
        ctx:write(Marks)[ctx.chunk_index] = step
      end,
    })
    for _ = 1, 2 do
      support.run(schedule)
      order[#order + 1], step = world:read(Marks)[3], step + 1
      assert(world:reload())
    end
    assert.same({ 1, 2 }, order)
  end)

  it("gets the same further schedules on a reload, and the world closes them", function()
    local world = weft.world()
    local text = [[return function(world)
      local state, draw = world:state("game"), world:schedule()
      state.same, state.draw = state.draw == draw, draw
      draw:system("draw", { run = function() state.drawn = %d end })
    end]]
    local schedule, save = support.load(world, text:format(1))
    save(text:format(2))
    assert(world:reload())
    local state = world:state("game")
    support.run(state.draw)
    assert.same({ true, 2 }, { state.same, state.drawn })
    schedule:close()
    world:close()
  end)

  it("has its on_close replaced by a reload", function()
    local world = weft.world()
    local calls = world:state("calls")
    local text = [[return function(world)
      world:on_close(function() table.insert(world:state("calls"), %d) end)
    end]]
    local schedule, save = support.load(world, text:format(1))
    save(text:format(2))
    assert(world:reload())
    save(text:format(3) .. " broken")
    assert.is_nil(world:reload())
    schedule:close()
    world:close()
    assert.same({ 2 }, calls)
  end)

  it("leaves only dead handles when it fails", function()
    local world = weft.world()
    local leaked = world:state("leaked")
    local done, message = pcall(
      support.load,
      world,
      [[return function(world, schedule)
        local leaked = world:state("leaked")
        leaked.Tag, leaked.schedule = world:tag("Tag"), schedule
        leaked.query = world:query({ leaked.Tag })
        leaked.reader = world:reader(world:event("Ping", "int n;"))
        leaked.view = world:read(world:resource("Score", "int n;"))
        world:state("new").made = true
        schedule:observe("add", leaked.Tag, print)
        world:spawn()
      end]]
    )
    assert.is_false(done)
    support.contains(message, "game.lua:9:", "startup")
    assert.is_nil(world:find("Tag"))
    assert.same({}, world:state("new"))
    world:tag("Other")
    for _, use in ipairs({
      function()
        world:spawn({ [leaked.Tag] = true })
      end,
      function()
        leaked.query:count()
      end,
      function()
        leaked.reader:read()
      end,
      function()
        return leaked.view.n
      end,
    }) do
      raises(use, "failed to load")
    end
    raises(function()
      leaked.schedule:run(1)
    end, "closed")
    world:close()
  end)

  it("has kept views and queries follow a new layout", function()
    local world = weft.world()
    local text = 'return function(world) world:component("Body", "%s") end'
    local _, save = support.load(world, text:format("float mass; int cells[2];"))
    local Body = world:find("Body")
    local view = world:mut(world:spawn({ [Body] = { mass = 2 } }), Body)
    local cells, query, mass = view.cells, world:query({ Body }), nil
    local function weigh(body)
      mass = body.mass
    end
    query:each(weigh)
    save(text:format("double charge, mass;"))
    assert(world:reload())
    view.mass = view.mass + 1
    query:each(weigh)
    assert.equal(3, mass)
    raises(function()
      return cells[0]
    end, "a reload changed the layout of Body")
  end)
end)
