-- The driver of a worker body that may be compiled. It keeps the kernel in step with the captures,
-- runs it, and has Lua do whatever the kernel leaves. While the captures stay the same, bodies.c
-- runs the kernel by itself, and calls the driver only for that last part.

local C = require("weft.core")
local build = require("weft.luajit.build")
local commands = require("weft.compiler.data.commands")
local compiler = require("weft.compiler")
local drivers = require("weft.body.drivers")
local ffi = require("ffi")
local kernels = require("weft.compiler.kernel")
local shapes = require("weft.data.shapes")

local enter, resume = C.weft_lua_kernel_enter, C.weft_lua_kernel_resume
local DONE, REPLAY = C.WEFT_LUA_DONE, C.WEFT_LUA_REPLAY
local BYTES, CONTEXT = ffi.typeof("uint8_t *"), ffi.typeof("weft_context **")

---@class weft.compiler.Driver
---@field state weft.BodyState
---@field job weft.compiler.Job
---@field captures? weft.compiler.Captures
---@field kernel? any
---@field frame? any the same, as bytes
---@field regrouping? integer what the translation with those captures has shown
---@field version number of the captures that the kernel has
---@field changes integer of their shape, less one for each while that it has held
---@field pause integer how many more versions go to Lua, since the shape keeps changing
---@field issued integer how many of the next commands the kernel has made already
---@field waits_since? integer the round in which it was not its turn to be compiled
---@field methods? table<string, function> the ctx's own, for commands
---@field skips? boolean the ctx has the methods that leave those out
---@field is_first? boolean Lua has yet to do the part that the kernel has left
---@field plain? function the driver that runs all in Lua
---@field replay? function the one that runs what the kernel leaves

local function record_shape(slot, follow_up)
  local context = slot.context
  local layout = context.calls.layout(context, follow_up)
  context.status = 0
  local name = follow_up and ('the follow-up "%s"'):format(follow_up) or "the record"
  return layout ~= nil and shapes.of(layout, name, "record") or nil
end

local function drop_kernel(self)
  local kernel = self.kernel
  self.kernel, self.frame, self.captures, self.replay = nil, nil, nil, nil
  self.state.slot.kernel = nil
  if kernel then
    kernels.close(kernel)
  end
end

-- Compiling all bodies in the first tick after a load would make that one long. So a VM compiles
-- only so many operations in a round, and LuaJIT runs the bodies that wait. A round ends with the
-- tick, or when one of those comes again.
local OPERATIONS_PER_ROUND = 150
local round, operations, last_tick = 0, 0, nil

local function has_turn(self)
  local tick = tonumber(self.state.slot.context.tick)
  if self.waits_since == round or tick ~= last_tick then
    round, operations, last_tick = round + 1, 0, tick
  end
  self.waits_since = operations >= OPERATIONS_PER_ROUND and round or nil
  return not self.waits_since
end

-- The lanes of a search share one list of what is near, so they should be of one cell.
local function regrouping_of(t)
  if t.sees_batch then
    return 0
  end
  local ids = C.WEFT_IGNORES_IDS
  for _, argument in ipairs(t.job.arguments or {}) do
    ids = argument.column and ids or 0
  end
  return C.WEFT_MAY_SPLIT + (t.searches and 0 or C.WEFT_MAY_JOIN) + ids
end

local function compile(self)
  local t, refusal = compiler.translate(self.job)
  operations = operations + (t and t.ir.count or 0)
  self.regrouping = t and not refusal and regrouping_of(t) or 0
  local is_wanted = self.state.realm.runtime.lanes > 0 and self.state.spec.compile ~= false
  if t and not refusal and is_wanted then
    local opened, kernel = pcall(kernels.open, t)
    self.kernel = opened and kernel or nil
    self.frame, self.state.slot.kernel = self.kernel and ffi.cast(BYTES, kernel), self.kernel
  end
  self.captures = t and t.captures
  -- Without captures to watch, there is no reason to try again.
  self.pause = t and 0 or math.huge
end

local FREE_CHANGES, CALM_VERSIONS, LONGEST_PAUSE = 8, 64, 1024

local function follow_captures(self, version)
  if self.captures and self.captures:refresh(self.frame) then
    self.changes = math.max(self.changes - 1 / CALM_VERSIONS, 0)
  elseif self.captures then
    drop_kernel(self)
    self.changes = self.changes + 1
    self.pause = self.changes > FREE_CHANGES
        and math.min(2 ^ (self.changes - FREE_CHANGES), LONGEST_PAUSE)
      or 0
  end
  if not self.captures and self.pause <= 0 and has_turn(self) then
    compile(self)
  end
  self.version = version
end

-- While Lua repeats what led to commands that the core has already, ctx's methods leave those out.
local function skip_issued(self, count)
  local ctx = self.state.ctx
  self.methods = self.methods or {}
  for name in pairs(commands) do
    local method = self.methods[name] or ctx[name]
    self.methods[name] = method
    ctx[name] = count == 0 and method
      or function(...)
        if self.issued == 0 then
          return method(...)
        end
        self.issued = self.issued - 1
      end
  end
  self.issued, self.skips = count, count > 0
end

local function new_replay(self)
  local kernel = self.kernel
  local function advance()
    local is_left = self.is_first or resume(kernel) == REPLAY
    self.is_first = false
    if self.skips or kernel.issued > 0 then
      skip_issued(self, is_left and kernel.issued or 0)
    end
    return is_left
  end
  build.allow_jit(advance)
  return drivers.new(self.state, self.job.fn, advance, kernel.rest)
end

local function run_in_lua(self)
  if self.skips then
    skip_issued(self, 0)
  end
  self.plain = self.plain or drivers.new(self.state, self.job.fn)
  return self.plain()
end

--- Makes the function that C calls for a body, and one that gives its slot the `regrouping`.
---@param state weft.BodyState
---@param fn function
---@param channel any the weft_lua_channel of its captures
---@param aliases table<function, function> as in weft.compiler.Job
---@return function
---@return function
local function new(state, fn, channel, aliases)
  local spec, slot, lanes = state.spec, state.slot, state.realm.runtime.lanes
  local job = { fn = fn, kind = spec.kind, arguments = spec.arguments, context = spec.context }
  job.realm, job.lanes, job.is_shipped, job.aliases = state.realm, math.max(lanes, 4), true, aliases
  function job.record_shape(follow_up)
    return record_shape(slot, follow_up)
  end
  local self = { state = state, job = job, version = -1, changes = 0, pause = 0, issued = 0 }
  -- Reading slot.context would make garbage.
  local context = ffi.cast(CONTEXT, slot)
  local function catch_up()
    local version = channel.version
    if version ~= self.version or not self.captures then
      self.pause = self.pause - 1
      follow_captures(self, version)
    end
    return version
  end
  local function judge()
    local version = catch_up()
    if self.captures then
      slot.regrouping, slot.judged = self.regrouping, version + 1
    end
  end
  local function drive()
    local version = catch_up()
    local outcome = slot.outcome
    if outcome == DONE then
      outcome = self.kernel and enter(self.kernel, context)
      slot.outcome = outcome or DONE
    end
    slot.lanes = (outcome == DONE or outcome == REPLAY) and lanes or self.waits_since and 0 or -1
    slot.version = version
    if outcome == REPLAY then
      self.replay, self.is_first = self.replay or new_replay(self), true
      return self.replay()
    elseif outcome ~= DONE then
      return run_in_lua(self)
    end
  end
  return drive, judge
end

jit.off(true, true)

return new
