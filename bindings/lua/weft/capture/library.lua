-- The standard library as shipped code sees it: it takes proxies for the tables that they stand
-- for, and draws random numbers from the unit's stream. The VM's real globals stay as they are.

local order = require("weft.capture.order")
local proxy = require("weft.capture.proxy")

local record_of, unwrap = proxy.record_of, proxy.unwrap
local getmetatable, ipairs, next, rawget, type = getmetatable, ipairs, next, rawget, type

local function proxy_next(object, key)
  local record = record_of(object)
  if record then
    return order.next(record, key)
  end
  return next(object, key)
end

local function reading(original)
  return function(object, ...)
    return original(unwrap(object), ...)
  end
end

local function writing(original, action)
  return function(object, ...)
    local record = record_of(object)
    if record then
      error(proxy.refusal(record, action), 2)
    end
    return original(object, ...)
  end
end

local function refused(name, advice)
  return function()
    error(("%s cannot be used in a worker body; %s"):format(name, advice), 2)
  end
end

local function length_of(object)
  return #object
end

local function proxy_unpack(object, first, last)
  local record = record_of(object)
  if record then
    return unpack(record.__index, first or 1, last or record.length)
  end
  return unpack(object, first, last)
end

local set_metatable = writing(setmetatable, "set the metatable of")

-- By name. One that this VM's LuaJIT does not have is never looked up.
local REPLACED = {
  ["_G:next"] = proxy_next,
  ["_G:ipairs"] = function(object)
    return ipairs(unwrap(object))
  end,
  ["_G:pairs"] = function(object)
    if record_of(object) then
      return proxy_next, object, nil
    elseif type(object) == "table" and not (getmetatable(object) or proxy).__pairs then
      return order.pairs(object)
    end
    return pairs(object)
  end,
  ["_G:type"] = function(value)
    return record_of(value) and "table" or type(value)
  end,
  ["_G:rawget"] = function(object, key)
    return rawget(unwrap(object), key)
  end,
  ["_G:getmetatable"] = function(object)
    local record = record_of(object)
    if not record then
      return proxy.wrap(getmetatable(object))
    end
    return record.metatable and rawget(unwrap(record.metatable), "__metatable") or record.metatable
  end,
  ["_G:setmetatable"] = function(object, metatable)
    return set_metatable(object, unwrap(metatable))
  end,
  ["_G:rawlen"] = length_of,
  ["_G:rawset"] = writing(rawset, "rawset"),
  ["_G:unpack"] = proxy_unpack,
  ["_G:getfenv"] = refused("getfenv", "name each global directly"),
  ["_G:setfenv"] = refused("setfenv", "call it before the schedule is built"),
  ["math:randomseed"] = refused("math.randomseed", "its numbers follow the world's seed"),
  ["table:concat"] = reading(table.concat),
  ["table:foreach"] = function(object, visit)
    for key, value in order.pairs(unwrap(object)) do
      local result = visit(key, value)
      if type(result) ~= "nil" then
        return result
      end
    end
  end,
  ["table:foreachi"] = reading(rawget(table, "foreachi")),
  ["table:getn"] = length_of,
  ["table:maxn"] = reading(table.maxn),
  ["table:unpack"] = proxy_unpack,
  ["table:insert"] = writing(table.insert, "insert into"),
  ["table:remove"] = writing(table.remove, "remove from"),
  ["table:sort"] = writing(table.sort, "sort"),
  ["table:move"] = function(source, first, last, to, target)
    local record = record_of(target or source)
    if record then
      error(proxy.refusal(record, "move into"), 2)
    end
    return rawget(table, "move")(unwrap(source), first, last, to, target)
  end,
  ["table.clear:"] = writing(require("table.clear"), "clear"),
}

local STANDARD = require("weft.capture.names").libraries

---@class weft.capture.Library
---@field private replaced table<string, function>
---@field private originals table<string, table> each library's fields, before any patch
---@field modules table<string, any> the game's, as they were shipped
---@field private proxies table<string, userdata>
local Library = {}
Library.__index = Library

---@param random fun(m?: number, n?: number): number
---@return weft.capture.Library
function Library.new(random)
  local self = setmetatable({ originals = {}, proxies = {}, modules = {} }, Library)
  self.replaced = setmetatable({
    ["math:random"] = random,
    ["_G:require"] = function(name)
      if self.modules[name] then
        return self.modules[name]
      elseif not (package.loaded[name] or package.preload[name]) then
        local text = "cannot require '%s' in a worker body; require it at the top of the script"
        error(text:format(tostring(name)), 2)
      end
      return self:find(name, "")
    end,
  }, { __index = REPLACED })
  return self
end

--- The read-only stand-in for a standard library.
---@param name string
---@return userdata
function Library:open(name)
  if not self.proxies[name] then
    local fields, stand_in = {}, proxy.new(name)
    for key, value in pairs(require(name)) do
      fields[key] = self.replaced[name .. ":" .. tostring(key)] or value
      proxy.set(stand_in, key, fields[key])
    end
    self.originals[name], self.proxies[name] = fields, stand_in
  end
  return self.proxies[name]
end

---@package
function Library:find(module_name, field)
  if module_name == "_G" then
    local value = rawget(_G, field)
    return value and self.replaced["_G:" .. field] or value
  end
  local module = package.loaded[module_name]
    or (package.preload[module_name] and require(module_name))
    or rawget(_G, module_name)
  if STANDARD[module] then
    local stand_in = self:open(module_name)
    return field == "" and stand_in or self.originals[module_name][field]
  elseif field == "" then
    return self.replaced[module_name .. ":"] or module
  end
  return type(module) == "table" and module[field] or nil
end

--- This VM's value for the result of names.of.
---@param candidates string
---@return any
function Library:resolve(candidates)
  for module_name, field in candidates:gmatch("([^%s:]+):(%S*)") do
    local value = self:find(module_name, field)
    if value then
      return value
    end
  end
  local name = candidates:match("%S+"):gsub("^_G:", ""):gsub(":", ".")
  return refused(
    "the C function " .. name,
    "call it from an owner system, or have the host add it to each worker VM"
  )
end

--- Sets a field that a script put into a library. nil brings back this VM's own.
---@param name string
---@param field string
function Library:patch(name, field, value)
  local stand_in = self:open(name)
  if type(value) == "nil" then
    value = self.originals[name][field]
  end
  proxy.set(stand_in, field, value)
  if name == "string" then
    -- A string's methods come from the real table.
    rawset(string, field, value)
  end
end

return Library
