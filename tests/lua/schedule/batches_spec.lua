-- Batches that are not whole clusters. `compile = false` keeps a system's clusters whole.

local support = require("tests.lua.support")
local weft = require("weft")

local SIDE = 16

-- One cluster, or with `thin` some hundred short ones.
local function scene(options, thin)
  local world, schedule, Position, Velocity = support.scene(options)
  local T = { Position = Position, Velocity = Velocity, Marked = world:tag("Marked") }
  T.Hit, T.Sums = world:event("Hit", "weft_ref who; float x;"), world:buffer("Sums", "float", 1)
  if thin then
    world:grid({ position = Position, cell_size = 1, columns = SIDE, rows = SIDE, wrap = true })
  end
  local draw = support.random(3)
  for index = 1, 400 do
    local at = { x = draw(SIDE) - 0.5, y = draw(SIDE) - 0.5 }
    world:spawn({ [Position] = at, [Velocity] = { x = index, y = 0 } })
  end
  return world, schedule, T
end

local function add(schedule, T, body, compile)
  schedule:query_system("body", {
    query = { weft.mut(T.Position), weft.mut(T.Velocity), weft.Entity },
    writes = { T.Hit, T.Sums },
    parallel = true,
    compile = compile,
    each = body,
  })
end

-- Each makes a body. `flags.on` becomes true after two ticks.
local BODIES = {
  moves = function()
    return function(ctx, position, velocity)
      position.x = position.x + ctx.dt * velocity.x / 900
    end
  end,
  ["gives commands and emits"] = function(T)
    local Hit, Marked = T.Hit, T.Marked
    return function(ctx, position, velocity, entity)
      if (velocity.x + ctx.tick) % 9 == 0 then
        ctx:emit(Hit, { who = entity, x = position.x })
        ctx:set(entity, Marked)
      elseif velocity.x % 50 == ctx.tick then
        ctx:destroy(entity)
      end
    end
  end,
  spawns = function(T)
    local Marked = T.Marked
    return function(ctx, _, velocity)
      if velocity.x % 30 == 0 then
        velocity.y = ctx:spawn({ [Marked] = true })
      end
    end
  end,
  ["starts to draw numbers"] = function(_, flags)
    return function(ctx, _, velocity)
      velocity.y = flags.on and ctx:random() or 1
    end
  end,
  ["calls math.random in another function"] = function()
    local function noise()
      return math.random()
    end
    return function(_, _, velocity)
      velocity.y = noise()
    end
  end,
  ["reads its cell"] = function()
    return function(ctx, _, velocity)
      velocity.y = ctx.cell_x or -1
    end
  end,
  ["picks a field of ctx for each row"] = function()
    return function(ctx, _, velocity)
      if velocity.x % 2 == 0 then
        velocity.y = ctx[velocity.x > 99 and "chunk_index" or "tick"]
      end
    end
  end,
  ["counts the rows of its unit"] = function()
    return function(ctx, _, velocity)
      local scratch, unit = ctx.scratch, ctx.tick * 1000 + ctx.chunk_index
      scratch.count, scratch.unit = scratch.unit == unit and scratch.count + 1 or 0, unit
      velocity.y = scratch.count
    end
  end,
}

local function play(options, thin, make, compile)
  local world, schedule, T = scene(options, thin)
  local flags = { on = false }
  add(schedule, T, make(T, flags), compile)
  support.run(schedule, 2)
  flags.on = true
  support.run(schedule, 2)
  return world:hash()
end

local WORLDS = { { threads = 1 }, { threads = 1, compile = "off" } }
if support.has_threads then
  table.insert(WORLDS, { threads = 2, compile = "off" })
  table.insert(WORLDS, { threads = 5 })
end

describe("splitting and joining clusters", function()
  for name, make in pairs(BODIES) do
    it("changes nothing for a body that " .. name, function()
      for _, thin in ipairs({ false, true }) do
        local wanted = play({ threads = 1 }, thin, make, false)
        for _, options in ipairs(WORLDS) do
          assert.equal(wanted, play(options, thin, make))
        end
      end
    end)
  end

  it("keeps the rows of a cluster in order where they write a buffer", function()
    local function make(T)
      local Sums = T.Sums
      return function(ctx, _, velocity)
        local sums = ctx:write(Sums)
        sums[0] = sums[0] * 0.5 + velocity.x
        velocity.y = sums[0]
      end
    end
    assert.equal(play({ threads = 1 }, false, make, false), play(WORLDS[#WORLDS], false, make))
  end)

  local function fail(options, thin, compile)
    local world, schedule, T = scene(options, thin)
    add(schedule, T, function(_, position, velocity)
      velocity.y = velocity.y + 1
      if velocity.x % 150 == 0 then
        error("it is too fast")
      end
      position.y = 0
    end, compile)
    local errors = support.faults(schedule, "too fast").errors
    return { #errors, errors[1].message, errors[1].chunk_first, world:hash() }
  end

  it("leaves a fault its message, its unit and its writes", function()
    for _, options in ipairs(WORLDS) do
      local thin = options.threads == 1
      assert.same(fail({ threads = 1 }, thin, false), fail(options, thin))
    end
  end)
end)

describe("batch_size", function()
  local function sizes(threads)
    local world, schedule, T = scene({ threads = threads })
    schedule:query_system("cut", {
      query = { weft.mut(T.Velocity) },
      parallel = true,
      batch_size = 150,
      batch = function(ctx, count, velocities)
        velocities[0].x, velocities[0].y = ctx.chunk_index, count
      end,
    })
    support.run(schedule)
    local found = {}
    world:query({ T.Velocity }):each(function(velocity)
      found[#found + 1] = velocity.y > 0 and { velocity.x, velocity.y } or nil
    end)
    return found
  end

  it("gives a body the same batches on any number of threads", function()
    for _, threads in ipairs(support.has_threads and { 1, 3 } or { 1 }) do
      assert.same({ { 0, 150 }, { 1, 150 }, { 2, 100 } }, sizes(threads))
    end
  end)
end)
