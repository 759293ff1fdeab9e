-- Calls the public API in seeded random orders, from every place where a user's code can run, on
-- handles that may be closed or another world's. Any call may raise. None may crash, fail inside
-- Weft's own code, or leave a value that nobody wrote.

local support = require("tests.lua.support")
local weft = require("weft")

local ffi = require("ffi")

local SEEDS = support.seeds(20, 1000)
local STEPS, DEEPEST, MOST_KEPT = 1500, 4, 6

local SCRIPT = [[
return function(world, schedule, args)
  local Extra = world:component("Extra", args.fields())
  args.meddle()
  schedule:startup("start", function() world:spawn({ [Extra] = {} }) end)
  schedule:query_system("touch", { query = { require("weft").mut(Extra) }, parallel = true,
    each = function(_, extra) extra.n = extra.n + 1 end })
  schedule:system("meddle", { run = args.meddle })
end]]

local function idle() end

-- LuaJIT itself refuses to let a finalizer switch the JIT, as making a world or a body does.
local function is_internal_failure(message)
  return message:find("^%[weft/") and not message:find("bad action while in __gc", 1, true)
end

local function play(seed)
  local random_state, depth, budget, serial = seed * 7919, 0, 0, 0
  local pools, complaints, successes = { scene = {} }, {}, {}
  local act

  local function roll(n)
    random_state = random_state * 48271 % 2147483647
    return random_state % n + 1
  end

  local function keep(pool, value)
    pool[math.min(#pool + 1, roll(MOST_KEPT))] = value
    return value
  end

  local function any(pool)
    return pool[roll(#pool + (#pool == 0 and 1 or 0))]
  end

  local function meddle()
    for _ = 1, depth < DEEPEST and roll(3) - 1 or 0 do
      act()
    end
  end

  local function meddle_and_maybe_fail()
    meddle()
    if roll(12) == 1 then
      error("on purpose")
    end
  end

  -- Every value that is ever written has a == b.
  local function twins()
    serial = serial + 1
    local number = serial
    if roll(3) > 1 then
      return { a = number, b = { number } }
    end
    return setmetatable({}, {
      __index = function(_, key)
        meddle_and_maybe_fail()
        return key == "a" and number or { number }
      end,
    })
  end

  local function check_twins(row)
    if row and row.a ~= row.b[0] then
      complaints[#complaints + 1] = "a value was mixed with another"
    end
  end

  local function new_scene()
    local world = weft.world({ threads = roll(2), share_always = true, log = meddle })
    local fields = "double a; double b[1];"
    local scene = { world = world, entities = {}, schedules = {}, views = {}, contexts = {} }
    scene.Twins, scene.Thing = world:component("Twins", fields), world:object("Thing")
    scene.Position = world:component("Position", "float x, y;")
    scene.Ping = world:event("Ping", fields, { capacity = 4 })
    scene.Heap = world:buffer("Heap", "double", 4)
    scene.readers = { world:reader(scene.Ping) }
    world:grid({ position = scene.Position, cell_size = 1, columns = 4, rows = 4 })
    keep(scene.schedules, world:schedule())
    return keep(pools.scene, scene)
  end

  local function values(s)
    return { [s.Twins] = twins(), [s.Thing] = {}, [s.Position] = roll(2) == 1 and { x = roll(4) } }
  end

  local function name()
    serial = serial + 1
    return "name" .. serial
  end

  local function body(s)
    return function(ctx)
      keep(s.contexts, ctx)
      meddle_and_maybe_fail()
    end
  end

  -- Each is its weight, and a function of a world, a scene that is mostly that world's, an entity
  -- and a schedule.
  local CALLS = {
    { 2, new_scene },
    {
      30,
      function(w, s)
        keep(s.entities, w:spawn(values(s)))
      end,
    },
    {
      8,
      function(w, s)
        w:spawn_many(roll(4), values(s), meddle_and_maybe_fail)
      end,
    },
    {
      15,
      function(w, _, e)
        w:destroy(e)
      end,
    },
    {
      15,
      function(w, s, e)
        w:set(e, s.Twins, twins())
      end,
    },
    {
      5,
      function(w, s, e)
        w:set(e, s.Thing, {})
      end,
    },
    {
      8,
      function(w, s, e)
        w:remove(e, any({ s.Twins, s.Thing, s.Position }))
      end,
    },
    {
      8,
      function(w, s, e)
        w:set_parent(e, any(s.entities))
      end,
    },
    {
      8,
      function(w, s, e)
        keep(s.views, w:mut(e, s.Position) or w:write(s.Heap))
      end,
    },
    {
      8,
      function(_, s)
        any(s.views)[any({ "x", "y", 0, 3 })] = roll(4)
      end,
    },
    {
      3,
      function(_, s)
        return tostring(any(s.views))
      end,
    },
    {
      3,
      function(w, s, e)
        return w:get(e, s.Thing), w:children(e), w:hash()
      end,
    },
    {
      4,
      function(w, s)
        w:resize(s.Heap, roll(3) == 1 and 100000 or roll(5) - 1)
      end,
    },
    {
      6,
      function(w, s)
        w:emit(s.Ping, twins())
      end,
    },
    {
      2,
      function(w, s)
        keep(s.readers, w:reader(s.Ping))
      end,
    },
    {
      4,
      function(_, s)
        for ev in any(s.readers):read() do
          check_twins(ev)
          meddle()
        end
      end,
    },
    {
      6,
      function(w, s)
        w:query({ s.Twins }):each(function(row)
          check_twins(row)
          meddle_and_maybe_fail()
        end)
      end,
    },
    {
      3,
      function(w, s)
        w:query({ weft.mut(s.Position), s.Thing }):batch(meddle)
      end,
    },
    {
      3,
      function(w, s)
        w:query({ s.Position }):each_in(0, 0, roll(4), 4, meddle)
      end,
    },
    {
      2,
      function(w, s)
        coroutine.wrap(function()
          w:query({ s.Twins }):each(coroutine.yield)
        end)()
      end,
    },
    {
      2,
      function(w)
        w:for_each(roll(8), idle)
      end,
    },
    {
      2,
      function(w)
        w:component(name(), "int n;", { n = 1 })
      end,
    },
    {
      1,
      function(w)
        w:state(name(), function()
          meddle()
          return {}
        end)
      end,
    },
    {
      1,
      function(w)
        w:on_close(meddle_and_maybe_fail)
      end,
    },
    {
      3,
      function(w, s)
        keep(s.schedules, w:schedule())
      end,
    },
    {
      3,
      function(_, s, _, sc)
        sc:system(name(), { run = body(s) })
      end,
    },
    {
      2,
      function(_, s, _, sc)
        sc:system(name(), {
          reads = { s.Twins },
          run = body(s),
          should_run = function()
            meddle()
            return true
          end,
        })
      end,
    },
    {
      2,
      function(_, s, _, sc)
        sc:query_system(name(), { query = { s.Twins }, exclusive = roll(2) == 1, each = body(s) })
      end,
    },
    {
      2,
      function(_, _, _, sc)
        sc:chunked_system(name(), { chunks = 3, execute = idle })
      end,
    },
    {
      1,
      function(_, s, _, sc)
        sc:startup(name(), body(s))
      end,
    },
    {
      1,
      function(_, s, _, sc)
        sc:observe(any({ "add", "set", "remove" }), s.Twins, body(s))
      end,
    },
    {
      20,
      function(_, _, _, sc)
        return sc:run(1) or sc:reset()
      end,
    },
    {
      2,
      function(_, _, _, sc)
        return sc:stats(), sc:graph(), sc:warnings()
      end,
    },
    {
      3,
      function(_, _, _, sc)
        sc:close()
      end,
    },
    {
      6,
      function(_, s)
        any(s.contexts):spawn(values(s))
      end,
    },
    {
      6,
      function(_, s, e)
        any(s.contexts):set(e, s.Twins, twins())
      end,
    },
    {
      4,
      function(_, s, e)
        any(s.contexts):destroy(e)
      end,
    },
    {
      4,
      function(_, s)
        any(s.contexts):emit(s.Ping, twins())
      end,
    },
    {
      2,
      function(_, s)
        any(s.contexts):for_each(3, idle)
      end,
    },
    {
      2,
      function(w)
        w:reload()
      end,
    },
    {
      1,
      function(w, s)
        local function fields()
          return any({ "int n;", "double wide[40]; int n;" })
        end
        local args = { meddle = meddle_and_maybe_fail, fields = fields }
        keep(
          s.schedules,
          w:load(name(), {
            args = args,
            read = function()
              meddle()
              return SCRIPT
            end,
          })
        )
      end,
    },
    {
      3,
      function(w)
        w:spawn({ [w:find("Extra")] = { n = 1 } })
      end,
    },
    {
      1,
      function(w, s)
        for _, schedule in ipairs(s.schedules) do
          schedule:close()
        end
        w:close()
      end,
    },
    {
      20,
      function()
        getmetatable(newproxy(true)).__gc = act
      end,
    },
    {
      10,
      function()
        ffi.gc(ffi.new("int[1]"), act)
      end,
    },
    {
      3,
      function()
        collectgarbage("step", roll(200))
      end,
    },
  }
  local weighted = {}
  for _, call in ipairs(CALLS) do
    for _ = 1, call[1] do
      weighted[#weighted + 1] = call[2]
    end
  end

  local scene = new_scene()
  function act()
    if budget == 0 then
      return
    end
    budget, depth = budget - 1, depth + 1
    scene = roll(30) == 1 and any(pools.scene) or scene
    local call, s = any(weighted), roll(40) == 1 and any(pools.scene) or scene
    local done, message = pcall(call, scene.world, s, any(s.entities), any(s.schedules))
    successes[call] = successes[call] or done
    if not done and is_internal_failure(tostring(message)) then
      complaints[#complaints + 1] = message
    end
    depth = depth - 1
  end

  budget = STEPS
  while budget > 0 do
    act()
  end
  for _, s in ipairs(pools.scene) do
    if tostring(s.world) == "a world" then
      s.world:query({ s.Twins }):each(check_twins)
      assert.equal(s.world:count(), s.world:query({ weft.Entity }):count())
    end
  end
  assert.same({}, complaints, "seed " .. seed)
  local served = 0
  for _, done in pairs(successes) do
    served = served + (done and 1 or 0)
  end
  return served / #CALLS
end

describe("hostile orders of calls", function()
  it("never crash, and leave the data whole", function()
    local pause, served = collectgarbage("setpause", 100), 0
    finally(function()
      collectgarbage("setpause", pause)
    end)
    local chosen = tonumber(os.getenv("WEFT_TEST_SEED"))
    for seed = chosen or 1, chosen or SEEDS do
      served = math.max(served, play(seed))
      if seed % 10 == 0 then
        jit.flush() -- traces keep their worlds alive, and each collection would take longer
      end
    end
    support.expect(chosen or served > 0.9, "most calls were only ever refused")
  end)
end)
