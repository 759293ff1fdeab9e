local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

describe("the module", function()
  it("exposes only its documented names", function()
    local names = {}
    for name in pairs(weft) do
      names[#names + 1] = name
    end
    table.sort(names)
    local expected = "Disabled Entity any clock diff math mut native optional snapshot token up "
      .. "version with without world"
    assert.equal(expected, table.concat(names, " "))
    assert.is_nil(package.loaded["weft.core"])
    assert.matches("^%d+%.%d+%.%d+$", weft.version)
  end)

  it("can be required again after package.loaded forgot it", function()
    package.loaded.weft = nil
    assert.equal(weft, require("weft"))
  end)

  it("tells PUC Lua that it needs LuaJIT #desktop", function()
    -- busted itself depends on this interpreter.
    local output, done = support.process('require("weft")', "lua5.1")
    assert.is_false(done)
    support.contains(output, "weft needs LuaJIT 2.1")
  end)

  if jit.os == "Linux" then
    it("names both versions when its core is another", function()
      local path = support.build_dir .. "/tests/lua/weft_spec_mismatch.so"
      local done, message = pcall(assert(package.loadlib(path, "luaopen_weft")))
      assert.is_false(done)
      support.contains(message, weft.version, "core library is 99.1.2")
    end)
  end

  it("suggests the nearest option of a world", function()
    raises(function()
      weft.world({ treads = 2 })
    end, 'no option "treads"', 'did you mean "threads"')
  end)

  for _, case in ipairs({
    { { threads = 0 }, "at least 1" },
    { { threads = 1.5 }, "an integer" },
    { { threads = 1e6 }, "limit of 256" },
    { { threads = "many" }, '"auto"' },
    { { seed = "x" }, "seed" },
    { { checks = 0 }, "true or false" },
    { { log = true }, "a function" },
    { 4, "a table" },
  }) do
    it("refuses a world's options: " .. case[2], function()
      raises(function()
        weft.world(case[1])
      end, case[2])
    end)
  end

  it("counts threads #threads", function()
    assert.equal(1, weft.world():thread_count())
    assert.equal(3, weft.world({ threads = 3 }):thread_count())
    local automatic = weft.world({ threads = "auto" }):thread_count()
    assert.is_true(automatic >= 1 and automatic <= 16)
  end)

  it("explains a method that is called with a dot", function()
    local world, schedule = support.scene()
    raises(function()
      world.tag("Frozen")
    end, "colon")
    raises(function()
      schedule.run(1)
    end, "colon")
  end)

  it("finds a library of native bodies on package.cpath", function()
    local before = package.cpath
    finally(function()
      package.cpath = before
    end)
    assert.is_false((pcall(weft.native, "weft_spec_natives", "spec_move")))
    package.cpath = support.build_dir .. "/tests/lua/?.so"
    support.contains(weft.native("weft_spec_natives", "spec_move"), "spec_move")
  end)

  it("names a missing library and a missing symbol", function()
    raises(function()
      weft.native("./no-such-library.so", "f")
    end, "no-such-library")
    raises(function()
      support.native("absent")
    end, "spec_absent")
  end)
end)
