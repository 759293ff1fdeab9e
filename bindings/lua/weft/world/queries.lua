-- The owner's queries. The same terms give the same query, so none needs freeing before the world.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local leases = require("weft.data.leases")
local listed = require("weft.data.listed")
local loops = require("weft.body.loops")
local parameters = require("weft.body.parameters")
local reentry = require("weft.reentry")
local source = require("weft.source")
local states = require("weft.world.state")
local terms = require("weft.data.terms")
local types = require("weft.data.types")
local value_lists = require("weft.data.values")
local wire = require("weft.capture.wire")
local world_loops = require("weft.world.loops")

local check = errors.check

---@class weft.QueryInfo
---@field pointer any false once the core has freed it
---@field arguments weft.Argument[]
---@field term_count integer
---@field reader? fun(entity: integer, ...): ... see data/listed.lua
---@field world? weft.WorldState in the owner VM, as are the next two
---@field key? string
---@field loops? table<string, table<number, weft.QueryLoop>> by kind and the function's code

---@class weft.QueryLoop
---@field run function
---@field iterator any
---@field slot any
---@field anchors any[]
---@field is_busy boolean
---@field spare? weft.QueryLoop for a call inside this one

local methods = {}
local Query = {
  __index = methods,
  __tostring = function()
    return "a query"
  end,
}
errors.handles[Query] = true

local function query_of(handle)
  if getmetatable(handle) ~= Query then
    errors.fail("this is a method of a query; call it with a colon")
  end
  local query = handle["#query"]
  if not (query.world.pointer and query.pointer) then
    errors.fail("this query is gone: its world is closed, or its script failed to load")
  end
  return query
end

local LOOP = [[
local function advance()
  current[0] = next_batch(iterator[0])
  return current[0] ~= nil
end
return function(body)
  $code
end
]]

local function new_loop(query, kind)
  local values = {
    current = ffi.new("const weft_batch *[1]"),
    iterator = ffi.new("weft_iterator *[1]"),
    next_batch = C.weft_iterator_next,
    slot = ffi.new("weft_lua_slot"),
    anchors = {},
  }
  values.lender = query.world.debug and leases.lender(values.slot) or nil
  local code = loops[kind](query.world, query.arguments, values, "current[0]")
  return {
    run = source.run(
      kind,
      values,
      source.fill(LOOP, { code = loops.pull(kind, "advance()", code) })
    ),
    iterator = values.iterator,
    slot = values.slot,
    anchors = values.anchors,
    is_busy = false,
  }
end

local function free_loop(query, kind, key)
  local loop = query.loops[kind][key]
  if not loop then
    loop = new_loop(query, kind)
    query.loops[kind][key] = loop
  end
  while loop.is_busy do
    loop.spare = loop.spare or new_loop(query, kind)
    loop = loop.spare
  end
  return loop
end

---@type any, any
local area, count = ffi.new("weft_area"), ffi.new("uint32_t[1]")

local function begin_all(query, iterator)
  return (C.weft_query_begin(query, nil, iterator))
end

local function begin_in(query, iterator, x0, y0, x1, y1)
  area.x0, area.y0, area.x1, area.y1 = x0, y0, x1, y1
  return (C.weft_query_begin(query, area, iterator))
end

local function begin_within(query, iterator, x, y, radius)
  return (C.weft_query_begin_within(query, x, y, radius, iterator))
end

local function begin_sorted(query, iterator, id, field)
  return (C.weft_query_begin_sorted(query, id, field, iterator))
end

local function iterate(handle, kind, fn, begin, a, b, c, d)
  local query = query_of(handle)
  local state = query.world
  local loop = free_loop(query, kind, glue.code_key(arguments.callback(fn, "the loop's body")))
  check(begin(query.pointer, loop.iterator, a, b, c, d))
  loop.is_busy, state.loops_open = true, state.loops_open + 1
  local failed, raised = glue.protect(errors.pass, loop.run, fn)
  C.weft_lua_expire(loop.slot)
  loop.is_busy = false
  local status = glue.iterator_end(loop.iterator)
  state.loops_open = state.loops_open - 1
  states.settle(state, failed and 0 or status)
  if failed and type(raised) == "string" then
    local leading = kind == "batch" and { "n" } or {}
    error(parameters.explain(raised, state, fn, leading, query.arguments), 0)
  elseif failed then
    error(raised, 0)
  end
