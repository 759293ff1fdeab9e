-- The names of classes in a save: a module, and the keys that lead from it to the class.
--
-- The modules of a world's scripts come first, and then those of Lua's own `require`. A name from a
-- save deserves no trust, so finding it runs no code and loads no module.

local classes = require("weft.loader.classes")

local names = {}

local NO_MODULES = { names = {}, values = {} }

local function is_open(value)
  return type(value) == "table" and not classes.is_foreign(value) and not classes.is_library(value)
end

local function installed_modules()
  local modules = { names = {}, values = {} }
  for name, value in next, package.loaded do
    if type(name) == "string" and is_open(value) then
      modules.names[#modules.names + 1], modules.values[name] = name, value
    end
  end
  table.sort(modules.names)
  return modules
end

--- Returns a function that gives a table's name, or nil. It is good until the modules change.
---@param loader weft.loader.Scripts?
---@return fun(class: table): weft.loader.ClassName?
function names.namer(loader)
  local own, installed
  return function(class)
    own = own or classes.locate(loader and loader:modules() or NO_MODULES)
    if not own[class] then
      installed = installed or classes.locate(installed_modules())
    end
    local place = own[class] or installed[class]
    return place and classes.name(place)
  end
end

--- Returns a function that gives the table of a name, or nil.
---@param loader weft.loader.Scripts?
---@return fun(name: weft.loader.ClassName): table?
function names.finder(loader)
  local own
  return function(name)
    own = own or (loader and loader:modules() or NO_MODULES).values
    local value = own[name[1]] or rawget(package.loaded, name[1])
    for index = 2, #name do
      value = is_open(value) and classes.step(value, name[index])
    end
    return is_open(value) and value or nil
  end
end

--- A key as it follows a table in Lua code.
---@param key any
---@return string
function names.key_text(key)
  if type(key) == "string" then
    return key:find("^[%a_][%w_]*$") and "." .. key or (("[%q]"):format(key):gsub("\n", "n"))
  end
  local is_plain = type(key) == "number" or type(key) == "boolean"
  return ("[%s]"):format(is_plain and tostring(key) or "a " .. type(key))
end

--- A name as messages show it.
---@param name weft.loader.ClassName
---@return string
function names.text(name)
  local parts = { name[1] }
  for index = 2, #name do
    parts[index] = name[index] == true and "<metatable>" or names.key_text(name[index])
  end
  return table.concat(parts)
end

jit.off(true, true)

return names
