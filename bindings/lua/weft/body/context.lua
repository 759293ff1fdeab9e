-- The ctx that a body gets.
--
-- It is a table per body and VM, which holds its methods itself, since the JIT finds them quickest
-- there. The driver sets `dt` and clears it again. Other fields are read from C when asked for.
-- Nothing here can come back into Lua, so it all goes through the FFI and compiles.

local access = require("weft.body.access")
local arguments = require("weft.arguments")
local commands = require("weft.body.commands")
local errors = require("weft.errors")
local for_each = require("weft.body.for_each")
local lending = require("weft.body.lending")
local neighbors = require("weft.body.neighbors")
local new_table = require("table.new")
local relations = require("weft.body.relations")
local rows = require("weft.data.rows")
local search = require("weft.body.search")
local states = require("weft.body.state")
local types = require("weft.data.types")

local context_of, state_of, floor, min = states.context, states.of, math.floor, math.min

local context = {}

local methods = { neighbors = neighbors.start }

function methods.cancelled(ctx)
  local c = context_of(state_of(ctx))
  return (c.calls.cancelled(c))
end

--- math.random's forms, from the stream of a weft_context.
function context.random(c, m, n)
  local low, high = arguments.interval(m, n)
  return (arguments.within(c.calls.random(c), low, high))
end

function methods.random(ctx, m, n)
  return (context.random(context_of(state_of(ctx)), m, n))
end

function methods.slice(ctx, length)
  local c = context_of(state_of(ctx))
  arguments.integer(length, "the length to slice", 0, 2 ^ 53)
  local index, count = c.index, math.max(c.index_count, 1)
  local share = floor(length / count)
  -- The quotient of numbers near 2^53 may have been rounded up.
  share = share * count > length and share - 1 or share
  local extra = length - share * count
  local first = index * share + min(index, extra)
  return first, index < extra and first + share + 1 or first + share
end

function methods.for_each(ctx, count, body, options)
  local state = state_of(ctx)
  context_of(state)
  for_each(state.realm, state.slot, count, body, options)
end

for _, part in ipairs({ access.methods, commands, relations, search }) do
  for name, method in pairs(part) do
    methods[name] = method
  end
end

local fields = {}

for name, member in pairs({
  dt = "dt",
  amortized_dt = "amortized_dt",
  thread_index = "thread_index",
  thread_count = "thread_count",
  chunk_index = "index",
  chunk_count = "index_count",
  color = "color",
}) do
  fields[name] = function(c)
    return c[member]
  end
end

function fields.tick(c)
  return (tonumber(c.tick))
end

function fields.cell_x(c)
  return c.cell_x >= 0 and c.cell_x or nil
end

function fields.cell_y(c)
  return c.cell_y >= 0 and c.cell_y or nil
end

function fields.scratch(_, state)
  local shared = state.spec.shared
  if not shared.scratch then
    shared.scratch = {}
  end
  return shared.scratch
end

function fields.context(c, state)
  local spec = state.spec
  if not spec.context then
    errors.fail("%s has no ctx.context; declare it with context = T", spec.title)
  elseif not state.bound then
    local info = types.by_id(state.realm, spec.context)
    local is_parallel = spec.capture and not spec.is_whole
    state.bound = rows.keeper(is_parallel and info.const_pointer or info.row_pointer, true)
  end
  local row = state.bound(c.bound)
  return state.lender and state.lender.lend(row) or row
end

---@return any never
local function refuse_field(key)
  local names = {}
  for _, part in ipairs({ fields, methods }) do
    for name in pairs(part) do
      names[name] = true
    end
  end
  return errors.fail("ctx has no field %s%s", errors.show(key), arguments.suggest(key, names))
end
jit.off(refuse_field)

local Context = {
  __index = function(ctx, key)
    local field, state = fields[key] or refuse_field(key), ctx["#body"]
    return (field(context_of(state), state))
  end,
  __newindex = function(_, key)
    errors.fail("ctx.%s cannot be set; keep things in ctx.scratch", tostring(key))
  end,
  __tostring = function(ctx)
    return "the ctx of " .. ctx["#body"].spec.title
  end,
}
errors.handles[Context] = true

-- Room for the methods, since growing a ctx takes longer than filling it.
local CTX_SLOTS = 64

---@param value any
---@return boolean
function context.is_context(value)
  return getmetatable(value) == Context
end

---@param realm weft.Realm
---@param slot any
---@param spec weft.Spec
---@return weft.BodyState
function context.new(realm, slot, spec)
  local state = { realm = realm, slot = slot, spec = spec }
  state.searches, state.link_steps = {}, { targets = {}, sources = {} }
  state.reads, state.writes, state.events, state.walks, state.follow_ups = {}, {}, {}, {}, {}
  spec.shared = spec.shared or {}
  ---@type table<string, any>
  local ctx = new_table(0, CTX_SLOTS)
  ctx["#body"], ctx.dt = state, 0
  for name, method in pairs(methods) do
    ctx[name] = method
  end
  state.ctx = setmetatable(ctx, Context)
  if realm.debug then
    lending.start(state)
  end
  return state
end
jit.off(context.new)

return context
