-- Compiled bodies as a script meets them: faults, changes, options and reasons.

local common = require("tests.lua.support")
local support = require("tests.lua.compiler.support")
local weft = require("weft")

local mut = weft.mut

local function scene(options, count)
  local world = options.compile and weft.world(options) or support.interpreted(options)
  local s = { world = world, schedule = world:schedule() }
  s.Row = world:component("Row", "double x, y; int32_t n; enum { idle, run } state;")
  s.Sums, s.Ping = world:buffer("Sums", "float", 8), world:event("Ping", "double x;")
  world:spawn_many(count or 37, { [s.Row] = true }, function(index, _, row)
    row[s.Row].x = index
  end)
  function s.add(system)
    system.query, system.parallel = system.query or { mut(s.Row) }, true
    system.writes = { s.Sums, s.Ping }
    s.schedule:query_system("body", system)
  end
  return s
end

--- Runs a system for some ticks, compiled and interpreted, and expects the same of both.
local function compare(set, make_system, ticks)
  local outcomes, s = {}, nil
  for side, options in ipairs({ { threads = 1 }, { threads = 1, compile = set.option } }) do
    s, outcomes[side] = scene(options), {}
    local system, change = make_system(s)
    s.add(system)
    for tick = 1, ticks or 3 do
      outcomes[side][tick] = support.outcome(s.world, s.schedule)
      local verdict = s.schedule:explain()[1]
      assert.equal(side == 2 and set.name, verdict.compiled, verdict.reason)
      if change then
        change(tick)
      end
    end
  end
  assert.same(outcomes[1], outcomes[2])
  return outcomes[2], s
end

local function for_each_set(title, test)
  support.for_each_set(it, pending, title, test)
end

describe("a fault in a compiled body", function()
  for_each_set("has Lua's message and line, and keeps the writes before it", function(set)
    local line
    local outcomes, s = compare(set, function(s)
      local Sums = s.Sums
      line = debug.getinfo(1, "l").currentline + 3
      local function each(ctx, row)
        row.y = row.y + 1
        ctx:write(Sums)[row.x == 21 and 8 or 0] = row.x
        row.n = 5
      end
      return { each = each }
    end)
    common.contains(outcomes[1], "bodies_spec.lua:" .. line .. ": index 8 is out of bounds")
    local rows = {}
    s.world:query({ s.Row }):each(function(row)
      rows[row.x] = { row.y, row.n }
    end)
    assert.same({ { 3, 5 }, { 3, 0 }, { 0, 0 } }, { rows[20], rows[21], rows[22] })
  end)

  for_each_set("leaves a batch as Lua would, after its draws and sums", function(set)
    local outcomes = compare(set, function(s)
      local Sums = s.Sums
      local function batch(ctx, count, rows)
        local sums = ctx:write(Sums)
        for i = 0, count - 1 do
          rows[i].y, sums[i % 8] = rows[i].y + ctx:random(), sums[i % 8] + 0.1
          if i == 30 then
            error("too far")
          end
        end
      end
      return { batch = batch }
    end)
    common.contains(outcomes[1], "too far")
  end)

  for_each_set("is raised for an empty table that is assigned to a read-only row", function(set)
    local s = scene({ threads = 1, compile = set.option })
    local function batch(_, count, rows)
      for i = 0, count - 1 do
        if i == 9 then
          rows[i] = {}
        end
      end
    end
    s.add({ query = { s.Row }, batch = batch })
    common.faults(s.schedule, "writes Row, which it only reads")
  end)
end)

