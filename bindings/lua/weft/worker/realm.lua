-- The side of a world on which shipped bodies run: one thread's worker VM or, with `debug = true`,
-- a part of the owner VM. It replays each channel's log when C asks for one of its bodies.

local advice = require("weft.advice")
local capture = require("weft.capture")
local context = require("weft.body.context")
local drivers = require("weft.body.drivers")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local handles = require("weft.handles")
local order = require("weft.capture.order")
local runner = require("weft.body.runner")
local types = require("weft.data.types")
local wire = require("weft.capture.wire")

-- The first body needs it, and a spare VM has time to load it ahead.
require("weft.capture.receiver")

local realms = {}

--- This realm's place in a channel's log.
---@class weft.Inbox
---@field channel any
---@field receiver weft.capture.Receiver
---@field version number
---@field is_torn? boolean an error, such as out of memory, cut a message short
---@field bodies integer[]

---@class weft.WorkerRealm: weft.Realm
---@field inboxes table<integer, weft.Inbox> by the channel's id

local function shipped_body(realm, channel_id, body_id)
  local spec = realm.specs[body_id]
  return { fn = realm.inboxes[channel_id].receiver:get(spec.capture), title = spec.title }
end

-- A for_each inside a body runs in the same realm, and is no shipped body itself.
local function running_id(realm)
  local slot = realm.vm.slot
  while slot ~= nil and slot.body_id < 0 do
    slot = slot.outer
  end
  return slot ~= nil and slot.body_id or nil
end

---@return weft.capture.ReceiverOptions
local function receiver_options(realm, channel_id)
  local function random(m, n)
    local slot = realm.vm.slot
    if slot == nil then
      return errors.fail("math.random draws from a body's stream, and no body is running")
    end
    return (context.random(slot.context, m, n))
  end
  return {
    is_in_owner = realm.debug,
    random = random,
    decode = function(description)
      return handles.decode(realm, description)
    end,
    running = function()
      local id = running_id(realm)
      return id and shipped_body(realm, channel_id, id)
    end,
  }
end

local function open_inbox(realm, id, address)
  local old = realm.inboxes[id]
  realm.vm.generation = realm.vm.generation + (old and 1 or 0)
  realm.inboxes[id] = {
    channel = ffi.cast("weft_lua_channel *", address),
    receiver = capture.receiver(receiver_options(realm, id)),
    version = -1,
    bodies = old and old.bodies or {},
  }
  return realm.inboxes[id]
end

local NO_METHODS = {}

local function sync(realm, id, address)
  local inbox = realm.inboxes[id]
  if not inbox or inbox.is_torn then
    inbox = open_inbox(realm, id, address)
  end
  local channel, receiver = inbox.channel, inbox.receiver
  inbox.is_torn = true
  for index = math.max(0, inbox.version + 1 - channel.base), channel.version - channel.base do
    local message = channel.messages[index]
    if message.length > 0 and receiver:apply(ffi.string(message.text, message.length)) then
      realm.vm.generation = realm.vm.generation + 1
    end
  end
  receiver:settle()
  types.use_methods(realm, receiver.scopes.vm.common or NO_METHODS)
  if receiver:activate() then
    -- The others must come here again, to have the VM use their metatables.
    for _, other in pairs(realm.inboxes) do
      other.channel.inboxes[realm.thread_index].seen = -1
    end
  end
  inbox.version, inbox.is_torn = channel.version, false
  local shared = channel.inboxes[realm.thread_index]
  shared.seen, shared.watch = channel.version, receiver.watch.struct
end

local function find(realm, id, body)
  local inbox = realm.inboxes[body.channel.id]
  if not realm.specs[id] then
    table.insert(inbox.bodies, id)
    realm.specs[id] = wire.decode(ffi.string(body.spec.text, body.spec.length))
  end
  return realm.specs[id], inbox.receiver:get(realm.specs[id].capture)
end

local function new_compiling_driver(realm, state, fn, body)
  local aliases = { [realm.inboxes[body.channel.id].receiver.options.random] = math.random }
  local driver
  driver, state.judge = require("weft.compiler.driver")(state, fn, body.channel, aliases)
  return driver
