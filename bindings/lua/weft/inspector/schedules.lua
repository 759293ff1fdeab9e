-- The routes that show schedules and switch their systems.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")
local requests = require("weft.inspector.requests")
local schedules = require("weft.schedule.state")

local as_utf8 = errors.as_utf8

---@type table<string, weft.Route>
local routes = {}

local function schedule_of(self, given)
  local index = requests.count(given, "schedule", 0)
  local state = self.state.schedules[index + 1] or errors.fail("there is no schedule %d", index)
  return schedules.handle(state), state
end

-- The DOT text has a line for each node and edge. It starts with the systems of the phases, in the
-- order of the statistics.
local function add_graph(result, text)
  local count, is_ordered = 0, true
  result.barriers, result.edges = {}, {}
  for line in text:gmatch("[^\n]+") do
    local node, kind, place = line:match('^%s*(s%d+) %[label=".*\\n(.*)\\n(.*)", fillcolor')
    local from, to, why = line:match('^%s*(%w+) %-> (%w+) %[.-label="(.*)"%];$')
    local barrier, label = line:match('^%s*(b%d+) %[.*label="(.*)"')
    is_ordered = is_ordered and not line:find("^%s*subgraph cluster_other")
    if node and is_ordered then
      count = count + 1
      local system = result.systems[count]
      system.node, system.kind, system.runs_in = node, kind, as_utf8(place)
    elseif from then
      why = why:gsub("\\(.)", { n = "\n", ['"'] = '"', ["\\"] = "\\" })
      table.insert(result.edges, { from = from, to = to, why = as_utf8(why) })
    elseif barrier then
      table.insert(result.barriers, { node = barrier, label = label })
    end
  end
end

-- Explaining translates every body, so it is done again only when a system's answer changes.
local function add_reasons(self, schedule, state, systems)
  local known = self.reasons[state] or {}
  for index, system in ipairs(systems) do
    local entry = known[index]
    if not (entry and entry.name == system.name and entry.compiled == system.compiled) then
      known = schedule:explain()
      self.reasons[state], entry = known, known[index]
    end
    system.reason = entry.reason and as_utf8(entry.reason)
    system.place = entry.place and as_utf8(entry.place)
  end
end

routes["GET /api/schedule"] = function(self, given)
  local schedule, state = schedule_of(self, given)
  local result = schedule:stats()
  result.critical_path, result.warnings = nil, schedule:warnings()
  add_reasons(self, schedule, state, result.systems)
  ---@type any
  local more = ffi.new("weft_system_stats")
  for index, system in ipairs(result.systems) do
    errors.check(C.weft_schedule_get_system_stats(state.pointer, index - 1, more))
    system.enabled, system.timed_runs = not more.disabled, tonumber(more.timed_runs)
    system.name, system.phase = as_utf8(system.name), as_utf8(system.phase)
  end
  for _, advice in ipairs(self.state.advised) do
    table.insert(result.warnings, advice)
  end
  for index, warning in ipairs(result.warnings) do
    result.warnings[index] = as_utf8(warning)
  end
  add_graph(result, schedule:graph())
  return result
end

routes["POST /api/schedule/enable"] = function(self, given)
  local schedule, name = schedule_of(self, given), given.system
  for _, system in ipairs(schedule:stats().systems) do
    name = as_utf8(system.name) == given.system and system.name or name
  end
  schedule:enable(name, given.on)
  self:note_edit()
end

routes["POST /api/schedule/reset"] = function(self)
  for _, schedule in ipairs(self.world:schedules()) do
    schedule:reset()
  end
end

jit.off(true, true)

return routes
