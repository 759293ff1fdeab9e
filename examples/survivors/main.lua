-- An arena game without a window, played by a script. examples/love puts it on a screen.
--
--   weft run examples/survivors/main.lua --ticks 1800 [-- --enemies N]

local arena = require("arena")
local autopilot = require("autopilot")
local weft = require("weft")

---@param args string[]
---@return integer? enemies
local function parse(args)
  local enemies = #args == 2 and args[1] == "--enemies" and tonumber(args[2]:match("^%d+$"))
  if args[1] and not enemies then
    error("survivors takes only --enemies N, not: " .. table.concat(args, " "), 0)
  end
  return enemies or nil
end

local SUMMARY = [[
survivors: %d ticks, %.2f ms per tick on %d thread%s
score %d, level %d, defeats %d
%d shots, %d hits, %d kills, %d pickups
at the end: %d enemies, %d bullets, %d pickups, %d weapons]]

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local types = arena.declare(world, schedule, parse(args))
  autopilot(world, schedule, types)

  -- It is about this process, so a save leaves it out.
  world:exclude("run")
  local run = world:state("run", { ticks = 0, started = weft.clock() })
  schedule:system("count ticks", {
    reads = {},
    run = function()
      run.ticks = run.ticks + 1
    end,
  })

  world:on_close(function()
    if run.ticks == 0 then
      return
    end
    local function count(component)
      return world:query({ component }):count()
    end
    local score, threads = world:read(types.Score), world:thread_count()
    local milliseconds = (weft.clock() - run.started) * 1000 / run.ticks
    -- stylua: ignore
    print(SUMMARY:format(
      run.ticks, milliseconds, threads, threads > 1 and "s" or "",
      score.points, score.level, score.defeats,
      score.shots, score.hits, score.kills, score.pickups,
      count(types.Enemy), count(types.Bullet), count(types.Pickup), count(types.Weapon)
    ))
  end)
end
