-- One order of keys for every worker VM. LuaJIT's own depends on addresses and on a random seed.

local order = {}

local next, rawget, type = next, rawget, type

--- What sorts a key that is no primitive: a handle's text, or a node's id.
---@type table<any, string|integer>
order.ranks = setmetatable({}, { __mode = "k" })

local CLASSES = { number = 1, string = 2, boolean = 3 }

local function sort_key(key)
  local class = CLASSES[type(key)]
  if class == CLASSES.boolean then
    return class, key and 1 or 0
  elseif class then
    return class, key
  end
  local rank = order.ranks[key] or math.huge
  return type(rank) == "string" and 4 or 5, rank
end

local function precedes(left, right)
  local left_class, left_rank = sort_key(left)
  local right_class, right_rank = sort_key(right)
  if left_class ~= right_class then
    return left_class < right_class
  end
  return left_rank < right_rank
end

local function sorted_keys(object)
  local keys = {}
  for key in next, object do
    keys[#keys + 1] = key
  end
  table.sort(keys, precedes)
  return keys
end
jit.off(sorted_keys) -- see init.lua

--- `next` for a captured table.
---@param record weft.capture.Record
function order.next(record, key)
  local keys = record.keys
  if not keys then
    keys, record.positions = sorted_keys(record.__index), {}
    for position, each in ipairs(keys) do
      record.positions[each] = position
    end
    record.keys = keys
  end
  local position = type(key) == "nil" and 0 or record.positions[key]
  if not position then
    error("invalid key to 'next'", 2)
  elseif position == #keys then
    return nil
  end
  key = keys[position + 1]
  return key, record.__index[key]
end

local function step(state)
  local key, value
  repeat
    state.position = state.position + 1
    key = state.keys[state.position]
    if type(key) == "nil" then
      return nil
    end
    value = rawget(state.object, key)
  until type(value) ~= "nil"
  return key, value
end

--- `pairs` for a table that a body made. Numbers hash alike in every VM, so only other keys cost a
--- sort.
---@param object table
function order.pairs(object)
  for key in next, object do
    if type(key) ~= "number" then
      return step, { object = object, keys = sorted_keys(object), position = 0 }, nil
    end
  end
  return next, object, nil
end

return order
