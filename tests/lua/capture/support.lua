-- Runs pieces of Lua in worker bodies, and brings their results back as text.

local general = require("tests.lua.support")

local support = { compiles = general.compiles }

local ROOM = 65536

--- Values joined by spaces.
function support.show(...)
  local words = {}
  for index = 1, select("#", ...) do
    words[index] = tostring((select(index, ...)))
  end
  return table.concat(words, " ")
end

--- Runs source as the file game.lua, with globals of its own.
function support.script(source, ...)
  local chunk = assert(loadstring(source, "@game.lua"))
  return setfenv(chunk, setmetatable({}, { __index = _G }))(...)
end

local Link = {}
Link.__index = Link

--- Runs a tick. Returns what the function gave, or nil and the fault's message.
function Link:try()
  local done, fault = self.schedule:run(1)
  if not done then
    self.schedule:reset()
    return nil, fault.errors[1].message
  end
  local bytes, codes = self.world:read(self.Text), {}
  while bytes[#codes] >= 0 do
    codes[#codes + 1] = string.char(bytes[#codes])
  end
  return table.concat(codes)
end

function Link:call()
  return assert(self:try())
end

function Link:fault()
  local result, message = self:try()
  assert(not result, "the body did not fail, and gave " .. tostring(result))
  return message
end

--- A system "move" whose body calls `fn`.
function support.link(fn, options)
  local world, schedule = general.scene(options)
  local Text, show = world:buffer("Text", "int16_t", ROOM), support.show
  schedule:chunked_system("move", {
    chunks = 1,
    writes = { Text },
    execute = function(ctx)
      local text, bytes = show(fn(ctx)), ctx:write(Text)
      for index = 0, #text do
        bytes[index] = text:byte(index + 1) or -1
      end
    end,
  })
  return setmetatable({ world = world, schedule = schedule, Text = Text }, Link)
end

--- Links the first result of a script, and returns its other results too.
function support.ship(source, ...)
  local results = { support.script(source, ...) }
  return support.link(results[1]), unpack(results, 2)
end

function support.result(source, ...)
  return support.ship(source, ...):call()
end

--- The result of a script's function in a worker, which must be that of plain Lua.
function support.agreed(source, ...)
  local fn = support.script(source, ...)
  local plain, there = support.show(fn()), support.link(fn):call()
  assert(plain == there, ("plain Lua gives %q, the worker %q"):format(plain, there))
  return there
end

--- The error that a script's function causes in a worker.
function support.fault(source, ...)
  return support.ship(source, ...):fault()
end

--- A system "move" whose very body is the first result of a script.
function support.system(source, ...)
  local results = { support.script(source, ...) }
  local world, schedule = general.scene()
  schedule:chunked_system("move", { chunks = 1, execute = results[1] })
  return schedule, world, unpack(results, 2)
end

--- The message with which the build refuses a script's function as a body.
function support.refusal(source, ...)
  local schedule = support.system(source, ...)
  local built, message = pcall(schedule.build, schedule)
  assert(not built, "the body was accepted")
  return message
end

return support
