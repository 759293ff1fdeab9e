-- What a failed run returns.

local C = require("weft.core")
local ffi = require("ffi")

local function describe(failure)
  local where = failure.system ~= "" and ('system "%s"'):format(failure.system) or "the run"
  local units = ""
  if failure.chunk_first and failure.chunk_last > failure.chunk_first then
    units = (" in chunks %d to %d"):format(failure.chunk_first, failure.chunk_last)
  elseif failure.chunk_first then
    units = (" in chunk %d"):format(failure.chunk_first)
  end
  return ("%s failed%s: %s"):format(where, units, failure.message)
end

local Fault = {}

-- Threads that fail on one line give the same traceback, which is shown once.
function Fault.__tostring(fault)
  local lines, shown = { fault.refused and "the schedule is faulted; call reset first" or nil }, {}
  lines[#lines + 1] = fault.cancelled and "the run was cancelled" or nil
  for _, failure in ipairs(fault.errors) do
    lines[#lines + 1] = describe(failure)
    if failure.traceback ~= "" and not shown[failure.traceback] then
      lines[#lines + 1], shown[failure.traceback] = failure.traceback, true
    end
  end
  return table.concat(lines, "\n")
end

function Fault.__concat(left, right)
  return tostring(left) .. tostring(right)
end

local function unit(number)
  return number >= 0 and tonumber(number) or nil
end

jit.off(true, true)

---@param schedule any a faulted weft_schedule
---@param refused boolean the run was refused because of an earlier one
---@return table
return function(schedule, refused)
  local fault = { errors = {}, cancelled = C.weft_schedule_cancelled(schedule) }
  fault.refused = refused or nil
  local failure = C.weft_schedule_failure(schedule, 0)
  while failure ~= nil do
    fault.errors[#fault.errors + 1] = {
      system = ffi.string(failure.system),
      message = ffi.string(failure.message),
      traceback = ffi.string(failure.traceback),
      chunk_first = unit(failure.chunk_first),
      chunk_last = unit(failure.chunk_last),
    }
    failure = C.weft_schedule_failure(schedule, #fault.errors)
  end
  return setmetatable(fault, Fault)
end
