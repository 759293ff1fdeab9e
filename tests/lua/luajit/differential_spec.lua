-- Random bodies give the same bits interpreted and compiled, in the owner VM and in workers.
-- WEFT_TEST_SEED=N repeats one of them.

local generator = require("tests.lua.luajit.generator")
local support = require("tests.lua.support")
local weft = require("weft")

local ROWS, TICKS = 96, 24
local only = tonumber(os.getenv("WEFT_TEST_SEED"))
local SEEDS = support.seeds(40, 800)

-- A hook sees only what the interpreter runs. This one counts the body's lines in the last tick.
local WATCH = [[
local Lines, last = ...
return function(ctx)
  local scratch = ctx.scratch
  if ctx.tick == last then
    scratch.lines = 0
    debug.sethook(function()
      if debug.getinfo(2, "S").source == "=body" then scratch.lines = scratch.lines + 1 end
    end, "l")
  elseif ctx.tick > last then
    debug.sethook()
    ctx:write(Lines)[0] = scratch.lines
  end
end
]]

local function set_jit(compiles)
  if compiles then
    jit.on()
  else
    jit.off()
  end
  jit.flush()
end

local function set_scene(seed, way)
  local random = generator.new(seed)
  local text = random:body()
  local world = weft.world({ threads = way.threads, share_always = true })
  local In, Out = world:component("In", generator.FIELDS), world:component("Out", generator.FIELDS)
  local Buffer, Lines = world:buffer("Buffer", "int32_t", 4), world:buffer("Lines", "int", 1)
  local groups = { world:tag("A"), world:tag("B"), world:tag("C") }
  for index = 1, ROWS do
    world:spawn({ [In] = random:values(), [Out] = random:values(), [groups[index % 3 + 1]] = true })
    world:write(Buffer)[index % 4] = random:whole()
  end
  local schedule, watch = world:schedule(), loadstring(WATCH)(Lines, TICKS - 1)
  if not way.parallel then
    schedule:system("watch", { writes = { Lines, Out }, run = watch })
  elseif way.threads == 1 then
    schedule:chunked_system("watch", { chunks = 1, writes = { Lines, Out }, execute = watch })
  end
  schedule:query_system("body", {
    query = { In, weft.mut(Out) },
    reads = { Buffer },
    parallel = way.parallel,
    each = assert(loadstring(text, "=body"))(Buffer),
  })
  return world, schedule, text
end

local function run(seed, way, ticks, inspect)
  set_jit(way.compiles)
  local world, schedule, text = set_scene(seed, way)
  local result = { text = text }
  for tick = 1, ticks do
    support.run(schedule)
    result[tick] = world:hash()
  end
  if inspect then
    inspect(world)
  end
  if ticks == TICKS and way.threads == 1 then
    support.run(schedule)
    result.lines = world:read(world:find("Lines"))[0]
  end
  schedule:close()
  world:close()
  return result
end

local function list_values(lines, prefix, row)
  for key, value in pairs(row) do
    if type(value) == "cdata" and not tonumber(value) then
      list_values(lines, prefix .. key .. ".", value)
    else
      local exact = type(value) == "number" and ("%.17g"):format(value)
      lines[#lines + 1] = ("%s%s = %s"):format(prefix, key, exact or tostring(value))
    end
  end
end

local function values_after(seed, way, ticks)
  local lines = {}
  run(seed, way, ticks, function(world)
    set_jit(false)
    world:query({ world:find("In"), world:find("Out") }):each(function(given, made)
      list_values(lines, tostring(given) .. "\ngives ", made)
    end)
  end)
  return lines
end

local WAYS = {
  { name = "interpreted in the owner", threads = 1 },
  { name = "interpreted in a worker", threads = 1, parallel = true },
  { name = "compiled in the owner", threads = 1, compiles = true },
  { name = "compiled in a worker", threads = 1, parallel = true, compiles = true },
  { name = "compiled on 3 threads", threads = 3, parallel = true, compiles = true },
}

local function fail(seed, way, tick, text)
  local expected, found, detail =
    values_after(seed, WAYS[1], tick), values_after(seed, way, tick), ""
  for index = #expected, 1, -1 do
    if expected[index] ~= found[index] then
      detail = expected[index] .. ", but here " .. found[index]:match("[^\n]*$")
    end
  end
  error(("seed %d differs in tick %d when %s:\n%s\n%s"):format(seed, tick, way.name, text, detail))
end

describe("a random body", function()
  after_each(function()
    set_jit(support.compiles)
  end)

  it("has one result, interpreted or compiled, in the owner or in workers #threads", function()
    local interpreted, lines = 0, {}
    for seed = only or 1, only or SEEDS do
      local expected = run(seed, WAYS[1], TICKS)
      interpreted = interpreted + expected.lines
      for index = 2, support.compiles and #WAYS or 2 do
        local way = WAYS[index]
        local found = run(seed, way, TICKS)
        for tick = 1, TICKS do
          if found[tick] ~= expected[tick] then
            fail(seed, way, tick, expected.text)
          end
        end
        lines[way] = found.lines and (lines[way] or 0) + found.lines
      end
    end
    assert.equal(interpreted, lines[WAYS[2]])
    for way, count in pairs(lines) do
      local share = count / interpreted
      assert(not way.compiles or share < 0.1, ("%s, %.2f was interpreted"):format(way.name, share))
    end
  end)
end)
