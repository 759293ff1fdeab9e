-- What can be counted about speed. The interpreter allocates for each FFI value that it touches, so
-- a path that makes no garbage is compiled from end to end.

local support = require("tests.lua.support")
local weft = require("weft")

-- busted finds a global through a chain of functions that does not compile.
local mut, sqrt = weft.mut, math.sqrt

if not support.compiles then
  pending("with the JIT off, FFI values are garbage")
  return
end

-- The weighing in a worker is too rare to compile, and takes a few hundred bytes.
local WEIGHING = 50 * 16

-- Rare paths compile late, so this takes the least of many stretches: the steady state.
local function least_growth(step, size, allowed)
  local least = math.huge
  for _ = 1, 40 do
    local before = size()
    for _ = 1, 50 do
      step()
    end
    least = math.min(least, (size() - before) * 1024)
    if least <= allowed then
      break
    end
  end
  return least
end
jit.off(least_growth)

local function owner_size()
  collectgarbage("stop")
  return collectgarbage("count")
end

local VECTORS = [[
local Vector = {}
local function new(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return new(a.x + b.x, a.y + b.y) end
function Vector.__mul(a, factor) return new(a.x * factor, a.y * factor) end
return function(_, position, velocity)
  local a = new(position.x, position.y)
  velocity.y = (a + a * 2 + a * 3 + a * 4 + a * 5 + a * 6 + a * 7).y
end
]]

describe("a steady tick makes no garbage #slow", function()
  local world, schedule, Position, Velocity, Size

  local function set_scene()
    world, schedule, Position, Velocity = support.scene()
    Size = world:buffer("Size", "double", 1)
    world:grid({ position = Position, cell_size = 1, columns = 4, rows = 4 })
    world:spawn_many(160, { [Position] = {}, [Velocity] = {} }, function(i, _, row)
      row[Position], row[Velocity].x = { x = i % 4, y = i % 3 }, i % 5
    end)
    schedule:chunked_system("weigh", {
      chunks = 1,
      writes = { Size },
      should_run = function(ctx)
        return ctx.tick % 50 == 49
      end,
      execute = function(ctx)
        collectgarbage("stop")
        ctx.scratch.size = collectgarbage("count")
        ctx:write(Size)[0] = ctx.scratch.size
      end,
    })
  end

  after_each(function()
    collectgarbage("restart")
  end)

  ---@return number worker bytes in 50 ticks
  ---@return number owner
  local function measure()
    local size = world:pointer(Size)
    local function worker_size()
      return size[0]
    end
    local function tick()
      schedule:run(1)
    end
    support.run(schedule, 100)
    local worker = least_growth(tick, worker_size, WEIGHING)
    local owner = least_growth(tick, owner_size, 0)
    assert.is_false(schedule:faulted())
    return worker, owner
  end

  -- The JIT chooses its traces partly at random, and now and then leaves a piece of a short loop to
  -- the interpreter. So most attempts must be clean, and not all.
  local ATTEMPTS, MAJORITY = 9, 5

  local function it_is_clean(name, declare)
    it(name, function()
      local clean, dirty = 0, {}
      while clean < MAJORITY and #dirty <= ATTEMPTS - MAJORITY do
        jit.flush()
        jit.on(declare, true)
        set_scene()
        declare()
        local worker, owner = measure()
        local advice = table.concat(world:advice(), ", ")
        if worker <= WEIGHING and owner == 0 and advice == "" then
          clean = clean + 1
        else
          local report = "%d in the worker VM and %d in the owner, with the advice '%s'"
          dirty[#dirty + 1] = report:format(worker, owner, advice)
        end
      end
      assert(clean == MAJORITY, "bytes of garbage in 50 ticks: " .. table.concat(dirty, "; "))
    end)
  end

  local function add(parallel, options)
    options.parallel, options.query = parallel, options.query or { Position, mut(Velocity) }
    schedule:query_system("body", options)
  end

  for _, parallel in ipairs({ true, false }) do
    local where = parallel and " in a worker VM" or " in the owner VM"

    it_is_clean("with a branchy each" .. where, function()
      local limits = { 1, 3 }
      add(parallel, {
        each = function(ctx, position, velocity)
          if velocity.x > limits[2] then
            velocity.y = position.x * ctx.dt
          elseif velocity.x > limits[1] then
            velocity.y = sqrt(ctx:random()) + ctx.tick
          end
        end,
      })
    end)

    it_is_clean("with searches by distance" .. where, function()
      local others = world:query({ weft.Entity, Position })
      add(parallel, {
        query = { weft.Entity, Position, mut(Velocity) },
        batch = function(ctx, n, entities, positions, velocities)
          for i = 0, n - 1 do
            local x, y, sum = positions[i].x, positions[i].y, 0
            for entity, other, dx in ctx:within(others, x, y, 0.5) do
              sum = sum + (entity % 2 == 0 and other.y or dx)
            end
            velocities[i].y = sum + (ctx:nearest(others, x, y, 9, entities[i]) or 0)
          end
        end,
      })
    end)

    it_is_clean("with a batch, a buffer and a reduction" .. where, function()
      local Heat, Stats = world:buffer("Heat", "float", 4), world:resource("Stats", "float sum;")
      add(parallel, {
        reads = { Heat },
        reduce = { [Stats] = { sum = "sum" } },
        batch = function(ctx, n, position, velocity)
          local heat, stats = ctx:read(Heat), ctx:write(Stats)
          for i = 0, n - 1 do
            velocity[i].y, stats.sum = heat[position[i].x], stats.sum + 1
          end
        end,
      })
    end)

    it_is_clean("with commands and events" .. where, function()
      local Hit, Mark = world:event("Hit", "weft_ref who;"), world:tag("Mark")
      local values, fields = { [Mark] = true, [Velocity] = { x = 1 } }, { y = 1 }
      add(parallel, {
        query = { weft.Entity, Position },
        writes = { Hit },
        each = function(ctx, entity)
          ctx:destroy(ctx:spawn(values))
          ctx:set(entity, Velocity, fields)
          ctx:remove(entity, Mark)
          ctx:emit(Hit)
        end,
      })
    end)
  end

  for _, parallel in ipairs({ true, false }) do
    local where = parallel and " in a worker VM" or " in the owner VM"

    it_is_clean("with a dozen temporary vectors in one expression" .. where, function()
      add(parallel, { each = loadstring(VECTORS)() })
    end)
  end

  it_is_clean("with a loop over events", function()
    local Hit, fields = world:event("Hit", "int32_t damage;"), { damage = 1 }
    local Total = world:resource("Total", "double damage;")
    add(true, {
      writes = { Hit },
      each = function(ctx)
        ctx:emit(Hit, fields)
      end,
    })
    schedule:system("count", {
      reads = { Hit },
      writes = { Total },
      run = function(ctx)
        local sum = 0
        for hit in ctx:events(Hit) do
          sum = sum + hit.damage
        end
        ctx:write(Total).damage = sum
      end,
    })
  end)

  it_is_clean("with an each that has a loop", function()
    add(true, {
      each = function(_, position, velocity)
        for step = 1, 20 do
          velocity.y = position.x + step
        end
      end,
    })
  end)

  it_is_clean("with get and neighbours", function()
    local around = world:query({ Position })
    add(true, {
      query = { weft.Entity, mut(Velocity) },
      reads = { Position },
      neighbors = 4,
      each = function(ctx, entity, velocity)
        local x = ctx:get(entity, Position).x
        for n, others in ctx:neighbors(around) do
          for i = 0, n - 1 do
            velocity.y = others[i].x - x
          end
        end
      end,
    })
  end)

  it_is_clean("with a batch body for one entity", function()
    local Player = world:tag("Player")
    world:spawn({ [Velocity] = {}, [Player] = true })
    add(false, {
      query = { mut(Velocity), Player },
      batch = function(ctx, _, velocity)
        velocity[0].x = ctx.dt
      end,
    })
  end)

  it_is_clean("with records", function()
    schedule:chunked_system("records", {
      chunks = 8,
      record = "int count;",
      prepare = function(_, plan)
        local records = plan:reset(8)
        for i = 0, 7 do
          records[i].count = 20
        end
      end,
      execute = function(ctx, record)
        for i = 1, record.count do
          record.count = ctx:slice(i)
        end
      end,
    })
  end)

  it_is_clean("with the owner's calls", function()
    local values, fields, query = { [Position] = { x = 1 } }, { x = 2 }, world:query({ Velocity })
    local function visit(velocity)
      fields.x = velocity.x
    end
    local function visit_batch(_, velocity)
      fields.x = velocity[0].x
    end
    local function item(ctx, i)
      return ctx.dt + i
    end
    schedule:system("churn", {
      run = function()
        for _ = 1, 20 do
          local entity = world:spawn(values)
          world:set(entity, Velocity, fields)
          fields.y = world:get(entity, Velocity).x
          world:mut(entity, Position).x = 1
          world:remove(entity, Velocity)
          world:destroy(entity)
        end
        query:each(visit)
        query:batch(visit_batch)
        world:for_each(100, item)
      end,
    })
  end)
end)
