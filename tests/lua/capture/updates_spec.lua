local support = require("tests.lua.capture.support")

local VARIABLE =
  "local value = ... return function() return value end, function(new) value = new end"

local function kilobytes()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count")
end

-- Counts what the JIT does in a worker, from now on.
local COUNT_TRACES = [[
  traces = { stop = 0, abort = 0 }
  jit.attach(function(event) traces[event] = (traces[event] or 0) + 1 end, "trace")
]]

describe("an update", function()
  it("is nil when nothing changed, NaN included", function()
    local link = support.ship(VARIABLE, { 0 / 0, nested = { 1 } })
    link:call()
    assert.is_nil(link.sender:update())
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
    local link, second, set = support.ship([[
      local n = 1
      return function() return n end, function() return -n end, function(new) n = new end]])
    local id = link.sender:add(second, "second")
    set(2)
    assert.equal("2", link:call())
    assert.equal("-2", link.worker:call(id))
  end)

  it("is small when one value of many changed", function()
    local list = {}
    for index = 1, 5000 do
      list[index] = index
    end
    local link = support.ship(VARIABLE, list)
    link:call()
    list[2500] = 0
    assert.is_true(#link.sender:update() < 100)
  end)

  it("fails whole when something stops being able to cross, and recovers", function()
    local link, config = support.ship([[
      local config = { n = 1 }
      return function() return config.n, config.extra and config.extra.n end, config]])
    link:call()
    config.n, config.extra = 2, { n = 3, log = io.stdout }
    for _ = 1, 2 do
      local delta, message = link.sender:update()
      assert.is_false(delta)
      assert.matches("^game.lua:2: .*'config.extra.log', a file", message)
    end
    local fresh = support.worker()
    fresh:apply(link.sender:snapshot())
    assert.equal("1 nil", fresh:call(link.id))
    config.extra.log = nil
    assert.equal("2 3", link:call())
  end)

  it("does not mind what a table holds once it is no longer captured", function()
    local old = {}
    local link, set = support.ship(VARIABLE, old)
    link:call()
    old.log = io.stdout
    set(1)
    assert.equal("1", link:call())
  end)

  it("with an id looks only at what that body reaches", function()
    local link, set = support.ship(VARIABLE, 1)
    local other = link.sender:add(support.script(VARIABLE, 1), "other")
    link:call()
    set(2)
    assert.is_nil(link.sender:update(other))
    assert.is_string(link.sender:update(link.id))
  end)

  it("makes no garbage when nothing changed", function()
    local sender = support.sender()
    for index = 1, 100 do
      sender:add(support.script(VARIABLE, index % 2 == 0 and index or { "a", b = {} }), "system")
    end
    local function garbage_of_updates()
      local before = collectgarbage("count")
      for _ = 1, 500 do
        sender:update()
      end
      return collectgarbage("count") - before
    end
    collectgarbage("stop")
    finally(function()
      collectgarbage("restart")
    end)
    -- The JIT allocates while it compiles, so early rounds may not be clean.
    local least = math.huge
    for _ = 1, 20 do
      least = math.min(least, garbage_of_updates())
    end
    assert.equal(0, least)
  end)

  it("does not pile up replaced tables in either VM", function()
    local link, set = support.ship(VARIABLE)
    local function churn(rounds)
      for index = 1, rounds do
        set({ index, { ("x"):rep(1000) .. index } })
        link:call()
      end
      return kilobytes() + link.worker:kilobytes()
    end
    local before = churn(1000)
    assert.is_true(churn(3000) - before < 1000)
  end)

  it("leaves a loop over captures compiled, and free of garbage", function()
    local link = support.ship([[
      local scale, config = 2, { weights = { 1, 2 } }
      local function weigh(x) return x * config.weights[#config.weights] end
      return function()
        local sum = 0
        for _ = 1, 10000 do sum = sum + weigh(math.sqrt(scale * 2)) + #type(config) end
        return sum
      end]])
    link.worker:execute(COUNT_TRACES)
    link.worker:apply(link.sender:update())
    link.worker:execute("traces.stop, traces.abort = 0, 0")
    assert.equal("90000", link.worker:call(link.id))
    local outcome = link.worker:execute([[
      local compiled, aborts, before = traces.stop > 0, traces.abort, collectgarbage("count")
      receiver:get(1)()
      return show(compiled, aborts, collectgarbage("count") - before < 10)]])
    assert.equal(tostring(support.compiles) .. " 0 true", outcome)
  end)

  it("is seen by code that is already compiled", function()
    local link, change = support.ship(
      [[
      local scale, config, offset = 1, { weights = { 1 } }, function() return 0 end
      BIAS = 0
      return function()
        local sum = 0
        for _ = 1, 1000 do
          sum = sum + math.abs(scale) * config.weights[#config.weights] + offset() + BIAS
        end
        return sum
      end,
      function() scale, config.weights[1], BIAS, offset = 2, 3, 1, function() return 1 end end]]
    )
    link:call()
    link.worker:execute("jit.flush() " .. COUNT_TRACES)
    assert.equal("1000", link.worker:call(link.id))
    if support.compiles then
      assert.equal("true", link.worker:execute("return show(traces.stop > 0)"))
    end
    change()
    assert.equal("8000", link:call())
  end)
end)

describe("a snapshot", function()
  it("may be followed by a delta that it already holds", function()
    local link, set = support.ship(VARIABLE, 1)
    link.worker:apply(link.sender:snapshot())
    set(2)
    assert.equal("2", link:call())
  end)

  it("is what a receiver that missed a delta needs", function()
    local link, set = support.ship(VARIABLE, 1)
    link:call()
    set(2)
    link.sender:update()
    set(3)
    assert.error_matches(function()
      link:call()
    end, "missed an update")
    link.worker:apply(link.sender:snapshot())
    assert.equal("3", link:call())
  end)

  it("agrees with the deltas through random changes", function()
    local describe_source = [[
      local root = ...
      local function show(value, depth)
        if type(value) == "function" then return value() end
        if type(value) ~= "table" then return tostring(value) end
        if depth == 0 then return "..." end
        local parts = {}
        for _, key in ipairs({ 1, 2, "a", "b" }) do
          parts[#parts + 1] = show(value[key], depth - 1)
        end
        return "{" .. table.concat(parts, ",") .. "}"
      end
      return function() return show(root, 4) end]]
    local state = 12345
    local function random(n)
      state = state * 16807 % 2147483647
      return state % n + 1
    end
    local keys, tables = { 1, 2, "a", "b" }, { {} }
    local link = support.ship(describe_source, tables[1])
    local expected, laggard = support.script(describe_source, tables[1]), support.worker()
    for step = 1, 3000 do
      local choices = { step, "s" .. step, {}, {}, tables[random(#tables)], false }
      choices[7] = support.script("local n = ... return function() return n end", step)
      local value = choices[random(8)]
      tables[random(#tables)][keys[random(4)]] = value
      if type(value) == "table" then
        tables[random(5) + 1 > #tables and #tables + 1 or random(#tables - 1) + 1] = value
      end
      assert.equal(expected(), link:call())
      if step % 100 == 0 then
        laggard:apply(link.sender:snapshot())
        assert.equal(expected(), laggard:call(link.id))
      end
    end
  end)
end)

describe("a transient body", function()
  local sender, worker

  local function call(body)
    local id = assert(sender:add(body, "for_each", true))
    local delta = sender:update(id)
    if delta then
      worker:apply(delta)
    end
    return worker:call(id), id, delta
  end

  before_each(function()
    sender, worker = support.sender(), support.worker()
  end)

  it("ships its code once for all closures of it", function()
    local make = support.script("return function(n) return function() return n end end")
    local _, first = call(make(1))
    local result, second, delta = call(make(2))
    assert.equal("2", result)
    assert.equal(first, second)
    assert.is_true(#delta < 100)
    assert.matches("^table", (call(make({}))))
    assert.is_nil(sender:add(make(io.stdout), "for_each", true))
    assert.equal("3", (call(make(3))))
  end)

  it("is left out of the update for a tick", function()
    local body, set = support.script(VARIABLE, 1)
    call(body)
    set(io.stdout)
    assert.is_nil(sender:update())
  end)

  it("is not compiled again for each new closure of a helper", function()
    local make = support.script([[
      local unused, base = 0, 1
      return function(n)
        local function helper() return n + base end
        return function()
          local sum = 0
          for _ = 1, 500 do sum = sum + helper() end
          return sum
        end
      end]])
    for n = 1, 20 do
      call(make(n))
    end
    worker:execute(COUNT_TRACES .. "jit.off(show)")
    for n = 1, 40 do
      assert.equal(tostring(500 * (n + 1)), (call(make(n))))
    end
    assert.is_true(tonumber(worker:execute("return traces.stop")) < 20)
  end)

  it("does not pile up when its code is loaded anew each time", function()
    local function churn(rounds)
      for index = 1, rounds do
        assert.equal(tostring(index), (call(support.script(VARIABLE, index))))
      end
      return #sender:snapshot()
    end
    assert.is_true(churn(1000) * 3 > churn(5000))
  end)
end)

describe("bodies that are added together", function()
  local function body(title, ...)
    return { title = title, fn = (support.script(VARIABLE, ...)) }
  end

  it("share their code, but not their upvalues", function()
    local sender, worker = support.sender(), support.worker()
    local fn, set = support.script(VARIABLE, 1)
    local first = { title = "first", fn = fn }
    local ids = assert(sender:add_all({ first, body("second", 2), first }))
    local later = assert(sender:add_all({ body("later", 3) }))
    local delta = sender:update()
    assert.equal(1, select(2, delta:gsub("@game%.lua", "")))
    worker:apply(delta)
    set(4)
    worker:apply(sender:update())
    assert.equal(ids[1], ids[3])
    assert.equal(
      "4 2 3",
      ("%s %s %s"):format(worker:call(ids[1]), worker:call(ids[2]), worker:call(later[1]))
    )
  end)

  it("are watched from the first update on", function()
    local sender, worker = support.sender(), support.worker()
    local fn, set = support.script(VARIABLE, 1)
    local ids = assert(sender:add_all({ { title = "first", fn = fn } }))
    set(2)
    worker:apply(sender:update())
    assert.equal("2", worker:call(ids[1]))
  end)

  it("are all refused with the one that cannot cross", function()
    local sender, good = support.sender(), body("good", 1)
    local ids, message = sender:add_all({ good, body("bad", io.stdout) })
    assert.is_nil(ids)
    assert.matches("bad captures 'value', a file", message, 1, true)
    assert.is_nil(sender:update())
    assert.same({ 1 }, sender:add_all({ good }))
  end)
end)
