-- Random schedules of Lua and native systems. WEFT_TEST_LONG=1 runs 20 times as many.

local support = require("tests.lua.support")
local weft = require("weft")

local mut = weft.mut
local MODULUS = 1000003

local function generator(seed)
  return function(count)
    seed = (seed * 48271 + 11) % 2147483647
    return math.floor(seed / 7) % count + 1
  end
end

-- Takes a time that depends on the thread, so that units finish in ever new orders.
local function dawdle(ctx)
  local stop = weft.clock() + (weft.clock() * 1e9 + ctx.thread_index) % 3 * 1e-5
  repeat
  until weft.clock() >= stop
end

local makers = {}

function makers.native(_, A, B)
  return "query_system", { query = { mut(A), B }, parallel = true, native = support.native("mix") }
end

function makers.commands(scene, A, B)
  local Position, Hit = scene.Position, scene.Hit
  local function each(ctx, entity, a)
    local draw = ctx:random(60)
    a.n = (a.n * 7 + draw) % MODULUS
    if draw == 1 then
      dawdle(ctx)
      local place = { x = math.random() * 12, y = ctx:random() * 12 }
      local child = ctx:spawn({ [A] = { n = a.n }, [B] = true, [Position] = place })
      ctx:set_parent(child, entity)
      ctx:emit(Hit, { who = child, n = a.n })
    elseif draw == 2 then
      ctx:remove(entity, B)
    elseif draw < 6 then
      ctx:set(entity, B, { n = draw })
    elseif draw == 6 then
      ctx:defer("note", { n = a.n })
    end
  end
  return "query_system",
    { query = { weft.Entity, mut(A) }, writes = { Hit }, parallel = true, each = each }
end

function makers.reduce(scene, A)
  local Total = scene.Total
  local function batch(ctx, n, a)
    dawdle(ctx)
    local total = ctx:write(Total)
    for i = 0, n - 1 do
      total.sum = total.sum + a[i].n / 3
    end
  end
  return "query_system",
    { query = { A }, reduce = { [Total] = { sum = "sum" } }, parallel = true, batch = batch }
end

function makers.stencil(scene, A)
  local Position = scene.Position
  local around = scene.world:query({ A, weft.with(Position) })
  local function each(ctx, position, a)
    for n, others in ctx:neighbors(around) do
      a.n = (a.n * 3 + others[n - 1].n) % MODULUS
    end
    position.x = position.x + a.n % 3 - 1
  end
  local options = { query = { mut(Position), mut(A) }, parallel = true, each = each }
  options.checkerboard = { neighbors = 8 }
  return "query_system", options
end

function makers.chunked(scene)
  local Field, Hit = scene.Field, scene.Hit
  local function prepare(ctx, plan)
    local count = ctx:random(16)
    plan:reset(count)[count - 1].n = ctx:random(100)
    return count
  end
  local function execute(ctx, record)
    dawdle(ctx)
    local field, extra = ctx:write(Field), record.n + ctx:random(100)
    for hit in ctx:events(Hit) do
      extra = (extra * 5 + hit.n) % MODULUS
    end
    local first, stop = ctx:slice(#field)
    for i = first, stop - 1 do
      field[i] = (field[i] * 3 + extra) % MODULUS
    end
  end
  local options = { chunks = 4, record = "int n;", prepare = prepare, execute = execute }
  options.reads, options.writes = { Hit }, { Field }
  return "chunked_system", options
end

function makers.owner(scene, A, B)
  local Field = scene.Field
  local function each(ctx, a, b)
    a.n = (a.n + (b and b.n or 1) + ctx:read(Field)[a.n % 64]) % MODULUS
  end
  return "query_system", { query = { mut(A), weft.optional(B) }, reads = { Field }, each = each }
end

function makers.for_each(scene, A)
  local world, Field = scene.world, scene.Field
  local function run()
    local draw = world:random(100)
    world:for_each(64, function(ctx, i)
      ctx:write(Field)[i] = (ctx:write(Field)[i] + draw * ctx:random(9)) % MODULUS
      if ctx:random(8) == 1 then
        ctx:spawn({ [A] = { n = i } })
      end
    end, { writes = { Field }, chunk = 3 })
  end
  return "system", { run = run }
end

local KINDS = { "native", "commands", "reduce", "stencil", "chunked", "owner", "for_each" }

local function play(seed, threads)
  local pick = generator(seed)
  local world, schedule, Position = support.scene({ threads = threads, seed = seed })
  local scene = { world = world, Position = Position }
  scene.Hit = world:event("Hit", "weft_ref who; int n;")
  scene.Total = world:resource("Total", "double sum; int notes;")
  scene.Field = world:buffer("Field", "int", 64)
  world:grid({ position = Position, cell_size = 2, columns = 6, rows = 6, wrap = pick(2) == 1 })
  local components, values = {}, { [Position] = true }
  for index = 1, 4 do
    components[index] = world:component("C" .. index, "int32_t n;")
    values[components[index]] = { n = index }
  end
  world:spawn_many(400, values, function(_, _, row)
    row[Position] = { x = pick(12) - 0.5, y = pick(12) - 0.5 }
  end)
  local function note(ctx, value)
    local total = ctx:write(scene.Total)
    total.notes = (total.notes * 3 + (type(value) == "number" and value or value.n)) % MODULUS
  end
  schedule:follow_up("note", "int n;", note)
  schedule:observe("remove", components[1], note)
  schedule:phases("1", "2")
  for index = 1, 10 do
    local first = pick(4)
    local second = (first + pick(3) - 1) % 4 + 1
    local method, options =
      makers[KINDS[pick(#KINDS)]](scene, components[first], components[second])
    options.phase = tostring(pick(2))
    schedule[method](schedule, "system" .. index, options)
  end
  support.run(schedule, 5)
  local hash = world:hash()
  schedule:close()
  world:close()
  return hash
end

describe("a random schedule", function()
  local seen = {}
  for seed = 1, support.seeds(6, 120) do
    it("gives one hash on 1, 2, 3, 8 and 16 threads, with seed " .. seed, function()
      local hash = play(seed, 1)
      for _, threads in ipairs({ 2, 3, 8, 16 }) do
        assert.equal(hash, play(seed, threads))
      end
      assert.is_nil(seen[hash])
      seen[hash] = true
    end)
  end
end)
