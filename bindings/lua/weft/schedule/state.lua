-- What is behind a schedule's handle: its life, and where its declarations go while a script loads.

local C = require("weft.core")
local Channel = require("weft.world.channel")
local Group = require("weft.world.group")
local build = require("weft.luajit.build")
local errors = require("weft.errors")
local ffi = require("ffi")
local worlds = require("weft.world.state")

---@class weft.ScheduleState
---@field world weft.WorldState
---@field pointer any false once it is closed
---@field groups weft.Group[] what was added outside any script, then the script's
---@field script? weft.LoadedScript the one that it was made for or by
---@field is_ready boolean built, with its captures shipped
---@field refresher? weft.Body
---@field run any the weft_run_desc
---@field token? table of the latest run, kept alive

--- What a stage does to one schedule.
---@class weft.Change
---@field schedule weft.ScheduleState
---@field pointer any a draft, or the schedule itself
---@field group weft.Group

local schedules = {}

schedules.methods = {}
local Schedule = {
  __index = schedules.methods,
  __tostring = function(handle)
    return handle["#schedule"].pointer and "a schedule" or "a closed schedule"
  end,
}
errors.handles[Schedule] = true

---@param handle any
---@return boolean
function schedules.is_closed(handle)
  return getmetatable(handle) == Schedule and not handle["#schedule"].pointer
end

--- The state of an open schedule.
---@param handle any
---@return weft.ScheduleState
function schedules.of(handle)
  if getmetatable(handle) ~= Schedule then
    errors.fail("this is a method of a schedule; call it with a colon")
  elseif not handle["#schedule"].pointer then
    errors.fail("the schedule is closed")
  end
  return handle["#schedule"]
end

--- The world holds a schedule's state, so that it never changes at the collector's whim. It holds
--- the handle weakly, to tell when no one can close the schedule any more.
---@param self weft.ScheduleState
---@return table
function schedules.handle(self)
  local handles = self.world.schedule_handles
  local handle = handles[self] or setmetatable({ ["#schedule"] = self }, Schedule)
  handles[self] = handle
  return handle
end

local function remove(list, item)
  for index = #list, 1, -1 do
    if list[index] == item then
      table.remove(list, index)
    end
  end
end

--- For when the core has freed a schedule.
---@param self weft.ScheduleState
function schedules.forget(self)
  local world, script = self.world, self.script
  self.pointer, world.schedule_handles[self] = false, nil
  for _, group in ipairs(self.groups) do
    group:close()
  end
  self.groups = {}
  remove(world.schedules, self)
  if script and script.schedules[1] == self then
    script.is_closed = true
    remove(world.scripts, script)
    world.loader:remove(script.file)
  end
end

--- Has the core free a schedule, and returns its status.
---@param self weft.ScheduleState
---@return integer
function schedules.close(self)
  C.weft_schedule_hold(self.pointer, false)
  local status = C.weft_schedule_close(self.pointer)
  if status == 0 then
    schedules.forget(self)
  else
    C.weft_schedule_hold(self.pointer, true)
  end
  return status
end

--- How many schedules the host has yet to close.
---@param world weft.WorldState
---@return integer
function schedules.count_held(world)
  local count = 0
  for _, self in ipairs(world.schedules) do
    local is_a_scripts = self.script and self.script.schedules[1] ~= self
    count = count + ((world.schedule_handles[self] and not is_a_scripts) and 1 or 0)
  end
  return count
end

-- One that nothing can reach has no effect any more, unless it observes or a reload revives it.
local function close_dropped(world)
  for index = #world.schedules, 1, -1 do
    local self = world.schedules[index]
    -- A finalizer may have closed others meanwhile.
    local is_inert = self and self.pointer and not self.script and self.groups[1].observers == 0
    if is_inert and not world.schedule_handles[self] then
      schedules.close(self)
    end
  end
end

local function add_change(self, pointer)
  local stage = self.world.stage --[[@as weft.Stage]]
  local change = { schedule = self, pointer = pointer, group = Group.new(self.world) }
  table.insert(stage.changes, change)
  return change
end

---@param world weft.WorldState
---@return table handle
function schedules.new(world)
  local stage = world.stage
  if not stage then
    close_dropped(world)
  end
  ---@type any
  local made = ffi.new("weft_schedule *[1]")
  errors.check(C.weft_schedule_create(world.pointer, made))
  C.weft_schedule_hold(made[0], true)
  local self = { world = world, pointer = made[0], groups = { Group.new(world) }, is_ready = false }
  self.run = ffi.new("weft_run_desc")
  -- Without a handle it would pass for dropped, to a finalizer that makes another.
  local handle = schedules.handle(self)
  table.insert(world.schedules, self)
  if stage then
    self.script = stage.script
    table.insert(stage.made, self)
    add_change(self, self.pointer)
  end
  return handle
end

--- Where declarations go now. While a script loads, the core refuses changes to any other schedule.
---@param self weft.ScheduleState
---@return any pointer
---@return weft.Group group
function schedules.target(self)
  for _, change in ipairs(self.world.stage and self.world.stage.changes or {}) do
    if change.schedule == self then
      return change.pointer, change.group
    end
  end
  return self.pointer, self.groups[1]
end

--- Gives each of a script's schedules a draft, also one that it will not ask for again.
---@param script weft.LoadedScript
function schedules.draft(script)
  for _, self in pairs(script.schedules) do
    if self.pointer then
      ---@type any
      local draft = ffi.new("weft_schedule *[1]")
      errors.check(C.weft_stage_replace(self.pointer, draft))
      add_change(self, draft[0])
    end
  end
end

local function refresher_of(self)
  local function refresh()
    for _, group in ipairs(self.groups) do
      if group.channel then
        group.channel:publish()
      end
    end
  end
  build.allow_jit(refresh)
  return self.groups[1]:owner_body({ kind = "run", title = "the captures", fn = refresh })
end

--- Has each run bring the captures up to date. A schedule without worker bodies is spared that.
---@param self weft.ScheduleState
function schedules.refresh_each_tick(self)
  if not self.refresher then
    local refresher = refresher_of(self)
    errors.check(C.weft_schedule_on_sync(self.pointer, C.weft_lua_run_body, refresher.struct))
    self.refresher = refresher
  end
end

--- Follows a commit.
---@param change weft.Change
function schedules.adopt(change)
  local groups = change.schedule.groups
  if groups[2] then
    groups[2]:close()
  end
  groups[2] = change.group
end

---@param self weft.ScheduleState
---@return string[]
function schedules.warnings(self)
  local status, text = worlds.text_of(C.weft_schedule_write_warnings, (schedules.target(self)))
  errors.check(status)
  local list = {}
  for line in text:gmatch("[^\n]+") do
    list[#list + 1] = line
  end
  for _, group in ipairs(self.groups) do
    list[#list + 1] = group.channel and group.channel.sender.warning
  end
  return list
end

--- Builds a schedule and ships its worker bodies.
---@param self weft.ScheduleState
---@return any pointer what was built
function schedules.build(self)
  local world = self.world
  local pointer, target = schedules.target(self)
  errors.check(C.weft_schedule_build(pointer))
  if world.stage then
    target:ship()
  elseif not self.is_ready then
    for _, group in ipairs(self.groups) do
      group:ship()
      if group.channel then
        Channel.open_workers(world)
      end
    end
    self.is_ready = true
    local is_heard = world.log or world.runtime.log ~= nil
    for _, warning in ipairs(is_heard and schedules.warnings(self) or {}) do
      worlds.log(world, "warning", warning)
    end
  end
  return pointer
end

jit.off(true, true)
build.allow_jit(schedules.of)

return schedules