end

function methods.each(handle, fn)
  iterate(handle, "each", fn, begin_all)
end

function methods.batch(handle, fn)
  iterate(handle, "batch", fn, begin_all)
end

function methods.each_in(handle, x0, y0, x1, y1, fn)
  x0, y0 = arguments.number(x0, "x0"), arguments.number(y0, "y0")
  x1, y1 = arguments.number(x1, "x1"), arguments.number(y1, "y1")
  iterate(handle, "each", fn, begin_in, x0, y0, x1, y1)
end

function methods.within(handle, x, y, radius, fn)
  arguments.circle(x, y, radius)
  iterate(handle, "each", fn, begin_within, x, y, radius)
end

function methods.sorted(handle, component, field, fn)
  local id = types.info(query_of(handle).world, component, types.OF.entity).id
  iterate(handle, "each", fn, begin_sorted, id, arguments.text(field, "the field to sort by"))
end

function methods.parallel_each(handle, body, options)
  local query = query_of(handle)
  world_loops.run(query.world, 0, body, options, query)
end

---@type any, any
local nearest, distance = ffi.new("weft_entity[1]"), ffi.new("double[1]")

function methods.nearest(handle, x, y, radius, except)
  local query = query_of(handle)
  arguments.circle(x, y, radius)
  except = type(except) == "nil" and 0 or arguments.entity(except)
  check(C.weft_query_nearest(query.pointer, x, y, radius, except, nearest, distance))
  local length = distance[0]
  local entity = tonumber(nearest[0])
  if entity == 0 then
    return nil
  end
  return entity, length
end

function methods.count(handle)
  check(C.weft_query_count(query_of(handle).pointer, count))
  return count[0]
end

local Ids = ffi.typeof("weft_entity[?]")

function methods.iter(handle)
  local query, most = query_of(handle), methods.count(handle)
  listed.check_first(query, "query:iter")
  local ids = Ids(most)
  check(C.weft_query_list(query.pointer, ids, most, count))
  return (listed.loop(query.world, query, ids, 0, count[0] - 1))
end

function methods.first(handle)
  local query = query_of(handle)
  check(C.weft_query_list(query.pointer, nearest, 1, count))
  if count[0] == 0 then
    return nil
  end
  return listed.read(query.world, query, tonumber(nearest[0]) --[[@as integer]])
end

function methods.set(handle, component, fields)
  local query = query_of(handle)
  local seen = reentry.note()
  value_lists.one(query.world, component, fields)
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.set, handle, component, fields)
  end
  states.settle(query.world, glue.query_set_all(query.pointer, value_lists.list))
end

function methods.remove(handle, component)
  local query = query_of(handle)
  local id = types.info(query.world, component, types.OF.held).id
  states.settle(query.world, glue.query_remove_all(query.pointer, id))
end

function methods.destroy(handle, extra)
  local query = query_of(handle)
  if type(extra) ~= "nil" then
    errors.fail("query:destroy destroys every match, and takes no argument; use world:destroy(e)")
  end
  states.settle(query.world, glue.query_destroy_all(query.pointer))
end

local queries = {}

--- world:query.
function queries.query(world, list)
  local state = states.of(world)
  local items, given = terms.compile(state, list, "the query")
  local key = wire.encode({ items, given })
  if not state.query_handles[key] then
    ---@type any
    local made = ffi.new("weft_query *[1]")
    check(C.weft_query_create(state.pointer, ffi.new("weft_term[?]", #items, items), #items, made))
    local query = { world = state, pointer = made[0], arguments = given, key = key }
    query.loops, query.term_count = { each = {}, batch = {} }, #items
    local handle = setmetatable({ ["#query"] = query }, Query)
    state.query_handles[key], state.queries[handle] = handle, query
    if state.stage then
      table.insert(state.stage.queries, handle)
    end
  end
  return state.query_handles[key]
end
jit.off(queries.query)

return queries
