local support = require("tests.lua.capture.support")

local limits = require("weft.capture.limits")
local refusal = support.refusal

local function starts(expected, text)
  assert.equal(expected, text:sub(1, #expected))
end

describe("a body is refused", function()
  for _, value in ipairs({ "x", "'text'", "1.5", "nil", "true" }) do
    it("when it assigns " .. value .. " to an upvalue", function()
      local message = refusal("local count\nreturn function(x)\ncount = " .. value .. " end")
      starts([[game.lua:3: system "move" assigns the upvalue 'count']], message)
      assert.matches("reduce", message)
    end)
  end

  it("when it assigns a global", function()
    local message = refusal("return function()\ntotal = 1 end")
    starts([[game.lua:2: system "move" assigns the global 'total']], message)
  end)

  it("when a function inside it assigns an upvalue", function()
    local message = refusal([[local n
      return function() return function() return function()
        n = 1 end end end]])
    starts([[game.lua:3: system "move" assigns the upvalue 'n']], message)
  end)

  it("but not when a function inside it assigns the body's local, even one that shadows", function()
    assert.equal(
      "11 5",
      support.result([[
      local n = 5
      return function()
        local function outer() return n end
        local n = n * 2
        local function step() n = n + 1 end
        step()
        return n, outer()
      end]])
    )
  end)

  it("when a helper that it reaches assigns an upvalue", function()
    local message = refusal([[
      local calls, helpers = 0, {}
      function helpers.count() calls = calls + 1 end
      return function() helpers.count() end]])
    starts([[game.lua:2: system "move", through 'helpers.count', assigns the upvalue]], message)
  end)

  local UNCROSSABLE = {
    ["coroutine.create(print)"] = "a coroutine",
    ["io.stdout"] = "a file",
    ["require('ffi').new('int[4]')"] = "cdata",
    ["require('ffi').typeof('int')"] = "cdata",
    ["newproxy()"] = "a userdata",
    ["coroutine.wrap(function() end)"] = "a C function",
    ["_G"] = "the table of globals",
  }
  for source, what in pairs(UNCROSSABLE) do
    it("when it captures " .. source, function()
      local message = refusal("local thing = " .. source .. "\nreturn function()\nreturn thing end")
      starts([[game.lua:3: system "move" captures 'thing', ]] .. what .. ", which cannot", message)
      assert.matches("; %a+ ", message)
    end)
  end

  it("with the path to a file three tables deep", function()
    local message = refusal([[
      local config = { outputs = { { ["error log"] = io.stderr } } }
      return function() return config end]])
    assert.matches([['config.outputs[1]["error log"]', a file]], message, 1, true)
  end)

  it("with the path through a key, a metatable or a global", function()
    local body = " return function() return t end"
    assert.matches("'t.<key>'", refusal("local t = { [io.stdout] = 1 }" .. body), 1, true)
    local message = refusal("t = setmetatable({}, { log = io.stdout })" .. body)
    assert.matches("'t.<metatable>.log'", message, 1, true)
  end)

  it("with the advice that encode gives", function()
    local message = refusal("local world = { world = true } return function() return world end")
    assert.matches("captures 'world', which cannot cross to a worker VM; use ctx$", message)
  end)

  it("when it is a C function", function()
    assert.matches("is a C function", refusal("return math.sin"))
  end)

  it("past the limit on depth, and not at it", function()
    local source = "local list for _ = 1, ... do list = { next = list } end "
      .. "return function() return list ~= nil end"
    assert.equal("true", support.result(source, limits.depth - 1))
    local message = refusal(source, limits.depth)
    assert.matches("'list.next.next.*limit of " .. limits.depth, message)
    assert.is_true(#message < 300)
  end)

  it("past the limit on values", function()
    local source = "local all = {} for i = 1, ... do all[i] = i end return function() all() end"
    assert.matches("'all'.*limit of 1000000.*buffer", refusal(source, limits.values + 1))
  end)

  it("past the limit on a string's length", function()
    local source = "local text = ... return function() return text end"
    assert.matches("'text', a string longer", refusal(source, ("x"):rep(limits.string_bytes + 1)))
  end)

  it("and leaves the sender as it was", function()
    local link, bad = support.ship([[
      local shared = { n = 1 }
      local broken = { shared, { {} }, { { io.stdout } } }
      return function() return shared.n end, function() return broken end]])
    assert.equal("1", link:call())
    local before = link.sender:snapshot()
    assert.is_nil(link.sender:add(bad, "bad"))
    assert.is_nil(link.sender:update())
    assert.equal(before, link.sender:snapshot())
  end)
end)
