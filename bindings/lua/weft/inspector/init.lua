-- world:inspect: the server's life, and the calls by which a host's loop lets it work.

local C = require("weft.core")
local History = require("weft.inspector.history")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local glue = require("weft.glue")
local states = require("weft.world.state")

local DEFAULT_HISTORY = 256 * 2 ^ 20
local LONGEST_WAIT = 3600

---@class weft.InspectorState
---@field world table the handle
---@field state weft.WorldState
---@field handle table
---@field server any false once it is closed
---@field token string
---@field handler function
---@field history weft.History
---@field is_paused boolean
---@field steps integer ticks that may still run although it is paused
---@field is_steered? boolean the host asks before each tick, so it honours a pause
---@field is_watched? boolean it has had a request; until then it keeps no history
---@field is_serving? boolean
---@field reloads integer those that succeeded
---@field failed_reload? string the message of the latest, if it failed
---@field reasons table<weft.ScheduleState, table> why systems are not compiled, until a reload
local Inspector = {}
Inspector.__index = Inspector

--- The tick of the world's first schedule, by which history is kept.
---@return integer
function Inspector:tick()
  local first = self.state.schedules[1]
  return first and tonumber(C.weft_schedule_tick(first.pointer)) or 0 --[[@as integer]]
end

---@return boolean
function Inspector:is_faulted()
  local first = self.state.schedules[1]
  return first ~= nil and C.weft_schedule_faulted(first.pointer)
end

--- Follows each change that the page makes. What was ahead in the history no longer follows.
function Inspector:note_edit()
  self.history:forget_from(self:tick())
end

---@param failure any
function Inspector:note_reload(failure)
  self.failed_reload = failure ~= nil and tostring(failure) or nil
  self.reloads, self.reasons = self.reloads + (failure == nil and 1 or 0), {}
end

-- An edit can run the game's observers, which may close the inspector.
---@param seconds number
function Inspector:serve(seconds)
  local server = self.server
  if server and not self.is_serving and not self.state.stage then
    self.is_serving = true
    server:serve(self.handler, seconds)
    self.is_serving = false
    if not self.server then
      server:close()
    end
  end
end

--- A host that never asks for its ticks is served here. It cannot be paused or rewound.
function Inspector:before_run()
  if not self.is_steered then
    self:serve(0)
  end
end

---@return boolean
function Inspector:is_waiting()
  return self.is_steered == true and self.is_paused and self.steps == 0
end

function Inspector:close()
  if self.server then
    if not self.is_serving then
      self.server:close()
    end
    self.server, self.state.inspector, self.is_paused = false, nil, false
    self.history:set_budget(0)
  end
end

local methods = {}
local Handle = {
  __index = methods,
  __tostring = function()
    return "an inspector"
  end,
}
errors.handles[Handle] = true

---@return weft.InspectorState
local function state_of(handle)
  if getmetatable(handle) ~= Handle then
    errors.fail("this is a method of an inspector; call it with a colon")
  end
  return handle["#inspector"]
end

local function wait_of(self, seconds)
  states.require_idle(self.state, "serve the inspector")
  seconds = seconds == nil and 0 or arguments.number(seconds, "the seconds to wait")
  return seconds > 0 and math.min(seconds, LONGEST_WAIT) or 0
end

function methods.serve(handle, seconds)
  local self = state_of(handle)
  self:serve(wait_of(self, seconds))
end

function methods.next_tick(handle, seconds)
  local self = state_of(handle)
  seconds, self.is_steered = wait_of(self, seconds), true
  self:serve(self:is_waiting() and seconds or 0)
  if self:is_waiting() then
    return false
  end
  self.steps = math.max(self.steps - 1, 0)
  if self.is_watched and self.server and not self:is_faulted() then
    self.history:record(self:tick())
    self.history.present = nil
  end
  return true
end

function methods.close(handle)
  state_of(handle):close()
end

local OPTIONS = arguments.set("port history paused")

local inspector = {}

--- world:inspect.
---@param world table
---@param state weft.WorldState
---@param options any
---@return table
function inspector.open(world, state, options)
  options = arguments.options(options, OPTIONS, "world:inspect")
  local port = arguments.optional_integer(options.port, "the inspector's port", 0, 65535)
  local budget = options.history == nil and DEFAULT_HISTORY or options.history
  arguments.integer(budget, "the bytes of the history", 0, 2 ^ 53)
  local is_paused = arguments.flag(options.paused, "paused")
  if state.inspector then
    return state.inspector.handle
  elseif not pcall(require, "dkjson") then
    errors.raise(C.WEFT_ERROR_PLATFORM, "the inspector needs the Lua module dkjson (lua-dkjson)")
  end
  local route = require("weft.inspector.routes")
  local server, bound, token = glue.http_open(port)
  if not server then
    errors.raise(C.WEFT_ERROR_PLATFORM, "%s", bound)
  end
  local self = setmetatable({ world = world, state = state, server = server }, Inspector)
  self.token, self.history, self.reasons = token, History.new(world, budget), {}
  self.is_paused, self.steps, self.reloads = is_paused, 0, 0
  self.handler = function(...)
    return route(self, ...)
  end
  local url = ("http://127.0.0.1:%d/?token=%s"):format(bound, token)
  self.handle = setmetatable({ ["#inspector"] = self, url = url }, Handle)
  state.inspector = self
  return self.handle
end

jit.off(true, true)

return inspector
