-- The runs of `weft verify`. Each is compared with the first, from which it differs in one way, so
-- that way is the likely cause. Of those that part from it in one tick, the earliest here is told.

local weft = require("weft")

---@class weft.cli.Run
---@field name string as it follows "the run"
---@field cause? string
---@field world? table options of weft.world, over those of the first run
---@field is_threaded? boolean it has the threads of --threads
---@field prepare? fun() changes the run's own VM, before there is a world
---@field backwards? boolean the chunks of each parallel system run from the last to the first
---@field rolls_back? boolean each tick is run, undone and run again

-- Runs go side by side, so a clock that counts whole seconds would mostly agree with itself.
local function move_the_clocks()
  local seconds = 400 * 86400 + 3661
  local clock, date, time = weft.clock, os.date, os.time
  function weft.clock()
    return clock() + seconds
  end
  rawset(os, "time", function(given)
    return time(given) + (given and 0 or seconds)
  end)
  rawset(os, "date", function(format, given)
    return date(format, given or time() + seconds)
  end)
end

---@type weft.cli.Run[]
return {
  { name = "on one thread" },
  {
    name = "at another time",
    prepare = move_the_clocks,
    cause = "The script reads a clock, or something else from outside the world: a file, an "
      .. "address, or the order of pairs in the owner VM. Use ctx.dt, ctx.tick and ctx:random, "
      .. "sort the keys, or keep such values in what world:exclude leaves out.",
  },
  {
    name = "with its chunks in reverse order",
    backwards = true,
    cause = "Two chunks of a parallel body write one element, one reads what another writes, or "
      .. "ctx.scratch carries a value from one to the next. That is a race between threads. Give "
      .. "each chunk its own elements, or use reduce, events or a checkerboard.",
  },
  {
    name = "on several threads",
    is_threaded = true,
    cause = "A body depends on the thread that runs it, through ctx.thread_index, "
      .. "ctx.thread_count or what it left in ctx.scratch; or two chunks race for one element.",
  },
  {
    name = "without vector code",
    world = { compile = "off" },
    cause = "Weft's compiler gives another result than LuaJIT. If the body has no race, that is a "
      .. "fault of Weft's; give the system compile = false, and report it.",
  },
  {
    name = "without the JIT",
    prepare = function()
      jit.off()
      jit.flush()
    end,
    cause = "Compiled code gives another result than the interpreter. Look for the script's own "
      .. "use of ffi, and for numbers that do not fit their fields.",
  },
  {
    name = "with a rollback at every tick",
    rolls_back = true,
    cause = "State is kept in an upvalue, a global, a module, ctx.scratch or math.random, which no "
      .. "snapshot has. Keep it in a resource or in world:state, and use ctx:random.",
  },
}
