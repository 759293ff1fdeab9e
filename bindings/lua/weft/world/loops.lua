-- The owner's side of for_each and parallel_each: shipping the body. These bodies have a channel of
-- their own, since their captures are refreshed at each call, while a schedule's may be running.

local Channel = require("weft.world.channel")
local Group = require("weft.world.group")
local for_each = require("weft.body.for_each")
local glue = require("weft.glue")
local runner = require("weft.body.runner")
local states = require("weft.world.state")

---@class weft.Loops
---@field group weft.Group
---@field bodies table<integer, table> by the sender's id: its `fn`, and its weft.Body by query, or
--- under false for for_each
---@field latest table<number, integer> that id, by code key

local loops = {}

local function add(own, fn, title)
  local channel = own.group:open_channel()
  local capture, message = channel.sender:add_transient({ fn = fn, title = title })
  if not capture then
    -- The sender may have let go of the closure that it had for this code.
    own.latest = {}
    error(message, 0)
  end
  if not own.bodies[capture] then
    -- A new body may have pushed an old one out of the sender.
    own.latest = {}
    own.bodies[capture] = {}
  end
  own.bodies[capture].fn = fn
  return capture
end

local function new_body(own, capture, query)
  local body = own.group:worker_body(runner.loop_spec(query))
  Group.describe(body, capture)
  own.bodies[capture][query or false] = body
  return body
end

--- Brings the workers' copy of a function up to date, and returns its weft_lua_body.
---@param state weft.WorldState
---@param fn function
---@param query? weft.QueryInfo
---@return any
function loops.body(state, fn, query)
  Channel.open_workers(state)
  state.loops = state.loops or { group = Group.new(state), bodies = {}, latest = {} }
  local own, key = assert(state.loops), glue.code_key(fn)
  local capture = own.latest[key]
  -- The sender makes garbage to recognise a closure, which the last call's needs no help with.
  local is_new = not (capture and own.bodies[capture].fn == fn)
  if is_new then
    capture = add(own, fn, query and "parallel_each" or "for_each")
    own.latest[key] = capture
  end
  local body = own.bodies[capture][query or false] or new_body(own, capture, query)
  own.group.channel:publish(capture)
  if is_new and own.group.channel.sender.warning then
    states.log(state, "warning", own.group.channel.sender.warning)
  end
  return body.struct
end

--- Runs a loop for the owner: over numbers, or over the matches of a query.
---@param state weft.WorldState
---@param count any
---@param body any
---@param options any
---@param query? weft.QueryInfo
function loops.run(state, count, body, options, query)
  for_each(state, nil, count, body, options, query)
  states.settle(state, 0)
  if state.vm.depth == 0 then
    states.gather_advice(state)
  end
end

--- world:for_each.
function loops.for_each(world, count, body, options)
  loops.run(states.of(world), count, body, options)
end

return loops
