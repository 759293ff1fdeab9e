-- Lists of an entity's targets and sources, and walks over them, for the world and for ctx.

local C = require("weft.core")
local ffi = require("ffi")
local reentry = require("weft.reentry")

local tonumber = tonumber

local links = {}

--- Copies some of a list, as weft_entity_targets does. It takes a weft_world or a weft_context.
---@alias weft.LinkReader fun(from: any, entity: integer, relation: integer, previous: integer,
--- others: any, capacity: integer): integer

local ROOM = 64
-- Ids are below 2^46, and a signed one is the quicker to convert.
---@type any
local found = ffi.new("int64_t[?]", ROOM)
local room = ffi.cast("weft_entity *", found)

local function fill(list, read, from, entity, relation)
  local length, previous = 0, 0
  local seen = reentry.note()
  repeat
    local count = read(from, entity, relation, previous, room, ROOM)
    for index = 0, count - 1 do
      previous = tonumber(found[index]) --[[@as integer]]
      list[length + index + 1] = previous
    end
    length = length + count
  until count < ROOM
  if reentry.changes ~= seen then
    return (reentry.again(seen, fill, list, read, from, entity, relation))
  end
  return length
end

--- A new list of them.
---@param read weft.LinkReader
---@param from any
---@param entity integer
---@param relation integer
---@return integer[]
function links.list(read, from, entity, relation)
  local list = {}
  local length = fill(list, read, from, entity, relation)
  -- An attempt that was disturbed may have found more.
  while list[length + 1] do
    list[#list] = nil
  end
  return list
end

--- The one after `previous`, or nil.
---@param read weft.LinkReader
---@return integer?
function links.next(read, from, entity, relation, previous)
  local seen = reentry.note()
  local other = read(from, entity, relation, previous, room, 1) > 0 and tonumber(found[0]) or nil
  if reentry.changes ~= seen then
    return (reentry.again(seen, links.next, read, from, entity, relation, previous))
  end
  return other
end

-- Walks that have come to their end, for reuse. One that is left early is never seen again.
local spare = {}
local MOST_KEPT_LENGTH = 65536

---@param walk any
local function step(walk)
  local realm = walk.realm --[[@as weft.Realm]]
  local pointer, entity, relation = realm.pointer, walk.entity, walk.relation
  for at = walk.at + 1, pointer and walk.length or 0 do
    local other = walk[at]
    local source, target = entity, other
    if walk.backwards then
      source, target = other, entity
    end
    if C.weft_entity_linked(pointer, source, relation, target) then
      walk.at = at
      return other
    end
  end
  walk.realm, spare[#spare + 1] = false, walk.length <= MOST_KEPT_LENGTH and walk or nil
  return nil
end

--- Starts a `for` whose body may change the world. It gives those that were linked at its start,
--- and still are when their turn comes.
---@param realm weft.Realm
---@param side "targets"|"sources"
---@param entity integer
---@param relation integer
---@return function step
---@return table walk
function links.walk(realm, side, entity, relation)
  local walk, backwards = spare[#spare] or {}, side == "sources"
  spare[#spare] = nil
  walk.realm, walk.entity, walk.relation, walk.backwards = realm, entity, relation, backwards
  local read = backwards and C.weft_entity_sources or C.weft_entity_targets
  walk.at, walk.length = 0, fill(walk, read, realm.pointer, entity, relation)
  return step, walk
end

return links
