-- A driver is the function that C calls for a body. It takes the units from the core and calls the
-- user's function with each.

local C = require("weft.core")
local advice = require("weft.advice")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local loops = require("weft.body.loops")
local rows = require("weft.data.rows")
local source = require("weft.source")
local states = require("weft.body.state")
local views = require("weft.data.views")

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

local Plan = { __index = {} }

function Plan.__index.reset(plan, count)
  if getmetatable(plan) ~= Plan then
    errors.fail("reset is a method of the plan; call it with a colon")
  end
  local state = plan["#body"]
  local c = states.context(state)
  arguments.integer(count, "the number of records", 0, C.WEFT_MAX_CHUNKS)
  local address = c.calls.plan(c, count)
  states.check(c)
  if not state.plan then
    local shape = assert(states.record_shape(state))
    state.plan = state.realm.checks and views.new(shape, true, true)
      or rows.keeper(rows.pointer(shape, true, false))
  end
  if not state.realm.checks then
    return (state.plan(address))
  end
  views.open(state.plan, address, count, state.slot)
  return state.plan
end

local function chunk_count(result)
  if type(result) == "nil" then
    return -1
  elseif type(result) ~= "number" or result % 1 ~= 0 or result < -1 then
    errors.fail(
      "prepare returned %s; it must return 0 to skip, a count of chunks, or -1 or nil",
      errors.show(result)
    )
  end
  -- The core refuses what is past its limit, as long as C can hold it.
  return (math.min(result, 2 ^ 53))
end

---@type table<string, fun(state: weft.BodyState, values: table): string>
local CODE = {}

for _, kind in ipairs({ "each", "batch" }) do
  CODE[kind] = function(state, values)
    return loops[kind](state.realm, state.spec.arguments, values, "slot.context.batch", "ctx")
  end
end

function CODE.chunk(state, values)
  values.record, values.state = states.record, state
  return "body(ctx, record(state))"
end

function CODE.item(state, values)
  -- Inside a worker body, each call brings a new closure.
  values.spec, values.tally = state.spec, advice.tally
  local body = state.spec.capture and "body" or "spec.fn"
  return "tally[0] = tally[0] + 1 " .. body .. "(ctx, slot.context.index)"
end

function CODE.run()
  return "body(ctx)"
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
  values.plan, values.chunk_count = setmetatable({ ["#body"] = state }, Plan), chunk_count
  return "result = chunk_count((body(ctx, plan)))"
end

local PULLS = arguments.set("each batch chunk item")

--- The whole text, by the kind and the code for one unit.
---@type table<string, table<string, string>>
local texts = {}

local function text_of(kind, code)
  texts[kind] = texts[kind] or {}
  if not texts[kind][code] then
    local all = PULLS[kind] and loops.pull(kind, "slot.context.calls.next(slot.context)", code)
    texts[kind][code] = source.fill(DRIVER, { code = all or code })
  end
  return texts[kind][code]
end

---@param state weft.BodyState
---@param body function
---@return function
function drivers.new(state, body)
  local values = { body = body, ctx = state.ctx, slot = state.slot, rawset = rawset, anchors = {} }
  state.anchors = values.anchors
  local code = CODE[state.spec.kind](state, values)
  return source.run("driver", values, text_of(state.spec.kind, code))
end

jit.off(drivers.new)
jit.off(text_of)
for _, write in pairs(CODE) do
  jit.off(write)
end

return drivers
