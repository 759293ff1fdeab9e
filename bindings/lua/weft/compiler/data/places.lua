-- Where a row, or a part of one, is in memory, and the loads that read it.
--
-- A place is a value of the kind "row", whatever its shape. There are three ways to find it:
--   uniform       at `base`, for all lanes
--   consecutive   `stride` bytes apart from `base`, in the lanes of the mask `valid`
--   scattered     at `base` plus each lane's `offsets`
-- To each its `offset` is added.

local numbers = require("weft.compiler.ir.numbers")
local sites = require("weft.compiler.data.sites")

local places = {}

---@class weft.compiler.Place: weft.compiler.Value
---@field shape weft.Shape
---@field base weft.compiler.Node a word
---@field offset integer
---@field stride? integer
---@field valid? weft.compiler.Node
---@field offsets? weft.compiler.Node
---@field source weft.compiler.Source
---@field is_own? boolean each lane has the item with its own row's number

--- What all places in one column, buffer or resource share. As a value, its kind is "view".
---@class weft.compiler.Source
---@field shape weft.Shape of an item
---@field base weft.compiler.Node
---@field length? weft.compiler.Node a word
---@field is_writable? boolean
---@field is_column? boolean no other thread uses its items meanwhile
---@field is_raw? boolean Lua sees it as a pointer, without Weft's checks
---@field above? weft.Shape for weft.up, that of the rows whose addresses are its items
---@field is_carried? boolean a loop keeps its address in a variable
---@field is_private? boolean it is in the frame, so nothing needs undoing

--- A source's only item.
---@param source weft.compiler.Source|table
---@return weft.compiler.Place
function places.of(source)
  return { kind = "row", shape = source.shape, base = source.base, offset = 0, source = source }
end

--- A field or an item of a place.
---@param place weft.compiler.Place
---@param shape weft.Shape
---@param offset integer
---@return weft.compiler.Place
function places.part(place, shape, offset)
  local part = {}
  for key, value in pairs(place) do
    part[key] = value
  end
  part.shape, part.offset = shape, place.offset + offset
  return part
end

--- A place that each lane has the address of.
---@param ir weft.compiler.Ir
---@param shape weft.Shape
---@param addresses weft.compiler.Node
---@param source? weft.compiler.Source
---@return weft.compiler.Place
function places.at(ir, shape, addresses, source)
  local place = places.of({ shape = shape, base = ir:word(0) })
  place.offsets, place.source = addresses, source or place.source
  return place
end

--- Each lane's address of a place.
---@param ir weft.compiler.Ir
---@param place weft.compiler.Place
---@return weft.compiler.Node
function places.addresses(ir, place)
  local base = ir:add("wadd", place.base, ir:word(place.offset))
  local offsets = place.offsets or place.stride and ir:ramp(place.stride)
  if base.value == 0 and offsets then
    return offsets
  end
  return offsets and ir:add("iadd", ir:add("splat", base), offsets) or ir:add("splat", base)
end

-- What an index is in a given row, if it goes up by one with each row.
local function index_at(ir, index, row)
  local op = index.op
  if index.is_row or (op ~= "add" and op ~= "sub") then
    return index.is_row and row or nil
  end
  local varying = (op == "add" and index[1].is_uniform) and 2 or 1
  local other = index[3 - varying]
  local first = other.is_uniform and index_at(ir, index[varying], row)
  if first and (other.value or 0) % 1 == 0 then
    return ir:add("w" .. op, first, numbers.exact_word(ir, ir.TRUE, other))
  end
  return nil
end

local function require_inside(t, index, length)
  local ir = t.ir
  local is_below = ir:add("lt", index, numbers.from_word(ir, length))
  local is_inside = ir:add("both", ir:add("le", ir:constant(0), index), is_below)
  t:require(is_inside)
  return is_inside
end

-- One check before the loop serves for an index that follows the rows, if all of them use it.
local function require_span(t, index, length)
  local ir, rows = t.ir, t.rows
  local function splat_at(row)
    return ir:add("splat", (assert(index_at(ir, index, row))))
  end
  local starts_inside = ir:add("igt", splat_at(rows.first), ir:bits(-1, -1))
  local ends_outside = ir:add("igt", splat_at(rows.stop), ir:add("splat", length))
  ir:add("require", rows.entered, ir:add("except", starts_inside, ends_outside))
  return ir.TRUE
end

local function offsets_of(ir, index, stride)
  local is_direct = ir.lanes == 8 and not index.low_bits
  local whole = is_direct and numbers.to_integer(ir, index)
    or numbers.low_bits(ir, numbers.round(ir, "trunc", index))
  return ir:add("imul32", whole, ir:bits(stride))
end

