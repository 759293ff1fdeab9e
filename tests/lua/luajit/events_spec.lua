-- Weft beside other users of the JIT, and without one. Each case has a process of its own.

local support = require("tests.lua.support")

local function output_of(program)
  local output, passed = support.process(program)
  assert(passed, output)
  return output
end

local SQUARES = [[
  local x
  jit.off()
  for i = 1, 1e6 do x = i / 7 if x ^ 2 ~= x * x then break end end
  local list, square, odd = { x }, x ^ 2, 0
  jit.on()
  for _ = 1, 500 do odd = odd + (list[1] ^ 2 == square and 0 or 1) end
]]

local describe_compiler = jit.opt and describe or pending

describe_compiler("another handler of the JIT's events", function()
  for _, event in ipairs({ "trace", "record" }) do
    for _, when in ipairs({ "before", "after" }) do
      it(
        ("of kind %s, attached %s the first world, runs beside Weft's"):format(event, when),
        function()
          local attach = ("jit.attach(function() calls = calls + 1 end, %q) "):format(event)
          local start = 'require("weft").world() '
          local program = "local calls = 0 "
            .. (when == "before" and attach .. start or start .. attach)
          local report = "calls = 0 for _ = 1, 500 do end print(odd, calls > 0)"
          assert.equal("0\ttrue\n", output_of(program .. SQUARES .. report))
        end
      )
    end
  end
end)

describe_compiler("a replaced function", function()
  -- A trace that ran inside a handler of the JIT's events would spoil the recording.
  it("is never where a trace begins", function()
    local program = [[
      require("weft").world()
      local function use(x)
        return math.min(x, 2), math.max(x, 1, 2), math.ceil(x), tonumber(x), bit.bnot(x),
          bit.band(x, 1), bit.bor(x, 1, 2), bit.rol(x, 1), bit.bxor(1LL, x)
      end
      jit.off(use)
      local starts = 0
      jit.attach(function(event, _, fn)
        local source = event == "start" and debug.getinfo(fn, "S").source or ""
        starts = starts + (source:find("weft/luajit", 1, true) and 1 or 0)
      end, "trace")
      for index = 1, 1000 do use(index / 4) end
      print(starts)
    ]]
    assert.equal("0\n", output_of(program))
  end)
end)

describe_compiler("the JIT's options", function()
  it("are as the user set them after each trace, but for narrowing", function()
    local program = [[
      jit.opt.start("-fold", "-narrow")
      require("weft").world()
      local before = table.concat({ select(2, jit.status()) }, " ")
    ]] .. SQUARES .. 'print(before == table.concat({ select(2, jit.status()) }, " "))'
    assert.equal("true\n", output_of(program))
  end)
end)

describe("a stack overflow #x86", function()
  it("is a fault of that name, and prints nothing, wherever the JIT is at that moment", function()
    local program = [[
      local weft = require("weft")
      for padding = 1, 36 do
        local world = weft.world()
        local Row, schedule = world:component("Row", "float x;"), world:schedule()
        world:spawn({ [Row] = true })
        local code = "local function deeper(n) %s return 1 + deeper(n + 1) end "
          .. "return function() deeper(1) end"
        local each = loadstring(code:format(("local _ "):rep(padding)))()
        schedule:query_system("deep", { query = { Row }, parallel = padding % 3 > 0, each = each })
        local _, fault = schedule:run(1)
        assert(fault.errors[1].message:find("stack overflow"), fault.errors[1].message)
        schedule:close() world:close()
      end
    ]]
    assert.equal("", output_of(program))
  end)
end)

describe("a LuaJIT without a compiler", function()
  it("loads the module and runs bodies", function()
    -- What such a build lacks is taken away here.
    local program = [[
      jit.off()
      jit.opt, jit.on = nil, error
      local util = require("jit.util")
      util.traceinfo, util.traceir, util.tracemc, util.ircalladdr = nil
      local weft = require("weft")
      local world = weft.world()
      local Row, schedule = world:component("Row", "int n;"), world:schedule()
      local entity = world:spawn({ [Row] = true })
      for _, parallel in ipairs({ true, false }) do
        local function each(_, row) row.n = row.n + 1 end
        schedule:query_system(tostring(parallel),
          { query = { weft.mut(Row) }, parallel = parallel, each = each })
      end
      assert(schedule:run(1))
      print(world:get(entity, Row).n, #world:advice())
    ]]
    assert.equal("2\t0\n", output_of(program))
  end)
end)
