-- A captured table, as a worker sees it: a userdata that reads through to a private copy.
-- A table could not stand in, since `#`, rawset and table.insert ignore a table's metatable.
--
-- Each proxy has a metatable of its own, its "record", whose __index is the copy. The JIT turns a
-- read into plain loads, and hoists them out of loops.

local proxy = {}

local getmetatable, type = getmetatable, type

---@class weft.capture.Record
---@field __index table the copy
---@field captured_as string the variable that led to it
---@field length integer
---@field metatable? userdata the proxy of the original's metatable
---@field keys? any[] in sorted order, made on demand
---@field positions? table<any, integer> in `keys`
---@field [string] any

-- Taken over from the original's metatable. __len is not, since plain tables ignore it.
local EVENTS = {}
for event in ("add sub mul div mod pow unm concat eq lt le call tostring"):gmatch("%a+") do
  EVENTS[#EVENTS + 1] = "__" .. event
end

local proxies = setmetatable({}, { __mode = "kv" })

---@param value any
---@return weft.capture.Record?
local function record_of(value)
  if type(value) == "userdata" then
    local record = getmetatable(value)
    if type(record) == "table" and rawget(record, "captured_as") then
      return record
    end
  end
  return nil
end
proxy.record_of = record_of

--- The copy behind a captured table, or any other value as it is.
---@param value any
---@return any
function proxy.unwrap(value)
  local record = record_of(value)
  return record and record.__index or value
end

--- The opposite of unwrap.
---@param value any
---@return any
function proxy.wrap(value)
  return proxies[value] or value
end

---@param record weft.capture.Record
---@param action string
---@return string
function proxy.refusal(record, action)
  return ("cannot %s a table captured through '%s': a worker body has a read-only copy; %s"):format(
    action,
    record.captured_as,
    "use a resource with reduce, a buffer, a record or ctx.scratch"
  )
end

local function refuse_write(self, key)
  local shown = type(key) == "string" and "'" .. key .. "'" or "[" .. tostring(key) .. "]"
  error(proxy.refusal(getmetatable(self), "set " .. shown .. " in"), 2)
end

local function length(self)
  return getmetatable(self).length
end

local function describe(self)
  return ("table: %p"):format(self)
end

---@param name string
---@return userdata
function proxy.new(name)
  local self, copy = newproxy(false), {}
  debug.setmetatable(self, {
    __index = copy,
    __newindex = refuse_write,
    __len = length,
    __tostring = describe,
    captured_as = name,
    length = 0,
  })
  proxies[copy] = self
  return self
end

--- Sets an entry of the copy.
---@param self userdata
function proxy.set(self, key, value)
  local record = getmetatable(self)
  if record.keys and (type(value) == "nil" or not record.positions[key]) then
    record.keys, record.positions = nil, nil
  end
  rawset(record.__index, key, value)
end

--- Empties the copy.
---@param self userdata
function proxy.clear(self)
  for key in next, getmetatable(self).__index do
    proxy.set(self, key, nil)
  end
end

--- Makes the proxy behave as its record's `metatable` now says.
---@param self userdata
function proxy.inherit(self)
  local record = getmetatable(self)
  local source = record_of(record.metatable) and proxy.unwrap(record.metatable) or {}
  for _, event in ipairs(EVENTS) do
    record[event] = rawget(source, event)
  end
  record.__tostring = record.__tostring or describe
  local index = rawget(source, "__index")
  if type(index) == "function" then
    local handler = index
    index = function(_, key)
      return handler(self, key)
    end
  end
  setmetatable(record.__index, index and { __index = proxy.unwrap(index) })
end

return proxy
