-- Between a Lua value and what a field holds. In the IR that is a number for a float or a double,
-- and bits for any other field.

local numbers = require("weft.compiler.ir.numbers")
local places = require("weft.compiler.data.places")
local values = require("weft.compiler.front.values")

local scalars = {}

--- The shape of an entity in a batch, or of another 64-bit integer that Lua sees as a number.
---@type any
scalars.ID = { kind = "scalar", ctype = "id", size = 8, label = "the entity", signature = "id" }

local MOST_NAMES = 64
local FORMATS = { float = "float", double = "double", bool = "unsigned", id = "unsigned" }

--- How a `scatter` writes a field; nil for one that the compiler does not know.
---@param shape weft.Shape
---@return "float"|"double"|"signed"|"unsigned"|nil
function scalars.format(shape)
  if shape.kind == "enum" or shape.wrap then
    return places.is_signed(shape) and "signed" or "unsigned"
  end
  return FORMATS[shape.ctype]
end

---@param t weft.compiler.Trace
---@param shape weft.Shape
function scalars.check(t, shape)
  if not scalars.format(shape) then
    t:decline("it uses the %s %s; move that part to a system of its own", shape.kind, shape.label)
  elseif shape.names and #shape.names > MOST_NAMES then
    t:decline("it uses %s, which has over %d names; use an integer", shape.label, MOST_NAMES)
  end
end

--- Leaves the rows to Lua if C has put a number into an enum that has no name.
---@param t weft.compiler.Trace
---@param shape weft.Shape
---@param held weft.compiler.Node
function scalars.require_valid(t, shape, held)
  local ir = t.ir
  if shape.kind == "enum" then
    t:require(ir:add("igt", ir:bits(#shape.names), ir:add("band", held, ir:bits(-1))))
  end
end

local function name_of(ir, shape, held)
  local number, names = ir:add("band", held, ir:bits(-1)), {}
  for index, name in ipairs(shape.names) do
    names[index] =
      { when = ir:add("ieq", number, ir:bits(index - 1)), value = values.literal(ir, name) }
  end
  return values.union(names)
end

--- The value that Lua reads from a field.
---@param ir weft.compiler.Ir
---@param shape weft.Shape
---@param held weft.compiler.Node
---@return any
function scalars.read(ir, shape, held)
  local ctype = shape.ctype
  if shape.kind == "enum" then
    return name_of(ir, shape, held)
  elseif ctype == "double" then
    return held
  elseif ctype == "float" then
    return ir:add("widen", ir:add("narrow", held))
  elseif ctype == "id" then
    return numbers.from_integer(ir, held)
  elseif ctype == "bool" then
    return ir:add("igt", ir:add("band", held, ir:bits(255)), ir:bits(0))
  elseif shape.size == 8 then
    return { kind = places.is_signed(shape) and "int64" or "uint64", bits = held }
  elseif held.op == "splat" and held[1].op == "load_word" then
    return numbers.from_word(ir, held[1])
  end
  return numbers.from_low_bits(ir, held, shape.size, places.is_signed(shape))
end

--- The bits that a number leaves in an integer field, if its magnitude is below numbers.LIMIT.
---@param ir weft.compiler.Ir
---@param shape weft.Shape
---@param number weft.compiler.Node
---@return weft.compiler.Node
function scalars.integer(ir, shape, number)
  return shape.size <= 4 and numbers.low_bits(ir, numbers.round(ir, "trunc", number))
    or numbers.to_integer(ir, number)
end

local function as_bits(ir, node)
  return node.kind == "bits" and node or ir:add("recast", node)
end

local function hold(t, value, shape, is_raw)
  local ir, kind, format = t.ir, value.kind, scalars.format(shape)
  if kind == "union" then
    return t:each(value, hold, shape, is_raw)
  elseif kind == "nil" then
    t:fault()
  elseif shape.kind == "enum" then
    if kind == "string" then
      return ir:bits(shape.numbers[value.text] or t:fault())
    end
  elseif shape.ctype == "bool" then
    if kind == "boolean" then
      return ir:add("band", ir:add("fill", value), ir:bits(1))
    end
  elseif format == "float" or format == "double" then
    if kind == "number" then
      return value
    end
  elseif kind == "int64" or kind == "uint64" then
    return value.bits
  elseif kind == "number" then
    t:require(numbers.is_below(ir, value, numbers.LIMIT))
    local bits = as_bits(ir, scalars.integer(ir, shape, value))
    -- Through a raw pointer, what does not fit is left to the FFI.
    if is_raw and shape.size == 8 then
      t:require(ir:add("le", ir:constant(0), value))
    elseif is_raw then
      t:require(ir:add("eq", scalars.read(ir, shape, bits), numbers.round(ir, "trunc", value)))
    end
    return bits
  end
  return t:decline(
    "%s",
    value.reason or ("it stores %s in %s"):format(values.describe(value), shape.label)
  )
end

--- What a field holds once a value is assigned to it.
---@param t weft.compiler.Trace
---@param shape weft.Shape
---@param value weft.compiler.Value
---@param is_raw? boolean
---@return weft.compiler.Node
function scalars.hold(t, shape, value, is_raw)
  scalars.check(t, shape)
  return hold(t, value, shape, is_raw)
end

--- The bits of an argument that must be an entity.
---@param t weft.compiler.Trace
---@param value weft.compiler.Value?
---@return weft.compiler.Node
function scalars.entity(t, value)
  local ir, number = t.ir, t:number(value)
  local is_whole = ir:add("eq", numbers.round(ir, "floor", number), number)
  t:require(ir:add("both", is_whole, numbers.is_below(ir, number, numbers.LIMIT)))
  return numbers.to_integer(ir, number)
end

jit.off(true, true)

return scalars
