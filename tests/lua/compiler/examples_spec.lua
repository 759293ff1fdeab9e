-- The scripts that people copy have bodies that compile, and that stay compiled as they run.

local common = require("tests.lua.support")
local support = require("tests.lua.compiler.support")
local weft = require("weft")

local set = support.SETS[#support.SETS]
if not set then
  return pending("this processor has neither AVX2 nor AVX-512")
end

local function text_of(path)
  local file = assert(io.open(path))
  local text = file:read("*a")
  file:close()
  return text
end

local function compiled_systems(schedule)
  local names = {}
  for _, system in ipairs(schedule:explain()) do
    local is_on_workers = not (system.reason or ""):find("owner VM")
    names[system.name] = is_on_workers and (system.compiled == set.name or system.reason) or nil
  end
  return names
end

local function compiled_in(text)
  return compiled_systems((common.load(weft.world({ compile = set.option }), text)))
end

describe("the compiler", function()
  it("takes the README's script", function()
    assert.same({ move = true }, compiled_in(text_of("README.md"):match("```lua\n(.-)```")))
  end)

  it("takes each parallel system of the tutorial", function()
    local script
    for piece in text_of("docs/tutorial.md"):gmatch("\n```lua\n(.-\n)```") do
      script = script and script:gsub("end\n$", "") .. piece .. "end\n" or piece
    end
    local all = { move = true, catch = true, land = true, inspect = true, ["look out"] = true }
    assert.same(all, compiled_in(script))
  end)

  for example, case in pairs({
    ants = { args = { "--ants", "2000" }, "walk", "mark", "spread", "pick up", "deliver" },
    boids = { args = { "--boids", "2000" }, "steer", "fly" },
    strategy = {
      args = { "--units", "400" },
      "steer",
      "move",
      "fire",
      "carry turrets",
      "red aims",
    },
    heat = { args = { "--rows", "4" }, "conduct" },
    survivors = { args = { "--enemies", "500" }, "chase", "hit", "attract", "move", "expire" },
  }) do
    it(("takes the hot bodies of %s, and gives LuaJIT's hash"):format(example), function()
      local hashes = {}
      for _, option in ipairs({ "off", set.option }) do
        local world = weft.world({ threads = 2, compile = option })
        local schedule = world:load(("examples/%s/main.lua"):format(example), { args = case.args })
        common.run(schedule, common.compiles and 30 or 3, 1 / 60)
        hashes[option] = world:hash()
        for _, name in ipairs(option ~= "off" and case or {}) do
          assert.equal(true, compiled_systems(schedule)[name], name)
        end
      end
      assert.equal(hashes.off, hashes[set.option])
    end)
  end
end)
