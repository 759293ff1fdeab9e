-- The start of a worker VM. The function that it returns runs on the VM's own thread, when the
-- first body comes. The rest may run earlier, on any thread, so it must not use the world.

local capture = require("weft.capture")
local context = require("weft.body.context")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local handles = require("weft.handles")
local runner = require("weft.body.runner")
local specs = require("weft.body.specs")
local weft = require("weft.common")

-- The first body needs it, and now there may be time to spare.
require("weft.capture.receiver")

for _, name in ipairs({ "world", "token", "native" }) do
  weft[name] = function()
    errors.fail("weft.%s cannot be called in a worker body; capture its result", name)
  end
end
package.loaded.weft = weft

-- Newer releases of LuaJIT report this themselves, but only in a state from luaL_newstate.
---@diagnostic disable-next-line: undefined-field
jit.attach(function(message)
  io.stderr:write("ERROR in finalizer: ", tostring(message), "\n")
end, "errfin")

---@type weft.Realm
local realm

--- This VM's place in a channel's log.
---@class weft.Inbox
---@field channel any
---@field receiver weft.capture.Receiver
---@field version number
---@field is_torn? boolean an error, such as out of memory, cut a message short
---@field bodies integer[]

---@type table<integer, weft.Inbox>
local inboxes = {}

local RECEIVER_OPTIONS = {
  decode = function(text)
    return handles.decode(realm, text)
  end,
  random = function(m, n)
    local slot = realm.vm.slot
    if slot == nil then
      return errors.fail("math.random draws from a body's stream, and no body is running")
    end
    return (context.random(slot.context, m, n))
  end,
}

local services = {}

local function open_inbox(id, address)
  if inboxes[id] then
    realm.vm.generation = realm.vm.generation + 1
  end
  inboxes[id] = {
    channel = ffi.cast("weft_lua_channel *", address),
    receiver = capture.receiver(RECEIVER_OPTIONS),
    version = -1,
    bodies = inboxes[id] and inboxes[id].bodies or {},
  }
  return inboxes[id]
end

function services.sync(id, address)
  local inbox = inboxes[id]
  if not inbox or inbox.is_torn then
    inbox = open_inbox(id, address)
  end
  local channel = inbox.channel
  inbox.is_torn = true
  for index = math.max(0, inbox.version + 1 - channel.base), channel.version - channel.base do
    local message = channel.messages[index]
    if message.length > 0 then
      inbox.receiver:apply(ffi.string(message.text, message.length))
    end
  end
  inbox.version, inbox.is_torn = channel.version, false
  channel.seen[realm.thread_index] = channel.version
end

function services.find(id, body)
  local inbox = inboxes[body.channel.id]
  if not realm.specs[id] then
    table.insert(inbox.bodies, id)
    realm.specs[id] = specs.read(ffi.string(body.spec))
  end
  return realm.specs[id], inbox.receiver:get(realm.specs[id].capture)
end

function services.forget(id)
  for channel, inbox in pairs(inboxes) do
    if id == 0 or id == channel then
      for _, body_id in ipairs(inbox.bodies) do
        runner.drop_body(realm, body_id)
      end
      inboxes[channel] = nil
    end
  end
  if id == 0 then
    -- The next VM gets the struct, and may be running when this one's finalizers do.
    realm.vm = ffi.new("weft_lua_vm")
  end
end

function services.advice()
  local list = realm.advice.list
  realm.advice.list = {}
  return list[1] and table.concat(list, "\0")
end

-- A for_each that starts here stays here, so its body needs no capturing. The ids are negative,
-- apart from the owner's.
local local_bodies, last_id = {}, 0

local function loop_body(_, fn)
  local depth, key = realm.vm.depth, glue.code_key(fn)
  local bodies = local_bodies[depth] or {}
  local_bodies[depth] = bodies
  if not bodies[key] then
    last_id = last_id - 1
    bodies[key] = runner.new_body(realm, last_id, { kind = "item", title = "for_each", fn = fn })
  end
  bodies[key].spec.fn = fn
  return bodies[key].struct
end

---@param address lightuserdata the weft_lua_runtime
---@param thread_index integer
return function(address, thread_index)
  ---@type any
  local runtime = ffi.cast("weft_lua_runtime *", address)
  ---@diagnostic disable-next-line: missing-fields
  realm = {
    pointer = runtime.world,
    runtime = runtime,
    vm = runtime.workers + thread_index,
    thread_index = thread_index,
    loop_body = loop_body,
  }
  runner.start(realm, services)
  if not runtime.compile then
    jit.off()
    return
  end
  -- All that runs here is hot, and the interpreter is at its slowest with FFI values. Compiling
  -- sooner shortens the first tick after a load.
  jit.opt.start("hotloop=16", "hotexit=5")
end