--- An item of a source. An index that is out of bounds sends its rows back to Lua.
---@param t weft.compiler.Trace
---@param source weft.compiler.Source|table
---@param index weft.compiler.Node
---@return weft.compiler.Place
function places.item(t, source, index)
  local ir, place, stride = t.ir, places.of(source), source.shape.size
  if index.is_uniform then
    local word = numbers.word_of(ir, index)
    if not word then
      t:require(ir:add("le", ir:constant(0), index))
      word = ir:add("to_word", index)
    end
    local node = { source.base, word, source.length, t:mask(), op = "element", kind = "word" }
    node.detail, node.is_effect, ir.blank_size = stride, true, math.max(ir.blank_size, stride)
    place.base = ir:share("element" .. stride, node)
    return place
  end
  local first = t.rows and index_at(ir, index, t.rows.row)
  local check = first and t:mask() == t.rows.mask and require_span or require_inside
  local is_inside = check(t, index, source.length)
  if first then
    place.base = ir:add("wadd", source.base, ir:add("wmul", first, ir:word(stride)))
    place.stride, place.valid = stride, ir:add("both", t.rows.mask, is_inside)
    place.is_own = index == t.rows.index
  else
    place.offsets = offsets_of(ir, index, stride)
  end
  return place
end

--- An item of an array in a row.
---@param t weft.compiler.Trace
---@param array weft.compiler.Place
---@param index weft.compiler.Node
---@return weft.compiler.Place
function places.array_item(t, array, index)
  local ir, shape, known = t.ir, array.shape, t:constant(index)
  if known then
    t:require(ir:constant(known >= 0 and known < shape.length))
    return places.part(array, shape.element, math.floor(known) * shape.element.size)
  end
  require_inside(t, index, ir:word(shape.length))
  local offsets = offsets_of(ir, index, shape.element.size)
  local addresses = ir:add("iadd", places.addresses(ir, array), offsets)
  return places.at(ir, shape.element, addresses, array.source)
end

-- Consecutive rows are read as whole vectors, or chunks, and their fields are shuffled into lanes.
-- Larger rows would take more chunks than a gather takes time.
local MOST_CHUNKED = 64

--- Whether a place is reached through chunks.
---@param place weft.compiler.Place
---@return boolean
function places.has_chunks(place)
  return place.stride ~= nil and place.stride % 4 == 0 and place.stride <= MOST_CHUNKED
end

--- Where a chunk is. The last may be half a vector.
---@param ir weft.compiler.Ir
---@param stride integer
---@param chunk integer from 0
---@return weft.compiler.Access
function places.chunk(ir, stride, chunk)
  local offset = chunk * 8 * ir.lanes
  return { offset = offset, size = math.min(8 * ir.lanes, stride * ir.lanes - offset) }
end

--- Adds a `permute`, unless it would leave each half where it is.
---@param ir weft.compiler.Ir
---@param from table<integer, integer> for the halves that matter, which one each is taken from
---@param bits weft.compiler.Node
---@return weft.compiler.Node
function places.permute(ir, from, bits)
  local indices, moves = {}, false
  local is_split = ir.lanes == 4 and not (from[4] or from[5] or from[6] or from[7])
  for half = 0, 3 do
    is_split = is_split and from[half] and (from[half] >= 4) == (half >= 2)
  end
  if is_split then
    local order = from[0] + 4 * from[1] + 16 * (from[2] - 4) + 64 * (from[3] - 4)
    local node = { bits, ir:add("upper", bits), op = "shuffle", kind = "bits", detail = order }
    return ir:share("shuffle" .. order, node)
  end
  for half = 0, 2 * ir.lanes - 1 do
    indices[half + 1] = from[half] or half
    moves = moves or indices[half + 1] ~= half
  end
  return moves and ir:add("permute", ir:halves(indices), bits) or bits
end

--- Constant bits that are ones in the halves that a table has.
---@param ir weft.compiler.Ir
---@param halves table<integer, any>
---@return weft.compiler.Node
function places.choice(ir, halves)
  local list = {}
  for half = 0, 2 * ir.lanes - 1 do
    list[half + 1] = halves[half] and -1 or 0
  end
  return ir:halves(list)
end

--- Puts halves of several vectors together.
---@param ir weft.compiler.Ir
---@param parts { from: table<integer, integer>, bits: weft.compiler.Node }[] as for `permute`
---@return weft.compiler.Node
function places.combine(ir, parts)
  local bits, from = parts[1].bits, parts[1].from
  if ir.lanes == 4 or not parts[2] then
    bits = places.permute(ir, from, bits)
  end
  for number = 2, #parts do
    local part, indices = parts[number], {}
    if ir.lanes == 4 then
      local moved = places.permute(ir, part.from, part.bits)
      bits = ir:add("blend", places.choice(ir, part.from), moved, bits)
    else
      for half = 0, 15 do
        indices[half + 1] = part.from[half] and 16 + part.from[half] or from[half] or half
      end
      bits, from = ir:add("permute_two", ir:halves(indices), bits, part.bits), {}
    end
  end
  return bits
end

