-- One attempt to translate a body, and what all parts of the front end share in it.
--
-- The body is run on what is known of its values, down both sides of each branch, and leaves the IR
-- behind. Some things are learned too late, such as that a loop changes a table's field. They go
-- into the facts, which outlive the attempt, and the next attempt starts with them.

local Captures = require("weft.compiler.front.captures")
local Ir = require("weft.compiler.ir")
local instructions = require("weft.luajit.instructions")
local paths = require("weft.compiler.front.paths")
local values = require("weft.compiler.front.values")

---@class weft.compiler.Facts
---@field carried table<string, table> by loop and variable: the classes of value that it takes
---@field written table<weft.Shape, true> the fields that the body stores into
---@field shared table<weft.Shape, true> those that a row reaches in other rows too
---@field serial table<string, true> the loops whose rounds cannot go into lanes
---@field sums table<string, weft.Shape> the shape for each variable that rows add to
---@field pins? boolean captured flags and counts are taken for constants

--- A loop of the IR that is being built.
---@class weft.compiler.OpenLoop
---@field key string the same in every attempt
---@field block weft.compiler.Block
---@field born integer
---@field cells table<weft.compiler.Cell, table|false>
---@field carriers table[]

---@class weft.compiler.Trace
---@field ir weft.compiler.Ir
---@field job weft.compiler.Job
---@field facts weft.compiler.Facts
---@field captures weft.compiler.Captures
---@field path weft.compiler.Path the lanes that run the instruction in hand
---@field calls weft.compiler.Call[] the functions that it is in
---@field loops weft.compiler.OpenLoop[]
---@field rows? weft.compiler.Rows while lanes are rows. Otherwise all lanes do the same
---@field clock integer orders the making of tables and the opening of loops
---@field has_learned? boolean so this attempt is not valid
---@field has_rows? boolean some loop has its rounds in lanes
---@field sees_batch? boolean its result may depend on which rows it is given together
---@field searches? boolean it uses ctx:within
---@field methods? weft.compiler.Value those of world:methods, by name
---@field row_loop? string the key of the `for` that is being tried as that loop
---@field last_fault? string where a path last ended
---@field assumed table<weft.Shape, true> the fields that were read as if they never changed
---@field sites table<string, table>
---@field call fun(t: weft.compiler.Trace, callee: any, arguments: any): weft.compiler.Value
---@field index fun(t: weft.compiler.Trace, object: any, key: any): weft.compiler.Value
local Trace = {}
Trace.__index = Trace

--- Raised where Lua would raise. It ends the path, whose lanes go back to Lua if there are any.
Trace.FAULT = {}

--- Why a body does not compile.
---@class weft.compiler.Refusal
---@field reason string
---@field place? string as "file:line"

---@param job weft.compiler.Job
---@param facts weft.compiler.Facts
---@param recognise fun(object: any): weft.compiler.Value?
---@return weft.compiler.Trace
function Trace.new(job, facts, recognise)
  local ir = Ir.new(job.lanes)
  local self = { ir = ir, job = job, facts = facts, path = paths.all(ir), clock = 0 }
  self.captures = Captures.new(ir, recognise, facts.pins == true)
  self.calls, self.loops, self.assumed, self.sites = {}, {}, {}, {}
  return setmetatable(self, Trace)
end

--- The line of the user's code that is being translated.
---@return string?
function Trace:place()
  for depth = #self.calls, 1, -1 do
    local call = self.calls[depth]
    local place = instructions.place(call.fn.read.object, call.position)
    if place then
      return place
    end
  end
  return nil
end

--- Gives up on the body.
---@param reason string a format
---@return any never
function Trace:decline(reason, ...)
  error({ reason = reason:format(...), place = self:place() }, 0)
end

--- Gives up, since something cannot be done to a value.
---@param value weft.compiler.Value
---@param action string such as "it indexes"
---@return any never
function Trace:decline_value(value, action)
  return self:decline("%s", value.reason or action .. " " .. values.describe(value))
end

---@return weft.compiler.Node
function Trace:mask()
  return paths.mask(self.ir, self.path)
end

--- Leaves the rows to Lua unless a condition holds in all present lanes.
---@param condition weft.compiler.Node
function Trace:require(condition)
  if condition == self.ir.FALSE then
    self:fault()
  end
  self.ir:add("require", self:mask(), condition)
end

--- Ends the present path, where Lua raises.
---@return any never
function Trace:fault()
  self.ir:add("require", self:mask(), self.ir.FALSE)
  self.last_fault = self:place()
  error(Trace.FAULT, 0)
end

--- Calls a function that may end the present path.
---@param fn function
---@return boolean survived
---@return any result
function Trace:attempt(fn, ...)
  local depth = #self.calls
  local survived, result = pcall(fn, ...)
  if not survived and result ~= Trace.FAULT then
    error(result, 0)
  end
  for above = #self.calls, depth + 1, -1 do
    self.calls[above] = nil
  end
  return survived, result
end

--- Applies `fn(t, alternative, ...)` to each alternative of a union in its lanes, and merges the
--- results.
---@param union weft.compiler.Value
---@param fn function
---@return any
function Trace:each(union, fn, ...)
  local path, merged, survives = self.path, nil, false
  for index = #union, 1, -1 do
    local item = union[index]
    if item.when ~= self.ir.FALSE then
      self.path = paths.part(path, item.when)
      local survived, result = self:attempt(fn, self, item.value, ...)
      if survived and result then
        merged = merged and values.merge(self.ir, item.when, result, merged) or result
      end
      survives = survives or survived
    end
  end
  self.path = path
  if not survives then
    error(Trace.FAULT, 0)
  end
  return merged
end

--- The node of a value that must be a number.
---@param value weft.compiler.Value?
---@return weft.compiler.Node
function Trace:number(value)
  local kind = value and value.kind or "nil"
  ---@cast value any
  if kind == "union" then
    return self:each(value, Trace.number)
  elseif kind == "nil" or kind == "boolean" then
    self:fault()
  elseif kind ~= "number" then
    self:decline_value(value, "it needs a number, but has")
  end
  return value
end

--- The value of a number that is known while compiling, or nil.
---@param number weft.compiler.Value|weft.compiler.Node
---@return number?
function Trace:constant(number)
  if number.read and self.facts.pins then
    return Captures.pin(number --[[@as weft.compiler.Value]])
  end
  return number.value
end

--- The mask of the lanes in which a value is neither nil nor false.
---@param value weft.compiler.Value
---@return weft.compiler.Node
function Trace:truth(value)
  local ir, kind = self.ir, value.kind
  if kind == "boolean" then
    return value --[[@as weft.compiler.Node]]
  elseif kind == "union" then
    local truth = ir.FALSE
    for _, item in ipairs(value) do
      truth = ir:add("either", truth, ir:add("both", item.when, self:truth(item.value)))
    end
    return truth
  elseif kind == "unknown" then
    self:decline_value(value, "it tests")
  end
  return kind == "nil" and ir.FALSE or ir.TRUE
end

--- Adds a fact that this attempt went without.
---@param facts table one of the facts' sets
---@param key any
---@param value? any
function Trace:learn(facts, key, value)
  facts[key], self.has_learned = value or true, true
end

---@return integer
function Trace:tick()
  self.clock = self.clock + 1
  return self.clock
end

jit.off(true, true)

return Trace
