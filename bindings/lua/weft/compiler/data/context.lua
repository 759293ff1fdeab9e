-- The fields and methods of ctx. A method here is given its arguments without the ctx.

local names = require("weft.arguments").set
local batches = require("weft.compiler.data.batches")
local commands = require("weft.compiler.data.commands")
local ffi = require("ffi")
local handles = require("weft.compiler.data.handles")
local numbers = require("weft.compiler.ir.numbers")
local places = require("weft.compiler.data.places")
local random = require("weft.compiler.data.random")
local scalars = require("weft.compiler.data.scalars")
local searches = require("weft.compiler.data.searches")
local sites = require("weft.compiler.data.sites")
local types = require("weft.data.types")
local values = require("weft.compiler.front.values")

local NIL, OF, list = values.NIL, types.OF, values.list

local context = {}

---@type weft.compiler.Value
context.CTX = { kind = "ctx" }

local function address_of(t)
  return sites.member(t, t.ir.frame, "weft_lua_kernel", "context", 8)
end

--- A member of the weft_context for the present unit, as a word.
---@param t weft.compiler.Trace
---@param member string
---@param size integer negative for a signed one
---@return weft.compiler.Node
function context.member(t, member, size)
  return sites.member(t, address_of(t), "weft_context", member, size, sites.per_unit(t))
end

--- The unit's batch, with which the weft_context starts.
---@param t weft.compiler.Trace
---@return weft.compiler.Batch
function context.batch(t)
  local function member(name, size)
    return sites.member(t, address_of(t), "weft_batch", name, size, sites.per_unit(t))
  end
  local function column(index)
    return t.ir:load("load_word", { offset = 8 * index, size = 8 }, nil, member("columns", 8))
  end
  return { count = member("count", 4), entities = member("entities", 8), column = column }
end

--- The row at an address in the weft_context. If that is NULL, the unit is left to Lua.
---@param t weft.compiler.Trace
---@param member string
---@param shape weft.Shape
---@param is_writable boolean
---@return weft.compiler.Place
function context.row(t, member, shape, is_writable)
  local ir, address = t.ir, context.member(t, member, 8)
  local length = ir:add("if_any", batches.is_there(ir, address), ir:word(1), ir:word(0))
  local source = { shape = shape, base = address, length = length, is_writable = is_writable }
  return places.item(t, source, ir:constant(0))
end

---@type table<string, fun(t: weft.compiler.Trace): any>
local FIELDS = {}

for name, member in pairs({
  tick = { "tick", 8 },
  thread_index = { "thread_index", 4 },
  thread_count = { "thread_count", 4 },
  chunk_index = { "index", 4 },
  chunk_count = { "index_count", 4 },
  color = { "color", -4 },
}) do
  FIELDS[name] = function(t)
    return numbers.from_word(t.ir, context.member(t, member[1], member[2]))
  end
end

for name, is_per_unit in pairs({ dt = false, amortized_dt = true }) do
  FIELDS[name] = function(t)
    local access = { offset = ffi.offsetof("weft_context", name), size = 8 }
    local after = is_per_unit and sites.per_unit(t) or nil
    return t.ir:add("cast", t.ir:load("broadcast", access, after, address_of(t)))
  end
end

for _, name in ipairs({ "cell_x", "cell_y" }) do
  FIELDS[name] = function(t)
    local ir, number = t.ir, numbers.from_word(t.ir, context.member(t, name, -4))
    return values.merge(ir, ir:add("le", ir:constant(0), number), number, NIL)
  end
end

function FIELDS.context(t)
  local id = t.job.context
  return context.row(t, "bound", types.by_id(t.job.realm, id ~= 0 and id or t:fault()).shape, false)
end

---@type table<string, weft.compiler.Builtin>
local METHODS = {}
for _, part in ipairs({ commands, searches }) do
  for name, method in pairs(part) do
    METHODS[name] = method
  end
end

--- ctx:random, which is also math.random.
---@param t weft.compiler.Trace
---@param arguments weft.compiler.Value
---@return weft.compiler.Value
function context.random(t, arguments)
  local ir, m, n = t.ir, arguments[1] or NIL, arguments[2] or NIL
  t.sees_batch = true
  if m == NIL and n == NIL then
    return list(random.draw(t))
  end
  local low = n == NIL and ir:constant(1) or numbers.round(ir, "floor", t:number(m))
  local high = numbers.round(ir, "floor", t:number(n == NIL and m or n))
  local span = ir:add("sub", high, low)
  t:require(ir:add("both", ir:add("le", low, high), ir:add("lt", span, ir:constant(2 ^ 53))))
  local scaled = ir:add("mul", random.draw(t), ir:add("add", span, ir:constant(1)))
  return list(ir:add("add", low, numbers.round(ir, "floor", scaled)))
end
METHODS.random = context.random

