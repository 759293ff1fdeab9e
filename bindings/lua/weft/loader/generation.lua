-- One version of a world's code: the files that it read and the modules that it ran.
--
-- Scripts get a `require` of their own, bound to their generation. So code that survives a failed
-- reload keeps seeing its own modules, and two worlds may each have a module of the same name.

local File = require("weft.loader.file")
local c_types = require("weft.loader.c_types")
local global_require = require("weft.loader.global_require")
local names = require("weft.capture.names")
local searchers = require("weft.loader.searchers")
local sources = require("weft.loader.sources")

---@class weft.loader.Module
---@field path string its file; for one that came through a searcher, its name in quotes
---@field name string as it was required
---@field script weft.loader.Script
---@field is_late boolean it was required after the scripts had run, as by a body

---@class weft.loader.Generation
---@field files weft.loader.File[] every file that was looked for, found or not
---@field values table<string, any> what each module gave, by path
---@field published table<string, any> what it put into package.loaded, by name
---@field previous? weft.loader.Generation while it is loading, the one that it would replace
---@field private finished weft.loader.Module[] in the order in which they finished loading
---@field private is_running? boolean a script is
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
    finished = {},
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

--- Watches a file that is not a Lua module, for changes from its present text.
---@param script weft.loader.Script
---@param file weft.loader.File
---@return weft.loader.File watched that one, or the one that was there for its path
function Generation:depend(script, file)
  script.paths[file.path] = true
  if not self.by_path[file.path] then
    self:watch(file)
    file:load()
  end
  return self.by_path[file.path]
end

local function is_used(path, scripts)
  for script in pairs(scripts) do
    if script.paths[path] then
      return true
    end
  end
  return false
end

--- Stops watching the files that only this script uses.
---@param script weft.loader.Script
---@param others table<weft.loader.Script, true>
function Generation:forget(script, others)
  self.environments[script] = nil
  for index = #self.files, 1, -1 do
    if not is_used(self.files[index].path, others) then
      self.by_path[table.remove(self.files, index).path] = nil
    end
  end
  for index = #self.finished, 1, -1 do
    if not is_used(self.finished[index].path, others) then
      self.values[table.remove(self.finished, index).path] = nil
    end
  end
end

--- The modules that gave a table. If two scripts each have one of a name, the later goes by its
--- path.
---@return weft.loader.Modules
---@return table<string, weft.loader.Module> details by the same names
function Generation:modules()
  local modules, details = { names = {}, values = {} }, {}
  for _, module in ipairs(self.finished) do
    local value = self.values[module.path]
    if type(value) == "table" and value ~= RUNNING then
      local name = details[module.name] and module.path or module.name
      modules.names[#modules.names + 1], modules.values[name], details[name] = name, value, module
    end
  end
  return modules, details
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
function Generation:run_module(script, name, path, chunk)
  local before = package.loaded[name]
  self.values[path], package.loaded[name] = RUNNING, nil
  local finished, value = c_types.pcall(chunk, name)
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
  local module = { path = path, name = name, script = script, is_late = not self.is_running }
  table.insert(self.finished, module)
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

local function searched_path(name)
  return "'" .. name .. "'"
end

--- Calls a searcher of a script's. The loader that it returns runs the module as one of the game's.
---@param script weft.loader.Script
---@param searcher function
---@param name string
---@return any loader or what else the searcher gave
function Generation:ask_searcher(script, searcher, name)
  local loader = sources.search(searcher, name, function(path)
    self:depend(script, File.on_disk(path))
  end, function(path)
    self:depend(script, File.new(script, path))
  end)
  if type(loader) ~= "function" then
    return loader
  end
  return function()
    local path, own_require = searched_path(name), self:environment(script).require
    script.paths[path] = true
    return global_require.replace(own_require, self.run_module, self, script, name, path, loader)
  end
end

--- Runs the module if it is the game's.
---@private
---@return any value nil if there is no such file
---@return string? tried what the scripts' searchers said then
function Generation:find_module(script, name)
  local paths = candidates(script, name)
  paths[#paths + 1] = searched_path(name)
  for index, path in ipairs(paths) do
    script.paths[path] = true
    local value = self.values[path]
    if value == RUNNING then
      return package.loaded[name] or error(("the module '%s' requires itself"):format(name), 3)
    elseif value ~= nil then
      return value
    end
    local text = index < #paths and self:read(script, path)
    if text then
      return self:run_module(script, name, path, self:compile(script, path, text))
    end
  end
  local loader, tried = searchers.find(script, name, function(...)
    return self:ask_searcher(...)
  end)
  return loader and loader(), tried
end

--- Requires a module as a body would, but gives nil if it is gone.
---@param module weft.loader.Module
---@return any
function Generation:require_late(module)
  return self:environment(module.script).require(module.name, true)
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
      return only_beside ~= true and global_require.installed(name)
    end
    local tried
    required[name], tried = self:find_module(script, name)
    if required[name] ~= nil or only_beside == true then
      return required[name]
    end
    package.loaded[name] = nil
    local found, value = pcall(global_require.installed, name)
    if not found and tostring(value):find("module '" .. name .. "' not found:", 1, true) == 1 then
      local text = "module '%s' not found: there is no %s, and nothing on package.path%s"
      error(text:format(name, candidates(script, name)[1], tried), 2)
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

---@private
function Generation:run_script(script, ...)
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

--- Runs a script, then the function that it returns.
---@param script weft.loader.Script
function Generation:run(script, ...)
  local own_require, lua_require = self:environment(script).require, global_require.original()
  -- For what the script runs without `require`, as with fennel.dofile.
  local function require_searched(name, only_beside)
    if self.is_running and searchers.any() then
      return own_require(name, only_beside)
    end
    return only_beside ~= true and lua_require(name)
  end
  names.requires[require_searched] = true
  self.is_running = true
  local finished, result = searchers.collect(
    script,
    global_require.replace,
    require_searched,
    self.run_script,
    self,
    script,
    ...
  )
  self.is_running = false
  if not finished then
    error(result, 0)
  end
  return result
end

return Generation