--- Ones in the halves of a chunk that belong to the rows of a mask.
---@param ir weft.compiler.Ir
---@param stride integer
---@param chunk integer
---@param mask weft.compiler.Node
---@return weft.compiler.Node
function places.rows_in_chunk(ir, stride, chunk, mask)
  local key, from = stride .. " " .. chunk, {}
  if not mask[key] then
    for half = 0, places.chunk(ir, stride, chunk).size / 4 - 1 do
      from[half] = 2 * math.floor((chunk * 2 * ir.lanes + half) * 4 / stride) + half % 2
    end
    mask[key] = places.permute(ir, from, ir:add("fill", mask))
  end
  return mask[key]
end

--- What a load or a store is given, to reach the whole rows of a mask in a chunk.
---@param ir weft.compiler.Ir
---@param stride integer
---@param chunk integer
---@param mask weft.compiler.Node
---@return weft.compiler.Node halves or the mask itself, if the instruction can take that
---@return weft.compiler.Node? count of the rows, if they are the first ones
function places.whole_rows(ir, stride, chunk, mask)
  local halves = ir.lanes == 8 and stride <= 8 and mask
    or places.rows_in_chunk(ir, stride, chunk, mask)
  return halves, mask.op == "first_lanes" and mask[1] or nil
end

--- Calls `visit(chunk, half in the chunk, half in the lanes)` for each half of a field's items.
--- Floats are side by side in the lower lanes, and anything else is in its own lane.
---@param ir weft.compiler.Ir
---@param place weft.compiler.Place
---@param visit fun(chunk: integer, in_chunk: integer, in_lanes: integer)
function places.each_half(ir, place, visit)
  local halves, spacing = 2 * ir.lanes, place.shape.ctype == "float" and 1 or 2
  for lane = 0, ir.lanes - 1 do
    for upper = 0, place.shape.size == 8 and 1 or 0 do
      local half = math.floor((lane * place.stride + place.offset) / 4) + upper
      visit(math.floor(half / halves), half % halves, spacing * lane + upper)
    end
  end
end

---@param ir weft.compiler.Ir
---@param place weft.compiler.Place
---@param chunk integer
---@return weft.compiler.Node
function places.load_chunk(ir, place, chunk)
  local stride = assert(place.stride)
  local halves, count = places.whole_rows(ir, stride, chunk, assert(place.valid))
  return ir:load("load_chunk", places.chunk(ir, stride, chunk), nil, place.base, halves, count)
end

local function from_chunks(ir, place)
  local sources, parts = {}, {}
  places.each_half(ir, place, function(chunk, in_chunk, in_lanes)
    sources[chunk] = sources[chunk] or {}
    sources[chunk][in_lanes] = in_chunk
  end)
  for chunk = 0, place.stride / 8 do
    if sources[chunk] then
      parts[#parts + 1] = { from = sources[chunk], bits = places.load_chunk(ir, place, chunk) }
    end
  end
  local bits = places.combine(ir, parts)
  return place.offset % 4 > 0 and ir:add("shr", bits, ir:bits(place.offset % 4 * 8)) or bits
end

-- The lanes outside the mask read zeros. An item of less than four bytes comes with the aligned
-- four around it.
local function gathered(t, place, after)
  local ir, size, mask = t.ir, place.shape.size, place.valid or t:mask()
  local blank = sites.member(t, ir.frame, "weft_lua_kernel", "blank", 8)
  local addresses = places.addresses(ir, place)
  local aligned = size < 4 and ir:add("band", addresses, ir:bits(-4, -1)) or addresses
  local safe = ir:add("select", mask, aligned, ir:add("splat", blank))
  local bits = ir:load("gather", { offset = 0, size = math.max(size, 4) }, after, safe)
  if size >= 4 then
    return size == 4 and place.shape.ctype ~= "float" and ir:add("spread", bits) or bits
  end
  local shift = ir:add("shl", ir:add("band", addresses, ir:bits(3)), ir:bits(3))
  return ir:add("shr", ir:add("spread", bits), shift)
end

--- Loads a scalar: a number for a float or a double, and otherwise bits with it at the bottom.
---@param t weft.compiler.Trace
---@param place weft.compiler.Place
---@param after? weft.compiler.Node the epoch, if the body may change it
---@return weft.compiler.Node
function places.load(t, place, after)
  local ir, shape = t.ir, place.shape
  local bits
  if places.has_chunks(place) then
    bits = from_chunks(ir, place)
  elseif place.stride or place.offsets then
    bits = gathered(t, place, after)
  elseif shape.size == 8 or shape.ctype == "float" then
    bits = ir:load("broadcast", { offset = place.offset, size = shape.size }, after, place.base)
  else
    local access = { offset = place.offset, size = shape.size, is_signed = places.is_signed(shape) }
    bits = ir:add("splat", ir:load("load_word", access, after, place.base))
  end
  return shape.ctype == "float" and ir:add("widen", bits)
    or shape.ctype == "double" and ir:add("cast", bits)
    or bits
end

---@param shape weft.Shape of an integer or an enum
---@return boolean
function places.is_signed(shape)
  return shape.kind == "enum" or shape.ctype:sub(1, 1) ~= "u"
end

jit.off(true, true)

return places
