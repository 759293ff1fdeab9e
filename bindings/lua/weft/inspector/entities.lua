-- The routes that list, show and change entities.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local fields = require("weft.inspector.fields")
local glue = require("weft.glue")
local requests = require("weft.inspector.requests")

local as_utf8 = errors.as_utf8
local PAGE, LARGEST_PAGE, MOST_RELATIVES = 50, 1000, 100

---@type table<string, weft.Route>
local routes = {}

local function brief(world, entity)
  local name = world:name(entity)
  return { id = entity, name = name and as_utf8(name) }
end

-- `with` has names between commas, and a "!" before one turns it round.
local function terms_of(self, filter)
  local terms = {}
  for word in filter:gmatch("[^,]+") do
    local negation, name = word:match("^%s*(!?)%s*(.-)%s*$")
    local access = negation == "" and C.WEFT_WITH or C.WEFT_WITHOUT
    terms[#terms + 1] = name ~= "" and { type = requests.type(self, name).id, access = access }
      or nil
  end
  return terms
end

routes["GET /api/entities"] = function(self, given)
  local world, terms = self.world, terms_of(self, given.with or "")
  local offset = requests.count(given, "offset", 0, C.WEFT_MAX_ENTITIES)
  local limit = requests.count(given, "limit", PAGE, LARGEST_PAGE)
  ---@type any, any
  local ids, matches = ffi.new("double[?]", limit), ffi.new("uint32_t[1]", world:count())
  local function fill(query)
    errors.check(query and C.weft_query_count(query, matches) or 0)
    local part = given.name or ""
    return glue.page_entities(self.state.pointer, query, part, offset, ids, limit, matches[0])
  end
  local count, total
  if terms[1] then
    count, total = requests.with_query(self, terms, fill)
  else
    count, total = fill(nil)
  end
  local list, names = {}, {}
  for index = 1, count do
    list[index] = brief(world, ids[index - 1])
    local own = world:components(ids[index - 1])
    for place, handle in ipairs(own) do
      names[handle] = names[handle] or as_utf8(handle.name)
      own[place] = names[handle]
    end
    list[index].components = own
  end
  return { total = total, offset = offset, entities = list }
end

-- The first entities of a chain, in which `after(previous)` gives the next.
local function relatives(world, after)
  local list, entity = {}, tonumber(after(0))
  while entity ~= 0 and #list < MOST_RELATIVES do
    list[#list + 1], entity = brief(world, entity), tonumber(after(entity))
  end
  return { entities = list, more = entity ~= 0 }
end

local function linked(self, call, entity, relation)
  ---@type any
  local found = ffi.new("weft_entity[1]")
  return relatives(self.world, function(previous)
    return call(self.state.pointer, entity, relation.id, previous, found, 1) > 0 and found[0] or 0
  end)
end

local function describe(self, entity, info)
  local world, entry = self.world, { type = as_utf8(info.name), kind = info.kind }
  if info.kind == "relation" then
    entry.targets = linked(self, C.weft_entity_targets, entity, info)
    for _, target in ipairs(info.shape and entry.targets.entities or {}) do
      target.fields = fields.lister(info)(world:get(entity, info.handle, target.id))
    end
  elseif info.kind == "object" then
    local is_read, value = pcall(world.get, world, entity, info.handle)
    entry.text = is_read and fields.describe(value) or "<an object of the host>"
  elseif info.shape then
    entry.fields = fields.lister(info)(world:get(entity, info.handle))
  end
  return entry
end

routes["GET /api/entity"] = function(self, given)
  local world, entity = self.world, requests.count(given, "id")
  local handles, result = world:components(entity), brief(world, entity)
  result.components, result.sources, result.enabled = {}, {}, world:enabled(entity)
  for _, info in ipairs(requests.types(self)) do
    for _, handle in ipairs(handles) do
      if handle == info.handle then
        table.insert(result.components, describe(self, entity, info))
      end
    end
    local sources = info.kind == "relation" and linked(self, C.weft_entity_sources, entity, info)
    if sources and sources.entities[1] then
      sources.type, result.sources[#result.sources + 1] = as_utf8(info.name), sources
    end
  end
  result.parent = world:parent(entity) ~= 0 and brief(world, world:parent(entity)) or nil
  result.children = relatives(world, function(previous)
    return C.weft_entity_next_child(self.state.pointer, entity, previous)
  end)
  return result
end

-- Each of these gets the world, the entity and the request, and the type if that names one.
local changes = {}

-- It goes through world:set or world:link, so the game's observers hear of it.
function changes.set(world, entity, given, info)
  local handle = (info or errors.fail("an edit needs a type")).handle
  local view = info.shape and world:get(entity, handle, given.target)
  if not view then
    errors.fail("entity %.0f has no fields of %s", entity, info.name)
  end
  local value = fields.check(world, info, view, given.path, given.value)
  local first = given.path[1]
  local edit = { [first] = given.path[2] and world:copy(entity, handle, given.target)[first] }
  fields.store(edit, given.path, value, true)
  if info.kind == "relation" then
    world:link(entity, handle, given.target, edit)
  else
    world:set(entity, handle, edit)
  end
end

function changes.add(world, entity, given, info)
  if info and info.kind == "relation" then
    world:link(entity, info.handle, given.target)
  elseif info and info.kind == "object" then
    errors.fail("%s holds a Lua value, which only the game can give", info.name)
  else
    world:set(entity, info and info.handle)
  end
end

function changes.remove(world, entity, given, info)
  if given.target then
    world:unlink(entity, info and info.handle, given.target)
  else
    world:remove(entity, info and info.handle)
  end
end

function changes.enable(world, entity, given)
  world:set_enabled(entity, given.on)
end

function changes.destroy(world, entity)
  world:destroy(entity)
end

for name, change in pairs(changes) do
  routes["POST /api/entity/" .. name] = function(self, given)
    local entity = arguments.entity(given.id)
    self.world:components(entity) -- raises unless it is alive
    local info = given.type ~= nil and requests.type(self, given.type) or nil
    local is_done, message = pcall(change, self.world, entity, given, info)
    -- If an observer fails, the change stands.
    local latest = errors.latest
    if is_done or (latest.message == message and latest.status == C.WEFT_ERROR_FAULT) then
      self:note_edit()
    end
    return not is_done and error(message, 0) or nil
  end
end

jit.off(true, true)

return routes
