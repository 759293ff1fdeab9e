-- Checks on the Lua types of arguments and options. Their meaning is the core's to check.

local C = require("weft.core")
local count_keys = require("weft.luajit.tables").count
local errors = require("weft.errors")
local ffi = require("ffi")

local abs, expected, next, type = math.abs, errors.expected, next, type

local arguments = {}

--- The key of `known` that a word is most likely a typing error for.
---@param word any
---@param known table
---@return string?
function arguments.nearest(word, known)
  local names = {}
  for name in pairs(type(word) == "string" and known or {}) do
    names[#names + 1] = type(name) == "string" and name or nil
  end
  local found = names[1]
    and C.weft_nearest_name(word, ffi.new("const char *[?]", #names, names), #names)
  return found ~= nil and ffi.string(found) or nil
end
jit.off(arguments.nearest)

--- The end of a message about an unknown name.
---@param name any
---@param known table<string, any>
---@return string
function arguments.suggest(name, known)
  local nearest = arguments.nearest(name, known)
  return nearest and ('; did you mean "%s"?'):format(nearest) or ""
end

--- A set of the words in a string.
---@param words string
---@return table<string, true>
function arguments.set(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

local NONE = {}

--- Checks an optional table for unknown keys, and returns it or an empty one.
---@param value any
---@param known table<string, true>
---@param owner string
---@return table
function arguments.options(value, known, owner)
  if type(value) == "nil" then
    return NONE
  end
  if type(value) ~= "table" then
    expected("the options of " .. owner, "a table", value)
  end
  local key
  for _ = 1, count_keys(value) do
    key = next(value, key)
    if not known[key] then
      errors.fail("%s has no option %s%s", owner, errors.show(key), arguments.suggest(key, known))
    end
  end
  return value
end

--- Checks that a table is a list without holes. An undeclared name in one leaves a hole.
---@param value any
---@param what string
---@return any[]
function arguments.list(value, what)
  if type(value) ~= "table" or errors.handles[getmetatable(value) or NONE] then
    expected(what, "a list", value)
  end
  local count, key = count_keys(value), nil
  for _ = 1, count do
    key = next(value, key)
    if type(key) ~= "number" then
      errors.fail("%s must be a list, but has the key %s", what, errors.show(key))
    end
  end
  for index = 1, count do
    if type(value[index]) == "nil" then
      errors.fail("item %d of %s is nil", index, what)
    end
  end
  return value
end

---@param value any
---@param what string
---@param low number
---@param high? number default: the most that a uint32_t holds
---@return integer
function arguments.integer(value, what, low, high)
  high = high or 0xffffffff
  if type(value) ~= "number" or value % 1 ~= 0 then
    expected(what, "an integer", value)
  elseif value < low then
    expected(what, ("at least %.0f"):format(low), value)
  elseif value > high then
    local text = "%s must be within the limit of %.0f, but is %s"
    errors.raise(C.WEFT_ERROR_LIMIT, text, what, high, errors.show(value))
  end
  return value
end

--- The same, but nil gives 0, which is the core's word for the default.
---@return integer
function arguments.optional_integer(value, what, low, high)
  return type(value) ~= "nil" and arguments.integer(value, what, low, high) or 0
end

---@param value any
---@param what string
---@return number
function arguments.number(value, what)
  if type(value) ~= "number" then
    expected(what, "a number", value)
  end
  return value
end

--- Checks the arguments of a search by distance.
---@param x any
---@param y any
---@param radius any
function arguments.circle(x, y, radius)
  arguments.number(x, "the x of a search")
  arguments.number(y, "the y of a search")
  arguments.number(radius, "the radius of a search")
end

--- A string that C can take.
---@param value any
---@param what string
---@return string
function arguments.text(value, what)
  if type(value) ~= "string" then
    expected(what, "a string", value)
  elseif value:find("\0", 1, true) then
    errors.fail("%s contains a NUL character", what)
  end
  return value
end

---@param value any
---@param what string
---@return boolean
function arguments.flag(value, what)
  if type(value) ~= "nil" and type(value) ~= "boolean" then
    expected(what, "true or false", value)
  end
  return value == true
end

---@param value any
---@param what string
---@return function
function arguments.callback(value, what)
  if type(value) ~= "function" then
    expected(what, "a function", value)
  end
  return value
end

local function refuse_entity(value)
  if type(value) == "number" and value % 1 == 0 then
    -- The conversion to 64 bits would turn it into another id, or into 0.
    expected("an entity", "an id that spawn gave", value)
  end
  local shape = errors.ask(value, "#shape")
  if shape then
    errors.fail("this is a row of %s, not an entity; the term weft.Entity gives that", shape.label)
  end
  expected("an entity", "a whole number", value)
end

local floor = math.floor

---@param value any
---@return integer
function arguments.entity(value)
  if type(value) ~= "number" or floor(value) ~= value or abs(value) >= 2 ^ 63 then
    refuse_entity(value)
  end
  return value
end

--- Checks the arguments of math.random's forms, before a number is drawn.
---@return number? low
---@return number? high
function arguments.interval(m, n)
  if type(m) == "nil" and type(n) == "nil" then
    return nil, nil
  elseif type(n) == "nil" then
    m, n = 1, m
  end
  local low, high = floor(arguments.number(m, "a bound")), floor(arguments.number(n, "a bound"))
  if not (low <= high and high - low < 2 ^ 53) then
    errors.fail("the interval of random, %s to %s, is empty or too large", m, n)
  end
  return low, high
end

--- Maps a draw from [0, 1) to such an interval.
---@param draw number
---@return number
function arguments.within(draw, low, high)
  return low and low + floor(draw * (high - low + 1)) or draw
end

return arguments
