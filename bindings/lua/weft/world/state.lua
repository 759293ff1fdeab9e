-- What is behind a world's handle, and what all of its calls share.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local reentry = require("weft.reentry")

local type = type

---@class weft.WorldState: weft.Realm
---@field objects weft.Objects
---@field calls table<string, function> those that can run observers
---@field observers integer how many are Lua functions
---@field loops_open integer query loops and spawn_many calls that are in a user's function
---@field last_id integer of bodies and channels
---@field workers any the weft_lua_vm array
---@field workers_open boolean
---@field own_worker? weft.WorkerRealm with `debug`, what stands in for the worker VMs
---@field schedules weft.ScheduleState[]
---@field schedule_handles table<weft.ScheduleState, table> weak
---@field query_handles table<string, table> by their terms
---@field dropped_readers weft.ReaderState[]
---@field loops? weft.Loops
---@field scripts weft.LoadedScript[]
---@field loader? weft.loader.Scripts
---@field stage? weft.Stage
---@field script_methods table<string, true> which of `methods` a script gave
---@field tables table<string, table> of world:state
---@field closers { fn: function, script: weft.LoadedScript? }[]
---@field restorers { fn: function, world: table, script: weft.LoadedScript? }[]
---@field converters weft.Converter[]
---@field excluded table<string, true> the names of world:state that snapshots leave out
---@field first_values table<string, weft.Copy|function> how those tables began
---@field copies table<weft.Copy, true> weak
---@field snapshot_hooks weft.SnapshotHooks
---@field is_planning? boolean the Lua half of a restore is being prepared
---@field restoring integer how many restores are calling their on_restore functions
---@field log? fun(kind: string, message: string)
---@field logged table<string, true>
---@field advised string[]
---@field trace? any
---@field inspector? weft.InspectorState
---@field quitting boolean
---@field closing? boolean
---@field finalizer userdata

local state = {}

local function refuse(world)
  if type(world) == "table" and rawget(world, "#world") then
    errors.fail("the world is closed")
  end
  errors.fail("this is a method of a world; call it with a colon")
end

--- The state of an open world.
---@param world any
---@return weft.WorldState
function state.of(world)
  local self = type(world) == "table" and world["#world"]
  if not (self and self.pointer) then
    refuse(world)
  end
  return self --[[@as weft.WorldState]]
end

--- Raises unless the world is between runs and outside all loops.
---@param self weft.WorldState
---@param action string
function state.require_idle(self, action)
  if self.vm.depth > 0 or self.loops_open > 0 then
    errors.raise(C.WEFT_ERROR_STATE, "cannot %s during a run, a query loop or an observer", action)
  end
end

--- The lists of functions that a world keeps. A reload replaces those that its scripts gave.
state.CALLBACKS = { "closers", "restorers", "converters" }

--- Adds to one of them, or while a script loads, to what that adds if it succeeds.
---@param self weft.WorldState
---@param list string
---@param callback table
function state.add_callback(self, list, callback)
  callback.script = self.stage and self.stage.script
  table.insert(self.stage and self.stage.callbacks[list] or self[list], callback)
end

local DIRECT = {
  entity_spawn = C.weft_entity_spawn,
  entity_destroy = C.weft_entity_destroy,
  entity_set = C.weft_entity_set,
  entity_remove = C.weft_entity_remove,
  entity_link = C.weft_entity_link,
  entity_unlink = C.weft_entity_unlink,
  entity_set_enabled = C.weft_entity_set_enabled,
  entity_clone = C.weft_entity_clone,
  prefab_spawn = C.weft_prefab_spawn,
}

--- Counts observers in or out. The FFI is quicker, but may serve only while there are none.
---@param self weft.WorldState
---@param change integer
function state.count_observers(self, change)
  reentry.note()
  self.observers = self.observers + change
  self.calls = self.observers > 0 and glue or DIRECT
end

--- Has the workers leave the VMs that they load or close between runs. The world must be idle.
---@param self weft.WorldState
function state.end_assist(self)
  C.weft_world_assist(self.pointer, 0, nil, nil)
end

--- Ends a call that may have moved rows or dropped objects.
---@param self weft.WorldState
---@param status integer
function state.settle(self, status)
  reentry.note()
  -- A finalizer's call could replace the core's message, and the sweep lets some run.
  local message = status ~= 0 and errors.last()
  if self.objects.header.unused ~= 0 then
    self.objects:sweep()
  end
  if message then
    errors.raise(status, "%s", message)
  end
end

--- Hands a message to the world's log. A warning or advice is handed on only once.
---@param self weft.WorldState
---@param kind "warning"|"advice"|"reload"
---@param message string
function state.log(self, kind, message)
  if kind ~= "reload" then
    if self.logged[message] then
      return
    end
    self.logged[message] = true
  end
  if kind == "advice" then
    table.insert(self.advised, message)
  end
  if self.log then
    self.log(kind, message)
  else
    glue.log_to_host(self.runtime, kind, message)
  end
end

--- Logs what the VMs have noticed. No worker body may be running.
---@param self weft.WorldState
function state.gather_advice(self)
  if not self.runtime.has_advice then
    return
  end
  local texts = glue.collect_advice(self.runtime)
  texts[#texts + 1] = table.concat(self.advice.list, "\0")
  self.advice.list, self.runtime.has_advice = {}, false
  for message in table.concat(texts, "\0"):gmatch("%Z+") do
    state.log(self, "advice", message)
  end
end

--- Calls a function of the core that writes text.
---@param call function
---@param subject any
---@return integer status
---@return string text
function state.text_of(call, subject)
  ---@type any
  local sink = ffi.new("weft_lua_text")
  local status = call(subject, C.weft_lua_text_write, sink)
  local text = sink.length > 0 and ffi.string(sink.data, sink.length) or ""
  C.weft_lua_text_free(sink)
  return status, text
end

return state
