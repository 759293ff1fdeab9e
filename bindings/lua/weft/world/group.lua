-- Bodies that come and go together: what one load gave a schedule, what was added to it directly,
-- or a world's for_each bodies. A group keeps alive all that the core points to.

local Channel = require("weft.world.channel")
local ffi = require("ffi")
local runner = require("weft.body.runner")
local states = require("weft.world.state")
local wire = require("weft.capture.wire")

---@class weft.Group
---@field channel? weft.Channel once it has a worker body
---@field observers integer
---@field anchors any[]
---@field bodies weft.Body[]
---@field private world weft.WorldState
---@field private unshipped weft.Body[]
local Group = {}
Group.__index = Group

local Slots, Body = ffi.typeof("weft_lua_slot[?]"), ffi.typeof("weft_lua_body")

---@param world weft.WorldState
---@return weft.Group
function Group.new(world)
  local self = { world = world, observers = 0 }
  self.bodies, self.unshipped, self.anchors = {}, {}, {}
  return setmetatable(self, Group)
end

--- Makes a body for the owner VM.
---@param spec weft.Spec
---@return weft.Body
function Group:owner_body(spec)
  local world = self.world
  world.last_id = world.last_id + 1
  local body = runner.new_body(world, world.last_id, spec)
  table.insert(self.bodies, body)
  return body
end

---@return weft.Channel
function Group:open_channel()
  self.channel = self.channel or Channel.new(self.world)
  return self.channel
end

--- Makes a body for the worker VMs. It can run once it has been described.
---@param spec weft.Spec
---@return weft.Body
function Group:worker_body(spec)
  local world, channel = self.world, self:open_channel()
  world.last_id = world.last_id + 1
  local slots = Slots(world.runtime.thread_count)
  local id = world.last_id
  local struct = Body({ id = id, runtime = world.runtime, slots = slots, channel = channel.struct })
  local body = { id = id, slots = slots, spec = spec, struct = struct }
  table.insert(self.bodies, body)
  return body
end

--- Tells the workers how to run a body.
---@param body weft.Body
---@param capture integer the sender's id for its function
function Group.describe(body, capture)
  local spec, struct = body.spec, body.struct
  body.text = wire.encode({
    kind = spec.kind,
    title = spec.title,
    capture = capture,
    context = spec.context,
    is_whole = spec.is_whole,
    compile = spec.compile,
    arguments = spec.arguments,
  })
  struct.spec.text, struct.spec.length, struct.mask = body.text, #body.text, wire.bit_of(capture)
end

--- Leaves a worker body for the next `ship`, since what it captures may not be assigned yet.
---@param body weft.Body
function Group:ship_later(body)
  table.insert(self.unshipped, body)
end

--- Adds the fields of each follow-up, by its name.
---@param fields table<string, string>
---@return table<string, string> fields
function Group:list_follow_ups(fields)
  for _, body in ipairs(self.bodies) do
    if body.spec.kind == "follow_up" then
      fields[body.spec.name] = body.spec.record
    end
  end
  return fields
end

--- Checks and logs the captures of the new worker bodies, and raises if they cannot cross.
function Group:ship()
  local channel = self.channel
  if not (channel and self.unshipped[1]) then
    return
  end
  local list = {}
  for index, body in ipairs(self.unshipped) do
    list[index] = body.spec
    if body.spec.compile then
      require("weft.compiler.report").demand(self.world, body.spec, self:list_follow_ups({}))
    end
  end
  local captures, message = channel.sender:add_all(list)
  if not captures then
    error(message, 0)
  end
  for index, body in ipairs(self.unshipped) do
    Group.describe(body, captures[index])
  end
  channel:publish()
  self.unshipped = {}
end

--- Takes back a body that the core refused.
---@param body weft.Body
function Group:drop(body)
  runner.drop_body(self.world, body.id)
  for index = #self.bodies, 1, -1 do
    if self.bodies[index] == body then
      table.remove(self.bodies, index)
      return
    end
  end
end

--- For when the core no longer has the bodies. The world must be idle.
function Group:close()
  for _, body in ipairs(self.bodies) do
    runner.drop_body(self.world, body.id)
  end
  if self.channel then
    self.channel:close()
  end
  states.count_observers(self.world, -self.observers)
end

jit.off(true, true)

return Group
