-- Names a class by the module that holds it and the keys that lead to it from there.
--
-- Such a name means the same in another version of the code, which a table's address does not.
-- Every table that a module holds has one; which of them are classes is for the caller to say.
--
-- A table that is held in several places goes by the place least likely to be an alias. Names made
-- only of strings come first, since a position in a list changes when the list is edited. Then
-- comes the module that finished loading first, then the shortest way, then the order of the keys'
-- bytes.

local errors = require("weft.errors")
local libraries = require("weft.luajit.builtins").libraries

local classes = {}

---@class weft.loader.Modules
---@field names string[] in the order in which they finished loading
---@field values table<string, table> by name

--- The module's name, then the keys. `true` stands for the step from a table to its metatable.
---@alias weft.loader.ClassName (string|number|true)[]

---@class weft.loader.Place
---@field table table
---@field key string|number|true the module's name if there is no parent
---@field parent? weft.loader.Place
---@field twin table what the other version holds in this place

local METATABLE = true

--- Whether a table leads out of the game's data, to all of the VM or to Weft's own state.
---@param value table
---@return boolean
function classes.is_foreign(value)
  return rawequal(value, _G)
    or rawequal(value, package.loaded)
    or errors.handles[debug.getmetatable(value)] ~= nil
end

--- Whether a table is one of LuaJIT's standard libraries.
---@param value table
---@return boolean
function classes.is_library(value)
  return libraries[value] ~= nil
end

--- Any metatable is a class. In a field, a class has to be told from a module's data. middleclass
--- keeps the metatable of its instances apart from the class, in __instanceDict.
---@param value table
---@return boolean
function classes.looks_like_one(value)
  return rawget(value, "__index") ~= nil
    or rawget(value, "__instanceDict") ~= nil
    or type(rawget(value, "new")) == "function"
end

--- What one key of a name leads to.
---@param holder table
---@param key string|number|true
---@return any
function classes.step(holder, key)
  if key == METATABLE then
    return debug.getmetatable(holder)
  end
  return rawget(holder, key)
end
local step = classes.step

local function keys_to_tables(holder, key_type)
  local keys = {}
  for key, value in next, holder do
    if type(value) == "table" and type(key) == key_type then
      keys[#keys + 1] = key
    end
  end
  table.sort(keys)
  return keys
end

--- Finds the place of each table in `modules`. With `others`, another version of them, only places
--- count in which that version holds a different table.
---@param modules weft.loader.Modules
---@param others? weft.loader.Modules
---@return table<table, weft.loader.Place>
function classes.locate(modules, others)
  local places, queue, visited = {}, {}, 0

  local function add(parent, key, value, twin)
    local is_new = type(value) == "table" and not places[value] and not classes.is_foreign(value)
    if is_new and type(twin) == "table" and not (others and rawequal(value, twin)) then
      places[value] = { table = value, key = key, parent = parent, twin = twin }
      queue[#queue + 1] = places[value]
    end
  end

  local function add_fields(place, keys)
    for _, key in ipairs(keys) do
      add(place, key, step(place.table, key), step(place.twin, key))
    end
  end

  local function follow_strings()
    while queue[visited + 1] do
      visited = visited + 1
      local keys = keys_to_tables(queue[visited].table, "string")
      keys[#keys + 1] = METATABLE
      add_fields(queue[visited], keys)
    end
  end

  for _, name in ipairs(modules.names) do
    add(nil, name, modules.values[name], (others or modules).values[name])
    follow_strings()
  end
  -- The loop also reaches the places that it adds.
  for _, place in ipairs(queue) do
    add_fields(place, keys_to_tables(place.table, "number"))
    follow_strings()
  end
  return places
end

---@param place weft.loader.Place
---@return weft.loader.ClassName
function classes.name(place)
  local backwards, name = { place.key }, {}
  while place.parent do
    place = place.parent --[[@as weft.loader.Place]]
    backwards[#backwards + 1] = place.key
  end
  for index = #backwards, 1, -1 do
    name[#name + 1] = backwards[index]
  end
  return name
end

--- The table of that name. No metamethod runs.
---@param modules weft.loader.Modules
---@param name weft.loader.ClassName
---@return table?
function classes.find(modules, name)
  ---@type any
  local value = modules.values[name[1]]
  for index = 2, #name do
    value = type(value) == "table" and step(value, name[index])
  end
  return type(value) == "table" and value or nil
end

jit.off(true, true)

return classes
