-- The Lua side of src/bodies.c: it sets a VM up, and makes its drivers as C asks for them.

local advice = require("weft.advice")
local context = require("weft.body.context")
local drivers = require("weft.body.drivers")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local parameters = require("weft.body.parameters")
local types = require("weft.data.types")

local runner = {}

local BODY = ffi.typeof("weft_lua_body *")
local LEADING = { each = { "ctx" }, batch = { "ctx", "n" } }

--- The state of the innermost running body, or nil.
---@param realm weft.Realm
---@return weft.BodyState?
function runner.current(realm)
  local slot = realm.vm.slot
  return slot ~= nil and realm.states[slot.body_id] or nil
end

local NO_SLOT = ffi.new("weft_lua_slot")

-- A script may keep a ctx for longer than its body's slots exist.
local function expire(state)
  if state then
    state.slot, state.walks = NO_SLOT, {}
  end
end

local function prepare(realm, id, body, new_driver, spec, fn)
  for _, argument in ipairs(spec.arguments or {}) do
    if argument.type then
      types.by_id(realm, argument.type)
    end
  end
  expire(realm.states[id])
  local slot = body.slots + (body.vm == nil and realm.thread_index or 0)
  local state = context.new(realm, slot, spec)
  state.explain = LEADING[spec.kind]
    and function(message)
      return parameters.explain(message, realm, fn, LEADING[spec.kind], spec.arguments)
    end
  realm.drivers[id], realm.states[id] = new_driver(state, fn, body), state
  slot.body_id, slot.generation = id, realm.vm.generation
end

local function new_plain_driver(state, fn)
  return drivers.new(state, fn)
end

--- What a worker VM adds.
---@class weft.Services
---@field find? fun(id: integer, body: any): weft.Spec, function for a body that the owner made
---@field new_driver? fun(state: weft.BodyState, fn: function, body: any): function for such a body
---@field sync? fun(id: integer, channel: lightuserdata)
---@field forget? fun(id: integer) a channel, or for 0 all, before the VM is replaced
---@field advice? fun(): string?
---@field verify? fun(id: integer, body: lightuserdata) raises if the body changed what it captures
---@field judge? fun(id: integer, body: lightuserdata) sets its slot's `regrouping`

--- Completes a realm that has `pointer`, `runtime` and `vm`, and lets C run bodies in it.
---@param realm weft.Realm
---@param services weft.Services
function runner.start(realm, services)
  realm.checks, realm.methods = realm.runtime.checks, {}
  realm.types, realm.infos, realm.queries, realm.natives = {}, {}, {}, {}
  realm.specs, realm.states, realm.drivers = {}, {}, {}
  advice.watch(realm)

  local function handler(value)
    local state = runner.current(realm)
    return errors.report(value, state and state.spec.title, state and state.explain)
  end

  local function prepare_body(id, address)
    ---@type any
    local body = ffi.cast(BODY, address)
    if body.vm == nil then
      prepare(realm, id, body, services.new_driver, services.find(id, body))
    else
      prepare(realm, id, body, new_plain_driver, realm.specs[id], realm.specs[id].fn)
    end
  end

  local function abandon(id)
    rawset(realm.states[id].ctx, "dt", nil)
  end

  -- In the order of the SERVICE_ constants of src/private.h.
  local list = {
    prepare_body,
    abandon,
    services.sync,
    services.forget,
    services.advice,
    services.verify,
    services.judge,
  }
  realm.anchors = { glue.attach(realm.vm, handler, realm.drivers, list) }
end

---@class weft.Body
---@field id integer
---@field struct any the weft_lua_body
---@field slots any
---@field spec weft.Spec
---@field text? string
---@field compiles? boolean whether the compiler takes it, once that has been asked

--- The spec of a for_each body or, with a query, of a parallel_each body.
---@param query? weft.QueryInfo
---@return weft.Spec
function runner.loop_spec(query)
  return query and { kind = "each", title = "parallel_each", arguments = query.arguments }
    or { kind = "item", title = "for_each" }
end

--- A body that runs in this VM.
---@param realm weft.Realm
---@param id integer
---@param spec weft.Spec
---@return weft.Body
function runner.new_body(realm, id, spec)
  local slots = ffi.new("weft_lua_slot[1]")
  local struct = ffi.new("weft_lua_body", { runtime = realm.runtime, vm = realm.vm, slots = slots })
  struct.id, realm.specs[id] = id, spec
  return { id = id, struct = struct, slots = slots, spec = spec }
end

---@param realm weft.Realm
---@param id integer
function runner.drop_body(realm, id)
  expire(realm.states[id])
  realm.specs[id], realm.states[id], realm.drivers[id] = nil, nil, nil
end

jit.off(true, true)

return runner
