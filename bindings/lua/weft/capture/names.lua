-- The names by which a worker VM can find its own version of a C function.
-- A name is "module:field". Globals are in the module "_G".

local builtins = require("weft.luajit.builtins")

local names = {}

--- The scripts' own `require` functions. With `true` as a second argument, one gives the module
--- only if it is the game's.
---@type table<function, true>
names.requires = setmetatable({}, { __mode = "k" })

local function collect(found, module_name, module, value)
  for key, field in next, module do
    if rawequal(field, value) and type(key) == "string" then
      found[#found + 1] = module_name .. ":" .. key
    end
  end
end

--- Every name that this VM has for a C function, separated by spaces. Some may be aliases that a
--- script made, such as `table.unpack`, so the worker takes the first that it knows.
---@param fn function
---@return string?
function names.of(fn)
  local found = {}
  for library, name in pairs(builtins.libraries) do
    collect(found, name, library, fn)
  end
  collect(found, "_G", _G, fn)
  if #found == 0 then
    -- A host may register its functions in a global table.
    for name, module in next, _G do
      if type(name) == "string" and type(module) == "table" then
        collect(found, name, module, fn)
      end
    end
  end
  return found[1] and table.concat(found, " ")
end

--- This VM's function for the result of names.of.
---@param candidates string
---@return function?
function names.find(candidates)
  for module_name, field in candidates:gmatch("([^%s:]+):(%S*)") do
    local module = package.loaded[module_name]
      or (package.preload[module_name] and require(module_name))
      or rawget(_G, module_name)
    if type(module) == "table" and module[field] then
      return module[field]
    end
  end
  return nil
end

jit.off(true, true)

return names
