-- The owner's side of for_each: shipping the body. These bodies have a channel of their own, since
-- their captures are refreshed at each call, while a schedule's bodies may be running.

local Channel = require("weft.world.channel")
local Group = require("weft.world.group")
local for_each = require("weft.body.for_each")
local glue = require("weft.glue")
local states = require("weft.world.state")

---@class weft.Loops
---@field group weft.Group
---@field bodies table<integer, weft.Body> by the sender's id
---@field latest table<number, integer> that id, by code key

local loops = {}

local function add(own, fn)
  local channel = own.group:open_channel()
  local capture, message = channel.sender:add_transient({ fn = fn, title = "for_each" })
  if not capture then
    -- The sender may have let go of the closure that it had for this code.
    own.latest = {}
    error(message, 0)
  end
  if not own.bodies[capture] then
    -- A new body may have pushed an old one out of the sender.
    own.latest = {}
    own.bodies[capture] = own.group:worker_body({ kind = "item", title = "for_each" })
    Group.describe(own.bodies[capture], capture)
  end
  own.bodies[capture].spec.fn = fn
  return capture
end

--- Brings the workers' copy of a function up to date, and returns its weft_lua_body.
---@param state weft.WorldState
---@param fn function
---@return any
function loops.body(state, fn)
  Channel.open_workers(state)
  state.loops = state.loops or { group = Group.new(state), bodies = {}, latest = {} }
  local own, key = assert(state.loops), glue.code_key(fn)
  local capture = own.latest[key]
  -- The sender makes garbage to recognise a closure, which the last call's needs no help with.
  local is_new = not (capture and own.bodies[capture].spec.fn == fn)
  if is_new then
    capture = add(own, fn)
    own.latest[key] = capture
  end
  own.group.channel:publish(capture)
  if is_new and own.group.channel.sender.warning then
    states.log(state, "warning", own.group.channel.sender.warning)
  end
  return own.bodies[capture].struct
end

--- world:for_each.
function loops.for_each(world, count, body, options)
  local state = states.of(world)
  for_each(state, nil, count, body, options)
  states.settle(state, 0)
  if state.vm.depth == 0 then
    states.gather_advice(state)
  end
end

return loops
