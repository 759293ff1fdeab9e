-- The routes for the game's state as a whole: pausing, stepping, rewinding and saving.

local C = require("weft.core")
local diff = require("weft.snapshot.diff")
local errors = require("weft.errors")
local fault_of = require("weft.schedule.fault")
local json = require("weft.inspector.json")
local plain = require("weft.data.plain")
local records = require("weft.snapshot.record")
local requests = require("weft.inspector.requests")

local MOST_CHANGES = 200

---@type table<string, weft.Route>
local routes = {}

local function faults_of(self)
  local list = {}
  for _, schedule in ipairs(self.state.schedules) do
    if C.weft_schedule_faulted(schedule.pointer) then
      list[#list + 1] = errors.as_utf8(tostring(fault_of(schedule.pointer, false)))
    end
  end
  return list
end

local function state_of(self)
  local history, frames = self.history, self.history.frames
  return {
    tick = self:tick(),
    entities = self.world:count(),
    schedules = #self.state.schedules,
    paused = self:is_waiting(),
    steered = self.is_steered == true,
    faults = faults_of(self),
    reloads = self.reloads,
    failed_reload = json.value(self.failed_reload),
    history = {
      first = frames[1] and frames[1].tick,
      last = frames[1] and frames[#frames].tick,
      frames = #frames,
      bytes = history.bytes,
      budget = history.budget,
      problem = json.value(history.problem),
    },
  }
end

routes["GET /api/state"] = state_of

local function pause(self, is_paused, steps)
  if not self.is_steered then
    errors.fail("the host's loop does not call next_tick, so the game cannot be paused")
  end
  self.is_paused, self.steps = is_paused, steps
  return state_of(self)
end

routes["POST /api/pause"] = function(self)
  return pause(self, true, 0)
end

routes["POST /api/resume"] = function(self)
  return pause(self, false, 0)
end

routes["POST /api/step"] = function(self, given)
  return pause(self, true, self.steps + requests.count(given, "ticks", 1, 2 ^ 31))
end

-- Keeping the present may thin the history, so the frame is looked for afterwards.
routes["POST /api/seek"] = function(self, given)
  local history, tick, now = self.history, requests.count(given, "tick"), self:tick()
  if not history:at(tick) and tick ~= now then
    errors.fail("the history does not reach back to tick %.0f", tick)
  end
  pause(self, true, 0)
  if self:is_faulted() and tick >= now then
    return state_of(self)
  elseif self:is_faulted() then
    history:forget_from(now) -- half a tick is nothing to come back to
  else
    history:keep_present(now)
  end
  local frame = history:at(tick) or history.frames[1]
  if frame and frame ~= history.present then
    history.present = nil
    self.world:restore(frame.snapshot)
    history.present = frame
  end
  return state_of(self)
end

local function changes_between(before, after)
  local found, list = diff.first(before.snapshot, after.snapshot, MOST_CHANGES + 1), {}
  for _, change in ipairs(found) do
    if #list < MOST_CHANGES and change.kind ~= "course" then
      for key, value in pairs(change) do
        -- A difference does not say how its sides are stored.
        local is_float = type(value) == "number"
          and value % 1 ~= 0
          and plain.to_float(value) == value
        change[key] = json.value(value, is_float)
      end
      list[#list + 1] = change
    end
  end
  return { from = before.tick, to = after.tick, changes = list, more = #found > MOST_CHANGES }
end

routes["GET /api/changes"] = function(self)
  if not self:is_waiting() and not self:is_faulted() then
    errors.fail("pause the game to see what a tick changed")
  end
  local after = self.history:keep_present(self:tick())
  local before = after and self.history:at(after.tick - 1)
  if not (after and before) then
    return errors.fail("the history has no tick before this one")
  elseif not (after.changes and after.changes.from == before.tick) then
    after.changes = changes_between(before, after)
  end
  return after.changes
end

routes["POST /api/history"] = function(self, given)
  self.history:set_budget(requests.count(given, "budget"))
  return state_of(self)
end

routes["GET /api/hash"] = function(self)
  return { tick = self:tick(), hash = self.world:hash() }
end

routes["GET /api/save"] = function(self)
  if self:is_faulted() then
    errors.fail("the last tick failed half way; rewind before saving")
  end
  local snapshot = self.world:snapshot()
  local is_written, bytes = pcall(snapshot.bytes, snapshot)
  records.close(records.of(snapshot, "the snapshot"))
  return is_written and bytes or error(bytes, 0)
end

jit.off(true, true)

return routes
