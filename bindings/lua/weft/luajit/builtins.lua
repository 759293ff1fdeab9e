-- Recognises LuaJIT's own functions, whatever names they go by.
--
-- A script may wrap `math.floor` and keep the original only in an upvalue. Its key is the same in
-- every VM all the same: the number that LuaJIT gave a C function, or the dump of one of the few
-- that are built in as bytecode. Where jit.util tells neither, there is no key, and the caller has
-- only the function's names to go by.

local replacements = require("weft.luajit.replacements")
---@type any
local util = require("jit.util")

local builtins = {}

--- The standard libraries' names, by their tables.
---@type table<table, string>
builtins.libraries = {}
for name in ("bit coroutine debug ffi io jit math os package string table"):gmatch("%S+") do
  local library = package.loaded[name]
  if library then
    builtins.libraries[library] = name
  end
end

-- The parts that `require` opens on demand.
local EXTENSIONS = { "table.new", "table.clear", "string.buffer", "jit.util", "jit.opt" }

-- These are made anew for each use, and keep its state.
local STATEFUL = {}
for _, fn in ipairs({ coroutine.wrap(type), (string.gmatch("", "")) }) do
  STATEFUL[util.funcinfo(fn).ffid or false] = true
end

--- The keys of the built-ins that Weft's replacements pass for.
---@type table<function, string|integer|false>
local aliases = setmetatable({}, { __mode = "k" })
---@type table<string|integer, function>
local by_key = {}

--- Whether a function cannot be copied as Lua code: it is written in C, or is built in.
---@param fn function
---@return boolean
function builtins.is_native(fn)
  local info = debug.getinfo(fn, "S")
  return aliases[fn] ~= nil or info.what == "C" or info.linedefined < 0
end

local function key_of(fn)
  local info = util.funcinfo(fn)
  if aliases[fn] ~= nil then
    return aliases[fn] or nil
  elseif info.ffid then
    return not STATEFUL[info.ffid] and info.ffid or nil
  end
  return info.proto and builtins.is_native(fn) and string.dump(fn) or nil
end

--- What identifies a built-in in every VM; nil for any other function.
---@param fn function
---@return string|integer?
function builtins.key(fn)
  local key = key_of(fn)
  if key and not by_key[key] then
    by_key[key] = fn
  end
  return key
end

--- Has one of Weft's replacements pass for the built-in that it wraps.
---@param replacement function
---@param original function
function builtins.alias(replacement, original)
  aliases[replacement] = key_of(original) or false
end

for original, replacement in pairs(replacements) do
  builtins.alias(replacement, original)
end

-- busted wraps these in functions that remember every argument. What they remember holds for this
-- VM alone, and would grow with each look at it, so workers use their own.
for _, name in ipairs({ "cdef", "metatype", "typeof" }) do
  local fn = require("ffi")[name]
  if not builtins.is_native(fn) then
    aliases[fn] = false
  end
end

local function learn(module)
  for _, value in next, type(module) == "table" and module or { module } do
    if type(value) == "function" then
      builtins.key(value)
    end
  end
end

-- Where `find` looks, with the likeliest first. Each is searched once.
local unsearched = { "string", "math", "_G", "table", "bit" }
for _, list in ipairs({ builtins.libraries, EXTENSIONS }) do
  for _, name in pairs(list) do
    unsearched[#unsearched + 1] = name
  end
end
learn((ipairs({})))

--- This VM's function for a key, if it still has it.
---@param key string|integer
---@return function?
function builtins.find(key)
  while not by_key[key] and unsearched[1] do
    local name = table.remove(unsearched, 1)
    learn(package.loaded[name] or (package.preload[name] and require(name)))
  end
  return by_key[key]
end

jit.off(true, true)

return builtins
