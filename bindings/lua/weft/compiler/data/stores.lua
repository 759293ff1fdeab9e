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
      local data = places.permute(ir, from, bits)
      chunk = chunk or { masks = {}, halves = {}, floats = {} }
      chunk.floats[place.offset] = place.shape.ctype == "float" and bits or nil
      chunk.data = chunk.data and ir:add("blend", places.choice(ir, from), data, chunk.data) or data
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

local function store_chunk(ir, place, number, chunk)
  local access, data, written = places.chunk(ir, place.stride, number), chunk.data, nil
  if ir.lanes == 4 and place.stride == 8 and chunk.floats[0] and chunk.floats[4] then
    data = ir:add("zip", chunk.floats[0], chunk.floats[4])
  end
  for _, mask in ipairs(chunk.masks) do
    local halves, count = places.rows_in_chunk(ir, place.stride, number, mask), 0
    for _ in pairs(chunk.halves[mask]) do
      count = count + 1
    end
    if count < access.size / 4 then
      halves = ir:add("band", halves, places.choice(ir, chunk.halves[mask]))
    end
    written = written and ir:add("bor", written, halves) or halves
  end
  -- AVX2 is quick only with whole chunks. In a column, the rest can be written back as it was.
  local whole = places.rows_in_chunk(ir, place.stride, number, place.valid)
  if ir.lanes == 4 and place.source.is_column and written ~= whole then
    data, written = ir:add("blend", written, data, places.load_chunk(ir, place, number)), whole
  end
  ir:effect({ place.base, written, data, op = "store_chunk", detail = access })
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
