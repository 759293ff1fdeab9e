-- `weft verify`: runs a script in several ways side by side, and finds where two runs part.
--
-- The first pass looks only at the ends of ticks. If a run parts from the first, both are played
-- again to find the system, and once more for snapshots from just after that system.

local RUNS = require("weft.cli.runs")
local differences = require("weft.cli.differences")
local tools = require("weft.cli.snapshots")

---@class weft.cli.Finding
---@field run integer
---@field tick integer
---@field system? string
---@field difference? weft.Difference
---@field failure? string in place of a difference

---@class weft.cli.Verifier
---@field options weft.cli.Options
---@field system weft.cli.System
local Verifier = {}
Verifier.__index = Verifier

-- The tick of a difference that is there before the first.
local LOADING = -1
-- A tick has few points at which two fingerprints differ and the worlds do not.
local MOST_REPLAYS = 8

---@return weft.cli.Vm
function Verifier:start(run, ticks)
  local vm = self.system.open("weft.cli.trial")
  vm:call("start", run, unpack(self.options.words))
  vm:call("advance", ticks)
  return vm
end

-- The fingerprints also cover what is excluded, so only this tells whether two worlds differ.
local function first_difference(expected, actual)
  local found = tools.first_differences(tools.borrow(expected), tools.borrow(actual), 1)
  return found[1]
end

---@return weft.cli.Finding? finding
---@return integer ticks that all runs agreed on
function Verifier:compare_ticks(vms)
  for tick = LOADING, self.options.ticks - 1 do
    local count = tick == LOADING and 0 or 1
    local fingerprint, expected, is_quitting = vms[1]:call("advance", count)
    for run = 2, #vms do
      local finished, other, actual = pcall(vms[run].call, vms[run], "advance", count)
      if not finished then
        return { run = run, tick = tick, failure = other }, tick
      end
      local difference = other ~= fingerprint and first_difference(expected, actual)
      if difference then
        return { run = run, tick = tick, difference = difference }, tick
      end
    end
    if is_quitting then
      return nil, tick + 1
    end
  end
  return nil, self.options.ticks
end

-- Plays the two runs again up to the finding's tick, and hands them to a function.
function Verifier:replay(finding, fn)
  local first, other = self:start(1, finding.tick), self:start(finding.run, finding.tick)
  local result = fn(first, other)
  first:close()
  other:close()
  return result
end

-- A system has a second point only if it gave commands, so the lists may get out of step.
local function suspects_of(first, other)
  first:call("trace")
  other:call("trace")
  local suspects, previous = {}, nil
  for index = 1, math.huge do
    local system, expected = first:call("point", index)
    local other_system, actual = other:call("point", index)
    if system ~= other_system then
      table.insert(suspects, { system = previous or system or other_system })
    elseif expected ~= actual then
      table.insert(suspects, { system = system, index = index })
    end
    if not system or system ~= other_system or #suspects == MOST_REPLAYS then
      return suspects
    end
    previous = system
  end
end

---@param finding weft.cli.Finding
function Verifier:find_system(finding)
  for _, suspect in ipairs(self:replay(finding, suspects_of)) do
    local difference = not suspect.index and finding.difference
      or self:replay(finding, function(first, other)
        local expected = first:call("stop_at", suspect.index)
        local actual = other:call("stop_at", suspect.index)
        return expected and actual and first_difference(expected, actual)
      end)
    if difference then
      finding.system, finding.difference = suspect.system, difference
      return
    end
  end
end

---@return weft.cli.Finding? finding
---@return integer ticks
function Verifier:search()
  local vms = {}
  for run = 1, #RUNS do
    vms[run] = self:start(run, 0)
  end
  local finding, ticks = self:compare_ticks(vms)
  for _, vm in ipairs(vms) do
    vm:close()
  end
  if finding and finding.difference and finding.tick ~= LOADING then
    -- A race need not go the same way again, and may even fail. The finding then names no system.
    pcall(self.find_system, self, finding)
  end
  return finding, ticks
end

local function wrapped(text)
  local width = 0
  return (
    text:gsub(" ?(%S+)", function(word)
      local gap = width == 0 and "" or width + #word < 84 and " " or "\n" .. (" "):rep(16)
      width = (gap == " " and width + 1 or 0) + #word
      return gap .. word
    end)
  )
end

local SIGN_OF_ZERO = "On this processor, a zero that comes of whole numbers has either sign, as "
  .. "the JIT starts. Where this value is stored, drop its sign with x == 0 and 0 or x."

---@param difference? weft.Difference
local function is_lost_sign(difference)
  local whole_zero = 0
  return difference and difference.before == 0 and difference.after == 0 and 1 / -whole_zero > 0
end

---@param finding weft.cli.Finding
local function describe(script, finding)
  local run = RUNS[finding.run]
  local lines = { ("%s: the run %s parts from the run %s"):format(script, run.name, RUNS[1].name) }
  local function add(label, text)
    lines[#lines + 1] = ("  %-14s%s"):format(label .. ":", text)
  end
  add("tick", finding.tick == LOADING and "before the first" or ("%.0f"):format(finding.tick))
  if finding.failure then
    add("failure", finding.failure)
  else
    local nobody = finding.tick == LOADING and "none; it is the script's top level" or "unknown"
    add("system", finding.system and '"' .. finding.system .. '"' or nobody)
    add("where", differences.place(finding.difference))
    local expected, actual = differences.sides(finding.difference)
    add("values", ("%s, where the first run has %s"):format(actual, expected))
  end
  add("likely cause", wrapped(is_lost_sign(finding.difference) and SIGN_OF_ZERO or run.cause))
  return table.concat(lines, "\n") .. "\n"
end

---@param options weft.cli.Options
---@param system weft.cli.System
---@return integer status
return function(options, system)
  local verifier = setmetatable({ options = options, system = system }, Verifier)
  -- The script would say everything once for each run.
  system.divert("nowhere")
  local finished, finding, ticks = pcall(verifier.search, verifier)
  collectgarbage()
  system.divert(false)
  if not finished then
    error(finding, 0)
  elseif finding then
    io.stdout:write(describe(options.script, finding))
    return 1
  end
  local text = "%s: ok, all runs agree on %.0f tick%s\n"
  io.stdout:write(text:format(options.script, ticks, ticks == 1 and "" or "s"))
  return 0
end
