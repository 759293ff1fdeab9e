-- The routes for declarations, resources, buffers and events.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")
local fields = require("weft.inspector.fields")
local json = require("weft.inspector.json")
local plain = require("weft.data.plain")
local requests = require("weft.inspector.requests")

local PAGE, LARGEST_PAGE = 50, 1000

---@type table<string, weft.Route>
local routes = {}

routes["GET /api/types"] = function(self)
  local list = {}
  for id, info in ipairs(requests.types(self)) do
    list[id] = { name = errors.as_utf8(info.name), kind = info.kind }
  end
  return { types = list }
end

local readers = {}

function readers.resource(self, info)
  return { fields = fields.lister(info)(self.world:read(info.handle)) }
end

function readers.buffer(self, info, given)
  local view, list_of, items = self.world:read(info.handle), fields.lister(info), {}
  local offset = requests.count(given, "offset", 0)
  local stop = math.min(offset + requests.count(given, "limit", PAGE, LARGEST_PAGE), #view)
  for index = offset, stop - 1 do
    items[#items + 1] = { index = index, fields = list_of(view[index]) }
  end
  return { total = #view, offset = offset, items = items }
end

-- Wraps a plain value so that its lists count from 0, as those of a view do.
local function as_view(value)
  if type(value) ~= "table" then
    return value
  end
  local items = {}
  for key, item in pairs(value) do
    items[type(key) == "number" and key - 1 or key] = as_view(item)
  end
  local view = newproxy(true)
  getmetatable(view).__index, getmetatable(view).__len = items, function()
    return #value
  end
  return view
end

-- The newest first. The reader is closed at once, since it would be part of the world's state.
function readers.event(self, info, given)
  ---@type any, any
  local reader, events = ffi.new("weft_reader *[1]"), ffi.new("weft_events")
  local limit, items = requests.count(given, "limit", PAGE, LARGEST_PAGE), {}
  errors.check(C.weft_reader_create(self.state.pointer, info.id, reader))
  local is_read, problem = pcall(function()
    errors.check(C.weft_reader_read(reader[0], events))
    local data, list_of = ffi.cast("const uint8_t *", events.data), fields.lister(info)
    for index = events.count - 1, math.max(events.count - limit, 0), -1 do
      local event = plain.value(info.layout, data + index * info.layout.size, {})
      items[#items + 1] = { index = #items, fields = list_of(as_view(event)) }
    end
  end)
  C.weft_reader_close(reader[0])
  return is_read and { total = events.count, offset = 0, items = items } or error(problem, 0)
end

routes["GET /api/data"] = function(self, given)
  local info = requests.type(self, given.type)
  local read = readers[info.kind]
    or errors.fail("%s is no resource, buffer or event", tostring(info.handle))
  local result = read(self, info, given)
  result.type, result.kind = json.value(info.name), info.kind
  return result
end

routes["POST /api/data/set"] = function(self, given)
  local world, info = self.world, requests.type(self, given.type)
  if info.kind ~= "resource" then
    errors.fail("%s is no resource", tostring(info.handle))
  end
  local value = fields.check(world, info, world:read(info.handle), given.path, given.value)
  fields.store(world:write(info.handle), given.path, value)
  self:note_edit()
end

jit.off(true, true)

return routes
