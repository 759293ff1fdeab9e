-- Finds how a body reaches a value, for a message about it. It follows the live values, so it works
-- on the owner's originals and on a worker's copies alike. It goes breadth first, and so gives the
-- shortest path.

local builtins = require("weft.luajit.builtins")
local errors = require("weft.errors")
local order = require("weft.capture.order")
local scan = require("weft.luajit.scan")
local variables = require("weft.capture.variables")

local trail = {}

--- A value, and the last step on the way to it.
---@class weft.capture.Place
---@field value any
---@field parent? weft.capture.Place nil for the body
---@field use? weft.luajit.Use if the parent is a function
---@field step? "entry"|"key"|"metatable" if it is a table
---@field key? any of an entry

local PRIMITIVE = { number = true, boolean = true, ["nil"] = true }

local function is_users_code(value)
  return type(value) == "function"
    and not builtins.is_native(value)
    and not errors.is_internal(debug.getinfo(value, "S").source)
end

local function expand_function(place, add)
  local fn = place.value
  local found = scan(fn)
  for index, use in ipairs(found.upvalues) do
    add({ value = select(2, debug.getupvalue(fn, index)), parent = place, use = use })
  end
  local environment = getfenv(fn)
  for _, use in ipairs(found.globals) do
    if use.name:byte() ~= 0 then
      add({ value = variables.slot(environment, use.name)(), parent = place, use = use })
    end
  end
end

local function expand_table(place, add, is_worth)
  local entries = {}
  for key, value in next, place.value do
    if is_worth(key) or is_worth(value) then
      entries[key] = value
    end
  end
  for key, value in order.pairs_quietly(entries) do
    add({ value = key, parent = place, step = "key" })
    add({ value = value, parent = place, step = "entry", key = key })
  end
  add({ value = debug.getmetatable(place.value), parent = place, step = "metatable" })
end

local function anywhere()
  return true
end

--- Searches what a body reaches.
---@param body function
---@param is_wanted fun(value: any): any
---@param may_enter? fun(value: table|function): any by default, all; the body always is
---@return weft.capture.Place?
function trail.find(body, is_wanted, may_enter)
  local places, seen = { { value = body } }, { [body] = true }
  local function is_worth(value)
    return not PRIMITIVE[type(value)] and (type(value) ~= "string" or is_wanted(value))
  end
  local function add(place)
    if is_worth(place.value) and not seen[place.value] then
      places[#places + 1], seen[place.value] = place, true
    end
  end
  for _, place in ipairs(places) do
    local value = place.value
    if is_wanted(value) then
      return place
    elseif type(value) == "table" and (may_enter or anywhere)(value) then
      expand_table(place, add, is_worth)
    elseif is_users_code(value) and (not place.parent or (may_enter or anywhere)(value)) then
      expand_function(place, add)
    end
  end
  return nil
end

--- The place of one value.
---@param body function
---@param wanted any
---@return weft.capture.Place?
function trail.to(body, wanted)
  return trail.find(body, function(value)
    return rawequal(value, wanted)
  end)
end

--- The place of a function that sets a field of this name.
---@param body function
---@param name any
---@return weft.capture.Place?
function trail.to_store(body, name)
  return trail.find(body, function(value)
    return is_users_code(value) and scan(value).stores[name]
  end)
end

jit.off(true, true)

return trail
