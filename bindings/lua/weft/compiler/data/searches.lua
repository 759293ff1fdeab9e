-- ctx:within and ctx:nearest.
--
-- The lanes of a vector are mostly rows of one cell, so their circles overlap. C lists once what
-- any of them may find, in the order of a search, and a loop tests each of those against all lanes.

local C = require("weft.core")
local batches = require("weft.compiler.data.batches")
local ffi = require("ffi")
local handles = require("weft.compiler.data.handles")
local numbers = require("weft.compiler.ir.numbers")
local places = require("weft.compiler.data.places")
local scalars = require("weft.compiler.data.scalars")
local sites = require("weft.compiler.data.sites")
local types = require("weft.data.types")
local values = require("weft.compiler.front.values")

local NIL, list = values.NIL, values.list

local searches = {}

local function position_type(t)
  ---@type any
  local grid = ffi.new("weft_grid_desc")
  C.weft_grid_describe(t.job.realm.pointer, grid)
  for _, argument in ipairs(t.job.arguments or {}) do
    if argument.writable and argument.type == grid.position then
      t:decline("it searches among positions that it may change; move entities in a second system")
    end
  end
  return grid.position
end

local function search(t, service, arguments, room, sizes)
  local query, columns = handles.query(t, arguments[1])
  local x, y, radius = t:number(arguments[2]), t:number(arguments[3]), t:number(arguments[4])
  local position = position_type(t)
  local site = sites.new(t, service, function(own, frame)
    own.type, own.columns, own.target, own.room = position, columns, query.pointer, frame + room
    for column, size in pairs(sizes or {}) do
      ffi.cast("uint32_t *", own.room)[column] = size
    end
  end)
  return site, t.ir:add("lane_bits", t:mask()), x, y, radius
end

local function member(ir, op, address, name, index)
  local offset = ffi.offsetof("weft_lua_candidate", name) + 8 * (index or 0)
  return ir:load(op, { offset = offset, size = 8 }, nil, address)
end

local function hit(t, query, address, x, y, radius)
  local ir, found = t.ir, list()
  local function way(name, centre)
    local offset = ir:add("sub", ir:add("cast", member(ir, "broadcast", address, name)), centre)
    return ir:add("sub", offset, ir:add("cast", member(ir, "broadcast", address, "turns_" .. name)))
  end
  for index, argument in ipairs(query.arguments) do
    local row = member(ir, "load_word", address, "entity", 1 + (argument.column or -1))
    local function make(shape, is_there)
      local blank = sites.member(t, ir.frame, "weft_lua_kernel", "blank", 8)
      return places.of({ shape = shape, base = ir:add("if_any", is_there, row, blank) })
    end
    found[index] = argument.type and batches.term(t, argument, row, make)
      or numbers.from_word(ir, row)
  end
  local dx, dy = way("x", x), way("y", y)
  found[#found + 1], found[#found + 2] = dx, dy
  local squared = ir:add("add", ir:add("mul", dx, dx), ir:add("mul", dy, dy))
  return found, ir:add("le", squared, ir:add("mul", radius, radius))
end

---@type weft.compiler.Builtin
function searches.within(t, arguments)
  local ir, query, columns = t.ir, handles.query(t, arguments[1])
  local first = query.arguments[1]
  t.searches = true
  if first and first.optional then
    t:fault()
  elseif t.rows then
    t.rows.may_cut = true
  end
  local sizes = {}
  for _, argument in ipairs(query.arguments) do
    local shape = argument.type and types.by_id(t.job.realm, argument.type).shape
    if shape then
      sizes[argument.column], ir.blank_size = shape.size, math.max(ir.blank_size, shape.size)
    end
  end
  local site, lanes, x, y, radius = search(t, "WITHIN", arguments, ir:reserve(4 * columns), sizes)
  -- It is made even without lanes, since the loop's one round then needs something to read.
  local found = sites.call(t, site, ir.TRUE, lanes, x, y, radius)
  found.kind, found.is_uniform = "word", true
  local data, stride =
    sites.member(t, found, "weft_lua_site", "data", 8),
    ffi.sizeof("weft_lua_candidate") + 8 * columns
  local function variables(round)
    return hit(t, query, ir:add("wadd", data, ir:add("wmul", round, ir:word(stride))), x, y, radius)
  end
  local count = sites.member(t, found, "weft_lua_site", "length", 8)
  return list({ kind = "iterator", born = t:tick(), count = count, variables = variables })
end

---@type weft.compiler.Builtin
function searches.nearest(t, arguments)
  local ir, except, width = t.ir, arguments[5] or NIL, 8 * t.ir.lanes
  local access = { offset = ir:reserve(width, width), size = width }
  local site, lanes, x, y, radius = search(t, "NEAREST", arguments, access.offset)
  local left_out = except == NIL and ir:bits(0) or scalars.entity(t, except)
  local entities = sites.call(t, site, t:mask(), lanes, x, y, radius, left_out)
  local distances = ir:load("load_chunk", access, entities, ir.frame, ir:bits(-1, -1))
  entities.kind, entities.is_uniform, distances.is_uniform = "bits", not t.rows, not t.rows
  local found = list(numbers.from_integer(ir, entities), ir:add("cast", distances))
  return values.merge(ir, batches.is_there(ir, entities), found, list(NIL))
end

jit.off(true, true)

return searches
