-- ctx:neighbors. An `each` body asks once per entity and gets the same answer for a whole cluster,
-- so the core is asked once and the loops walk a list of ready views.

local errors = require("weft.errors")
local ffi = require("ffi")
local source = require("weft.source")
local states = require("weft.body.state")
local views = require("weft.data.views")

local neighbors = {}

-- Loops may nest, and may be left early, so each takes the next of a stack of cursors. One that
-- ends frees those above it, and a new cluster frees all.
local WALK = [[
local clusters, columns, cursors, sizes = {}, {}, {}, { count = 0, top = 0 }

local function take(count)
  if not clusters[count] then clusters[count], columns[count] = {}, new_columns() end
  local cluster, column, n = clusters[count], columns[count], walk.batch.count
  cluster[1] = n
  $takes
end

local function advance()
  local c = slot.context
  return (c.calls.neighbors(c, query, walk))
end

local function gather()
  context_of(state)
  fill(walk, $size)
  local count = 0
  for _ = 1, 1e15 do
    if not advance() then break end
    count = count + 1
    take(count)
  end
  check(slot.context)
  sizes.count, sizes.top = count, 0
  open(marker, cast(VOID, slot.context.batch.entities), 0, slot)
end

local function step(ticket)
  local position = cursors[ticket] + 1
  if position > sizes.count then
    sizes.top = ticket - 1
    return nil
  end
  cursors[ticket] = position
  local cluster = clusters[position]
  return $results
end

return function()
  if marker["#live"] == 0 or marker["#data"] ~= slot.context.batch.entities then gather() end
  local ticket = sizes.top + 1
  sizes.top, cursors[ticket] = ticket, 0
  return step, ticket
end
]]

local function new_walk(state, handle)
  local realm = state.realm
  local query = realm.queries[handle]
  states.context(state)
  if not query then
    errors.expected("the argument of ctx:neighbors", "a query of this world", handle)
  end
  local takes, results = {}, { "cluster[1]" }
  for index, argument in ipairs(query.arguments) do
    local from = argument.column and ("columns[%d]"):format(argument.column) or "entities"
    local text = "cluster[%d] = bind(column[%d], walk.batch.%s, n, slot)"
    takes[index] = text:format(index + 1, index, from)
    results[index + 1] = ("cluster[%d]"):format(index + 1)
  end
  local function new_columns()
    local columns = {}
    for index, argument in ipairs(query.arguments) do
      columns[index] = views.column(realm, argument, state.lender)
    end
    return columns
  end
  local code = source.fill(WALK, {
    takes = table.concat(takes, "\n"),
    results = table.concat(results, ", "),
    size = assert(ffi.sizeof("weft_neighbors")),
  })
  state.walks[handle] = source.run("neighbors", {
    VOID = ffi.typeof("void *"),
    bind = views.bind,
    cast = ffi.cast,
    check = states.check,
    context_of = states.context,
    fill = ffi.fill,
    marker = views.marker(),
    new_columns = new_columns,
    open = views.open,
    query = query.pointer,
    slot = state.slot,
    state = state,
    walk = ffi.new("weft_neighbors"),
  }, code)
  return state.walks[handle]
end

---@param ctx table
---@param handle any
---@return function step
---@return integer ticket
function neighbors.start(ctx, handle)
  local state = states.of(ctx)
  local step, ticket = (state.walks[handle] or new_walk(state, handle))()
  return step, ticket
end

return neighbors
