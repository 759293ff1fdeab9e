-- Words for what cannot cross: where it is, how the body reaches it, and what to use instead.
-- They follow the trail that the latest walk left in the nodes.

local limits = require("weft.capture.limits")

local messages = {}

local SHOWN_STEPS = 12

local function index_text(key)
  if type(key) == "string" then
    return key:match("^[%a_][%w_]*$") and "." .. key or ("[%q]"):format(key:sub(1, 40))
  elseif type(key) == "number" or type(key) == "boolean" then
    return "[" .. tostring(key) .. "]"
  end
  return "[a " .. type(key) .. "]"
end

---@return string path from the nearest variable to the value
---@return weft.capture.Node variable
local function path_of(parent, step, key)
  local steps = {}
  while parent.kind == "table" do
    steps[#steps + 1] = step == "entry" and index_text(key) or ".<" .. step .. ">"
    parent, step, key = parent.parent, parent.step, parent.key
  end
  local path = parent.name
  for index = #steps, math.max(1, #steps - SHOWN_STEPS + 1), -1 do
    path = path .. steps[index]
  end
  return #steps > SHOWN_STEPS and path .. "..." or path, parent
end

-- Starts a message about a line of a function, which is the body or one that the body reaches.
local function subject(fn, line)
  local text = ("%s:%d: %s"):format(fn.code.scan.file, line, fn.root.label)
  if fn.parent then
    text = ("%s, through '%s',"):format(text, (path_of(fn.parent, fn.step, fn.key)))
  end
  return text
end

--- A value that cannot cross, found at `step` and `key` of the node `parent`.
---@param problem string
---@param advice string
---@return string
function messages.refusal(parent, step, key, problem, advice)
  local path, variable = path_of(parent, step, key)
  local start = subject(variable.parent, variable.line)
  return ("%s captures '%s', %s; %s"):format(start, path, problem, advice)
end

---@return string problem
---@return string advice
function messages.describe(value)
  local kind = type(value)
  local problem, advice = "a " .. kind, "use it in an owner system, or in a follow-up (ctx:defer)"
  if rawequal(value, _G) then
    problem, advice = "the table of globals", "name each global directly"
  elseif kind == "thread" then
    problem = "a coroutine"
  elseif kind == "function" then
    problem = "a C function"
  elseif kind == "cdata" then
    problem, advice = "cdata", "keep the data in a resource or buffer, or make it inside the body"
  elseif io.type(value) then
    problem = "a file"
  end
  return problem .. ", which cannot cross to a worker VM", advice
end

messages.USE_A_BUFFER = "keep large data in a buffer (world:buffer)"
messages.TOO_DEEP = ("which is nested more than the limit of %d deep"):format(limits.depth)
messages.TOO_MANY = ("which passes the limit of %d captured values"):format(limits.values)
messages.TOO_LONG = ("a string longer than the limit of %d bytes"):format(limits.string_bytes)

---@param fn weft.capture.Node
---@return string
function messages.assignment(fn)
  local assignment = fn.code.scan.assignment
  return ("%s assigns the %s '%s', which each worker VM has its own copy of; %s"):format(
    subject(fn, assignment.line),
    assignment.kind,
    assignment.name,
    "use a local, a resource with reduce, a buffer, a record or ctx.scratch"
  )
end

---@param fn weft.capture.Node
---@param line integer
---@return string
function messages.power(fn, line)
  return subject(fn, line)
    .. " uses ^, whose result differs between the interpreter and compiled code;"
    .. " write x * x or math.sqrt(x)"
end

---@param node weft.capture.Node a table
---@param count integer
---@return string
function messages.large(node, count)
  local path, variable = path_of(node.parent, node.step, node.key)
  return ("%s captures '%s', which brings the values compared on each tick to %d; %s"):format(
    subject(variable.parent, variable.line),
    path,
    count,
    messages.USE_A_BUFFER
  )
end

return messages
