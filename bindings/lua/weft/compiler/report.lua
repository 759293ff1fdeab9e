-- What the owner can say of its worker bodies: whether each compiles, and why not.

local C = require("weft.core")
local compiler = require("weft.compiler")
local ffi = require("ffi")
local passes = require("weft.compiler.ir.passes")
local print_ir = require("weft.compiler.ir.print")
local shapes = require("weft.data.shapes")
local types = require("weft.data.types")

local report = {}

-- While a script loads, the layouts that count are those that it has declared.
local function as_declared(realm)
  local copy = { pointer = realm.pointer, checks = realm.checks, queries = realm.queries }
  copy.methods = realm.methods
  copy.infos = setmetatable({}, {
    __index = function(infos, id)
      local info = types.by_id(realm, id)
      infos[id] = types.as_declared(realm, info)
      infos[id].handle = info.handle
      return infos[id]
    end,
  })
  copy.types = setmetatable({}, {
    __index = function(_, handle)
      local info = realm.types[handle]
      return info and copy.infos[info.id]
    end,
  })
  return copy
end

local function parse(realm, fields)
  ---@type any
  local layout = ffi.new("const weft_layout *[1]")
  if not fields or C.weft_layout_parse(realm.pointer, fields, layout) ~= 0 then
    return nil
  end
  local shape = shapes.of(layout[0], "the record", "record")
  C.weft_layout_release(realm.pointer, layout[0])
  return shape
end

--- Translates a body as a worker would, whatever the processor and the world's options.
---@param realm weft.Realm
---@param spec weft.Spec
---@param follow_ups table<string, string> the fields of the schedule's follow-ups, by name
---@return weft.compiler.Trace?
---@return weft.compiler.Refusal?
function report.translate(realm, spec, follow_ups)
  local job = { fn = spec.fn, kind = spec.kind, arguments = spec.arguments, context = spec.context }
  job.realm, job.lanes = as_declared(realm), math.max(realm.runtime.lanes, 4)
  function job.record_shape(follow_up)
    return parse(realm, follow_up == nil and spec.record or follow_ups[follow_up])
  end
  return compiler.translate(job)
end

--- Raises unless a body is in the subset that compiles.
---@param realm weft.Realm
---@param spec weft.Spec
---@param follow_ups table<string, string>
function report.demand(realm, spec, follow_ups)
  local _, refusal = report.translate(realm, spec, follow_ups)
  if refusal and compiler.knows_luajit then
    local place = refusal.place and refusal.place .. ": " or ""
    error(("%s%s has compile = true, but %s"):format(place, spec.title, refusal.reason), 0)
  end
end

--- The IR of a translated body, as text.
---@param t weft.compiler.Trace
---@return string
function report.ir(t)
  return print_ir(passes.finish(t.ir))
end

jit.off(true, true)

return report
