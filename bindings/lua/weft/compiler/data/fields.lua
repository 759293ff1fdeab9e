-- Reading and assigning a scalar field, with the results that running the rows one by one gives.
--
-- While lanes are rows, nothing is written until the rows end (rows.lua):
-- - A field of a lane's own row is a cell, which later reads find.
-- - Any other write waits in a list. A later read in the same lane compares addresses with it. A
--   read in a later lane would miss it, so those reads are listed too, for rows.lua to check.
-- - A write such as `a[i] = a[i] + x` is kept as its steps, and needs no read at all.

local cells = require("weft.compiler.front.cells")
local numbers = require("weft.compiler.ir.numbers")
local places = require("weft.compiler.data.places")
local scalars = require("weft.compiler.data.scalars")
local stores = require("weft.compiler.data.stores")
local values = require("weft.compiler.front.values")

local fields = {}

local function own_cell(t, place)
  local shape, rows = place.shape, t.rows
  if not place.is_own or t.facts.shared[shape] then
    return nil
  end
  local own = rows.own[shape] or { base = place.base }
  rows.own[shape] = own
  if own.base ~= place.base then
    t:learn(t.facts.shared, shape)
  elseif not own[place.offset] then
    local name = shape.label .. place.offset
    own[place.offset] = { name = name, value = values.NIL, owner = rows, place = place }
    table.insert(rows.cells, own[place.offset])
  end
  return own[place.offset]
end

--- What has been assigned to a row's own field, and in which lanes; nil if nothing has.
---@param ir weft.compiler.Ir
---@param value weft.compiler.Value of its cell
---@return any held
---@return weft.compiler.Node when
function fields.assigned(ir, value)
  for _, item in ipairs(values.alternatives(ir, value)) do
    if item.value ~= values.NIL then
      return item.value, item.when
    end
  end
  return nil, ir.FALSE
end

