-- Every platform and every LuaJIT runs this spec, with the JIT on and off. A release that orders
-- rows or hashes differently records a new hash; a platform never gets one of its own.

local compiler = require("tests.lua.compiler.support")
local support = require("tests.lua.support")
local weft = require("weft")

local RECORDED = "c05940e660416866"

describe("a game that keeps to weft.math", function()
  for _, threads in ipairs(support.has_threads and { 1, 4 } or { 1 }) do
    it("has the recorded hash on " .. threads .. " threads", function()
      local world = weft.world({ threads = threads, seed = 7, share_always = true })
      local schedule = world:load("tests/lua/portable/game.lua")
      support.run(schedule, 30, 1 / 60)
      assert.equal(RECORDED, world:hash())
      if support.compiles and compiler.SETS[1] then
        for _, name in ipairs({ "look", "fly" }) do
          assert.is_truthy(schedule:stats().systems[name].compiled, name)
        end
      end
    end)
  end
end)
