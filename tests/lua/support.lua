-- What the specs of the Lua API share.

local assert = require("luassert")
local platform = require("tests.lua.platform")
local weft = require("weft")

local support = {}

-- Worker VMs follow the owner's setting.
support.compiles = os.getenv("WEFT_TEST_JIT") ~= "off" and jit.opt ~= nil
if not support.compiles then
  jit.off()
  jit.flush()
end

--- How many seeds a random spec tries: `quick`, or with WEFT_TEST_LONG=1 `long`. With
--- WEFT_TEST_SHORT=1 it is a quarter of the first.
function support.seeds(quick, long)
  if os.getenv("WEFT_TEST_LONG") == "1" then
    return long
  end
  return os.getenv("WEFT_TEST_SHORT") == "1" and math.ceil(quick / 4) or quick
end

support.has_threads = pcall(weft.world, { threads = 2 })

--- Makes a function that draws whole numbers from 1 to its argument.
function support.random(seed)
  seed = seed * 7919 % 2147483646 + 1
  return function(n)
    seed = seed * 48271 % 2147483647
    return seed % n + 1
  end
end

support.build_dir = os.getenv("WEFT_BUILD_DIR") or "build"

function support.native(symbol)
  return weft.native(support.build_dir .. "/tests/lua/weft_spec_natives.so", "spec_" .. symbol)
end

--- A world that shares all work, a schedule, and the usual components. Garbage collection closes
--- them.
function support.scene(options)
  options = options or {}
  options.share_always = true
  local world = weft.world(options)
  local Position = world:component("Position", "float x, y;")
  local Velocity = world:component("Velocity", "float x, y;")
  return world, world:schedule(), Position, Velocity
end

--- Lua's own assert. busted's is a table with state, which a worker body cannot capture.
function support.expect(condition, message)
  if not condition then
    error(message or "an expectation failed", 2)
  end
end

function support.contains(text, ...)
  for _, part in ipairs({ ... }) do
    assert(tostring(text):find(part, 1, true), ("%q is not in: %s"):format(part, tostring(text)))
  end
end

--- Asserts that `fn` raises from one of its own lines, with each part in the message.
function support.raises(fn, ...)
  local done, message = pcall(fn)
  assert(not done, "nothing was raised")
  local info = debug.getinfo(fn, "S")
  local file, line = tostring(message):match("^(.-):(%d+): ")
  assert.equal(info.source:sub(2), file, message)
  assert(tonumber(line) >= info.linedefined and tonumber(line) <= info.lastlinedefined, message)
  support.contains(message, ...)
end

--- Asserts that the build raises, with each part in the message.
function support.rejects(schedule, ...)
  local done, message = pcall(schedule.build, schedule)
  assert(not done, "the schedule was built")
  support.contains(message, ...)
end

function support.run(schedule, ticks, dt)
  for _ = 1, ticks or 1 do
    local done, fault = schedule:run(dt or 1)
    assert(done, tostring(fault))
  end
end

--- Asserts that the next run fails, with each part in the first message. Returns the fault.
function support.faults(schedule, ...)
  local done, fault = schedule:run(1)
  assert(done == nil, "the run succeeded")
  support.contains(fault.errors[1].message, ...)
  return fault
end

--- Loads a script from text. Returns the schedule, and a function that replaces the text.
function support.load(world, text)
  local schedule = world:load("game.lua", {
    read = function(path)
      return path == "game.lua" and 'local weft = require("weft") ' .. text or nil
    end,
  })
  return schedule, function(new_text)
    text = new_text
  end
end

--- For a body: raises its own flag in a buffer and waits for the other's. The deadline only ends a
--- test that has failed.
function support.meet(ctx, Flags, own, other)
  ctx:write(Flags)[own] = 1
  local deadline = weft.clock() + 60
  while ctx:write(Flags)[other] == 0 do
    if weft.clock() > deadline then
      error("the other body never came")
    end
  end
end

--- Runs a Lua program in a process of its own. Returns its output and whether it exited with 0.
function support.process(program, interpreter)
  local path = platform.temporary_path()
  local file = assert(io.open(path, "w"))
  file:write(program)
  file:close()
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  local pipe = platform.start(interpreter or arg[first], ("'%s'"):format(path), ".")
  local output, status = pipe:read("*a"):match("^(.*)exit (%d+)\n$")
  pipe:close()
  os.remove(path)
  return output, status == "0"
end

return support
