-- Gives the instances in a world's objects and state tables the new versions of their classes.
--
-- A reload first makes a plan, which may fail and changes no instance, and applies it once nothing
-- else can fail. Instances keep their identity: only references to classes are replaced. All access
-- is raw, so none of the game's metamethods runs.

local classes = require("weft.loader.classes")

local instances = {}

local getmetatable, next, rawget, type = debug.getmetatable, next, rawget, type
local looks_like_a_class = classes.looks_like_one

---@class weft.ClassPlan
---@field metatables table<table, table> the new class of each instance
---@field fields { holder: table, key: any, class: table }[]
---@field keys { holder: table, old: table, class: table }[]
---@field successors table<table, table|false> by old class

-- The names of live classes that a reload did not replace. A later one may have them again, as when
-- an edit is undone.
---@type table<table, weft.loader.ClassName>
local left_behind = setmetatable({}, { __mode = "k" })

-- An edit may put something else in a class's place, such as a table of several classes.
local function can_succeed(old, new)
  if rawget(old, "__index") == nil or looks_like_a_class(new) or getmetatable(new) then
    return true
  end
  for key, value in next, old do
    if type(value) == "function" and type(rawget(new, key)) == "function" then
      return true
    end
  end
  return false
end

--- Returns a function that gives the new version of a class, or false, and notes it in
--- `successors`.
---@param scripts weft.loader.Scripts
local function successor_finder(scripts, successors)
  local old_modules, new_modules = scripts:modules(), scripts:loading_modules()
  local in_both, in_old = classes.locate(old_modules, new_modules), nil

  local function by_name(old)
    in_old = in_old or classes.locate(old_modules)
    local name = in_old[old] and classes.name(in_old[old]) or left_behind[old]
    if not name then
      return nil
    end
    left_behind[old] = name
    local module = name[1] --[[@as string]]
    if not new_modules.values[module] and scripts:require_again(module) then
      new_modules = scripts:loading_modules()
    end
    return classes.find(new_modules, name)
  end

  return function(old)
    if successors[old] == nil then
      local new = in_both[old] and in_both[old].twin or by_name(old)
      successors[old] = new and not rawequal(old, new) and can_succeed(old, new) and new or false
      if in_both[old] and not successors[old] then
        left_behind[old] = classes.name(in_both[old])
      end
    end
    return successors[old]
  end
end

--- Finds what has to change. Call it inside a reload's transaction, after the scripts have run.
---@param state weft.WorldState
---@return weft.ClassPlan? plan nil if there is nothing to look at
function instances.plan(state)
  if next(state.objects.values) == nil and next(state.tables) == nil then
    return nil
  end
  local plan = { metatables = {}, fields = {}, keys = {}, successors = {} }
  local successor_of = successor_finder(state.loader, plan.successors)
  local seen, pending, count = {}, {}, 0

  -- Returns the new class that takes a table's place. Any other table is searched in its turn, also
  -- a class that stays, since its base class may be new.
  local function meet(value, is_class)
    local class = (is_class or looks_like_a_class(value)) and successor_of(value)
    if not class and not seen[value] and not classes.is_foreign(value) then
      count = count + 1
      seen[value], pending[count] = true, value
    end
    return class
  end

  -- The new scripts already hold the state tables, so those are never replaced themselves.
  pending[1], count = state.objects.values, 1
  for _, root in next, state.tables do
    count = count + 1
    seen[root], pending[count] = true, root
  end

  -- So that a snapshot from before the reload does not bring the old classes back.
  for copy in next, state.copies do
    pending[count + 1], pending[count + 2], count = copy.shadows, copy.objects, count + 2
  end

  while count > 0 do
    local holder = pending[count]
    count = count - 1
    local metatable = getmetatable(holder)
    plan.metatables[holder] = metatable and meet(metatable, true) or nil
    for key, value in next, holder do
      local class = type(value) == "table" and meet(value, key == "__index")
      if class then
        table.insert(plan.fields, { holder = holder, key = key, class = class })
      end
      class = type(key) == "table" and meet(key, false)
      if class then
        table.insert(plan.keys, { holder = holder, old = key, class = class })
      end
    end
  end
  return plan
end

---@param plan weft.ClassPlan
function instances.apply(plan)
  for old, new in next, plan.successors do
    -- Many constructors do `self.__index = self`, and the new one may not have been called yet.
    if new and rawequal(rawget(old, "__index"), old) and rawget(new, "__index") == nil then
      rawset(new, "__index", new)
    end
  end
  for instance, class in next, plan.metatables do
    debug.setmetatable(instance, class)
  end
  for _, field in ipairs(plan.fields) do
    rawset(field.holder, field.key, field.class)
  end
  for _, key in ipairs(plan.keys) do
    local value = rawget(key.holder, key.old)
    rawset(key.holder, key.old, nil)
    rawset(key.holder, key.class, value)
  end
end

jit.off(true, true)

return instances
