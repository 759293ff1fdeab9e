-- Bodies that come and go together: what one load gave a schedule, what was added to it directly,
-- or a world's for_each bodies. A group keeps alive all that the core points to.

local Channel = require("weft.world.channel")
local ffi = require("ffi")
local runner = require("weft.body.runner")
local source = require("weft.source")
local states = require("weft.world.state")

---@class weft.Group
---@field channel? weft.Channel once it has a worker body
---@field observers integer
---@field anchors any[]
---@field private world weft.WorldState
---@field private bodies weft.Body[]
---@field private unshipped weft.Body[]
local Group = {}
Group.__index = Group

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
  local slots = ffi.new("weft_lua_slot[?]", world.runtime.thread_count)
  local members = { runtime = world.runtime, slots = slots, channel = channel.struct }
  members.id = world.last_id
  local body = { id = members.id, slots = slots, spec = spec }
  body.struct = ffi.new("weft_lua_body", members)
  table.insert(self.bodies, body)
  return body
end

--- Tells the workers how to run a body.
---@param body weft.Body
---@param capture integer the sender's id for its function
function Group.describe(body, capture)
  local spec = body.spec
  body.text = source.write({
    kind = spec.kind,
    title = spec.title,
    arguments = spec.arguments,
    context = spec.context,
    capture = capture,
  })
  body.struct.spec = body.text
end

--- Leaves a worker body for the next `ship`, since what it captures may not be assigned yet.
---@param body weft.Body
function Group:ship_later(body)
  table.insert(self.unshipped, body)
end

--- Checks and logs the captures of the new worker bodies, and raises if they cannot cross.
function Group:ship()
  local channel = self.channel
  if not (channel and self.unshipped[1]) then
    return
  end
  for _, body in ipairs(self.unshipped) do
    local capture, message = channel.sender:add(body.spec.fn, body.spec.title)
    if not capture then
      error(message, 0)
    end
    Group.describe(body, capture)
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
