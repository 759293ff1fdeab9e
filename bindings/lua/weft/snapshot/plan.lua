-- The Lua half of a restore. A plan is made before the core's half, may fail, and changes nothing.
-- It is applied afterwards, which cannot fail.

local C = require("weft.core")
local clear = require("table.clear")
local copies = require("weft.snapshot.copies")
local decoder = require("weft.snapshot.decode")
local errors = require("weft.errors")
local ffi = require("ffi")
local format = require("weft.snapshot.format")
local glue = require("weft.glue")
local names = require("weft.snapshot.names")
local types = require("weft.data.types")

local next, type = next, type

local SAME_HANDLE = 0xffffffff -- WEFT_SAME_HANDLE

local plans = {}

---@class weft.Plan
---@field copy? weft.Copy one of this very world's, whose tables are refilled
---@field tables table<string, table|false> what world:state gives afterwards, where that changes
---@field contents table<table, table> the new contents of its tables
---@field handles? any the array for the core

---@return weft.Plan
function plans.new()
  return { tables = {}, contents = {} }
end

local function keep(value)
  return value
end

--- Remembers how a table of world:state began, for snapshots that do not know it.
---@param state weft.WorldState
---@param name string
---@param init any
function plans.note_first_value(state, name, init)
  if state.vm.depth > 0 or state.excluded[name] then
    -- One that a body made is removed instead, and the replay makes it again.
    state.first_values[name] = nil
  elseif type(init) == "function" then
    state.first_values[name] = init
  else
    local first = copies.new()
    first.tables[name] = state.tables[name]
    copies.take(first)
    state.first_values[name], state.copies[first] = first, true
  end
end

local function first_contents(state, name)
  local first, root = state.first_values[name], state.tables[name]
  if type(first) == "table" then
    local made = {}
    for _, other in next, state.tables do
      made[other] = other
    end
    return copies.cloner(first, made, keep)(root, true)
  end
  local value = first()
  if type(value) ~= "table" then
    errors.expected(('the first value of the state "%s"'):format(name), "a table", value)
  end
  return value
end

