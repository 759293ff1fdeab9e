-- The owner's end of a weft_lua_channel: it logs what a capture sender produces, for each worker VM
-- to replay when it next needs it. A thread that gets no work so costs nothing.

local capture = require("weft.capture")
local count_keys = require("weft.luajit.tables").count
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local handles = require("weft.handles")

---@class weft.Channel
---@field struct any
---@field sender weft.capture.Sender
---@field private world weft.WorldState
---@field private messages any
---@field private capacity integer of `messages`
---@field private inboxes any
---@field private texts table<integer, string>
---@field private bytes integer of the deltas
---@field private largest integer the bytes of the longest message, which is about a snapshot's
local Channel = {}
Channel.__index = Channel

-- A log with too many messages or bytes starts again from a snapshot. Both bounds grow with the
-- snapshot, so that each change pays the same small share of it, however much is captured.
local SPARE_MESSAGES, SNAPSHOT_BYTES_PER_MESSAGE = 1024, 64
local SPARE_BYTES, BYTES_PER_SNAPSHOT_BYTE = 2 ^ 20, 4

local Messages, MESSAGE_SIZE = ffi.typeof("weft_lua_message[?]"), ffi.sizeof("weft_lua_message")

local function has_methods(methods)
  return count_keys(methods) > 0
end

---@param world weft.WorldState
---@return weft.Channel
function Channel.new(world)
  local anchors = {}
  local self =
    setmetatable({ world = world, texts = { [0] = "" }, bytes = 0, largest = 0 }, Channel)
  self.sender = capture.sender({
    encode = function(value)
      return handles.encode(world, anchors, value)
    end,
    common = function()
      return has_methods(world.methods) and world.methods or nil
    end,
  })
  world.last_id = world.last_id + 1
  self.messages, self.capacity = Messages(1), 1
  self.inboxes = ffi.new("weft_lua_inbox[?]", world.runtime.thread_count)
  self.struct = ffi.new("weft_lua_channel", world.last_id, 0, 0, self.messages, self.inboxes)
  return self
end

---@private
function Channel:put(index, text)
  if index == self.capacity then
    local grown = Messages(2 * index)
    ffi.copy(grown, self.messages, index * MESSAGE_SIZE)
    self.messages, self.capacity, self.struct.messages = grown, 2 * index, grown
  end
  self.texts[index], self.largest = text, math.max(self.largest, #text)
  self.messages[index].text, self.messages[index].length = text, #text
end

-- It comes before the next delta, so a VM that has kept up never needs the snapshot.
---@private
function Channel:restart()
  local snapshot = self.sender:snapshot()
  self.texts, self.bytes, self.largest, self.struct.base = {}, 0, 0, self.struct.version
  self:put(0, snapshot)
end

--- Logs what has changed. None of the channel's bodies may be running.
---@param id? integer only for this for_each body
function Channel:publish(id)
  local struct = self.struct
  if
    struct.version - struct.base >= SPARE_MESSAGES + self.largest / SNAPSHOT_BYTES_PER_MESSAGE
    or self.bytes > SPARE_BYTES + self.largest * BYTES_PER_SNAPSHOT_BYTE
  then
    self:restart()
  end
  local delta, message = self.sender:update(id)
  if delta then
    self:put(struct.version - struct.base + 1, delta)
    self.bytes, struct.version = self.bytes + #delta, struct.version + 1
  elseif delta == false then
    error(message, 0)
  end
end

--- Has the worker VMs let go of the channel's bodies. The world must be idle.
function Channel:close()
  glue.forget_channel(self.world.runtime, self.struct.id)
end

--- Makes the worker VMs, unless they are there.
---@param world weft.WorldState
function Channel.open_workers(world)
  if world.workers_open then
    return
  elseif world.debug then
    world.own_worker = require("weft.worker.realm").in_owner(world.runtime)
  else
    local reason = glue.open_workers(world.runtime)
    if reason then
      errors.fail("cannot make a worker VM: %s", reason)
    end
  end
  world.workers_open = true
end

return Channel
