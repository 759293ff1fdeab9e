-- ctx:within and ctx:nearest. The core finds the hits, many at a time, and a loop steps through
-- them without making garbage.
--
-- Loops may nest, and Lua does not tell when one is left early. So each takes the next place in a
-- ring, and a loop that steps frees the places after its own. The loop's ticket is a number that
-- says which place it has, and shows whether the ring has come round and taken that away.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local listed = require("weft.data.listed")
local rows = require("weft.data.rows")
local source = require("weft.source")
local states = require("weft.body.state")
local types = require("weft.data.types")
local views = require("weft.data.views")

local check, context_of, state_of, tonumber = states.check, states.context, states.of, tonumber

local methods = {}

local PLACES = C.WEFT_MAX_ITERATIONS
local Place = ffi.typeof("struct { double ticket; int32_t given; weft_hits hits; }")

-- `places` is by number from 1, and filled as loops need them.
---@type any, any
local places, ring = {}, ffi.new("struct { double serial; int32_t top; }")

local function take_place()
  local top = ring.top % PLACES + 1
  if not places[top] then
    places[top] = Place()
  end
  local place, serial = places[top], ring.serial + 1
  place.ticket, place.given, ring.top, ring.serial = serial * 512 + top, 0, top, serial
  return place
end

local function refuse_step(marker, ticket, first)
  if marker["#live"] == 0 or ticket < first[0] then
    errors.fail("this loop over ctx:within goes on after its body returned")
  end
  errors.fail(
    "this loop over ctx:within cannot go on: past the limit of %d, searches inside one of its "
      .. "steps were left early; use ctx:nearest for those, or let them finish",
    PLACES - 1
  )
end
jit.off(refuse_step)

local LOOP = [[
local function step(ticket)
  local number = band(ticket, 511)
  local place = places[number]
  if place.ticket ~= ticket or marker["#live"] == 0 or ticket < first[0] then
    refuse_step(marker, ticket, first)
  end
  local i = place.given
  if i == place.hits.count then
    if place.hits.is_last or not more(state, place) then
      ring.top = number - 1
      return nil
    end
    i = 0
  end
  place.given, ring.top = i + 1, number
  local hits, at = place.hits, i * $terms
  return $results hits.dx[i], hits.dy[i]
end

return function(c, x, y, radius)
  local place = take_place()
  if marker["#live"] == 0 then
    open(marker, nil, 0, state.slot)
    first[0] = place.ticket
  end
  c.calls.within(c, query, x, y, radius, place.hits)
  check(c)
  return step, place.ticket
end
]]

local function more(state, place)
  local c = context_of(state)
  local found = c.calls.more_hits(c, place.hits)
  check(c)
  place.given = 0
  return found
end

-- A row that a loop hands to its body is an allocation, unless it was kept from an earlier time.
local MOST_KEPT = 2 ^ 18
local keeper_of = rows.derive("hits", function(shape, writable, checked)
  return rows.keeper(rows.pointer(shape, writable, checked), true, MOST_KEPT)
end)

local SLOT = ffi.typeof("const uint32_t *")

-- Gives `values` what one argument needs, and returns the expression for it.
local function provide(realm, values, index, argument)
  if not argument.type then
    return "tonumber(cast(IDS, hits.entities)[i])"
  end
  local info, name = types.by_id(realm, argument.type), "row" .. index
  local address = ("hits.rows[at + %d]"):format(argument.column)
  if info.kind == "tag" then
    return address .. " ~= nil or nil"
  elseif info.kind == "object" then
    values[name] = function(slot)
      return realm.objects.values[ffi.cast(SLOT, slot)[0]]
    end
  else
    values[name] = keeper_of(info.shape, argument.writable, realm.checks)
  end
  if argument.optional then
    local present = values[name]
    values[name] = function(row)
      if row == nil then
        return nil
      end
      return (present(row))
    end
  end
  return ("%s(%s)"):format(name, address)
end

local function new_loop(state, query)
  local values = {
    IDS = ffi.typeof("const int64_t *"),
    band = bit.band,
    cast = ffi.cast,
    check = check,
    first = ffi.new("double[1]"),
    marker = views.marker(),
    more = more,
    open = views.open,
    places = places,
    query = query.pointer,
    refuse_step = refuse_step,
    ring = ring,
    state = state,
    take_place = take_place,
    tonumber = tonumber,
  }
  local results = {}
  for index, argument in ipairs(query.arguments) do
    results[index] = provide(state.realm, values, index, argument) .. ","
  end
  local parts = { terms = query.term_count, results = table.concat(results) }
  return source.run("within", values, source.fill(LOOP, parts))
end
jit.off(new_loop)

-- An exclusive body may change the world inside the loop, so that loop goes by ids.
local function new_listed_loop(state, query)
  return function(c, x, y, radius)
    local place, ids, extras, count = take_place(), {}, {}, 0
    local hits, top = place.hits, ring.top
    local found = c.calls.within(c, query.pointer, x, y, radius, hits)
    while found do
      for i = 0, hits.count - 1 do
        count = count + 1
        ids[count] = tonumber(hits.entities[i])
        extras[2 * count - 1], extras[2 * count] = hits.dx[i], hits.dy[i]
      end
      found = c.calls.more_hits(c, hits)
    end
    ring.top = top - 1
    check(c)
    return (listed.loop(state.realm, query, ids, 1, count, extras))
  end
end

local function query_of(state, handle, what)
  local query = state.realm.queries[handle]
  if not query then
    errors.expected("the first argument of " .. what, "a query of this world", handle)
  end
  return query
end

local function open_loop(state, handle)
  local query = query_of(state, handle, "ctx:within")
  listed.check_first(query, "ctx:within")
  state.searches[handle] = (state.spec.exclusive and new_listed_loop or new_loop)(state, query)
  return state.searches[handle]
end
jit.off(open_loop)

function methods.within(ctx, handle, x, y, radius)
  local state = state_of(ctx)
  local c, begin = context_of(state), state.searches[handle] or open_loop(state, handle)
  arguments.circle(x, y, radius)
  local step, ticket = begin(c, x, y, radius)
  return step, ticket
end

---@type any
local distance = ffi.new("double[1]")

function methods.nearest(ctx, handle, x, y, radius, except)
  local state = state_of(ctx)
  local c, query = context_of(state), query_of(state, handle, "ctx:nearest")
  arguments.circle(x, y, radius)
  except = type(except) == "nil" and 0 or arguments.entity(except)
  local entity = tonumber(c.calls.nearest(c, query.pointer, x, y, radius, except, distance))
  if entity == 0 then
    check(c)
    return nil
  end
  return entity, distance[0]
end

return methods
