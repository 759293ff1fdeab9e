-- Loads a world's scripts and their modules, all or nothing, and sees when their files change.

local Generation = require("weft.loader.generation")
local disk = require("weft.loader.disk")

local loader = {}

---@class weft.loader.Options
---@field read? fun(path: string): string?, string? gives a file's text, or nil and the reason
---@field mtime? fun(path: string): any gives a value that changes when the file does

---@class weft.loader.Script: weft.loader.Options
---@field path string
---@field folder string the start of `path`, up to its last separator
---@field location string the folder, wherever the working folder goes
---@field paths table<string, true> the files that it has asked for

---@class weft.loader.Scripts
---@field private scripts table<weft.loader.Script, true>
---@field private generation weft.loader.Generation
local Scripts = {}
Scripts.__index = Scripts

---@return weft.loader.Scripts
function loader.new()
  return setmetatable({ scripts = {}, generation = Generation.new() }, Scripts)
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
  }
  self.scripts[script] = true
  return script
end

--- Stops watching a script, and the modules that only it required.
---@param script weft.loader.Script
function Scripts:remove(script)
  self.scripts[script] = nil
  self.generation:forget(script, self.scripts)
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
--- returns. If `body` raises, package.loaded and the modules in use are as they were.
---@param body fun(run: fun(script: weft.loader.Script, ...): any)
---@param is_reload? boolean run every module again
---@return true? done
---@return string? message
function Scripts:transaction(body, is_reload)
  local old, loaded = self.generation, copy(package.loaded)
  local values, new = copy(old.values), is_reload and Generation.new(old) or old
  if is_reload then
    -- A failure may come before some files are read, and must still be reported only once.
    for _, file in ipairs(old.files) do
      file:load()
    end
    for name, value in pairs(old.published) do
      if rawequal(package.loaded[name], value) then
        package.loaded[name] = nil
      end
    end
  end
  local done, message = pcall(body, function(script, ...)
    return new:run(script, ...)
  end)
  new.previous = nil
  if done then
    self.generation = new
    return true
  end
  restore_modules(loaded)
  old.values = values
  -- The mend may be in a file that only the broken version asked for.
  for _, file in ipairs(new.files) do
    old:watch(file)
  end
  return nil, tostring(message)
end

--- Whether a file has other text than the latest transaction saw.
---@return boolean
function Scripts:changed()
  local files, now = self.generation.files, os.time()
  for index = 1, #files do
    if files[index]:changed(now) then
      return true
    end
  end
  return false
end

return loader
