-- Runs random bodies in the interpreter and compiled, and compares the worlds and the faults.

local programs = require("tests.lua.compiler.programs")
local support = require("tests.lua.compiler.support")
local weft = require("weft")

local trial = {}

local mut = weft.mut

local AT = {
  squared = function(at)
    return at.x * at.x + at.y * at.y
  end,
  __index = function(at, key)
    return key == "half" and at.x / 2 or nil
  end,
  __mul = function(at, factor)
    return { x = at.x * factor, y = at.y * factor }
  end,
}

local function declare(world, scene)
  local T =
    { groups = { world:tag("G1"), world:tag("G2"), world:tag("G3") }, Marked = world:tag("Marked") }
  for _, ctype in ipairs(programs.TYPES) do
    world:struct("Two_" .. ctype, programs.spell(ctype) .. " x, y;")
  end
  for _, name in ipairs({ "A", "B", "C" }) do
    T[name] = world:component(name, scene[name].text)
  end
  T.Out, T.At =
    world:component("Out", "double d, f; Two_float pair;", { f = 2 }),
    world:component("At", "float x, y;")
  world:methods(T.At, AT)
  T.Likes = world:relation("Likes", { fields = "float w;" })
  T.Link = world:component("Link", "weft_ref to;")
  T.Config = world:resource(
    "Config",
    "float f; double d; int16_t i; uint32_t u;",
    { f = 0.1, d = -7.25, i = -3, u = 4e9 }
  )
  T.Total = world:resource("Total", "float sum; int32_t count; double most;")
  for name, item in pairs({
    Table = "float",
    Bytes = "int8_t",
    Sums = "float",
    Counts = "int16_t",
    Exact = "double",
    Pairs = "float x; uint8_t n;",
  }) do
    T.buffers = T.buffers or {}
    table.insert(T.buffers, { name, item })
  end
  table.sort(T.buffers, function(a, b)
    return a[1] < b[1]
  end)
  for _, buffer in ipairs(T.buffers) do
    T[buffer[1]] = world:buffer(buffer[1], buffer[2], 16)
  end
  T.Ping, T.News =
    world:event("Ping", "double x; uint8_t n, m;"), world:event("News", "float x; int n;")
  T.Later = world:resource("Later", "double x;")
  if scene.has_grid then
    world:grid({ position = T.At, cell_size = 9, columns = 4, rows = 4, wrap = scene.wraps })
    T.near = world:query({ T.At, weft.Entity })
  end
  return T
end

local function populate(world, T, scene)
  local ids = {}
  for index, row in ipairs(scene.rows) do
    ids[index] = world:spawn({
      [T.A] = row.A,
      [T.B] = row.B,
      [T.C] = row.C,
      [T.Out] = true,
      [T.At] = row.At,
      [T.Link] = { to = ids[row.link] },
      [T.groups[row.group]] = true,
    })
  end
  for index = 0, 15 do
    for _, name in ipairs({ "Table", "Bytes", "Sums", "Counts", "Exact" }) do
      world:write(T[name])[index] = (index * 37 % 23 - 9) * 1.1
    end
    world:write(T.Pairs)[index] = { x = index, n = 250 }
  end
  return world:snapshot()
end

-- A VM compiles only so much for one number of a tick, so two bodies in a row must not share one.
local function schedule_for(world, T, scene, kind, body, number)
  local schedule, Later = world:schedule(), T.Later
  for _ = 1, number % 2 * 2 do
    assert(schedule:run(0.25))
  end
  local system = { [kind] = body, reads = { T.Config, T.Table, T.Bytes, T.News } }
  system.writes = { T.Sums, T.Counts, T.Exact, T.Pairs, T.Ping }
  system.reduce = { [T.Total] = { sum = "sum", count = "sum", most = "max" } }
  if kind == "execute" then
    system.chunks = 2
    schedule:chunked_system("body", system)
  else
    system.query = { T.A, mut(T.B), weft.optional(mut(T.C)), mut(T.Out), T.At, T.Link, weft.Entity }
    system.parallel, system.neighbors = true, scene.has_grid and 8 or nil
    schedule:query_system("body", system)
  end
  schedule:follow_up("later", "double x;", function(_, order)
    local later = world:write(Later)
    later.x = later.x * 0.5 + (math.abs(order.x) < 1e9 and order.x or 1)
  end)
  return schedule
end

local function play(side, scene, kind, text, number)
  local world, T = side.world, side.T
  world:restore(side.start)
  local body, change = assert(loadstring(text, "=body"))(T)
  local schedule = schedule_for(world, T, scene, kind, body, number)
  local first = support.outcome(world, schedule)
  local compiled = schedule:stats().systems.body.compiled
  local reason = side.set and not compiled and schedule:explain()[1].reason
  change()
  world:emit(T.News, { x = 1.5, n = 3 })
  world:emit(T.News, { x = -8, n = -1 })
  local second = support.outcome(world, schedule)
  schedule:close()
  return first .. "\n" .. second, reason
end

local function differences(plain, compiled)
  local lines = { "" }
  for index, item in ipairs(weft.diff(plain.world:snapshot(), compiled.world:snapshot())) do
    local text = ("%s %s.%s: %s, but compiled %s"):format(
      item.entity,
      item.type,
      item.field,
      item.before,
      item.after
    )
    lines[#lines + 1] = index <= 8 and text or nil
  end
  return table.concat(lines, "\n")
end

--- The bodies of one scene.
trial.BODIES = 20

--- Tries the bodies of a scene.
---@return string[] reasons for which some were not compiled
function trial.run(seed, set)
  local scene, reasons = programs.scene(seed), {}
  local plain = { world = support.interpreted({ threads = 1, checks = scene.checks }) }
  -- Without checks, a store that overflows follows the FFI's rules, and those vary with the JIT.
  local new_world = scene.checks and weft.world or support.interpreted
  local compiled =
    { world = new_world({ threads = 1, checks = scene.checks, compile = set.option }), set = set }
  for _, side in ipairs({ plain, compiled }) do
    side.T = declare(side.world, scene)
    side.start = populate(side.world, side.T, scene)
  end
  for number = 1, trial.BODIES do
    local kind, text = programs.body(scene, seed * trial.BODIES + number)
    local expected = play(plain, scene, kind, text, number)
    local outcome, reason = play(compiled, scene, kind, text, number)
    if outcome ~= expected or (reason or ""):find("the compiler failed") then
      local layouts = ("A: %s\nB: %s\nC: %s"):format(scene.A.text, scene.B.text, scene.C.text)
      local report = "seed %d, body %d:\n%s\n%s\ninterpreted:\n%s\ncompiled:\n%s"
      error(
        report:format(seed, number, layouts, text, expected, reason or outcome)
          .. differences(plain, compiled),
        0
      )
    end
    reasons[#reasons + 1] = reason or nil
  end
  plain.world:close()
  compiled.world:close()
  return reasons
end

return trial
