-- Advice names why a body is slow, and says nothing of one that is fast.

local support = require("tests.lua.support")
local weft = require("weft")

-- busted finds a global through a chain of functions that does not compile.
local mut, pcall = weft.mut, pcall

if not support.compiles then
  it("with the JIT off there is no advice about it", function()
    local world = weft.world()
    world:for_each(2000, function()
      return function() end
    end)
    assert.same({}, world:advice())
  end)
  return
end

-- The advice after some ticks of a body with this code, which begins on line 2 of "body".
local function advice_for(parallel, code, before)
  local world, schedule = support.scene()
  local Row = world:component("Row", "double x; uint64_t big;")
  world:spawn_many(3000, { [Row] = {} }, function(index, _, row)
    row[Row].x = index
  end)
  local text = ("%s return function(ctx, r)\n%s\nend"):format(before or "", code)
  local each = assert(loadstring(text, "=body"))()
  schedule:query_system("case", { query = { mut(Row) }, parallel = parallel, each = each })
  support.run(schedule, 20)
  return world:advice()
end

-- The code, its cause, and what comes before the body.
local SLOW = {
  { "r.x = (function() return 1 end)()", "makes a closure" },
  { "r.x = r.big", "stores a 64-bit integer", tag = " #x86" },
  {
    "r.x = make(r.x)()",
    "makes a closure",
    "local function make(x)\nreturn function() return x end end",
  },
}

local FAST = {
  ["a closure on a rare path"] = {
    "if r.x % 500 == 0 then r.big = (function() return 1 end)() end",
  },
  ["a closure that is made once"] = {
    "local s = ctx.scratch s.f = s.f or function(x) return x end r.x = s.f(r.x)",
  },
  ["many tail calls"] = {
    "r.x = " .. ("twice("):rep(20) .. "r.x" .. (")"):rep(20),
    "local function once(x) return math.abs(x) end local function twice(x) return once(x) end",
  },
  ["a short loop"] = { "for i = 1, 3 do r.x = r.x + i end" },
}

for _, parallel in ipairs({ true, false }) do
  describe(parallel and "advice in a worker VM" or "advice in the owner VM", function()
    for _, case in ipairs(SLOW) do
      it(("says that %s %s"):format(case[1], case[2]) .. (case.tag or ""), function()
        local list = advice_for(parallel, case[1], case[3])
        assert.equal(1, #list)
        support.contains(list[1], 'body:2: system "case"', case[2])
      end)
    end

    for name, case in pairs(FAST) do
      -- The JIT's choices are partly random, and now and then it does give such a body up.
      it("is silent on " .. name .. " in most attempts", function()
        local given = {}
        for _ = 1, 5 do
          jit.flush()
          given[#given + 1] = advice_for(parallel, case[1], case[2])[1]
        end
        assert(#given <= 2, table.concat(given, "\n"))
      end)
    end
  end)
end

describe("advice", function()
  for _, parallel in ipairs({ true, false }) do
    it("names the system, the line and the cause, once", function()
      local logged = {}
      local world, schedule, Position = support.scene({
        threads = 2,
        log = function(kind, message)
          logged[#logged + 1] = kind == "advice" and message or nil
        end,
      })
      world:spawn_many(5000, { [Position] = {} })
      local line = debug.getinfo(1, "l").currentline + 5
      schedule:query_system("slow", {
        query = { mut(Position) },
        parallel = parallel,
        each = function(_, position)
          position.x = pcall(function() end) and 1
        end,
      })
      schedule:system("once a tick", {
        run = function()
          pcall(function() end)
        end,
      })
      support.run(schedule, 5)
      assert.same(world:advice(), logged)
      assert.equal(1, #logged)
      support.contains(logged[1], "advice_spec.lua:" .. line .. ': system "slow"', "closure")
    end)
  end

  -- Each entity is the first to use its type, for which Weft makes closures, C types or code.
  for kind, use in pairs({ event = "events", resource = "read", component = "set" }) do
    it("does not blame a body for what Weft sets up at its first " .. use, function()
      local world, schedule, Position = support.scene()
      local handles = {}
      for index = 1, 400 do
        handles[index] = world[kind](world, kind .. index, "float x;")
      end
      world:spawn_many(#handles, { [Position] = {} }, function(index, _, row)
        row[Position].x = index + 1
      end)
      local text = use == "set" and "ctx:set(e, handle, { x = 1 })" or "ctx:" .. use .. "(handle)"
      local make = "local list = ... return function(ctx, e, p) local handle = list[p.x] %s end"
      schedule:query_system("first", {
        query = { weft.Entity, Position },
        reads = use ~= "set" and handles or nil,
        each = loadstring(make:format(text))(handles),
      })
      support.run(schedule)
      assert.same({}, world:advice())
    end)
  end

  it("is not needed for 200 branchy systems, whose traces all fit", function()
    local world, schedule, Position = support.scene({ compile = "off" })
    local Traces = world:buffer("Traces", "int", 1)
    world:spawn_many(200, { [Position] = {} }, function(i, _, row)
      row[Position].x = i % 8
    end)
    local branches = ("elseif p.x == %d then p.y = p.y + 1 "):rep(6):format(1, 2, 3, 4, 5, 6)
    for index = 1, 200 do
      local each = loadstring("local _, p = ... if p.x == 0 then " .. branches .. "end")
      schedule:query_system(
        "s" .. index,
        { query = { mut(Position) }, parallel = true, each = each }
      )
    end
    local traceinfo = require("jit.util").traceinfo
    schedule:chunked_system("count", {
      chunks = 1,
      writes = { Traces },
      after = "s200",
      execute = function(ctx)
        ctx:write(Traces)[0] = traceinfo(1200) and 1 or 0
      end,
    })
    support.run(schedule, 10)
    assert.same({ 1, {} }, { world:read(Traces)[0], world:advice() })
  end)
end)
