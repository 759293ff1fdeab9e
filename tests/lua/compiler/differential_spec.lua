-- Random bodies give the interpreter's bits and faults when they are compiled.
-- WEFT_TEST_SEED=N repeats one scene of them, and WEFT_TEST_SCENES=N tries that many.

local support = require("tests.lua.compiler.support")
local trial = require("tests.lua.compiler.trial")

local only = tonumber(os.getenv("WEFT_TEST_SEED"))
local SCENES = tonumber(os.getenv("WEFT_TEST_SCENES")) or require("tests.lua.support").seeds(6, 120)
-- With the JIT off nothing differs but the time, so that run tries other scenes.
local FIRST = os.getenv("WEFT_TEST_JIT") == "off" and SCENES + 1 or 1

describe("a random body", function()
  support.for_each_set(it, pending, "gives the interpreter's world", function(set)
    local declined, tried = 0, 0
    for seed = only or FIRST, only or FIRST + SCENES - 1 do
      declined, tried = declined + #trial.run(seed, set), tried + trial.BODIES
    end
    assert.is_true(declined < tried / 4, ("%d of %d were not compiled"):format(declined, tried))
  end)
end)
