-- `weft run`: the loop, its pace, and watching for saves.

local DEFAULT_RATE = require("weft.cli.options").DEFAULT_RATE
local format_stats = require("weft.cli.stats")
local report = require("weft.cli.report")
local weft = require("weft")

-- The longest sleep, so that a signal or a save is never kept waiting.
local NAP_SECONDS = 0.05
-- A loop that is further behind than this gives up the lost ticks, rather than race through them.
local MAX_LAG_SECONDS = 0.25

---@class weft.cli.Game
---@field options weft.cli.Options
---@field system weft.cli.System
---@field world table
---@field schedule table
---@field token table
---@field inspector? weft.Inspector
---@field log fun(kind: string, message: string)
---@field is_broken? boolean the latest tick failed half way
local Game = {}
Game.__index = Game

function Game:is_over()
  return self.token:cancelled() or self.world:quitting()
end

---@return boolean reloaded
function Game:poll()
  local reloaded, message = self.world:poll()
  if reloaded then
    report("reloaded " .. self.options.script)
  elseif message then
    report(message)
    report("the reload failed, so nothing changed")
  end
  return reloaded == true
end

---@param seconds number
function Game:nap(seconds)
  if self.inspector then
    self.inspector:serve(seconds)
  else
    self.system.sleep(seconds)
  end
end

-- The inspector can end a fault too, by rewinding or by a reset.
function Game:wait_for_a_save()
  report("waiting for a save")
  local was_faulted = self.schedule:faulted()
  while not self:is_over() and self.schedule:faulted() == was_faulted and not self:poll() do
    self:nap(NAP_SECONDS)
  end
  self.schedule:reset()
end

---@return number due when the next tick is
function Game:wait_until(due)
  local now = weft.clock()
  while now < due and not self:is_over() do
    self:nap(math.min(due - now, NAP_SECONDS))
    now = weft.clock()
  end
  return now - due > MAX_LAG_SECONDS and now or due
end

-- Saves are picked up during a pause too.
---@return boolean may_run false if the game ended meanwhile
function Game:wait_for_the_inspector()
  while not self.inspector:next_tick(NAP_SECONDS) do
    if self:is_over() then
      return false
    end
    self:poll()
  end
  return true
end

---@return any failure
function Game:loop()
  local options, schedule = self.options, self.schedule
  -- Half a tick is no state to save, so then Ctrl-C lets the tick end.
  local run_options = { token = not options.save and self.token or nil }
  local period = 1 / (options.rate or DEFAULT_RATE)
  local dt, ticks, due = options.dt or period, 0, weft.clock()
  local first_tick = schedule:tick()
  while ticks < (options.ticks or math.huge) and not self:is_over() do
    if options.watch then
      self:poll()
    end
    if self.inspector then
      if not self:wait_for_the_inspector() then
        return nil
      end
      -- Ticks that were rewound do not count.
      ticks = schedule:tick() - first_tick
    end
    local returned, finished, fault = pcall(schedule.run, schedule, dt, run_options)
    io.stdout:flush()
    ticks, self.is_broken = ticks + 1, false
    if not returned or (not finished and (fault.errors[1] or not fault.cancelled)) then
      local failure = returned and fault or finished
      if not options.watch or ticks == options.ticks or self:is_over() then
        return failure
      end
      report(failure)
      self.is_broken = true
      self:wait_for_a_save()
    elseif not options.ticks then
      due = self:wait_until(due + period)
    end
  end
end
-- Its trace would end at once, at the call into the engine.
jit.off(Game.loop)

-- Messages wait for `on_close`, where a script that draws in the terminal gives the screen back.
---@return integer status
---@return string? last_line
function Game:finish(failure)
  local options, world, failures = self.options, self.world, { failure }
  local function attempt(action, ...)
    local done, result = pcall(action, ...)
    failures[#failures + 1] = not done and result or nil
    return done and result or nil
  end
  local stats = options.stats and attempt(self.schedule.stats, self.schedule)
  local hash = options.hash and not failure and attempt(world.hash, world)
  if options.save and not failure and not self.is_broken then
    attempt(world.save, world, options.save)
  elseif options.save then
    table.insert(failures, ("the last tick failed, so %s was not written"):format(options.save))
  end
  local advice = attempt(world.advice, world) or {}
  if options.trace then
    attempt(world.stop_trace, world)
  end
  self.system.watch(nil, self.token)
  attempt(self.schedule.close, self.schedule)
  attempt(world.close, world)
  for _, message in ipairs(advice) do
    self.log("advice", message)
  end
  if stats then
    io.stdout:write(format_stats(stats))
  end
  for _, message in ipairs(failures) do
    report(message)
  end
  return failures[1] and 1 or 0, hash or nil
end

---@param options weft.cli.Options
---@param system weft.cli.System
---@return integer status
---@return string? last_line
return function(options, system)
  local said = {}
  options.watch = options.watch or options.inspect ~= nil
  local function log(kind, message)
    if kind == "reload" or not said[message] then
      said[message] = true
      report(kind .. ": " .. message)
    end
  end
  local world = weft.world({
    threads = options.threads or "auto",
    seed = options.seed,
    checks = not options.unchecked,
    debug = options.debug,
    compile = options.compile,
    log = log,
  })
  local token = weft.token()
  system.watch(world, token)
  local inspector = options.inspect
    and world:inspect({ port = options.inspect, paused = options.paused })
  local schedule = world:load(options.script, { args = options.args })
  if not options.watch then
    -- Otherwise the first run builds, and a failure waits for a save as a fault does.
    schedule:build()
  end
  if options.resume then
    world:resume(options.resume)
  end
  schedule:measure(options.stats == true)
  if options.trace then
    world:start_trace(options.trace)
  end
  if inspector then
    report("the inspector is at " .. inspector.url)
  end
  local game = setmetatable({
    inspector = inspector,
    options = options,
    system = system,
    world = world,
    schedule = schedule,
    token = token,
    log = log,
  }, Game)
  return game:finish(game:loop())
end
