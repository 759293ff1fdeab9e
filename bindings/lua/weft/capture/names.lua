-- The values that every VM has a copy of, and that therefore cross by name.
-- A name is "module:field", or "module:" for the module itself. Globals are in the module "_G".

local ffi = require("ffi")
local replacements = require("weft.luajit.minmax").replacements

local names = {}

---@type table<table, string>
names.libraries = {}
for name in ("bit coroutine debug ffi io jit math os package string table"):gmatch("%S+") do
  local library = package.loaded[name]
  if library then
    names.libraries[library] = name
  end
end

--- The scripts' own `require` functions. With `true` as a second argument, one gives the module
--- only if it is the game's.
---@type table<function, true>
names.requires = setmetatable({}, { __mode = "k" })

-- Parts of LuaJIT that `require` opens on demand.
local EXTENSIONS = { "table.new", "table.clear", "string.buffer", "jit.util" }

--- Whether the function is written in C, or is one of LuaJIT's built-in bytecode functions.
---@param fn function
---@return boolean
function names.is_native(fn)
  for _, replacement in pairs(replacements) do
    if fn == replacement then
      return true
    end
  end
  local info = debug.getinfo(fn, "S")
  return info.what == "C" or info.linedefined < 0
end

local function collect(found, module_name, module, value)
  for key, field in next, module do
    if rawequal(field, value) and type(key) == "string" then
      found[#found + 1] = module_name .. ":" .. key
    end
  end
end

--- Every name that this VM has for a value, separated by spaces. Some may be aliases that a script
--- made, such as `table.unpack`, so the worker takes the first that it knows.
---@param value any
---@return string?
function names.of(value)
  value = replacements[value] or value
  if names.libraries[value] then
    return names.libraries[value] .. ":"
  elseif names.requires[value] then
    return "_G:require"
  elseif rawequal(value, ffi.C) then
    return "ffi:C"
  end
  local found = {}
  local native = type(value) == "function" and names.is_native(value)
  for _, name in ipairs(EXTENSIONS) do
    local module = package.loaded[name]
    if rawequal(module, value) then
      return name .. ":"
    elseif native and type(module) == "table" then
      collect(found, name, module, value)
    end
  end
  if not native then
    return nil
  end
  for library, name in pairs(names.libraries) do
    collect(found, name, library, value)
  end
  collect(found, "_G", _G, value)
  if #found == 0 then
    -- A host may register its functions in a global table.
    for name, module in next, _G do
      if type(name) == "string" and type(module) == "table" then
        collect(found, name, module, value)
      end
    end
  end
  return found[1] and table.concat(found, " ")
end

return names
