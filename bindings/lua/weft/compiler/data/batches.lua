-- What a body is given for the terms of a query: rows in `each`, and views in `batch` and in a loop
-- over neighbours.

local places = require("weft.compiler.data.places")
local scalars = require("weft.compiler.data.scalars")
local structs = require("weft.compiler.data.structs")
local types = require("weft.data.types")
local values = require("weft.compiler.front.values")

local batches = {}

--- The words of a weft_batch.
---@class weft.compiler.Batch
---@field count weft.compiler.Node
---@field entities weft.compiler.Node
---@field column fun(index: integer): weft.compiler.Node

--- The lanes in which an address is not NULL.
---@param ir weft.compiler.Ir
---@param address weft.compiler.Node bits or a word
---@return weft.compiler.Node
function batches.is_there(ir, address)
  return ir:add("igt", address.kind == "word" and ir:add("splat", address) or address, ir:bits(0))
end

--- The value for a term with a type, whose data is at an address if the entity has it.
---@param t weft.compiler.Trace
---@param argument { type: integer, optional: boolean? }
---@param address weft.compiler.Node
---@param make fun(shape: weft.Shape, is_there: weft.compiler.Node): weft.compiler.Value
---@return weft.compiler.Value
function batches.term(t, argument, address, make)
  local ir, info = t.ir, types.by_id(t.job.realm, argument.type)
  local is_there = argument.optional and batches.is_there(ir, address) or ir.TRUE
  local value = (info.kind == "tag" or info.kind == "relation") and ir.TRUE
    or info.kind == "component" and make(info.shape, is_there)
    or values.unknown(("it uses the %s %s"):format(info.kind, info.name))
  return values.merge(ir, is_there, value, values.NIL)
end

local function columns_of(t, batch, arguments, convert)
  local list = values.list()
  for index, argument in ipairs(arguments) do
    local address = argument.type and batch.column(argument.column) or batch.entities
    local function make(shape, is_there, above)
      local view = { kind = "view", shape = shape, base = address, is_column = true }
      view.length = t.ir:add("if_any", is_there, batch.count, t.ir:word(0))
      view.is_writable, view.above = argument.writable, above
      return convert(view, is_there)
    end
    if argument.above then
      local function make_above(shape, is_there)
        return make(scalars.ID, is_there, shape)
      end
      list[index] = batches.term(t, { type = argument.type }, address, make_above)
    else
      list[index] = argument.type and batches.term(t, argument, address, make)
        or make(scalars.ID, t.ir.TRUE)
    end
  end
  return list
end

--- The views of a batch.
---@param t weft.compiler.Trace
---@param batch weft.compiler.Batch
---@param arguments weft.Argument[]
---@return weft.compiler.Value list
function batches.views(t, batch, arguments)
  return columns_of(t, batch, arguments, function(view)
    local shape = view.shape
    view.is_raw = not (
      t.job.realm.checks
      or shape == scalars.ID
      or shape.has_enum
      or shape.owns_memory
    )
    return view
  end)
end

--- Each lane's own rows. The loop over the rows must be open.
---@param t weft.compiler.Trace
---@param batch weft.compiler.Batch
---@param arguments weft.Argument[]
---@return weft.compiler.Value list
function batches.rows(t, batch, arguments)
  local ir, rows = t.ir, assert(t.rows)
  return columns_of(t, batch, arguments, function(view, is_there)
    local place, stride = places.of(view), view.shape.size
    place.base = ir:add("wadd", view.base, ir:add("wmul", rows.row, ir:word(stride)))
    place.stride, place.valid, place.is_own = stride, ir:add("both", rows.mask, is_there), true
    return structs.value(t, place)
  end)
end

jit.off(true, true)

return batches
