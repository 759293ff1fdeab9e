-- Loads a world's scripts and their modules, all or nothing, and sees when their files change.

local File = require("weft.loader.file")
local Generation = require("weft.loader.generation")
local LibraryFile = require("weft.loader.library_file")
local c_types = require("weft.loader.c_types")
local disk = require("weft.loader.disk")
local searchers = require("weft.loader.searchers")
local sources = require("weft.loader.sources")

local loader = {}

---@class weft.loader.Options
---@field read? fun(path: string): string?, string? gives a file's text, or nil and the reason
---@field mtime? fun(path: string): any gives a value that changes when the file does

---@class weft.loader.Script: weft.loader.Origin
---@field path string
---@field paths table<string, true> the files that it has asked for
---@field ask_searcher? fun(self, searcher: function, name: string): any until it is removed

---@class weft.loader.Scripts
---@field private scripts table<weft.loader.Script, true>
---@field private generation weft.loader.Generation
---@field private loading? weft.loader.Generation the one that a transaction fills
---@field private kept weft.loader.Generation the files that stay watched through reloads
local Scripts = {}
Scripts.__index = Scripts

---@return weft.loader.Scripts
function loader.new()
  local self = { scripts = {}, generation = Generation.new(), kept = Generation.new() }
  return setmetatable(self, Scripts)
end

--- Names a script. Nothing is read until a transaction runs it.
---@param path string
---@param options? weft.loader.Options
---@return weft.loader.Script
function Scripts:add(path, options)
  local folder = path:match("^.*[/\\]") or ""
  local script = {
    path = path,
    folder = folder,
    location = disk.absolute(folder),
    paths = {},
    read = options and options.read,
    mtime = options and options.mtime,
    ask_searcher = function(...)
      return (self.loading or self.generation):ask_searcher(...)
    end,
  }
  self.scripts[script] = true
  return script
end

--- Stops watching a script, and the modules that only it required.
---@param script weft.loader.Script
function Scripts:remove(script)
  self.scripts[script], script.ask_searcher = nil, nil
  self.generation:forget(script, self.scripts)
end

local function watch_for(generation, script, path)
  generation:depend(script, File.new(script, path))
  if not disk.is_absolute(path) then
    generation:depend(script, File.new(script, script.folder .. path))
  end
end

--- Watches a data file. A script may mean a relative path as `io.open` or as `require` would take
--- it, so both files are watched.
---@param path string
---@param script? weft.loader.Script the one that is running; without one, the watch lasts for good
function Scripts:watch(path, script)
  if script then
    return watch_for(self.loading, script, path)
  end
  for loaded in pairs(self.scripts) do
    watch_for(self.kept, loaded, path)
  end
  if not next(self.scripts) then
    watch_for(self.kept, { folder = "", location = disk.absolute(""), paths = {} }, path)
  end
end

--- Watches a shared library that a running script asks for.
---@param path string
---@param script weft.loader.Script
---@return string? bytes the same throughout a transaction
function Scripts:read_library(path, script)
  return self.loading:depend(script, LibraryFile.new(path)).text
end

--- The modules in use.
---@return weft.loader.Modules
function Scripts:modules()
  return (self.generation:modules())
end

--- The modules that the transaction has run so far.
---@return weft.loader.Modules
function Scripts:loading_modules()
  return (self.loading:modules())
end

--- Has the transaction run a module that only a body has required, and that its scripts thus lack.
---@param name string one of those in `modules`
---@return boolean ran
function Scripts:require_again(name)
  local module = select(2, self.generation:modules())[name]
  return module ~= nil and module.is_late and self.loading:require_late(module) ~= nil
end

--- Takes the present text of every watched file as the one that changes are measured against.
function Scripts:catch_up()
  for _, generation in ipairs({ self.generation, self.kept }) do
    for _, file in ipairs(generation.files) do
      file:load()
    end
  end
end

local function copy(source)
  local result = {}
  for key, value in pairs(source) do
    result[key] = value
  end
  return result
end

local function restore_modules(before)
  local loaded = package.loaded
  for name in pairs(loaded) do
    -- Preloaded modules, such as ffi, hold state and must not be opened a second time.
    if not package.preload[name] then
      loaded[name] = nil
    end
  end
  for name, value in pairs(before) do
    loaded[name] = value
  end
end

--- Calls `body(run)`, where `run(script, ...)` runs a script and then calls the function that it
--- returns. If `body` raises, package.loaded, package.loaders and the modules in use are as they
--- were.
---@param body fun(run: fun(script: weft.loader.Script, ...): any)
---@param is_reload? boolean run every module again
---@return true? done
---@return string? message
function Scripts:transaction(body, is_reload)
  local old, loaded = self.generation, copy(package.loaded)
  local values, new = copy(old.values), is_reload and Generation.new(old) or old
  if is_reload then
    -- A failure may come before some files are read, and must still be reported only once.
    self:catch_up()
    for name, value in pairs(old.published) do
      if rawequal(package.loaded[name], value) then
        package.loaded[name] = nil
      end
    end
  end
  local restore_searchers, finish_c_types = searchers.save(), c_types.begin()
  sources.forget_macros()
  self.loading = new
  local done, message = c_types.pcall(body, function(script, ...)
    return new:run(script, ...)
  end)
  new.previous, self.loading = nil, nil
  finish_c_types(done)
  if done then
    self.generation = new
    return true
  end
  restore_modules(loaded)
  restore_searchers()
  old.values = values
  -- The mend may be in a file that only the broken version asked for.
  for _, file in ipairs(new.files) do
    old:watch(file)
  end
  return nil, tostring(message)
end

local function any_changed(files, now)
  for index = 1, #files do
    if files[index]:changed(now) then
      return true
    end
  end
  return false
end

--- Whether a file has other text than the latest transaction saw.
---@return boolean
function Scripts:changed()
  local now = os.time()
  return any_changed(self.generation.files, now) or any_changed(self.kept.files, now)
end

return loader
