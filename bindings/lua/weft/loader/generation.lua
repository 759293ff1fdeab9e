-- One version of a world's code: the files that it read and the modules that it ran.
--
-- Scripts get a `require` of their own, bound to their generation. So code that survives a failed
-- reload keeps seeing its own modules, and two worlds may each have a module of the same name.

local File = require("weft.loader.file")
local names = require("weft.capture.names")

---@class weft.loader.Generation
---@field files weft.loader.File[] every file that was looked for, found or not
---@field values table<string, any> what each module gave, by path
---@field published table<string, any> what it put into package.loaded, by name
---@field previous? weft.loader.Generation while it is loading, the one that it would replace
---@field private by_path table<string, weft.loader.File>
---@field private returned table<string, boolean> whether a module returned a value, by path
---@field private environments table<weft.loader.Script, table>
local Generation = {}
Generation.__index = Generation

local RUNNING = {}

-- Libraries on the path that the VM started with are not the game's, and are never run twice.
local INSTALLED = {}
for template in package.path:gmatch("[^;]+") do
  INSTALLED[template] = true
end

-- The entries of package.loaded that some generation made, as opposed to the host.
local from_scripts = setmetatable({}, { __mode = "k" })

local function is_from_a_script(name)
  local value, known = package.loaded[name], from_scripts[package.loaded[name]]
  return value ~= nil and known ~= nil and known[name] == true
end

---@param previous? weft.loader.Generation
---@return weft.loader.Generation
function Generation.new(previous)
  return setmetatable({
    files = {},
    values = {},
    published = {},
    previous = previous,
    by_path = {},
    returned = {},
    environments = {},
  }, Generation)
end

---@param file weft.loader.File
function Generation:watch(file)
  if not self.by_path[file.path] then
    self.by_path[file.path], self.files[#self.files + 1] = file, file
  end
end

--- Stops watching the files that only this script uses.
---@param script weft.loader.Script
---@param others table<weft.loader.Script, true>
function Generation:forget(script, others)
  self.environments[script] = nil
  for index = #self.files, 1, -1 do
    local path, used = self.files[index].path, false
    for other in pairs(others) do
      used = used or other.paths[path]
    end
    if not used then
      table.remove(self.files, index)
      self.by_path[path], self.values[path] = nil, nil
    end
  end
end

---@private
function Generation:read(script, path)
  self:watch(self.by_path[path] or File.new(script, path))
  return self.by_path[path]:load()
end

---@private
function Generation:compile(script, path, text)
  if text:find("^\255\254") or text:find("^\254\255") then
    error(path .. ": the file is saved as UTF-16; save it as UTF-8", 0)
  end
  -- LuaJIT itself skips a byte order mark and a #! line, and takes any line ending.
  local chunk, message = loadstring(text, "@" .. path)
  if not chunk then
    -- Code that was pasted from a web page has these, and they look like spaces.
    local hidden = tostring(message):find("\194\160") and "; that has a no-break space" or ""
    error(message .. hidden, 0)
  end
  return setfenv(chunk, self:environment(script))
end

---@private
function Generation:run_module(script, name, path, text)
  local chunk, before = self:compile(script, path, text), package.loaded[name]
  self.values[path], package.loaded[name] = RUNNING, nil
  local finished, value = pcall(chunk, name)
  -- A module that is cut short often still compiles.
  if finished and value == nil and self.previous and self.previous.returned[path] then
    finished, value = false, path .. ": the module no longer returns a value; is it half saved?"
  end
  if not finished then
    self.values[path], package.loaded[name] = nil, before
    error(value, 0)
  end
  self.returned[path] = value ~= nil
  if value == nil then
    value = package.loaded[name] or true
  end
  self.values[path], self.published[name], package.loaded[name] = value, value, value
  if value == value then
    from_scripts[value] = from_scripts[value] or {}
    from_scripts[value][name] = true
  end
  return value
end

local function candidates(script, name)
  if name:find("^%.%./") then
    return { script.folder .. name .. ".lua", script.folder .. name .. "/init.lua" }
  end
  local relative = name:gsub("%.", "/")
  local paths = { script.folder .. relative .. ".lua", script.folder .. relative .. "/init.lua" }
  for template in package.path:gmatch("[^;]+") do
    if not INSTALLED[template] and not script.read then
      paths[#paths + 1] = template:gsub("%?", (relative:gsub("%%", "%%%%")))
    end
  end
  return paths
end

--- Runs the module if it is the game's.
---@private
---@return any value nil if there is no such file
function Generation:find_module(script, name)
  for _, path in ipairs(candidates(script, name)) do
    script.paths[path] = true
    local value = self.values[path]
    if value == RUNNING then
      return package.loaded[name] or error(("the module '%s' requires itself"):format(name), 3)
    elseif value ~= nil then
      return value
    end
    local text = self:read(script, path)
    if text then
      return self:run_module(script, name, path, text)
    end
  end
  return nil
end

---@private
function Generation:environment(script)
  if self.environments[script] then
    return self.environments[script]
  end
  local required = {}
  local function require_beside(name, only_beside)
    if type(name) ~= "string" then
      error("require needs a module's name, not a " .. type(name), 2)
    elseif required[name] ~= nil then
      return required[name]
    end
    local foreign = is_from_a_script(name)
    if (package.loaded[name] and not foreign) or package.preload[name] then
      return only_beside ~= true and require(name)
    end
    required[name] = self:find_module(script, name)
    if required[name] ~= nil or only_beside == true then
      return required[name]
    end
    package.loaded[name] = nil
    local found, value = pcall(require, name)
    if not found and tostring(value):find("module '" .. name .. "' not found:", 1, true) == 1 then
      local text = "module '%s' not found: there is no %s, and nothing on package.path"
      error(text:format(name, candidates(script, name)[1]), 2)
    elseif not found then
      error(value, 0)
    end
    return value
  end
  names.requires[require_beside] = true
  self.environments[script] = setmetatable({ require = require_beside }, {
    __index = _G,
    __newindex = _G,
  })
  return self.environments[script]
end

--- Runs a script, then the function that it returns.
---@param script weft.loader.Script
function Generation:run(script, ...)
  local path = script.path
  script.paths[path] = true
  local text, reason = self:read(script, path)
  if not text then
    error(("cannot read the script %s: %s"):format(path, reason), 0)
  end
  local declare = self:compile(script, path, text)()
  if type(declare) ~= "function" then
    local what = text:find("%S") and "returned " .. type(declare) or "is empty"
    error(("%s: the script %s; it must return function(world, schedule)"):format(path, what), 0)
  end
  return declare(...)
end

return Generation