end

local function new_driver(realm, state, fn, body)
  if realm.runtime.lanes == 0 or state.spec.compile == false then
    return drivers.new(state, fn)
  end
  return new_compiling_driver(realm, state, fn, body)
end

-- It is the compiler that can tell, also in a world that runs no compiled code.
local function judge(realm, id, address)
  local state, body = realm.states[id], ffi.cast("weft_lua_body *", address)
  if not state.judge then
    new_compiling_driver(realm, state, select(2, find(realm, id, body)), body)
  end
  state.judge()
end

local function verify(realm, id, address)
  ---@type any
  local body = ffi.cast("weft_lua_body *", address)
  realm.inboxes[body.channel.id].receiver:verify(
    shipped_body(realm, body.channel.id, id),
    body.mask
  )
end

local function forget(realm, id)
  for channel, inbox in pairs(realm.inboxes) do
    if id == 0 or id == channel then
      for _, body_id in ipairs(inbox.bodies) do
        runner.drop_body(realm, body_id)
      end
      realm.inboxes[channel] = nil
    end
  end
  if id == 0 then
    -- The next VM gets the struct, and may be running when this one's finalizers do.
    realm.vm = ffi.new("weft_lua_vm")
  end
end

local function take_advice(realm)
  local list = realm.advice.list
  realm.advice.list = {}
  return list[1] and table.concat(list, "\0")
end

-- A for_each that starts here stays here, so its body needs no capturing. The ids are negative,
-- apart from the owner's.
local function new_loop_body()
  local by_query, last_id = setmetatable({}, { __mode = "k" }), 0
  return function(realm, fn, query)
    local depth, key = realm.vm.depth, glue.code_key(fn)
    local by_depth = by_query[query or false] or {}
    local bodies = by_depth[depth] or {}
    by_query[query or false], by_depth[depth] = by_depth, bodies
    if not bodies[key] then
      last_id = last_id - 1
      bodies[key] = runner.new_body(realm, last_id, runner.loop_spec(query))
    end
    bodies[key].spec.fn = fn
    return bodies[key].struct
  end
end

local UNORDERED = "%s: %s goes through a table whose keys are tables or functions, in an order "
  .. "that differs from run to run; if its result depends on that, use numbers or strings as keys"

---@type table<weft.WorkerRealm, table<string, true>> the places that each has spoken of
local open = setmetatable({}, { __mode = "k" })

function order.on_unordered()
  for realm, places in pairs(open) do
    local id = running_id(realm)
    local place = id and errors.caller()
    if place and not places[place] then
      places[place] = true
      advice.add(realm, UNORDERED:format(place, realm.specs[id].title))
    end
  end
end

--- Lets C run shipped bodies in this VM for one of a world's threads.
---@param runtime any the weft_lua_runtime
---@param thread_index integer
---@param is_in_owner? boolean
---@return weft.WorkerRealm
function realms.new(runtime, thread_index, is_in_owner)
  ---@type weft.WorkerRealm
  ---@diagnostic disable-next-line: missing-fields
  local realm = {
    pointer = runtime.world,
    runtime = runtime,
    vm = runtime.workers + thread_index,
    thread_index = thread_index,
    debug = is_in_owner,
    loop_body = new_loop_body(),
    inboxes = {},
  }
  local services = {
    sync = sync,
    find = find,
    new_driver = new_driver,
    verify = verify,
    judge = judge,
    forget = forget,
    advice = take_advice,
  }
  for name, service in pairs(services) do
    services[name] = function(...)
      return service(realm, ...)
    end
  end
  runner.start(realm, services)
  open[realm] = {}
  return realm
end

--- The realm of a world's only thread, in the VM that calls this.
---@param runtime any
---@return weft.WorkerRealm
function realms.in_owner(runtime)
  runtime.workers[0].generation = runtime.workers[0].generation + 1
  return realms.new(runtime, 0, true)
end

for _, fn in ipairs({ sync, find, new_driver, verify, forget, take_advice, order.on_unordered }) do
  jit.off(fn)
end

return realms
