-- A driver is the function that C calls for a body. It takes the units from the core and calls the
-- user's function with each.

local advice = require("weft.advice")
local arguments = require("weft.arguments")
local loops = require("weft.body.loops")
local plans = require("weft.body.plan")
local source = require("weft.source")
local states = require("weft.body.state")

local drivers = {}

local DRIVER = [[
return function()
  rawset(ctx, "dt", slot.dt)
  local result
  $code
  rawset(ctx, "dt", nil)
  return result
end
]]

---@type table<string, fun(state: weft.BodyState, values: table): string>
local CODE = {}

for _, kind in ipairs({ "each", "batch" }) do
  CODE[kind] = function(state, values)
    if state.realm.thread_index and not state.spec.capture then
      -- A parallel_each inside a worker body, where each call brings a new closure.
      local spec = state.spec
      values.body = function(...)
        spec.fn(...)
      end
    end
    local batch = values.rest and "rest" or "slot.context.batch"
    return loops[kind](state.realm, state.spec.arguments, values, batch, "ctx")
  end
end

function CODE.chunk(state, values)
  values.record, values.state = states.record, state
  return state.lender and "body(ctx, lender.lend(record(state)))" or "body(ctx, record(state))"
end

function CODE.item(state, values)
  -- Inside a worker body, each call brings a new closure.
  values.spec, values.tally = state.spec, advice.tally
  local body = state.spec.capture and "body" or "spec.fn"
  return "tally[0] = tally[0] + 1 " .. body .. "(ctx, slot.context.index)"
end

function CODE.run()
  return loops.LEAD_IN .. "body(ctx)"
end

function CODE.observer(_, values)
  values.tonumber = tonumber
  return "body(ctx, tonumber(slot.context.batch.entities[0]))"
end

CODE.follow_up = CODE.chunk

function CODE.should_run()
  return "result = body(ctx) and 1 or 0"
end

function CODE.prepare(state, values)
  values.plan, values.finish, values.state = plans.new(state), plans.finish, state
  return "result = finish(state, (body(ctx, plan)))"
end

local PULLS = arguments.set("each batch chunk item")

local NEXT = "slot.context.calls.next(slot.context)"

--- The whole text, by the kind and the way to the next unit, and by the code for one unit.
---@type table<string, table<string, string>>
local texts = {}

local function text_of(kind, advance, code)
  local known = texts[kind .. advance] or {}
  if not known[code] then
    local all = PULLS[kind] and loops.pull(kind, advance, code)
    texts[kind .. advance], known[code] = known, source.fill(DRIVER, { code = all or code })
  end
  return known[code]
end

---@param state weft.BodyState
---@param body function
---@param advance? fun(): boolean moves to the next work, if that does not come from the core
---@param rest? any the weft_batch of that work
---@return function
function drivers.new(state, body, advance, rest)
  local values = { body = body, ctx = state.ctx, slot = state.slot, rawset = rawset }
  state.anchors, values.lender = state.anchors or {}, state.lender
  values.anchors, values.advance, values.rest = state.anchors, advance, rest
  local code = CODE[state.spec.kind](state, values) .. loops.end_of_call(values)
  return source.run(
    "driver",
    values,
    text_of(state.spec.kind, advance and "advance()" or NEXT, code)
  )
end

jit.off(drivers.new)
jit.off(text_of)
for _, write in pairs(CODE) do
  jit.off(write)
end

return drivers
