-- Loops of the owner VM over entities that were listed beforehand. They hold nothing open and give
-- views that follow their rows, so the loop's body may change the world, or leave.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")
local followers = require("weft.data.followers")
local source = require("weft.source")
local types = require("weft.data.types")

local listed = {}

--- Raises for a query whose first argument can be nil, at which a `for` would stop.
---@param query weft.QueryInfo
---@param what string
function listed.check_first(query, what)
  if query.arguments[1] and query.arguments[1].optional then
    errors.fail(
      "%s cannot give an optional term first, since nil there means the end; put weft.Entity or "
        .. "a required term before it",
      what
    )
  end
end

---@type any
local row = ffi.new("const uint32_t *[1]")
local row_pointer = ffi.cast("const void **", row)

local function value_of(realm, info, entity, writable, optional)
  if info.kind == "object" then
    errors.check(C.weft_entity_get(realm.pointer, entity, info.id, row_pointer))
    if row[0] == nil then
      return nil
    end
    return realm.objects.values[row[0][0]]
  elseif optional and not C.weft_entity_has(realm.pointer, entity, info.id) then
    return nil
  end
  return info.kind ~= "component" or followers.of_entity(realm, info, entity, writable)
end

local function above(realm, entity, relation)
  if relation == 0 then
    return (tonumber(C.weft_entity_parent(realm.pointer, entity)))
  end
  return (tonumber(C.weft_entity_target(realm.pointer, entity, relation)))
end

local function new_reader(realm, query)
  local values, results = { value_of = value_of, above = above, realm = realm }, {}
  for index, argument in ipairs(query.arguments) do
    local text = "(value_of(realm, info%d, %s, %s, %s)),"
    local owner = argument.above and ("above(realm, entity, %d)"):format(argument.above) or "entity"
    values["info" .. index] = argument.type and types.by_id(realm, argument.type)
    results[index] = argument.type
        and text:format(index, owner, argument.writable, argument.optional)
      or "entity,"
  end
  local code = results[1] and "return function(entity, ...) return $results ... end"
    or "return function(_, dx, dy) if dx then return dx, dy end return true end"
  query.reader =
    source.run("listed", values, source.fill(code, { results = table.concat(results) }))
  return query.reader
end
jit.off(new_reader)

--- The query's arguments for one of its matches; or true, if it has none.
---@param realm weft.Realm
---@param query weft.QueryInfo
---@param entity integer
---@return any ...
function listed.read(realm, query, entity)
  return (query.reader or new_reader(realm, query))(entity)
end

-- Apart from the iterator, so that the JIT sees no loop there while every entity matches.
local function next_match(query, ids, at, last)
  repeat
    at = at + 1
  until at > last or C.weft_query_has(query.pointer, ids[at])
  return at
end

--- Makes the iterator of a `for`. It passes over the entities that no longer match.
---@param realm weft.Realm
---@param query weft.QueryInfo
---@param ids any a list or an array
---@param first integer
---@param last integer
---@param extras? number[] two for each entity, which follow its arguments
---@return fun(): ...
function listed.loop(realm, query, ids, first, last, extras)
  local read, at = query.reader or new_reader(realm, query), first - 1
  return function()
    if not (realm.pointer and query.pointer) then
      errors.fail("this query is gone: its world is closed, or its script failed to load")
    end
    at = at + 1
    if at <= last and not C.weft_query_has(query.pointer, ids[at]) then
      at = next_match(query, ids, at, last)
    end
    if at > last then
      return nil
    elseif extras then
      return read(ids[at], extras[2 * at - 1], extras[2 * at])
    end
    return read(tonumber(ids[at]) --[[@as integer]])
  end
end

return listed
