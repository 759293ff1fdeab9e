-- What the `weft` command needs of snapshots beyond the public API.

local C = require("weft.core")
local diff = require("weft.snapshot.diff")
local errors = require("weft.errors")
local ffi = require("ffi")
local fields = require("weft.data.fields")
local format = require("weft.snapshot.format")
local names = require("weft.snapshot.names")
local plain = require("weft.data.plain")
local records = require("weft.snapshot.record")
local schedules = require("weft.schedule.state")
local types = require("weft.data.types")

local tools = {
  as_utf8 = errors.as_utf8,
  class_name = names.text,
  digits = plain.digits,
  first_differences = diff.first,
  hex = plain.hex,
}

--- The snapshot in a file.
---@param path string
---@return table
function tools.load(path)
  return (records.from_file(path))
end

--- Has a schedule run one system at a time, and call `probe` with its name after each.
---@param schedule table
---@param backwards boolean the chunks of a system run from the last to the first
---@param probe? fun(system: string)
function tools.probe(schedule, backwards, probe)
  local self = schedules.of(schedule)
  local hooks = self.world.snapshot_hooks
  ---@type any
  local desc = ffi.new("weft_probe_desc", { backwards = backwards, user = hooks.struct })
  desc.probe, hooks.probe = probe and C.weft_lua_probe or nil, probe
  errors.check(C.weft_schedule_probe(self.pointer, (backwards or probe) and desc or nil))
end

--- Puts a snapshot's Lua values into its section, for another VM to compare. It cannot be restored
--- there. It returns the section's bytes, and the address that `borrow` takes.
---@param snapshot table
---@return string values
---@return number address
function tools.lend(snapshot)
  local record = records.of(snapshot, "the snapshot")
  local values = format.store(record.pointer, records.graph(record, diff.label, true))
  return values, tonumber(ffi.cast("uintptr_t", record.pointer)) --[[@as number]]
end

--- A handle for a snapshot that another VM owns, and must keep meanwhile.
---@param address number
---@return table
function tools.borrow(address)
  local handle, record = records.new()
  record.pointer = ffi.cast("weft_snapshot *", address)
  return handle
end

--- A snapshot's data, without a world.
---@class weft.Contents
---@field seed ffi.cdata*
---@field ticks number[] by schedule
---@field types { name: string, kind: string, fields: table[], layout: any }[]
---@field graph weft.Graph
---@field private pointer any
---@field private anchor table
local Contents = {}
Contents.__index = Contents

local KIND_NAMES = {}
for name, kind in pairs(types.KINDS) do
  KIND_NAMES[kind] = name
end

local function no_name() end

local function types_of(snapshot, count)
  ---@type any
  local info, list = ffi.new("weft_type_info"), {}
  for id = 1, count do
    errors.check(C.weft_snapshot_type(snapshot, id, info))
    local has_fields = info.layout ~= nil and info.kind ~= C.WEFT_KIND_OBJECT
    list[id] = { name = ffi.string(info.name), kind = KIND_NAMES[info.kind], layout = info.layout }
    list[id].fields = has_fields and fields.of_layout(info.layout, no_name) or {}
  end
  return list
end

---@param snapshot table
---@return weft.Contents
function tools.contents(snapshot)
  local record = records.of(snapshot, "the snapshot")
  ---@type any
  local info, ticks = ffi.new("weft_snapshot_info"), {}
  errors.check(C.weft_snapshot_describe(record.pointer, info))
  for index = 1, info.schedule_count do
    ticks[index] = tonumber(C.weft_snapshot_tick(record.pointer, index - 1))
  end
  local self = { pointer = record.pointer, anchor = snapshot, seed = info.seed, ticks = ticks }
  self.types, self.graph = types_of(record.pointer, info.type_count), records.graph(record)
  return setmetatable(self, Contents)
end

-- The item of each object, by its type and then its entity.
local function objects_of(self)
  local objects, count = format.objects(self.pointer)
  local items = {}
  for index = 1, count do
    local object = objects[index - 1]
    items[object.type] = items[object.type] or {}
    items[object.type][tonumber(object.entity)] = self.graph.objects[index]
  end
  return items
end

local function links_of(self, entity, relation, style)
  ---@type any
  local found, layout, list = ffi.new("const void *[1]"), self.types[relation].layout, {}
  local target = C.weft_snapshot_next_target(self.pointer, entity, relation, 0, found)
  while target ~= 0 do
    local link = { target = tonumber(target) }
    link.fields = layout ~= nil and plain.value(layout, found[0], style) or nil
    list[#list + 1] = style.struct(link, { "target", "fields" })
    target = C.weft_snapshot_next_target(self.pointer, entity, relation, target, found)
  end
  return list
end

---@param entity number
---@return string?
function Contents:name(entity)
  local name = C.weft_snapshot_name(self.pointer, entity)
  return name ~= nil and ffi.string(name) or nil
end

--- Calls a function for each entity, with its parent or 0, and its components' types and values in
--- two lists. An object's value is its item in the graph, and a relation's is a list of links.
---@param style weft.PlainStyle
---@param visit fun(entity: number, parent: number, types: table[], values: any[])
function Contents:each_entity(style, visit)
  ---@type any
  local found, snapshot, objects = ffi.new("weft_types"), self.pointer, objects_of(self)
  local entity = tonumber(C.weft_snapshot_next_entity(snapshot, 0))
  while entity ~= 0 do
    errors.check(C.weft_snapshot_entity_types(snapshot, entity, found))
    local own, values = {}, {}
    for index = 1, found.count do
      local id = found.items[index - 1]
      own[index], values[index] = self.types[id], true
      if own[index].kind == "object" then
        values[index] = (objects[id] or {})[entity]
      elseif own[index].kind == "relation" then
        values[index] = links_of(self, entity, id, style)
      elseif own[index].kind == "component" then
        values[index] =
          plain.value(own[index].layout, C.weft_snapshot_get(snapshot, entity, id), style)
      end
    end
    local parent = tonumber(C.weft_snapshot_parent(snapshot, entity)) --[[@as number]]
    visit(entity, parent, own, values)
    entity = tonumber(C.weft_snapshot_next_entity(snapshot, entity))
  end
end

--- The values of a resource, a buffer or an event, or nil if it is excluded.
---@param id integer
---@param style weft.PlainStyle
---@return any[]? values
---@return number? first how many events came before these
function Contents:values(id, style)
  ---@type any
  local found, layout, list = ffi.new("weft_snapshot_values"), self.types[id].layout, {}
  errors.check(C.weft_snapshot_data(self.pointer, id, found))
  local data = ffi.cast("const uint8_t *", found.data)
  for index = 1, found.length do
    list[index] = plain.value(layout, data + (index - 1) * layout.size, style)
  end
  return not found.excluded and list or nil, tonumber(found.first)
end

jit.off(true, true)

return tools
