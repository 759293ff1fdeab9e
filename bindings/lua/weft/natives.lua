-- C functions as bodies and hooks: those from a shared library, and those that the host named.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local libraries = require("weft.libraries")

local natives = {}

---@class weft.NativeInfo
---@field address any a void pointer
---@field user? any
---@field role? string
---@field library? weft.Library

local Native = {
  __tostring = function(native)
    return "the native function " .. native.symbol
  end,
}
errors.handles[Native] = true

---@param symbol string
---@param address number
---@return table
function natives.handle(symbol, address)
  local info = { address = ffi.cast("void *", address) }
  return setmetatable({ symbol = symbol, ["#native"] = info }, Native)
end

--- weft.native.
---@param path string
---@param symbol string
---@return table
function natives.load(path, symbol)
  arguments.text(path, "the library's path")
  arguments.text(symbol, "the symbol")
  local tried
  if not path:find("[/\\]") then
    local module
    module, tried = package.searchpath(path, package.cpath)
    path = module or path
  end
  ---@type any
  local found = ffi.new("weft_symbol[1]")
  local library = libraries.get(path, tried)
  errors.check(C.weft_library_find(library.pointer, symbol, found))
  local handle = natives.handle(symbol, tonumber(ffi.cast("uintptr_t", found[0])) --[[@as number]])
  handle["#native"].library = library
  return handle
end

--- For weft_lua_register_native, which gives the pointers as their bytes.
function natives.register(world, name, role, address, user)
  local realm = type(world) == "table" and rawget(world, "#world")
  if not (realm and realm.pointer) then
    errors.fail("a native function can only be registered with an open world")
  end
  address, user = ffi.cast("void *const *", address)[0], ffi.cast("void *const *", user)[0]
  realm.natives[name] = { address = address, user = user, role = role }
end

---@param value any
---@return boolean
function natives.is_handle(value)
  return getmetatable(value) == Native
end

---@param realm weft.Realm
---@param value any a handle or a name
---@param role string
---@param what string
---@return weft.NativeInfo
function natives.resolve(realm, value, role, what)
  if natives.is_handle(value) then
    return value["#native"]
  elseif type(value) ~= "string" then
    errors.expected(what, "a function, a weft.native or a name that the host registered", value)
  end
  local native = realm.natives[value]
  if not native then
    local hint = arguments.suggest(value, realm.natives)
    hint = hint == "" and "; for one in a library, use weft.native(library, symbol)" or hint
    errors.fail('%s is "%s", but the host registered no such function%s', what, value, hint)
  elseif native.role ~= role then
    errors.fail('%s is "%s", which the host registered as a %s', what, value, native.role)
  end
  return native
end

return natives