describe("a compiled link", function()
  local function link_to(set, kind, choose_target)
    local outcomes, s = compare(set, function(s)
      s.Likes = s.world:relation("Likes")
      local Likes, Ping, friend = s.Likes, s.Ping, s.world:spawn()
      local odd_one = choose_target(s.world)
      local function each(ctx, row, entity)
        row.y = row.y + 1
        ctx:emit(Ping, { x = row.x })
        ctx:link(entity, Likes, row.x == 21 and odd_one or friend)
        row.n = 5
      end
      local function batch(ctx, count, rows, entities)
        for i = 0, count - 1 do
          each(ctx, rows[i], entities[i])
        end
      end
      return { query = { mut(s.Row), weft.Entity }, [kind] = kind == "each" and each or batch }
    end)
    return outcomes[1]:match(" (.*)"), s.world:query({ s.Likes }):count()
  end

  for _, kind in ipairs({ "each", "batch" }) do
    for_each_set("to 0 has Lua's fault, in " .. kind, function(set)
      local fault = link_to(set, kind, function()
        return 0
      end)
      common.contains(fault, "makes a link of Likes to 0")
    end)

    for_each_set("to a dead entity is dropped, in " .. kind, function(set)
      local fault, links = link_to(set, kind, function(world)
        local dead = world:spawn()
        world:destroy(dead)
        return dead
      end)
      assert.same({ "", 36 }, { fault, links })
    end)
  end
end)

describe("rows that go back to Lua without a fault", function()
  for_each_set("make each command and event once", function(set)
    compare(set, function(s)
      local Ping, Row = s.Ping, s.Row
      local function batch(ctx, count, rows)
        for i = 0, count - 1 do
          if i < 37 and rows[i].y == 0 then
            ctx:emit(Ping, { x = rows[i].x })
            ctx:spawn({ [Row] = { x = i, y = 1 } })
          end
          rows[i].n = i == 33 and 2 ^ 60 or i
        end
      end
      return { batch = batch }
    end)
  end)
end)

