-- LuaJIT's own limits. Each case has a process of its own, since it fills a VM for good.

local support = require("tests.lua.support")

local function output_of(program)
  local output, passed = support.process(program)
  assert(passed, output)
  return output
end

-- The processes do not follow this one in switching the JIT off.
if not support.compiles then
  pending("the limits are tried with the JIT on")
  return
end

describe("the limit of C types #slow", function()
  it("is named when it is reached, and leaves the VM usable", function()
    local output = output_of([[
      local weft, names = require("weft"), {}
      for index = 1, 1000 do names[index] = "f" .. index end
      local world, fields = weft.world(), "float " .. table.concat(names, ", ") .. ";"
      local function use(index)
        local Wide = world:component("Wide" .. index, fields)
        world:spawn({ [Wide] = true })
        world:query({ Wide }):each(function() end)
      end
      for index = 1, 100 do
        local used, message = pcall(use, index)
        if not used then print(index > 55, message) break end
      end
      use(1)
      require("ffi").new("struct { int a, b, c; }")
    ]])
    support.contains(output, "true\t", "cannot be used", "limit of 65536 C types")
  end)

  it("does not keep a world from its 16,384 components", function()
    local output = output_of([[
      local world, sum = require("weft").world(), 0
      for index = 1, 16384 do
        local Part = world:component("Part" .. index, "int32_t n; float list[2];")
        local entity = world:spawn({ [Part] = { n = 1 } })
        world:mut(entity, Part).list[1] = 2
        sum = sum + world:get(entity, Part).n + world:get(entity, Part).list[1]
      end
      print(sum)
    ]])
    assert.equal(3 * 16384, tonumber(output))
  end)

  it("is named after many reloads with new layouts, and an earlier layout still works", function()
    local output = output_of([=[
      local names, version = {}, 1
      for index = 1, 1000 do names[index] = "f" .. index end
      local GAME = [[
        return function(world, schedule)
          local Wide = world:component("Wide", "float %s, version%d;")
          schedule:startup("spawn", function() world:spawn({ [Wide] = true }) end)
          schedule:query_system("visit", { query = { Wide }, each = function() end })
        end
      ]]
      local world = require("weft").world()
      local schedule = world:load("game.lua", {
        read = function() return GAME:format(table.concat(names, ", "), version) end,
      })
      while version < 100 do
        local done, fault = schedule:run(1)
        if not done then print(version > 55, fault.errors[1].message) break end
        version = version + 1
        assert(world:reload())
      end
      version = 1
      schedule:reset()
      assert(world:reload())
      assert(schedule:run(1))
    ]=])
    support.contains(output, "true\t", "Wide cannot be used", "limit of 65536 C types")
  end)
end)

describe("the room for compiled code #slow", function()
  local SYSTEMS = [[
    local world = weft.world()
    local Row, schedule = world:component("Row", "float x;"), world:schedule()
    world:spawn_many(100, { [Row] = true })
    for index = 1, count do
      local each = loadstring("local _, row = ... row.x = row.x + 1")
      schedule:query_system("s" .. index, { query = { weft.mut(Row) }, each = each })
    end
    for _ = 1, 3 do assert(schedule:run(1)) end
  ]]

  it("holds the traces of 16,384 systems", function()
    local output = output_of('local weft, count = require("weft"), 16384' .. SYSTEMS .. [[
      print(#world:advice(), require("jit.util").traceinfo(count) ~= nil)
    ]])
    assert.equal("0\ttrue\n", output)
  end)

  it("is named, once, when it is used up", function()
    local output = output_of([[
      local weft, count = require("weft"), 100
      debug.getregistry()["weft.loaded"]["weft.luajit.options"].MOST_TRACES = 50
    ]] .. SYSTEMS .. "print(#world:advice(), world:advice()[1])")
    support.contains(output, "1\t", "50 traces or 120 MB", "keeps starting over")
  end)
end)
