-- The metatables that a VM has only one of: the strings', and that of each C type.
--
-- A worker VM has a receiver for each schedule, each with its own copies of these. So the VM's real
-- ones only pass on to the copies of the receiver that is in use.

local ctypes = require("weft.luajit.ctypes")
local ffi = require("ffi")

local metatables = {}

local strings, string_library = debug.getmetatable(""), string

local function is_customised(copy)
  local methods = copy and rawget(copy, "__index")
  if type(methods) ~= "table" or next(copy, (next(copy))) or getmetatable(methods) then
    return true
  end
  for name, method in next, methods do
    if not rawequal(method, string_library[name]) then
      return true
    end
  end
  return false
end

--- Has strings act as the owner's metatable for them says.
---@param copy table?
---@return boolean is_customised
function metatables.use_for_strings(copy)
  local is_custom = is_customised(copy)
  for event in next, strings do
    strings[event] = nil
  end
  for event, handler in next, is_custom and (copy or {}) or { __index = string_library } do
    strings[event] = handler
  end
  return is_custom
end

-- Each relay is loaded anew, so that the JIT can tell them apart. Most take a fixed number of
-- arguments and make no tail call, which keeps the temporary values of an expression in registers.
local RELAY = "local current, event = ... return function(%s) return %scurrent[1][event](%s)%s end"
local RELAYS = setmetatable({
  __index = [[
    local current, _, missing = ...
    return function(object, key)
      local handler = current[1].__index
      if type(handler) == "function" then
        return (handler(object, key))
      end
      local value = handler[key]
      if type(value) == "nil" then
        missing(object, key)
      end
      return value
    end]],
  __newindex = [[
    local current = ...
    return function(object, key, value)
      local handler = current[1].__newindex
      if type(handler) == "function" then
        handler(object, key, value)
      else
        handler[key] = value
      end
    end]],
}, {
  __index = function(_, event)
    local is_variadic = event == "__call" or event == "__new" or event:find("pairs$")
    return is_variadic and RELAY:format("...", "", "...", "")
      or RELAY:format("a, b", "(", "a, b", ")")
  end,
})

local function missing(object, key)
  local name = tostring(ffi.typeof(object)):match("^ctype<(.*)>$")
  error(("'%s' has no member named '%s'"):format(name, tostring(key)), 3)
end

--- By the owner's id of the type.
---@type table<integer, { metatable: table, current: table[] }>
local relays = {}

--- Has a C type act as the owner's metatable for it says.
---@param id integer the owner's, for a type that has been declared here
---@param copy table
function metatables.use_for_type(id, copy)
  local ctype = assert(ctypes.declared(id))
  local own_id = tonumber(ctype) --[[@as integer]]
  if not relays[id] and ctypes.metatable(own_id) then
    -- Weft or the host has given this VM's type one of its own.
    return
  end
  local relay = relays[id] or { metatable = {}, current = {} }
  local metatable, has_changed = relay.metatable, false
  relay.current[1] = copy
  for event in next, metatable do
    if type(rawget(copy, event)) == "nil" then
      metatable[event], has_changed = nil, true
    end
  end
  for event in next, copy do
    if type(event) == "string" and event:find("^__") and not metatable[event] then
      local make = assert(loadstring(rawget(RELAYS, event) or RELAYS[event], "=[weft/relay]"))
      metatable[event], has_changed = make(relay.current, event, missing), true
    end
  end
  if not relays[id] then
    relays[id] = relay
    ffi.metatype(ctype, metatable)
  elseif has_changed then
    jit.flush()
  end
end

--- Gives a C type the name that it has in the owner, unless that is taken or is a tag.
---@param name string
---@param ctype any or a stand-in
function metatables.name_type(name, ctype)
  if type(ctype) == "cdata" and not pcall(ffi.typeof, name) then
    ffi.cdef(("typedef $ %s;"):format(name), ctype)
  end
end

jit.off(true, true)

return metatables