local function start_the_rest_anew(state, plan, known)
  local unknown
  for name in next, state.tables do
    if not (known[name] or state.excluded[name]) then
      unknown = unknown or {}
      unknown[#unknown + 1] = name
    end
  end
  -- An `init` may ask for another state, which a walk of the table would not survive.
  for index = 1, unknown and #unknown or 0 do
    local name = unknown[index]
    if state.first_values[name] then
      plan.contents[state.tables[name]] = first_contents(state, name)
    else
      plan.tables[name] = false
    end
  end
end

-- For each of the snapshot's objects, the world's type of that name if its values are Lua's, and
-- otherwise false.
local function object_types(state, snapshot)
  local objects, count = format.objects(snapshot)
  local by_id, list = {}, {}
  for index = 1, count do
    local id = objects[index - 1].type
    if not by_id[id] then
      local own = C.weft_type_find(state.pointer, format.type_name(snapshot, id))
      local info = own ~= 0 and types.by_id(state, own)
      by_id[id] = { info and info.kind == "object" and info }
    end
    list[index] = by_id[id][1]
  end
  return list
end

-- The slots last until the next sweep, by which time the core has counted those that it stores.
local function add_handles(state, plan, infos, values)
  for index, info in ipairs(infos) do
    if info and type(values[index]) == "nil" then
      local text = "the snapshot has no Lua value for the object %s, which C code stored"
      errors.raise(C.WEFT_ERROR_LAYOUT, text, info.name)
    end
  end
  local objects = state.objects
  ---@type any
  local handles = infos[1] ~= nil and ffi.new("uint32_t[?]", #infos) or nil
  objects.holds = objects.holds + 1
  for index, info in ipairs(infos) do
    handles[index - 1] = info and objects:add(values[index]) or SAME_HANDLE
  end
  objects.holds, plan.handles = objects.holds - 1, handles
end

-- `roots` has the snapshot's states, each as `value_of` takes it.
local function plan_states(state, plan, roots, value_of)
  for name, root in next, roots do
    if not state.excluded[name] then
      plan.contents[plan.tables[name]] = value_of(root, true)
    end
  end
  start_the_rest_anew(state, plan, roots)
end

local function match_roots(state, plan, roots)
  local made = {}
  for name, root in next, roots do
    local own = state.tables[name] or made[root] or {}
    made[root], plan.tables[name] = own, (state.tables[name] or not state.excluded[name]) and own
  end
  return made
end

local function load_converted(state, node, value_of)
  for index = #state.converters, 1, -1 do
    if state.converters[index].name == node[1] then
      local value = state.converters[index].load(value_of(node[2]))
      if type(value) == "nil" then
        errors.fail("the load function of the object %s returned nothing", node[1])
      end
      return value
    end
  end
  local text = "the save has values that a save function made, but the object %s has no load"
  errors.raise(C.WEFT_ERROR_LAYOUT, text, errors.show(node[1]))
end

--- Plans from a snapshot's section.
---@param state weft.WorldState
---@param plan weft.Plan
---@param snapshot any
function plans.from_section(state, plan, snapshot)
  local graph, infos, roots = format.load(snapshot), object_types(state, snapshot), {}
  for index = 1, graph.states.n, 2 do
    roots[graph.states[index]] = graph.states[index + 1]
  end
  local made, values = match_roots(state, plan, roots), {}
  local value_of = decoder(state, made)
  for index, info in ipairs(infos) do
    local item = graph.objects[index]
    if
      info
      and type(item) == "table"
      and item.kind == "converted"
      and type(made[item]) == "nil"
    then
      made[item] = load_converted(state, item, value_of)
    end
  end
  for index, info in ipairs(infos) do
    if info then
      values[index] = value_of(graph.objects[index])
    end
  end
  plan_states(state, plan, roots, value_of)
  add_handles(state, plan, infos, values)
end

-- Each world runs its scripts' modules for itself, so it has classes of its own.
local function translator(state, record)
  local name_of, find_class = names.namer(record.loader), names.finder(state.loader)
  return function(value)
    if record.copy.excluded[value] then
      return state.tables[record.copy.excluded[value]]
    elseif types.is_handle(value) then
      local id = C.weft_type_find(state.pointer, value.name)
      return id ~= 0 and types.by_id(state, id).handle or nil
    end
    local name = name_of(value)
    return name and find_class(name)
  end
end

--- Plans from a snapshot that Lua took of another world, with which this one then shares no table.
---@param state weft.WorldState
---@param plan weft.Plan
---@param record weft.SnapshotRecord
function plans.from_other_world(state, plan, record)
  local copy, infos, values = assert(record.copy), object_types(state, record.pointer), {}
  local made = match_roots(state, plan, copy.tables)
  local value_of = copies.cloner(copy, made, translator(state, record))
  for index, info in ipairs(infos) do
    if info then
      values[index] = value_of(copy.objects[index])
    end
  end
  plan_states(state, plan, copy.tables, value_of)
  add_handles(state, plan, infos, values)
end

--- Plans from a snapshot that Lua took of this world. Its handles still have their values.
---@param state weft.WorldState
---@param plan weft.Plan
---@param copy weft.Copy
function plans.from_same_world(state, plan, copy)
  plan.copy = copy
  for name, root in next, copy.tables do
    plan.tables[name] = root
  end
  start_the_rest_anew(state, plan, copy.tables)
end

--- Calls one of the functions above, and raises what it raises. They run the game's `load` and
--- `init` functions, which must neither close the world nor begin another restore.
---@param state weft.WorldState
---@param plan weft.Plan
---@param make function
---@param source any
function plans.make(state, plan, make, source)
  plans.reset(plan)
  state.is_planning = true
  local failed, raised = glue.protect(errors.pass, make, state, plan, source)
  state.is_planning = false
  if failed then
    plans.reset(plan)
    error(raised, 0)
  end
end

--- Empties a plan for its next use.
---@param plan weft.Plan
function plans.reset(plan)
  plan.copy, plan.handles = nil, nil
  clear(plan.tables)
  clear(plan.contents)
end

---@param state weft.WorldState
---@param plan weft.Plan
function plans.apply(state, plan)
  if plan.copy then
    copies.put_back(plan.copy)
  end
  for name, root in next, plan.tables do
    state.tables[name] = root or nil
  end
  for root, contents in next, plan.contents do
    copies.refill(root, contents)
  end
  plans.reset(plan)
end

jit.off(true, true)

return plans
