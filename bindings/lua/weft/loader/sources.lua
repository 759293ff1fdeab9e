-- Learns which files a module is made from when it comes through a script's searcher.
--
-- Lua 5.1's searchers do not say what they read, and a compiler reads more than the module, such as
-- its macros. So the functions that open files are wrapped for as long as the searcher works.

local searchers = require("weft.loader.searchers")

local sources = {}

local OPENERS = { { io, "open" }, { io, "lines" }, { _G, "loadfile" } }

---@alias weft.loader.Listener fun(path: string, opener: string)

---@type weft.loader.Listener?
local listener

local function wrap(open)
  return function(path, ...)
    local mode, heard_by = ..., listener
    if heard_by and type(path) == "string" and not tostring(mode):find("^[wa]") then
      -- The listener reads the file too.
      listener = nil
      heard_by(path, (debug.getinfo(2, "S") or {}).source)
      listener = heard_by
    end
    return open(path, ...)
  end
end

-- Calls `fn`, and tells `on_open` of each file that it tries to read, and which chunk does so.
local function listen(on_open, fn, ...)
  local outer, saved, wrapped = listener, {}, {}
  for index, opener in ipairs(outer and {} or OPENERS) do
    saved[index] = rawget(opener[1], opener[2])
    wrapped[index] = saved[index] and wrap(saved[index])
    rawset(opener[1], opener[2], wrapped[index])
  end
  listener = on_open
  local finished, result, detail = pcall(fn, ...)
  listener = outer
  for index, opener in ipairs(outer and {} or OPENERS) do
    if rawget(opener[1], opener[2]) == wrapped[index] then
      rawset(opener[1], opener[2], saved[index])
    end
  end
  if not finished then
    error(result, 0)
  end
  return result, detail
end

-- Fennel keeps the macro modules that it has run in a table of its own, and not in package.loaded.
local function fennel_macros()
  local specials = package.loaded["fennel.specials"]
  return type(specials) == "table" and specials["macro-loaded"] or {}
end

---@type table<string, true> the macro modules that the scripts' modules have brought in
local macro_names = {}

--- Has Fennel read the macro modules again when they are next imported.
function sources.forget_macros()
  local macros = fennel_macros()
  for name in pairs(macro_names) do
    macros[name], macro_names[name] = nil, nil
  end
end

-- A loader may compile the module and then run it. What the module itself reads is not its source.
local function watched_loader(loader, detail, compiler, on_open)
  return function(name)
    local macros, before = fennel_macros(), {}
    for macro_name in pairs(macros) do
      before[macro_name] = true
    end
    local finished, value = pcall(listen, function(path, opener)
      if opener == compiler then
        on_open(path)
      end
    end, loader, name, detail)
    for macro_name in pairs(macros) do
      macro_names[macro_name] = macro_names[macro_name] or not before[macro_name] or nil
    end
    if not finished then
      error(value, 0)
    end
    return value
  end
end

--- Calls a searcher, and returns its loader or its excuse.
---@param searcher function
---@param name string
---@param on_open fun(path: string) gets each file on disk that the searcher or its loader tries
---@param on_named fun(path: string) gets the module's file if the searcher read it in another way
---@return any
function sources.search(searcher, name, on_open, on_named)
  local opened, compiler = {}, searchers.source(searcher)
  local loader, detail = listen(function(path)
    opened[path] = true
    on_open(path)
  end, searcher, name)
  if type(loader) ~= "function" then
    return loader
  end
  local chunk = searchers.source(loader)
  local path = type(detail) == "string" and detail or chunk ~= compiler and chunk:match("^@(.*)")
  if path and not opened[path] then
    on_named(path)
  end
  return watched_loader(loader, detail, compiler, on_open)
end

return sources
