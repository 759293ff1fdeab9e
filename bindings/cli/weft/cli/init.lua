-- The `weft` command. main.c gives it the words of the command line and what Lua cannot do itself.

local options = require("weft.cli.options")
local portable = require("weft.cli.portable")
local report = require("weft.cli.report")
local weft = require("weft")

---@class weft.cli.System
---@field sleep fun(seconds: number)
---@field watch fun(world: table?, token: table?) Ctrl-C cancels the token, and looks into the world
---@field divert fun(to: "stderr"|"nowhere"|false) sends standard output there, or back
---@field open fun(module: string): weft.cli.Vm

--- Another Lua VM, with one of the command's modules in it.
---@class weft.cli.Vm
---@field call fun(self: weft.cli.Vm, name: string, ...: any): ...
---@field close fun(self: weft.cli.Vm)

local commands = {
  run = require("weft.cli.run"),
  diff = require("weft.cli.differences").command,
  verify = require("weft.cli.verify"),
}

-- Only this command needs the JSON library.
function commands.dump(parsed)
  return require("weft.cli.dump")(parsed)
end

function commands.help()
  io.stdout:write(options.HELP)
  return 0
end

function commands.version()
  io.stdout:write(("weft %s (%s)\n"):format(weft.version, jit.version))
  return 0
end

-- The world is left to the collector: no game ran, so its `on_close` has nothing to sum up.
local function load_and_build(parsed)
  local schedule = weft.world():load(parsed.script, { args = parsed.args })
  schedule:build()
  return schedule
end

local function explain(schedule, shows_ir)
  for _, system in ipairs(schedule:explain()) do
    local verdict = system.compiled and "compiled for " .. system.compiled
      or ("not compiled: %s%s"):format(system.place and system.place .. ": " or "", system.reason)
    io.stdout:write(system.name, ": ", verdict, "\n", shows_ir and system.ir or "")
  end
end

function commands.check(parsed)
  local schedule
  local function load()
    schedule = load_and_build(parsed)
    return schedule:warnings()
  end
  local warnings = parsed.portable and portable.check(load) or load()
  if parsed.explain or parsed.ir then
    explain(schedule, parsed.ir)
  end
  for _, warning in ipairs(warnings) do
    io.stdout:write("warning: ", warning, "\n")
  end
  local count = #warnings == 1 and "1 warning" or #warnings .. " warnings"
  io.stdout:write(parsed.script, ": ok", #warnings > 0 and ", with " .. count or "", "\n")
  return 0
end

function commands.graph(parsed, system)
  -- What the script prints must not end up in the graph.
  system.divert("stderr")
  local graph = load_and_build(parsed):graph()
  system.divert(false)
  io.stdout:write(graph)
  return 0
end

---@param system weft.cli.System
---@param ... string
---@return integer status
---@return string? last_line to print after the VM has closed
return function(system, ...)
  local parsed, message = options.parse({ ... })
  if not parsed then
    report(message)
    io.stderr:write("Usage: weft run|check|graph|verify|dump|diff ...; see weft --help\n")
    return 2
  end
  local finished, status, last_line = pcall(commands[parsed.command], parsed, system)
  if not finished then
    report(status)
    return 1
  end
  return status, last_line
end
