-- Turns a system's options into the plain members of a weft_system_desc. Which of them go together
-- is for the core to say, so every kind accepts the keys of all.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local types = require("weft.data.types")

local options = {}

local COMMON = [[phase after before reads writes exclusive should_run context reduce native query
  parallel chunks_per_worker changed tier cell_amortize checkerboard neighbors include_sleeping
  parent_first batch_size chunks prepare record worker catch_up compile ]]

--- The keys of a kind of system.
---@param bodies string the keys that take its body
---@return table<string, true>
function options.keys(bodies)
  return arguments.set(COMMON .. bodies)
end

local array_types = {}

--- A C array with its count. It is never NULL, since an empty list differs from none.
--- The result keeps the items alive, for the strings that the array points to.
---@param element string
---@param items any[]
---@return { items: any, count: integer }
function options.array(element, items)
  array_types[element] = array_types[element] or ffi.typeof(element .. "[?]")
  ---@type any
  local array = array_types[element](#items + 1)
  for index, item in ipairs(items) do
    array[index - 1] = item
  end
  return { items = array, count = #items, anchor = items }
end

local function names(value, what)
  local list = type(value) == "string" and { value } or arguments.list(value, what)
  for _, name in ipairs(list) do
    arguments.text(name, "a name in " .. what)
  end
  return options.array("const char *", list)
end

local function type_list(world, value, what)
  local ids = {}
  for index, handle in ipairs(arguments.list(value, what)) do
    if not types.is_handle(handle) then
      errors.expected(("item %d of %s"):format(index, what), types.OF.any.wanted, handle)
    end
    ids[index] = types.info(world, handle, types.OF.any).id
  end
  return options.array("weft_type", ids)
end

local OPERATIONS = { sum = C.WEFT_SUM, min = C.WEFT_MIN, max = C.WEFT_MAX }
local REDUCE = 'a table such as { [Stats] = { count = "sum" } }'

local function reductions(world, value, what)
  local items = {}
  for handle, fields in
    pairs(type(value) == "table" and value or errors.expected(what, REDUCE, value))
  do
    if not types.is_handle(handle) or type(fields) ~= "table" or not next(fields) then
      errors.fail("%s must be %s", what, REDUCE)
    end
    local id = types.info(world, handle, types.OF.any).id
    for field, operation in pairs(fields) do
      arguments.text(field, "a field's name in " .. what)
      if not OPERATIONS[operation] then
        errors.expected(("%s in %s"):format(field, what), '"sum", "min" or "max"', operation)
      end
      items[#items + 1] = { resource = id, field = field, operation = OPERATIONS[operation] }
    end
  end
  table.sort(items, function(a, b)
    return a.resource < b.resource or (a.resource == b.resource and a.field < b.field)
  end)
  return options.array("weft_reduction", items)
end

local function tiers(value, what)
  local set = 0
  for _, tier in ipairs(arguments.list(type(value) == "number" and { value } or value, what)) do
    if not (tier == 0 or tier == 1 or tier == 2 or tier == 3) then
      errors.expected("each of " .. what, "0, 1, 2 or 3", tier)
    end
    set = bit.bor(set, bit.lshift(1, tier))
  end
  if set == 0 then
    errors.fail("%s is an empty set, so the system would never run; name a tier", what)
  end
  return set
end

local function neighbors(value, what)
  if value ~= 4 and value ~= 8 then
    errors.expected(what, "4 or 8", value)
  end
  return value
end

local BOARD_KEYS = arguments.set("neighbors write")
local BOARDS = {
  [4] = { [false] = C.WEFT_CHECKERBOARD_READ_4, [true] = C.WEFT_CHECKERBOARD_WRITE_4 },
  [8] = { [false] = C.WEFT_CHECKERBOARD_READ_8, [true] = C.WEFT_CHECKERBOARD_WRITE_8 },
}

local function checkerboard(value, what)
  if type(value) == "boolean" then
    return value and C.WEFT_CHECKERBOARD_READ_4 or C.WEFT_CHECKERBOARD_NONE
  elseif type(value) ~= "table" then
    errors.expected(what, "true, or a table such as { neighbors = 8, write = true }", value)
  end
  arguments.options(value, BOARD_KEYS, what)
  local reach = neighbors(value.neighbors or 4, "neighbors in " .. what)
  return BOARDS[reach][arguments.flag(value.write, "write in " .. what)]
end

local function positive(value, what)
  return arguments.integer(value, what, 1)
end

local PLAIN = {
  phase = arguments.text,
  record = arguments.text,
  exclusive = arguments.flag,
  parallel = arguments.flag,
  parent_first = arguments.flag,
  include_sleeping = arguments.flag,
  chunks = positive,
  chunks_per_worker = positive,
  batch_size = positive,
  cell_amortize = positive,
  neighbors = neighbors,
  checkerboard = checkerboard,
}

--- All but the body, the hooks and the query.
---@param world weft.WorldState
---@param given table
---@param title string
---@return table desc an initialiser for a weft_system_desc
function options.describe(world, given, title)
  local desc = {}
  for key, value in pairs(given) do
    local what = ("%s of %s"):format(key, title)
    if PLAIN[key] then
      desc[key] = PLAIN[key](value, what)
    elseif key == "after" or key == "before" then
      desc[key] = names(value, what)
    elseif key == "reads" or key == "writes" or key == "changed" then
      desc[key] = type_list(world, value, what)
    elseif key == "reduce" then
      desc.reduce = reductions(world, value, what)
    elseif key == "catch_up" then
      desc.skips_missed_events = not arguments.flag(value, what)
    elseif key == "tier" then
      desc.tiers = tiers(value, what)
    elseif key == "context" then
      desc.context = types.info(world, value, types.OF.context).id
    end
  end
  return desc
end

jit.off(true, true)

return options
