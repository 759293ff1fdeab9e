-- The front end: from a body to the IR.

local Trace = require("weft.compiler.front.trace")
local batches = require("weft.compiler.data.batches")
local context = require("weft.compiler.data.context")
local handles = require("weft.compiler.data.handles")
local instructions = require("weft.luajit.instructions")
local library = require("weft.compiler.front.library")
local numbers = require("weft.compiler.ir.numbers")
local operators = require("weft.compiler.front.operators")
local rows = require("weft.compiler.data.rows")
local sites = require("weft.compiler.data.sites")
local values = require("weft.compiler.front.values")
local walker = require("weft.compiler.front.walker")

local CTX, list = context.CTX, values.list

-- The parts below these two call back into them.
Trace.call, Trace.index = walker.call, operators.index

--- A body to compile, and where it will run.
---@class weft.compiler.Job
---@field fn function
---@field kind string as in weft.Spec
---@field arguments? weft.Argument[]
---@field context? integer
---@field realm weft.Realm
---@field lanes integer
---@field is_shipped? boolean the function is a worker's copy
---@field aliases? table<function, function> the built-in function that each of these stands in for
---@field record_shape fun(follow_up: string?): weft.Shape? for nil, that of the system's records

---@type table<string, fun(t: weft.compiler.Trace, body: weft.compiler.Value)>
local BODIES = {}

function BODIES.each(t, body)
  local ir, batch = t.ir, context.batch(t)
  local first = sites.member(t, ir.frame, "weft_lua_kernel", "row", 8, sites.per_unit(t))
  local scope = rows.open(t, "rows", first, batch.count)
  sites.tell(t, "row", scope.row)
  t:call(body, list(CTX, unpack(batches.rows(t, batch, assert(t.job.arguments)))))
  rows.close(t)
end

function BODIES.batch(t, body)
  local batch = context.batch(t)
  local views = batches.views(t, batch, assert(t.job.arguments))
  t:call(body, list(CTX, numbers.from_word(t.ir, batch.count), unpack(views)))
end

function BODIES.chunk(t, body)
  local shape = t.job.record_shape(nil)
  t:call(body, list(CTX, shape and context.row(t, "record", shape, true) or values.NIL))
end

function BODIES.item(t, body)
  t:call(body, list(CTX, numbers.from_word(t.ir, context.member(t, "index", 4))))
end

local function translate(t)
  local job = t.job
  if not BODIES[job.kind] then
    t:decline("it is not given rows; put its loop into a query system or a chunked one")
  end
  local survived = t:attempt(BODIES[job.kind], t, t.captures:root("itself", job.fn))
  if not survived then
    error({ reason = "it always raises an error here", place = t.last_fault }, 0)
  elseif not t.has_rows then
    t:decline(
      "it has no `for i = first, last` without break or return, whose rounds could share a vector"
    )
  end
end

local MOST_ATTEMPTS = 40

---@return weft.compiler.Trace
---@return weft.compiler.Refusal?
local function attempt_until_stable(job, recognise, pins)
  local facts = { carried = {}, written = {}, shared = {}, serial = {}, sums = {}, pins = pins }
  local t, first_refusal
  for _ = 1, MOST_ATTEMPTS do
    t = Trace.new(job, facts, recognise)
    local finished, refusal = pcall(translate, t)
    if not finished and type(refusal) ~= "table" then
      error(refusal, 0)
    elseif not t.has_learned and (finished or not t.row_loop) then
      return t, not finished and (first_refusal or refusal) or nil
    elseif not t.has_learned then
      -- A loop inside this one may do better.
      facts.serial[t.row_loop], first_refusal = true, first_refusal or refusal
    end
  end
  return t, { reason = "its loops change too many variables; split it into two systems" }
end

--- Translates a body. Without a refusal, the trace has its IR. In any case it has the captures that
--- the answer depends on.
---@param job weft.compiler.Job
---@return weft.compiler.Trace
---@return weft.compiler.Refusal?
return function(job)
  local function recognise(object)
    if type(object) == "function" then
      return library.recognise(job.aliases and job.aliases[object] or object)
    end
    return handles.recognise(job.realm, object)
  end
  local t, refusal = attempt_until_stable(job, recognise, false)
  if refusal then
    -- What stands in the way may be behind a flag that is off, or need a count to be known.
    t, refusal = attempt_until_stable(job, recognise, true)
  end
  if refusal then
    refusal.place = refusal.place or instructions.place(job.fn, 0)
  end
  return t, refusal
end
