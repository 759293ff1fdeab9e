-- Variables that outlive a branch or a round of a loop: the fields of the body's own tables, and
-- whatever else it changes in place.
--
-- A cell has one value for all paths, and a write changes only the writer's lanes. If a loop
-- changes a cell or a register, a carrier takes the value from round to round. A table is carried
-- as a copy of its fields. That is only right for one that never changes again, so it is frozen.

local paths = require("weft.compiler.front.paths")
local places = require("weft.compiler.data.places")
local values = require("weft.compiler.front.values")

local IN_LANES, NIL = values.IN_LANES, values.NIL

local cells = {}

---@class weft.compiler.Cell
---@field name string the same in every attempt
---@field value weft.compiler.Value
---@field owner { path: weft.compiler.Path, born: integer, is_frozen: boolean?, changed: integer? }

--- A table that the body makes.
---@param t weft.compiler.Trace
---@return weft.compiler.Value
function cells.new_table(t)
  local call = t.calls[#t.calls]
  local site = call and call.key .. call.position or ""
  return { kind = "table", path = t.path, born = t:tick(), site = site, cells = {}, keys = {} }
end

--- The cell of a table's key, which starts as nil.
---@param object weft.compiler.Value
---@param key any
---@return weft.compiler.Cell
function cells.of(object, key)
  if not object.cells[key] then
    local name = type(key) == "table" and ("%p"):format(key) or tostring(key)
    object.cells[key] = { name = object.site .. "." .. name, value = NIL, owner = object }
    table.insert(object.keys, key)
  end
  return object.cells[key]
end

local FROZEN = "it changes a table that a loop keeps in a variable; make a new one, or keep numbers"

-- A change that an open loop has made will be made again in its next round.
local function freeze(t, object)
  for _, loop in ipairs(t.loops) do
    if loop.born > object.born and (object.changed or 0) > loop.born then
      t:decline(FROZEN)
    end
  end
  object.is_frozen = true
end

local function frozen_copy(t, model, field_of)
  local copy = cells.new_table(t)
  freeze(t, model)
  copy.is_frozen, copy.metatable = true, model.metatable
  for _, key in ipairs(model.keys) do
    cells.of(copy, key).value = field_of(key, cells.read(t, model.cells[key]))
  end
  return copy
end

local function class_of(value)
  local kind = value.kind
  return (IN_LANES[kind] or kind == "table") and kind or kind == "row" and value.shape or value
end

local function carried_row(t, shape, addresses)
  local place = places.at(t.ir, shape, addresses)
  place.source.is_carried = true
  return place
end

local function match_keys(t, object, other)
  if object.metatable ~= other.metatable then
    t:decline("a variable holds tables of different classes in a loop; keep numbers in it instead")
  end
  for _, key in ipairs(other.keys) do
    cells.of(object, key)
  end
  freeze(t, other)
end

local function merge_by_value(t, condition, yes, no)
  local ir = t.ir
  if yes.kind == "row" then
    local addresses =
      values.merge(ir, condition, places.addresses(ir, yes), places.addresses(ir, no))
    return carried_row(t, yes.shape, addresses)
  end
  match_keys(t, yes, no)
  return frozen_copy(t, yes, function(key, field)
    return values.merge(ir, condition, field, cells.read(t, cells.of(no, key)))
  end)
end

-- A value's alternatives, with one for each class.
local function classify(t, value)
  local list, by_class = {}, {}
  for _, item in ipairs(values.alternatives(t.ir, value)) do
    local class = class_of(item.value)
    local known = by_class[class]
    if known then
      known.value = merge_by_value(t, item.when, item.value, known.value)
      known.when = t.ir:add("either", known.when, item.when)
    else
      by_class[class] = { class = class, when = item.when, value = item.value }
      list[#list + 1] = by_class[class]
    end
  end
  return list, by_class
end

local function zero_of(ir, kind)
  return kind == "boolean" and ir.FALSE or kind == "number" and ir:constant(0) or ir:bits(0)
end

local function node_of(ir, value)
  return value.kind == "row" and places.addresses(ir, value) or value.bits or value
end

local MOST_NESTED = 4

---@class weft.compiler.Carrier
---@field key string
---@field slots table[] one for each class of value that the variable can hold
---@field value weft.compiler.Value what it holds at the start of a round
---@field cell? weft.compiler.Cell the variable, unless it is a register
---@field register? integer

--- Starts to carry a variable through a loop.
---@param t weft.compiler.Trace
---@param loop weft.compiler.OpenLoop
---@param key string names the variable, the same in every attempt
---@param first weft.compiler.Value
---@param depth? integer
---@return weft.compiler.Carrier
function cells.carry(t, loop, key, first, depth)
  local ir, is_uniform = t.ir, not t.rows
  local slots, by_class = classify(t, first)
  for _, class in ipairs(t.facts.carried[key] or {}) do
    slots[#slots + 1] = not by_class[class] and { class = class, when = ir.FALSE } or nil
  end
  for _, slot in ipairs(slots) do
    local class, value = slot.class, slot.value
    slot.when = slots[2] and ir:phi(loop.block, slot.when, is_uniform) or ir.TRUE
    if class == "table" then
      if depth == MOST_NESTED then
        t:decline("a loop changes a variable that holds nested tables; keep numbers in it instead")
      end
      slot.fields = {}
      slot.value = frozen_copy(t, value, function(name, field)
        local inner = key .. "." .. value.cells[name].name:sub(#value.site + 2)
        slot.fields[name] = cells.carry(t, loop, inner, field, (depth or 0) + 1)
        return slot.fields[name].value
      end)
    elseif IN_LANES[class] or class.signature then
      slot.phi = ir:phi(loop.block, value and node_of(ir, value) or zero_of(ir, class), is_uniform)
      slot.value = not IN_LANES[class] and carried_row(t, class, slot.phi)
        or slot.phi.kind ~= class and { kind = class, bits = slot.phi }
        or slot.phi
    else
      slot.value = class
    end
  end
  return { key = key, slots = slots, value = values.union({ unpack(slots) }) }
end

local function learn_class(t, key, item)
  local class, kind = item.class, item.value.kind
  if not (IN_LANES[kind] or kind == "row" or kind == "nil" or kind == "string") then
    t:decline(
      "a loop leaves %s in a variable that had none before it; keep numbers or an entity instead",
      values.describe(item.value)
    )
  end
  t:learn(t.facts.carried, key, { class, unpack(t.facts.carried[key] or {}) })
end

--- Says what a carried variable holds at the end of a round.
---@param t weft.compiler.Trace
---@param carrier weft.compiler.Carrier
---@param last weft.compiler.Value
function cells.hand_on(t, carrier, last)
  local items, by_class = classify(t, last)
  for _, slot in ipairs(carrier.slots) do
    local item = by_class[slot.class]
    by_class[slot.class] = nil
    if carrier.slots[2] then
      slot.when.next = item and item.when or t.ir.FALSE
    end
    if item and slot.phi then
      slot.phi.next = node_of(t.ir, item.value)
    elseif item and slot.fields then
      match_keys(t, slot.value, item.value)
      for _, key in ipairs(slot.value.keys) do
        local field = cells.read(t, cells.of(item.value, key))
        if slot.fields[key] then
          cells.hand_on(t, slot.fields[key], field)
        elseif field ~= NIL then
          t:decline("a variable holds tables with different fields in a loop; give all the same")
        end
      end
    end
  end
  for _, item in ipairs(items) do
    if by_class[item.class] then
      learn_class(t, carrier.key, item)
    end
  end
end

--- What a value was in the round in which each lane left a loop.
---@param t weft.compiler.Trace
---@param loop weft.compiler.OpenLoop
---@param mask weft.compiler.Node the lanes that leave in this round
---@param value any
---@param depth? integer
---@return any
function cells.take_out(t, loop, mask, value, depth)
  local ir, kind = t.ir, value.kind
  local function take(inner)
    return cells.take_out(t, loop, mask, inner, (depth or 0) + 1)
  end
  local function is_inside(node)
    return node and node.id > loop.block.first_id and node.block.depth >= loop.block.depth
  end
  if value.op and is_inside(value) then
    local kept = ir:phi(loop.block, zero_of(ir, kind), false)
    kept.next = ir:add("select", mask, value, kept)
    return kept.next
  elseif IN_LANES[kind] and value.bits then
    return { kind = kind, bits = take(value.bits) }
  elseif kind == "row" and (is_inside(value.base) or is_inside(value.offsets)) then
    return carried_row(t, value.shape, take(places.addresses(ir, value)))
  elseif kind == "table" and value.born > loop.born and (depth or 0) < 2 * MOST_NESTED then
    return frozen_copy(t, value, function(_, field)
      return take(field)
    end)
  elseif kind == "list" or kind == "union" then
    local copy = { kind = kind, is_ragged = value.is_ragged }
    for index, item in ipairs(value) do
      copy[index] = kind == "list" and take(item)
        or { when = take(item.when), value = take(item.value) }
    end
    return copy
  elseif
    kind == "iterator"
    or kind == "view" and is_inside(value.base)
    or kind == "table" and value.born > loop.born
  then
    return values.unknown(
      "it takes " .. values.describe(value) .. " out of a loop; take a row or numbers"
    )
  end
  return value
end

-- The first use of a cell inside a loop that changes it finds the carrier's value.
local function visit_loops(t, cell, is_write)
  for _, loop in ipairs(t.loops) do
    if loop.born > cell.owner.born then
      if loop.cells[cell] == nil then
        local key = loop.key .. "/" .. cell.name
        local carrier = t.facts.carried[key] and cells.carry(t, loop, key, cell.value)
        loop.cells[cell] = carrier or false
        if carrier then
          carrier.cell, cell.value = cell, carrier.value
          table.insert(loop.carriers, carrier)
        end
      end
      if is_write and t.rows and loop == t.rows.loop then
        t:decline("its rows change a table that they share; use a local number, or a buffer")
      elseif is_write and not loop.cells[cell] then
        local key = loop.key .. "/" .. cell.name
        t:learn(t.facts.carried, key, t.facts.carried[key] or {})
      end
    end
  end
end

---@param t weft.compiler.Trace
---@param cell weft.compiler.Cell
---@return weft.compiler.Value
function cells.read(t, cell)
  visit_loops(t, cell, false)
  return cell.value
end

---@param t weft.compiler.Trace
---@param cell weft.compiler.Cell
---@param value weft.compiler.Value|weft.compiler.Node
function cells.write(t, cell, value)
  if cell.owner.is_frozen then
    t:decline(FROZEN)
  end
  visit_loops(t, cell, true)
  cell.value = values.merge(t.ir, paths.within(t.ir, t.path, cell.owner.path), value, cell.value)
  cell.owner.changed = t:tick()
end

jit.off(true, true)

return cells
