-- The standard functions as shipped code sees them. Most are the worker VM's own. Those that would
-- give another result than in the owner, or one that depends on the thread, are replaced. The VM's
-- real globals stay as they are.

local builtins = require("weft.luajit.builtins")
local ffi = require("ffi")
local names = require("weft.capture.names")
local order = require("weft.capture.order")
local stand_ins = require("weft.capture.stand_ins")

local library = {}

local function refused(name, advice)
  return function()
    error(("%s cannot be used in a worker body; %s"):format(name, advice), 2)
  end
end

local function foreach(object, visit)
  for key, value in order.pairs(object) do
    local result = visit(key, value)
    if type(result) ~= "nil" then
      return result
    end
  end
end

-- By the function that they replace.
local REPLACED = {
  [next] = order.next,
  [pairs] = order.pairs,
  [type] = stand_ins.type,
  [rawget(table, "foreach") or foreach] = foreach,
  [getfenv] = refused("getfenv", "name each global directly"),
  [setfenv] = refused("setfenv", "call it before the schedule is built"),
  [math.randomseed] = refused("math.randomseed", "its numbers follow the world's seed"),
}
for _, fn in ipairs({ ffi.cast, ffi.copy, ffi.fill, ffi.string, io.type }) do
  REPLACED[fn] = stand_ins.guard(fn)
end

local STANDARD = { _G = true }
for _, name in pairs(builtins.libraries) do
  STANDARD[name] = true
end

local function own_module(name)
  return package.loaded[name] or (package.preload[name] and require(name))
end

---@param receiver weft.capture.Receiver
local function new_require(receiver)
  return function(name)
    local beside, loaded = receiver.scopes.beside, receiver.scopes.loaded
    -- A host may have given the workers their own version of a module.
    local own = not (STANDARD[name] or receiver.options.is_in_owner) and own_module(name)
    local module = beside and beside[name] or own or loaded and loaded[name] or own_module(name)
    if not module then
      local text = "cannot require '%s' in a worker body; require it at the top of the script"
      error(text:format(tostring(name)), 2)
    end
    return REPLACED[module] or module
  end
end

-- What a body compiles must see the owner's globals, not this VM's.
local function new_loader(receiver, load_chunk)
  return function(...)
    local chunk, message = load_chunk(...)
    if chunk and getfenv(chunk) == _G then
      setfenv(chunk, receiver.scopes.vm.globals)
    end
    return chunk, message
  end
end

local random, lua_require = math.random, rawget(_G, "require")

--- Makes the function that gives a receiver its version of what the sender found native.
---@param receiver weft.capture.Receiver
---@return fun(native: weft.capture.Native): any
function library.new(receiver)
  local load_file, require_module = new_loader(receiver, loadfile), new_require(receiver)
  local replaced = setmetatable({
    [random] = receiver.options.random,
    [lua_require] = require_module,
    [load] = new_loader(receiver, load),
    [loadstring] = new_loader(receiver, loadstring),
    [loadfile] = load_file,
    [dofile] = function(path)
      return assert(load_file(path))()
    end,
  }, { __index = REPLACED })
  return function(native)
    if native.names == "_G:require" then
      return require_module
    end
    local own = native.key and builtins.find(native.key)
      or native.names and names.find(native.names)
    if own then
      return replaced[own] or own
    end
    local name = (native.names or "?"):match("%S+"):gsub("^_G:", ""):gsub(":", ".")
    return refused(
      "the C function " .. name,
      "call it from an owner system, or have the host add it to each worker VM"
    )
  end
end
jit.off(library.new)

--- Gives the copy of a standard library what only this VM's has: its streams, and what the host
--- added.
---@param copy table
---@param name string
function library.add_own(copy, name)
  for key, value in next, package.loaded[name] do
    if type(value) ~= "function" or not builtins.key(value) then
      copy[key] = value
    end
  end
end
jit.off(library.add_own)

return library
