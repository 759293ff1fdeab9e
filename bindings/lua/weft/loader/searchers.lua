-- The searchers that scripts add to package.loaders, as Fennel and MoonScript do.
--
-- While a script runs, the list holds just what the script put there. Afterwards each such searcher
-- is replaced by a stand-in, which marks it as the script's and passes on the modules that Lua's
-- own `require` finds through it later.
--
-- A reload cannot simply take a script's searchers out, since a library that runs only once may
-- have added them. So one gives way only to a newer one that was defined in the same file.

local searchers = {}

---@type table<function, function> the searcher behind each stand-in
local originals = setmetatable({}, { __mode = "k" })
---@type table<function, weft.loader.Script> weak, so that the list keeps no world alive
local owners = setmetatable({}, { __mode = "kv" })

---@type table<any, true>? while a script runs, what package.loaders held when it started
local before_run

--- The file that defines a function, as a chunk's name.
---@param fn function
---@return string
function searchers.source(fn)
  return debug.getinfo(fn, "S").source
end

local function is_fresh(entry)
  return before_run ~= nil
    and type(entry) == "function"
    and not (before_run[entry] or originals[entry])
end

local function is_superseded(stand_in)
  local source = searchers.source(originals[stand_in])
  for _, entry in ipairs(package.loaders) do
    if is_fresh(entry) and searchers.source(entry) == source then
      return true
    end
  end
  return false
end

--- Whether any script has added a searcher.
---@return boolean
function searchers.any()
  for _, entry in ipairs(package.loaders) do
    if originals[entry] or is_fresh(entry) then
      return true
    end
  end
  return false
end

-- Those of other scripts come last, since another world may have its own module of the same name.
local function in_order_for(script)
  local order, last = {}, {}
  for _, entry in ipairs(package.loaders) do
    if not (originals[entry] and is_superseded(entry)) then
      table.insert(originals[entry] and owners[entry] ~= script and last or order, entry)
    end
  end
  for _, entry in ipairs(last) do
    table.insert(order, entry)
  end
  return order
end

--- Asks the searchers in turn, as `require` does, but has `ask` call those of scripts.
---@param script weft.loader.Script
---@param name string
---@param ask fun(script: weft.loader.Script, searcher: function, name: string): any
---@return function? loader nil unless it is a script's searcher that has the module
---@return string? tried what the scripts' searchers said, if none has it
function searchers.find(script, name, ask)
  local tried = ""
  for _, entry in ipairs(searchers.any() and in_order_for(script) or {}) do
    if is_fresh(entry) or originals[entry] then
      local result = ask(script, originals[entry] or entry, name)
      if type(result) == "function" then
        return result
      end
      tried = tried .. (type(result) == "string" and result or "")
    elseif type((entry(name))) == "function" then
      break
    end
  end
  return nil, tried
end

local function stand_in_for(searcher, script)
  local function stand_in(name)
    local owner = owners[stand_in]
    if owner and owner.ask_searcher and not before_run then
      return owner:ask_searcher(searcher, name)
    elseif not is_superseded(stand_in) then
      return searcher(name)
    end
  end
  originals[stand_in], owners[stand_in] = searcher, script
  return stand_in
end

local function claim(script)
  local list = package.loaders
  for index = #list, 1, -1 do
    if owners[list[index]] == script and is_superseded(list[index]) then
      table.remove(list, index)
    end
  end
  for index, entry in ipairs(list) do
    if is_fresh(entry) then
      list[index] = stand_in_for(entry, script)
    end
  end
end

--- Calls `fn` as pcall does. If it returns, the searchers that it added are the script's.
---@param script weft.loader.Script
---@param fn function
---@return boolean finished
---@return any result
function searchers.collect(script, fn, ...)
  local outer = before_run
  before_run = {}
  for _, entry in ipairs(package.loaders) do
    before_run[entry] = true
  end
  local finished, result = pcall(fn, ...)
  if finished then
    claim(script)
  end
  before_run = outer
  return finished, result
end

--- Returns a function that puts package.loaders back as it is now.
---@return function
function searchers.save()
  local list, saved = package.loaders, { unpack(package.loaders) }
  return function()
    for index = math.max(#list, #saved), 1, -1 do
      list[index] = saved[index]
    end
    package.loaders = list
  end
end

return searchers
