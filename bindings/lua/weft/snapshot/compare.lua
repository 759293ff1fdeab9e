-- Compares the Lua values of two snapshots, as nodes. Each table is paired with at most one other,
-- so cycles end, and a table that is shared on one side only is a difference.

local format = require("weft.snapshot.format")
local names = require("weft.snapshot.names")

local type = type

---@class weft.Comparison
---@field list weft.Difference[]
---@field partners table<weft.Node, weft.Node> in both directions
---@field queue { before: weft.Node, after: weft.Node, at: table }[]
---@field keyed table[] the pairs of tables that have tables as keys
local Comparison = {}
Comparison.__index = Comparison

-- A node that has no contents, as text that is equal for equal ones.
local function text_of(node)
  if node.kind == "table" then
    return "<table>"
  elseif node.kind == "label" then
    return "<" .. node[1] .. ">"
  end
  return ("<%s %s>"):format(node.kind, node.kind == "class" and names.text(node) or node[1])
end

local function unwrap(item)
  if type(item) == "table" and item.kind == "converted" then
    return item[2]
  end
  return item
end

local function shown(item)
  return type(item) == "table" and text_of(item) or item
end

function Comparison:report(at, before, after)
  local backwards, parts = {}, {}
  while at.parent do
    backwards[#backwards + 1], at = at.step, at.parent
  end
  for index = #backwards, 1, -1 do
    parts[#parts + 1] = backwards[index]
  end
  local difference = { kind = at.kind, entity = at.entity, type = at.type }
  difference.field = parts[1] and table.concat(parts):gsub("^%.", "") or nil
  difference.before, difference.after = shown(before), shown(after)
  table.insert(self.list, difference)
end

local function is_table(item)
  return type(item) == "table" and item.kind == "table"
end

local function are_equal(before, after)
  if type(before) ~= type(after) or is_table(before) or is_table(after) then
    return false
  end
  return shown(before) == shown(after) or (before ~= before and after ~= after)
end

-- Without a `step`, the items are at `parent` itself.
function Comparison:items(before, after, parent, step, key)
  before, after = unwrap(before), unwrap(after)
  local are_tables = is_table(before) and is_table(after)
  if are_equal(before, after) or (are_tables and self.partners[before] == after) then
    return
  end
  local at = step and { parent = parent, step = step(key) } or parent
  if are_tables and not self.partners[before] and not self.partners[after] then
    self.partners[before], self.partners[after] = after, before
    table.insert(self.queue, { before = before, after = after, at = at })
  else
    self:report(at, before, after)
  end
end

-- A table's values by key, its keys in order, and those that only a partner can find.
local function index_of(node)
  local values, keys, tables = {}, {}, {}
  for index = 2, node.n, 2 do
    local key = unwrap(node[index])
    local list = is_table(key) and tables or keys
    if list == keys and (type(key) == "table" or type(key) == "cdata") then
      key = tostring(shown(key))
    end
    values[key], list[#list + 1] = node[index + 1], key
  end
  return values, keys, tables
end

local function metatable_step()
  return "<metatable>"
end

function Comparison:tables(pair)
  local before, before_keys, before_tables = index_of(pair.before)
  local after, after_keys, after_tables = index_of(pair.after)
  self:items(pair.before[1], pair.after[1], pair.at, metatable_step)
  for _, key in ipairs(before_keys) do
    self:items(before[key], after[key], pair.at, names.key_text, key)
  end
  for _, key in ipairs(after_keys) do
    if type(before[key]) == "nil" then
      self:items(nil, after[key], pair.at, names.key_text, key)
    end
  end
  if before_tables[1] or after_tables[1] then
    table.insert(self.keyed, { before, after, before_tables, after_tables, pair.at })
  end
end

local function key_step()
  return "<key>"
end

-- Keys that were met elsewhere have partners. The rest are paired by their plain contents.
local function summary(key, value)
  local parts = { tostring(shown(unwrap(value))) }
  for index = 1, key.n do
    parts[index + 1] = tostring(shown(unwrap(key[index])))
  end
  return table.concat(parts, "\0")
end

function Comparison:table_keys(before, after, before_keys, after_keys, at)
  local unmatched, matched = {}, {}
  for _, key in ipairs(after_keys) do
    if not self.partners[key] then
      local text = summary(key, after[key])
      unmatched[text] = unmatched[text] or {}
      table.insert(unmatched[text], key)
    end
  end
  for _, key in ipairs(before_keys) do
    local other = self.partners[key] or table.remove(unmatched[summary(key, before[key])] or {})
    if other then
      matched[other] = true
      self:items(key, other, at, key_step)
    end
    self:items(before[key], other and after[other], at, names.key_text, key)
  end
  for _, key in ipairs(after_keys) do
    if not matched[key] then
      self:items(nil, after[key], at, names.key_text, key)
    end
  end
end

function Comparison:finish()
  local at = 1
  while self.queue[at] or self.keyed[1] do
    if self.queue[at] then
      self:tables(self.queue[at])
      at = at + 1
    else
      self:table_keys(unpack(table.remove(self.keyed)))
    end
  end
end

-- The places of a side's roots, in order, and their items by an id that both sides share.
local function roots_of(side)
  local objects, count = format.objects(side.snapshot)
  local places, items, type_names, states = {}, {}, {}, side.graph.states
  for index = 1, states.n, 2 do
    places[#places + 1] = { id = "state " .. states[index], kind = "state", type = states[index] }
    items[places[#places].id] = states[index + 1]
  end
  for index = 1, count do
    local id, entity = objects[index - 1].type, tonumber(objects[index - 1].entity)
    type_names[id] = type_names[id] or format.type_name(side.snapshot, id)
    local place = { kind = "object", entity = entity, type = type_names[id] }
    place.id, places[#places + 1] = ("%.0f %s"):format(entity, place.type), place
    items[place.id] = side.graph.objects[index]
  end
  return places, items
end

--- Adds the differences to a list. An object that only one side has is the core's to report.
---@param before { snapshot: any, graph: weft.Graph }
---@param after { snapshot: any, graph: weft.Graph }
---@param list weft.Difference[]
local function compare(before, after, list)
  local self = setmetatable({ list = list, partners = {}, queue = {}, keyed = {} }, Comparison)
  local before_places, before_items = roots_of(before)
  local after_places, after_items = roots_of(after)
  for _, at in ipairs(before_places) do
    if at.kind == "state" or type(after_items[at.id]) ~= "nil" then
      self:items(before_items[at.id], after_items[at.id], at)
    end
  end
  for _, at in ipairs(after_places) do
    if at.kind == "state" and not before_items[at.id] then
      self:items(nil, after_items[at.id], at)
    end
  end
  self:finish()
end

jit.off(true, true)

return compare