local function read_shared(t, place, held)
  local ir, rows, shape = t.ir, t.rows, place.shape
  local read = { place = place, loaded = held, mask = t:mask(), where = t:place() }
  read.addresses, read.is_in_loop = places.addresses(ir, place), t.loops[#t.loops] ~= rows.loop
  local value = scalars.read(ir, shape, held)
  for _, write in ipairs(rows.writes) do
    if write.place.shape == shape then
      local is_same = ir:add("ieq", read.addresses, places.addresses(ir, write.place))
      local written = scalars.read(ir, shape, write.held)
      value, read.after =
        values.merge(ir, ir:add("both", write.mask, is_same), written, value), write
    end
  end
  read.value = value
  table.insert(rows.reads, read)
  return value
end

---@param t weft.compiler.Trace
---@param place weft.compiler.Place
---@return any
function fields.read(t, place)
  local ir, shape = t.ir, place.shape
  scalars.check(t, shape)
  local may_change = place.source.is_writable or t.facts.written[shape]
  local loaded = places.load(t, place, may_change and ir.epoch or nil)
  scalars.require_valid(t, shape, loaded)
  if not may_change then
    t.assumed[shape] = true
    return scalars.read(ir, shape, loaded)
  end
  local cell = t.rows and own_cell(t, place)
  if cell then
    local held, when = fields.assigned(ir, cells.read(t, cell))
    return scalars.read(ir, shape, held and ir:add("select", when, held, loaded) or loaded)
  end
  return t.rows and read_shared(t, place, loaded) or scalars.read(ir, shape, loaded)
end

local STEPS = { add = true, sub = true, min = true, max = true, mul = true, div = true }
local MOST_STEPS = 16

-- Whether a value is one of the present ones, after steps that each take another operand.
local function follows(present, value, is_integer)
  if present[value] == nil then
    local op = value.op
    local is_step = STEPS[op] and not (is_integer and (op == "mul" or op == "div"))
    local first = op == "select" and 2 or 1
    present[value] = (is_step or op == "select")
        and (follows(present, value[first], is_integer) or follows(
          present,
          value[first + 1],
          is_integer
        ))
        and "follows"
      or false
  end
  return present[value]
end

local function add_steps(ir, steps, value, mask)
  local present = steps.present
  if #steps > MOST_STEPS or present[value] == true then
    return
  elseif not follows(present, value, steps.is_integer) then
    steps[#steps + 1] = { op = "set", operand = value, mask = mask }
  elseif value.op == "select" then
    add_steps(ir, steps, value[2], ir:add("both", mask, value[1]))
    add_steps(ir, steps, value[3], ir:add("except", mask, value[1]))
  else
    local side = follows(present, value[1], steps.is_integer) and 1 or 2
    add_steps(ir, steps, value[side], mask)
    steps[#steps + 1] =
      { op = value.op, operand = value[3 - side], mask = mask, is_reversed = side == 2 }
  end
end

-- The steps that turn what a field holds into the value, if the value was computed from that.
local function steps_to(t, place, value)
  local ir, shape, rows, last = t.ir, place.shape, t.rows, nil
  local steps = { present = {}, is_integer = shape.wrap ~= nil }
  if
    value.kind ~= "number"
    or shape.accepts ~= "number"
    or place.source.is_raw
    or (shape.wrap and shape.size == 8)
  then
    return nil
  end
  for _, write in ipairs(rows.writes) do
    last = write.place.shape == shape and write or last
  end
  for _, read in ipairs(rows.reads) do
    if
      read.place.shape == shape
      and read.after == last
      and read.addresses == places.addresses(ir, place)
    then
      steps.present[read.value] = true
    end
  end
  if not follows(steps.present, value, steps.is_integer) then
    return nil
  end
  add_steps(ir, steps, value, t:mask())
  return #steps <= MOST_STEPS and steps or nil
end

local function write_shared(t, place, value)
  local ir, shape = t.ir, place.shape
  if t.loops[#t.loops] ~= t.rows.loop then
    t:decline(
      "it writes %s inside an inner loop; add up in a local, and write that after the loop",
      shape.label
    )
  end
  local write = { place = place, mask = t:mask(), steps = steps_to(t, place, value) }
  write.is_logged = t.job.kind ~= "each" and not place.source.is_private
  if write.steps then
    write.mask = ir.FALSE
    for _, step in ipairs(write.steps) do
      write.mask = ir:add("either", write.mask, step.mask)
      if shape.wrap then
        ir:add(
          "require",
          step.mask,
          numbers.is_below(ir, step.operand, numbers.LIMIT / (2 * MOST_STEPS))
        )
      end
    end
    write.held = shape.wrap and scalars.integer(ir, shape, value) or value
  else
    write.held = scalars.hold(t, shape, value, place.source.is_raw)
  end
  table.insert(t.rows.writes, write)
  return write
end

---@param t weft.compiler.Trace
---@param place weft.compiler.Place
---@param value any
---@return weft.compiler.Pending? write if it waits in the rows' list
function fields.write(t, place, value)
  local ir, shape, source = t.ir, place.shape, place.source
  scalars.check(t, shape)
  if source.is_carried then
    t:decline(
      "it writes %s through a variable that a loop changes; write it in the loop",
      shape.label
    )
  elseif not source.is_writable then
    t:fault()
  elseif t.assumed[shape] then
    t:learn(t.facts.written, shape)
  end
  t.facts.written[shape] = true
  local cell = t.rows and own_cell(t, place)
  if cell then
    cells.write(t, cell, scalars.hold(t, shape, value, source.is_raw))
  elseif t.rows then
    return write_shared(t, place, value)
  else
    local write = { place = place, mask = t:mask(), is_logged = not source.is_private }
    write.held = scalars.hold(t, shape, value, source.is_raw)
    stores.scatter(ir, { write }, numbers.first_lanes(ir, ir:word(1)))
    ir:barrier()
  end
  return nil
end

jit.off(true, true)

return fields
