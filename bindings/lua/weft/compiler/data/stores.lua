-- The instructions that write memory: whole chunks for a row's own fields, and lane by lane for the
-- rest.

local places = require("weft.compiler.data.places")
local scalars = require("weft.compiler.data.scalars")

local stores = {}

--- A write that waits for the end of its rows.
---@class weft.compiler.Pending
---@field place weft.compiler.Place
---@field mask weft.compiler.Node
---@field held weft.compiler.Node what the field holds afterwards
---@field steps? table[] each has an `op`, an `operand`, a `mask` and perhaps `is_reversed`
---@field is_logged? boolean

--- Writes row by row, and within a row in the order of the list.
---@param ir weft.compiler.Ir
---@param list weft.compiler.Pending[]
---@param lanes weft.compiler.Node those that count
function stores.scatter(ir, list, lanes)
  local node, any, positions = { ir.FALSE, op = "scatter", detail = {} }, ir.FALSE, {}
  local function operand(value)
    if not positions[value] then
      node[#node + 1], positions[value] = value, #node + 1
    end
    return positions[value]
  end
  local function lanes_of(mask)
    return ir:add("lane_bits", ir:add("both", mask, lanes))
  end
  for index, pending in ipairs(list) do
    local shape, steps = pending.place.shape, {}
    for number, step in ipairs(pending.steps or {}) do
      steps[number] = { op = step.op, is_reversed = step.is_reversed }
      steps[number].operand, steps[number].lanes =
        operand(step.operand), operand(lanes_of(step.mask))
    end
    node.detail[index] = {
      lanes = operand(lanes_of(pending.mask)),
      addresses = operand(places.addresses(ir, pending.place)),
      value = not pending.steps and operand(pending.held) or nil,
      steps = pending.steps and steps,
      size = shape.size,
      format = scalars.format(shape),
      is_logged = pending.is_logged,
    }
    any = ir:add("either", any, pending.mask)
  end
  if list[1] then
    node[1] = lanes_of(any)
    ir:effect(node)
  end
end

local function add_to_chunks(ir, chunks, pending, mask)
  local place, parts = pending.place, {}
  places.each_half(ir, place, function(chunk, in_chunk, in_lanes)
    parts[chunk] = parts[chunk] or {}
    parts[chunk][in_chunk] = in_lanes
  end)
  local bits = place.shape.ctype == "float" and ir:add("narrow", pending.held) or pending.held
  for number = 0, place.stride / 8 do
    local from, chunk = parts[number], chunks[number]
    if from then
      chunk = chunk or { masks = {}, halves = {}, floats = {}, parts = {} }
      chunk.floats[place.offset] = place.shape.ctype == "float" and bits or nil
      table.insert(chunk.parts, { from = from, bits = bits })
      if not chunk.halves[mask] then
        chunk.masks[#chunk.masks + 1], chunk.halves[mask] = mask, {}
      end
      for half in pairs(from) do
        chunk.halves[mask][half] = true
      end
      chunks[number] = chunk
    end
  end
end

local function size_of(set)
  local count = 0
  for _ in pairs(set) do
    count = count + 1
  end
  return count
end

local function written_halves(ir, stride, number, chunk, size)
  local written
  for _, mask in ipairs(chunk.masks) do
    local halves = places.rows_in_chunk(ir, stride, number, mask)
    if size_of(chunk.halves[mask]) < size / 4 then
      halves = ir:add("band", halves, places.choice(ir, chunk.halves[mask]))
    end
    written = written and ir:add("bor", written, halves) or halves
  end
  return written
end

local function store_chunk(ir, place, number, chunk)
  local stride, mask, floats = place.stride, chunk.masks[1], chunk.floats
  local access = places.chunk(ir, stride, number)
  local is_pair = ir.lanes == 4 and stride == 8 and floats[0] and floats[4]
  local data = is_pair and ir:add("zip", floats[0], floats[4]) or places.combine(ir, chunk.parts)
  local written, count
  if size_of(chunk.halves[mask]) < access.size / 4 then
    written = written_halves(ir, stride, number, chunk, access.size)
  end
  -- AVX2 is quick only with whole chunks. In a column, the rest can be written back as it was.
  if ir.lanes == 4 and place.source.is_column and (written or mask ~= place.valid) then
    local chosen = written or places.rows_in_chunk(ir, stride, number, mask)
    data = ir:add("blend", chosen, data, places.load_chunk(ir, place, number))
    mask, written = place.valid, nil
  end
  if not written then
    written, count = places.whole_rows(ir, stride, number, mask)
  end
  ir:effect({ place.base, written, data, count, op = "store_chunk", detail = access })
end

--- Writes fields of consecutive rows, which all have chunks and at least four bytes.
---@param ir weft.compiler.Ir
---@param list weft.compiler.Pending[]
---@param lanes weft.compiler.Node those that count
function stores.chunks(ir, list, lanes)
  local groups, by_base = {}, {}
  for _, pending in ipairs(list) do
    local base = pending.place.base
    if not by_base[base] then
      by_base[base] = { place = pending.place, chunks = {} }
      groups[#groups + 1] = by_base[base]
    end
    add_to_chunks(ir, by_base[base].chunks, pending, ir:add("both", pending.mask, lanes))
  end
  for _, group in ipairs(groups) do
    for number = 0, group.place.stride / 8 do
      if group.chunks[number] then
        store_chunk(ir, group.place, number, group.chunks[number])
      end
    end
  end
end

jit.off(true, true)

return stores
