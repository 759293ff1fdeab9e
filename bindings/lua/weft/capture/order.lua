-- `pairs` and `next` for worker bodies, in an order that follows from the keys alone. LuaJIT's own
-- depends on addresses, on a random seed and on the sizes that a table once had.
--
-- Sorting for each loop would be slow, but most tables have the keys of an earlier one. So an
-- iterator is made once for a set of keys, and found again by their fingerprint.

local build = require("weft.luajit.build")
local glue = require("weft.glue")
local tables = require("weft.luajit.tables")

local next, pairs, rawget, type = next, pairs, rawget, type
local fingerprint_of, IN_ORDER, UNKNOWN = tables.fingerprint, tables.IN_ORDER, tables.UNKNOWN

local order = {}

--- What sorts the copied tables and functions: a number that all workers agree on. Only a negative
--- one is also the same in every run.
---@type table<any, number>
order.ranks = setmetatable({}, { __mode = "k" })
local ranks = order.ranks

--- Called when a loop's order may differ between runs, as its keys are tables or functions.
---@type fun()?
order.on_unordered = nil

local function note(is_unordered)
  if is_unordered and order.on_unordered then
    order.on_unordered()
  end
end

-- An iterator keeps its keys alive, so their fingerprint stays theirs for as long as it is here.
---@type table<number, function>
local iterators = setmetatable({}, { __mode = "v" })

local function new_iterator(first, after)
  local function step(object, key)
    if type(key) == "nil" then
      key = first
    else
      key = after[key]
    end
    if type(key) == "nil" then
      return nil
    end
    local value = rawget(object, key)
    if type(value) == "nil" then
      -- The loop has removed it.
      return step(object, key)
    end
    return key, value
  end
  return step
end

-- Compiled code is tied to a closure until its prototype has three.
for _ = 1, 3 do
  new_iterator(nil, {})
end

local function new_noted_iterator(first, after, is_unordered)
  note(is_unordered)
  return new_iterator(first, after)
end
jit.off(new_noted_iterator)
jit.off(new_iterator)

local function iterator_of(object, fingerprint)
  if fingerprint == IN_ORDER then
    return next
  end
  local iterator = iterators[fingerprint]
  if not iterator then
    iterator = glue.link_keys(object, ranks, new_noted_iterator)
    iterators[fingerprint] = fingerprint ~= UNKNOWN and iterator or nil
  end
  return iterator
end

--- The same order, for Weft's own use.
---@param object table
function order.pairs_quietly(object)
  return glue.link_keys(object, ranks, new_iterator), object, nil
end

local has_52_compat, metatable_of = build.has_52_compat, debug.getmetatable

function order.pairs(object)
  if type(object) ~= "table" then
    return pairs(object)
  elseif has_52_compat and metatable_of(object) and rawget(metatable_of(object), "__pairs") then
    return pairs(object)
  end
  return iterator_of(object, fingerprint_of(object)), object, nil
end

-- The iterator of each table that `next` is going through.
local walks = setmetatable({}, { __mode = "kv" })

-- `next(t)` mostly asks whether t is empty, which should not take a look at each key. So the first
-- key of a large copy is kept until the receiver changes that copy.
local firsts, LARGE = setmetatable({}, { __mode = "kv" }), 32

---@param copy table
function order.forget(copy)
  firsts[copy] = nil
end

local function first_key(object)
  local key = firsts[object]
  if type(key) ~= "nil" and type(rawget(object, key)) ~= "nil" then
    return key
  end
  local fingerprint = fingerprint_of(object)
  if fingerprint == IN_ORDER then
    return (next(object))
  elseif iterators[fingerprint] or tables.count(object) <= LARGE then
    return (iterator_of(object, fingerprint)(object, nil))
  end
  local is_unordered
  key, is_unordered = glue.first_key(object, ranks)
  note(is_unordered)
  firsts[object] = ranks[object] and key
  return key
end

function order.next(object, key)
  if type(object) ~= "table" then
    return next(object, key)
  elseif type(key) == "nil" then
    if walks[object] then
      walks[object] = nil
    end
    key = first_key(object)
    if type(key) == "nil" then
      return nil
    end
    return key, rawget(object, key)
  end
  local iterator = walks[object]
  if not iterator then
    -- The loop may have removed the key that it is at, which must still have its place.
    iterator = type(rawget(object, key)) ~= "nil" and iterator_of(object, fingerprint_of(object))
      or glue.link_keys(object, ranks, new_noted_iterator, key)
    walks[object] = iterator
  end
  return iterator(object, key)
end

return order