function METHODS.slice(t, arguments)
  local ir, length = t.ir, t:number(arguments[1])
  local is_whole = ir:add("eq", numbers.round(ir, "floor", length), length)
  t:require(ir:add("both", is_whole, numbers.is_below(ir, length, 2 ^ 40)))
  t:require(ir:add("le", ir:constant(0), length))
  local one, index = ir:constant(1), FIELDS.chunk_index(t)
  local count = ir:add("max", FIELDS.chunk_count(t), one)
  local share = numbers.round(ir, "floor", ir:add("div", length, count))
  local extra = ir:add("sub", length, ir:add("mul", share, count))
  local first = ir:add("add", ir:add("mul", index, share), ir:add("min", index, extra))
  local stop = ir:add("add", first, share)
  return list(first, ir:add("select", ir:add("lt", index, extra), ir:add("add", stop, one), stop))
end

-- The service leaves an address and a count in its site.
local function listed_by(t, request, shape)
  request.kind = "word"
  local site = sites.ask(t, request, t.ir.TRUE)
  local view =
    { kind = "view", shape = shape, base = sites.member(t, site, "weft_lua_site", "data", 8) }
  view.length = sites.member(t, site, "weft_lua_site", "length", 8)
  return view
end

for name, service in pairs({ read = "READ", write = "WRITE" }) do
  METHODS[name] = function(t, arguments)
    local info, is_writable = handles.type(t, arguments[1], OF.shared), name == "write"
    -- Each unit has its own copy of a resource that is reduced.
    local is_per_unit = is_writable and info.kind == "resource"
    local view =
      listed_by(t, { service = service, type = info.id, is_per_unit = is_per_unit }, info.shape)
    view.is_writable = is_writable
    return list(info.kind == "buffer" and view or places.of(view))
  end
end

local function iterator_over(t, view, stride, variables_at)
  local ir = t.ir
  local function variables(round)
    return variables_at(ir:add("wadd", view.base, ir:add("wmul", round, ir:word(stride))))
  end
  return list({ kind = "iterator", born = t:tick(), count = view.length, variables = variables })
end

function METHODS.events(t, arguments)
  local info = handles.type(t, arguments[1], OF.event)
  local request = { service = "EVENTS", type = info.id, columns = info.shape.size }
  return iterator_over(t, listed_by(t, request), info.shape.size, function(address)
    return list(places.of({ shape = info.shape, base = address }))
  end)
end

-- The service lists each cluster as its count, its entities and its columns.
function METHODS.neighbors(t, arguments)
  local query, columns = handles.query(t, arguments[1])
  local request =
    { service = "NEIGHBORS", target = query.pointer, columns = columns, is_per_unit = true }
  return iterator_over(t, listed_by(t, request), 8 * (2 + columns), function(address)
    local function column(index)
      return t.ir:load("load_word", { offset = 8 * (2 + index), size = 8 }, nil, address)
    end
    local batch = { count = column(-2), entities = column(-1), column = column }
    return list(
      numbers.from_word(t.ir, batch.count),
      unpack(batches.views(t, batch, query.arguments))
    )
  end)
end

local function ask_about(t, service, entity, info)
  local request = { service = service, kind = "bits", type = info and info.id, is_per_unit = true }
  return sites.ask_lanes(t, request, scalars.entity(t, entity))
end

function METHODS.get(t, arguments)
  local info = handles.type(t, arguments[2], OF.entity)
  local address = ask_about(t, info.kind == "tag" and "HAS" or "GET", arguments[1], info)
  return list(batches.term(
    t,
    {
      type = info.id --[[@as integer]],
      optional = true,
    },
    address,
    function(shape)
      return places.at(t.ir, shape, address)
    end
  ))
end

function METHODS.has(t, arguments)
  local info = handles.type(t, arguments[2], OF.entity)
  return list(batches.is_there(t.ir, ask_about(t, "HAS", arguments[1], info)))
end

function METHODS.alive(t, arguments)
  return list(batches.is_there(t.ir, ask_about(t, "ALIVE", arguments[1])))
end

function METHODS.parent(t, arguments)
  return list(numbers.from_integer(t.ir, ask_about(t, "PARENT", arguments[1])))
end

function METHODS.target(t, arguments)
  local info = handles.type(t, arguments[2], OF.relation)
  return list(numbers.from_integer(t.ir, ask_about(t, "TARGET", arguments[1], info)))
end

local ADVICE = {
  scratch = "use local variables, or a buffer",
  mut = "let each entity write its own rows, or use ctx:set",
  children = "let each child read its parent instead",
}

local BUILTINS = {}
for name, method in pairs(METHODS) do
  local function translate(t, arguments)
    return arguments[1] == context.CTX and method(t, list(unpack(arguments, 2))) or t:fault()
  end
  BUILTINS[name] = { kind = "builtin", translate = translate }
end

-- All that is the same for a row whichever others share its batch.
local OF_ANY_BATCH = names([[dt amortized_dt tick context read events get
  has alive parent target within nearest emit destroy set remove set_parent link unlink set_enabled
  defer]])

--- Indexes the ctx.
---@param t weft.compiler.Trace
---@param key weft.compiler.Value
---@return weft.compiler.Value
function context.get(t, key)
  t.sees_batch = t.sees_batch or not OF_ANY_BATCH[key.text]
  local name = key.text or t:fault()
  return BUILTINS[name]
    or FIELDS[name] and FIELDS[name](t)
    or t:decline(
      "it uses ctx.%s; %s",
      name,
      ADVICE[name] or "move that part to a system of its own"
    )
end

jit.off(true, true)

return context
