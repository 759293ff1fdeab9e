-- One run of `weft verify`. It has a Lua VM to itself, so that no run sees another's globals and
-- modules. verify.lua calls these functions from outside, with strings and numbers only.

local RUNS = require("weft.cli.runs")
local options = require("weft.cli.options")
local tools = require("weft.cli.snapshots")
local weft = require("weft")

local DEFAULT_THREADS = 4

local trial = {}

local run, dt, world, schedule, latest, undo
---@type { system: string, fingerprint: string }[]
local points = {}

--- Loads the script.
---@param index integer of the run
---@param ... string the command line
function trial.start(index, ...)
  local parsed = assert(options.parse({ ... }))
  run, dt = RUNS[index], parsed.dt or (1 / options.DEFAULT_RATE)
  if run.prepare then
    run.prepare()
  end
  local world_options = { seed = parsed.seed, share_always = true }
  world_options.threads = run.is_threaded and (parsed.threads or DEFAULT_THREADS) or 1
  for key, value in pairs(run.world or {}) do
    world_options[key] = value
  end
  world = weft.world(world_options)
  schedule = world:load(parsed.script, { args = parsed.args })
  schedule:build()
  tools.probe(schedule, run.backwards == true)
end

-- Returns text that is equal for equal worlds, and the address of a snapshot.
local function look()
  latest = world:snapshot(latest)
  local values, address = tools.lend(latest)
  return world:hash() .. values, address
end

local function step()
  local finished, fault = schedule:run(dt)
  if not finished then
    error(tostring(fault), 0)
  end
end

local function tick(probe)
  if run.rolls_back then
    undo = world:snapshot(undo)
    step()
    world:restore(undo)
  end
  if probe then
    tools.probe(schedule, run.backwards == true, probe)
  end
  step()
end

--- Runs some ticks, and looks at the world.
---@param count integer
---@return string fingerprint
---@return number address of a snapshot, until the next call
---@return boolean quitting
function trial.advance(count)
  for _ = 1, count do
    tick()
  end
  local fingerprint, address = look()
  return fingerprint, address, world:quitting()
end

--- Runs a tick, and notes the world after each system and after its commands.
function trial.trace()
  tick(function(system)
    points[#points + 1] = { system = system, fingerprint = look() }
  end)
end

--- One of those notes, or nothing past the last.
---@param index integer
---@return string? system
---@return string? fingerprint
function trial.point(index)
  local point = points[index] or {}
  return point.system, point.fingerprint
end

--- Runs a tick, and returns the address of a snapshot from one of those points in it.
---@param index integer
---@return number? address
function trial.stop_at(index)
  local address
  tick(function()
    index = index - 1
    address = index == 0 and select(2, look()) or address
  end)
  return address
end

return trial