describe("a compiled body", function()
  for_each_set("follows its captures through changes of value and of shape", function(set)
    compare(set, function()
      local speed, is_on, tuning, name = 1, true, { steps = { 1, 2 } }, "idle"
      local function bend(x)
        return x + 1
      end
      local changes = {
        function()
          speed, is_on = -0.5, false
        end,
        function()
          tuning.steps[3] = 4
        end,
        function()
          tuning, name = setmetatable({}, { __index = { steps = { 7 }, extra = 3 } }), "run"
        end,
        function()
          function bend(x)
            return x * speed
          end
        end,
      }
      local function each(_, row)
        for _, step in ipairs(tuning.steps) do
          row.y = bend(row.y) + step * speed + (is_on and 1 or 0) + (tuning.extra or 0)
        end
        row.state = row.state == name and "idle" or "run"
      end
      return { each = each }, function(tick)
        changes[(tick - 1) % #changes + 1]()
      end
    end, 6)
  end)

  for_each_set("faults in the tick in which an update has it change its captures", function(set)
    local s, tuning, takes_notes =
      scene({ threads = 1, compile = set.option }), { speed = 1 }, false
    local function each(_, row)
      row.y = row.y + tuning.speed
      if takes_notes then
        tuning.seen = true
      end
    end
    s.add({ each = each })
    for speed = 2, 4 do
      tuning.speed = speed
      common.run(s.schedule)
    end
    assert.equal(set.name, s.schedule:stats().systems.body.compiled)
    assert.equal(9, s.world:query({ s.Row }):first().y)
    takes_notes = true
    common.faults(s.schedule, "cannot set 'seen' in a table captured through 'tuning'")
  end)

  for_each_set("reads its parent's row through weft.up, in the order of the tree", function(set)
    compare(set, function(s)
      local ids = {}
      s.world:query({ weft.Entity, weft.with(s.Row) }):each(function(entity)
        ids[#ids + 1] = entity
      end)
      for index = 2, #ids do
        s.world:set_parent(ids[index], ids[math.floor(index / 2)])
      end
      local function each(_, row, parent)
        row.y = row.x + (parent and parent.y or 100)
      end
      return { query = { mut(s.Row), weft.up(s.Row) }, parent_first = true, each = each }
    end)
  end)

  for _, ctype in ipairs({ "float", "double", "int32_t" }) do
    for_each_set("searches crowded cells by positions of " .. ctype, function(set)
      for _, wrap in ipairs({ false, true }) do
        local _, s = compare(set, function(s)
          local world = s.world
          local At = world:component("At", ("char kind; %s y, x;"):format(ctype))
          world:grid({ position = At, cell_size = 16, columns = 4, rows = 2, wrap = wrap })
          world:spawn_many(601, { [At] = true, [s.Row] = true }, function(index, _, row)
            row[At].x, row[At].y, row[At].kind = index * 7.3 % 70 - 3, index * 3.1 % 32, index % 5
          end)
          local crowd = world:query({ At })
          local function each(ctx, at, row)
            for other, dx, dy in ctx:within(crowd, at.x, at.y, 3 + at.kind) do
              row.x, row.y, row.n = row.x / 2 + dx, row.y / 2 + dy * other.kind, row.n + 1
            end
          end
          return { query = { At, mut(s.Row) }, each = each }
        end, 1)
        assert.is_true(s.world:query({ s.Row, s.world:find("At") }):first().n > 1)
      end
    end)
  end

  for_each_set("gives one world on 1 to 16 threads", function(set)
    local hashes = {}
    for _, options in ipairs({
      { threads = 1 },
      { threads = 3, compile = set.option },
      { threads = 16, compile = set.option },
    }) do
      options.share_always = true
      local s = scene(options, 9000)
      local Ping, Total = s.Ping, s.world:resource("Total", "float sum;")
      local function each(ctx, row, entity)
        row.y = row.y + ctx:random()
        if row.y > 1.9 then
          ctx:emit(Ping, { x = ctx:random(6) })
          ctx:destroy(entity)
        end
        ctx:write(Total).sum = ctx:write(Total).sum + row.y
      end
      s.add({
        query = { mut(s.Row), weft.Entity },
        reduce = { [Total] = { sum = "sum" } },
        each = each,
        compile = true,
      })
      common.run(s.schedule, 3)
      hashes[#hashes + 1] = s.world:hash()
    end
    assert.same({ hashes[1], hashes[1], hashes[1] }, hashes)
  end)

  for_each_set("is left to LuaJIT if each row waits for the one before", function(set)
    local s = scene({ threads = 1, compile = set.option }, 5000)
    local Sums = s.Sums
    local function each(ctx, row)
      local sums = ctx:write(Sums)
      sums[0], row.y = row.x, sums[0]
    end
    s.add({ each = each })
    common.run(s.schedule, 3)
    assert.is_false(s.schedule:stats().systems.body.compiled)
    common.contains(s.schedule:explain()[1].reason, "its rows depend on each other")
  end)

  for_each_set("runs as the body of a for_each", function(set)
    local s = scene({ threads = 2, compile = set.option })
    local Sums, scale = s.Sums, 1
    local function item(ctx, index)
      local sums = ctx:write(Sums)
      for at = index * 4, index * 4 + 3 do
        sums[at] = sums[at] + at * scale
      end
    end
    s.world:for_each(2, item, { writes = { Sums } })
    scale = 10
    s.world:for_each(2, item, { writes = { Sums } })
    assert.equal(77, s.world:read(Sums)[7])
  end)
end)

describe("a reload", function()
  local GAME = [[return function(world, schedule)
    local Row = world:component("Row", "%s")
    schedule:startup("one", function() world:spawn({ [Row] = true }) end)
    schedule:query_system("add", {
      query = { weft.mut(Row) }, parallel = true, compile = true,
      each = function(_, row) %s end,
    })
  end]]

  for_each_set("never leaves stale code, with migrations and restores", function(set)
    local world = weft.world({ threads = 2, compile = set.option, share_always = true })
    local schedule, replace = common.load(world, GAME:format("float x;", "row.x = row.x + 1"))
    local function tick()
      common.run(schedule)
      assert.equal(set.name, schedule:stats().systems.add.compiled)
      return world:query({ world:find("Row") }):first().x
    end
    assert.equal(1, tick())
    local saved = world:snapshot()
    replace(GAME:format("int8_t k; double x;", "row.k = 10 row.x = row.x + row.k"))
    assert(world:reload())
    assert.equal(11, tick())
    assert.equal(21, tick())
    world:restore(saved)
    assert.equal(11, tick())
    replace(GAME:format("double x;", "row.x = #('' .. row.x)"))
    assert.is_nil((world:reload()))
    assert.equal(21, tick())
  end)

  local maps = io.open("/proc/self/maps")
  if maps and maps:close() and support.SETS[1] then
    it("gives back the memory of the code that it replaces", function()
      local world = weft.world({ threads = 1, compile = "auto" })
      local schedule = common.load(world, GAME:format("float x;", "row.x = row.x + 1"))
      local function after(reloads)
        for count = 1, reloads do
          assert(world:reload())
          common.run(schedule)
          -- Otherwise the peak of Lua's own heap depends on when its cycles begin.
          if count % 10 == 0 then
            collectgarbage()
          end
        end
        local file = assert(io.open("/proc/self/statm"))
        local pages = tonumber(file:read("*a"):match(" (%d+)"))
        file:close()
        return pages
      end
      local before, reloads = after(40), os.getenv("WEFT_TEST_LONG") == "1" and 10000 or 300
      local growth = after(reloads) - before
      -- A sanitizer holds freed memory back.
      assert.is_true(growth < 250 or os.getenv("LD_PRELOAD") ~= nil, growth .. " pages more")
    end)
  end
end)

describe("the option compile", function()
  local function plain(_, row)
    row.y = row.x
  end

  it("is off for a world or a system that says so", function()
    for _, case in ipairs({
      { "off", nil, 'compile = "off"' },
      { "auto", false, "compile = false" },
    }) do
      local s = scene({ threads = 1, compile = case[1] })
      s.add({ each = plain, compile = case[2] })
      common.run(s.schedule)
      assert.is_false(s.schedule:stats().systems.body.compiled)
      common.contains(s.schedule:explain()[1].reason, support.SETS[1] and case[3] or "")
    end
  end)

  it("refuses what it does not know", function()
    common.raises(function()
      weft.world({ compile = true })
    end, 'compile must be "auto", "avx2" or "off"')
    common.raises(function()
      weft.world():schedule():system("own", { run = plain, compile = true })
    end, 'system "own" has compile = true', "worker VM")
  end)

  for body, reason in pairs({
    ['local _ = row.x .. ""'] = "it joins strings",
    ["for _ in pairs({}) do end"] = "it calls pairs, which has no vector form; use a list",
    ["ctx.scratch[1] = row.x"] = "it uses ctx.scratch; use local variables",
    ["local t = {} t[row.x] = 1"] = "it fills a table at keys that vary",
    ["local function f() end"] = "it makes a function; define that outside",
    ["row.z = 1"] = 'Row has no field "z"',
    ["row.y = row.x + nil"] = "it always raises an error here",
    ["for i = 0, row.n do ctx:write(Sums)[i] = 1 end"] = "it writes Sums inside an inner loop",
  }) do
    it("#x86 names the line and the reason for " .. body, function()
      local text = "local Sums = ... return function(ctx, row)\nrow.n = 1 + row.n\n"
        .. body
        .. "\nend"
      local s = scene({ threads = 1, compile = "off" })
      s.add({ each = loadstring(text, "@game.lua")(s.Sums), compile = true })
      common.rejects(s.schedule, 'game.lua:3: system "body" has compile = true, but ' .. reason)
    end)
  end

  it("ignores code behind a flag that is off, until that is on", function()
    local s, is_verbose = scene({ threads = 1, compile = "auto" }), false
    local function each(_, row)
      row.y = is_verbose and #tostring(row.x) or -1
    end
    s.add({ each = each, compile = true })
    common.run(s.schedule)
    is_verbose = true
    common.run(s.schedule)
    assert.equal(1, s.world:query({ s.Row }):first().y)
    assert.is_false(s.schedule:stats().systems.body.compiled)
  end)
end)
