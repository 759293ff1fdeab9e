-- The `plan` that a chunked system's `prepare` gets.
--
-- The core may move its records when it is asked for them again, and a script can still hold a row
-- of the old ones. So only the first `reset` of a call asks the core. Later ones get memory of
-- their own, and the last is copied to the core when `prepare` returns.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local rows = require("weft.data.rows")
local states = require("weft.body.state")
local views = require("weft.data.views")

local VOID = ffi.typeof("void *")

local plans = {}

--- The records that a body's `plan:reset` gives.
---@class weft.Records
---@field size integer of one
---@field first any a marker with the core's records, live from a call's first reset
---@field later? { address: any, count: integer, memory: any }[] all since, if there were any
---@field view? any
---@field keeper? fun(address: any): any in place of the view, without checks

local function new_records(state)
  local shape, checks = assert(states.record_shape(state)), state.realm.checks
  return {
    size = shape.size,
    first = views.marker(),
    view = checks and views.new(shape, true, checks, state.lender) or nil,
    keeper = not checks and rows.keeper(rows.raw_pointer(shape, true, false)) or nil,
  }
end

local function from_core(state, count)
  local c = states.context(state)
  local address = c.calls.plan(c, count)
  states.check(c)
  return address
end

local function reset_again(records, count)
  local later = records.later
    or { { address = records.first["#data"], count = records.first["#length"] } }
  local memory = ffi.new("uint64_t[?]", math.ceil(count * records.size / 8))
  ffi.fill(later[#later].address, later[#later].count * records.size)
  later[#later + 1] = { address = ffi.cast(VOID, memory), count = count, memory = memory }
  records.later = later
  return later[#later].address
end

local Plan = { __index = {} }

function Plan.__index.reset(plan, count)
  if getmetatable(plan) ~= Plan then
    errors.fail("reset is a method of the plan; call it with a colon")
  end
  local state = plan["#body"]
  states.context(state)
  arguments.integer(count, "the number of records", 0, C.WEFT_MAX_CHUNKS)
  local records = state.records
  local address
  if records and records.first["#live"] ~= 0 then
    address = reset_again(records, count)
  else
    address = from_core(state, count)
    records = records or new_records(state)
    state.records, records.later = records, nil
    views.open(records.first, address, count, state.slot)
  end
  if records.keeper then
    return (records.keeper(address))
  end
  views.open(records.view, address, count, state.slot)
  return records.view
end

local function hand_over(state, later, size)
  local last = later[#later]
  for index = 1, #later - 1 do
    local count = later[index].count
    if count > 0 and ffi.string(later[index].address, count * size):find("%Z") then
      errors.fail("prepare wrote to a record from before its last plan:reset, which discards them")
    end
  end
  ffi.copy(from_core(state, last.count), last.address, last.count * size)
end

---@param state weft.BodyState
---@return table
function plans.new(state)
  return setmetatable({ ["#body"] = state }, Plan)
end

--- Ends a call of `prepare`.
---@param state weft.BodyState
---@param result any what it returned
---@return number chunks for the core
function plans.finish(state, result)
  local records = state.records
  if records and records.later and records.first["#live"] ~= 0 then
    hand_over(state, records.later, records.size)
    records.later = nil
  end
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

return plans
