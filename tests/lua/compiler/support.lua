-- What the compiler's specs share.

local weft = require("weft")

local support = {}

--- One of the module's own files. It is loaded if need be, as the compiler's are only on demand.
function support.internal(name)
  local user = debug.getregistry()["weft.loaded"]["weft.world.group"].ship
  for index = 1, debug.getinfo(user, "u").nups do
    local own_name, own_require = debug.getupvalue(user, index)
    if own_name == "require" then
      return own_require("weft." .. name)
    end
  end
end

local function set_for(compile)
  local world = weft.world({ threads = 1, compile = compile })
  local Number, schedule = world:component("Number", "double x;"), world:schedule()
  schedule:query_system("probe", { query = { Number }, parallel = true, each = function() end })
  local set = schedule:stats().systems.probe.compiled
  schedule:close()
  world:close()
  return set
end

--- The instruction sets that this machine has, each with the world option that gives it.
support.SETS, support.MISSING = {}, {}
for name, option in pairs({ avx2 = "avx2", avx512 = "auto" }) do
  table.insert(
    set_for(option) == name and support.SETS or support.MISSING,
    { name = name, option = option }
  )
end

--- Declares a test for each instruction set, and says aloud which this machine lacks.
function support.for_each_set(it, pending, title, test)
  for _, set in ipairs(support.SETS) do
    it(("%s, with %s"):format(title, set.name), function()
      test(set)
    end)
  end
  for _, set in ipairs(support.MISSING) do
    pending(("%s: skipped for %s, which this processor lacks"):format(title, set.name))
  end
end

--- A world whose bodies run in LuaJIT's interpreter, except for what `compile` takes.
function support.interpreted(options)
  local was_on = jit.status()
  options.compile = options.compile or "off"
  jit.off()
  local world = weft.world(options)
  if was_on then
    jit.on()
  end
  return world
end

--- What a tick gives: the world's hash, and its fault.
function support.outcome(world, schedule)
  local _, fault = schedule:run(0.25)
  if fault then
    schedule:reset()
  end
  return world:hash() .. " " .. (fault and fault.errors[1].message or "")
end

return support
