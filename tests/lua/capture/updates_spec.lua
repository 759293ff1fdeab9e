local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")

local VARIABLE =
  "local value = ... return function() return value end, function(new) value = new end"

local function kilobytes()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count")
end

-- For a body: how many traces its VM has.
local TRACES = [[
  local traceinfo = require("jit.util").traceinfo
  local function traces()
    local count = 0
    while traceinfo(count + 1) do count = count + 1 end
    return count
  end
  jit.off(traces)
]]

local function channel_of(link)
  return link.schedule["#schedule"].groups[1].channel
end

--- The bytes that a tick sends to the workers.
local function bytes_sent(link)
  local channel = channel_of(link)
  local before = channel.bytes
  link:call()
  return channel.bytes - before
end

describe("an update", function()
  it("sends nothing when nothing changed, NaN included", function()
    local link = support.ship(VARIABLE, { 0 / 0, nested = { 1 } })
    link:call()
    assert.equal(0, bytes_sent(link))
  end)

  it("carries an upvalue through every type", function()
    local link, set = support.ship(VARIABLE, {})
    for _, value in ipairs({ 5, "text", false, 0, -1 / math.huge }) do
      set(value)
      assert.equal(tostring(value), link:call())
    end
    set({})
    assert.matches("^table", link:call())
    set(nil)
    assert.equal("nil", link:call())
  end)

  it("sees a table replaced by one that __eq calls equal", function()
    local equal = {
      __eq = function()
        return true
      end,
    }
    local link, holder = support.ship(
      "local t = { ... } return function() return t[1].n end, t",
      setmetatable({ n = 1 }, equal)
    )
    assert.equal("1", link:call())
    holder[1] = setmetatable({ n = 2 }, equal)
    assert.equal("2", link:call())
  end)

  it("carries a global and a library field that are set later", function()
    finally(function()
      rawset(math, "later", nil)
    end)
    local link, define = support.ship([[
      return function() return LATER, math.later end, function() LATER, math.later = 1, 2 end]])
    assert.equal("nil nil", link:call())
    define()
    assert.equal("1 2", link:call())
  end)

  it("reaches every function that shares an upvalue", function()
    local link, set = support.ship([[
      local n = 1
      local function negated() return -n end
      return function() return n, negated() end, function(new) n = new end]])
    link:call()
    set(2)
    assert.equal("2 -2", link:call())
  end)

  it("sends what changed, and not the table around it", function()
    local records = {}
    for index = 1, 2000 do
      records[index], records["r" .. index] = { a = index }, index
    end
    local link =
      support.ship("local t = ... return function() return t[7].a, t.r9, t.new end", records)
    link:call()
    records[7], records.r9, records.new = { a = -1 }, nil, 3
    assert.is_true(bytes_sent(link) < 500)
    assert.equal("-1 nil 3", link:call())
  end)

  it("finds a change in any slot of a long table", function()
    local numbers = {}
    for index = 1, 300 do
      numbers[index], numbers["n" .. index] = 0, 0
    end
    local link = support.ship(
      [[local t = ...
      return function() local n = 0 for _, x in pairs(t) do n = n + x end return n end]],
      numbers
    )
    link:call()
    local sum = 0
    for key in pairs(numbers) do
      numbers[key], sum = 1, sum + 1
      assert.equal(tostring(sum), link:call())
    end
    assert.equal(600, sum)
  end)

  it("is followed by a snapshot the more rarely, the more is captured", function()
    local function snapshots(size)
      local numbers, count = {}, 0
      for index = 1, size do
        numbers[index] = 0
      end
      local link = support.ship("local t = ... return function() return t[1] end", numbers)
      link:call()
      local struct = channel_of(link).struct
      for step = 1, 2500 do
        local base = struct.base
        numbers[1] = step
        assert.equal(tostring(step), link:call())
        count = count + (struct.base == base and 0 or 1)
      end
      return count
    end
    assert.same({ 2, 0 }, { snapshots(1), snapshots(4000) })
  end)

  it("does not pile up replaced tables in either VM #slow", function()
    local link, set = support.ship([[
      local value
      return function() collectgarbage() return value and collectgarbage("count") end,
        function(new) value = new end]])
    local function churn(rounds)
      for index = 1, rounds do
        set({ index, { ("x"):rep(4000) .. index } })
        link:call()
      end
      return kilobytes() + tonumber(link:call())
    end
    local before = churn(1100)
    assert.is_true(churn(1100) - before < 2000)
  end)

  it("is seen by code that is already compiled", function()
    local link, change = support.ship(
      TRACES
        .. [[
      local scale, config, offset = 1, { weights = { 1 } }, function() return 0 end
      BIAS = 0
      return function()
        local sum, before = 0, traces()
        for _ = 1, 1000 do
          sum = sum + math.abs(scale) * config.weights[#config.weights] + offset() + BIAS
        end
        return sum, traces() > before
      end,
      function() scale, config.weights[1], BIAS, offset = 2, 3, 1, function() return 1 end end]]
    )
    assert.equal("1000 " .. tostring(support.compiles), link:call())
    change()
    assert.matches("^8000 ", link:call())
  end)

  it(
    "agrees with the owner through random changes, also on a thread that joins late #threads #slow",
    function()
      local describe_source = [[
      local root = ...
      local function show(value, depth)
        if type(value) == "function" then return value() end
        if type(value) ~= "table" then return tostring(value) end
        if depth == 0 then return "..." end
        local parts = { #value, show(getmetatable(value), depth - 1) }
        for _, key in ipairs({ 1, 2, "a", "b" }) do
          parts[#parts + 1] = show(value[key], depth - 1)
        end
        return "{" .. table.concat(parts, ",") .. "}"
      end
      return function() return show(root, 4) end]]
      local random, keys, tables = general.random(12345), { 1, 2, "a", "b" }, { {} }
      local expected = support.script(describe_source, tables[1])
      local world, schedule = general.scene({ threads = general.has_threads and 2 or 1 })
      local Flags, wanted, meets = world:buffer("Flags", "int", 2), nil, false
      schedule:chunked_system("compare", {
        chunks = 2,
        writes = { Flags },
        prepare = function()
          return meets and 2 or 1
        end,
        execute = function(ctx)
          if meets then
            general.meet(ctx, Flags, ctx.chunk_index, 1 - ctx.chunk_index)
          end
          general.expect(expected() == wanted, "the copy differs")
        end,
      })
      for step = 1, 3000 do
        local choices = { step, "s" .. step, {}, {}, tables[random(#tables)], false }
        choices[7] = support.script("local n = ... return function() return n end", step)
        local value = choices[random(8)]
        tables[random(#tables)][keys[random(4)]] = value
        if step % 7 == 0 then
          setmetatable(tables[random(#tables)], tables[random(#tables + 1)])
        end
        if type(value) == "table" then
          tables[random(5) + 1 > #tables and #tables + 1 or random(#tables - 1) + 1] = value
        end
        -- The log starts again from a snapshot after some 1,100 changes.
        wanted, meets = expected(), general.has_threads and step % 1400 < 3
        world:write(Flags)[0], world:write(Flags)[1] = 0, 0
        general.run(schedule)
      end
    end
  )
end)

describe("the body of a for_each", function()
  local world, Out

  local function call(body)
    world:for_each(1, body, { writes = { Out } })
    return world:read(Out)[0]
  end

  local function script(source)
    return support.script("local Out = ... " .. source, Out)
  end

  before_each(function()
    world = general.scene()
    Out = world:buffer("Out", "double", 1)
  end)

  it("gets the upvalues of each new closure", function()
    local make = script([[
      return function(n) return function(ctx) ctx:write(Out)[0] = tonumber(n) or #n end end]])
    assert.equal(1, call(make(1)))
    assert.equal(2, call(make({ 5, 6 })))
    assert.error_matches(function()
      call(make(io.stdout))
    end, "for_each captures 'n', a file")
    assert.equal(3, call(make(3)))
  end)

  it("is not held up by what another has captured", function()
    local bad, set = support.script(VARIABLE, 1)
    local good = script("return function(ctx) ctx:write(Out)[0] = 5 end")
    call(bad)
    for _, value in ipairs({ io.stdout, ("x"):rep(64 * 2 ^ 20 + 1) }) do
      set(value)
      assert.is_false(pcall(call, bad))
      assert.equal(5, call(good))
    end
  end)

  it("is not compiled again for each new closure of a helper", function()
    local make = script(TRACES .. [[
      local unused, base = 0, 1
      return function(n)
        local function helper() return n + base end
        return function(ctx)
          local sum = 0
          for _ = 1, 500 do sum = sum + helper() end
          assert(sum == 500 * (n + 1))
          ctx:write(Out)[0] = n % 50 == 0 and traces() or 0
        end
      end]])
    local counts = {}
    for n = 1, 150 do
      counts[n] = call(make(n))
    end
    assert.is_true(counts[150] - counts[100] < 20)
  end)

  it("does not pile up when its code is loaded anew each time #slow", function()
    local function churn(rounds)
      for index = 1, rounds do
        assert.equal(
          index,
          call(script("return function(ctx) ctx:write(Out)[0] = " .. index .. " end"))
        )
      end
      return #world["#world"].loops.group.channel.sender:snapshot()
    end
    assert.is_true(churn(1100) * 3 > churn(4000))
  end)
end)
