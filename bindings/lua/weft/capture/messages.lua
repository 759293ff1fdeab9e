-- Words for what cannot cross or must not change: where it is, how the body reaches it, and what to
-- use instead.

local limits = require("weft.capture.limits")
local scan = require("weft.luajit.scan")
local trail = require("weft.capture.trail")

local messages = {}

--- A body, as messages name it.
---@class weft.capture.Body
---@field fn function
---@field title string such as `system "move"`

local SHOWN_STEPS = 12
local INSTEAD = "a resource with reduce, a buffer, a record or ctx.scratch"
local USE_A_BUFFER = "keep large data in a buffer (world:buffer)"

local function index_text(key)
  if type(key) == "string" then
    local start = #key > 40 and key:sub(1, 40):gsub("[\192-\255][\128-\191]*$", "") or key
    return key:match("^[%a_][%w_]*$") and "." .. key or ("[%q]"):format(start)
  elseif type(key) == "number" or type(key) == "boolean" then
    return "[" .. tostring(key) .. "]"
  end
  return "[a " .. type(key) .. "]"
end

---@return string path from the nearest variable to the value
---@return weft.capture.Place variable
local function path_of(place)
  local steps = {}
  while place.step do
    steps[#steps + 1] = place.step == "entry" and index_text(place.key) or ".<" .. place.step .. ">"
    place = place.parent
  end
  local path = place.use.name
  for index = #steps, math.max(1, #steps - SHOWN_STEPS + 1), -1 do
    path = path .. steps[index]
  end
  return #steps > SHOWN_STEPS and path .. "..." or path, place
end

-- Starts a message about a line of a function, which is the body or one that the body reaches.
local function subject(body, place, line)
  local text = ("%s:%d: %s"):format(scan(place.value).file, line, body.title)
  return place.parent and ("%s, through '%s',"):format(text, (path_of(place))) or text
end

local function body_subject(body)
  return subject(body, { value = body.fn }, debug.getinfo(body.fn, "S").linedefined)
end

--- A value that cannot cross.
---@param body weft.capture.Body
---@param place weft.capture.Place? nil if it came with a module, a C type or the strings' metatable
---@param refusal { problem: string, advice: string }
---@return string
function messages.refusal(body, place, refusal)
  if not place then
    return ("%s reaches a value, %s; %s"):format(
      body_subject(body),
      refusal.problem,
      refusal.advice
    )
  end
  local path, variable = path_of(place)
  local start = subject(body, variable.parent, variable.use.line)
  return ("%s captures '%s', %s; %s"):format(start, path, refusal.problem, refusal.advice)
end

local EXCESSES = {
  values = ("which passes the limit of %d captured values"):format(limits.values),
  string = ("a string longer than the limit of %d bytes"):format(limits.string_bytes),
}

local function about_size(bodies, value, problem)
  local refusal = { problem = problem, advice = USE_A_BUFFER }
  for _, body in ipairs(bodies) do
    local place = trail.to(body.fn, value)
    if place then
      return messages.refusal(body, place, refusal)
    end
  end
  return messages.refusal(bodies[1], nil, refusal)
end

---@param bodies weft.capture.Body[]
---@param excess { value: any, problem: string }
---@return string
function messages.excess(bodies, excess)
  return about_size(bodies, excess.value, EXCESSES[excess.problem])
end

---@param bodies weft.capture.Body[]
---@param value any
---@param count integer
---@return string
function messages.large(bodies, value, count)
  local problem = "which brings the values compared on each tick to %d"
  return about_size(bodies, value, problem:format(count))
end

---@param body weft.capture.Body
---@param fn function the one that assigns
---@param assignment { kind: string, name: string, line: integer }
---@return string
function messages.assignment(body, fn, assignment)
  local text = "%s assigns the %s '%s', which each worker VM has its own copy of; use a local, %s"
  return text:format(
    subject(body, trail.to(body.fn, fn) or { value = fn }, assignment.line),
    assignment.kind,
    assignment.name,
    INSTEAD
  )
end

--- A body has changed its copy of a table or of cdata. The line is that of a store to the field, or
--- else where the code first names the value.
---@param body weft.capture.Body
---@param object any
---@param key any nil if the change is not to an entry
---@return string
function messages.change(body, object, key)
  local place, store = trail.to(body.fn, object), trail.to_store(body.fn, key)
  local what, start = "a " .. type(object), body_subject(body)
  local path, variable
  if place then
    path, variable = path_of(place)
    what = ("%s captured through '%s'"):format(what, path)
    start = subject(body, variable.parent, variable.use.line)
  end
  if store and not (variable and scan(variable.parent.value).stores[key]) then
    start = subject(body, store, scan(store.value).stores[key])
  elseif store then
    start = subject(body, variable.parent, scan(variable.parent.value).stores[key])
  end
  local action = type(object) == "table" and "set the metatable of" or "change"
  if type(key) ~= "nil" then
    action = type(key) == "string" and ("set '%s' in"):format(key)
      or "set " .. index_text(key) .. " in"
  end
  return ("%s cannot %s %s: a worker body has a read-only copy; use %s"):format(
    start,
    action,
    (what:gsub("^a cdata", "cdata")),
    INSTEAD
  )
end

jit.off(true, true)

return messages
